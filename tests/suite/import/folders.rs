//! A plain folder of Markdown files, imported, imported again and exported.

use std::fs;

use diptych_tests::*;
use serde_json::json;

use super::{drafts, import, write};
use crate::media::GIF;

const ZH: &str = "+++\ntitle = 3.10\ndate = 2024-03-19\nsources = ['https://example.org/a']\naliases = ['/旧/']\n+++\n第一段，\n**“折行”**了。\n\n![图](cup.gif) [乙](../b.md#x)\n";
const EN: &str = "---\ndate: 2024-03-19\nsources:\n  - title: A\n    url: https://example.org/a\n---\n# From the heading\n\n:::tip\nHot\n:::\n\nText [b](/notes/b/) [old](/gone/).\n";

#[tokio::test]
async fn files_as_people_save_them_give_the_same_articles() {
    let mut first = None;
    type Variant = fn(&str) -> String;
    let variants: [(Variant, &str); 6] = [
        (str::to_owned, "md"),
        (|text| format!("\u{feff}{text}"), "md"),
        (|text| text.replace('\n', "\r\n"), "md"),
        (
            |text| {
                ["title", "date", "sources", "url", "aliases"]
                    .iter()
                    .fold(text.into(), |text, key| {
                        text.replace(key, &key.to_uppercase())
                    })
            },
            "MD",
        ),
        (
            |text| {
                text.replace("= 2024-03-19", "= '2024年3月19日'")
                    .replace("2024-03-19", "March 19, 2024")
            },
            "Markdown",
        ),
        (
            |text| text.replace("2024-03-19", "2024-03-19T08:00:00+08:00"),
            "md",
        ),
    ];
    for (vary, extension) in variants {
        let site = Site::embedded(&[]).await;
        let name = |path: &str| format!("site/content/{path}.{extension}");
        let b = vary("---\nsources: [https://example.org/b]\n---\n# B\n\nText\n");
        write(
            site.folder.path(),
            &[
                (&name("zh/notes/a/index"), vary(ZH).as_bytes()),
                (&name("en/notes/a/index"), vary(EN).as_bytes()),
            ],
        );
        write(
            site.folder.path(),
            &[
                (&name("zh/notes/b"), b.as_bytes()),
                (&name("en/notes/b"), b.as_bytes()),
                ("site/content/en/notes/a/cup.gif", GIF),
            ],
        );
        let (code, said) = import(
            &site,
            &["--publish", "--old-base-url", "https://old.example"],
        )
        .await;
        assert_eq!(code, 0, "{said}");
        let found = drafts(&site).await;
        assert_eq!(first.get_or_insert(found.clone()), &found);
        assert_eq!(
            site.public
                .get("/%E6%97%A7/index.html")
                .await
                .header("location"),
            "/zh/articles/notes-a"
        );
    }
    let a = &first.unwrap()["notes-a"];
    let zh = &a["editions"]["zh"];
    let en = &a["editions"]["en"];
    assert_eq!(
        [
            &zh["title"],
            &zh["description"],
            &en["title"],
            &a["date"],
            &a["topic"]["slug"]
        ],
        [
            "3.10",
            "第一段，“折行”了。",
            "From the heading",
            "2024-03-19",
            "notes"
        ]
    );
    assert!(
        zh["markdown"]
            .as_str()
            .unwrap()
            .ends_with(".gif) [乙](/zh/articles/notes-b#x)\n"),
        "{zh}"
    );
    assert_eq!(
        en["markdown"],
        "> [!TIP]\n>\n> Hot\n\nText [b](/en/articles/notes-b) [old](https://old.example/gone/).\n"
    );
}

