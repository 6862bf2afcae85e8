//! Signing in through an OpenID Connect provider: the code flow, with PKCE.
//!
//! The browser keeps the attempt in a cookie, so any replica can finish it. The gateway only fetches the ID token;
//! the draft role checks it, and decides who gets what.

use anyhow::Context;
use axum::{
    Json, Router,
    extract::{Request, State},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::get,
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use cookie::{Cookie, SameSite, time::Duration};
use diptych_article::{Digest, Failure, Violation};
use diptych_proto as pb;
use diptych_runtime::{
    auth::{
        discovery::{self, Provider, Refused},
        random_secret,
    },
    client::call,
    settings::{Secret, ServerSettings},
};
use http::{HeaderMap, StatusCode, header, request::Parts};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use url::{Url, form_urlencoded};

use super::{Backends, json::ApiError, session};
use crate::query::parameter;

const WAYS: &str = "/console/sign-in/ways";
const START: &str = "/console/sign-in";
const CALLBACK: &str = "/console/callback";
pub const PATHS: [&str; 3] = [WAYS, START, CALLBACK];
const COOKIE: &str = "diptych_sign_in";
const CONSOLE: &str = "/console/";

/// The console, as a client of the provider.
pub struct OidcClient {
    provider: Provider,
    id: String,
    secret: Option<Secret>,
    scopes: String,
    origin: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    state: String,
    nonce_secret: String,
    verifier: String,
    return_to: String,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    #[serde(default)]
    access_token: String,
}

/// Why a sign-in failed. The console has a sentence for each.
enum Refusal {
    /// It was begun in another browser, or too long ago.
    Stale,
    /// The provider said no, or its answer does not hold.
    Denied,
    NoAccess,
    Unavailable,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, code) = match self {
            Self::Stale => (StatusCode::BAD_REQUEST, "stale"),
            Self::Denied => (StatusCode::UNAUTHORIZED, "denied"),
            Self::NoAccess => (StatusCode::FORBIDDEN, "noAccess"),
            Self::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        };
        let to_console = [(header::REFRESH, format!("0; url={CONSOLE}?refused={code}"))];
        (status, to_console, format!("The sign-in failed: {code}")).into_response()
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        tracing::warn!("the sign-in provider failed: {error:#}");
        if error.is::<Refused>() {
            Self::Denied
        } else {
            Self::Unavailable
        }
    }
}

impl OidcClient {
    pub fn of(settings: &ServerSettings) -> anyhow::Result<Option<Self>> {
        let (Some(issuer), Some(id)) = (&settings.oidc_issuer, &settings.oidc_client_id) else {
            return Ok(None);
        };
        let more = settings
            .oidc_scopes
            .iter()
            .flat_map(|scopes| scopes.split_whitespace());
        let scopes = ["openid"]
            .into_iter()
            .chain(more.filter(|scope| *scope != "openid"));
        Ok(Some(Self {
            provider: Provider::new(issuer)?,
            id: id.clone(),
            secret: settings.oidc_client_secret.clone(),
            scopes: Vec::from_iter(scopes).join(" "),
            origin: settings
                .admin_url
                .as_ref()
                .map(|url| url.origin().ascii_serialization()),
        }))
    }

    /// A forged host gains nothing: the provider sends people only to an address that is registered.
    fn callback(&self, headers: &HeaderMap) -> String {
        let host = headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok());
        match &self.origin {
            Some(origin) => format!("{origin}{CALLBACK}"),
            None => format!("http://{}{CALLBACK}", host.unwrap_or_default()),
        }
    }

    fn is_https(&self) -> bool {
        self.origin
            .as_ref()
            .is_some_and(|origin| origin.starts_with("https:"))
    }

    /// `Lax`, because the browser comes back from another site.
    fn cookie(&self, value: String, lifetime: Duration) -> String {
        let cookie = Cookie::build((COOKIE, value))
            .path(CALLBACK)
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.is_https())
            .max_age(lifetime);
        cookie.to_string()
    }

    async fn authorization_url(&self, attempt: &Attempt, request: &Parts) -> anyhow::Result<Url> {
        let endpoint = self.provider.metadata().await?.authorization_endpoint;
        let mut url = Url::parse(&endpoint.context("it has no authorization endpoint")?)?;
        let challenge = URL_SAFE_NO_PAD.encode(Sha256::digest(&attempt.verifier));
        let is_anew = parameter(request.uri.query(), "anew").is_some();
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &self.id)
            .append_pair("redirect_uri", &self.callback(&request.headers))
            .append_pair("scope", &self.scopes)
            .append_pair("state", &attempt.state)
            .append_pair(
                "nonce",
                Digest::of(attempt.nonce_secret.as_bytes()).as_str(),
            )
            .append_pair("code_challenge", &challenge)
            .append_pair("code_challenge_method", "S256")
            .extend_pairs(is_anew.then_some(("prompt", "login")));
        Ok(url)
    }

    async fn redeem(
        &self,
        code: &str,
        attempt: &Attempt,
        headers: &HeaderMap,
    ) -> anyhow::Result<Tokens> {
        let metadata = self.provider.metadata().await?;
        let methods = metadata.token_endpoint_auth_methods_supported;
        let takes_basic =
            methods.is_empty() || methods.iter().any(|method| method == "client_secret_basic");
        let endpoint = metadata
            .token_endpoint
            .context("it has no token endpoint")?;
        let mut request = self.provider.http.post(endpoint);
        let callback = self.callback(headers);
        let mut fields = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &callback),
            ("code_verifier", &attempt.verifier),
        ];
        let encoded =
            |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        match self.secret.as_ref().map(Secret::reveal) {
            Some(secret) if takes_basic => {
                request = request.basic_auth(encoded(&self.id), Some(encoded(secret)))
            }
            Some(secret) => fields.extend([("client_id", &*self.id), ("client_secret", secret)]),
            None => fields.push(("client_id", &self.id)),
        }
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        let request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        discovery::answer(request.body(form)).await
    }
}

