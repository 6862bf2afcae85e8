//! Reads a request message from an HTTP request, and writes an answer or a problem as JSON.

use std::{pin::pin, time::Duration};

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use diptych_article::{Failure, Violation, limits::Limit};
use diptych_wire::Problem;
use futures_util::StreamExt;
use http::{HeaderValue, StatusCode, header};
use hyper::body::Body as _;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

const PIECE: usize = 64 << 10;
/// Bodies on their way share 128 MiB. The first piece of each is free, so large uploads stop no publish.
static ROOM: Semaphore = Semaphore::const_new((128 << 20) / PIECE);

pub struct ApiError(Problem);

impl<P: Into<Problem>> From<P> for ApiError {
    fn from(problem: P) -> Self {
        Self(problem.into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = self.0.http_status();
        let media_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (status, media_type, self.0.to_json().to_string()).into_response();
        if self.0.should_repeat() {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, Problem::RETRY_AFTER_SECONDS.into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// A small body that is there at once goes to its service with the token. For any other the token is checked
/// first, so that a stranger holds neither a place nor memory.
pub async fn bytes_after(
    token_check: impl Future<Output = Result<(), Problem>>,
    body: Body,
    field: &str,
    limit: Limit,
) -> Result<Bytes, Problem> {
    const AT_ONCE: Duration = Duration::from_millis(20);
    let is_small = body
        .size_hint()
        .upper()
        .is_some_and(|size| size <= PIECE as u64);
    let mut reading = pin!(bytes(body, field, limit));
    if is_small && let Ok(read) = tokio::time::timeout(AT_ONCE, &mut reading).await {
        return Ok(read?);
    }
    token_check.await?;
    Ok(reading.await?)
}

pub async fn bytes(body: Body, field: &str, limit: Limit) -> Result<Bytes, Failure> {
    limit.check(
        field,
        body.size_hint().lower().try_into().unwrap_or(usize::MAX),
    )?;
    let mut read = Vec::new();
    let mut taken = Vec::new();
    let mut frames = body.into_data_stream();
    while let Some(frame) = frames.next().await {
        read.extend_from_slice(
            &frame.map_err(|_| Violation::new(field, "malformed", "ended early"))?,
        );
        limit.check(field, read.len())?;
        while read.len() > (taken.len() + 1) * PIECE {
            taken.push(ROOM.try_acquire().map_err(|_| Failure::Overloaded)?);
        }
    }
    Ok(read.into())
}

/// A query string's values are the message's fields, which the JSON mapping also takes as strings.
pub fn query<T: DeserializeOwned>(query: Option<&str>) -> Result<T, Failure> {
    let pairs = url::form_urlencoded::parse(query.unwrap_or_default().as_bytes());
    let fields: serde_json::Value = pairs.filter(|(_, value)| !value.is_empty()).collect();
    diptych_wire::from_json(fields.to_string().as_bytes()).map_err(|violation| {
        Violation {
            line: None,
            ..violation
        }
        .into()
    })
}
