//! Effects follow commits.

use std::collections::BTreeMap;

use diptych_store::{Progress, Store};
use diptych_tests::*;
use futures_util::{StreamExt, future::join_all, stream};
use serde_json::{Value, json};

use crate::{
    stores::{commit, conformance, create, slug},
    streams::{Kafka, watch},
};

pub async fn consumer(node: &Node, name: &str) -> Value {
    node.get("consumers").await.ok()["consumers"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["name"] == name)
        .unwrap()
        .clone()
}

/// Waits until every consumer has had all that is in the log.
pub async fn drained(node: &Node, seconds: u64) {
    let is_done = |one: &Value| one["backlog"] == 0 && one["purgePending"] == false;
    until("every consumer is up to date", seconds, async || {
        node.get("consumers").await.ok()["consumers"]
            .as_array()
            .unwrap()
            .iter()
            .all(is_done)
    })
    .await;
}

/// Each article's state revisions, in the order in which they first arrived.
pub fn by_article(bodies: impl IntoIterator<Item = Value>) -> BTreeMap<String, Vec<u64>> {
    let mut seen: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    for body in bodies {
        let revisions = seen
            .entry(body["slug"].as_str().unwrap().into())
            .or_default();
        let revision = body["stateRevision"].as_u64().unwrap();
        revisions.extend((!revisions.contains(&revision)).then_some(revision));
    }
    seen
}

fn hooked(hook: &Webhook) -> BTreeMap<String, Vec<u64>> {
    by_article(
        hook.accepted()
            .into_iter()
            .map(|(_, body)| body["data"].clone()),
    )
}

conformance!(the_log_has_no_gaps_and_progress_is_conditional);

async fn the_log_has_no_gaps_and_progress_is_conditional(store: Store) {
    let log = &store.log;
    let before = jiff::Timestamp::now();
    for (id, name) in ["a", "b"].into_iter().enumerate() {
        create(&store, name, id as u64, "tea").await;
        for _ in 0..5 {
            commit(&store, name, Some(vec![])).await;
        }
    }
    join_all((0..4).map(|_| async { while log.relay().await.unwrap() > 0 {} })).await;
    let entries = log.entries(0, 99).await.unwrap();
    assert_eq!(
        entries
            .iter()
            .map(|entry| entry.position)
            .collect::<Vec<_>>(),
        (1..=10).collect::<Vec<_>>()
    );
    assert_eq!(
        by_article(entries.iter().map(|entry| json!(entry.event)))
            .into_values()
            .collect::<Vec<_>>(),
        [[1, 2, 3, 4, 5]; 2]
    );
    assert_eq!(
        [
            log.position_at(before).await,
            log.position_at(jiff::Timestamp::now()).await,
            log.head().await
        ]
        .map(Result::unwrap),
        [0, 10, 10]
    );
    assert_eq!(
        log.history(&slug("b"), 4, 2)
            .await
            .unwrap()
            .iter()
            .map(|event| &*event.id)
            .collect::<Vec<_>>(),
        ["b-2", "b-1"]
    );
    assert_eq!(
        store
            .articles
            .load(&slug("a"))
            .await
            .unwrap()
            .unwrap()
            .outbox,
        []
    );

    let at = |version| Progress {
        version,
        position: 7,
        last_error: Some((before, "茶".into())),
        ..Progress::default()
    };
    for (version, is_written) in [
        (2, false),
        (1, true),
        (1, false),
        (3, false),
        (2, true),
        (2, false),
    ] {
        assert_eq!(
            log.set_progress("c", &at(version))
                .await
                .unwrap()
                .is_applied(),
            is_written,
            "{version}"
        );
    }
    assert_eq!(log.progress("c").await.unwrap(), Some(at(2)));
}

