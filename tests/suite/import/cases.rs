//! The known faults of importers, each with the files that showed it.

use diptych_tests::*;
use serde_json::Value;

use super::drafts;

/// Imports a case as the first release's users did, without any later flag.
async fn imported(case: &str) -> Option<(Site, String)> {
    let folder = outside(&format!("cases/{case}"))?;
    let site = Site::embedded(&["--require-sources", "false"]).await;
    let (code, said) = site
        .cli(&["import", folder.to_str().unwrap(), "--publish"])
        .await;
    assert_eq!(code, 0, "{said}");
    Some((site, said))
}

async fn live(site: &Site) -> String {
    let listed = site.get("articles?state=published").await.ok();
    let slugs = listed["articles"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|article| article["slug"].as_str().unwrap());
    slugs.collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn hidden_stays_hidden_and_says_so() {
    for (case, expected, warned) in [
        (
            "hugo-hidden",
            "trip visible",
            &[
                "embargo.md",
                "expired.md",
                "future.md",
                "never.md",
                "roadmap/next.md",
                "snippet/index.md",
                "unfinished.md",
            ][..],
        ),
        ("password", "", &["diary.md", "locked.md"]),
        ("docusaurus-hidden", "blog-link-only", &[]),
    ] {
        let Some((site, said)) = imported(case).await else {
            return;
        };
        assert_eq!(live(&site).await, expected, "{said}");
        assert!(
            warned
                .iter()
                .all(|file| said.contains(&format!("{file}: warning"))),
            "{said}"
        );
        for path in ["/sitemap.xml", "/en/", "/en/feed.xml"] {
            assert!(!site.public.get(path).await.shows("link-only"));
        }
        assert!(
            !Value::from_iter(drafts(&site).await)
                .to_string()
                .contains("example-only")
        );
    }
}

#[tokio::test]
async fn files_pair_and_keep_their_addresses_and_dates() {
    let Some((site, _)) = imported("chinese-file-name").await else {
        return;
    };
    let slugs = live(&site).await;
    assert_eq!(captures(r"(\w+)-[0-9a-f]{8}", &slugs), ["1", "c", "posts"]);
    assert!(
        site.public
            .outcome("/zh/posts/如何泡茶/")
            .await
            .starts_with("301 /zh/articles/posts-")
    );
    assert_eq!(
        live(&imported("chinese-file-name").await.unwrap().0).await,
        slugs
    );

    let (site, _) = imported("old-urls").await.unwrap();
    for (old, new) in [
        ("/guides/brewing/", "en/articles/guides-brewing"),
        ("/2016/02/18/moved/", "en/articles/moved"),
        ("/zh/Old-Name/", "zh/articles/renamed"),
    ] {
        assert_eq!(site.public.outcome(old).await, format!("301 /{new}"));
    }
    assert_eq!(
        live(&imported("translation-key").await.unwrap().0).await,
        "about-us team"
    );
    assert_eq!(
        live(&imported("other-front-matter").await.unwrap().0).await,
        "hexo json"
    );
    let (site, _) = imported("dates").await.unwrap();
    assert_eq!(
        site.article("publish-date").await["draft"]["date"],
        "2019-03-04"
    );
    let (site, _) = imported("mdx-comment").await.unwrap();
    let page = site.public.page("zh", "blog-comment").await;
    assert!(page.shows("/media/") && !page.shows("内部备注") && !page.shows("truncate"));
}

#[tokio::test]
async fn hugo_files_of_every_shape_arrive() {
    let moved = super::Moved::new(
        &[
            ("hugo.yaml", "languages: { en: {}, zh: {}, ja: {} }"),
            (
                "content/_index.html",
                "---\ntitle: Home\n---\n<div>\n\n      <b>Indented</b>\n</div>",
            ),
            ("content/my docs/_index.md", "---\ntitle: Docs\n---\n"),
            (
                "content/my docs/a.md",
                "---\ntitle: A\nslug: same\nweight: 2\n---\n[up](</my docs/>)",
            ),
            (
                "content/my docs/b.md",
                "---\ntitle: B\nweight: 1\n---\n<div>\n{{< youtube x >}}\n</div>",
            ),
            ("content/my docs/b.ja.md", "---\nnot: [yaml\n---\n"),
            (
                "content/other/a.md",
                "---\ntitle: A\nslug: same\naliases: [/was/]\n---\nText",
            ),
            (
                "content/other/only.zh.md",
                "---\ntitle: 甲\naliases: [/old-zh/]\n---\n正文",
            ),
            ("content/other/c.adoc", "= C"),
        ],
        &[],
    )
    .await;
    moved
        .answers(&[
            ("/my-docs/", "200"),
            ("/other/same/", "200"),
            ("/zh/old-zh/", "301 /zh/other/only/"),
            ("/old-zh/", "301 /zh/other/only/"),
        ])
        .await;
    let page = async |path: &str| moved.site.public.get(path).await;
    assert!(page("/").await.shows("<b>Indented</b>"));
    assert!(page("/my-docs/same/").await.shows("href=\"/my-docs/\">up"));
    assert!(page("/my-docs/b/").await.shows("watch?v=x\">YouTube</a>"));
    assert_eq!(
        super::sidebar(&moved.site, "/my-docs/b/").await,
        "Home Docs B A Other"
    );
    assert_eq!(
        captures(r#""file":"([^"]+)"#, &moved.report["problems"].to_string()),
        ["content/other/c.adoc"]
    );
}
