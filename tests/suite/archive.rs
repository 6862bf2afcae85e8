//! One conformance suite for every home of the archive, and the collector.

use std::{collections::BTreeMap, time::Duration};

use diptych_article::{Digest, Draft, Snapshot, Topic};
use diptych_store::{BlobKey, Packed, Store};
use diptych_tests::*;
use futures_util::future::join_all;
use jiff::Timestamp;

use crate::stores::{conformance, connect, create, next};

conformance!(
    the_archive_conforms,
    a_pin_goes_to_the_publish_or_the_collector,
    a_collector_racing_publishes_takes_only_orphans
);

fn snapshot(name: &str) -> Snapshot {
    Snapshot::new(
        &Draft {
            topic: Topic {
                slug: name.into(),
                names: BTreeMap::new(),
            },
            ..Draft::default()
        },
        BTreeMap::new(),
        Vec::new(),
    )
}

async fn keep(store: &Store, name: &str) -> diptych_store::Result<Digest> {
    let packed = Packed::new(&snapshot(name)).unwrap();
    let digest = packed.digest.clone();
    store.archive().keep(packed, None).await.map(|()| digest)
}

async fn release(store: &Store, name: &str, digest: &Digest) {
    let mut commit = next(store, name, Some(vec![])).await;
    commit.event.snapshot = Some(digest.clone());
    assert!(store.articles.commit(&commit).await.unwrap().is_applied());
}

async fn the_archive_conforms(store: Store) {
    let blobs = &store.blobs;
    let archive = store.archive();
    let digest = Digest::of(b"media");
    let key = BlobKey::Media(&digest);
    assert_eq!(blobs.get(key).await.unwrap(), None);
    // An S3 server may make twins wait for each other past the deadline. Callers then repeat, as here.
    let put = |byte| {
        until("a put succeeds", 30, async move || {
            blobs.put(key, vec![byte; 300_000]).await.is_ok()
        })
    };
    join_all([0; 8].map(put)).await;
    put(1).await;
    assert_eq!(
        (
            blobs.get(key).await.unwrap(),
            blobs.get(BlobKey::Snapshot(&digest)).await.unwrap()
        ),
        (Some(vec![0; 300_000]), None)
    );
    // A put that was given up may still be waiting for the first key.
    let key = BlobKey::Snapshot(&digest);
    blobs.put(key, vec![1]).await.unwrap();
    for _ in 0..2 {
        blobs.delete(key).await.unwrap();
        assert_eq!(blobs.get(key).await.unwrap(), None);
    }

    let released = keep(&store, "released").await.unwrap();
    let orphan = keep(&store, "orphan").await.unwrap();
    let stored =
        zstd::decode_all(&*blobs.require(BlobKey::Snapshot(&released)).await.unwrap()).unwrap();
    assert_eq!(
        (Digest::of(&stored), &*stored),
        (
            released.clone(),
            &br#"{"date":null,"editions":{},"media":[],"topic":{"names":{},"slug":"released"}}"#[..]
        )
    );
    create(&store, "a", 1, "tea").await;
    release(&store, "a", &released).await;
    assert_eq!(archive.collect(Duration::from_secs(3600)).await.unwrap(), 0);
    assert_eq!(
        [
            archive.collect(Duration::ZERO).await.unwrap(),
            archive.collect(Duration::ZERO).await.unwrap()
        ],
        [2, 0]
    );
    assert_eq!(
        (
            archive.load(&released).await.unwrap(),
            blobs.get(BlobKey::Snapshot(&orphan)).await.unwrap()
        ),
        (snapshot("released"), None)
    );

    blobs
        .put(
            BlobKey::Snapshot(&orphan),
            zstd::encode_all(&*stored, 0).unwrap(),
        )
        .await
        .unwrap();
    assert!(
        archive
            .load(&orphan)
            .await
            .unwrap_err()
            .to_string()
            .contains("does not match its hash")
    );
}

