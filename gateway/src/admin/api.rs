//! The JSON API. Each route is one RPC, made with the caller's own token: the services decide everything.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use diptych_article::{Failure, Violation, limits};
use diptych_proto as pb;
use diptych_runtime::client::{Peer, call};
use diptych_wire::Problem;
use http::{Method, header};
use hyper::body::Body as _;
use serde::de::DeserializeOwned;

use super::{
    Backends,
    json::{self, ApiError},
    params::Params,
    session::as_caller,
    token_check,
};

use crate::transfer::{self, Kept};

type Answer<T> = Result<Json<T>, ApiError>;

/// A handler for an RPC whose request is the JSON body, or else the query string. The fields that follow
/// come from the path or a header.
macro_rules! rpc {
    ($service:ident . $method:ident ($message:ident) $(, $field:ident)*) => {
        async |State(backends): State<Backends>, _params: Params, request: Request| -> Answer<_> {
            let caller = as_caller(&backends.$service, &request)?;
            $(let $field = rpc!(@$field _params request);)*
            #[allow(unused_mut, reason = "only some routes have fields outside the message")]
            let mut message: pb::$message = message(request, token_check::$service(&caller)).await?;
            $(agree(stringify!($field), &mut message.$field, $field)?;)*
            Ok(Json(call(caller.$service().$method(message)).await?))
        }
    };
    (@state_revision $params:ident $request:ident) => { $params.get("stateRevision").parse().ok() };
    (@idempotency_key $params:ident $request:ident) => { key(&$request) };
    (@$field:ident $params:ident $request:ident) => { $params.get(stringify!($field)) };
}

pub fn routes() -> Router<Backends> {
    let of_an_article = [
        (
            "",
            get(rpc!(draft.get_article(GetArticleRequest), slug))
                .delete(rpc!(draft.delete_draft(DeleteDraftRequest), slug)),
        ),
        (
            "/draft",
            put(rpc!(draft.save_draft(SaveDraftRequest), slug)),
        ),
        (
            "/draft/{locale}",
            put(rpc!(draft.save_edition(SaveEditionRequest), slug, locale)),
        ),
        (
            "/draft/{locale}/current",
            post(rpc!(draft.mark_current(MarkCurrentRequest), slug, locale)),
        ),
        (
            "/check",
            post(rpc!(publish.check_draft(CheckDraftRequest), slug)),
        ),
        ("/diff", get(rpc!(publish.compare(CompareRequest), slug))),
        (
            "/preview",
            post(rpc!(publish.preview(PreviewRequest), slug)),
        ),
        (
            "/preview-link",
            post(rpc!(
                publish.create_preview_link(CreatePreviewLinkRequest),
                slug
            )),
        ),
        (
            "/publish",
            post(rpc!(publish.publish(PublishRequest), slug, idempotency_key)),
        ),
        (
            "/unpublish",
            post(rpc!(
                publish.unpublish(UnpublishRequest),
                slug,
                idempotency_key
            )),
        ),
        (
            "/rollback",
            post(rpc!(
                publish.rollback(RollbackRequest),
                slug,
                idempotency_key
            )),
        ),
        (
            "/rerender",
            post(rpc!(
                publish.rerender(RerenderRequest),
                slug,
                idempotency_key
            )),
        ),
        (
            "/schedule",
            post(rpc!(
                publish.schedule(ScheduleRequest),
                slug,
                idempotency_key
            ))
            .delete(rpc!(publish.cancel_schedule(CancelScheduleRequest), slug)),
        ),
        (
            "/releases",
            get(rpc!(publish.list_releases(ListReleasesRequest), slug)),
        ),
        (
            "/releases/{stateRevision}",
            get(rpc!(
                publish.get_release(GetReleaseRequest),
                slug,
                state_revision
            )),
        ),
        (
            "/releases/{stateRevision}/deliveries",
            get(rpc!(
                publish.list_deliveries(ListDeliveriesRequest),
                slug,
                state_revision
            )),
        ),
        (
            "/releases/{stateRevision}/restore",
            post(rpc!(
                publish.restore_draft(RestoreDraftRequest),
                slug,
                state_revision
            )),
        ),
    ];
    (of_an_article.into_iter())
        .fold(Router::new(), |routes, (path, handler)| {
            routes.route(&format!("/v1/articles/{{slug}}{path}"), handler)
        })
        .route(
            "/v1/articles",
            get(rpc!(draft.list_articles(ListArticlesRequest))),
        )
        .route("/v1/caller", get(rpc!(draft.get_caller(GetCallerRequest))))
        .route(
            "/v1/consumers",
            get(rpc!(publish.list_consumers(ListConsumersRequest))),
        )
        .route(
            "/v1/consumers/{consumer}/redeliver",
            post(rpc!(publish.redeliver(RedeliverRequest), consumer)),
        )
        .route(
            "/v1/locales",
            get(rpc!(draft.list_locales(ListLocalesRequest))),
        )
        .route("/v1/media", post(upload))
        .route("/v1/media/{sha256}", put(upload).get(download))
        .route("/v1/purge", post(rpc!(publish.purge_all(PurgeAllRequest))))
        .route(
            "/v1/schedules",
            get(rpc!(publish.list_schedules(ListSchedulesRequest))),
        )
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

pub async fn message<T: DeserializeOwned>(
    request: Request,
    token_check: impl Future<Output = Result<(), Problem>>,
) -> Result<T, Problem> {
    if request.method().is_safe()
        || request.method() == Method::DELETE && request.body().is_end_stream()
    {
        return Ok(json::query(request.uri().query())?);
    }
    let body =
        json::bytes_after(token_check, request.into_body(), "request", limits::REQUEST).await?;
    Ok(diptych_wire::from_json(&body).map_err(Failure::from)?)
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

async fn upload(
    State(backends): State<Backends>,
    params: Params,
    request: Request,
) -> Answer<pb::UploadMediaResponse> {
    let caller = as_caller(&backends.draft, &request)?;
    let sha256 = params.get("sha256");
    let content = json::bytes_after(
        token_check::draft(&caller),
        request.into_body(),
        "content",
        limits::MEDIA,
    )
    .await?
    .into();
    Ok(Json(
        call(
            caller
                .draft()
                .upload_media(pb::UploadMediaRequest { content, sha256 }),
        )
        .await?,
    ))
}

async fn download(
    State(backends): State<Backends>,
    params: Params,
    request: Request,
) -> Result<Response, ApiError> {
    file(as_caller(&backends.draft, &request)?, params.get("sha256")).await
}

pub async fn file(draft: Peer, sha256: String) -> Result<Response, ApiError> {
    let found = call(
        draft
            .draft()
            .download_media(pb::DownloadMediaRequest { sha256 }),
    )
    .await?;
    let whole = 0..found.content.len();
    let content = transfer::EDITORS.send(&Arc::new(found.content.into()), whole, Kept::Nowhere);
    let media_type = [(
        header::CONTENT_TYPE,
        found.media.unwrap_or_default().media_type,
    )];
    Ok((
        media_type,
        [(header::CONTENT_SECURITY_POLICY, "sandbox")],
        Body::new(content.ok_or(Failure::Overloaded)?),
    )
        .into_response())
}
