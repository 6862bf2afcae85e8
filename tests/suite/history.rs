//! Releases, idempotency keys and public IDs.

use diptych_tests::*;
use serde_json::{Value, json};

on_both_stores!(
    every_transition_is_listed,
    a_key_gets_its_first_answer,
    a_short_link_follows_the_readers_language
);

async fn every_transition_is_listed(site: Site) {
    site.release_text("a", "one").await;
    site.release_text("a", "two").await;
    site.unpublish("a", 2, 2).await.ok();
    site.publish("a", 2, 3).await.ok();
    let first = site.get("articles/a/releases?pageSize=3").await.ok();
    let second = site
        .get(&format!(
            "articles/a/releases?pageToken={}",
            first["nextPageToken"].as_str().unwrap()
        ))
        .await
        .ok();
    let releases: Vec<_> = [first, second]
        .iter()
        .flat_map(|page| page["releases"].as_array().unwrap().clone())
        .collect();
    let listed: Vec<_> = releases
        .iter()
        .map(|one| {
            json!([
                one["stateRevision"],
                one["publishedRevision"],
                one["type"],
                one["tokenName"]
            ])
        })
        .collect();
    let expected = [
        (4, 2, "revised"),
        (3, 2, "unpublished"),
        (2, 2, "revised"),
        (1, 1, "first_published"),
    ];
    assert_eq!(
        listed,
        expected.map(|(state, published, kind)| json!([
            state,
            published,
            format!("article.{kind}"),
            "default"
        ]))
    );
    let hash = |place: usize| releases[place]["snapshotHash"].as_str().unwrap();
    assert!(hash(0) == hash(2) && hash(0) != hash(3) && hash(1).is_empty() && hash(3).len() == 64);

    let oldest = site.get("articles/a/releases/1").await.ok();
    assert_eq!(
        [
            &oldest["draft"]["editions"]["zh"]["markdown"],
            &oldest["bodies"]["zh"]["html"]
        ],
        ["正文 **one**", "<p>正文 <strong>one</strong></p>\n"]
    );
    site.get("articles/a/releases/5")
        .await
        .problem(404, "NOT_FOUND");
    assert_eq!(site.cli(&["history", "a"]).await.1.lines().count(), 4);
    assert!(
        site.cli(&["history", "a", "1"])
            .await
            .1
            .contains("Title one")
    );
}

async fn keyed(site: &Site, slug: &str, draft: u64, state: u64, key: &str) -> Answer {
    Answer::to(
        site.publishing(slug, draft, state)
            .header("idempotency-key", key),
    )
    .await
}

fn replayed(mut answer: Value) -> Value {
    answer["replayed"] = json!(true);
    answer
}

async fn a_key_gets_its_first_answer(mut site: Site) {
    site.save("a", 0, draft("one")).await.ok();
    let first = keyed(&site, "a", 1, 0, "k 1").await.ok();
    // These two succeed without a commit of their own.
    let twin = keyed(&site, "a", 1, 0, "twin").await.ok();
    let already_live = keyed(&site, "a", 1, 1, "live").await.ok();
    site.unpublish("a", 1, 1).await.ok();
    for _ in ["after a withdrawal", "after a restart"] {
        assert_eq!(
            keyed(&site, "a", 1, 0, "\"k 1\"").await.ok(),
            replayed(first.clone())
        );
        assert_eq!(
            (
                keyed(&site, "a", 1, 0, "twin").await.ok(),
                keyed(&site, "a", 1, 1, "live").await.ok()
            ),
            (twin.clone(), replayed(already_live.clone()))
        );
        keyed(&site, "a", 1, 2, "k 1")
            .await
            .problem(422, "IDEMPOTENCY_KEY_REUSED");
        keyed(&site, "a", 1, 0, "new")
            .await
            .problem(409, "STATE_REVISION_STALE");
        assert_eq!(site.public.page("en", "a").await.status, 410);
        site.restart().await;
    }
    site.save("b", 0, draft("one")).await.ok();
    keyed(&site, "b", 1, 0, &"k".repeat(256))
        .await
        .problem(400, "INVALID_REQUEST");
    assert_eq!(
        keyed(&site, "b", 1, 0, "k 1").await.ok()["replayed"],
        false,
        "a key's scope is one article"
    );
}

#[tokio::test]
async fn a_key_replays_at_every_step_of_the_relay() {
    let site = Site::real(&[]).await;
    let relayed = mongodb::bson::doc! { "outbox": [] };
    site.save("a", 0, draft("one")).await.ok();
    site.mongo().refuse_writes("events", true).await;
    let first = replayed(keyed(&site, "a", 1, 0, "k").await.ok());
    site.unpublish("a", 1, 1).await.ok();
    let holds = async || {
        assert_eq!(keyed(&site, "a", 1, 0, "k").await.ok(), first);
        assert_eq!(
            site.get("articles/a/releases").await.ok()["releases"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
    };
    holds().await;

    // Copied to the log, and not yet removed from the article.
    let removing = site.mongo().stall("update", "articles", 500).await;
    site.mongo().refuse_writes("events", false).await;
    removing.await;
    let articles = site.mongo().collection("articles").await;
    until("the outbox is empty", 15, async || {
        holds().await;
        articles.find_one(relayed.clone()).await.unwrap().is_some()
    })
    .await;
    holds().await;
}

async fn a_short_link_follows_the_readers_language(site: Site) {
    let id = site.save("a", 0, draft("one")).await.ok()["publicId"]
        .as_str()
        .unwrap()
        .to_owned();
    let follow = async |language: &str| {
        let answer = Answer::to(
            site.public
                .request("GET", &format!("/p/{id}"))
                .header("accept-language", language),
        )
        .await;
        format!("{} {}", answer.status, answer.header("location"))
    };
    assert_eq!((id.len(), follow("en").await), (12, "404 ".into()));
    site.publish("a", 1, 0).await.ok();
    site.release_text("a", "two").await;
    assert_eq!(
        [follow("en-US").await, follow("zh").await],
        ["302 /en/articles/a", "302 /zh/articles/a"]
    );
}
