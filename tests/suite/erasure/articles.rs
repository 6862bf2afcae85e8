//! Erasing whole articles.

use diptych_proto as pb;
use diptych_tests::*;
use serde_json::{Value, json};

use super::{FAR_AHEAD, Upload, check, erase, erasing, erasures, preview_link, scan};
use crate::{backup::succeed, media::GIF};

on_both_stores!(whole_articles_go);

async fn whole_articles_go(site: Site) {
    tokio::join!(
        twins_and_repeats_make_one_erasure(&site),
        no_late_command_brings_it_back(&site),
        a_draft_goes_unnoticed_by_the_public(&site),
        another_article_keeps_the_same_text(&site),
        the_check_says_what_would_go(&site),
    );
    the_records_are_listed_in_pages(&site).await;
    succeed(&site, &["doctor"]).await;
}

#[tokio::test]
async fn the_check_names_a_copy_whose_event_is_not_relayed_yet() {
    let site = Site::real(&[]).await;
    site.mongo().refuse_writes("events", true).await;
    site.release_text("original", "copied").await;
    site.release_text("copy", "copied").await;
    site.release_text("other", "unrelated").await;

    let found = check(&site, "original", &[]).await.ok();
    assert_eq!(found["sharedWith"], json!(["copy"]));
}

async fn twins_and_repeats_make_one_erasure(site: &Site) {
    site.release_text("twice", "doubled").await;
    let request = erasing(site, "twice", &[]).await;
    let send = async || Answer::to(request.try_clone().unwrap()).await.ok();
    let twins = tokio::join!(send(), send());
    let repeat = send().await;
    assert_eq!(repeat["replayed"], true);
    for answer in [twins.0, twins.1, repeat] {
        assert_eq!(answer["stateCommitted"], true);
        assert_eq!(answer["committedStateRevision"], 2);
        assert_eq!(answer["erasure"]["finished"], true);
    }
    let listed = site.get("articles/twice/releases").await.ok();
    let [erasure, erased] = &listed["releases"].as_array().unwrap()[..] else {
        panic!("{listed}");
    };
    assert_eq!(erasure["erasure"], true);
    assert_eq!(erased["erased"], true);
    assert_eq!(erased["snapshotHash"], "");

    // The slug is free, and a repeat leaves the new article alone.
    site.release_text("twice", "successor").await;
    assert_eq!(send().await["replayed"], true);
    assert!(site.public.page("en", "twice").await.shows("successor"));
}

async fn no_late_command_brings_it_back(site: &Site) {
    let publish = |draft, state| site.publishing("late", draft, state);
    let with_key = || publish(1, 0).header("idempotency-key", "first");
    site.save("late", 0, draft_at("revenant", "/en/revenant/"))
        .await
        .ok();
    Answer::to(with_key()).await.ok();
    site.save("late", 1, draft("revenant again")).await.ok();
    erase(site, "late", &[]).await;

    let late = [
        Answer::to(with_key()).await,
        Answer::to(publish(1, 0)).await,
        Answer::to(publish(2, 1)).await,
        site.rollback("late", 1, 2).await,
        site.schedule("late", 2, 1, FAR_AHEAD).await,
        site.save("late", 2, draft("revenant once more")).await,
    ];
    for answer in late {
        let is_a_replay = answer.json()["replayed"] == true;
        let is_refused = [404, 409].contains(&answer.status);
        assert!(is_a_replay || is_refused, "{}", answer.text());
        assert!(!answer.text().contains("revenant"), "{}", answer.text());
    }
    scan::assert_gone(site, "revenant").await;
    assert_eq!(site.public.page("en", "late").await.status, 410);
}

async fn a_draft_goes_unnoticed_by_the_public(site: &Site) {
    site.save("private", 0, draft("unsaid")).await.ok();
    let link = preview_link(site, "private").await;
    site.save("private", 1, draft("unsaid too")).await.ok();
    site.schedule("private", 2, 0, FAR_AHEAD).await.ok();
    assert!(site.admin.get(&link).await.shows("unsaid"));

    let answer = erase(site, "private", &[]).await;
    assert_eq!(answer["committedStateRevision"], 0);
    scan::assert_gone(site, "unsaid").await;
    assert_eq!(site.admin.get(&link).await.status, 404);
    assert_eq!(site.public.page("en", "private").await.status, 404);
}

