//! The tower stack in front of every gRPC service and the JSON API.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::Request,
    middleware::{self, Next},
    response::Response,
};
use diptych_article::Failure;
use tokio::sync::Semaphore;
use tower::ServiceBuilder;
use tracing::{Instrument, field::Empty};

use crate::{
    lane::{Lane, PerLane},
    metrics, telemetry,
};

/// What differs between gRPC and HTTP.
#[derive(Clone, Copy)]
pub struct Protocol {
    pub deadline: fn(&Request) -> Duration,
    /// One of a fixed set of names, since it becomes a metric's label.
    pub method: fn(&Request) -> String,
    pub lane: fn(&Request) -> Lane,
    pub code: fn(&Response) -> String,
    pub refuse: fn(Failure) -> Response,
}

/// `max_in_flight` is for each lane.
pub fn guard(router: Router, protocol: Protocol, max_in_flight: usize) -> Router {
    let slots = Arc::new(PerLane::new(|_| Semaphore::new(max_in_flight)));
    router.layer(
        ServiceBuilder::new()
            // Outermost, so that refusals are traced and counted too.
            .layer(middleware::from_fn(move |request, next| {
                observe(protocol, request, next)
            }))
            .layer(middleware::from_fn(move |request, next| {
                limit(protocol, slots.clone(), request, next)
            })),
    )
}

async fn limit(
    protocol: Protocol,
    slots: Arc<PerLane<Semaphore>>,
    request: Request,
    next: Next,
) -> Response {
    // There is no queue: past the limit a request is refused before any of it runs.
    let Ok(_slot) = slots.get((protocol.lane)(&request)).try_acquire() else {
        return (protocol.refuse)(Failure::Overloaded);
    };
    // Dropping a handler is safe. What must finish runs in a task of its own.
    let answer = tokio::time::timeout((protocol.deadline)(&request), next.run(request)).await;
    answer.unwrap_or_else(|_| (protocol.refuse)(Failure::OutcomeUnknown))
}

async fn observe(protocol: Protocol, request: Request, next: Next) -> Response {
    let method = (protocol.method)(&request);
    let started = Instant::now();
    let span = tracing::info_span!(
        "request",
        otel.name = method,
        otel.kind = "server",
        code = Empty,
        trace_id = Empty
    );
    telemetry::continue_trace(&span, request.headers());
    let response = next.run(request).instrument(span.clone()).await;
    let code = (protocol.code)(&response);
    span.record("code", &code);
    tracing::debug!(parent: &span, elapsed = ?started.elapsed(), "answered");
    metrics::record_request(method, code, started.elapsed());
    response
}