#[tokio::test]
async fn a_publisher_that_is_killed_at_any_point_leaves_nothing_undone() {
    let hook = Webhook::start().await;
    let port = free_port();
    let mongo = Mongo::start(&[]).await;
    let redis = Redis::start(&[]).await;
    let edge = Varnish::before(port).await;
    let link = Proxy::to(redis.port).await;
    let renderer = Node::start(&["renderer"]).await;
    let shared = [
        "--mongo-url",
        &mongo.url(),
        "--varnish-url",
        &edge.http.base,
        "--renderer-url",
        &renderer.grpc_url(),
    ];
    let slowed = format!("redis://127.0.0.1:{}", link.port);
    let mut publisher = Node::start(
        &[
            &["publish", "--redis-url", &slowed][..],
            &shared,
            &hook.flags(),
        ]
        .concat(),
    )
    .await;
    let front = [
        "draft",
        "reader",
        "gateway",
        "--redis-url",
        &redis.url(),
        "--publish-url",
        &publisher.grpc_url(),
    ];
    let site = Node::on(port, &[&front[..], &shared].concat(), &[]).await;
    mongo.prepared().await;

    // The write that is held up when the process dies. The last two are steps of the relay.
    for (slug, write, commits) in [
        ("before-the-archive", Some(("insert", "pins")), Some(false)),
        ("before-the-commit", Some(("insert", "blobs")), Some(false)),
        (
            "during-the-commit",
            Some(("findAndModify", "articles")),
            None,
        ),
        ("before-the-bump", None, Some(true)),
        ("during-delivery", None, Some(true)),
        ("before-the-relay", Some(("insert", "events")), Some(true)),
        ("during-the-relay", Some(("update", "articles")), Some(true)),
    ] {
        until("the publisher is back", 20, async || {
            site.get("consumers").await.status == 200
        })
        .await;
        site.release_text(slug, &format!("{slug} one")).await;
        until("the first release has arrived", 15, async || {
            hooked(&hook).contains_key(slug) && edge.http.page("en", slug).await.shows(" one")
        })
        .await;
        drained(&site, 30).await;
        site.save(slug, 1, draft(&format!("{slug} two"))).await.ok();
        // Gathering the save's audit entry is an update of the article too.
        let articles = mongo.collection("articles").await;
        let unaudited = mongodb::bson::doc! { "unaudited.id": { "$exists": true } };
        until("the audit trail has the save", 15, async || {
            articles.count_documents(unaudited.clone()).await.unwrap() == 0
        })
        .await;
        let attempts = hook.attempts();
        let publish = || tokio::spawn(Answer::attempt(site.publishing(slug, 2, 1)));
        if let Some((command, collection)) = write {
            let arrived = mongo.stall(command, collection, 1000).await;
            publish();
            arrived.await;
        } else if slug == "before-the-bump" {
            link.slow(60_000);
            publish();
            until("the commit is made", 10, async || {
                site.article(slug).await["stateRevision"] == 2
            })
            .await;
            assert!(
                site.public.page("en", slug).await.shows(" one"),
                "the bump was meant to be held up"
            );
        } else {
            hook.answer_with(None);
            publish();
            until("the delivery has begun", 10, async || {
                hook.attempts() > attempts
            })
            .await;
        }
        publisher.process.kill();
        link.cut();
        until("MongoDB has finished what it was sent", 10, async || {
            mongo.admin(mongodb::bson::doc! { "currentOp": 1, "appName": "diptych", "ns": { "$regex": "^diptych" } }).await.get_array("inprog").unwrap().is_empty()
        })
        .await;
        link.mend();
        hook.answer_with(Some(204));
        publisher.restart().await;

        let revision = site.article(slug).await["stateRevision"].as_u64().unwrap();
        assert!(
            commits.is_none_or(|commits| commits == (revision == 2)),
            "{slug}"
        );
        let text = if revision == 2 { " two" } else { " one" };
        let expected = (1..=revision).collect::<Vec<_>>();
        until(&format!("every effect, killed {slug}"), 15, async || {
            hooked(&hook)[slug] == expected
                && site.public.page("en", slug).await.shows(text)
                && edge.http.page("en", slug).await.shows(text)
        })
        .await;
        let logged = mongo
            .collection("events")
            .await
            .count_documents(mongodb::bson::doc! { "event.slug": slug })
            .await
            .unwrap();
        assert_eq!(logged, revision, "{slug}");
    }
    assert_eq!(
        [
            &hooked(&hook)["before-the-archive"],
            &hooked(&hook)["before-the-commit"]
        ],
        [&[1]; 2],
        "an event exists without its commit"
    );
}

