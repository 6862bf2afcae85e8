//! No lost edit, Exactly one transition and No resurrection.

use diptych_proto as pb;
use diptych_tests::*;
use futures_util::future::join_all;
use serde_json::json;

on_both_stores!(
    racing_saves_have_one_winner,
    twin_publishes_make_one_transition,
    retries_and_late_commands,
    annotations_and_lists
);

async fn racing_saves_have_one_winner(site: Site) {
    for expected in 0..2 {
        let answers =
            join_all((0..24).map(|n| site.save("a", expected, draft(&format!("{expected}-{n}")))))
                .await;
        let (won, lost): (Vec<_>, Vec<_>) = answers.iter().partition(|answer| answer.status == 200);
        assert_eq!(won.len(), 1);
        assert_eq!(site.article("a").await, won[0].json());
        for answer in lost {
            let problem = answer.problem(409, "DRAFT_REVISION_STALE");
            assert_eq!(
                [
                    &problem["draftRevision"],
                    &problem["publishedRevision"],
                    &problem["stateRevision"]
                ],
                [expected + 1, 0, 0]
            );
        }
    }
}

async fn twin_publishes_make_one_transition(site: Site) {
    site.save("a", 0, draft("one")).await.ok();
    let answers: Vec<_> = join_all((0..24).map(|_| site.publish("a", 1, 0)))
        .await
        .iter()
        .map(Answer::ok)
        .collect();
    let urls = json!({ "zh": format!("{}/zh/articles/a", site.public.base), "en": format!("{}/en/articles/a", site.public.base) });
    let first = json!({
        "stateCommitted": true, "articleState": "published", "committedRevision": 1, "committedStateRevision": 1,
        "cacheInvalidated": true, "replayed": false, "urls": urls, "warnings": [],
    });
    assert_eq!(answers.iter().filter(|answer| **answer == first).count(), 1);
    assert_eq!(
        answers
            .iter()
            .filter(|answer| answer["replayed"] == true)
            .count(),
        23
    );
    assert_eq!(site.article("a").await["stateRevision"], 1);

    let answers = join_all((0..24).map(|_| site.unpublish("a", 1, 1))).await;
    assert_eq!(
        answers
            .iter()
            .filter(|answer| answer.ok()["replayed"] == false)
            .count(),
        1
    );
    assert_eq!(site.article("a").await["stateRevision"], 2);
}

async fn retries_and_late_commands(site: Site) {
    site.release_text("a", "one").await;
    assert_eq!(
        site.save("a", 0, draft("one")).await.ok()["draftRevision"],
        1,
        "a repeated save makes no revision"
    );
    assert_eq!(
        site.publish("a", 1, 1).await.ok()["committedStateRevision"],
        1,
        "what is live already is no transition"
    );

    site.save("a", 1, draft("two")).await.ok();
    let retry = site.publish("a", 1, 0).await.ok();
    assert_eq!(
        (&retry["replayed"], &retry["committedRevision"]),
        (&json!(true), &json!(1))
    );
    assert!(site.public.page("en", "a").await.shows("Title one"));

    site.publish("a", 2, 1).await.ok();
    site.unpublish("a", 2, 2).await.ok();
    site.publish("a", 2, 1)
        .await
        .problem(409, "STATE_REVISION_STALE");
    assert_eq!(
        site.public.page("zh", "a").await.status,
        410,
        "a late publish undid the withdrawal"
    );

    site.publish("a", 2, 3).await.ok();
    site.unpublish("a", 2, 2)
        .await
        .problem(409, "STATE_REVISION_STALE");
    assert!(
        site.public.page("zh", "a").await.shows("标题 two"),
        "a late unpublish undid the republication"
    );
}

async fn annotations_and_lists(site: Site) {
    let body = json!({ "expectedDraftRevision": 0, "draft": {}, "annotations": { "a.$b": "c" } });
    Answer::to(site.request("PUT", "articles/c/draft").json(&body))
        .await
        .ok();
    assert_eq!(
        site.save("c", 1, json!({})).await.ok()["annotations"],
        json!({ "a.$b": "c" })
    );
    site.release_text("a", "one").await;
    site.save("b", 0, draft("two")).await.ok();
    let slugs = async |query: &str| {
        let page = site.get(&format!("articles?{query}")).await.ok();
        let slugs: String = page["articles"]
            .as_array()
            .unwrap()
            .iter()
            .map(|article| article["slug"].as_str().unwrap())
            .collect();
        format!("{slugs} {}", page["nextPageToken"].as_str().unwrap())
    };
    assert_eq!(
        [
            slugs("pageSize=2").await,
            slugs("pageSize=2&pageToken=b").await
        ],
        ["ab b", "c "]
    );
    assert_eq!(
        [
            slugs("state=draft").await,
            slugs("topic=tea").await,
            slugs("state=draft&topic=tea").await
        ],
        ["bc ", "ab ", "b "]
    );
}

#[tokio::test]
async fn a_caller_that_hangs_up_still_gets_its_bump() {
    let site = Site::real(&[]).await;
    site.release_text("a", "one").await;
    assert!(site.public.page("en", "a").await.shows("Title one"));
    site.save("a", 1, draft("two")).await.ok();

    // Or the relay would make up for a bump that the request left out.
    site.mongo().refuse_writes("events", true).await;
    let committing = site.mongo().stall("findAndModify", "articles", 700).await;
    let request = pb::PublishRequest {
        slug: "a".into(),
        expected_draft_revision: Some(2),
        expected_state_revision: Some(1),
        ..Default::default()
    };
    let mut client = site.grpc().publish();
    tokio::select! {
        answer = client.publish(request) => panic!("answered before the commit: {answer:?}"),
        () = committing => drop(client),
    }
    until("the cached page is replaced", 10, async || {
        site.public.page("en", "a").await.shows("Title two")
    })
    .await;
}
