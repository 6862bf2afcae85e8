//! Where events go, from the flags and the file together. The publish role checks the values.

use anyhow::ensure;
use serde::Deserialize;

use super::{Details, Secret, ServerSettings};

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum PurgeTarget {
    Varnish {
        url: String,
    },
    Fastly {
        service_id: String,
        token: Secret,
        api_url: Option<String>,
    },
    Cloudflare {
        zone_id: String,
        token: Secret,
        api_url: Option<String>,
        requests_per_minute: Option<u32>,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookTarget {
    pub name: String,
    pub url: Secret,
    pub secret: Secret,
    /// During a rotation, deliveries are signed with this one too.
    pub previous_secret: Option<Secret>,
    /// Whether it gets review events too.
    #[serde(default)]
    pub reviews: bool,
}

impl Details {
    /// Adds those of `--targets-file`.
    pub fn with_targets(mut self, settings: &ServerSettings) -> anyhow::Result<Self> {
        let more = settings
            .targets_file
            .as_deref()
            .map(super::details_in)
            .transpose()?
            .unwrap_or_default();
        self.purge.extend(more.purge);
        self.webhooks.extend(more.webhooks);
        Ok(self)
    }

    pub fn purge_targets(&self, settings: &ServerSettings) -> Vec<PurgeTarget> {
        let flagged = settings.varnish_url.iter().map(|url| PurgeTarget::Varnish {
            url: url.to_string(),
        });
        flagged.chain(self.purge.iter().cloned()).collect()
    }

    pub fn webhooks(&self, settings: &ServerSettings) -> anyhow::Result<Vec<WebhookTarget>> {
        let url = settings.webhook_url.clone();
        let secret = settings.webhook_secret.clone();
        ensure!(
            url.is_some() == secret.is_some(),
            "--webhook-url and --webhook-secret need each other"
        );
        let flagged = url.zip(secret).map(|(url, secret)| WebhookTarget {
            name: "default".into(),
            url,
            secret,
            previous_secret: settings.webhook_previous_secret.clone(),
            reviews: settings.webhook_reviews,
        });
        Ok(flagged
            .into_iter()
            .chain(self.webhooks.iter().cloned())
            .collect())
    }
}
