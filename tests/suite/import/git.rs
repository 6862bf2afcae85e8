//! Git as the source: a folder is imported again and again while editors work on the server.

use std::fs;

use diptych_tests::*;
use serde_json::{Value, json};

use super::{copy, import, write};

pub(super) fn put(site: &Site, name: &str, matter: &str, text: &str) {
    for locale in ["en", "zh"] {
        put_edition(site, locale, name, matter, text);
    }
}

pub(super) fn put_edition(site: &Site, locale: &str, name: &str, matter: &str, text: &str) {
    let file = format!(
        "---\ntitle: {}\n{matter}\n---\n{text}\n",
        name.rsplit('/').next().unwrap()
    );
    write(
        site.folder.path(),
        &[(&format!("site/content/{locale}/{name}.md"), file.as_bytes())],
    );
}

pub(super) fn remove(site: &Site, name: &str) {
    for locale in ["en", "zh"] {
        fs::remove_file(
            site.folder
                .path()
                .join(format!("site/content/{locale}/{name}.md")),
        )
        .unwrap();
    }
}

async fn push(site: &Site, flags: &[&str]) -> String {
    let (code, said) = import(site, &[&["--publish"], flags].concat()).await;
    assert_eq!(code, 0, "{said}");
    said
}

pub(super) async fn statuses(site: &Site, slugs: &str) -> String {
    let mut found = Vec::new();
    for slug in slugs.split(' ') {
        found.push(site.public.page("en", slug).await.status.to_string());
    }
    found.join(" ")
}

/// Edits the Chinese as the console does, and answers the new draft revision.
pub(super) async fn translate(site: &Site, slug: &str, text: &str) -> u64 {
    let mut found = site.article(slug).await;
    found["draft"]["editions"]["zh"]["markdown"] = json!(text);
    site.save(
        slug,
        found["draftRevision"].as_u64().unwrap(),
        found["draft"].take(),
    )
    .await
    .ok()["draftRevision"]
        .as_u64()
        .unwrap()
}

on_both_stores!(conflicts_are_by_edition);
async fn conflicts_are_by_edition(site: Site) {
    put(&site, "a", "", "first");
    push(&site, &[]).await;
    let revision = translate(&site, "a", "translated").await;
    put_edition(&site, "en", "a", "", "second");
    let said = push(&site, &["--overwrite", "a"]).await;
    assert!(
        said.contains("not published yet") && said.contains("zh/a.md: warning: has not changed"),
        "{said}"
    );
    let editions = site.article("a").await["draft"]["editions"].take();
    assert_eq!(
        [&editions["en"]["markdown"], &editions["zh"]["markdown"]],
        ["second\n", "translated"]
    );
    assert!(site.public.page("zh", "a").await.shows("first"));

    site.publish("a", revision + 1, 1).await.ok();
    put_edition(&site, "en", "a", "", "third");
    push(&site, &[]).await;
    assert!(
        site.public.page("en", "a").await.shows("third")
            && site.public.page("zh", "a").await.shows("translated")
    );

    put_edition(&site, "zh", "a", "", "rival");
    let (code, said) = import(&site, &["--publish"]).await;
    assert!(
        code == 3 && said.contains("zh/a.md: conflict") && !said.contains("en/a.md: conflict"),
        "{said}"
    );
    assert!(site.article("a").await.to_string().contains("translated"));
}

on_both_stores!(prune_withdraws_only_what_this_folder_lost_or_hid);
async fn prune_withdraws_only_what_this_folder_lost_or_hid(site: Site) {
    let all = "gone hidden broken excluded stays foreign by-hand";
    for slug in all.split(' ').take(5) {
        put(&site, slug, "", slug);
    }
    write(
        site.folder.path(),
        &[
            ("other/site/foreign.en.md", b"# F\n\nText"),
            ("other/site/foreign.zh.md", b"# F\n\nText"),
        ],
    );
    site.move_in(&site.folder.path().join("other/site")).await;
    site.release_text("by-hand", "text").await;
    push(&site, &[]).await;

    remove(&site, "gone");
    put(&site, "hidden", "draft: true", "hidden");
    assert!(
        push(&site, &[])
            .await
            .contains("it is live on the server; --prune withdraws it")
    );
    put(&site, "broken", "not: [yaml", "broken");
    assert!(
        import(&site, &["--prune", "--dry-run"])
            .await
            .1
            .contains("2 withdrawn")
    );
    assert_eq!(statuses(&site, all).await, "200 200 200 200 200 200 200");
    assert_eq!(
        import(&site, &["--prune", "--exclude", "excluded.md"])
            .await
            .0,
        1
    );
    assert_eq!(statuses(&site, all).await, "410 410 200 200 200 200 200");

    // What it has withdrawn comes back with its file, but not what a person has.
    site.withdraw("stays").await;
    for slug in ["gone", "hidden", "broken"] {
        put(&site, slug, "", slug);
    }
    push(&site, &["--prune"]).await;
    assert_eq!(statuses(&site, all).await, "200 200 200 200 410 200 200");
    assert!(
        push(&site, &["--prune"])
            .await
            .contains("5 unchanged, 0 kept, 0 published")
    );

    // A CI job checks the folder out somewhere else.
    let elsewhere = site.folder.path().join("job-2");
    remove(&site, "gone");
    copy(&site.folder.path().join("site"), &elsewhere);
    let (_, said) = site
        .cli(&[
            "import",
            "job-2",
            "--prune",
            "--source",
            "https://example.org/{path}",
        ])
        .await;
    assert!(said.contains("4 unchanged"), "{said}");
    assert_eq!(statuses(&site, all).await, "410 200 200 200 410 200 200");
}

