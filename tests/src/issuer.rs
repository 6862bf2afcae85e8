//! An issuer that signs whatever a test likes, which no real one would.

use std::{
    process::Command,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    routing::{any, get},
};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::serve;

pub struct SigningKey {
    id: String,
    algorithm: Algorithm,
    key: EncodingKey,
}

impl SigningKey {
    pub fn new(id: &str) -> Self {
        let script = "openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 | openssl pkcs8 -topk8 -nocrypt -outform DER";
        let made = Command::new("sh").args(["-c", script]).output().unwrap();
        Self {
            id: id.into(),
            algorithm: Algorithm::ES256,
            key: EncodingKey::from_ec_der(&made.stdout),
        }
    }

    /// For HS256.
    pub fn shared(id: &str, secret: &[u8]) -> Self {
        Self {
            id: id.into(),
            algorithm: Algorithm::HS256,
            key: EncodingKey::from_secret(secret).unwrap(),
        }
    }

    pub fn listed(&self) -> Value {
        let mut listed = json!(Jwk::from_encoding_key(&self.key, self.algorithm).unwrap());
        listed["kid"] = json!(self.id);
        listed
    }

    pub fn sign(&self, claims: &Value) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(self.id.clone());
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }
}

pub struct MockIssuer {
    pub url: String,
    /// Everything that it answers, whatever is asked: its metadata, its keys and an ID token.
    answer: Arc<Mutex<Value>>,
    server: AbortOnDropHandle<()>,
}

impl MockIssuer {
    pub async fn start(keys: &[&SigningKey]) -> Self {
        let answer = Arc::new(Mutex::new(Value::Null));
        let shared = answer.clone();
        let reply = move || async move { Json(shared.lock().unwrap().clone()) };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(reply.clone()))
            .route("/all", any(reply));
        let (url, server) = serve(routes).await;
        let all = format!("{url}/all");
        *answer.lock().unwrap() = json!({ "issuer": url, "jwks_uri": all, "authorization_endpoint": all, "token_endpoint": all });
        let issuer = Self {
            url,
            answer,
            server,
        };
        issuer.list(keys);
        issuer
    }

    pub fn list(&self, keys: &[&SigningKey]) {
        self.answer.lock().unwrap()["keys"] = keys.iter().map(|key| key.listed()).collect();
    }

    pub fn answer_codes_with(&self, id_token: &str) {
        self.answer.lock().unwrap()["id_token"] = id_token.into();
    }

    /// Connections that are open get nothing of use either.
    pub fn go_down(&self) {
        self.server.abort();
        *self.answer.lock().unwrap() = Value::Null;
    }

    /// Good for ten minutes.
    pub fn claims(&self, audience: &str, subject: &str) -> Value {
        let expires = jiff::Timestamp::now().as_second() + 600;
        json!({ "iss": self.url, "aud": audience, "sub": subject, "exp": expires })
    }
}
