//! Checks one issuer's JWTs against its public keys. The keys are kept, so the issuer may be down.

use std::{
    path::PathBuf,
    sync::{Arc, PoisonError, RwLock},
    time::{Duration, Instant},
};

use anyhow::Context;
use diptych_article::{Actor, Failure};
use jiff::Timestamp;
use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Header, Validation,
    jwk::{Jwk, PublicKeyUse},
};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

use super::discovery::{self, Provider, TIMEOUT};

/// A key that the issuer has withdrawn is trusted for at most this much longer, if the issuer can be reached.
const REFRESH_EVERY: Duration = Duration::from_secs(300);
/// Anyone can name an unknown key, so that makes the issuer be asked at most this often.
const ASK_AT_MOST_EVERY: Duration = Duration::from_secs(1);
/// How far the issuer's clock may be ahead.
const CLOCK_SKEW_SECONDS: u64 = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The ID tokens of people who sign in to the console.
    SignIn,
    /// What a service or a CI job presents in place of a static token.
    Workload,
}

pub struct Issuer {
    pub(super) provider: Provider,
    audience: String,
    pub(super) purpose: Purpose,
    /// In place of discovery.
    keys_file: Option<PathBuf>,
    known: RwLock<Option<Arc<Known>>>,
    last_asked: Mutex<Option<Instant>>,
}

struct Known {
    keys: Vec<Key>,
    userinfo: Option<String>,
}

struct Key {
    id: Option<String>,
    /// If the issuer has tied it to one.
    algorithm: Option<Value>,
    key: DecodingKey,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

#[derive(Clone)]
pub(super) struct Verified {
    pub subject: String,
    pub expires: Timestamp,
    pub payload: Value,
}

impl Key {
    /// `None` for one that is not a public key for signatures. Whoever knows a shared secret could sign with it.
    fn of(listed: Value) -> Option<Self> {
        let algorithm = listed.get("alg").cloned();
        let jwk: Jwk = serde_json::from_value(listed).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        let is_for_signatures = matches!(
            jwk.common.public_key_use,
            None | Some(PublicKeyUse::Signature)
        );
        (is_for_signatures && key.family() != AlgorithmFamily::Hmac).then_some(Self {
            id: jwk.common.key_id,
            algorithm,
            key,
        })
    }

    fn is_named_by(&self, header: &Header) -> bool {
        header.kid.is_none() || header.kid == self.id
    }

    fn fits(&self, header: &Header) -> bool {
        let is_its_algorithm = |own: &Value| *own == serde_json::json!(header.alg);
        self.is_named_by(header)
            && self.key.family() == header.alg.family()
            && self.algorithm.as_ref().is_none_or(is_its_algorithm)
    }
}

impl Issuer {
    pub fn new(
        issuer: &str,
        audience: &str,
        purpose: Purpose,
        keys_file: Option<PathBuf>,
    ) -> anyhow::Result<Self> {
        anyhow::ensure!(
            !audience.is_empty(),
            "the issuer \"{issuer}\" needs an audience"
        );
        Ok(Self {
            provider: Provider::new(issuer)?,
            audience: audience.into(),
            purpose,
            keys_file,
            known: RwLock::default(),
            last_asked: Mutex::default(),
        })
    }

    pub fn url(&self) -> &str {
        &self.provider.issuer
    }

    pub fn audience(&self) -> &str {
        &self.audience
    }

    /// Whether the payload, which nobody has checked yet, says that it is from this issuer and for us.
    pub(super) fn is_named_by(&self, payload: &Value) -> bool {
        let audiences = payload["aud"]
            .as_array()
            .map_or(std::slice::from_ref(&payload["aud"]), Vec::as_slice);
        payload["iss"] == self.url() && audiences.iter().any(|one| *one == self.audience)
    }

