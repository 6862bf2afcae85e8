//! Standard Webhooks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use diptych_article::{Site, transition::Event};
use diptych_runtime::settings::WebhookTarget;
use diptych_store::Entry;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Client, Url};
use sha2::Sha256;

use super::{Consumer, Delivery, DeliveryError, body, http, is_plain};

const TIMEOUT: Duration = Duration::from_secs(15);
/// Progress is recorded this often, so that a crash repeats little.
const STRETCH: Duration = Duration::from_secs(1);

pub struct Webhook {
    name: String,
    url: Url,
    signer: Hmac<Sha256>,
    site: Arc<Site>,
    client: Client,
}

impl Webhook {
    pub fn new(
        WebhookTarget { name, url, secret }: WebhookTarget,
        site: Arc<Site>,
    ) -> anyhow::Result<Self> {
        ensure!(
            is_plain(&name),
            "its name must be letters, digits, `.`, `_` and `-`"
        );
        let key = secret
            .reveal()
            .strip_prefix("whsec_")
            .and_then(|key| STANDARD.decode(key).ok())
            .filter(|key| key.len() >= 16);
        let key = key.context("its secret must be whsec_ and the base64 of at least 16 bytes")?;
        let url = http::url(url.reveal())?;
        Ok(Self {
            name: format!("webhook:{name}"),
            client: http::client(&url, TIMEOUT)?,
            url,
            signer: Hmac::new_from_slice(&key)?,
            site,
        })
    }

    async fn send(&self, event: &Event) -> Result<(), DeliveryError> {
        let body = body(&self.site, event);
        let now = jiff::Timestamp::now().as_second();
        let signature = self
            .signer
            .clone()
            .chain_update(format!("{}.{now}.{body}", event.id))
            .finalize()
            .into_bytes();
        let request = (self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json"))
        .header("webhook-id", &event.id)
        .header("webhook-timestamp", now)
        .header(
            "webhook-signature",
            format!("v1,{}", STANDARD.encode(signature)),
        );
        http::send(request.body(body)).await.map(drop)
    }
}

#[async_trait]
impl Consumer for Webhook {
    fn name(&self) -> &str {
        &self.name
    }

    async fn deliver(&self, entries: &[Entry]) -> Delivery {
        let started = Instant::now();
        let mut delivery = Delivery {
            done: 0,
            error: None,
        };
        for entry in entries {
            delivery.error = self.send(&entry.event).await.err();
            delivery.done += usize::from(delivery.error.is_none());
            if delivery.error.is_some() || started.elapsed() > STRETCH {
                break;
            }
        }
        delivery
    }
}
