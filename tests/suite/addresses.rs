//! No dead link: paths, moves, aliases, home pages, and who may have an address.

use std::time::Duration;

use diptych_tests::{robustness::addresses, *};
use futures_util::future::join_all;
use serde_json::{Value, json};

on_both_stores!(
    every_earlier_address_is_one_redirect_and_everything_follows_a_move,
    an_address_has_one_owner_and_changes_hands_only_on_purpose,
    an_alias_waits_its_turn_and_is_reported,
    a_home_page_takes_the_place_of_the_list,
    of_rivals_for_a_path_exactly_one_gets_it,
    moves_withdrawals_rollbacks_and_rivals_keep_every_address_answering,
);

const PATH_TAKEN: [&str; 1] = ["editions.en.details.path path_taken"];

fn replacing(mut draft: Value, slug: &str) -> Value {
    draft["details"] = json!({ "replaces": [slug] });
    draft
}

fn with_aliases(mut draft: Value, aliases: &[&str]) -> Value {
    draft["editions"]["en"]["aliases"] = json!(aliases);
    draft
}

async fn every_earlier_address_is_one_redirect_and_everything_follows_a_move(site: Site) {
    const CHINESE: &str = "/zh/%E6%96%87%E6%A1%A3/caf%C3%A9%20%26/";
    let earlier = [
        "/en/articles/a",
        "/en/articles/a/",
        "/first",
        "/first/",
        "/second/x.html",
        "/second/x",
        "/alias",
    ];
    for path in ["", "/first/", "/second/x.html", "/docs/install/"] {
        let mut moved = with_aliases(draft_at("oolong", path), &["/alias/"]);
        moved["editions"]["zh"]["details"] = json!({ "path": "/zh/文档/café &/" });
        site.release("a", moved).await;
        // Every answer is cached before the next move.
        for old in earlier
            .iter()
            .chain(&["/sitemap.xml", "/en/feed.xml", "/en/", CHINESE])
        {
            site.public.get(old).await;
        }
    }
    for old in earlier.iter().chain(&[
        "/docs/install",
        "/docs/install.html",
        "/docs/install/index.html",
    ]) {
        assert_eq!(
            site.public.outcome(&format!("{old}?utm=a&b")).await,
            "301 /docs/install/?utm=a&b",
            "{old}"
        );
    }
    assert_eq!(
        site.public.outcome("/zh/文档/cafe\u{301} &").await,
        format!("301 {CHINESE}")
    );
    assert_eq!(
        site.public.outcome("/zh/articles/a").await,
        format!("301 {CHINESE}")
    );

    let url = format!("{}/docs/install/", site.public.base);
    let page = site.public.get("/docs/install/").await;
    assert!(page.shows(&format!(r#"<link rel="canonical" href="{url}">"#)));
    assert!(page.shows(&format!(
        r#"hreflang="zh-CN" href="{}{CHINESE}""#,
        site.public.base
    )));
    for naming in [
        "/sitemap.xml",
        "/en/feed.xml",
        "/llms.txt",
        "/api/v1/en/articles",
        "/api/v1/zh/articles/a",
        CHINESE,
    ] {
        let page = site.public.get(naming).await;
        assert!(page.shows(&url) && !page.shows("/second"), "{naming}");
    }
    assert!(
        site.public
            .get("/en/")
            .await
            .shows(r#"href="/docs/install/""#)
    );
    until("search leads to the path", 10, async || {
        site.public
            .get("/en/search?q=oolong")
            .await
            .shows(r#"href="/docs/install/""#)
    })
    .await;
    let short_link = format!(
        "/p/{}",
        site.article("a").await["publicId"].as_str().unwrap()
    );
    assert_eq!(
        site.public.outcome(&short_link).await,
        format!("302 {CHINESE}")
    );

    let mut linking = draft("links");
    linking["editions"]["en"]["markdown"] = json!(
        "[a](/first/) [b](/docs/install/#x) [c](/en/articles/a) [d](../../alias) [e](/en/)\n\n[f](/nowhere)"
    );
    site.save("b", 0, linking).await.ok();
    let dead_links = async || {
        let warnings = site.warnings("b").await;
        warnings
            .iter()
            .filter(|it| *it == "editions.en.markdown unpublished_link")
            .count()
    };
    assert_eq!(dead_links().await, 1);

    assert_eq!(
        site.rollback("a", 2, 4).await.ok()["urls"]["en"],
        format!("{}/first/", site.public.base)
    );
    assert_eq!(site.public.outcome("/docs/install/").await, "301 /first/");
    assert_eq!(site.public.outcome("/first/").await, "200");
    site.withdraw("a").await;
    for old in earlier
        .iter()
        .chain(&["/docs/install/", CHINESE, &short_link])
    {
        assert_eq!(site.public.outcome(old).await, "410", "{old}");
    }
    assert_eq!(dead_links().await, 5);
}

async fn an_address_has_one_owner_and_changes_hands_only_on_purpose(site: Site) {
    site.release("a", with_aliases(draft_at("first", "/x/"), &["/alias"]))
        .await;
    for path in [
        "/x",
        "/x/index.html",
        "/alias/",
        "/en/articles/a",
        "/zh/articles/a/",
    ] {
        let expected = if path.starts_with("/zh") {
            ["editions.en.details.path path_reserved"]
        } else {
            PATH_TAKEN
        };
        assert_eq!(
            site.refusal("b", replacing(draft_at("second", path), "a"))
                .await,
            expected,
            "{path}"
        );
    }
    for path in [
        "/zh/",
        "/en/articles/",
        "/en/tags/x",
        "/en/search",
        "/sitemap.xml",
        "/static/a",
        "/media/a",
        "/api/v1/a",
    ] {
        assert_eq!(
            site.refusal("b", draft_at("second", path)).await,
            ["editions.en.details.path path_reserved"],
            "{path}"
        );
    }

    site.release("a", draft_at("first", "/y/")).await;
    assert_eq!(
        site.refusal("b", draft_at("second", "/x/")).await,
        PATH_TAKEN
    );
    let saved = site.article("b").await["draftRevision"].as_u64().unwrap();
    site.schedule("b", saved, 0, &in_seconds(60))
        .await
        .problem(422, "DRAFT_INVALID");
    assert_eq!(
        site.post("articles/b/check", json!({})).await.ok()["violations"][0]["code"],
        "path_taken"
    );
    assert_eq!(site.public.outcome("/x/").await, "301 /y/");

    site.release("b", replacing(draft_at("second", "/x/"), "a"))
        .await;
    assert!(site.public.get("/x/").await.shows("Title second"));
    site.rollback("a", 1, 2).await.problem(422, "DRAFT_INVALID");
    site.withdraw("b").await;
    assert_eq!(site.public.outcome("/x/").await, "410");
    assert_eq!(
        site.refusal("a", draft_at("first", "/x/")).await,
        PATH_TAKEN
    );

    // An alias takes an earlier path over in the same way.
    site.release("a", draft_at("first", "/z/")).await;
    site.release("c", with_aliases(draft("third"), &["/y/"]))
        .await;
    assert_eq!(site.public.outcome("/y/").await, "301 /z/");
    site.release("c", replacing(with_aliases(draft("third"), &["/y/"]), "a"))
        .await;
    assert_eq!(site.public.outcome("/y/").await, "301 /en/articles/c");

    // A slug is corrected with a path, which a later article of that slug cannot then have.
    site.release("tae", draft_at("corrected", "/en/articles/tea"))
        .await;
    assert!(site.public.page("en", "tea").await.shows("Title corrected"));
    assert_eq!(
        site.refusal("tea", draft("late")).await,
        ["slug path_taken"]
    );
    site.release("tae", draft_at("corrected", "/elsewhere"))
        .await;
    site.release("tea", replacing(draft("late"), "tae")).await;
    site.withdraw("tea").await;
    assert_eq!(site.public.outcome("/en/articles/tea").await, "410");
}

async fn an_alias_waits_its_turn_and_is_reported(site: Site) {
    site.release("old", with_aliases(draft("old"), &["/shared"]))
        .await;
    site.release(
        "new",
        with_aliases(
            draft("new"),
            &[
                "/en/articles/old",
                "/shared/",
                "/zh/topics/x",
                "/en/tags/x/",
            ],
        ),
    )
    .await;
    let expected = [
        "[2] alias_reserved",
        "[3] alias_reserved",
        "[0] alias_taken",
        "[1] alias_taken",
    ];
    assert_eq!(
        site.warnings("new").await,
        expected.map(|end| format!("editions.en.aliases{end}"))
    );
    assert!(site.public.page("en", "old").await.shows("Title old"));
    site.release(
        "old",
        replacing(with_aliases(draft("old"), &["/shared"]), "unrelated"),
    )
    .await;
    assert_eq!(site.public.outcome("/shared").await, "301 /en/articles/old");

    site.withdraw("old").await;
    for alias in ["/en/articles/old", "/shared", "/en/tags/x", "/en/tags/x/"] {
        assert_eq!(
            site.public.outcome(alias).await,
            "301 /en/articles/new",
            "{alias}"
        );
    }
    assert_eq!(site.public.outcome("/zh/articles/old").await, "410");
    site.release_text("new", "new").await;
    assert_eq!(site.public.outcome("/en/articles/old").await, "410");
}

async fn a_home_page_takes_the_place_of_the_list(site: Site) {
    site.release_text("post", "post").await;
    assert_eq!(site.public.outcome("/?a=b").await, "302 /zh/?a=b");
    assert!(site.public.get("/zh/").await.shows("标题 post"));

    let mut home = draft_at("home", "/");
    home["details"] = json!({ "kind": "page" });
    home["editions"]["zh"]["details"] = json!({ "path": "/zh/" });
    site.release("home", home).await;
    assert!(site.public.get("/").await.shows("Body <strong>home"));
    assert!(site.public.get("/zh/").await.shows("正文 <strong>home"));
    for (path, outcome) in [
        ("/en/", "301 /"),
        ("/en", "301 /"),
        ("/index.html", "301 /"),
        ("/zh", "301 /zh/"),
        ("/en/articles/home", "301 /"),
    ] {
        assert_eq!(site.public.outcome(path).await, outcome, "{path}");
    }
    let list = site.public.get("/en/articles/").await;
    assert!(list.shows("Title post") && !list.shows("Title home"));
    let mut listed = captures(
        &format!("<loc>{}(.*?)</loc>", site.public.base),
        &site.public.get("/sitemap.xml").await.text(),
    );
    listed.sort();
    assert_eq!(
        listed,
        [
            "/",
            "/en/articles/",
            "/en/articles/post",
            "/zh/",
            "/zh/articles/",
            "/zh/articles/post"
        ]
    );
    assert_eq!(
        site.refusal("other", draft_at("other", "/en/")).await,
        PATH_TAKEN
    );

    site.withdraw("home").await;
    assert!(site.public.get("/en/").await.shows("Title post"));
    assert_eq!(site.public.outcome("/").await, "302 /zh/");
}

async fn of_rivals_for_a_path_exactly_one_gets_it(site: Site) {
    for round in 0..12 {
        let slugs: Vec<_> = (0..5).map(|rival| format!("r{round}-{rival}")).collect();
        let path = format!("/wanted/{round}");
        for slug in &slugs {
            site.save(slug, 0, draft_at(slug, &path)).await.ok();
        }
        let answers = join_all(
            slugs
                .iter()
                .map(|slug| Answer::settled(site.publishing(slug, 1, 0))),
        )
        .await;
        let mut statuses: Vec<_> = answers.iter().map(|answer| answer.status).collect();
        let winner = statuses.iter().position(|status| *status == 200);
        statuses.sort();
        assert_eq!(statuses, [200, 422, 422, 422, 422]);
        assert!(site.public.get(&path).await.shows(&slugs[winner.unwrap()]));
    }
}

async fn moves_withdrawals_rollbacks_and_rivals_keep_every_address_answering(site: Site) {
    let mut gateways = vec![[site.admin.clone(), site.public.clone()]];
    let other = match site.redis {
        Some(_) => Some(site.another_gateway(&[]).await),
        None => None,
    };
    gateways.extend(
        other
            .iter()
            .map(|other| [site.admin.clone(), other.public.clone()]),
    );
    let movers = addresses::Movers::new(gateways);
    let is_over = || movers.acknowledged() >= 100;
    let editors = join_all((0..4).map(|seed| movers.edit(seed, Duration::ZERO, is_over)));
    let readers =
        join_all((10..12).map(|seed| movers.read(seed, Duration::from_millis(10), is_over)));
    tokio::time::timeout(Duration::from_secs(120), async {
        tokio::join!(editors, readers)
    })
    .await
    .unwrap();

    let record = movers.conclude().await;
    assert_eq!(addresses::check(&record, |_, _| false), Ok(()));
    assert!(
        record.takeovers() >= 5 && record.reads.len() >= 100,
        "{} and {}",
        record.takeovers(),
        record.reads.len()
    );
}

#[tokio::test]
async fn a_move_reaches_varnish_and_consumers_and_keeps_the_query() {
    let webhook = Webhook::start().await;
    let port = free_port();
    let varnish = Varnish::before(port).await;
    let flags = [
        &webhook.flags()[..],
        &[
            "--varnish-url",
            &varnish.http.base,
            "--base-url",
            "https://example.org",
        ],
    ]
    .concat();
    let site = Node::on(port, &flags, &[]).await;
    site.release("docs", page_below("root", "", 0)).await;
    let mut moved = draft_at("moving", "/before/");
    moved["details"] = json!({ "parent": "docs" });
    site.release("a", moved.clone()).await;
    assert_eq!(
        [
            varnish.http.outcome("/before/").await,
            varnish.http.outcome("/after/").await
        ],
        ["200", "404"]
    );
    assert!(varnish.http.page("en", "docs").await.shows("/before/"));

    moved["editions"]["en"]["details"]["path"] = json!("/after/");
    site.release("a", moved).await;
    until("the edge follows", 20, async || {
        varnish.http.outcome("/before/?utm=1").await == "301 /after/?utm=1"
            && varnish.http.outcome("/after/").await == "200"
            && varnish.http.page("en", "docs").await.shows("/after/")
    })
    .await;
    assert_eq!(
        varnish.http.outcome("/before/?after=a&b").await,
        "301 /after/?after=a&b"
    );
    assert_eq!(varnish.http.outcome("/before/").await, "301 /after/");
    until("the webhook has every event", 20, async || {
        webhook.accepted().len() == 3
    })
    .await;
    assert_eq!(
        webhook.accepted()[2].1["data"]["urls"]["en"],
        "https://example.org/after/"
    );
}
