//! An editor's work on a draft: editions, drift, deletion, rollback, differences and previews.

use diptych_tests::*;
use futures_util::future::join_all;
use serde_json::{Value, json};

on_both_stores!(
    editions_are_saved_apart_and_drift_warns,
    a_rollback_restores_the_pair_and_a_copy_publishes_nothing,
    only_a_draft_is_deleted_and_late_commands_miss_its_successor,
    the_list_is_filtered_and_searched
);

pub fn edition(locale: &str, text: &str) -> Value {
    draft(text)["editions"][locale].take()
}

async fn editions_are_saved_apart_and_drift_warns(site: Site) {
    site.save("a", 0, draft("start")).await.ok();
    let save = async |n: usize| {
        site.save_edition(
            "a",
            ["zh", "en"][n % 2],
            1,
            &edition(["zh", "en"][n % 2], &format!("v{n}v")),
        )
        .await
        .status
    };
    let statuses = join_all((0..12).map(save)).await;
    let won: Vec<_> = (0..12).filter(|n| statuses[*n] == 200).collect();
    let article = site.article("a").await;
    assert!(
        won.len() == 2
            && won[0] % 2 != won[1] % 2
            && statuses.iter().all(|status| [200, 409].contains(status)),
        "{statuses:?}"
    );
    assert!(
        won.iter()
            .all(|n| article.to_string().contains(&format!("v{n}v")))
            && article["staleLocales"].as_array().unwrap().len() == 1,
        "the second of the two never saw the first"
    );
    let current = format!(
        "articles/a/draft/{}/current",
        article["staleLocales"][0].as_str().unwrap()
    );
    site.post(&current, json!({ "expectedDraftRevision": 3 }))
        .await
        .ok();
    site.save_edition("a", "fr", 3, &json!({}))
        .await
        .problem(400, "INVALID_REQUEST");

    assert_eq!(
        crate::drift::write(&site, "a", "zh", 3, "新", json!({ "flagOthers": true }))
            .await
            .ok()["staleLocales"],
        json!(["en"])
    );
    assert_eq!(
        site.post("articles/a/check", json!({})).await.ok()["warnings"][0]["code"],
        "translation_drift"
    );
    assert!(
        site.publish("a", 4, 0).await.ok()["warning"]
            .as_str()
            .unwrap()
            .starts_with("editions.en")
    );
    site.post(
        "articles/a/draft/en/current",
        json!({ "expectedDraftRevision": 3 }),
    )
    .await
    .problem(409, "DRAFT_REVISION_STALE");
    assert_eq!(
        site.cli(&["mark-current", "a", "en", "--draft-revision", "4"])
            .await
            .0,
        0
    );
    let article = site.article("a").await;
    assert_eq!(
        json!([
            article["staleLocales"],
            article["draftRevision"],
            site.get("articles?only=changed").await.ok()["articles"]
        ]),
        json!([[], 4, []])
    );
}

