//! Standard Webhooks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use diptych_article::{Site, audit::action};
use diptych_runtime::settings::{Secret, WebhookTarget};
use diptych_store::{Audited, Entry};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Client, Url};
use sha2::Sha256;

use super::{Consumer, Delivery, DeliveryError, Source, body, http, is_plain, review_body};

const TIMEOUT: Duration = Duration::from_secs(15);
/// Progress is recorded this often, so that a crash repeats little.
const STRETCH: Duration = Duration::from_secs(1);

/// An ID and a body.
type Message = (String, String);

#[derive(Clone)]
pub struct Webhook {
    name: String,
    source: Source,
    url: Url,
    /// Two during a rotation.
    signers: Vec<Hmac<Sha256>>,
    site: Arc<Site>,
    client: Client,
}

fn signer(webhook: &str, secret: &Secret) -> anyhow::Result<Hmac<Sha256>> {
    const REQUIRED_BYTES: usize = 16;
    const STANDARD_BYTES: usize = 24;
    let key = secret
        .reveal()
        .strip_prefix("whsec_")
        .and_then(|key| STANDARD.decode(key).ok())
        .filter(|key| key.len() >= REQUIRED_BYTES);
    let key = key.context("must be whsec_ and the base64 of at least 16 bytes")?;
    if key.len() < STANDARD_BYTES {
        tracing::warn!(
            webhook,
            "a secret has fewer than the {STANDARD_BYTES} bytes that Standard Webhooks asks for; rotate it"
        );
    }
    Ok(Hmac::new_from_slice(&key)?)
}

impl Webhook {
    pub fn new(
        WebhookTarget {
            name,
            url,
            secret,
            previous_secret,
            ..
        }: WebhookTarget,
        site: Arc<Site>,
    ) -> anyhow::Result<Self> {
        ensure!(
            is_plain(&name),
            "its name must be letters, digits, `.`, `_` and `-`"
        );
        let mut signers = vec![signer(&name, &secret).context("its secret")?];
        if let Some(previous) = &previous_secret {
            signers.push(signer(&name, previous).context("its previous secret")?);
        }
        let url = http::url(url.reveal())?;
        Ok(Self {
            name: format!("webhook:{name}"),
            source: Source::Transitions,
            client: http::client(&url, TIMEOUT)?,
            url,
            signers,
            site,
        })
    }

    /// A second consumer, which sends review events to the same receiver.
    pub fn of_reviews(&self) -> Self {
        Self {
            name: format!("{}:reviews", self.name),
            source: Source::Audit,
            ..self.clone()
        }
    }

    /// An entry without a message counts as delivered.
    async fn send_each<E>(
        &self,
        entries: &[E],
        message: impl Fn(&E) -> Option<Message>,
    ) -> Delivery {
        let started = Instant::now();
        let mut delivery = Delivery {
            done: 0,
            error: None,
        };
        for entry in entries {
            if let Some(message) = message(entry) {
                delivery.error = self.send(message).await.err();
            }
            delivery.done += usize::from(delivery.error.is_none());
            if delivery.error.is_some() || started.elapsed() > STRETCH {
                break;
            }
        }
        delivery
    }

    async fn send(&self, (id, body): Message) -> Result<(), DeliveryError> {
        let now = jiff::Timestamp::now().as_second();
        let signed = format!("{id}.{now}.{body}");
        let sign = |signer: &Hmac<Sha256>| {
            let signature = signer.clone().chain_update(&signed).finalize();
            format!("v1,{}", STANDARD.encode(signature.into_bytes()))
        };
        let signatures = Vec::from_iter(self.signers.iter().map(sign));
        let request = (self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json"))
        .header("webhook-id", id)
        .header("webhook-timestamp", now)
        .header("webhook-signature", signatures.join(" "));
        http::send(request.body(body)).await.map(drop)
    }
}

#[async_trait]
impl Consumer for Webhook {
    fn name(&self) -> &str {
        &self.name
    }

    fn source(&self) -> Source {
        self.source
    }

    async fn deliver(&self, entries: &[Entry]) -> Delivery {
        let message =
            |Entry { event, .. }: &Entry| Some((event.id.clone(), body(&self.site, event)));
        self.send_each(entries, message).await
    }

    async fn deliver_audited(&self, entries: &[Audited]) -> Delivery {
        let message = |Audited { entry, .. }: &Audited| {
            let is_of_a_review = entry.action.starts_with(action::OF_REVIEW);
            is_of_a_review.then(|| (entry.id(), review_body(entry)))
        };
        self.send_each(entries, message).await
    }
}