#[tokio::test]
async fn two_relays_hand_a_thousand_transitions_to_every_consumer_in_order() {
    let hook = Webhook::start().await;
    let kafka = Kafka::start();
    let flags = [&hook.flags()[..], &["--kafka-brokers", &kafka.brokers]].concat();
    let one = Site::real(&flags).await;
    let two = Node::start(
        &[
            &[
                "--mongo-url",
                &one.mongo().url(),
                "--redis-url",
                &one.redis().url(),
            ][..],
            &flags,
        ]
        .concat(),
    )
    .await;
    let nodes = [&one.node, &two];
    let transitions = stream::iter(0..50).for_each_concurrent(25, async |n: usize| {
        let slug = format!("s{n}");
        until("it is saved", 60, async || {
            one.save(&slug, 0, draft("x")).await.status == 200
        })
        .await;
        for state in 0..20 {
            let node = nodes[(n + state as usize) % 2];
            until("the transition succeeds", 60, async || {
                200 == if state % 2 == 0 {
                    node.publish(&slug, 1, state).await
                } else {
                    node.unpublish(&slug, 1, state).await
                }
                .status
            })
            .await;
        }
    });
    // It hangs up every so often, and resumes at the other process.
    let watching = async {
        let mut seen = watch(&one, "", 1).await.unwrap();
        for turn in 0..9 {
            seen.extend(
                watch(nodes[turn % 2], &seen.last().unwrap().cursor, 111)
                    .await
                    .unwrap(),
            );
        }
        seen
    };
    let ((), watched) = tokio::join!(transitions, watching);
    drained(&two, 60).await;
    let expected: BTreeMap<_, _> = (0..50)
        .map(|n| (format!("s{n}"), (1..=20).collect::<Vec<_>>()))
        .collect();
    assert_eq!(
        by_article(watched.iter().map(|event| json!(event))),
        expected
    );
    assert_eq!(hooked(&hook), expected);
    assert_eq!(
        by_article(
            kafka
                .read(1000)
                .await
                .into_iter()
                .map(|(.., body)| body["data"].clone())
        ),
        expected
    );
}

#[tokio::test]
async fn a_failed_bump_heals_by_itself() {
    let (mongo, redis) = tokio::join!(Mongo::start(&[]), Redis::start(&[]));
    let link = Proxy::to(redis.port).await;
    let publisher = Node::start(&[
        "--mongo-url",
        &mongo.url(),
        "--redis-url",
        &format!("redis://127.0.0.1:{}", link.port),
    ])
    .await;
    let gateway = Node::start(&[
        "gateway",
        "--redis-url",
        &redis.url(),
        "--reader-url",
        &publisher.grpc_url(),
    ])
    .await;
    mongo.prepared().await;
    publisher.release_text("a", "one").await;
    assert!(gateway.public.page("en", "a").await.shows("one"));
    link.cut();
    publisher
        .unpublish("a", 1, 1)
        .await
        .problem(503, "CACHE_INVALIDATION_PENDING");
    until("the failure is visible", 10, async || {
        consumer(&publisher, "cache").await["failures"] != 0
    })
    .await;
    link.mend();
    until("the page is gone", 15, async || {
        gateway.public.page("en", "a").await.status == 410
    })
    .await;
}

#[tokio::test]
async fn a_stalled_relay_stops_publishing_but_never_a_withdrawal() {
    let site = Site::real(&[]).await;
    site.save("a", 0, draft("one")).await.ok();
    site.mongo().refuse_writes("events", true).await;
    site.publish("a", 1, 0).await.ok();
    site.release_text("a", "two").await;
    for state in (2..128).step_by(2) {
        site.unpublish("a", 2, state).await.ok();
        site.publish("a", 2, state + 1).await.ok();
    }
    site.unpublish("a", 2, 128).await.ok();
    site.publish("a", 2, 129).await.problem(503, "OVERLOADED");
    site.mongo().refuse_writes("events", false).await;
    until("publishing resumes", 15, async || {
        site.publish("a", 2, 129).await.status == 200
    })
    .await;
}
