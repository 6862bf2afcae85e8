//! The purge API of each CDN, within its documented limits.

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use anyhow::{anyhow, ensure};
use diptych_article::CacheTag;
use diptych_runtime::settings::{PurgeTarget, Secret};
use reqwest::{Client, Method, RequestBuilder, Url, header::HeaderValue};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{DeliveryError, http, is_plain};

const TIMEOUT: Duration = Duration::from_secs(5);
/// A purge that the rate limit would spread over more than this becomes one of the whole site.
const LONGEST_PURGE: Duration = Duration::from_secs(30);

enum Api {
    Varnish,
    Fastly { token: HeaderValue },
    Cloudflare { token: HeaderValue },
}

/// A token bucket, kept as the time at which it is full again.
struct RateLimit {
    /// What one request, and one tag, use up.
    request: Duration,
    tag: Duration,
    burst: Duration,
    full_at: Mutex<Instant>,
}

impl RateLimit {
    fn new(request: Duration, tag: Duration, burst: Duration) -> Self {
        Self {
            request,
            tag,
            burst,
            full_at: Mutex::new(Instant::now()),
        }
    }

    fn cost(&self, requests: usize, tags: usize) -> Duration {
        self.request * requests as u32 + self.tag * tags as u32
    }

    /// How long it would be until `cost` may be spent. With `spend`, it is taken.
    fn wait(&self, cost: Duration, spend: bool) -> Duration {
        let mut full_at = self.full_at.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let after = now.max(*full_at) + cost;
        if spend {
            *full_at = after;
        }
        (after - now).saturating_sub(self.burst)
    }
}

pub struct Cdn {
    pub name: String,
    api: Api,
    url: Url,
    tags_per_request: usize,
    rate_limit: RateLimit,
    client: Client,
}

impl Cdn {
    pub fn new(target: PurgeTarget) -> anyhow::Result<Self> {
        const MINUTE: Duration = Duration::from_secs(60);
        let (name, api, url, tags_per_request, rate_limit) = match target {
            // Fifty of the longest tags fit Varnish's default limit of 8 KiB for a header.
            PurgeTarget::Varnish { url } => {
                let url = http::url(&url)?;
                let name = format!(
                    "varnish:{}:{}",
                    url.host_str().unwrap_or_default(),
                    url.port_or_known_default().unwrap_or(0)
                );
                (
                    name,
                    Api::Varnish,
                    url,
                    50,
                    RateLimit::new(Duration::ZERO, Duration::ZERO, Duration::ZERO),
                )
            }
            // Fastly allows an average of 100,000 purged keys an hour.
            PurgeTarget::Fastly {
                service_id,
                token,
                api_url,
            } => {
                ensure!(
                    is_plain(&service_id),
                    "`service_id` must be letters and digits"
                );
                let url = endpoint(
                    api_url,
                    "https://api.fastly.com",
                    &format!("service/{service_id}/purge"),
                )?;
                let rate_limit = RateLimit::new(Duration::ZERO, 60 * MINUTE / 100_000, 5 * MINUTE);
                (
                    format!("fastly:{service_id}"),
                    Api::Fastly {
                        token: header("", &token)?,
                    },
                    url,
                    256,
                    rate_limit,
                )
            }
            // Every plan has a bucket of at least 25 requests. The free one refills it with 5 a minute.
            PurgeTarget::Cloudflare {
                zone_id,
                token,
                api_url,
                requests_per_minute,
            } => {
                ensure!(is_plain(&zone_id), "`zone_id` must be letters and digits");
                let url = endpoint(
                    api_url,
                    "https://api.cloudflare.com/client/v4",
                    &format!("zones/{zone_id}/purge_cache"),
                )?;
                let request = MINUTE
                    .checked_div(requests_per_minute.unwrap_or(5))
                    .ok_or_else(|| anyhow!("`requests_per_minute` cannot be 0"))?;
                let rate_limit = RateLimit::new(request, Duration::ZERO, 20 * request);
                (
                    format!("cloudflare:{zone_id}"),
                    Api::Cloudflare {
                        token: header("Bearer ", &token)?,
                    },
                    url,
                    100,
                    rate_limit,
                )
            }
        };
        Ok(Self {
            client: http::client(&url, TIMEOUT)?,
            name,
            api,
            url,
            tags_per_request,
            rate_limit,
        })
    }