#[tokio::test]
async fn importing_again_never_overwrites_an_edit() {
    let site = Site::embedded(&[]).await;
    let slugs = ["both", "file", "neither", "server", "withdrawn"];
    let put = |slug: &str, text: &str| {
        let text = format!("# Title\n\n{text}\n");
        write(
            site.folder.path(),
            &[
                (&format!("site/{slug}.md"), text.as_bytes()),
                (&format!("site/{slug}.zh-CN.md"), text.as_bytes()),
            ],
        );
    };
    slugs.iter().for_each(|slug| put(slug, "first"));
    assert!(
        import(&site, &["--publish", "--dry-run"])
            .await
            .1
            .contains("5 created")
            && drafts(&site).await.is_empty()
    );
    assert_eq!(import(&site, &["--publish"]).await.0, 0);
    ["both", "file", "withdrawn"]
        .iter()
        .for_each(|slug| put(slug, "second"));
    site.save("both", 1, draft("edited")).await.ok();
    site.save("server", 1, draft("edited")).await.ok();
    site.unpublish("withdrawn", 1, 1).await.ok();
    fs::remove_file(site.folder.path().join("site/neither.zh-CN.md"))
        .and(fs::remove_file(site.folder.path().join("site/neither.md")))
        .unwrap();

    let (code, said) = import(&site, &["--publish"]).await;
    assert!(
        code == 3
            && said.contains("both.md: conflict")
            && said.contains("2 updated, 0 unchanged, 1 kept, 1 published, 1 conflicts"),
        "{said}"
    );
    for (slug, draft, live) in [
        ("both", "edited", "first"),
        ("file", "second", "second"),
        ("neither", "first", "first"),
        ("server", "edited", "first"),
    ] {
        assert!(
            site.article(slug).await["draft"]
                .to_string()
                .contains(draft)
                && site.public.page("zh", slug).await.shows(live),
            "{slug}"
        );
    }
    assert_eq!(site.public.page("en", "withdrawn").await.status, 410);
    assert_eq!(
        import(&site, &["--publish", "--overwrite", "both"]).await.0,
        0
    );
    assert!(site.public.page("en", "both").await.shows("second"));
}

#[tokio::test]
async fn a_bad_file_is_named_and_the_others_go_in() {
    let site = Site::embedded(&[]).await;
    let root = site.folder.path();
    let good = b"# Title\n\nText ![](../../secret.gif) ![](linked.gif)\n".as_slice();
    write(
        root,
        &[
            ("secret.gif", GIF),
            ("secret.md", good),
            ("site/en/good.md", good),
            ("site/zh/good.md", good),
            ("site/en/alone.md", good),
        ],
    );
    write(
        root,
        &[
            ("site/en/yaml.md", b"---\ntitle: a\nb: c: d\n---\nx"),
            ("site/zh/gbk.md", b"a\nb\n\xb2\xe8"),
            ("site/en/date.md", b"---\n\ndate: 01/02/2024\n---\nx"),
        ],
    );
    write(
        root,
        &[
            ("site/en/a b.md", good),
            ("site/en/a_b.md", good),
            ("site/en/huge.md", &vec![b'x'; (1 << 20) + 1]),
            ("site/en/empty.md", b"---\n---\n"),
        ],
    );
    write(
        root,
        &[(
            "site/en/deep.md",
            format!("---\ntitle: a\n---\nx\n\n{}", "<div>".repeat(101)).as_bytes(),
        )],
    );
    for (target, link) in [
        ("secret.gif", "site/en/linked.gif"),
        ("secret.md", "site/en/linked.md"),
        ("", "site/en/up"),
    ] {
        std::os::unix::fs::symlink(root.join(target), root.join(link)).unwrap();
    }
    let (code, said) = import(&site, &["--publish"]).await;
    for line in [
        "en/yaml.md:3: error: the front matter is not YAML",
        "zh/gbk.md:3: error: is not UTF-8",
        "en/date.md:3: error: has the date \"01/02/2024\", which could have the day or the month first",
        "en/huge.md: error: is past the markdown limit",
        "en/deep.md:6: error: is past the nesting limit",
        "en/alone.md: warning: has no counterpart",
        "en/linked.md: warning: is skipped",
        "en/good.md:3: warning: shows the image ../../secret.gif, which is not in the folder",
        "en/good.md:3: warning: shows the image linked.gif",
    ] {
        assert!(said.contains(line), "{line} is not in {said}");
    }
    assert_eq!(
        (
            code,
            captures(
                "(?m)^(a-b|.*)",
                &drafts(&site)
                    .await
                    .into_keys()
                    .collect::<Vec<_>>()
                    .join("\n")
            )
            .join(" ")
        ),
        (1, "a-b a-b alone deep good".into())
    );
    assert_eq!(
        (
            site.public.page("zh", "good").await.status,
            site.metric("diptych_requests_total{method=\"DraftService/Upload")
                .await
        ),
        (200, 0.0)
    );

    write(root, &[("warned/x.md", b"{{< unknown >}} text")]);
    let code = async |arguments: &[&str]| site.cli(arguments).await.0;
    assert_eq!(
        [
            code(&["import", "warned"]).await,
            code(&["import", "warned", "--strict"]).await,
            code(&["import", "nowhere"]).await
        ],
        [0, 1, 2]
    );
    assert_eq!(
        code(&["import", "warned", "--token", "some-other-long-token"]).await,
        4
    );
    assert_eq!(
        code(&[
            "import",
            "warned",
            "--draft-url",
            &format!("http://127.0.0.1:{}", free_port())
        ])
        .await,
        5
    );
}

