//! Bearer tokens and what they permit.

use std::{collections::HashMap, sync::Arc};

use diptych_article::{Digest, Failure};
use diptych_wire::Problem;
use serde::Deserialize;
use tonic::{Request, Status, service::Interceptor};

/// None implies another, except that `admin` implies all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Read,
    Write,
    Publish,
    Admin,
}

impl Permission {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Publish => "publish",
            Self::Admin => "admin",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Caller {
    /// The token's name, never the token.
    pub name: String,
    pub permissions: Vec<Permission>,
}

impl Caller {
    pub fn allowed<T>(request: &Request<T>, needed: Permission) -> Result<Self, Failure> {
        let caller = request.extensions().get::<Self>().ok_or(Failure::Unauthenticated)?;
        match caller.permissions.iter().any(|held| [needed, Permission::Admin].contains(held)) {
            true => Ok(caller.clone()),
            false => Err(Failure::Forbidden(needed.as_str())),
        }
    }
}

/// Keyed by hash, so that the time a lookup takes says nothing about a token.
#[derive(Clone, Default)]
pub struct Tokens(Arc<HashMap<Digest, Caller>>);

impl Tokens {
    pub const MIN_LENGTH: usize = 16;

    pub fn add(&mut self, token: &str, caller: Caller) -> anyhow::Result<()> {
        let name = caller.name.clone();
        anyhow::ensure!(
            token.len() >= Self::MIN_LENGTH && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token \"{name}\" must be at least {} characters of printable ASCII, without spaces",
            Self::MIN_LENGTH
        );
        match Arc::make_mut(&mut self.0).insert(Digest::of(token.as_bytes()), caller) {
            Some(other) => anyhow::bail!("the tokens \"{}\" and \"{name}\" are the same", other.name),
            None => Ok(()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The token in an `Authorization` header.
pub fn bearer(header: &str) -> Option<&str> {
    let (scheme, token) = header.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Runs before the message is read, so a stranger cannot make the service hold a large one.
impl Interceptor for Tokens {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let token = request.metadata().get("authorization").and_then(|header| bearer(header.to_str().ok()?));
        let caller = token.and_then(|token| self.0.get(&Digest::of(token.as_bytes())));
        let caller = caller.ok_or_else(|| Problem::from(Failure::Unauthenticated))?.clone();
        request.extensions_mut().insert(caller);
        Ok(request)
    }
}
