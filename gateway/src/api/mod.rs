//! The JSON API. Each route is one RPC, made with the caller's own token: the services decide everything.

mod json;

use std::time::Duration;

use axum::{
    Json, Router,
    extract::{MatchedPath, Request, State},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use diptych_article::{Failure, Violation, limits};
use diptych_proto as pb;
use diptych_runtime::{
    auth::bearer,
    client::{Peer, call},
    stack::{self, Protocol},
};
use http::{HeaderValue, header};
use serde::de::DeserializeOwned;

use self::json::Refusal;

const HTTP: Protocol = Protocol {
    // Longer than a call may take, because a body has to arrive first.
    deadline: Duration::from_secs(60),
    method: |request| request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).into(),
    code: |response| response.status().as_str().into(),
    refuse: |failure| Refusal::from(failure).into_response(),
};

#[derive(Clone)]
pub struct Backends {
    pub draft: Peer,
    pub publish: Peer,
}

type Answer<T> = Result<Json<T>, Refusal>;

/// A handler for an RPC whose request is the JSON body, or the query string of a GET.
macro_rules! rpc {
    ($service:ident . $method:ident ($message:ty) $(, $field:ident = $from:expr)*) => {
        async |State(backends): State<Backends>, request: Request| -> Answer<_> {
            let mut client = as_caller(&backends.$service, &request)?.$service();
            $(let $field = $from(&request);)*
            #[allow(unused_mut, reason = "only some routes have fields outside the message")]
            let mut message: $message = message(request).await?;
            $(agree(stringify!($field), &mut message.$field, $field)?;)*
            Ok(Json(call(client.$method(message)).await?))
        }
    };
}

/// Without backends, as in a gateway that only serves pages, every route is a 404.
pub fn routes(backends: Option<Backends>, max_in_flight: usize) -> Router {
    let routes = Router::new()
        .route("/v1/articles", get(rpc!(draft.list_articles(pb::ListArticlesRequest))))
        .route("/v1/articles/{slug}", get(rpc!(draft.get_article(pb::GetArticleRequest), slug = name)))
        .route("/v1/articles/{slug}/draft", put(rpc!(draft.save_draft(pb::SaveDraftRequest), slug = name)))
        .route(
            "/v1/articles/{slug}/check",
            post(rpc!(publish.check_draft(pb::CheckDraftRequest), slug = name)),
        )
        .route(
            "/v1/articles/{slug}/publish",
            post(rpc!(publish.publish(pb::PublishRequest), slug = name, idempotency_key = key)),
        )
        .route(
            "/v1/articles/{slug}/unpublish",
            post(rpc!(publish.unpublish(pb::UnpublishRequest), slug = name, idempotency_key = key)),
        )
        .route(
            "/v1/articles/{slug}/releases",
            get(rpc!(publish.list_releases(pb::ListReleasesRequest), slug = name)),
        )
        .route(
            "/v1/articles/{slug}/releases/{stateRevision}",
            get(rpc!(publish.get_release(pb::GetReleaseRequest), slug = name, state_revision = number)),
        )
        .route("/v1/consumers", get(rpc!(publish.list_consumers(pb::ListConsumersRequest))))
        .route(
            "/v1/consumers/{consumer}/redeliver",
            post(rpc!(publish.redeliver(pb::RedeliverRequest), consumer = name)),
        )
        .route("/v1/purge", post(rpc!(publish.purge_all(pb::PurgeAllRequest))))
        .route("/v1/locales", get(rpc!(draft.list_locales(pb::ListLocalesRequest))))
        .route("/v1/media", post(upload))
        .route("/v1/media/{sha256}", put(upload).get(download));
    let routes = backends.map(|backends| routes.with_state(backends)).unwrap_or_default();
    let routes = routes.fallback(async || Refusal::from(Failure::NotFound("route")));
    stack::guard(routes, HTTP, max_in_flight).layer(axum::middleware::map_response(private))
}

async fn private(mut response: Response) -> Response {
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn as_caller(peer: &Peer, request: &Request) -> Result<Peer, Failure> {
    let header = request.headers().get(header::AUTHORIZATION).and_then(|header| header.to_str().ok());
    peer.with_token(header.and_then(bearer).ok_or(Failure::Unauthenticated)?)
}

/// The path's segment after `/v1/<collection>/`. The service checks it.
fn name(request: &Request) -> String {
    let segment = request.uri().path().split('/').nth(3).unwrap_or_default();
    percent_encoding::percent_decode_str(segment).decode_utf8_lossy().into()
}

/// The path's last segment.
fn number(request: &Request) -> Option<u32> {
    request.uri().path().rsplit('/').next()?.parse().ok()
}

/// `Idempotency-Key`, bare or as a quoted string.
fn key(request: &Request) -> String {
    let header = request
        .headers()
        .get("idempotency-key")
        .map(|header| String::from_utf8_lossy(header.as_bytes()))
        .unwrap_or_default();
    serde_json::from_str(&header).unwrap_or_else(|_| header.into())
}

async fn message<T: DeserializeOwned>(request: Request) -> Result<T, Failure> {
    if request.method().is_safe() {
        return json::query(request.uri().query());
    }
    Ok(diptych_wire::from_json(&json::bytes(request.into_body(), "request", limits::REQUEST).await?)?)
}

/// The body may repeat what the path or a header says, but not contradict it.
fn agree<T: Default + PartialEq>(field: &str, in_body: &mut T, outside: T) -> Result<(), Failure> {
    if *in_body == T::default() {
        *in_body = outside;
    } else if outside != T::default() && outside != *in_body {
        return Err(Violation::new(
            field,
            "mismatch",
            "in the body differs from the one in the path or header",
        )
        .into());
    }
    Ok(())
}

async fn upload(State(backends): State<Backends>, request: Request) -> Answer<pb::UploadMediaResponse> {
    let (mut client, sha256) = (as_caller(&backends.draft, &request)?.draft(), name(&request));
    let content = json::bytes(request.into_body(), "content", limits::MEDIA).await?.into();
    Ok(Json(call(client.upload_media(pb::UploadMediaRequest { content, sha256 })).await?))
}

async fn download(State(backends): State<Backends>, request: Request) -> Result<Response, Refusal> {
    let (mut client, sha256) = (as_caller(&backends.draft, &request)?.draft(), name(&request));
    let found = call(client.download_media(pb::DownloadMediaRequest { sha256 })).await?;
    let media_type = [(header::CONTENT_TYPE, found.media.unwrap_or_default().media_type)];
    Ok((media_type, [(header::CONTENT_SECURITY_POLICY, "sandbox")], found.content).into_response())
}