async fn another_article_keeps_the_same_text(site: &Site) {
    site.release_text("original", "copied").await;
    site.release_text("copy", "copied").await;
    site.release_text("copy", "rewritten").await;
    let found = check(site, "original", &[]).await.ok();
    assert_eq!(found["sharedWith"], json!(["copy"]));

    erase(site, "original", &[]).await;
    let own = site.get("articles/original/releases/1").await;
    assert!(!own.text().contains("copied"));
    site.rollback("copy", 1, 2).await.ok();
    assert!(site.public.page("en", "copy").await.shows("copied"));

    erase(site, "copy", &[]).await;
    scan::assert_gone(site, "copied").await;
}

async fn the_check_says_what_would_go(site: &Site) {
    let upload = Upload::new(site, "cup.gif", GIF).await;
    let mut root = upload.in_draft("illustrated");
    root["details"] = json!({ "kind": "page" });
    site.release("root", root).await;
    site.release("leaf", page_below("orphan", "root", 1)).await;
    site.save("root", 1, draft("plain")).await.ok();
    site.schedule("root", 2, 1, FAR_AHEAD).await.ok();

    let expected = json!({
        "draftRevision": 2,
        "stateRevision": 1,
        "stateRevisions": [1],
        "draft": true,
        "earlierDrafts": 1,
        "withdraws": true,
        "schedule": true,
        "launches": [],
        "uploads": [{ "sha256": upload.sha256, "name": "cup.gif" }],
        "sharedWith": [],
        "children": ["leaf"],
    });
    assert_eq!(check(site, "root", &[]).await.ok(), expected);
    assert!(site.public.page("en", "leaf").await.shows("illustrated"));

    erase(site, "root", &[]).await;
    let leaf = site.public.page("en", "leaf").await;
    assert!(leaf.shows("orphan") && !leaf.shows("illustrated"));
    let kept = site.get(&format!("media/{}", upload.sha256)).await;
    assert_eq!(kept.bytes, GIF);
}

async fn the_records_are_listed_in_pages(site: &Site) {
    let all = erasures(site).await;
    let mut slugs = Vec::from_iter(all.iter().map(|one| one["slug"].as_str().unwrap()));
    assert_eq!(slugs[0], "copy", "the newest is first");
    slugs.sort();
    let erased = ["copy", "late", "original", "private", "root", "twice"];
    assert_eq!(slugs, erased);
    let caller = site.get("caller").await.ok();
    assert!(all.iter().all(|one| one["actor"] == caller["name"]));

    let first = site.get("erasures?pageSize=4").await.ok();
    let token = first["nextPageToken"].as_str().unwrap();
    let second = site.get(&format!("erasures?pageToken={token}")).await.ok();
    assert_eq!(first["erasures"], Value::from(&all[..4]));
    assert_eq!(second["erasures"], Value::from(&all[4..]));
    assert_eq!(second["nextPageToken"], "");
}

#[tokio::test]
async fn consumers_hear_of_it_and_one_that_is_behind_gets_nothing_erased() {
    let webhook = Webhook::start().await;
    webhook.answer_with(Some(500));
    let site = Site::embedded(&webhook.flags()).await;
    site.release("a", draft_at("one", "/en/telltale/")).await;
    let watch = async || {
        let request = pb::WatchEventsRequest::default();
        let stream = site.grpc().publish().watch_events(request).await;
        stream.unwrap().into_inner()
    };
    let before = watch().await.message().await.unwrap().unwrap();
    assert!(before.urls["en"].contains("telltale"));

    erase(&site, "a", &[]).await;
    webhook.answer_with(Some(204));
    until("the webhook has both events", 30, async || {
        webhook.accepted().len() == 2
    })
    .await;
    let bodies = webhook.accepted();
    assert!(!format!("{bodies:?}").contains("telltale"), "{bodies:?}");
    assert_eq!(bodies[0].1["data"].get("erasure"), None);
    assert_eq!(bodies[1].1["type"], "article.unpublished");
    assert_eq!(bodies[1].1["data"]["erasure"], true);

    let mut events = watch().await;
    for is_an_erasure in [false, true] {
        let event = events.message().await.unwrap().unwrap();
        assert_eq!(event.erasure, is_an_erasure);
        assert!(!format!("{event:?}").contains("telltale"), "{event:?}");
    }
}
