//! What a front end of its own reads: terms, trees, addresses, HTML for another origin, and feeds with their text.

use diptych_tests::*;
use serde_json::{Value, json};

use crate::media::GIF;

on_both_stores!(
    topics_and_tags_are_paged_and_follow_releases,
    a_tree_has_what_is_live_and_listed,
    an_address_is_resolved_as_the_site_would,
);

async fn read(site: &Site, path: &str) -> Value {
    let answer = site.public.get(&format!("/api/v1/{path}")).await;
    assert_eq!(answer.header("access-control-allow-origin"), "*");
    answer.ok()
}

async fn refusal(site: &Site, path: &str) -> u16 {
    let answer = site.public.get(&format!("/api/v1/{path}")).await;
    assert_eq!(
        answer.header("content-type"),
        "application/problem+json",
        "{path}"
    );
    answer.status
}

async fn topics_and_tags_are_paged_and_follow_releases(site: Site) {
    assert_eq!(
        read(&site, "zh/tags").await,
        json!({ "tags": [], "nextPageToken": "" })
    );
    let tag = |slug: &str, name: &str| json!({ "slug": slug, "names": { "zh": name, "en": slug } });
    let tags = json!({ "tags": [tag("green", "绿"), tag("black", "红")] });
    site.release("a", draft_with("a", tags)).await;
    site.save(
        "b",
        0,
        draft_with("b", json!({ "tags": [tag("secret", "密")] })),
    )
    .await
    .ok();
    assert_eq!(
        read(&site, "zh/topics").await["topics"],
        json!([{ "slug": "tea", "name": "茶" }])
    );
    let first = read(&site, "zh/tags?pageSize=1").await;
    let token = first["nextPageToken"].as_str().unwrap();
    assert_eq!(first["tags"], json!([{ "slug": "black", "name": "红" }]));
    assert_eq!(
        read(&site, &format!("zh/tags?pageToken={token}")).await,
        json!({ "tags": [{ "slug": "green", "name": "绿" }], "nextPageToken": "" })
    );
    site.withdraw("a").await;
    assert_eq!(read(&site, "zh/topics").await["topics"], json!([]));
    assert_eq!(read(&site, "zh/tags?pageSize=1").await["tags"], json!([]));

    let too_long = format!("zh/search?q={}", "a".repeat(201));
    for path in [
        "zh/tags?pageSize=x",
        "zh/tree?root=A",
        "zh/search?pageToken=-1",
        "zh/articles/a?absoluteUrls=2",
        "resolve",
        "resolve?path=a",
        &too_long,
    ] {
        assert_eq!(refusal(&site, path).await, 400, "{path}");
    }
    assert_eq!(refusal(&site, "fr/tags").await, 404);
    assert_eq!(
        site.public.outcome("/api/v1/zh/tags/").await,
        "301 /api/v1/zh/tags"
    );
}

fn outline(pages: &Value) -> String {
    let one = |page: &Value| match outline(&page["children"]) {
        children if children.is_empty() => page["slug"].as_str().unwrap().into(),
        children => format!("{}({children})", page["slug"].as_str().unwrap()),
    };
    Vec::from_iter(pages.as_array().unwrap().iter().map(one)).join(" ")
}