    pub async fn purge(
        &self,
        mut hard: Vec<CacheTag>,
        mut soft: Vec<CacheTag>,
    ) -> Result<(), DeliveryError> {
        if let Api::Cloudflare { .. } = self.api {
            // It has only one kind of purge.
            hard.append(&mut soft);
        }
        let requests =
            hard.len().div_ceil(self.tags_per_request) + soft.len().div_ceil(self.tags_per_request);
        if requests > 1
            && self.rate_limit.wait(
                self.rate_limit.cost(requests, hard.len() + soft.len()),
                false,
            ) > LONGEST_PURGE
        {
            hard = vec![CacheTag::site()];
            soft = Vec::new();
        }
        for (tags, is_soft) in [(hard, false), (soft, true)] {
            for tags in tags.chunks(self.tags_per_request) {
                tokio::time::sleep(
                    self.rate_limit
                        .wait(self.rate_limit.cost(1, tags.len()), true),
                )
                .await;
                let answer = http::send(self.request(tags, is_soft))
                    .await
                    .map_err(|error| DeliveryError {
                        is_final: false,
                        ..error
                    })?;
                if let Api::Cloudflare { .. } = self.api
                    && !serde_json::from_str::<Value>(&answer)
                        .is_ok_and(|answer| answer["success"] == true)
                {
                    return Err(anyhow!("Cloudflare did not purge: {answer:.300}").into());
                }
            }
        }
        Ok(())
    }

    fn request(&self, tags: &[CacheTag], is_soft: bool) -> RequestBuilder {
        let url = self.url.clone();
        match &self.api {
            Api::Varnish => {
                let tags = tags
                    .iter()
                    .map(CacheTag::as_str)
                    .collect::<Vec<_>>()
                    .join(" ");
                let purge = self
                    .client
                    .request(Method::from_bytes(b"PURGE").unwrap_or_default(), url);
                purge.header(
                    if is_soft {
                        "xkey-softpurge"
                    } else {
                        "xkey-purge"
                    },
                    tags,
                )
            }
            Api::Fastly { token } => {
                let purge = self
                    .client
                    .post(url)
                    .header("fastly-key", token)
                    .json(&json!({ "surrogate_keys": tags }));
                if is_soft {
                    purge.header("fastly-soft-purge", "1")
                } else {
                    purge
                }
            }
            Api::Cloudflare { token } => self
                .client
                .post(url)
                .header("authorization", token)
                .json(&json!({ "tags": tags })),
        }
    }
}

fn endpoint(base: Option<String>, default: &str, path: &str) -> anyhow::Result<Url> {
    http::url(&format!(
        "{}/{path}",
        base.as_deref().unwrap_or(default).trim_end_matches('/')
    ))
}

fn header(prefix: &str, token: &Secret) -> anyhow::Result<HeaderValue> {
    let token = token.reveal();
    ensure!(
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "`token` must be printable ASCII, without spaces"
    );
    let mut header = HeaderValue::from_str(&format!("{prefix}{token}"))?;
    header.set_sensitive(true);
    Ok(header)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_allowance_lets_a_burst_through_and_then_spaces_requests() {
        let second = Duration::from_secs(1);
        let rate_limit = RateLimit::new(100 * second, Duration::ZERO, 200 * second);
        let waits =
            [(); 4].map(|()| (rate_limit.wait(rate_limit.cost(1, 9), true).as_secs() + 50) / 100);
        assert_eq!(waits, [0, 0, 1, 2]);
    }
}
