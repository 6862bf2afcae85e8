//! The admin listener: the JSON API, the console and previews. Nothing here is cached or indexed.

mod api;
mod console;
mod json;
mod params;
mod preview;
mod session;
mod sign_in;
mod token_check;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::MatchedPath,
    response::{IntoResponse, Response},
};
use diptych_article::Failure;
use diptych_runtime::{
    Lane,
    client::{Peer, ReaderClient},
    stack::{self, Protocol},
};
use http::HeaderValue;

pub(crate) use self::api::{Endpoint, Payload};
use self::json::ApiError;
pub use self::sign_in::OidcClient;
use crate::Theme;

const HTTP: Protocol = Protocol {
    // Longer than a call may take, because a body has to arrive first.
    deadline: |_| Duration::from_secs(60),
    method: |request| {
        request
            .extensions()
            .get::<MatchedPath>()
            .map_or("unknown", MatchedPath::as_str)
            .into()
    },
    // Signing in needs no token, so it must not take the places of those who have one.
    lane: |request| {
        let path = request.uri().path();
        if path == session::PATH || sign_in::PATHS.contains(&path) {
            Lane::Public
        } else {
            Lane::Editors
        }
    },
    code: |response| response.status().as_str().into(),
    refuse: |failure| ApiError::from(failure).into_response(),
};

/// Authors may embed images from anywhere, and a preview shows them.
const POLICY: &str = "default-src 'self'; img-src * data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

#[derive(Clone)]
pub struct Backends {
    pub draft: Peer,
    pub publish: Peer,
    pub reader: ReaderClient,
    pub theme: Arc<Theme>,
    pub oidc: Option<Arc<OidcClient>>,
}

/// The admin listener's routes. Without backends, as in a gateway that only serves pages, each is a
/// 404.
pub fn routes(backends: Option<Backends>, max_in_flight: usize) -> anyhow::Result<Router> {
    Ok(guarded(every_route()?, backends, max_in_flight))
}

pub fn every_route() -> anyhow::Result<Router<Backends>> {
    Ok(api::routes()?
        .merge(session::routes())
        .merge(sign_in::routes())
        .merge(console::routes())
        .merge(preview::routes()))
}

/// The preview listener's routes. No token opens more there than a link does.
pub fn link_routes(backends: Option<Backends>, max_in_flight: usize) -> Router {
    guarded(preview::link_routes(), backends, max_in_flight)
}

fn guarded(routes: Router<Backends>, backends: Option<Backends>, max_in_flight: usize) -> Router {
    let routes = backends
        .map(|backends| routes.with_state(backends))
        .unwrap_or_default();
    let routes = routes.fallback(async || ApiError::from(Failure::NotFound("route")));
    stack::guard(routes, HTTP, max_in_flight).layer(axum::middleware::map_response(private))
}

async fn private(mut response: Response) -> Response {
    for (name, value) in [
        ("cache-control", crate::caching::NEVER),
        ("content-security-policy", POLICY),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-robots-tag", "noindex"),
    ] {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