#[tokio::test]
async fn the_archive_conforms_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("file://{}/new%20blobs", folder.path().display());
    the_archive_conforms(
        Store::sqlite(folder.path())
            .unwrap()
            .with_blobs_at(&url, [])
            .unwrap(),
    )
    .await;
    assert_eq!(
        std::fs::read_dir(folder.path().join("new blobs/snapshots"))
            .unwrap()
            .count(),
        2
    );
}

#[tokio::test]
async fn the_archive_conforms_on_s3_and_a_publish_fails_closed_without_it() {
    let (mut s3, mongo) = tokio::join!(S3::start(), Mongo::start(&[]));
    let environment = s3
        .environment()
        .map(|(name, value)| (name.into(), value.into()));
    the_archive_conforms(
        connect(&mongo)
            .await
            .with_blobs_at("s3://site/one", environment)
            .unwrap(),
    )
    .await;

    let node = Node::on(
        free_port(),
        &["--blob-url", "s3://site/two"],
        &s3.environment(),
    )
    .await;
    node.release_text("a", "one").await;
    assert_eq!(
        node.get("articles/a/releases/1").await.ok()["draft"]["editions"]["en"]["title"],
        "Title one"
    );
    s3.process.kill();
    node.save("a", 1, draft("two")).await.ok();
    node.publish("a", 2, 1)
        .await
        .problem(503, "STORE_UNAVAILABLE");
    assert!(node.public.page("en", "a").await.shows("Title one"));
    node.unpublish("a", 1, 1).await.ok();
}

/// Both orders of the race, one step at a time.
async fn a_pin_goes_to_the_publish_or_the_collector(store: Store) {
    let digest = keep(&store, "a").await.unwrap();
    let due = async || {
        store
            .pins
            .pins(Timestamp::now(), 9)
            .await
            .unwrap()
            .remove(0)
    };
    let seen = due().await;
    keep(&store, "a").await.unwrap();
    assert!(
        !store
            .pins
            .condemn(&seen, Timestamp::now())
            .await
            .unwrap()
            .is_applied(),
        "a publish has taken it since"
    );
    store.pins.unpin(&seen).await.unwrap();

    assert!(
        store
            .pins
            .condemn(&due().await, Timestamp::now())
            .await
            .unwrap()
            .is_applied()
    );
    assert!(
        keep(&store, "a").await.is_err(),
        "the collector is about to delete it"
    );
    // Another collector finishes for one that has died.
    assert_eq!(store.archive().collect(Duration::ZERO).await.unwrap(), 1);
    keep(&store, "a").await.unwrap();
    assert_eq!(store.archive().load(&digest).await.unwrap(), snapshot("a"));
}

async fn a_collector_racing_publishes_takes_only_orphans(store: Store) {
    const GRACE: Duration = Duration::from_secs(60);
    let mut digests = Vec::new();
    for n in 0..60 {
        let name = format!("s{n}");
        let long_ago = Timestamp::now() - 2 * GRACE;
        create(&store, &name, n, "tea").await;
        digests.push(keep(&store, &name).await.unwrap());
        store
            .pins
            .unpin(
                &store
                    .pins
                    .pins(Timestamp::MAX, 99)
                    .await
                    .unwrap()
                    .pop()
                    .unwrap(),
            )
            .await
            .unwrap();
        assert!(
            store
                .pins
                .pin(digests.last().unwrap(), long_ago, None)
                .await
                .unwrap()
                .is_applied()
        );
    }
    // Every other old orphan is taken up again, from the end at which the collector finishes.
    let publishes = async {
        for n in (0..60).step_by(2).rev() {
            let digest = eventually("the snapshot is archived", 20, async || {
                keep(&store, &format!("s{n}")).await.ok()
            })
            .await;
            release(&store, &format!("s{n}"), &digest).await;
        }
    };
    let archive = store.archive();
    tokio::join!(publishes, archive.collect(GRACE)).1.unwrap();
    while store.log.relay().await.unwrap() > 0 {}
    archive.collect(Duration::ZERO).await.unwrap();
    for (n, digest) in digests.iter().enumerate() {
        assert_eq!(archive.load(digest).await.is_ok(), n % 2 == 0, "{n}");
    }
}
