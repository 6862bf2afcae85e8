//! Health and metrics over HTTP.

use axum::{Router, routing::get};
use http::{StatusCode, header::CONTENT_TYPE};
use tokio_util::sync::CancellationToken;

use crate::metrics;

/// Readiness ignores dependencies on purpose. They are shared, so an outage would take every replica
/// out of rotation, and with them the cached pages and the errors that say what happened.
pub fn routes(stopping: CancellationToken) -> Router {
    const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let ready = move || async move {
        match stopping.is_cancelled() {
            true => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
            false => (StatusCode::OK, "ready\n"),
        }
    };
    Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(ready))
        .route(
            "/metrics",
            get(|| async { ([(CONTENT_TYPE, OPEN_METRICS)], metrics::encode()) }),
        )
}
