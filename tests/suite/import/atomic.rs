//! `import --atomic`: one push is one launch.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{
    drafts,
    git::{put, put_edition, remove, statuses, translate},
    import,
};
use crate::commands::on_a_replica_set;

const ATOMIC: [&str; 3] = ["--publish", "--prune", "--atomic"];

/// Imports the folder, which must end with this code, and answers the report.
async fn push(site: &Site, code: i32, flags: &[&str]) -> Value {
    let (exit, said) = import(site, &[&ATOMIC[..], &["--json"], flags].concat()).await;
    assert_eq!(exit, code, "{said}");
    serde_json::from_str(&said).unwrap()
}

async fn launches(site: &Site) -> Vec<Value> {
    let mut listed = site.get("launches").await.ok();
    serde_json::from_value(listed["launches"].take()).unwrap()
}

fn files_with(cause: &str, report: &Value) -> Vec<String> {
    let problems = report["problems"].as_array().unwrap().iter();
    let found = problems.filter(|problem| problem["cause"] == cause);
    let file = |problem: &Value| problem["file"].as_str().unwrap().replace("content/", "");
    found.map(file).collect()
}

const ALL: &str = "edited gone hidden new stays";
const BEFORE: &str = "200 200 200 404 200";
const AFTER: &str = "200 410 410 200 200";

/// Imports four articles, and then changes the folder in every way that a launch can follow.
async fn prepare_a_push(site: &Site) {
    for slug in ["edited", "gone", "hidden", "stays"] {
        put(site, slug, "", &format!("{slug} before"));
    }
    push(site, 0, &[]).await;
    put(site, "edited", "", "after, with [a link](new.md)");
    remove(site, "gone");
    put(site, "hidden", "draft: true", "hidden before");
    put(site, "new", "", "new text");
}

#[tokio::test]
async fn one_push_is_one_launch_that_can_be_repeated_and_rolled_back() {
    for site in [Site::embedded(&[]).await, on_a_replica_set().await] {
        prepare_a_push(&site).await;
        let untouched = drafts(&site).await;
        let dry = push(&site, 0, &["--dry-run"]).await;
        assert_eq!(dry["launch"]["status"], "ready");
        assert_eq!(drafts(&site).await, untouched);
        assert_eq!(statuses(&site, ALL).await, BEFORE);

        let real = push(&site, 0, &["--launch-name", "Second push"]).await;
        assert_eq!(real["counts"], dry["counts"]);
        assert_eq!(real["problems"], dry["problems"]);
        assert_eq!(statuses(&site, ALL).await, AFTER);
        let launch = launches(&site).await.remove(0);
        assert_eq!(launch["id"], real["launch"]["id"]);
        assert_eq!(launch["name"], "Second push");
        assert_eq!(launch["itemCount"], 4);

        assert_eq!(push(&site, 0, &[]).await["launch"]["status"], "empty");
        assert_eq!(launches(&site).await.len(), 2);

        let id = launch["id"].as_str().unwrap();
        assert_eq!(site.cli(&["rollback-launch", id]).await.0, 0);
        assert_eq!(statuses(&site, ALL).await, "200 200 200 410 200");
        assert!(site.public.page("en", "edited").await.shows("before"));
    }
}

#[tokio::test]
async fn one_bad_file_stops_everything_before_anything_is_written() {
    let site = Site::embedded(&[]).await;
    prepare_a_push(&site).await;
    let untouched = drafts(&site).await;
    let too_many_sources = format!("sources: [{}]", ["'https://example.org/'"; 201].join(","));
    let hidden_and_invalid = format!("draft: true\n{too_many_sources}");
    for matter in ["not: [yaml", &too_many_sources, &hidden_and_invalid] {
        put(&site, "bad", matter, "text");
        for flags in [&["--dry-run"][..], &[]] {
            let report = push(&site, 1, flags).await;
            assert_eq!(report["launch"]["status"], "stopped");
            assert_eq!(report["counts"]["published"], 0);
            assert_eq!(report["counts"]["withdrawn"], 0);
            assert!(files_with("failed", &report)[0].ends_with("/bad.md"));
        }
    }
    remove(&site, "bad");
    // The page that is hidden gets a warning.
    push(&site, 1, &["--strict"]).await;
    assert_eq!(drafts(&site).await, untouched);
    assert_eq!(statuses(&site, ALL).await, BEFORE);
    assert_eq!(launches(&site).await.len(), 1);

    let (code, said) = import(&site, &ATOMIC).await;
    assert!(code == 0 && said.contains("is released"), "{said}");
    assert_eq!(statuses(&site, ALL).await, AFTER);
}

