//! Kafka. The slug is the key, so an article's events share a partition and keep their order.

use std::{
    collections::HashSet,
    sync::{Arc, PoisonError},
    time::Duration,
};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use diptych_article::{Site, transition::Event};
use diptych_runtime::settings::KafkaSettings;
use diptych_store::Entry;
use futures_util::future::try_join_all;
use rdkafka::{
    ClientConfig, ClientContext,
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
    message::{Header, OwnedHeaders},
    producer::{FutureProducer, FutureRecord},
};
use tokio::sync::Mutex;

use super::{Consumer, Delivery, DeliveryError, body, is_plain, kafka_config};

/// Why a broker could last not be reached. A record itself only times out, be it for a password or a certificate.
#[derive(Clone, Default)]
struct LastFault(Arc<std::sync::Mutex<Option<String>>>);

impl LastFault {
    fn replace(&self, fault: Option<String>) -> Option<String> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut last, fault)
    }
}

impl ClientContext for LastFault {
    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            self.replace(Some(reason.into()));
        }
    }
}

type Producer = FutureProducer<LastFault>;

pub struct Kafka {
    config: ClientConfig,
    topic: String,
    site: Arc<Site>,
    last_fault: LastFault,
    /// Made anew after any failure, since some leave an idempotent producer unusable.
    producer: Mutex<Option<Producer>>,
}

impl Kafka {
    pub fn new(settings: &KafkaSettings, site: Arc<Site>) -> anyhow::Result<Self> {
        let config = kafka_config::of(settings)?;
        ensure!(
            is_plain(&settings.topic),
            "--kafka-topic must be letters, digits, `.`, `_` and `-`"
        );
        let mut kafka = Self {
            config,
            topic: settings.topic.clone(),
            site,
            last_fault: LastFault::default(),
            producer: Mutex::default(),
        };
        kafka.producer = Mutex::new(Some(kafka.connect().context("Kafka")?));
        Ok(kafka)
    }

    fn connect(&self) -> KafkaResult<Producer> {
        match self.config.create_with_context(self.last_fault.clone()) {
            // That one would quote the value, which may be a key.
            Err(KafkaError::ClientConfig(_, _, property, _)) => {
                Err(KafkaError::ClientCreation(format!("{property} is refused")))
            }
            created => created,
        }
    }

    async fn send(&self, producer: &Producer, event: &Event) -> Result<(), DeliveryError> {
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
        let producer = match kept.take().map_or_else(|| self.connect(), Ok) {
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
            if let Err(mut error) =
                try_join_all(wave.iter().map(|entry| self.send(&producer, &entry.event))).await
            {
                if let Some(fault) = self.last_fault.replace(None) {
                    error.cause = format!("{}; {fault}", error.cause);
                }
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
