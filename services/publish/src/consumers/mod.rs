//! What events are handed to. A consumer only delivers: order, progress and retries are the outbox's.

pub mod bump;
mod cdn;
mod edge;
mod http;
mod kafka;
mod kafka_config;
mod webhook;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Context, bail};
use async_trait::async_trait;
pub use cdn::Cdn;
use diptych_article::{Site, audit::AuditEntry, transition::Event};
use diptych_cache::Cache;
use diptych_runtime::settings::{
    Details, KafkaSettings, PurgeTarget, ServerSettings, WebhookTarget,
};
use diptych_store::{Audited, Entry};
use serde_json::json;

#[async_trait]
pub trait Consumer: Send + Sync {
    /// The name that the consumer's progress is stored under. Operators see it, so it holds no
    /// secret.
    fn name(&self) -> &str;

    fn source(&self) -> Source {
        Source::Transitions
    }

    fn cached_pages(&self) -> CachedPages {
        CachedPages::None
    }

    /// Each CDN is that of one consumer.
    fn cdn(&self) -> Option<&Cdn> {
        None
    }

    /// Hands over the first of these entries, or more, in order and within a bounded time.
    async fn deliver(&self, entries: &[Entry]) -> Delivery;

    /// The same, if its source is the audit trail.
    async fn deliver_audited(&self, entries: &[Audited]) -> Delivery {
        Delivery {
            done: entries.len(),
            error: None,
        }
    }

    /// Drops every page that it holds.
    async fn wipe(&self) -> Result<(), DeliveryError> {
        Ok(())
    }
}

/// What a consumer is taken through.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Transitions,
    Audit,
}

/// What a consumer keeps that a missed event would leave out of date.
#[derive(Clone, Copy, PartialEq)]
pub enum CachedPages {
    None,
    Origin,
    Edge,
}

pub struct Delivery {
    /// How many of the entries, from the first, have been acknowledged.
    pub done: usize,
    pub error: Option<DeliveryError>,
}

impl Delivery {
    fn all_or_none(entries: &[Entry], result: Result<(), DeliveryError>) -> Self {
        Self {
            done: if result.is_ok() { entries.len() } else { 0 },
            error: result.err(),
        }
    }
}

pub struct DeliveryError {
    pub cause: String,
    pub retry_after: Duration,
    /// The consumer wants nothing more.
    pub is_final: bool,
}

impl<E: Into<anyhow::Error>> From<E> for DeliveryError {
    fn from(error: E) -> Self {
        Self {
            cause: format!("{:#}", error.into()),
            retry_after: Duration::ZERO,
            is_final: false,
        }
    }
}

pub struct Targets {
    pub site: Arc<Site>,
    pub cache: Arc<dyn Cache>,
    pub purge: Vec<PurgeTarget>,
    pub webhooks: Vec<WebhookTarget>,
    /// Without brokers, there is no Kafka consumer.
    pub kafka: KafkaSettings,
}

impl Targets {
    pub fn new(
        site: Arc<Site>,
        cache: Arc<dyn Cache>,
        details: &Details,
        settings: &ServerSettings,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            site,
            cache,
            purge: details.purge_targets(settings),
            webhooks: details.webhooks(settings)?,
            kafka: settings.kafka.clone(),
        })
    }

    /// The consumers' names and sources. It refuses a malformed address or secret.
    pub fn names(self) -> anyhow::Result<Vec<(String, Source)>> {
        Ok(self
            .consumers()?
            .iter()
            .map(|consumer| (consumer.name().into(), consumer.source()))
            .collect())
    }

    pub(crate) fn consumers(self) -> anyhow::Result<Vec<Box<dyn Consumer>>> {
        let mut consumers: Vec<Box<dyn Consumer>> = vec![Box::new(bump::Bump(self.cache.clone()))];
        for target in self.purge {
            consumers.extend(edge::consumers(
                Cdn::new(target).context("a purge target")?,
                &self.cache,
            ));
        }
        for target in self.webhooks {
            let name = format!("the webhook \"{}\"", target.name);
            let wants_reviews = target.reviews;
            let webhook = webhook::Webhook::new(target, self.site.clone()).context(name)?;
            let of_reviews = wants_reviews.then(|| webhook.of_reviews());
            for one in [webhook].into_iter().chain(of_reviews) {
                consumers.push(Box::new(one));
            }
        }
        if !self.kafka.brokers.is_empty() {
            consumers.push(Box::new(kafka::Kafka::new(&self.kafka, self.site)?));
        }
        let mut names = BTreeSet::new();
        if let Some(twice) = consumers
            .iter()
            .find(|consumer| !names.insert(consumer.name()))
        {
            bail!("{} is configured twice", twice.name());
        }
        Ok(consumers)
    }
}

/// The body of a webhook, and of a Kafka record.
fn body(site: &Site, event: &Event) -> String {
    let mut data = json!({
        "slug": event.slug,
        "publicId": event.public_id,
        "stateRevision": event.state_revision,
        "publishedRevision": event.published_revision,
        "urls": event.urls(site),
    });
    if let Some(launch) = &event.launch {
        data["launchId"] = json!(launch.id);
    }
    if event.is_an_erasure() {
        data["erasure"] = json!(true);
    }
    json!({ "type": event.kind.name(), "timestamp": event.at, "data": data }).to_string()
}

/// The same for a step of a review. It has no comment's text, which an erasure could not call back.
fn review_body(entry: &AuditEntry) -> String {
    let data = json!({
        "slug": entry.slug,
        "draftRevision": entry.draft_revision,
        "actor": entry.actor.name,
        "actorId": entry.actor.id(),
    });
    json!({ "type": entry.action, "timestamp": entry.time, "data": data }).to_string()
}

/// Whether this can stand in a consumer's name and in a URL's path.
fn is_plain(name: &str) -> bool {
    (1..=200).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
