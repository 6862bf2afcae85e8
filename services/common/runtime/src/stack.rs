//! The tower stack in front of every gRPC service and the JSON API.

use std::time::{Duration, Instant};

use axum::{
    BoxError, Router,
    error_handling::HandleErrorLayer,
    extract::Request,
    middleware::{self, Next},
    response::Response,
};
use diptych_article::Failure;
use tower::{ServiceBuilder, limit::GlobalConcurrencyLimitLayer, load_shed::error::Overloaded};
use tracing::{Instrument, field::Empty};

use crate::{metrics, telemetry};

/// What differs between gRPC and HTTP.
#[derive(Clone, Copy)]
pub struct Protocol {
    pub deadline: Duration,
    /// One of a fixed set of names, since it becomes a metric's label.
    pub method: fn(&Request) -> String,
    pub code: fn(&Response) -> String,
    pub refuse: fn(Failure) -> Response,
}

pub fn guard(router: Router, protocol: Protocol, max_in_flight: usize) -> Router {
    let refuse = move |error: BoxError| async move {
        (protocol.refuse)(if error.is::<Overloaded>() {
            Failure::Overloaded
        } else {
            Failure::OutcomeUnknown
        })
    };
    router.layer(
        ServiceBuilder::new()
            // Outermost, so that refusals are traced and counted too.
            .layer(middleware::from_fn(move |request, next| {
                observe(protocol, request, next)
            }))
            .layer(HandleErrorLayer::new(refuse))
            // There is no queue: past the limit a request is refused before any of it runs.
            .load_shed()
            .layer(GlobalConcurrencyLimitLayer::new(max_in_flight))
            // Dropping a handler is safe. What must finish runs in a task of its own.
            .timeout(protocol.deadline),
    )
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