#[tokio::test]
async fn a_moved_file_keeps_its_article_and_its_earlier_addresses() {
    for (flags, target) in [
        (&["--prune"][..], "/en/articles/one-a"),
        (&["--prune", "--keep-urls"], "/three/renamed/"),
    ] {
        let site = Site::embedded(&[]).await;
        put(&site, "one/a", "", "first");
        push(&site, flags).await;
        remove(&site, "one/a");
        put(&site, "two/a", "", "edited as it moved");
        push(&site, flags).await;
        for locale in ["en", "zh"] {
            let content = site.folder.path().join("site/content").join(locale);
            fs::create_dir(content.join("three")).unwrap();
            fs::rename(content.join("two/a.md"), content.join("three/renamed.md")).unwrap();
        }
        push(&site, flags).await;
        assert!(push(&site, flags).await.contains("0 created, 0 updated"));
        for old in ["/one/a/", "/two/a/"] {
            assert_eq!(site.public.outcome(old).await, format!("301 {target}"));
        }
        assert_eq!(site.article("one-a").await["stateRevision"], 3);
    }
}

#[tokio::test]
async fn a_dry_run_gives_the_verdict_and_the_warnings_of_the_real_run() {
    let site = Site::embedded(&[]).await;
    site.release("owner", draft_at("owner", "/taken/")).await;
    put(
        &site,
        "warned",
        "aliases: [/taken/]",
        "<form></form> [shown](as-text)\n\n[a](#nowhere) ![](/cup.gif) {{< odd >}} <a href=b target=c>d</a>",
    );
    put(&site, "taken", "", "text");
    put(
        &site,
        "long",
        &format!(
            "authors: [a]\nsources: [{}]",
            ["'https://example.org/'"; 201].join(",")
        ),
        "text",
    );
    write(
        site.folder.path(),
        &[
            ("site/content/en/untitled.md", b"text"),
            ("site/content/zh/untitled.md", b"text"),
            ("site/static/cup.gif", crate::media::GIF),
        ],
    );
    let run = async |flags: &[&str]| {
        let (code, said) = import(
            &site,
            &[&["--publish", "--keep-urls", "--json"], flags].concat(),
        )
        .await;
        let mut report: Value = serde_json::from_str(&said).unwrap();
        (
            code,
            report["problems"].take(),
            report["counts"].take(),
            report["oldUrls"].take(),
        )
    };
    let dry = run(&["--dry-run"]).await;
    assert_eq!(super::drafts(&site).await.len(), 1);
    assert_eq!(dry, run(&[]).await);
    assert_eq!(
        (dry.0, &dry.2["failed"], &dry.2["published"]),
        (1, &json!(3), &json!(1))
    );

    let (_, said) = import(&site, &["--publish", "--keep-urls"]).await;
    assert_eq!(
        captures(r"(?m)^([A-Z]\w+) .*\(\d+\)$", &said),
        ["Failed", "Syntax", "Unknown", "Links", "Parts", "HTML"]
    );
    assert!(said.ends_with("2 of 8 old URLs now answer.\n"), "{said}");
}

#[tokio::test]
async fn a_future_page_is_scheduled_only_if_asked_and_only_while_it_is_meant() {
    let site = Site::embedded(&[]).await;
    let schedule = async || site.article("a").await["schedule"].take();
    put(&site, "a", "publishDate: 2099-01-01", "text");
    push(&site, &[]).await;
    assert!(schedule().await.is_null());
    push(&site, &["--schedule-future"]).await;
    let first = schedule().await;
    assert!(first["at"].as_str().unwrap().starts_with("2099-01-01"));
    push(&site, &["--schedule-future"]).await;
    assert_eq!(schedule().await, first);
    put(&site, "a", "publishDate: 2099-01-01\ndraft: true", "text");
    push(&site, &[]).await;
    assert_eq!(
        (schedule().await, statuses(&site, "a").await),
        (Value::Null, "404".into())
    );
}

