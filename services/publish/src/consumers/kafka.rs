//! Kafka. The slug is the key, so an article's events share a partition and keep their order.

use std::{collections::HashSet, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use diptych_article::{Site, transition::Event};
use diptych_store::Entry;
use futures_util::future::try_join_all;
use rdkafka::{
    ClientConfig,
    message::{Header, OwnedHeaders},
    producer::{FutureProducer, FutureRecord},
};
use tokio::sync::Mutex;

use super::{Consumer, Delivery, DeliveryError, body, is_plain};

pub struct Kafka {
    config: ClientConfig,
    topic: String,
    site: Arc<Site>,
    /// Made anew after any failure, since some leave an idempotent producer unusable.
    producer: Mutex<Option<FutureProducer>>,
}

impl Kafka {
    pub fn new(brokers: &[String], topic: String, site: Arc<Site>) -> anyhow::Result<Self> {
        let is_address = |broker: &String| {
            broker.rsplit_once(':').is_some_and(|(host, port)| {
                url::Host::parse(host.trim()).is_ok() && port.parse::<u16>().is_ok()
            })
        };
        ensure!(
            brokers.iter().all(is_address),
            "--kafka-brokers must be host:port, separated by commas"
        );
        ensure!(
            is_plain(&topic),
            "--kafka-topic must be letters, digits, `.`, `_` and `-`"
        );
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", brokers.join(","))
            .set("client.id", "diptych")
            .set("partitioner", "murmur2_random");
        config
            .set("enable.idempotence", "true")
            .set("acks", "all")
            .set("delivery.timeout.ms", "8000");
        let producer = Mutex::new(Some(config.create().context("Kafka")?));
        Ok(Self {
            config,
            topic,
            site,
            producer,
        })
    }

    async fn send(&self, producer: &FutureProducer, event: &Event) -> Result<(), DeliveryError> {
        let body = body(&self.site, event);
        let headers = OwnedHeaders::new().insert(Header {
            key: "event-id",
            value: Some(&event.id),
        });
        let record = FutureRecord::to(&self.topic)
            .key(event.slug.as_str())
            .payload(&body)
            .headers(headers);
        producer
            .send(record, Duration::ZERO)
            .await
            .map(drop)
            .map_err(|(error, _)| error.into())
    }
}

#[async_trait]
impl Consumer for Kafka {
    fn name(&self) -> &str {
        "kafka"
    }

    async fn deliver(&self, entries: &[Entry]) -> Delivery {
        let mut kept = self.producer.lock().await;
        let producer = match kept.take().map_or_else(|| self.config.create(), Ok) {
            Ok(producer) => producer,
            Err(error) => {
                return Delivery {
                    done: 0,
                    error: Some(error.into()),
                };
            }
        };
        let mut done = 0;
        while done < entries.len() {
            // No article twice in one wave: if its first record failed, its second must not have gone.
            let mut slugs = HashSet::new();
            let wave: Vec<_> = entries[done..]
                .iter()
                .take_while(|entry| slugs.insert(&entry.event.slug))
                .collect();
            if let Err(error) =
                try_join_all(wave.iter().map(|entry| self.send(&producer, &entry.event))).await
            {
                // Dropping it waits for its threads.
                tokio::task::spawn_blocking(move || drop(producer));
                return Delivery {
                    done,
                    error: Some(error),
                };
            }
            done += wave.len();
        }
        *kept = Some(producer);
        Delivery { done, error: None }
    }
}