#[tokio::test]
async fn an_editors_work_stops_the_launch_only_where_the_push_meets_it() {
    let site = Site::embedded(&[]).await;
    prepare_a_push(&site).await;
    translate(&site, "stays", "unreviewed").await;
    translate(&site, "edited", "rival").await;
    let report = push(&site, 3, &[]).await;
    assert_eq!(files_with("conflict", &report), ["zh/edited.md"]);

    put_edition(&site, "en", "stays", "", "changed in the other edition");
    for _ in 0..2 {
        let report = push(&site, 3, &["--overwrite", "edited"]).await;
        assert_eq!(files_with("conflict", &report), ["en/stays.md"]);
        assert_eq!(statuses(&site, ALL).await, BEFORE);
    }

    put_edition(&site, "en", "stays", "", "stays before");
    push(&site, 0, &["--overwrite", "edited"]).await;
    assert_eq!(statuses(&site, ALL).await, AFTER);
    assert!(site.public.page("zh", "stays").await.shows("stays before"));
}

#[tokio::test]
async fn more_than_a_launch_takes_is_refused_before_anything_is_written() {
    let site = Site::embedded(&[]).await;
    for number in 0..201 {
        put(&site, &format!("page-{number}"), "", &format!("{number}"));
    }
    let (code, said) = import(&site, &ATOMIC).await;
    assert_eq!(code, 1, "{said}");
    assert!(said.contains("201 articles") && said.contains("at most 200"));
    assert!(drafts(&site).await.is_empty());
    assert_eq!(import(&site, &["--atomic"]).await.0, 2);

    let report = push(&site, 0, &["--exclude", "page-200.md"]).await;
    assert_eq!(report["launch"]["members"], 200);
    // Only what changes counts.
    assert_eq!(push(&site, 0, &[]).await["launch"]["members"], 1);
}

#[tokio::test]
async fn schedules_are_made_and_cancelled_only_once_the_launch_is_live() {
    let site = Site::embedded(&[]).await;
    let flags = ["--schedule-future"];
    let due = async || site.article("later").await["schedule"]["at"].take();
    put(&site, "now", "", "text");
    put(&site, "later", "publishDate: 2099-01-01", "later text");
    assert_eq!(push(&site, 0, &flags).await["launch"]["members"], 1);
    assert_eq!(statuses(&site, "now later").await, "200 404");
    let first = due().await;
    assert!(first.as_str().unwrap().starts_with("2099"));

    put(&site, "later", "publishDate: 2098-01-01", "later text");
    put(&site, "bad", "not: [yaml", "text");
    push(&site, 1, &flags).await;
    assert_eq!(due().await, first);
    remove(&site, "bad");
    assert_eq!(push(&site, 0, &flags).await["launch"]["status"], "empty");
    assert!(due().await.as_str().unwrap().starts_with("2098"));

    put(&site, "later", "", "later text");
    push(&site, 0, &flags).await;
    assert_eq!(due().await, Value::Null);
    assert_eq!(statuses(&site, "later").await, "200");
}

#[tokio::test]
async fn members_count_as_live_when_addresses_are_judged() {
    let site = Site::embedded(&[]).await;
    site.release("outsider", draft_at("outsider", "/taken/"))
        .await;
    let place = |slug: &str, details: Value| {
        put(&site, slug, "", slug);
        put_edition(&site, "en", slug, &format!("diptych: {details}"), slug);
    };
    place("former", json!({ "path": "/guide/" }));
    push(&site, 0, &[]).await;

    // No member can free the address of an article that is not one.
    place("former", json!({ "path": "/old-guide/" }));
    place("heir", json!({ "path": "/taken/" }));
    push(&site, 1, &["--dry-run"]).await;

    // Without `replaces` the launch itself refuses it, and from then on so does a dry run.
    place("heir", json!({ "path": "/guide/" }));
    let dry = push(&site, 0, &["--dry-run"]).await;
    assert_eq!(files_with("undecided", &dry), ["en/heir.md"]);
    for flags in [&[][..], &["--dry-run"]] {
        let report = push(&site, 1, flags).await;
        assert_eq!(files_with("failed", &report), ["en/heir.md"]);
        assert_eq!(site.public.outcome("/old-guide/").await, "404");
    }

    place("heir", json!({ "path": "/guide/", "replaces": ["former"] }));
    assert_eq!(push(&site, 0, &[]).await["launch"]["members"], 2);
    assert!(site.public.get("/guide/").await.shows("<p>heir"));
    assert!(site.public.get("/old-guide/").await.shows("<p>former"));
}

#[tokio::test]
async fn a_standalone_mongodb_publishes_nothing_in_the_place_of_a_launch() {
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    put(&site, "a", "", "text");
    assert_eq!(push(&site, 1, &[]).await["reason"], "REPLICA_SET_REQUIRED");
    assert_eq!(statuses(&site, "a").await, "404");
}
