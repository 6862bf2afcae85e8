//! MongoDB's relay: beside another, and in a burst, when it takes audit entries along. Nothing is lost, repeated or put out
//! of order.

use diptych_article::{
    Actor, Article, PublicId,
    audit::{AuditEntry, action},
};
use diptych_store::Store;
use diptych_tests::{Mongo, until};
use jiff::Timestamp;
use mongodb::bson::{Document, doc};

use crate::stores::{commit, connect, create, slug};

const ARTICLES: u64 = 8;

fn names() -> impl Iterator<Item = (u64, String)> {
    (0..ARTICLES).map(|number| (number, format!("a{number}")))
}

fn next_revision(article: &Article) -> Article {
    let mut next = article.clone();
    next.head.draft_revision += 1;
    next.draft.editions.entry("en".into()).or_default();
    let entry = AuditEntry::new(action::SAVED, &Actor::default(), Timestamp::now());
    next.unaudited = Some(entry.about(&next.slug, next.head.draft_revision));
    next
}

async fn save_again(store: &Store, name: &str) {
    let article = store.articles.load(&slug(name)).await.unwrap().unwrap();
    let expected = article.precondition();
    let next = next_revision(&article);
    let written = store.articles.save(&expected, &next).await;
    assert!(written.unwrap().is_applied());
}

async fn publish_new_articles(store: &Store) {
    for (number, name) in names() {
        let blank = Article::blank(slug(&name), PublicId::from_number(number));
        let written = store.articles.create(&next_revision(&blank)).await;
        assert!(written.unwrap().is_applied());
        commit(store, &name, Some(vec![])).await;
    }
}

async fn relay(store: &Store) {
    until("the outboxes are empty", 15, async || {
        // Nothing goes along unless the process has lately seen the trail's migration.
        store.schema.status().await.unwrap();
        store.log.relay().await.is_ok_and(|moved| moved == 0)
    })
    .await;
}

/// Every article's trail is this, as actions with their draft revisions.
async fn assert_trails(store: &Store, expected: &[(&str, u32)]) {
    let trail = store.audit.audited_after(0, 1000).await.unwrap();
    for (_, name) in names() {
        let entries = trail.iter().map(|audited| &audited.entry);
        let own = entries.filter(|entry| entry.slug == Some(slug(&name)));
        let own = own.map(|entry| (entry.action.as_str(), entry.draft_revision));
        assert_eq!(Vec::from_iter(own), expected, "{name}");
    }
}

async fn waiting(store: &Store) -> u64 {
    store.audit.unaudited(1000).await.unwrap().len() as u64
}

#[tokio::test]
async fn a_relay_that_loses_a_position_to_another_still_logs_all_that_it_found() {
    let mongo = Mongo::start(&[]).await;
    let store = connect(&mongo).await;
    create(&store, "a", 1, "tea").await;
    for _ in 0..2 {
        commit(&store, "a", Some(vec![])).await;
    }
    let database = mongo.client().await.database("diptych");
    let articles = database.collection::<Document>("articles");
    let article = articles.find_one(doc! {}).await.unwrap().unwrap();
    let first = &article.get_array("outbox").unwrap()[0];

    let arrived = mongo.stall("insert", "events", 1000).await;
    // This is all that a relay does which looked before the second commit.
    let other_relay = async {
        arrived.await;
        let entry = doc! { "_id": 1_i64, "loggedAt": 0_i64, "event": first };
        let log = database.collection("events");
        log.insert_one(entry).await.unwrap();
    };
    let (moved, ()) = tokio::join!(store.log.relay(), other_relay);

    assert_eq!(moved.unwrap(), 2);
    let entries = store.log.entries(0, 10).await.unwrap();
    let logged = entries
        .iter()
        .map(|entry| (entry.position, entry.event.state_revision));
    assert_eq!(Vec::from_iter(logged), [(1, 1), (2, 2)]);
    assert_eq!(store.log.relay().await.unwrap(), 0);
}

#[tokio::test]
async fn only_entries_from_before_the_first_transition_go_along() {
    let mongo = Mongo::usual().await;
    let store = connect(&mongo).await;
    publish_new_articles(&store).await;
    for (_, name) in names() {
        save_again(&store, &name).await;
    }
    relay(&store).await;
    assert_trails(&store, &[(action::SAVED, 1)]).await;
    assert_eq!(waiting(&store).await, ARTICLES);

    for (_, name) in names() {
        commit(&store, &name, Some(vec![])).await;
    }
    relay(&store).await;
    assert_trails(&store, &[(action::SAVED, 1)]).await;

    store.audit.gather(&*store.log).await.unwrap();
    let whole = [1, 2].map(|revision| [(action::SAVED, revision), (action::PUBLISHED, revision)]);
    assert_trails(&store, whole.as_flattened()).await;
    assert_eq!(waiting(&store).await, 0);
}

#[tokio::test]
async fn a_trail_that_refuses_them_loses_no_entry_and_holds_no_event_up() {
    let mongo = Mongo::start(&[]).await;
    let store = connect(&mongo).await;
    publish_new_articles(&store).await;
    let database = mongo.client().await.database("diptych");
    let allow = async |validator| {
        let command = doc! { "collMod": "audit", "validator": validator };
        database.run_command(command).await.unwrap();
    };
    allow(doc! { "entry.slug": { "$ne": "a3" } }).await;
    relay(&store).await;
    assert_eq!(store.log.head().await.unwrap(), ARTICLES);
    assert_eq!(waiting(&store).await, ARTICLES);

    allow(doc! {}).await;
    store.audit.gather(&*store.log).await.unwrap();
    assert_trails(&store, &[(action::SAVED, 1), (action::PUBLISHED, 1)]).await;
}

#[tokio::test]
async fn a_trail_that_is_stuck_holds_no_event_up() {
    let mongo = Mongo::start(&[]).await;
    let store = connect(&mongo).await;
    publish_new_articles(&store).await;
    let stuck = doc! {
        "failCommands": ["insert"],
        "namespace": "diptych.audit",
        "blockConnection": true,
        "blockTimeMS": 600_000,
    };
    mongo.fail_commands(stuck).await;
    relay(&store).await;
    assert_eq!(store.log.head().await.unwrap(), ARTICLES);
    assert_eq!(waiting(&store).await, ARTICLES);
    assert_trails(&store, &[]).await;
}