async fn a_tree_has_what_is_live_and_listed(site: Site) {
    for (slug, parent, order) in [
        ("docs", "", 0),
        ("use", "docs", 2),
        ("install", "docs", 1),
        ("linux", "install", 0),
        ("about", "", 1),
    ] {
        site.release(slug, page_below(slug, parent, order)).await;
    }
    site.release_text("post", "post").await;
    site.release(
        "quiet",
        draft_with(
            "quiet",
            json!({ "kind": "page", "parent": "docs", "unlisted": true }),
        ),
    )
    .await;
    site.save("secret", 0, page_below("secret", "docs", 0))
        .await
        .ok();
    let tree = async |query: &str| outline(&read(&site, &format!("en/tree{query}")).await["pages"]);
    assert_eq!(tree("").await, "docs(install(linux) use) about");
    assert_eq!(tree("?root=install").await, "install(linux)");
    assert_eq!(refusal(&site, "en/tree?root=secret").await, 404);
    let around = async || {
        let place = read(&site, "en/articles/linux").await["navigation"].take();
        format!(
            "{} {} {}",
            outline(&place["ancestors"]),
            place["previous"]["title"],
            place["next"]["path"]
        )
    };
    assert_eq!(
        around().await,
        r#"docs install "Title install" "/en/articles/use""#
    );

    site.withdraw("install").await;
    assert_eq!(tree("").await, "docs(linux use) about");
    assert_eq!(around().await, r#"docs "Title docs" "/en/articles/use""#);
}

async fn an_address_is_resolved_as_the_site_would(site: Site) {
    let resolve = async |path: &str| {
        let found = read(&site, &format!("en/resolve?path={path}")).await;
        let [slug, locale, path] =
            ["slug", "locale", "path"].map(|name| found[name].as_str().unwrap());
        format!("{slug} {locale} {path} {}", found["redirect"])
    };
    let mut tea = draft_at("tea", "/茶/");
    tea["editions"]["zh"]["aliases"] = json!(["/old/tea"]);
    assert_eq!(refusal(&site, "resolve?path=/old/tea").await, 404);
    site.release("tea", tea).await;
    for (path, found) in [
        ("/茶/", "tea en /%E8%8C%B6/ false"),
        ("/%25E8%258C%25B6/%3Fa=1%23b", "tea en /%E8%8C%B6/ false"),
        ("/茶", "tea en /%E8%8C%B6/ true"),
        ("/en/articles/tea", "tea en /%E8%8C%B6/ true"),
        ("/old/tea", "tea zh /zh/articles/tea true"),
        ("/zh/articles/tea", "tea zh /zh/articles/tea false"),
    ] {
        assert_eq!(resolve(path).await, found, "{path}");
    }
    for path in ["/", "/en/", "/en/topics/tea", "/nothing"] {
        assert_eq!(
            refusal(&site, &format!("en/resolve?path={path}")).await,
            404,
            "{path}"
        );
    }
    site.release("home", draft_at("home", "/en/")).await;
    assert_eq!(resolve("/").await, "home en /en/ true");

    site.release("tea", draft_at("tea", "/tea/")).await;
    assert_eq!(resolve("/茶/").await, "tea en /tea/ true");
    site.withdraw("tea").await;
    for path in ["/tea/", "/茶/", "/zh/articles/tea"] {
        assert_eq!(
            refusal(&site, &format!("resolve?path={path}")).await,
            410,
            "{path}"
        );
    }
}

async fn with_picture(site: &Site, words: &str) -> String {
    let media = Answer::to(site.request("POST", "media").body(GIF))
        .await
        .ok();
    let picture = media["path"].as_str().unwrap();
    let mut tea = draft("tea");
    tea["editions"]["en"]["markdown"] = format!(
        "## Top\n\n{words} ![Cup]({picture}) [a](/en/?a=1&b=2) [b](other) [c](#top) [d](https://example.org) `src=\"/x\"` ]]>"
    )
    .into();
    site.release("tea", tea).await;
    picture.into()
}

#[tokio::test]
async fn html_can_have_addresses_that_work_from_another_origin() {
    let site = Site::embedded(&["--base-url", "https://tea.example"]).await;
    let picture = with_picture(&site, "Look.").await;
    let html = async |query: &str| {
        read(&site, &format!("en/articles/tea{query}")).await["html"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let absolute = html("?absoluteUrls=true").await;
    let mut addresses = captures(r#"<(?:a|img) [^>]*?(?:href|src)="(.*?)""#, &absolute);
    addresses.retain(|address| address != "#top");
    assert_eq!(
        addresses,
        [
            &format!("https://tea.example{picture}"),
            "https://tea.example/en/?a=1&amp;b=2",
            "https://tea.example/en/articles/other",
            "https://example.org"
        ]
    );
    assert!(absolute.contains(r#"<code>src="/x"</code>"#), "{absolute}");
    assert!(!html("").await.contains("tea.example"));
}

#[tokio::test]
async fn feeds_carry_the_text_when_the_site_says_so() {
    let texts = async |site: &Site, path: &str| {
        let feed = feed_rs::parser::parse(&*site.public.get(path).await.bytes).unwrap();
        Vec::from_iter(
            feed.entries
                .into_iter()
                .map(|entry| entry.content.and_then(|it| it.body)),
        )
    };
    let plain = Site::embedded(&[]).await;
    with_picture(&plain, "Look.").await;
    assert_eq!(texts(&plain, "/en/feed.xml").await, [None]);

    let site = Site::embedded(&["--full-feeds", "true"]).await;
    for words in ["First words.", "Second words."] {
        let picture = with_picture(&site, words).await;
        for path in ["/en/feed.xml", "/en/topics/tea/feed.xml"] {
            let text = texts(&site, path).await.remove(0).unwrap();
            assert!(
                text.contains(words)
                    && text.contains(&format!("src=\"{}{picture}\"", site.public.base)),
                "{text}"
            );
        }
    }

    for slug in ["a", "b", "c"] {
        let mut long = draft(slug);
        long["editions"]["en"]["markdown"] = "Many words.\n\n".repeat(45_000).into();
        site.release(slug, long).await;
    }
    let has_text = Vec::from_iter(
        texts(&site, "/en/feed.xml")
            .await
            .iter()
            .map(Option::is_some),
    );
    assert_eq!(has_text, [true, true, false, false]);
}