async fn a_rollback_restores_the_pair_and_a_copy_publishes_nothing(site: Site) {
    site.release_text("a", "水温八十度").await;
    site.release_text("a", "水温九十度").await;
    site.save("a", 2, draft("unreviewed")).await.ok();
    let (code, said) = site.cli(&["diff", "a", "--from", "1", "--to", "2"]).await;
    assert!(
        code == 0 && said.contains("@ editions.zh.title\n标题 水温[-八-]{+九+}十度"),
        "{said}"
    );
    assert!(
        site.get("articles/a/diff")
            .await
            .shows(r#"{"kind":"added","text":"unreviewed"}"#)
    );

    let twins = join_all((0..8).map(|_| site.rollback("a", 1, 2))).await;
    assert_eq!(
        twins
            .iter()
            .filter(|twin| twin.ok()["replayed"] == false)
            .count(),
        1
    );
    for locale in ["zh", "en"] {
        assert!(site.public.page(locale, "a").await.shows("八十"));
    }
    let article = site.article("a").await;
    let releases = site.get("articles/a/releases").await.ok()["releases"].take();
    assert_eq!(
        json!([
            article["draftRevision"],
            article["publishedRevision"],
            article["stateRevision"],
            releases[0]["rolledBackTo"]
        ]),
        json!([3, 1, 3, 1])
    );
    assert_eq!(
        (
            &article["draft"]["editions"]["en"]["title"],
            &releases[0]["snapshotHash"]
        ),
        (&json!("Title unreviewed"), &releases[2]["snapshotHash"])
    );

    assert_eq!(
        site.cli(&["restore-draft", "a", "--from", "2", "--draft-revision", "2"])
            .await
            .0,
        3
    );
    assert_eq!(
        site.cli(&["restore-draft", "a", "--from", "2", "--draft-revision", "3"])
            .await
            .0,
        0
    );
    assert!(
        site.get("articles/a").await.shows("九十")
            && site.public.page("zh", "a").await.shows("八十")
    );

    site.unpublish("a", 1, 3).await.ok();
    site.rollback("a", 1, 2)
        .await
        .problem(409, "STATE_REVISION_STALE");
    site.rollback("a", 4, 4)
        .await
        .problem(400, "INVALID_REQUEST");
    site.rollback("a", 9, 4).await.problem(404, "NOT_FOUND");
    assert_eq!(
        site.cli(&["rollback", "a", "--to", "2", "--state-revision", "4"])
            .await
            .0,
        0
    );
    assert!(site.public.page("en", "a").await.shows("九十"));
    until("it is delivered", 20, async || {
        site.get("articles/a/releases/5/deliveries")
            .await
            .shows("delivered")
    })
    .await;

    site.schedule("a", 4, 5, &in_seconds(600)).await.ok();
    assert_eq!(
        site.rollback("a", 2, 5).await.ok()["committedStateRevision"],
        6,
        "although it is live"
    );
    assert!(site.article("a").await["schedule"].is_null());
}

async fn only_a_draft_is_deleted_and_late_commands_miss_its_successor(site: Site) {
    site.save("a", 0, draft("first")).await.ok();
    site.schedule("a", 1, 0, &in_seconds(600)).await.ok();
    site.delete("articles/a")
        .await
        .problem(400, "INVALID_REQUEST");
    for _ in 0..2 {
        assert_eq!(
            site.cli(&["delete", "a", "--draft-revision", "1"]).await.0,
            0
        );
    }
    site.get("articles/a").await.problem(404, "NOT_FOUND");
    assert_eq!(
        [
            &site.get("articles").await.ok()["articles"],
            &site.get("schedules").await.ok()["schedules"]
        ],
        [&json!([]); 2]
    );

    let revision = site.save("a", 0, draft("second")).await.ok()["draftRevision"]
        .as_u64()
        .unwrap();
    assert_eq!(
        site.save("a", 0, draft("second")).await.ok()["draftRevision"],
        revision
    );
    site.publish("a", 1, 0)
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    site.delete("articles/a?expectedDraftRevision=1")
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    site.publish("a", revision, 0).await.ok();
    site.unpublish("a", revision, 1).await.ok();
    site.delete(&format!("articles/a?expectedDraftRevision={revision}"))
        .await
        .problem(409, "ALREADY_PUBLISHED");
}

async fn the_list_is_filtered_and_searched(site: Site) {
    site.release_text("live", "怎样泡绿茶 Green").await;
    site.release_text("edited", "old").await;
    site.save_edition("edited", "zh", 1, &edition("zh", "红茶"))
        .await
        .ok();
    site.save("timed", 0, draft("Greenery")).await.ok();
    site.schedule("timed", 1, 0, &in_seconds(600)).await.ok();
    for (query, expected) in [
        ("only=changed", "edited timed"),
        ("only=drifted", "edited"),
        ("only=scheduled", "timed"),
        ("only=changed&state=published", "edited"),
        ("query=茶", "edited live"),
        ("query=泡绿茶", "live"),
        ("query=ＧＲＥＥ", "live timed"),
        ("query=green+茶", "live"),
        ("query=tim", "timed"),
        ("query=green&pageToken=live", "timed"),
        ("query=%22$where.*", ""),
    ] {
        let found = site.get(&format!("articles?{query}")).await.ok();
        let slugs: Vec<_> = found["articles"]
            .as_array()
            .unwrap()
            .iter()
            .map(|article| article["slug"].as_str().unwrap())
            .collect();
        assert_eq!(slugs.join(" "), expected, "{query}");
    }
}

#[tokio::test]
async fn a_draft_of_nearly_the_largest_size_is_previewed() {
    let locale = |code: &str| format!("[[locales]]\ncode = '{code}'\nname = '{code}'\n");
    let codes = ["zh", "en", "fr", "de", "es"];
    let settings = file_with(&codes.map(locale).concat());
    let site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    let edition = json!({ "markdown": format!("Text\n\n<!-- {} -->", "a".repeat(950_000)) });
    let editions: serde_json::Value = codes
        .into_iter()
        .map(|code| (code, edition.clone()))
        .collect();
    let request = site
        .request("POST", "articles/a/preview")
        .json(&json!({ "draft": { "editions": editions } }));
    assert!(Answer::settled(request).await.shows("<p>Text</p>"));
}

#[tokio::test]
async fn two_marks_at_once_both_hold() {
    let locale = |code: &str| format!("[[locales]]\ncode = '{code}'\nname = '{code}'\n");
    let settings = file_with(&["zh", "en", "fr"].map(locale).concat());
    let config = ["--config", settings.to_str().unwrap()];
    for site in [Site::embedded(&config).await, Site::real(&config).await] {
        for revision in 0..20 {
            let saved = site
                .save_edition(
                    "a",
                    "zh",
                    revision,
                    &json!({ "title": revision.to_string() }),
                )
                .await
                .ok();
            assert_eq!(saved["staleLocales"], json!(["en", "fr"]));
            let mark = async |locale| {
                let body = json!({ "expectedDraftRevision": revision + 1 });
                site.post(&format!("articles/a/draft/{locale}/current"), body)
                    .await
                    .ok()
            };
            tokio::join!(mark("en"), mark("fr"));
            assert_eq!(site.article("a").await["staleLocales"], json!([]));
        }
    }
}
