//! Whose request this is: a bearer token's, or that of the session in a cookie.
//!
//! Other sites cannot make the cookie act. It is `SameSite`, but a neighbouring host or port is the same site.
//! So a write also needs a header, which no form can send, and no script from another origin either, since
//! this listener grants no CORS.

use std::time::Duration;

use axum::{
    Json, Router,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::post,
};
use cookie::{Cookie, CookieBuilder, SameSite};
use diptych_article::{Failure, limits};
use diptych_proto as pb;
use diptych_runtime::{
    auth::{bearer, is_session},
    client::{Peer, call},
};
use http::{HeaderMap, header};
use serde::Deserialize;
use serde_json::json;

use super::{
    Backends,
    json::{self, ApiError},
};

pub const PATH: &str = "/console/session";
const COOKIE: &str = "diptych_session";
const CONSOLE_HEADER: &str = "diptych-console";

pub fn routes() -> Router<Backends> {
    Router::new().route(PATH, post(sign_in).delete(sign_out))
}

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lists = headers
        .get_all(header::COOKIE)
        .into_iter()
        .filter_map(|list| str::from_utf8(list.as_bytes()).ok());
    let mut cookies = lists.flat_map(Cookie::split_parse).flatten();
    cookies
        .find(|cookie| cookie.name() == name)
        .map(|cookie| cookie.value().into())
}

fn from_console(headers: &HeaderMap) -> Result<(), Failure> {
    let is_own_origin = headers
        .get("sec-fetch-site")
        .is_none_or(|site| site == "same-origin");
    (is_own_origin && headers.contains_key(CONSOLE_HEADER))
        .then_some(())
        .ok_or(Failure::Unauthenticated)
}

pub fn as_caller(peer: &Peer, request: &Request) -> Result<Peer, Failure> {
    let headers = request.headers();
    let token = match headers.get(header::AUTHORIZATION) {
        Some(header) => header.to_str().ok().and_then(bearer).map(str::to_owned),
        None if request.method().is_safe() => cookie(headers, COOKIE),
        None => from_console(headers).map(|()| cookie(headers, COOKIE))?,
    };
    peer.with_token(&token.ok_or(Failure::Unauthenticated)?)
}

fn guarded(cookie: CookieBuilder<'_>) -> String {
    cookie
        .path("/")
        .http_only(true)
        .same_site(SameSite::Strict)
        .to_string()
}

pub fn new_cookie(token: String, is_https: bool) -> String {
    guarded(Cookie::build((COOKIE, token)).secure(is_https))
}

fn set_cookie(cookie: String) -> Response {
    ([(header::SET_COOKIE, cookie)], Json(json!({}))).into_response()
}

async fn sign_in(State(backends): State<Backends>, request: Request) -> Result<Response, ApiError> {
    #[derive(Deserialize)]
    struct SignIn {
        token: String,
    }
    from_console(request.headers())?;
    // TLS ends before the gateway, but the browser says how it got here.
    let is_https = request
        .headers()
        .get(header::ORIGIN)
        .is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    // The token is in the body, so until that has arrived the caller is a stranger.
    let body = tokio::time::timeout(
        Duration::from_secs(2),
        json::bytes(request.into_body(), "token", limits::URL),
    );
    let body = body.await.map_err(|_| Failure::Unauthenticated)??;
    let SignIn { token } = serde_json::from_slice(&body).map_err(|_| Failure::Unauthenticated)?;
    let session = call(
        backends
            .draft
            .with_token(&token)?
            .draft()
            .create_session(pb::CreateSessionRequest {}),
    )
    .await?;
    Ok(set_cookie(new_cookie(session.token, is_https)))
}

/// If the session cannot be ended the cookie stays, so that nobody takes it for ended.
async fn sign_out(
    State(backends): State<Backends>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    from_console(&headers)?;
    // Only a stored session can be ended, and a service of format 1 has none.
    let session = cookie(&headers, COOKIE).filter(|token| is_session(token));
    if let Some(draft) = session.and_then(|token| backends.draft.with_token(&token).ok()) {
        match call(draft.access().sign_out(pb::SignOutRequest {})).await {
            Err(problem) if problem.code != tonic::Code::Unauthenticated => {
                return Err(problem.into());
            }
            _ => {}
        }
    }
    Ok(set_cookie(guarded(Cookie::build(COOKIE).removal())))
}
