//! A draft in the real page template, with the styles and the private images that the page then asks for.

use axum::{
    Json, Router,
    extract::{Request, State},
    middleware,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use cookie::{Cookie, SameSite};
use diptych_article::{Failure, media};
use diptych_proto as pb;
use diptych_runtime::{
    Lane,
    auth::is_link,
    client::{Peer, call},
    compute,
};
use diptych_wire::Problem;
use http::{HeaderValue, StatusCode, header};
use serde_json::json;

use super::{
    Backends,
    api::{file, message},
    json::ApiError,
    params::Params,
    session::{as_caller, cookie},
    token_check,
};
use crate::transfer::Kept;

/// Holds a link's token while its page loads images.
const LINK_COOKIE: &str = "diptych_preview";

const PAGE: &str = "/preview/{locale}/{slug}";

fn reading() -> Router<Backends> {
    Router::new()
        .route(PAGE, get(page))
        .route("/media/{name}", get(image))
        .route("/static/{*name}", get(style))
}

pub fn routes() -> Router<Backends> {
    reading().route(PAGE, post(unsaved))
}

/// For outsiders.
pub fn link_routes() -> Router<Backends> {
    reading().layer(middleware::map_request(keep_only_links))
}

/// Takes every other token off the request.
async fn keep_only_links(mut request: Request) -> Request {
    if link_in(&request).is_some_and(|token| !is_link(&token)) {
        *request.uri_mut() = request.uri().path().parse().unwrap_or_default();
    }
    let kept = cookie(request.headers(), LINK_COOKIE)
        .filter(|token| is_link(token))
        .and_then(|token| HeaderValue::try_from(format!("{LINK_COOKIE}={token}")).ok());
    let headers = request.headers_mut();
    headers.remove(header::AUTHORIZATION);
    headers.remove(header::COOKIE);
    headers.extend(kept.map(|cookie| (header::COOKIE, cookie)));
    request
}

fn link_in(request: &Request) -> Option<String> {
    crate::query::parameter(request.uri().query(), "token").map(Into::into)
}

/// The page, and what was found in the draft. `query` is carried to the other languages' previews.
async fn render(
    backends: &Backends,
    publish: Peer,
    locale: usize,
    request: pb::PreviewRequest,
    query: String,
) -> Result<(String, pb::PreviewResponse), Problem> {
    let mut found = call(publish.publish().preview(request)).await?;
    let theme = backends.theme.clone();
    let made = compute(Lane::Editors, move || {
        theme
            .preview(locale, &mut found, &query)
            .map(|html| (html, found))
    })
    .await;
    Ok(made.and_then(|made| made).map_err(Failure::internal)?)
}

fn locale(backends: &Backends, params: &Params) -> Result<usize, Failure> {
    backends
        .theme
        .site
        .place(&params.get("locale"))
        .ok_or(Failure::NotFound("locale"))
}

async fn page(
    State(backends): State<Backends>,
    params: Params,
    request: Request,
) -> Result<Response, ApiError> {
    let locale = locale(&backends, &params)?;
    let slug = params.get("slug");
    let link = link_in(&request);
    let caller = link.as_ref().map_or_else(
        || as_caller(&backends.publish, &request),
        |link| backends.publish.with_token(link),
    );
    let query = link
        .as_ref()
        .map(|link| format!("?token={link}"))
        .unwrap_or_default();
    let made = async {
        let (html, found) = render(
            &backends,
            caller?,
            locale,
            pb::PreviewRequest {
                slug: slug.clone(),
                draft: None,
            },
            query,
        )
        .await?;
        if found.slug == slug {
            Ok((html, found.media_token))
        } else {
            Err(Problem::from(Failure::NotFound("preview")))
        }
    };
    Ok(match made.await {
        Ok((html, media_token)) => {
            let token = Some(media_token).filter(|token| !token.is_empty());
            let set = token.or(link).map(|link| {
                let cookie = Cookie::build((LINK_COOKIE, link))
                    .path("/media")
                    .http_only(true)
                    .same_site(SameSite::Lax);
                [(header::SET_COOKIE, cookie.to_string())]
            });
            (
                set,
                [(
                    header::CONTENT_SECURITY_POLICY,
                    backends.theme.preview_policy.clone(),
                )],
                Html(html),
            )
                .into_response()
        }
        Err(problem) => {
            let shown = match problem.http_status().as_u16() {
                401 | 403 => StatusCode::UNAUTHORIZED,
                500.. => StatusCode::SERVICE_UNAVAILABLE,
                _ => StatusCode::NOT_FOUND,
            };
            (
                problem.http_status(),
                Html(
                    backends
                        .theme
                        .error_page(locale, shown)
                        .map_err(Failure::internal)?,
                ),
            )
                .into_response()
        }
    })
}

async fn unsaved(
    State(backends): State<Backends>,
    params: Params,
    request: Request,
) -> Result<Response, ApiError> {
    let caller = as_caller(&backends.publish, &request)?;
    let locale = locale(&backends, &params)?;
    let slug = params.get("slug");
    let request = pb::PreviewRequest {
        slug,
        ..message(request, token_check::publish(&caller)).await?
    };
    let (html, found) = render(&backends, caller, locale, request, String::new()).await?;
    Ok(
        Json(json!({ "html": html, "violations": found.violations, "warnings": found.warnings }))
            .into_response(),
    )
}

async fn image(State(backends): State<Backends>, request: Request) -> Result<Response, ApiError> {
    let sha256 = media::digest_in(request.uri().path())
        .ok_or(Failure::NotFound("file"))?
        .to_string();
    let link = cookie(request.headers(), LINK_COOKIE)
        .ok_or(Failure::Unauthenticated)
        .and_then(|link| backends.draft.with_token(&link));
    let own = as_caller(&backends.draft, &request);
    // Either cookie may have expired.
    match async { file(own?, sha256.clone()).await }.await {
        Err(_) if link.is_ok() => file(link?, sha256).await,
        answer => answer,
    }
}

async fn style(State(backends): State<Backends>, request: Request) -> Result<Response, ApiError> {
    let page = backends
        .theme
        .asset(request.uri())
        .ok_or(Failure::NotFound("file"))?;
    let answer = crate::public::respond(page, Kept::Elsewhere, request.headers());
    Ok(answer.ok_or(Failure::Overloaded)?.into_response())
}
