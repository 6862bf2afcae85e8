//! `WatchEvents`, its example consumer, and Kafka, which is librdkafka's mock cluster.

use std::{collections::HashSet, time::Duration};

use diptych_proto as pb;
use diptych_tests::*;
use diptych_wire::Problem;
use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{Consumer, StreamConsumer},
    message::Headers,
    mocking::MockCluster,
    producer::DefaultProducerContext,
};
use serde_json::Value;
use tokio::time::timeout;

use crate::outbox::{by_article, consumer, drained};

const TOPIC: &str = "diptych.events";
const PATIENCE: Duration = Duration::from_secs(60);

/// The next `count` events, or the reason why not.
pub async fn watch(
    node: &Node,
    cursor: &str,
    count: usize,
) -> Result<Vec<pb::WatchEventsResponse>, String> {
    let request = pb::WatchEventsRequest {
        cursor: cursor.into(),
        from_now: false,
    };
    let mut seen = Vec::new();
    let mut events = node
        .grpc()
        .publish()
        .watch_events(request)
        .await
        .map_err(|status| Problem::from(status).reason)?
        .into_inner();
    while seen.len() < count {
        seen.push(
            timeout(PATIENCE, events.message())
                .await
                .unwrap()
                .unwrap()
                .unwrap(),
        );
    }
    Ok(seen)
}

pub struct Kafka {
    cluster: MockCluster<'static, DefaultProducerContext>,
    pub brokers: String,
}

impl Kafka {
    pub fn start() -> Self {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic(TOPIC, 3, 1).unwrap();
        Self {
            brokers: cluster.bootstrap_servers(),
            cluster,
        }
    }

    /// The key, event ID and body of each record, until there have been `count` different events.
    pub async fn read(&self, count: usize) -> Vec<(String, String, Value)> {
        let reader: StreamConsumer = ClientConfig::new()
            .set("bootstrap.servers", &self.brokers)
            .set("group.id", "test")
            .set("enable.auto.commit", "false")
            .create()
            .unwrap();
        let mut partitions = TopicPartitionList::new();
        let mut records = Vec::new();
        let mut ids = HashSet::new();
        (0..3).for_each(|partition| {
            partitions
                .add_partition_offset(TOPIC, partition, Offset::Beginning)
                .unwrap()
        });
        reader.assign(&partitions).unwrap();
        while ids.len() < count {
            let record = timeout(PATIENCE, reader.recv()).await.unwrap().unwrap();
            let [key, id] = [record.key(), record.headers().unwrap().get(0).value]
                .map(|bytes| String::from_utf8_lossy(bytes.unwrap()).into_owned());
            ids.insert(id.clone());
            records.push((
                key,
                id,
                serde_json::from_slice(record.payload().unwrap()).unwrap(),
            ));
        }
        records
    }
}

#[tokio::test]
async fn kafka_gets_every_event_after_a_broker_outage() {
    let kafka = Kafka::start();
    let site = Site::embedded(&["--kafka-brokers", &kafka.brokers]).await;
    site.release_text("a", "one").await;
    drained(&site, 20).await;
    kafka.cluster.broker_down(1).unwrap();
    for (slug, text) in [("a", "two"), ("b", "one"), ("a", "three")] {
        site.release_text(slug, text).await;
    }
    until("a delivery has failed", 30, async || {
        consumer(&site, "kafka").await["failures"] != 0
    })
    .await;
    kafka.cluster.broker_up(1).unwrap();
    let records = kafka.read(4).await;
    assert_eq!(
        by_article(records.iter().map(|(.., body)| body["data"].clone())),
        [("a".into(), vec![1, 2, 3]), ("b".into(), vec![1])].into()
    );
    let id = site.get("articles/b/releases/1").await.ok()["release"]["eventId"].clone();
    assert!(records.iter().any(|(key, event, body)| key == "b"
        && *event == id
        && body["type"] == "article.first_published"));
}

#[tokio::test]
async fn what_is_past_the_retention_is_reported_and_never_skipped_in_silence() {
    let hook = Webhook::start().await;
    let site = Site::embedded(&[&hook.flags()[..], &["--event-retention", "3s"]].concat()).await;
    hook.answer_with(Some(500));
    site.release_text("a", "one").await;
    let cursor = watch(&site, "", 1).await.unwrap().remove(0).cursor;
    site.release_text("a", "two").await;
    until("the backlog is dropped", 30, async || {
        consumer(&site, "webhook:default").await["missed"] == 2
    })
    .await;
    assert_eq!(consumer(&site, "webhook:default").await["backlog"], 0);
    for (cursor, reason) in [
        (&*cursor, "CURSOR_EXPIRED"),
        ("2-00000000", "CURSOR_EXPIRED"),
        ("9-a", "CURSOR_EXPIRED"),
        ("x", "INVALID_REQUEST"),
    ] {
        assert_eq!(
            watch(&site, cursor, 1).await.unwrap_err(),
            reason,
            "{cursor}"
        );
    }
    site.unpublish("a", 2, 2).await.ok();
    assert_eq!(
        watch(&site, "", 1).await.unwrap()[0].r#type,
        "article.unpublished"
    );
    assert_eq!(
        site.get("articles/a/releases").await.ok()["releases"]
            .as_array()
            .unwrap()
            .len(),
        3,
        "history does not expire"
    );
}

#[tokio::test]
async fn the_example_tells_followers_once_across_a_restart() {
    let mut site = Site::embedded(&[]).await;
    std::fs::write(
        site.folder.path().join("followers.txt"),
        "first zh\nsecond en\n",
    )
    .unwrap();
    let mut example = std::process::Command::new(built("examples/followers"));
    example
        .current_dir(&site.folder)
        .env("DIPTYCH_TOKEN", TOKEN)
        .args([&site.grpc_url(), "followers.txt", "cursor.txt"]);
    let example = Process::start(example, site.grpc_port).await;
    site.release_text("a", "one").await;
    site.release_text("a", "two").await;
    until("it has begun", 20, async || {
        example.log().lines().count() == 2
    })
    .await;
    assert!(site.process.terminate().await.success() && !site.process.log().contains("still open"));
    site.restart().await;
    site.release_text("b", "one").await;
    until("it has resumed", 20, async || {
        example.log().lines().count() >= 4
    })
    .await;
    let expected = "to first: /zh/articles/a\nto second: /en/articles/a\nto first: /zh/articles/b\nto second: /en/articles/b\n";
    assert_eq!(example.log().replace(&site.public.base, ""), expected);
}

#[tokio::test]
async fn a_stream_ends_with_its_token() {
    let tokens = |permission: &str| {
        format!(
            "[[tokens]]\nname = 'a'\ntoken = 'a-watchers-own-token'\npermissions = ['{permission}']\n"
        )
    };
    for (next, code) in [
        (String::new(), tonic::Code::Unauthenticated),
        (tokens("write"), tonic::Code::PermissionDenied),
    ] {
        let file = file_with(&tokens("read"));
        let site = Site::embedded(&["--tokens-file", file.to_str().unwrap()]).await;
        let mut client = site
            .grpc()
            .with_token("a-watchers-own-token")
            .unwrap()
            .publish();
        let request = diptych_proto::WatchEventsRequest::default();
        let mut events = client.watch_events(request).await.unwrap().into_inner();
        site.release_text("a", "one").await;
        assert_eq!(events.message().await.unwrap().unwrap().slug, "a");

        std::fs::write(&file, next).unwrap();
        let ended = tokio::time::timeout(std::time::Duration::from_secs(15), events.message());
        assert_eq!(
            ended.await.expect("the stream goes on").unwrap_err().code(),
            code
        );
    }
}
