//! The audit trail.

use diptych_tests::*;
use serde_json::{Value, json};

use super::{Holder, each, on_both_stores};
use crate::backup::succeed;

on_both_stores!([] => it_has_each_deed_once_through_a_crash_and_a_restore);

/// Oldest first, read two at a time.
async fn trail(site: &Node, filter: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut token = String::new();
    loop {
        let page = site
            .get(&format!("audit?pageSize=2&pageToken={token}&{filter}"))
            .await
            .ok();
        lines.extend(each(
            &page["entries"],
            &["actor", "action", "slug", "draftRevision"],
        ));
        token = page["nextPageToken"].as_str().unwrap().into();
        if token.is_empty() {
            return lines.into_iter().rev().collect();
        }
    }
}

async fn it_has_each_deed_once_through_a_crash_and_a_restore(mut site: Site) {
    let [ann, bo] = ["ann", "bo"].map(|name| Holder::named(&site, name));
    for _ in 0..2 {
        ann.save("a", 0, draft("one")).await.ok();
        ann.review("a", "", 1).await.ok();
        bo.review("a", "/approve", 1).await.ok();
    }
    ann.save("a", 7, draft("refused"))
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    let publish =
        json!({ "expectedDraftRevision": 1, "expectedStateRevision": 0, "at": in_seconds(2) });
    bo.send("POST", "articles/a/schedule", publish).await.ok();
    until("it is live", 30, async || {
        site.public.page("en", "a").await.status == 200
    })
    .await;
    site.withdraw("a").await;
    assert_eq!(trail(&site, "").await.len(), 6);
    ann.save("b", 0, draft("one")).await.ok();
    bo.send("DELETE", "articles/b?expectedDraftRevision=1", Value::Null)
        .await
        .ok();
    site.restart().await;

    let expected = [
        "ann draft.saved a 1",
        "ann review.submitted a 1",
        "bo review.approved a 1",
        "bo schedule.set a 1",
        "bo article.published a 1",
        "default article.unpublished a 1",
        "ann draft.saved b 1",
        "bo draft.deleted b 2",
    ];
    assert_eq!(trail(&site, "").await, expected);
    assert_eq!(trail(&site, "slug=b").await, expected[6..]);
    assert_eq!(
        trail(&site, "actorId=token:ann&slug=a").await,
        expected[..2]
    );
    let (code, exported) = site.cli(&["audit", "--json"]).await;
    let exported: Value = exported
        .lines()
        .map(|line| line.parse::<Value>().unwrap())
        .collect();
    assert_eq!(
        (code, &exported),
        (0, &site.get("audit").await.ok()["entries"])
    );

    Holder::named(&site, "ann")
        .save("c", 0, draft("one"))
        .await
        .ok();
    Holder::named(&site, "ann").review("c", "", 1).await.ok();
    let file = site.folder.path().join("site.backup");
    succeed(&site, &["backup", file.to_str().unwrap()]).await;
    let restored = Site::real(&[]).await;
    succeed(&restored, &["restore", file.to_str().unwrap()]).await;
    assert_eq!(trail(&restored, "").await, trail(&site, "").await);
    assert_eq!(
        each(&restored.get("reviews").await.ok()["reviews"], &["slug"]),
        ["c"]
    );
}
