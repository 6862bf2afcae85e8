//! Trees of pages: what they show, how fresh that is, and their limits.

use diptych_tests::*;
use serde_json::json;

on_both_stores!(
    a_tree_gives_a_sidebar_breadcrumbs_neighbours_and_children,
    a_body_edit_reloads_no_other_page_and_a_retitle_no_other_tree,
    a_wide_section_is_paged_and_a_deep_or_circular_one_refused,
);

/// The texts of the links in one of the page's `nav` elements.
pub async fn links(public: &Http, path: &str, class: &str) -> Vec<String> {
    let page = public.get(path).await;
    assert_eq!(page.status, 200, "{path}");
    let nav = captures(
        &format!(r#"(?s)<nav class="{class}"(.*?)</nav>"#),
        &page.text(),
    )
    .concat();
    captures(r"([^<>]+)</a>", &nav)
        .iter()
        .map(|text| text.trim().trim_start_matches("Title ").into())
        .collect()
}

async fn plant(site: &Node) {
    for (slug, parent, order) in [
        ("docs", "", 0),
        ("b", "docs", 2),
        ("a", "docs", 2),
        ("z", "docs", -1),
        ("a2", "a", 2),
        ("a1", "a", 1),
        ("b1", "b", 0),
    ] {
        site.release(slug, page_below(slug, parent, order)).await;
    }
}

async fn a_tree_gives_a_sidebar_breadcrumbs_neighbours_and_children(site: Site) {
    plant(&site).await;
    let other = match site.redis {
        Some(_) => Some(site.another_gateway(&[]).await),
        None => None,
    };
    let of = async |slug: &str, class: &str| {
        let path = format!("/en/articles/{slug}");
        let found = links(&site.public, &path, class).await;
        if let Some(other) = &other {
            assert_eq!(links(&other.public, &path, class).await, found);
        }
        found.join(" ")
    };
    assert_eq!(of("a2", "sidebar").await, "docs z a a1 a2 b");
    assert_eq!(of("a2", "breadcrumbs").await, "docs a");
    assert_eq!(
        [of("a2", "neighbours").await, of("b", "neighbours").await],
        ["a1 b", "a2 b1"]
    );
    assert_eq!(of("docs", "children").await, "z a b");
    assert!(
        !site.public.get("/en/").await.shows("Title")
            && !site.public.get("/en/feed.xml").await.shows("<item>")
    );

    // Neither a draft nor an unlisted page changes anything.
    let before = site.public.page("en", "a2").await.bytes;
    site.save("draft", 0, page_below("draft", "a", 0))
        .await
        .ok();
    site.release(
        "hidden",
        draft_with("hidden", json!({ "parent": "z", "unlisted": true })),
    )
    .await;
    assert_eq!(site.public.page("en", "a2").await.bytes, before);

    let mut retitled = page_below("b", "docs", 2);
    retitled["editions"]["en"]["details"] = json!({ "navTitle": "<short>" });
    site.release("b", retitled).await;
    assert_eq!(of("a2", "sidebar").await, "docs z a a1 a2 &lt;short&gt;");
    site.withdraw("b").await;
    assert_eq!(of("a2", "sidebar").await, "docs z a a1 a2 b1");
    assert_eq!(of("b1", "breadcrumbs").await, "docs");

    // A section moves with all that is below it, to a root that has no details.
    site.release_text("plain", "plain").await;
    assert_eq!(of("plain", "sidebar").await, "");
    site.release("a", page_below("a", "plain", 0)).await;
    assert_eq!(
        [
            of("a2", "sidebar").await,
            of("plain", "children").await,
            of("z", "sidebar").await
        ],
        ["plain a a1 a2", "a", "docs z b1"]
    );
    site.release_text("plain", "renamed").await;
    assert_eq!(of("a2", "breadcrumbs").await, "renamed a");
    site.rollback("a", 1, 2).await.ok();
    assert_eq!(
        [of("a2", "breadcrumbs").await, of("plain", "sidebar").await],
        ["docs a", ""]
    );

    site.release("orphan", page_below("orphan", "draft", 0))
        .await;
    assert_eq!(
        site.warnings("orphan").await,
        ["details.parent unpublished_parent"]
    );
    assert_eq!(of("orphan", "sidebar").await, "");
    assert!(
        !site
            .public
            .page("en", "orphan")
            .await
            .header("surrogate-key")
            .contains("draft")
    );
    site.publish("draft", 1, 0).await.ok();
    assert_eq!(of("orphan", "breadcrumbs").await, "docs a draft");
}

async fn a_body_edit_reloads_no_other_page_and_a_retitle_no_other_tree(site: Site) {
    plant(&site).await;
    site.release_text("elsewhere", "elsewhere").await;
    site.release("leaf", page_below("leaf", "elsewhere", 0))
        .await;
    let reloaded = async || {
        crate::outbox::drained(&site, 30).await;
        let mut found = Vec::new();
        for slug in ["docs", "a", "a1", "a2", "b", "leaf"] {
            let before = site.reader_calls().await;
            assert_eq!(site.public.page("en", slug).await.status, 200);
            found.extend((site.reader_calls().await > before).then_some(slug));
        }
        found.join(" ")
    };
    reloaded().await;
    for (slug, parent, order) in [("a1", "a", 1), ("docs", "", 0)] {
        let mut edited = page_below(slug, parent, order);
        edited["editions"]["en"]["markdown"] = json!("Another body.");
        site.release(slug, edited).await;
        assert_eq!(reloaded().await, slug);
    }
    let mut plain = draft("elsewhere");
    plain["editions"]["en"]["markdown"] = json!("Another body.");
    site.release("elsewhere", plain).await;
    assert_eq!(reloaded().await, "");
    let before = site.reader_calls().await;
    site.public.get("/en/articles/a?after=anything").await;
    assert_eq!(site.reader_calls().await, before);
    site.release("a1", page_below("retitled", "a", 1)).await;
    assert_eq!(reloaded().await, "docs a a1 a2 b");
}

async fn a_wide_section_is_paged_and_a_deep_or_circular_one_refused(site: Site) {
    for level in 1..=10 {
        let parent = if level == 1 {
            String::new()
        } else {
            format!("level{}", level - 1)
        };
        site.release(&format!("level{level}"), page_below("deep", &parent, 0))
            .await;
    }
    assert_eq!(
        site.refusal("level11", page_below("deep", "level10", 0))
            .await,
        ["details.parent too_large"]
    );
    for parent in ["level1", "level3"] {
        assert_eq!(
            site.refusal("level1", page_below("deep", parent, 0)).await,
            ["details.parent cycle"]
        );
    }

    site.release("section", page_below("deep", "", 0)).await;
    site.release("leaf", page_below("deep", "section", 0)).await;
    assert_eq!(
        site.refusal("section", page_below("deep", "level9", 0))
            .await,
        ["details.parent too_large"]
    );
    site.release("section", page_below("deep", "level8", 0))
        .await;

    site.release("wide", page_below("wide", "", 0)).await;
    for number in 0..60 {
        site.release(
            &format!("p{number}"),
            page_below(&format!("p{number}"), "wide", number),
        )
        .await;
    }
    assert_eq!(
        links(&site.public, "/en/articles/wide", "children").await[49..],
        ["p49", "More pages →"]
    );
    assert_eq!(
        links(&site.public, "/en/articles/wide?after=p49", "children")
            .await
            .len(),
        10
    );
    let sidebar = links(&site.public, "/en/articles/p59", "sidebar").await;
    assert_eq!(sidebar[..3], ["wide", "All pages of this section…", "p34"]);
}

#[tokio::test]
async fn a_cycle_that_a_race_has_made_is_served_and_found_by_the_doctor() {
    let site = Site::real(&[]).await;
    site.release("a", page_below("a", "", 0)).await;
    site.release("b", page_below("b", "a", 0)).await;
    let articles = site.mongo().collection("articles").await;
    let raced = mongodb::bson::doc! { "$set": { "placement.parent": "b", "live.parent": "b" } };
    articles
        .update_one(mongodb::bson::doc! { "_id": "a" }, raced)
        .await
        .unwrap();
    assert_eq!(
        links(&site.public, "/en/articles/a", "sidebar").await,
        ["b", "a"]
    );
    let (code, said) = site
        .cli(&[
            "doctor",
            "--mongo-url",
            &site.mongo().url(),
            "--redis-url",
            &site.redis().url(),
        ])
        .await;
    assert!(
        code != 0 && said.contains("a is in or below a cycle"),
        "{said}"
    );

    site.release("a", page_below("mended", "", 0)).await;
    assert_eq!(
        links(&site.public, "/en/articles/a", "sidebar").await,
        ["mended", "b"]
    );
}

#[tokio::test]
async fn a_later_success_makes_up_for_a_failed_bump_in_trees_tags_and_taken_paths() {
    let (mongo, redis) = tokio::join!(Mongo::start(&[]), Redis::start(&[]));
    let link = Proxy::to(redis.port).await;
    let site = Node::start(&[
        "--mongo-url",
        &mongo.url(),
        "--redis-url",
        &format!("redis://127.0.0.1:{}", link.port),
    ])
    .await;
    mongo.prepared().await;
    let gateway = Node::start(&[
        "gateway",
        "--reader-url",
        &site.grpc_url(),
        "--redis-url",
        &redis.url(),
    ])
    .await;
    let tags: Vec<_> = (0..12)
        .map(|number| json!({ "slug": format!("t{number}"), "names": { "zh": "签", "en": "Tag" } }))
        .collect();
    let mut member = draft_at("member", "/x");
    member["details"] = json!({ "parent": "docs", "tags": tags });
    site.release("docs", page_below("docs", "", 0)).await;
    site.release("sibling", page_below("sibling", "docs", 0))
        .await;
    site.release("a", member).await;
    crate::outbox::drained(&site, 30).await;
    for path in ["/en/articles/sibling", "/en/tags/t11", "/x"] {
        assert!(
            gateway.public.get(path).await.shows("Title member"),
            "{path}"
        );
    }

    // With the log refusing it, the outbox cannot repeat the bump either.
    mongo.refuse_writes("events", true).await;
    link.cut();
    site.try_release("a", draft_at("left", "/y"))
        .await
        .problem(503, "CACHE_INVALIDATION_PENDING");
    link.mend();
    let mut rival = draft_at("rival", "/x");
    rival["details"] = json!({ "replaces": ["a"] });
    site.save("b", 0, rival).await.ok();
    Answer::settled(site.publishing("b", 1, 0)).await.ok();
    assert!(gateway.public.get("/x").await.shows("Title rival"));
    let mut edited = draft_at("left", "/y");
    edited["editions"]["en"]["markdown"] = json!("Only the body.");
    site.release("a", edited).await;
    assert!(
        !gateway
            .public
            .page("en", "sibling")
            .await
            .shows("Title member")
    );
    assert_eq!(gateway.public.outcome("/en/tags/t11").await, "404");
}

#[tokio::test]
async fn a_page_that_was_read_before_its_first_child_came_is_not_kept() {
    let site = Site::real(&[]).await;
    let link = Proxy::to(site.grpc_port).await;
    let gateway = Node::start(&[
        "gateway",
        "--reader-url",
        &format!("http://127.0.0.1:{}", link.port),
        "--redis-url",
        &site.redis().url(),
    ])
    .await;
    site.release_text("parent", "parent").await;
    site.save("child", 0, page_below("child", "parent", 0))
        .await
        .ok();
    gateway.public.page("zh", "parent").await;
    link.slow(700);
    let calls = site.reader_calls().await;
    let publishing = async {
        until("the reader has answered", 10, async || {
            site.reader_calls().await > calls
        })
        .await;
        site.publish("child", 1, 0).await.ok();
    };
    tokio::join!(gateway.public.page("en", "parent"), publishing);
    link.slow(0);
    for public in [&gateway.public, &site.public] {
        assert_eq!(
            links(public, "/en/articles/parent", "children").await,
            ["child"]
        );
    }
}