#[tokio::test]
async fn unchanged_files_do_not_undo_a_rollback() {
    let site = Site::embedded(&[]).await;
    let publish = async |text: &str| {
        for locale in ["zh", "en"] {
            let folder = site.folder.path().join("site").join(locale);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("a.md"), format!("# A\n\n{text}")).unwrap();
        }
        assert_eq!(import(&site, &["--publish"]).await.0, 0);
        site.public.page("zh", "a").await
    };
    assert!(publish("first").await.shows("first") && publish("second").await.shows("second"));
    site.rollback("a", 1, 2).await.ok();
    assert!(publish("second").await.shows("first"));
    let imported = site.article("a").await["draft"].take();
    site.save("a", 2, draft("an edit that is taken back"))
        .await
        .ok();
    site.save("a", 3, imported).await.ok();
    assert!(publish("second").await.shows("first") && publish("third").await.shows("third"));
}

#[tokio::test]
async fn a_missing_file_takes_no_edition_away_and_a_refused_publish_owns_up_to_its_save() {
    let site = Site::embedded(&[]).await;
    let file = |locale: &str| site.folder.path().join("site").join(locale).join("a.md");
    for locale in ["zh", "en"] {
        fs::create_dir_all(file(locale).parent().unwrap()).unwrap();
        fs::write(file(locale), "# A\n\nfirst").unwrap();
    }
    let (code, said) = site.cli(&["import", "site", "--publish"]).await;
    assert!(
        code == 1 && said.contains("1 were saved as drafts"),
        "{said}"
    );
    fs::remove_file(file("zh")).unwrap();
    fs::write(file("en"), "# A\n\nsecond").unwrap();
    for _ in 0..2 {
        assert_eq!(site.cli(&["import", "site"]).await.0, 0);
        let found = site.article("a").await;
        let texts = ["zh", "en"].map(|locale| {
            found["draft"]["editions"][locale]["markdown"]
                .as_str()
                .unwrap()
                .trim()
        });
        assert_eq!(
            (texts, found["draftRevision"].as_u64()),
            (["first", "second"], Some(2))
        );
    }
}

