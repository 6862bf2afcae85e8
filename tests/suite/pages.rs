//! What the public sees.

use std::{collections::BTreeSet, io::Read};

use diptych_article::Digest;
use diptych_tests::*;
use serde_json::json;

on_both_stores!(
    lists_are_paged_newest_first,
    drafts_stay_private,
    a_large_article_is_served
);

const ROUTES: [&str; 7] = [
    "/zh/articles/a",
    "/en/articles/a",
    "/zh/",
    "/en/",
    "/zh/topics/tea",
    "/en/topics/tea",
    "/sitemap.xml",
];

#[tokio::test]
async fn search_results_are_compressed_with_gzip_only() {
    let site = Site::embedded(&[]).await;
    site.release_text("a", "one").await;
    for route in ["/en/search?q=one", "/api/v1/en/search?q=one"] {
        until("it is found", 10, async || {
            site.public.get(route).await.shows("/en/articles/a")
        })
        .await;
        let page = site.public.get(route).await;
        let accepting = async |codings: &str| {
            let request = site.public.request("GET", route);
            Answer::to(request.header("accept-encoding", codings)).await
        };
        assert_eq!(accepting("br").await.bytes, page.bytes);
        let compressed = accepting("br, gzip").await;
        assert_eq!(compressed.header("content-encoding"), "gzip");
        let mut plain = Vec::new();
        flate2::read::GzDecoder::new(&*compressed.bytes)
            .read_to_end(&mut plain)
            .unwrap();
        assert_eq!(plain, page.bytes);
    }
}

#[tokio::test]
async fn etags_conditional_requests_head_and_compression() {
    let site = Site::embedded(&[]).await;
    site.release_text("a", "one").await;
    let mut etags = Vec::new();
    for route in ROUTES {
        let with = async |method: &str, name: &str, value: &str| {
            Answer::to(site.public.request(method, route).header(name, value)).await
        };
        let page = site.public.get(route).await;
        let etag = page.header("etag");
        let strong = format!("\"{}\"", Digest::of(&page.bytes));
        assert_eq!(
            (etag, page.header("vary")),
            (&*format!("W/{strong}"), "Accept-Encoding")
        );
        for (held, status) in [
            (etag, 304),
            (&strong, 304),
            ("*", 304),
            (&format!("\"a,b\", W/\"c\" ,{etag}"), 304),
            ("\"other\"", 200),
            (strong.trim_matches('"'), 200),
        ] {
            for method in ["GET", "HEAD"] {
                let answer = with(method, "if-none-match", held).await;
                assert_eq!(
                    (answer.status, answer.header("etag")),
                    (status, etag),
                    "{method} {route} with {held}"
                );
                assert_eq!(
                    (answer.header("cache-control"), answer.header("vary")),
                    (page.header("cache-control"), page.header("vary"))
                );
                assert_eq!(answer.bytes.is_empty(), status == 304 || method == "HEAD");
            }
        }
        let two_lines = site
            .public
            .request("GET", route)
            .header("if-none-match", "\"x\"")
            .header("if-none-match", etag);
        assert_eq!(Answer::to(two_lines).await.status, 304);
        assert_eq!(
            with("HEAD", "accept", "*/*").await.header("content-length"),
            page.bytes.len().to_string()
        );

        for (accepted, coding) in [
            ("gzip, br", "br"),
            ("GZIP", "gzip"),
            ("br;q=0.5, gzip", "gzip"),
            ("*, br;q=0", "gzip"),
            ("gzip;q=0", ""),
            ("zstd", ""),
        ] {
            let answer = with("GET", "accept-encoding", accepted).await;
            let mut plain = Vec::new();
            assert_eq!(
                (answer.header("content-encoding"), answer.header("etag")),
                (coding, etag),
                "{accepted}"
            );
            match coding {
                "br" => brotli::Decompressor::new(&*answer.bytes, 4096).read_to_end(&mut plain),
                "gzip" => flate2::read::GzDecoder::new(&*answer.bytes).read_to_end(&mut plain),
                _ => answer.bytes.as_slice().read_to_end(&mut plain),
            }
            .unwrap();
            assert_eq!(plain, page.bytes);
        }
        etags.push(etag.to_owned());
    }
    site.unpublish("a", 1, 1).await.ok();
    for (route, etag) in ROUTES.iter().zip(etags) {
        assert_ne!(
            Answer::to(
                site.public
                    .request("GET", route)
                    .header("if-none-match", etag)
            )
            .await
            .status,
            304,
            "{route}"
        );
    }
    assert_eq!(
        Answer::to(
            site.public
                .request("GET", "/en/articles/a")
                .header("if-none-match", "*")
        )
        .await
        .status,
        410
    );
}

