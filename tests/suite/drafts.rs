//! The history of drafts, merged saves, and the library of uploads.

use diptych_tests::*;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    backup::succeed,
    drift::{EN, ZH, pair, write},
    media::GIF,
};

on_both_stores!(
    every_save_is_kept_for_200_revisions_and_until_a_deletion,
    saves_merge_only_when_asked_and_only_once,
    uploads_have_names_and_users,
);

async fn numbers(site: &Node) -> Vec<u64> {
    let (code, said) = site.cli(&["drafts", "a", "--json"]).await;
    assert_eq!(code, 0, "{said}");
    captures(r#""draftRevision": (\d+)"#, &said)
        .iter()
        .map(|it| it.parse().unwrap())
        .collect()
}

async fn every_save_is_kept_for_200_revisions_and_until_a_deletion(site: Site) {
    site.save("a", 0, pair(ZH, EN)).await.ok();
    let texts = Vec::from_iter((0..6).map(|rival| EN.replace("80", &format!("9{rival}"))));
    let rivals = join_all(
        texts
            .iter()
            .map(|text| write(&site, "a", "en", 1, text, json!({}))),
    )
    .await;
    let winner = rivals
        .iter()
        .find(|answer| answer.status == 200)
        .unwrap()
        .json();
    site.save("a", 2, winner["draft"].clone()).await.ok();
    assert_eq!(
        site.get("articles/a/drafts/2").await.ok()["draft"],
        winner["draft"]
    );
    let listed = site.get("articles/a/drafts?pageSize=2").await.ok();
    let author = site.get("caller").await.ok()["name"].take();
    assert_eq!(
        [&listed["drafts"][1]["author"], &listed["nextPageToken"]],
        [&author, &json!("2")]
    );
    assert!(
        listed["drafts"][1]["time"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
    assert!(
        site.cli(&["diff", "a", "--from-draft", "1", "--to-draft", "2"])
            .await
            .1
            .contains("[-80-]")
    );
    site.get("articles/a/drafts/4")
        .await
        .problem(404, "NOT_FOUND");

    // The basis of the open change outlives the revision that it came from.
    for revision in 3..220 {
        site.save("a", revision, winner["draft"].clone()).await.ok();
    }
    assert_eq!(numbers(&site).await, Vec::from_iter((20..=220).rev()));
    assert!(
        site.get("articles/a/draft/zh/drift")
            .await
            .shows("Use water at 80 degrees.")
    );

    site.save("a", 220, draft("other")).await.ok();
    assert_eq!(
        site.cli(&["drafts", "a", "20", "--bring-back-over", "220"])
            .await
            .0,
        3
    );
    assert_eq!(
        site.cli(&["drafts", "a", "20", "--bring-back-over", "221"])
            .await
            .0,
        0
    );
    assert_eq!(site.article("a").await["draft"], winner["draft"]);
    site.delete("articles/a?expectedDraftRevision=222")
        .await
        .ok();
    site.save("a", 0, draft("anew")).await.ok();
    assert_eq!(numbers(&site).await, [224]);
    site.get("articles/a/drafts/221")
        .await
        .problem(404, "NOT_FOUND");
}

async fn saves_merge_only_when_asked_and_only_once(site: Site) {
    let merging = || json!({ "merge": true });
    let english = async || site.article("a").await["draft"]["editions"]["en"].take();
    site.save("a", 0, pair(ZH, EN)).await.ok();
    let mut theirs = pair(ZH, &EN.replace("80", "85"));
    theirs["editions"]["en"]["title"] = json!("Their title");
    site.save("a", 1, theirs.clone()).await.ok();

    let mine = EN.replace("Pour it all.", "Pour it all.\n\nDrink.");
    write(&site, "a", "en", 1, &mine, json!({}))
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    for twin in join_all((0..4).map(|_| write(&site, "a", "en", 1, &mine, merging()))).await {
        assert_eq!(twin.ok()["draftRevision"], 3);
    }
    let merged = english().await;
    assert_eq!(
        [&merged["title"], &merged["markdown"]],
        [&json!("Their title"), &json!(mine.replace("80", "85"))]
    );
    // A late copy does not bring back what has been taken out since.
    site.save("a", 3, theirs).await.ok();
    assert_eq!(
        write(&site, "a", "en", 1, &mine, merging()).await.ok()["draftRevision"],
        4
    );

    let clashing = mine.replace("80", "70");
    write(&site, "a", "en", 1, &clashing, merging())
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    let mut request = json!({ "base": pair(ZH, EN), "draft": pair(ZH, &clashing) });
    let found = site.post("articles/a/merge", request.clone()).await.ok();
    let conflicts = found["conflicts"].as_array().unwrap();
    let shown = Vec::from_iter(
        conflicts
            .iter()
            .map(|it| json!([it["field"], it["mine"], it["theirs"]])),
    );
    assert_eq!(
        shown,
        [json!([
            "editions.en.markdown",
            "Use water at 70 degrees.",
            "Use water at 85 degrees."
        ])]
    );
    request["choices"] = json!({ conflicts[0]["id"].as_str().unwrap(): "theirs" });
    assert_eq!(
        site.post("articles/a/merge", request).await.ok()["merged"]["editions"]["en"],
        merged
    );
    assert_eq!(site.article("a").await["draftRevision"], 4);
}

#[tokio::test]
async fn a_backup_has_the_history_the_drift_and_the_names() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, pair(ZH, EN)).await.ok();
    write(&site, "a", "en", 1, &EN.replace("80", "85"), json!({}))
        .await
        .ok();
    Answer::to(site.request("POST", "media?name=cup.gif").body(GIF))
        .await
        .ok();
    let path = site.folder.path().join("site.backup");
    let file = path.to_str().unwrap();
    succeed(&site, &["backup", file]).await;
    let restored = Site::real(&[]).await;
    succeed(&restored, &["restore", file]).await;
    for path in [
        "articles/a/drafts",
        "articles/a/drafts/1",
        "articles/a/draft/zh/drift",
        "media",
    ] {
        assert_eq!(
            restored.get(path).await.ok(),
            site.get(path).await.ok(),
            "{path}"
        );
    }
}

async fn uploads_have_names_and_users(site: Site) {
    let upload = async |name: &str, end: &[u8]| {
        let request = site.request("POST", &format!("media?name={name}"));
        Answer::to(request.body([GIF, end].concat())).await.ok()
    };
    let listed = async |query: &str| {
        let page = site.get(&format!("media?{query}")).await.ok();
        let uploads = page["uploads"].as_array().unwrap().iter();
        (
            Value::from_iter(uploads.map(|it| json!([it["name"], it["usedBy"]]))),
            page["nextPageToken"].clone(),
        )
    };
    upload("", b"").await;
    let cup = upload("綠茶 TeaCup.gif", b"").await;
    upload("pot.gif", b"2").await;
    upload("renamed.gif", b"").await;
    let picture = format!("![]({})", cup["path"].as_str().unwrap());
    site.save("a", 0, pair(&picture, "")).await.ok();
    site.save("b", 0, draft_with("b", json!({ "cover": cup["path"] })))
        .await
        .ok();

    let (first, token) = listed("pageSize=1").await;
    assert_eq!(first, json!([["pot.gif", []]]));
    for query in [
        &format!("pageToken={}", token.as_str().unwrap()),
        "query=绿茶",
        "query=cup",
    ] {
        assert_eq!(
            listed(query).await,
            (json!([["綠茶 TeaCup.gif", ["a", "b"]]]), json!("")),
            "{query}"
        );
    }
    site.save("a", 1, draft("none")).await.ok();
    assert_eq!(listed("query=cup").await.0[0][1], json!(["b"]));
    Answer::to(site.admin.request("GET", "/v1/media"))
        .await
        .problem(401, "UNAUTHENTICATED");
}