#[tokio::test]
async fn one_hidden_edition_stays_hidden_beside_its_counterpart() {
    let site = Site::embedded(&["--allow-untranslated", "true"]).await;
    put(&site, "a", "", "public");
    put_edition(&site, "zh", "a", "draft: true\ntags: [private]", "private");
    push(&site, &[]).await;
    assert_eq!(statuses(&site, "a").await, "404");
    push(&site, &["--allow-untranslated"]).await;
    let page = site.public.page("zh", "a").await;
    assert!(page.shows("public") && !page.shows("private"));
    put_edition(&site, "zh", "a", "drifted_from_default: true", "translated");
    push(&site, &["--allow-untranslated"]).await;
    assert!(site.public.page("zh", "a").await.shows("translated"));
    assert!(
        site.article("a").await["staleLocales"]
            .as_array()
            .unwrap()
            .contains(&json!("zh"))
    );
}

#[tokio::test]
async fn an_export_makes_nothing_public_that_was_not() {
    let (from, to) = tokio::join!(Site::embedded(&[]), Site::embedded(&[]));
    for slug in ["live", "withdrawn", "edited"] {
        from.release_text(slug, slug).await;
    }
    from.withdraw("withdrawn").await;
    from.save("edited", 1, draft("unfinished")).await.ok();
    from.save("drafted", 0, draft("unfinished")).await.ok();
    assert_eq!(
        from.cli(&["export", to.folder.path().join("site").to_str().unwrap()])
            .await
            .0,
        0
    );
    push(&to, &[]).await;
    assert_eq!(
        statuses(&to, "live withdrawn edited drafted").await,
        "200 404 404 404"
    );
}

#[tokio::test]
async fn what_the_first_release_imported_keeps_its_slug_and_address() {
    let site = Site::embedded(&[]).await;
    put(&site, "posts/如何泡茶", "tags: [tea]", "text");
    // That release made `posts` of this name, and left the digest of the draft that it saved.
    let saved = site
        .save("posts", 0, draft("as it was read then"))
        .await
        .ok();
    site.cli(&["export", "exported"]).await;
    let digest = captures(
        "exported: \"(\\w+)",
        &fs::read_to_string(site.folder.path().join("exported/en/posts.md")).unwrap(),
    )
    .remove(0);
    let body = json!({ "expectedDraftRevision": 1, "draft": saved["draft"], "annotations": { "import.files": digest, "import.draft": digest } });
    Answer::to(site.request("PUT", "articles/posts/draft").json(&body))
        .await
        .ok();
    assert!(push(&site, &[]).await.contains("0 created, 1 updated"));
    assert!(push(&site, &[]).await.contains("1 unchanged"));
    assert_eq!(statuses(&site, "posts").await, "200");
}

#[tokio::test]
async fn replacing_the_article_of_another_folder_is_reported() {
    let site = Site::embedded(&[]).await;
    let is_reported = async |origin: &str| {
        let said = push(&site, &["--origin", origin]).await;
        said.contains("replaces the text of \"about\"")
    };
    put(&site, "about", "", "one");
    assert!(!is_reported("first").await);
    put(&site, "about", "", "two");
    assert!(!is_reported("first").await);
    assert!(!is_reported("second").await, "the text is the same");
    put(&site, "about", "", "three");
    assert!(is_reported("third").await);
}

#[tokio::test]
async fn an_edition_that_is_excluded_is_left_alone() {
    let site = Site::embedded(&["--allow-untranslated", "true"]).await;
    let flags = ["--allow-untranslated", "--prune", "--exclude", "content/zh"];
    put(&site, "a", "", "text");
    push(&site, &flags[..2]).await;
    assert!(
        push(&site, &flags)
            .await
            .contains("0 created, 0 updated, 1 unchanged")
    );
    assert_eq!(site.public.page("zh", "a").await.status, 200);
    put_edition(&site, "en", "a", "draft: true", "text");
    push(&site, &flags).await;
    assert_eq!(site.public.page("en", "a").await.status, 410);
}

#[tokio::test]
async fn a_hidden_edition_that_stays_live_is_reported_until_it_is_gone() {
    let site = Site::embedded(&["--allow-untranslated", "true"]).await;
    let is_reported = async || {
        let said = push(&site, &["--allow-untranslated", "--prune"]).await;
        said.contains("is not to be shown in \"zh\", but stays live")
    };
    put(&site, "a", "", "text");
    assert!(!is_reported().await);
    let mut edited = site.article("a").await["draft"].take();
    edited["editions"]["en"]["markdown"] = json!("Not reviewed");
    site.save("a", 1, edited).await.ok();
    put_edition(&site, "zh", "a", "draft: true", "text");
    assert!(is_reported().await && is_reported().await);
    site.publish("a", 3, 1).await.ok();
    assert!(!is_reported().await);
}
