//! Outgoing HTTP. A URL may hold a secret, so no error quotes one.

use std::time::Duration;

use anyhow::{Context, anyhow};
pub use diptych_runtime::web::client;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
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
        let retry_after = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|header| wait_asked_for(header.to_str().ok()?, Timestamp::now()))
            .unwrap_or_default();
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

/// `Retry-After` is a number of seconds, or a date.
fn wait_asked_for(retry_after: &str, now: Timestamp) -> Option<Duration> {
    if let Ok(seconds) = retry_after.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let until = DateTimeParser::new().parse_timestamp(retry_after).ok()?;
    until.duration_since(now).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-03-09T08:00:00Z".parse().unwrap();
        for (header, seconds) in [
            ("120", Some(120)),
            ("Mon, 09 Mar 2026 08:01:30 GMT", Some(90)),
            ("Mon, 09 Mar 2026 07:00:00 GMT", None),
            ("soon", None),
        ] {
            let wait = wait_asked_for(header, now);
            assert_eq!(wait, seconds.map(Duration::from_secs), "{header}");
        }
    }
}