#[tokio::test]
async fn an_export_imports_as_the_same_drafts_and_media() {
    let (from, to) = tokio::join!(Site::real(&[]), Site::embedded(&[]));
    if let Some(real) = outside("corpus/opentelemetry") {
        assert_eq!(from.cli(&["import", real.to_str().unwrap()]).await.0, 0);
    }
    let image = Answer::to(from.request("POST", "media").body(GIF))
        .await
        .ok();
    let mut awkward = draft("one");
    awkward["date"] = json!("March 19, 2024");
    awkward["editions"]["en"] = json!({ "title": " null\u{85}\n\"", "markdown": "\n\n# Not the title\n---\n{{< x >}} [a](empty.md)\n:::", "aliases": ["/a/"] });
    awkward["editions"]["zh"]["markdown"] =
        json!(format!("甲\r\n![]({})", image["path"].as_str().unwrap()));
    for (slug, draft) in [
        ("awkward", awkward),
        ("empty", json!({})),
        ("index", json!({ "editions": { "en": {} } })),
        ("2020-01-02-en", draft("x")),
    ] {
        from.save(slug, 0, draft).await.ok();
    }
    let folder = to.folder.path().join("site");
    assert_eq!(
        [
            from.cli(&["export", folder.to_str().unwrap()]).await.0,
            from.cli(&["export", folder.to_str().unwrap()]).await.0
        ],
        [0, 2]
    );
    let (code, said) = import(&to, &[]).await;
    assert_eq!(
        (code, drafts(&to).await),
        (0, drafts(&from).await),
        "{said}"
    );
    for file in fs::read_dir(folder.join("static/media")).unwrap().flatten() {
        assert_eq!(
            to.get(&format!(
                "media/{}",
                &file.file_name().to_str().unwrap()[..64]
            ))
            .await
            .bytes,
            fs::read(file.path()).unwrap()
        );
    }
    assert_eq!(
        to.get(&format!("media/{}", image["sha256"].as_str().unwrap()))
            .await
            .bytes,
        GIF
    );

    // An exported file that is then edited goes back to its own server without a conflict.
    let edited = folder.join("en/2020-01-02-en.md");
    fs::write(&edited, fs::read_to_string(&edited).unwrap() + " More.").unwrap();
    assert!(
        from.cli(&["import", folder.to_str().unwrap()])
            .await
            .1
            .contains("0 created, 1 updated")
    );
}

#[tokio::test]
async fn an_import_that_is_killed_finishes_when_run_again() {
    let site = Site::real(&[]).await;
    for name in (0..40).flat_map(|n| ["zh", "en"].map(|locale| format!("site/{locale}/s{n}.md"))) {
        write(
            site.folder.path(),
            &[
                (&name, b"# Title\n\nText ![](/cup.gif)\n"),
                ("site/static/cup.gif", GIF),
            ],
        );
    }
    let archiving = site.mongo().stall("insert", "pins", 1000).await;
    let mut first = site
        .command(&[
            "import",
            "site",
            "--publish",
            "--source",
            "https://example.org/{path}",
        ])
        .spawn()
        .unwrap();
    archiving.await;
    first.kill().unwrap();
    assert!(!first.wait().unwrap().success() && (1..40).contains(&drafts(&site).await.len()));
    let (code, said) = import(&site, &["--publish"]).await;
    let listed = site.get("articles?state=published").await.ok().to_string();
    assert_eq!(
        (
            code,
            captures(r#""(draftRevision":1,)"#, &listed).len(),
            captures(r#""(stateRevision":1,)"#, &listed).len()
        ),
        (0, 40, 40),
        "{said}"
    );
}

#[tokio::test]
async fn a_pending_schedule_holds_back_a_changed_file() {
    let site = Site::embedded(&["--require-sources", "false"]).await;
    let folder = tempfile::tempdir().unwrap();
    let import = async |text: &str, flags: &[&str]| {
        for locale in ["zh", "en"] {
            std::fs::write(
                folder.path().join(format!("a.{locale}.md")),
                format!("# Title\n\n{text}"),
            )
            .unwrap();
        }
        site.cli(&[&["import", folder.path().to_str().unwrap()], flags].concat())
            .await
    };
    assert_eq!(import("A typo", &[]).await.0, 0);
    site.schedule("a", 1, 0, &in_seconds(600)).await.ok();
    let (code, printed) = import("No typo", &["--publish"]).await;
    assert!(
        code == 0 && printed.contains("is scheduled on the server"),
        "{printed}"
    );
    assert_eq!(site.public.page("en", "a").await.status, 404);
    assert_eq!(site.article("a").await["draftRevision"], 2);
}
