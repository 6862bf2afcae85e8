//! Details: tags, authors, covers, fields, unlisted and untranslated articles, and how they travel.

use std::collections::BTreeSet;

use diptych_tests::*;
use serde_json::{Value, json};

use crate::media::GIF;

on_both_stores!(
    a_save_without_details_keeps_them,
    tags_have_pages_and_feeds_and_details_are_public,
    a_topic_or_tag_has_one_name_everywhere,
    an_unlisted_article_is_served_and_named_nowhere,
);

fn tag(slug: &str, name: &str) -> Value {
    json!({ "slug": slug, "names": { "zh": format!("签{name}"), "en": name } })
}

async fn cover(site: &Node) -> String {
    let uploaded = Answer::to(site.request("POST", "media").body(GIF))
        .await
        .ok();
    uploaded["path"].as_str().unwrap().into()
}

async fn detailed(site: &Node) -> Value {
    let details = json!({
        "parent": "docs", "order": -3, "tags": [tag("oolong", "Oolong <b>"), tag("green", "Green")],
        "authors": [{ "name": "The \"tea\" desk", "url": "https://example.org/desk" }],
        "cover": cover(site).await, "fields": { "sinceVersion": "1.4", "audience": "all" }, "lead": "en", "replaces": ["secret-slug"],
    });
    let mut made = draft_with("detailed", details);
    made["editions"]["en"]["details"] =
        json!({ "path": "/文档/a", "navTitle": "Short", "fields": { "audience": "a: b\n\"c\"" } });
    made
}

async fn a_save_without_details_keeps_them(site: Site) {
    let stored = site.save("a", 0, detailed(&site).await).await.ok()["draft"].take();
    for _ in 0..2 {
        let saved = site.save("a", 1, draft("older client")).await.ok();
        assert_eq!(saved["draftRevision"], 2);
        assert_eq!(saved["draft"]["details"], stored["details"]);
    }
    let saved = site
        .save_edition("a", "en", 2, &draft("again")["editions"]["en"])
        .await
        .ok();
    assert_eq!(
        saved["draft"]["editions"]["en"]["details"],
        stored["editions"]["en"]["details"]
    );

    site.publish("a", 3, 0).await.ok();
    let mut cleared = draft_with("again", json!({}));
    cleared["editions"]["en"]["details"] = json!({});
    let saved = site.save("a", 3, cleared).await.ok();
    assert!(!saved["draft"].to_string().contains("details"), "{saved}");
    let differences = site.get("articles/a/diff").await.text();
    assert!(
        differences.contains("\"details.tags\"")
            && differences.contains("\"editions.en.details.path\"")
    );
    site.post(
        "articles/a/releases/1/restore",
        json!({ "expectedDraftRevision": 4 }),
    )
    .await
    .ok();
    assert_eq!(
        site.article("a").await["draft"]["details"],
        stored["details"]
    );
}

