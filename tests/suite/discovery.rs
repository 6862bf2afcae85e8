//! Feeds, JSON, dates and link previews; and whole sites, crawled and checked.

use std::collections::{BTreeMap, BTreeSet};

use diptych_tests::*;
use serde_json::{Value, json};

const AWKWARD: &str = "</script><b>&\"]]>[x](y)\u{1}";
const ROUTES: [&str; 7] = [
    "/en/articles/a",
    "/en/",
    "/en/feed.xml",
    "/llms.txt",
    "/api/v1/en/articles",
    "/api/v1/en/articles/a",
    "/sitemap.xml",
];

on_both_stores!(every_route_is_fresh_tagged_and_without_drafts_or_dates);

fn dated(text: &str) -> Value {
    let mut dated = draft(text);
    dated["date"] = json!("1999-03-09");
    dated["editions"]["en"]["description"] = json!(AWKWARD);
    dated
}

async fn every_route_is_fresh_tagged_and_without_drafts_or_dates(site: Site) {
    let today = &in_seconds(0)[..10];
    for text in ["first", "second"] {
        let revision = site.release("a", dated(text)).await["committedRevision"]
            .as_u64()
            .unwrap();
        site.save("a", revision, draft("secret")).await.ok();
        for path in &ROUTES[..6] {
            let page = site.public.get(path).await;
            assert!(
                page.shows(&format!("Title {text}"))
                    && page.header("surrogate-key").ends_with(" site"),
                "{path}"
            );
            assert!(
                ![
                    "secret", "1999-", " 1999", today, "**", "evision", "pubDate"
                ]
                .iter()
                .any(|private| page.shows(private)),
                "{path}: {}",
                page.text()
            );
            assert_eq!(
                Answer::to(
                    site.public
                        .request("GET", path)
                        .header("if-none-match", page.header("etag"))
                )
                .await
                .status,
                304,
                "{path}"
            );
        }
    }
    let page = site.public.page("en", "a").await.text();
    let data: Value =
        serde_json::from_str(&captures(r#"ld\+json">(.*?)</script>"#, &page)[0]).unwrap();
    assert_eq!(
        (
            &data["description"],
            captures(r#"og:title" content="(.*?)""#, &page)
        ),
        (&json!(AWKWARD), vec!["Title second".into()])
    );
    let feed = feed_rs::parser::parse(&*site.public.get("/en/feed.xml").await.bytes).unwrap();
    assert_eq!(
        (
            &*feed.entries[0].links[0].href,
            &*feed.entries[0].summary.as_ref().unwrap().content
        ),
        (
            data["url"].as_str().unwrap(),
            "&lt;/script>&lt;b>&amp;\"]]>[x](y)"
        )
    );

    site.release_text("b", "newer").await;
    let first = site
        .public
        .get("/api/v1/zh/articles?pageSize=1&topic=tea")
        .await;
    assert_eq!(
        (
            first.header("access-control-allow-origin"),
            &first.ok()["nextPageToken"]
        ),
        ("*", &json!("b"))
    );
    assert_eq!(
        site.public
            .get("/api/v1/zh/articles?pageToken=b")
            .await
            .ok()["articles"][0]["topic"]["name"],
        "茶"
    );
    assert_eq!(
        Answer::to(site.public.request("OPTIONS", ROUTES[5]))
            .await
            .status,
        204
    );
    site.unpublish("a", 3, 2).await.ok();
    for (path, status) in [
        (ROUTES[5], 410),
        ("/api/v1/en/articles/c", 404),
        ("/api/v1/fr/articles", 404),
        ("/api/v1/en/articles?pageSize=x", 400),
    ] {
        let refused = site.public.get(path).await;
        assert_eq!(
            (
                refused.status,
                &refused.json()["status"],
                refused.header("access-control-allow-origin")
            ),
            (status, &json!(status), "*")
        );
    }
    for path in ROUTES {
        assert!(!site.public.get(path).await.shows("articles/a"), "{path}");
    }
}

#[tokio::test]
async fn dates_appear_when_the_site_turns_them_on() {
    for site in [
        Site::embedded(&["--dates"]).await,
        Site::real(&["--dates", "true"]).await,
    ] {
        site.release("a", dated("one")).await;
        let expected = [
            ">9 March 1999<",
            ">9 March 1999<",
            "Tue, 09 Mar 1999 00:00:00 GMT",
            "",
            "1999-03-09T00:00:00Z",
            "\"updated\":\"20",
            "<lastmod>20",
        ];
        for (path, date) in ROUTES.into_iter().zip(expected) {
            assert!(site.public.get(path).await.shows(date), "{path}");
        }
        assert!(site.public.page("zh", "a").await.shows("1999年3月9日"));
    }
}

/// Follows every link that is ours: all those outside a body, and those inside one that lead to an article or
/// an upload. Answers the pages, once they have passed an HTML validator.
pub async fn crawl(site: &Node) -> BTreeMap<String, String> {
    let mut waiting: Vec<String> = ["/zh/", "/robots.txt", "/llms.txt", "/zh/search?q=a"]
        .map(Into::into)
        .into();
    let mut seen = BTreeSet::new();
    let mut pages = BTreeMap::new();
    let base = &site.public.base;
    let body = regex::Regex::new(r#"(?s)<div class="prose">.*</article>"#).unwrap();
    while let Some(path) = waiting.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let answer = site.public.get(&path).await;
        // A body and a feed may name an article by its slug.
        if answer.status == 301 && path.contains("/articles/") {
            waiting.push(answer.header("location").into());
            continue;
        }
        assert_eq!(answer.status, 200, "{path}");
        let text = answer.text().replace("&amp;", "&");
        let frame = body.replace(&text, "");
        waiting.extend(captures(r#"(?:href|src|action)="(/[^"\#]*)"#, &frame));
        waiting.extend(captures(
            r#"(?:href|src)="(/(?:../articles|media)/[^"\#]*)"#,
            &text,
        ));
        waiting.extend(captures(&format!(r#"{base}(/[^"<)\s]*)"#), &frame));
        if path.ends_with("feed.xml") {
            assert!(
                !feed_rs::parser::parse(&*answer.bytes)
                    .unwrap()
                    .entries
                    .is_empty()
            );
        } else if answer.header("content-type").starts_with("text/html") {
            for id in captures(
                r##"(?:class="anchor"|<li class="level-."><a) href="#([^"]*)"##,
                &text,
            ) {
                assert!(text.contains(&format!(" id=\"{id}\"")), "{path}#{id}");
            }
            pages.insert(path, answer.text());
        }
    }
    let alternates =
        |page: &str| captures(&format!(r#"hreflang="[^"]*" href="{base}([^"]*)"#), page);
    let folder = tempfile::tempdir().unwrap();
    for (place, (path, page)) in pages.iter().enumerate() {
        let own = alternates(page);
        assert!(
            own.contains(&captures(&format!(r#"canonical" href="{base}([^"]*)"#), page)[0]),
            "{path}"
        );
        assert!(
            own.iter().all(|other| alternates(&pages[other]) == own),
            "{path}"
        );
        std::fs::write(
            folder.path().join(format!(
                "{place}-{}.html",
                path.replace(|c: char| !c.is_alphanumeric(), "-")
            )),
            page,
        )
        .unwrap();
    }
    let mut validator = std::process::Command::new(web_tool(".bin/html-validate"));
    let output = validator
        .args(["--preset", "standard", "--formatter", "text", "."])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{:.3000}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
    pages
}

#[tokio::test]
async fn an_imported_site_has_no_broken_link_and_valid_pages() {
    let Some(site) = crate::search::imported().await else {
        return;
    };
    assert!(crawl(&site).await.len() > 120);
}

#[tokio::test]
async fn the_samples_have_no_broken_link_and_every_kind_of_page_is_accessible() {
    let site = Site::embedded(&[]).await;
    assert_eq!(
        site.cli(&[
            "import",
            repository().join("cli/samples").to_str().unwrap(),
            "--publish"
        ])
        .await
        .0,
        0
    );
    site.release_text("gone", "gone").await;
    site.unpublish("gone", 1, 1).await.ok();
    until("they are indexed", 20, async || {
        site.public.get("/en/search?q=the").await.shows("<mark>")
    })
    .await;
    assert!(crawl(&site).await.len() > 10);
    let browser = Browser::start().await;
    for (locale, query, width, scheme) in [
        ("zh", "发布", 1400, "light"),
        ("en", "publish", 1400, "dark"),
        ("zh", "发布", 360, "dark"),
        ("en", "publish", 360, "light"),
    ] {
        browser.emulate(width, scheme).await;
        for (name, path) in [
            ("article", "articles/markdown-tour"),
            ("list", ""),
            ("search", &format!("search?q={query}")),
            ("gone", "articles/gone"),
        ] {
            browser
                .go(&format!("{}/{locale}/{path}", site.public.base))
                .await;
            browser
                .audit(&format!("site-{width}-{locale}-{name}"))
                .await;
        }
    }
}

#[tokio::test]
async fn a_heading_link_cannot_be_put_inside_an_attribute() {
    let site = Site::embedded(&[]).await;
    let mut tricky = draft("one");
    tricky["editions"]["en"]["markdown"] =
        json!("<span title='<h2 id=' lang='</h2>'>a</span>\n\n## Real $1");
    site.release("a", tricky).await;
    assert_eq!(
        captures(
            r#"class="anchor" href="(.*?)""#,
            &site.public.page("en", "a").await.text()
        ),
        ["#real-1"]
    );
}
