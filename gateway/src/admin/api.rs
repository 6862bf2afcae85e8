//! The JSON API. Each route is one RPC, made with the caller's own token: the services decide everything.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, get, on, post, put},
};
use bytes::Bytes;
use diptych_article::{Failure, Violation, limits};
use diptych_proto as pb;
use diptych_runtime::client::{Peer, call, call_long};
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
use crate::{
    openapi,
    page::JSON,
    transfer::{self, Kept},
};

type Answer<T> = Result<Json<T>, ApiError>;

/// One route. The table of them both routes requests and describes them.
pub struct Endpoint {
    pub method: Method,
    pub path: &'static str,
    /// The name of its RPC's request message.
    pub request: &'static str,
    /// The fields of that message that come from the path or a header.
    pub outside: &'static [&'static str],
    pub payload: Payload,
    handler: MethodRouter<Backends>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Payload {
    Json,
    /// The request's body is a file.
    FileIn,
    /// The answer is a file.
    FileOut,
}

/// The endpoint of an RPC whose request is the JSON body, or else the query string. The fields that follow
/// come from the path or a header. A `long` one may take 30 s, and a `launch` also names every member that it refuses.
macro_rules! rpc {
    ($verb:ident $path:literal => $([$kind:ident])? $service:ident . $method:ident ($message:ident) $(, $field:ident)*) => {
        Endpoint {
            method: Method::$verb,
            path: $path,
            request: stringify!($message),
            outside: &[$(stringify!($field)),*],
            payload: Payload::Json,
            handler: on(
                MethodFilter::$verb,
                async |State(backends): State<Backends>, _params: Params, request: Request| -> Answer<_> {
                    let caller = as_caller(rpc!(@role $service backends), &request)?;
                    $(let $field = rpc!(@$field _params request);)*
                    #[allow(unused_mut, reason = "only some routes have fields outside the message")]
                    let mut message: pb::$message = message(request, token_check::$service(&caller)).await?;
                    $(agree(stringify!($field), &mut message.$field, $field)?;)*
                    let mut client = caller.$service();
                    Ok(Json(rpc!(@call $($kind)? => client.$method(message))))
                },
            ),
        }
    };
    (@role publish $backends:ident) => { &$backends.publish };
    (@role $of_draft_role:ident $backends:ident) => { &$backends.draft };
    (@call => $client:ident.$method:ident($message:ident)) => { call($client.$method($message)).await? };
    (@call long => $client:ident.$method:ident($message:ident)) => { call_long($client.$method($message)).await? };
    (@call launch => $client:ident.$method:ident($message:ident)) => {{
        $message.refusal_in_response = true;
        let mut response = call_long($client.$method($message)).await?;
        match response.refusal.take() {
            Some(refusal) => return Err(Problem::from(refusal).into()),
            None => response,
        }
    }};
    (@state_revision $params:ident $request:ident) => { $params.get("stateRevision").parse().ok() };
    (@draft_revision $params:ident $request:ident) => { $params.get("draftRevision").parse().ok() };
    (@idempotency_key $params:ident $request:ident) => { key(&$request) };
    (@$field:ident $params:ident $request:ident) => { $params.get(stringify!($field)) };
}

/// The endpoint of a reader's RPC that editors need. It says what is public, but this listener is for those with a token.
macro_rules! of_reader {
    ($path:literal => $method:ident ($message:ident)) => {
        Endpoint {
            method: Method::GET,
            path: $path,
            request: stringify!($message),
            outside: &[],
            payload: Payload::Json,
            handler: get(
                async |State(mut backends): State<Backends>, request: Request| -> Answer<_> {
                    let caller = as_caller(&backends.draft, &request)?;
                    let message: pb::$message = json::query(request.uri().query())?;
                    token_check::draft(&caller).await?;
                    Ok(Json(call(backends.reader.$method(message)).await?))
                },
            ),
        }
    };
}