    fn known(&self) -> Option<Arc<Known>> {
        self.known
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Fetches the keys. After a failure they stay as they were.
    pub async fn refresh(&self) -> anyhow::Result<()> {
        let (set, userinfo): (KeySet, _) = match &self.keys_file {
            Some(path) => {
                let text =
                    std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
                (
                    serde_json::from_str(text.trim_start_matches('\u{feff}'))?,
                    None,
                )
            }
            None => {
                let metadata = self.provider.metadata().await?;
                let set = discovery::answer(self.provider.http.get(metadata.jwks_uri)).await?;
                (set, metadata.userinfo_endpoint)
            }
        };
        let keys = set.keys.into_iter().filter_map(Key::of).collect();
        *self.known.write().unwrap_or_else(PoisonError::into_inner) =
            Some(Arc::new(Known { keys, userinfo }));
        Ok(())
    }

    /// One at a time. Whoever has waited for another's turn uses what that found.
    async fn refresh_unless_recent(&self) {
        let mut last_asked = self.last_asked.lock().await;
        if last_asked.is_some_and(|then| then.elapsed() < ASK_AT_MOST_EVERY) {
            return;
        }
        *last_asked = Some(Instant::now());
        let refreshed = tokio::time::timeout(TIMEOUT, self.refresh()).await;
        if let Err(error) = refreshed.map_err(Into::into).flatten() {
            tracing::warn!(issuer = self.url(), "the keys stay as they were: {error:#}");
        }
        *last_asked = Some(Instant::now());
    }

    /// Never ends.
    pub(super) async fn keep_current(&self) {
        loop {
            self.refresh_unless_recent().await;
            let pause = self.known().map_or(REFRESH_EVERY / 30, |_| REFRESH_EVERY);
            tokio::time::sleep(pause).await;
        }
    }

    pub(super) async fn verify(&self, token: &str) -> Result<Verified, Failure> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| Failure::Unauthenticated)?;
        let has_its_key = |known: Arc<Known>| known.keys.iter().any(|key| key.is_named_by(&header));
        if !self.known().is_some_and(has_its_key) {
            self.refresh_unless_recent().await;
        }
        let known = self.known().ok_or(Failure::IssuerUnavailable)?;
        let mut rules = Validation::new(header.alg);
        rules.set_issuer(&[self.url()]);
        rules.set_audience(&[&self.audience]);
        rules.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        rules.validate_nbf = true;
        rules.leeway = CLOCK_SKEW_SECONDS;
        let mut keys = known.keys.iter().filter(|key| key.fits(&header));
        let decoded = keys.find_map(|key| jsonwebtoken::decode(token, &key.key, &rules).ok());
        decoded
            .and_then(|decoded| self.accept(decoded.claims))
            .ok_or(Failure::Unauthenticated)
    }

    fn accept(&self, payload: Value) -> Option<Verified> {
        const MAX_SUBJECT: usize = 512;
        let subject = payload["sub"].as_str()?.to_owned();
        let expires = Timestamp::from_second(payload["exp"].as_f64()? as i64).ok()?;
        let was_issued_to_another = self.purpose == Purpose::SignIn
            && payload
                .get("azp")
                .is_some_and(|party| *party != self.audience);
        let is_good = (1..=MAX_SUBJECT).contains(&subject.len())
            && expires > Timestamp::now()
            && !was_issued_to_another;
        is_good.then_some(Verified {
            subject,
            expires,
            payload,
        })
    }

    /// Adds what only the provider's userinfo endpoint says. Without it, the ID token's claims are all there is.
    pub(super) async fn add_userinfo(&self, person: &mut Verified, access_token: &str) {
        let endpoint = self.known().and_then(|known| known.userinfo.clone());
        let Some(endpoint) = endpoint.filter(|_| !access_token.is_empty()) else {
            return;
        };
        match discovery::answer(self.provider.http.get(endpoint).bearer_auth(access_token)).await {
            Ok(Value::Object(mut more)) if more.get("sub") == person.payload.get("sub") => {
                more.extend(person.payload.as_object().cloned().unwrap_or_default());
                person.payload = more.into();
            }
            Ok(_) => tracing::warn!(issuer = self.url(), "the userinfo is of someone else"),
            Err(error) => tracing::warn!(issuer = self.url(), "there is no userinfo: {error:#}"),
        }
    }

    pub(super) fn actor(
        &self,
        Verified {
            subject, payload, ..
        }: &Verified,
    ) -> Actor {
        let names = ["name", "preferred_username", "email"].into_iter();
        let name = names
            .filter_map(|claim| payload[claim].as_str())
            .find(|name| !name.trim().is_empty());
        Actor::of_account(self.url(), subject, name.unwrap_or(subject))
    }
}