async fn tags_have_pages_and_feeds_and_details_are_public(site: Site) {
    let made = detailed(&site).await;
    let cover = made["details"]["cover"].as_str().unwrap().to_owned();
    site.save("a", 0, made).await.ok();
    for private in [&cover, "/en/tags/oolong", "/en/tags/", "/文档/a"] {
        assert_eq!(site.public.outcome(private).await, "404", "{private}");
    }
    site.publish("a", 1, 0).await.ok();
    site.release(
        "b",
        draft_with("second", json!({ "tags": [tag("green", "Green")] })),
    )
    .await;
    site.release(
        "page",
        draft_with(
            "page",
            json!({ "kind": "page", "tags": [tag("green", "Green"), tag("only-page", "X")] }),
        ),
    )
    .await;

    let page = site.public.get("/文档/a").await;
    assert!(page.shows(&format!(
        r#"og:image" content="{}{cover}""#,
        site.public.base
    )));
    assert!(
        page.shows(r#"<a href="/en/tags/oolong">Oolong &lt;b&gt;</a>"#)
            && page.shows(r#"href="https://example.org/desk""#)
    );
    assert_eq!(site.public.outcome(&cover).await, "200");
    let public = site.public.get("/api/v1/en/articles/a").await;
    assert_eq!(
        public.json()["details"]["fields"],
        json!({ "sinceVersion": "1.4", "audience": "a: b\n\"c\"" })
    );
    assert!(!page.shows("secret-slug") && !public.shows("secret-slug"));

    let titles = async |path: &str| captures(r"Title (\w+)", &site.public.get(path).await.text());
    for path in [
        "/en/tags/green",
        "/en/tags/green/feed.xml",
        "/api/v1/en/articles?tag=green",
    ] {
        assert_eq!(titles(path).await, ["second", "detailed"], "{path}");
    }
    let feed = feed_rs::parser::parse(&site.public.get("/zh/tags/oolong/feed.xml").await.bytes[..])
        .unwrap();
    assert_eq!(feed.entries[0].categories.len(), 3);
    assert_eq!(
        captures(
            r#"href="/zh/tags/([a-z-]+)""#,
            &site.public.get("/zh/tags/").await.text()
        ),
        ["green", "oolong"]
    );
    assert_eq!(
        site.public.outcome("/en/tags/green/?a").await,
        "301 /en/tags/green?a"
    );

    site.release("a", draft_with("untagged", json!({}))).await;
    assert_eq!(titles("/en/tags/green").await, ["second"]);
    assert_eq!(site.public.outcome("/zh/tags/oolong/feed.xml").await, "404");
    site.rollback("a", 1, 2).await.ok();
    assert_eq!(titles("/en/tags/oolong").await, ["detailed"]);
}

async fn a_topic_or_tag_has_one_name_everywhere(site: Site) {
    let named = |name: &str| {
        let mut made = draft_with(
            "text",
            json!({ "tags": [tag("green", &format!("Tag{name}"))] }),
        );
        made["topic"]["names"]["en"] = json!(format!("Topic{name}"));
        made
    };
    let are_named = async |name: &str| {
        let expected = BTreeSet::from([format!("Tag{name}"), format!("Topic{name}")]);
        let names_at = async |paths: &[&str]| {
            let mut found = BTreeSet::new();
            for path in paths {
                let page = site.public.get(path).await.text();
                found.extend(captures(r"((?:Topic|Tag)(?:Old|New))", &page));
            }
            found
        };
        let paths = [
            "/en/",
            "/en/articles/a",
            "/en/topics/tea",
            "/en/tags/green",
            "/en/tags/",
            "/en/feed.xml",
            "/api/v1/en/articles",
        ];
        assert_eq!(names_at(&paths).await, expected);
        until("search has the names", 10, async || {
            names_at(&["/en/search?q=text", "/api/v1/en/search?q=text"]).await == expected
        })
        .await;
    };
    site.release("a", named("Old")).await;
    are_named("Old").await;
    site.save("b", 0, named("New")).await.ok();
    assert_eq!(
        site.warnings("b").await,
        [
            "topic.names.en renames",
            "details.tags renames",
            "details.tags renames"
        ]
    );
    site.publish("b", 1, 0).await.ok();
    are_named("New").await;
    site.withdraw("b").await;
    are_named("Old").await;

    let mut unlisted = named("New");
    unlisted["details"]["unlisted"] = json!(true);
    site.release("b", unlisted).await;
    are_named("Old").await;
    assert!(site.public.page("en", "b").await.shows("TagOld"));
    site.withdraw("a").await;
    assert!(site.public.page("en", "b").await.shows("TagNew"));
}

async fn an_unlisted_article_is_served_and_named_nowhere(site: Site) {
    site.release("docs", page_below("docs", "", 0)).await;
    site.release(
        "open",
        draft_with(
            "needle open",
            json!({ "parent": "quiet", "tags": [tag("green", "Green")] }),
        ),
    )
    .await;
    let mut quiet = draft_with(
        "needle quiet",
        json!({ "parent": "docs", "tags": [tag("green", "Green"), tag("quiet", "quiet")] }),
    );
    quiet["topic"] = tag("quiet", "quiet");
    site.release("quiet", quiet.clone()).await;
    until("search has both", 10, async || {
        site.public.get("/en/search?q=needle").await.shows("quiet")
    })
    .await;
    let places = [
        "/en/",
        "/en/tags/",
        "/en/tags/green",
        "/en/topics/",
        "/en/feed.xml",
        "/sitemap.xml",
        "/llms.txt",
        "/api/v1/en/articles",
        "/en/search?q=needle",
        "/en/articles/docs",
        "/en/articles/open",
    ];
    for path in places {
        assert!(site.public.get(path).await.shows("quiet"), "{path}");
    }

    quiet["details"]["unlisted"] = json!(true);
    site.release("quiet", quiet).await;
    for path in places {
        let page = site.public.get(path).await;
        assert!(
            page.status == 200
                && !page.text().contains("quiet")
                && !page.header("surrogate-key").contains("quiet"),
            "{path}"
        );
    }
    assert!(
        site.public
            .page("en", "quiet")
            .await
            .shows(r#"<meta name="robots" content="noindex">"#)
    );
}

#[tokio::test]
async fn an_untranslated_article_must_be_declared_and_allowed() {
    let mut english = draft_with("original", json!({ "locales": ["en"], "parent": "docs" }));
    english["editions"]["en"]["details"] = json!({ "path": "/only/" });
    english["editions"]["zh"] = json!({ "title": "未完成" });
    let strict = Site::embedded(&[]).await;
    assert_eq!(
        strict.refusal("a", english.clone()).await,
        ["details.locales untranslated"]
    );

    for site in [
        Site::embedded(&["--allow-untranslated", "true"]).await,
        Site::real(&["--allow-untranslated", "true"]).await,
    ] {
        let mut accident = draft("accident");
        accident["editions"].as_object_mut().unwrap().remove("zh");
        assert!(
            site.refusal("b", accident)
                .await
                .contains(&"editions.zh.title required".into())
        );
        site.release("docs", page_below("docs", "", 0)).await;
        let done = site.release("a", english.clone()).await;
        assert_eq!(
            done["urls"],
            json!({ "en": format!("{}/only/", site.public.base) })
        );

        assert!(!site.public.get("/only/").await.shows("zh-CN"));
        for path in [
            "/zh/",
            "/zh/feed.xml",
            "/zh/articles/docs",
            "/api/v1/zh/articles",
        ] {
            assert!(!site.public.get(path).await.shows("original"), "{path}");
        }
        assert!(
            !site
                .public
                .get("/sitemap.xml")
                .await
                .shows("/zh/articles/a<")
        );
        assert!(!site.public.get("/en/topics/tea").await.shows("/zh/topics"));
        let other = site.public.page("zh", "a").await;
        assert!(
            other.shows("尚无中文译文")
                && other.shows(r#"<article lang="en""#)
                && other.shows("Title original")
                && !other.shows("未完成")
        );
        assert!(
            other.shows(&format!(
                r#"rel="canonical" href="{}/only/""#,
                site.public.base
            )) && !other.shows(r#"hreflang="zh-CN""#)
        );

        site.release("a", draft_with("translated", json!({}))).await;
        assert!(site.public.page("zh", "a").await.shows("标题 translated"));
        site.withdraw("a").await;
        assert_eq!(site.public.outcome("/zh/articles/a").await, "410");
    }
}

#[tokio::test]
async fn details_past_a_limit_or_malformed_are_refused_by_name() {
    let site = Site::embedded(&[]).await;
    let many = |count: usize, item: fn(usize) -> Value| (0..count).map(item).collect::<Value>();
    let fields = |count: usize, value: &str| {
        (0..count)
            .map(|number| (format!("f{number}"), value))
            .collect::<Value>()
    };
    for (made, limit) in [
        (
            draft_with(
                "a",
                json!({ "tags": many(33, |number| tag(&format!("t{number}"), "T")) }),
            ),
            "tags limit of 32",
        ),
        (
            draft_with(
                "a",
                json!({ "authors": many(33, |_| json!({ "name": "A" })) }),
            ),
            "authors limit of 32",
        ),
        (
            draft_with("a", json!({ "fields": fields(65, "") })),
            "fields limit of 64",
        ),
        (
            draft_with("a", json!({ "fields": fields(1, &"x".repeat(16 << 10)) })),
            "field_bytes limit",
        ),
        (
            draft_at("a", &format!("/{}", "文".repeat(171))),
            "path limit of 512",
        ),
    ] {
        let refusal = site.save("a", 0, made).await;
        assert!(
            refusal.status == 413 && refusal.text().contains(limit),
            "{}",
            refusal.text()
        );
    }
    for made in [
        draft_at("a", "//example.org/"),
        draft_at("a", "/a?b"),
        draft_with("a", json!({ "kind": "post" })),
        draft_with("a", json!({ "parent": "No Slug" })),
        draft_with("a", json!({ "fields": { "$a.b": "" } })),
        draft_with("a", json!({ "locales": ["fr"] })),
        draft_with("a", json!({ "tags": [tag("a", "A"), tag("a", "B")] })),
    ] {
        site.save("a", 0, made)
            .await
            .problem(400, "INVALID_REQUEST");
    }
    for (details, expected) in [
        (
            json!({ "cover": "javascript:run()" }),
            "details.cover malformed",
        ),
        (
            json!({ "cover": format!("/media/{}.png", "0".repeat(64)) }),
            "details.cover unknown_media",
        ),
        (
            json!({ "authors": [{ "name": "A", "url": "javascript:run()" }] }),
            "details.authors[0].url malformed",
        ),
        (
            json!({ "tags": [{ "slug": "a", "names": { "en": "A" } }] }),
            "details.tags[0].names.zh required",
        ),
    ] {
        assert_eq!(
            site.refusal("a", draft_with("a", details)).await,
            [expected]
        );
        assert!(
            !Answer::to(
                site.admin
                    .request("GET", "/preview/en/a")
                    .bearer_auth(TOKEN)
            )
            .await
            .text()
            .contains("javascript:")
        );
    }
}

#[tokio::test]
async fn details_and_earlier_paths_survive_an_export_and_a_backup() {
    let source = Site::real(&[]).await;
    let section = json!({ "details": { "kind": "page" }, "editions": { "zh": { "title": "文档", "description": "节" }, "en": { "title": "Docs", "description": "A section." } } });
    source.release("docs", section).await;
    source.release("a", draft_at("first", "/earlier/")).await;
    source.release("a", detailed(&source).await).await;
    source.release("gone", draft_at("gone", "/gone/")).await;
    source.withdraw("gone").await;

    let folder = tempfile::tempdir().unwrap();
    let [export, backup, data] = ["export", "site.backup", "data"]
        .map(|name| folder.path().join(name).display().to_string());
    assert_eq!(source.cli(&["export", &export]).await.0, 0);
    let imported = Site::embedded(&[]).await;
    imported.move_in(export.as_ref()).await;
    for slug in ["a", "docs"] {
        assert_eq!(
            imported.article(slug).await["draft"],
            source.article(slug).await["draft"]
        );
    }
    assert_eq!(imported.move_in(export.as_ref()).await["unchanged"], 3);
    assert!(
        imported
            .cli(&["show", "a"])
            .await
            .1
            .contains("path: /文档/a")
    );

    assert_eq!(
        source
            .cli(&["backup", &backup, "--mongo-url", &source.mongo().url()])
            .await
            .0,
        0
    );
    assert_eq!(
        source
            .cli(&["restore", &backup, "--data-dir", &data])
            .await
            .0,
        0
    );
    let restored = Site::embedded(&["--data-dir", &data, "--base-url", &source.public.base]).await;
    for path in [
        "/earlier/",
        "/gone/",
        "/文档/a",
        "/en/articles/docs",
        "/zh/tags/green",
        "/sitemap.xml",
    ] {
        let [theirs, ours] = [
            source.public.get(path).await,
            restored.public.get(path).await,
        ];
        assert_eq!(
            (ours.status, ours.header("location"), ours.text()),
            (theirs.status, theirs.header("location"), theirs.text()),
            "{path}"
        );
    }
    assert_eq!(
        restored.refusal("b", draft_at("b", "/earlier/")).await,
        ["editions.en.details.path path_taken"]
    );
}

#[tokio::test]
async fn an_import_of_files_without_details_keeps_those_on_the_server() {
    let site = Site::embedded(&[]).await;
    let folder = tempfile::tempdir().unwrap();
    let write = |body: &str| {
        for locale in ["zh", "en"] {
            let text = format!("---\ntitle: T\nowner: private\n---\n{body}\n");
            std::fs::write(folder.path().join(format!("a.{locale}.md")), text).unwrap();
        }
    };
    write("One.");
    site.move_in(folder.path()).await;
    let mut edited = site.article("a").await["draft"].take();
    assert_eq!(edited["details"], Value::Null);
    edited["details"] = json!({ "unlisted": true });
    site.release("a", edited).await;
    write("Two.");
    let (code, said) = site
        .cli(&[
            "import",
            folder.path().to_str().unwrap(),
            "--overwrite",
            "a",
        ])
        .await;
    assert_eq!(code, 0, "{said}");
    let saved = site.article("a").await["draft"].take();
    assert_eq!(
        (
            &saved["editions"]["en"]["markdown"],
            &saved["details"]["unlisted"]
        ),
        (&json!("Two.\n"), &json!(true))
    );
}

#[tokio::test]
async fn untranslated_articles_have_no_say_in_another_locales_names() {
    let named = |topic: &str, details: Value| {
        let mut made = draft_with("text", details);
        made["topic"]["names"]["en"] = json!(topic);
        made
    };
    for site in [
        Site::embedded(&["--allow-untranslated", "true"]).await,
        Site::real(&["--allow-untranslated", "true"]).await,
    ] {
        site.release("pair", named("Old", json!({}))).await;
        for slug in ["a", "b", "c"] {
            site.release(slug, named("New", json!({ "locales": ["zh"] })))
                .await;
        }
        assert!(site.public.page("en", "pair").await.shows(">Old<"));
        site.save("later", 0, named("New", json!({}))).await.ok();
        assert_eq!(site.warnings("later").await, ["topic.names.en renames"]);
        site.publish("later", 1, 0).await.ok();
        assert!(site.public.page("en", "pair").await.shows(">New<"));
    }
}