fn endpoints() -> Vec<Endpoint> {
    vec![
        rpc!(GET "/v1/articles" => draft.list_articles(ListArticlesRequest)),
        rpc!(GET "/v1/articles/{slug}" => draft.get_article(GetArticleRequest), slug),
        rpc!(DELETE "/v1/articles/{slug}" => draft.delete_draft(DeleteDraftRequest), slug),
        rpc!(PUT "/v1/articles/{slug}/draft" => draft.save_draft(SaveDraftRequest), slug),
        rpc!(PUT "/v1/articles/{slug}/draft/{locale}" => draft.save_edition(SaveEditionRequest), slug, locale),
        rpc!(POST "/v1/articles/{slug}/draft/{locale}/current"
            => draft.mark_current(MarkCurrentRequest), slug, locale),
        rpc!(GET "/v1/articles/{slug}/draft/{locale}/drift" => draft.get_drift(GetDriftRequest), slug, locale),
        rpc!(GET "/v1/articles/{slug}/drafts" => draft.list_drafts(ListDraftsRequest), slug),
        rpc!(GET "/v1/articles/{slug}/drafts/{draftRevision}" => draft.get_draft(GetDraftRequest), slug, draft_revision),
        rpc!(POST "/v1/articles/{slug}/merge" => draft.merge_draft(MergeDraftRequest), slug),
        rpc!(POST "/v1/articles/{slug}/check" => publish.check_draft(CheckDraftRequest), slug),
        rpc!(GET "/v1/articles/{slug}/diff" => publish.compare(CompareRequest), slug),
        rpc!(POST "/v1/articles/{slug}/preview" => publish.preview(PreviewRequest), slug),
        rpc!(POST "/v1/articles/{slug}/preview-link" => publish.create_preview_link(CreatePreviewLinkRequest), slug),
        rpc!(POST "/v1/articles/{slug}/publish" => publish.publish(PublishRequest), slug, idempotency_key),
        rpc!(POST "/v1/articles/{slug}/unpublish" => publish.unpublish(UnpublishRequest), slug, idempotency_key),
        rpc!(POST "/v1/articles/{slug}/rollback" => publish.rollback(RollbackRequest), slug, idempotency_key),
        rpc!(POST "/v1/articles/{slug}/rerender" => publish.rerender(RerenderRequest), slug, idempotency_key),
        rpc!(POST "/v1/articles/{slug}/schedule" => publish.schedule(ScheduleRequest), slug, idempotency_key),
        rpc!(DELETE "/v1/articles/{slug}/schedule" => publish.cancel_schedule(CancelScheduleRequest), slug),
        rpc!(GET "/v1/articles/{slug}/releases" => publish.list_releases(ListReleasesRequest), slug),
        rpc!(GET "/v1/articles/{slug}/releases/{stateRevision}"
            => publish.get_release(GetReleaseRequest), slug, state_revision),
        rpc!(GET "/v1/articles/{slug}/releases/{stateRevision}/deliveries"
            => publish.list_deliveries(ListDeliveriesRequest), slug, state_revision),
        rpc!(POST "/v1/articles/{slug}/releases/{stateRevision}/restore"
            => publish.restore_draft(RestoreDraftRequest), slug, state_revision),
        rpc!(POST "/v1/articles/{slug}/erase" => [long] publish.erase_article(EraseArticleRequest), slug, idempotency_key),
        rpc!(POST "/v1/articles/{slug}/erase/check"
            => [long] publish.check_article_erasure(CheckArticleErasureRequest), slug),
        rpc!(DELETE "/v1/media/{sha256}" => [long] publish.erase_media(EraseMediaRequest), sha256, idempotency_key),
        rpc!(GET "/v1/media/{sha256}/erasure" => publish.check_media_erasure(CheckMediaErasureRequest), sha256),
        rpc!(GET "/v1/erasures" => publish.list_erasures(ListErasuresRequest)),
        rpc!(GET "/v1/launches" => publish.list_launches(ListLaunchesRequest)),
        rpc!(POST "/v1/launches" => [launch] publish.launch(LaunchRequest), idempotency_key),
        rpc!(POST "/v1/launches/check" => [long] publish.check_launch(CheckLaunchRequest)),
        rpc!(POST "/v1/launches/preview-link"
            => [long] publish.create_launch_preview_link(CreateLaunchPreviewLinkRequest)),
        rpc!(GET "/v1/launches/{id}" => publish.get_launch(GetLaunchRequest), id),
        rpc!(DELETE "/v1/launches/{id}" => publish.cancel_launch(CancelLaunchRequest), id),
        rpc!(POST "/v1/launches/{id}/preview-link"
            => [long] publish.create_launch_preview_link(CreateLaunchPreviewLinkRequest), id),
        rpc!(POST "/v1/launches/{id}/rollback"
            => [launch] publish.rollback_launch(RollbackLaunchRequest), id, idempotency_key),
        rpc!(GET "/v1/articles/{slug}/review" => review.get_review(GetReviewRequest), slug),
        rpc!(POST "/v1/articles/{slug}/review" => review.submit_review(SubmitReviewRequest), slug),
        rpc!(POST "/v1/articles/{slug}/review/approve" => review.approve_review(ApproveReviewRequest), slug),
        rpc!(POST "/v1/articles/{slug}/review/reject" => review.reject_review(RejectReviewRequest), slug),
        rpc!(POST "/v1/articles/{slug}/review/comments" => review.add_comment(AddCommentRequest), slug),
        rpc!(GET "/v1/reviews" => review.list_reviews(ListReviewsRequest)),
        rpc!(GET "/v1/audit" => access.list_audit(ListAuditRequest)),
        rpc!(GET "/v1/preview-links" => access.list_preview_links(ListPreviewLinksRequest)),
        rpc!(DELETE "/v1/preview-links/{id}" => access.revoke_preview_link(RevokePreviewLinkRequest), id),
        rpc!(GET "/v1/sessions" => access.list_sessions(ListSessionsRequest)),
        rpc!(POST "/v1/sessions/end" => access.end_sessions(EndSessionsRequest)),
        rpc!(GET "/v1/caller" => draft.get_caller(GetCallerRequest)),
        rpc!(GET "/v1/consumers" => publish.list_consumers(ListConsumersRequest)),
        rpc!(POST "/v1/consumers/{consumer}/redeliver" => publish.redeliver(RedeliverRequest), consumer),
        rpc!(GET "/v1/locales" => draft.list_locales(ListLocalesRequest)),
        rpc!(GET "/v1/media" => draft.list_media(ListMediaRequest)),
        rpc!(POST "/v1/purge" => publish.purge_all(PurgeAllRequest)),
        rpc!(GET "/v1/schedules" => publish.list_schedules(ListSchedulesRequest)),
        of_reader!("/v1/tags" => list_tags(ListTagsRequest)),
        of_reader!("/v1/topics" => list_topics(ListTopicsRequest)),
        Endpoint {
            method: Method::POST,
            path: "/v1/media",
            request: "UploadMediaRequest",
            outside: &[],
            payload: Payload::FileIn,
            handler: post(upload),
        },
        Endpoint {
            method: Method::PUT,
            path: "/v1/media/{sha256}",
            request: "UploadMediaRequest",
            outside: &["sha256"],
            payload: Payload::FileIn,
            handler: put(upload),
        },
        Endpoint {
            method: Method::GET,
            path: "/v1/media/{sha256}",
            request: "DownloadMediaRequest",
            outside: &["sha256"],
            payload: Payload::FileOut,
            handler: get(download),
        },
    ]
}

pub fn routes() -> anyhow::Result<Router<Backends>> {
    let endpoints = endpoints();
    let description = Bytes::from(openapi::admin::describe(&endpoints)?.to_string());
    let describe = get(async || ([(header::CONTENT_TYPE, JSON)], description));
    let routes = Router::new().route("/v1/openapi.json", describe);
    Ok(endpoints.into_iter().fold(routes, |routes, endpoint| {
        routes.route(endpoint.path, endpoint.handler)
    }))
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
    let name = crate::query::parameter(request.uri().query(), "name")
        .unwrap_or_default()
        .into();
    let content = json::bytes_after(
        token_check::draft(&caller),
        request.into_body(),
        "content",
        limits::MEDIA,
    )
    .await?
    .into();
    Ok(Json(
        call(caller.draft().upload_media(pb::UploadMediaRequest {
            content,
            sha256,
            name,
        }))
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
