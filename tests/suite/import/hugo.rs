//! The real Hugo says which pages are public, and where.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

use diptych_tests::*;

use super::{Moved, copy, write};

const TWO_FOLDERS: &str =
    "[languages.en]\ncontentDir = 'content/en'\n[languages.zh]\ncontentDir = 'content/zh'\n";

/// Builds the site, and holds an import of it against what Hugo wrote.
async fn compare(root: &Path, settings: &str) -> Moved {
    let layout = b"{{ with .File }}from a file{{ end }}{{ .Content }}".as_slice();
    let settings = format!(
        "baseURL = 'https://example.org/'\ndisableKinds = ['taxonomy', 'term', 'rss', 'sitemap', '404']\n{settings}"
    );
    write(
        root,
        &[
            ("hugo.toml", settings.as_bytes()),
            ("layouts/all.html", layout),
        ],
    );
    let built = tempfile::tempdir().unwrap();
    let hugo = Command::new("hugo")
        .args(["--noBuildLock", "--destination"])
        .arg(built.path())
        .current_dir(root)
        .output()
        .expect("hugo is installed");
    // Hugo hides a page with `published: false` and builds the rest, but also complains that `false` is no date.
    let complaints = String::from_utf8_lossy(&hugo.stderr);
    let is_about_published = |line: &str| {
        line.contains("\"published\" front matter field") || line.contains("error building site")
    };
    assert!(
        hugo.status.success() || complaints.lines().all(is_about_published),
        "{hugo:?}"
    );
    let moved = Moved::of(root, &[]).await;

    let mut pages = BTreeSet::new();
    for file in walkdir::WalkDir::new(built.path())
        .into_iter()
        .flatten()
        .filter(|file| {
            file.path()
                .extension()
                .is_some_and(|extension| extension == "html")
        })
    {
        let path = format!(
            "/{}",
            file.path().strip_prefix(built.path()).unwrap().display()
        );
        let path = path.strip_suffix("index.html").unwrap_or(&path).to_owned();
        let html = fs::read_to_string(file.path()).unwrap();
        if html.starts_with("from a file") {
            assert_eq!(moved.site.public.outcome(&path).await, "200", "{path}");
            pages.insert(path);
        } else if let [target] = &captures("url=https://example.org(/[^\"]+/)\"", &html)[..]
            && path != "/"
        {
            assert_eq!(
                moved.site.public.outcome(&path).await,
                format!("301 {target}"),
                "{path}"
            );
        }
    }
    let mut ours = BTreeSet::new();
    for (slug, draft) in super::drafts(&moved.site).await {
        for (locale, edition) in draft["editions"].as_object().unwrap() {
            let path = edition["details"]["path"].as_str().unwrap_or_default();
            let is_live = moved.site.public.page(locale, &slug).await.status == 301;
            let is_own_making = slug.starts_with("section") || path.starts_with("/zh/2016/");
            ours.extend((is_live && !is_own_making).then(|| path.to_owned()));
        }
    }
    assert!(!pages.is_empty());
    assert_eq!(ours, pages);
    moved
}

#[tokio::test]
async fn the_known_cases_are_public_where_hugo_has_them() {
    for case in [
        "hugo-hidden",
        "old-urls",
        "translation-key",
        "dates",
        "chinese-file-name",
    ] {
        let Some(case) = outside(&format!("cases/{case}")) else {
            return;
        };
        let root = tempfile::tempdir().unwrap();
        copy(&case, root.path());
        compare(root.path(), TWO_FOLDERS).await;
    }
}

#[tokio::test]
async fn signs_and_accents_in_a_permalink_are_as_hugo_has_them() {
    let settings = "removePathAccents = true\n[permalinks]\n\
        titled = '/t/:title/'\nnamed = '/n/:slugorcontentbasename/'\n";
    let pages = [
        ("titled/a", "title: Go 1.22：新特性（上）& C++"),
        ("titled/b", "title: Café / what's a+b?"),
        ("titled/c", "text: no title\nurl: /untitled/"),
        ("named/d", "title: D\nslug: C++ tips"),
        ("named/g++", "title: E"),
        ("plain/Résumé C++", "title: F"),
    ];
    let root = tempfile::tempdir().unwrap();
    for (name, matter) in pages {
        let text = format!("---\n{matter}\n---\nText");
        write(
            root.path(),
            &[(&format!("content/{name}.md"), text.as_bytes())],
        );
    }
    let moved = compare(root.path(), settings).await;
    // The slug as it was typed redirects.
    moved.answers(&[("/n/c++-tips/", "301 /n/c-tips/")]).await;
}

#[tokio::test]
async fn permalinks_cascades_and_bundles_are_as_hugo_has_them() {
    let settings = "defaultContentLanguage = 'zh'\ndefaultContentLanguageInSubdir = true\nignoreFiles = ['/scratch/']\n\
        [languages.zh]\n[languages.en]\n[uglyURLs]\nold = true\n\
        [permalinks.page]\nposts = '/:year/:month/:slug/'\ndeep = '/:sections[1:]/:contentbasename/'\n[permalinks.section]\nposts = '/writing/'\n\
        [[cascade]]\ndraft = true\n[cascade.target]\npath = '/internal/**'\n";
    let pages = [
        ("_index", ""),
        ("posts/_index", ""),
        ("posts/a", "date: 2024-01-01T00:30:00+08:00"),
        (
            "posts/b/index",
            "date: 2024-03-09\nslug: Bee\naliases: [/gone/, near]",
        ),
        ("posts/b/resource", ""),
        ("deep/_index", ""),
        ("deep/er/_index", ""),
        ("deep/er/no section/c", ""),
        ("old/d", ""),
        ("Odd Folder/What's C++, really?", ""),
        ("relative", "url: stated/:year\ndate: 2020-01-01"),
        ("internal/a/e", ""),
        ("scratch/f", ""),
        ("drafted/_index", "draft: true"),
        ("drafted/g", ""),
        (
            "kinds/_index",
            "cascade:\n  - { build: { render: never }, target: { kind: page } }",
        ),
        ("kinds/h", ""),
        ("kinds/i", "build: { render: always, list: never }"),
    ];
    let root = tempfile::tempdir().unwrap();
    for (name, matter) in pages {
        for (mark, title) in [("", "标题：一"), (".en", "A Title, v1.2 - Done!")] {
            write(
                root.path(),
                &[(
                    &format!("content/{name}{mark}.md"),
                    format!("---\ntitle: {title}\n{matter}\n---\nText").as_bytes(),
                )],
            );
        }
    }
    compare(root.path(), settings).await;
}
