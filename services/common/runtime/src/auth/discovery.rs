//! Talking to an OpenID Connect provider.

use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{Client, RequestBuilder};
use serde::{Deserialize, de::DeserializeOwned};
use url::{Host, Url};

/// Within the deadline of the request that waits for it.
pub(super) const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_ANSWER: usize = 1 << 20;

/// What a provider says of itself. An issuer of workloads' tokens has only the first two.
#[derive(Deserialize)]
pub struct Metadata {
    issuer: String,
    pub jwks_uri: String,
    pub authorization_endpoint: Option<String>,
    pub token_endpoint: Option<String>,
    pub userinfo_endpoint: Option<String>,
    #[serde(default)]
    pub token_endpoint_auth_methods_supported: Vec<String>,
}

#[derive(Clone)]
pub struct Provider {
    /// Exactly as its tokens have it.
    pub issuer: String,
    pub http: Client,
}

/// Whoever could change keys on their way could sign in as anyone.
fn is_safe(address: &str) -> bool {
    let Ok(url) = Url::parse(address) else {
        return false;
    };
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || url.scheme() == "http" && is_loopback
}

impl Provider {
    pub fn new(issuer: &str) -> anyhow::Result<Self> {
        let url = Url::parse(issuer)
            .ok()
            .filter(|url| is_safe(issuer) && url.query().is_none() && url.fragment().is_none())
            .with_context(|| {
                format!("the issuer \"{issuer}\" must be an https URL, or an http one on loopback")
            })?;
        Ok(Self {
            issuer: issuer.into(),
            http: crate::web::client(&url, TIMEOUT)?,
        })
    }

    pub async fn metadata(&self) -> anyhow::Result<Metadata> {
        let base = self.issuer.trim_end_matches('/');
        let url = format!("{base}/.well-known/openid-configuration");
        let found: Metadata = answer(self.http.get(url)).await?;
        ensure!(
            found.issuer == self.issuer,
            "it calls itself \"{}\"; set the issuer to exactly that",
            found.issuer
        );
        let others = [
            &found.authorization_endpoint,
            &found.token_endpoint,
            &found.userinfo_endpoint,
        ];
        ensure!(
            is_safe(&found.jwks_uri)
                && others.into_iter().flatten().all(|address| is_safe(address)),
            "it names an endpoint that is not https"
        );
        Ok(found)
    }
}

/// The provider has answered, and said no.
#[derive(Debug)]
pub struct Refused(String);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it answered {}", self.0)
    }
}

impl std::error::Error for Refused {}

/// No error quotes more of the answer than its error code, since the rest may be secret.
pub async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> anyhow::Result<T> {
    let mut response = request.send().await?;
    let status = response.status();
    ensure!(!status.is_server_error(), "it answered {status}");
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_ANSWER, "its answer is too large");
    }
    if !status.is_success() {
        let said: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let code = said["error"].as_str().unwrap_or_default();
        return Err(Refused(format!("{status} {code:.64}")).into());
    }
    serde_json::from_slice(&body)
        .ok()
        .context("its answer is not the JSON that was expected")
}
