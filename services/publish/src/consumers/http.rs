//! Outgoing HTTP. A URL may hold a secret, so no error quotes one.

use std::time::Duration;

use anyhow::{Context, anyhow};
pub use diptych_runtime::web::client;
use reqwest::{RequestBuilder, StatusCode, Url, header::RETRY_AFTER};

use super::DeliveryError;

pub fn url(text: &str) -> anyhow::Result<Url> {
    Url::parse(text)
        .ok()
        .filter(|_| diptych_article::validate::is_web_url(text))
        .context("its URL must begin with http:// or https://")
}

/// The beginning of a successful answer.
pub async fn send(request: RequestBuilder) -> Result<String, DeliveryError> {
    const KEPT_BYTES: usize = 16 << 10;
    let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
    let status = response.status();
    if !status.is_success() {
        let seconds = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|header| header.to_str().ok()?.parse().ok());
        let retry_after = Duration::from_secs(seconds.unwrap_or(0));
        return Err(DeliveryError {
            retry_after,
            is_final: status == StatusCode::GONE,
            ..anyhow!("it answered {status}").into()
        });
    }
    let mut body = Vec::new();
    while body.len() < KEPT_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    Ok(String::from_utf8_lossy(&body).into())
}