/// The console itself, on one of its screens.
fn is_a_screen(address: &str) -> bool {
    const MAX_LENGTH: usize = 1024;
    let screen = address.strip_prefix(CONSOLE);
    screen.is_some_and(|screen| screen.is_empty() || screen.starts_with('#'))
        && address.len() <= MAX_LENGTH
        && address.bytes().all(|byte| byte.is_ascii_graphic())
}

pub fn routes() -> Router<Backends> {
    let ways = async |State(backends): State<Backends>| {
        Json(json!({ "provider": backends.oidc.is_some() }))
    };
    Router::new()
        .route(WAYS, get(ways))
        .route(START, get(start))
        .route(CALLBACK, get(finish))
}

async fn start(State(backends): State<Backends>, request: Request) -> Result<Response, ApiError> {
    let (request, _) = request.into_parts();
    let client = backends.oidc.ok_or(Failure::NotFound("provider"))?;
    let return_to = parameter(request.uri.query(), "return").unwrap_or(CONSOLE.into());
    if !is_a_screen(&return_to) {
        let wrong = Violation::new(
            "return",
            "malformed",
            "must be a screen of the console, like /console/#/media",
        );
        return Err(Failure::from(wrong).into());
    }
    let attempt = Attempt {
        state: random_secret(),
        nonce_secret: random_secret(),
        verifier: random_secret(),
        return_to: return_to.into(),
    };
    let kept = URL_SAFE_NO_PAD.encode(json!(attempt).to_string());
    let cookie = [(
        header::SET_COOKIE,
        client.cookie(kept, Duration::minutes(15)),
    )];
    Ok(match client.authorization_url(&attempt, &request).await {
        Ok(url) => (cookie, Redirect::to(url.as_str())).into_response(),
        Err(error) => Refusal::from(error).into_response(),
    })
}

async fn finish(State(backends): State<Backends>, request: Request) -> Result<Response, Refusal> {
    let (request, _) = request.into_parts();
    let answered = |name| parameter(request.uri.query(), name);
    let client = backends.oidc.as_ref().ok_or(Refusal::Stale)?;
    let attempt = session::cookie(&request.headers, COOKIE)
        .and_then(|kept| {
            serde_json::from_slice::<Attempt>(&URL_SAFE_NO_PAD.decode(kept).ok()?).ok()
        })
        .filter(|attempt| {
            answered("state").as_deref() == Some(&attempt.state) && is_a_screen(&attempt.return_to)
        })
        .ok_or(Refusal::Stale)?;
    if let Some(error) = answered("error") {
        tracing::warn!(
            error = format!("{error:.64}"),
            "the provider refused a sign-in"
        );
    }
    let is_from_another = answered("iss").is_some_and(|issuer| issuer != client.provider.issuer);
    let code = answered("code")
        .filter(|_| !is_from_another)
        .ok_or(Refusal::Denied)?;
    let tokens = client.redeem(&code, &attempt, &request.headers).await?;
    let draft = backends
        .draft
        .with_token(&tokens.id_token)
        .map_err(|_| Refusal::Denied)?;
    let asked = pb::SignInRequest {
        nonce_secret: attempt.nonce_secret,
        access_token: tokens.access_token,
    };
    let begun = call(draft.access().sign_in(asked))
        .await
        .map_err(|problem| {
            tracing::warn!(%problem, "a sign-in failed");
            match problem.http_status() {
                StatusCode::UNAUTHORIZED => Refusal::Denied,
                StatusCode::FORBIDDEN => Refusal::NoAccess,
                _ => Refusal::Unavailable,
            }
        })?;
    let cookies = AppendHeaders([
        (
            header::SET_COOKIE,
            session::new_cookie(begun.token, client.is_https()),
        ),
        (
            header::SET_COOKIE,
            client.cookie(String::new(), Duration::ZERO),
        ),
    ]);
    Ok((cookies, Redirect::to(&attempt.return_to)).into_response())
}