#[tokio::test]
async fn canonical_and_alternate_links_are_reciprocal() {
    let site = Site::embedded(&["--base-url", "https://example.org"]).await;
    site.release_text("a", "one").await;
    let sitemap = site.public.get("/sitemap.xml").await.text();
    for rest in ["articles/a", "", "topics/tea"] {
        let url = |locale: &str| format!("https://example.org/{locale}/{rest}");
        let expected = [("zh-CN", "zh"), ("en", "en"), ("x-default", "zh")]
            .map(|(tag, locale)| format!(r#"hreflang="{tag}" href="{}""#, url(locale)));
        for (locale, tag) in [("zh", "zh-CN"), ("en", "en")] {
            let page = Answer::to(
                site.public
                    .request("GET", &format!("/{locale}/{rest}?utm=1"))
                    .header("host", "other.example"),
            )
            .await;
            assert_eq!(
                captures(r#"rel="canonical" href="(.*?)""#, &page.text()),
                [url(locale)]
            );
            assert_eq!(
                captures(r#"rel="alternate" (hreflang.*?)>"#, &page.text()),
                expected
            );
            assert!(
                page.header("content-language") == tag
                    && page.shows(&format!("<html lang=\"{tag}\""))
            );
            if !rest.starts_with("topics") {
                let entry =
                    &captures(&format!("<loc>{}</loc>(.*)</url>", url(locale)), &sitemap)[0];
                assert_eq!(captures(r#"rel="alternate" (.*?)/>"#, entry), expected);
            }
        }
    }
    let page = site.public.page("en", "a").await;
    assert!(
        page.shows("<title>Title one")
            && page.shows(r#"<a href="https://example.org/tea" rel="noopener">茶经</a>"#)
    );
    assert!(
        site.public
            .get("/robots.txt")
            .await
            .shows("Sitemap: https://example.org/sitemap.xml")
    );
}

#[tokio::test]
async fn redirects_and_error_pages() {
    let site = Site::embedded(&[]).await;
    for (wanted, location) in [
        ("en-GB,zh;q=0.9", "/en/"),
        ("fr, zh-TW;q=0.4, en;q=0.3", "/zh/"),
        ("zh;q=0.1, EN", "/en/"),
        ("en;q=0", "/zh/"),
        ("", "/zh/"),
    ] {
        let answer = Answer::to(
            site.public
                .request("GET", "/")
                .header("accept-language", wanted),
        )
        .await;
        assert_eq!(
            (
                answer.status,
                answer.header("location"),
                answer.header("cache-control")
            ),
            (302, location, "private, no-store"),
            "{wanted}"
        );
    }
    site.release_text("a", "one").await;
    site.unpublish("a", 1, 1).await.ok();
    for (path, status, language) in [
        ("/en/articles/a", 410, "en"),
        ("/zh/articles/b", 404, "zh-CN"),
        ("/en/topics/tea", 404, "en"),
        ("/en/%ff/x", 404, "en"),
    ] {
        let page = site.public.get(path).await;
        assert_eq!(
            (page.status, page.header("content-language")),
            (status, language),
            "{path}"
        );
        assert!(
            page.text()
                .contains(r#"<meta name="robots" content="noindex">"#)
                && !page.text().contains("one<")
        );
    }
    assert_eq!(
        Answer::to(site.public.request("POST", "/en/")).await.status,
        405
    );
}

async fn lists_are_paged_newest_first(site: Site) {
    for n in 0..25 {
        let mut dated = draft("one");
        dated["date"] = json!(format!("2020-01-{:02}", 1 + n / 2));
        site.release(&format!("s{n:02}"), dated).await;
    }
    site.release_text("undated", "one").await;
    site.release_text("later", "one").await;
    let mut revised = draft("two");
    revised["topic"]["names"]["en"] = json!("Teas");
    site.release("undated", revised).await;
    let expected: Vec<_> = ["later".into(), "undated".into()]
        .into_iter()
        .chain((0..25).rev().map(|n| format!("s{n:02}")))
        .collect();
    for first in ["/en/", "/en/topics/tea"] {
        let mut next = Some(first.to_owned());
        let mut slugs = Vec::new();
        let mut pages = 0;
        assert!(
            site.public.get(first).await.shows(">Teas<"),
            "the topic is named by its latest release"
        );
        while let Some(path) = next {
            let page = site.public.get(&path).await.text();
            slugs.extend(captures(r#"<h2><a href="/en/articles/(.*?)""#, &page));
            next = captures(r#"rel="next" href="(.*?)""#, &page).pop();
            pages += 1;
        }
        assert_eq!((slugs, pages), (expected.clone(), 2));
    }
    let mut moved = draft("three");
    moved["topic"] = json!({ "slug": "coffee", "names": { "zh": "咖啡", "en": "Coffee" } });
    site.release("later", moved).await;
    assert!(
        !site.public.get("/en/topics/tea").await.shows("later")
            && site.public.get("/en/topics/coffee").await.shows("later")
    );
}

async fn drafts_stay_private(mut site: Site) {
    let mut dated = draft("one");
    dated["date"] = json!("1987-06-05");
    dated["editions"]["en"]["markdown"] = json!("A **word**<!-- private -->");
    site.release("a", dated).await;
    let routes = [
        &ROUTES[..],
        &[
            "/en/articles/b",
            "/en/topics/private",
            "/private-alias",
            "/en/?after=b",
            "/robots.txt",
        ],
    ]
    .concat();
    let everything = async |site: &Site| {
        let mut seen = Vec::new();
        for route in &routes {
            let page = site.public.get(route).await;
            let headers: BTreeSet<_> = page
                .headers
                .iter()
                .filter(|(name, _)| *name != "date")
                .map(|header| format!("{header:?}"))
                .collect();
            seen.push(format!("{} {headers:?} {}", page.status, page.text()));
        }
        seen
    };
    let before = everything(&site).await;
    let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    for word in [
        "**",
        "private --",
        "1987-",
        &today,
        "evision",
        "lastmod",
        "last-modified",
    ] {
        assert!(
            before.iter().all(|page| !page.contains(word)),
            "{word} is public"
        );
    }
    let mut secret = draft("secret");
    secret["topic"]["slug"] = json!("private");
    secret["editions"]["en"]["aliases"] = json!(["/private-alias"]);
    site.save("a", 1, secret.clone()).await.ok();
    site.save("b", 0, secret).await.ok();
    // With empty caches, so that every page is made again.
    if let Some(redis) = &site.redis {
        redis.run::<()>("FLUSHALL").await;
    }
    site.restart().await;
    assert_eq!(everything(&site).await, before);
}

#[tokio::test]
async fn markup_in_any_field_stays_text() {
    let site = Site::embedded(&[]).await;
    let markup = r#""'></title><xss>{{ 1 }}&amp;"#;
    let mut hostile = draft("one");
    for pointer in [
        "/topic/names/en",
        "/editions/en/title",
        "/editions/en/description",
        "/editions/en/sources/0/title",
    ] {
        *hostile.pointer_mut(pointer).unwrap() = json!(markup);
    }
    hostile["editions"]["en"]["sources"][0]["url"] = json!(format!("https://example.org/{markup}"));
    hostile["editions"]["en"]["markdown"] = json!("## a\n## b\n## `<xss>` {#\"><xss}");
    site.release("a", hostile).await;
    for route in ["/en/articles/a", "/en/", "/en/topics/tea"] {
        let page = site.public.get(route).await;
        assert!(
            page.shows("&quot;&#39;&gt;&lt;/title&gt;&lt;xss&gt;{{ 1 }}&amp;amp;"),
            "{}",
            page.text()
        );
        assert!(
            !page.shows("<xss>") && !page.shows("\"><xss"),
            "{}",
            page.text()
        );
    }
}

async fn a_large_article_is_served(site: Site) {
    let mut large = draft("one");
    for (locale, sentence) in [
        ("zh", "春天来了，**河水**解冻。"),
        ("en", "Spring has come, and *the river* thaws. "),
    ] {
        let paragraph = format!("{}\n\n", sentence.repeat(20));
        large["editions"][locale]["markdown"] =
            json!(paragraph.repeat(943_718 / paragraph.len()) + "The end.");
    }
    site.save("a", 0, large).await.ok();
    // A debug build on a busy machine may pass a deadline, and is then asked again like any server.
    until("it is published", 60, async || {
        site.publish("a", 1, 0).await.status == 200
    })
    .await;
    for locale in ["zh", "en"] {
        until("it is served", 60, async || {
            site.public.page(locale, "a").await.shows("The end.")
        })
        .await;
    }
}

#[tokio::test]
async fn an_article_from_before_a_locale_is_absent_in_it() {
    let settings = tempfile::NamedTempFile::new().unwrap();
    let mut site = Site::embedded(&["--config", settings.path().to_str().unwrap()]).await;
    site.release_text("a", "one").await;
    let locales = "\u{feff}locales = [{ code = 'zh', tag = 'zh-CN', name = '中文' }, { code = 'en', name = 'English' }, { code = 'fr', name = 'Français' }]\r\n";
    std::fs::write(&settings, locales).unwrap();
    site.restart().await;
    assert_eq!(
        (
            site.public.page("fr", "a").await.status,
            site.public.get("/fr/").await.status
        ),
        (404, 200)
    );
    assert!(
        site.public.page("en", "a").await.shows("Title one")
            && !site.public.page("en", "a").await.shows("/fr/")
    );
    site.publish("a", 1, 1).await.problem(422, "DRAFT_INVALID");
}

#[tokio::test]
async fn a_description_that_repeats_the_title_is_not_shown() {
    let site = Site::embedded(&[]).await;
    site.release("section", draft("section")).await;
    let mut text = draft_with("one", json!({ "parent": "section" }));
    text["editions"]["en"]["description"] = "Title one".into();
    site.release("a", text).await;
    for (locale, description, is_shown) in
        [("en", "Title one", false), ("zh", "A description.", true)]
    {
        for path in ["articles/a", "articles/section", ""] {
            let page = site.public.get(&format!("/{locale}/{path}")).await;
            assert!(page.shows(" one</"), "{locale} {path}");
            assert_eq!(
                page.shows(&format!(">{description}</p>")),
                is_shown,
                "{locale} {path}"
            );
        }
    }
}
