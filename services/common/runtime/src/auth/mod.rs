//! Bearer tokens and what they permit.

mod grant;

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
    time::Duration,
};

use diptych_article::{Digest, Failure};
use diptych_wire::Problem;
use jiff::Timestamp;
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
    pub const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Publish, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Publish => "publish",
            Self::Admin => "admin",
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Caller {
    /// The token's name, never the token.
    pub name: String,
    permissions: Vec<Permission>,
    /// The one preview that the holder of a link may see. Such a caller has no permission.
    pub scope: Option<String>,
    /// The token's hash, which signs its grants.
    key: Digest,
    expires: Timestamp,
}

impl Caller {
    pub fn of<T>(request: &Request<T>) -> Result<Self, Failure> {
        request
            .extensions()
            .get()
            .cloned()
            .ok_or(Failure::Unauthenticated)
    }

    pub fn allowed<T>(request: &Request<T>, needed: Permission) -> Result<Self, Failure> {
        Some(Self::of(request)?)
            .filter(|caller| caller.may(needed))
            .ok_or(Failure::Forbidden(needed.as_str()))
    }

    /// The caller, if it has the permission, and its message.
    pub fn open<T>(request: Request<T>, needed: Permission) -> Result<(Self, T), Failure> {
        Ok((Self::allowed(&request, needed)?, request.into_inner()))
    }

    pub fn may(&self, needed: Permission) -> bool {
        self.permissions
            .iter()
            .any(|held| [needed, Permission::Admin].contains(held))
    }

    /// A token with the same permissions, and when it expires. A session cannot prolong itself.
    pub fn session(&self) -> (String, Timestamp) {
        const LIFETIME: Duration = Duration::from_secs(12 * 3600);
        let expires = self.expires.min(Timestamp::now() + LIFETIME);
        (
            grant::sign(
                &self.key,
                expires,
                self.scope.as_deref().unwrap_or_default(),
            ),
            expires,
        )
    }

    /// A token that may do nothing but see the preview `scope`.
    pub fn link(&self, scope: &str, expires: Timestamp) -> String {
        grant::sign(&self.key, expires, scope)
    }

    /// The same for a part of what this caller's own link shows. The two expire together.
    pub fn link_to_part(&self, scope: &str) -> String {
        self.link(scope, self.expires)
    }
}

/// Keyed by hash, so that the time a lookup takes says nothing about a token. Clones share their content.
#[derive(Clone, Default)]
pub struct Tokens(Arc<RwLock<HashMap<String, Caller>>>);

impl Tokens {
    pub const MIN_LENGTH: usize = 16;

    pub fn new<'a>(
        listed: impl IntoIterator<Item = (&'a str, &'a str, &'a [Permission])>,
    ) -> anyhow::Result<Self> {
        let mut callers = HashMap::new();
        for (name, token, permissions) in listed {
            anyhow::ensure!(
                (1..=64).contains(&name.chars().count()),
                "a token's name must be 1 to 64 characters"
            );
            anyhow::ensure!(
                token.len() >= Self::MIN_LENGTH
                    && token.bytes().all(|byte| byte.is_ascii_graphic()),
                "the token \"{name}\" must be at least {} characters of printable ASCII, without spaces",
                Self::MIN_LENGTH
            );
            let key = Digest::of(token.as_bytes());
            let caller = Caller {
                name: name.into(),
                permissions: permissions.into(),
                scope: None,
                key,
                expires: Timestamp::MAX,
            };
            if let Some(other) = callers.insert(grant::id(&caller.key), caller) {
                anyhow::bail!("the tokens \"{}\" and \"{name}\" are the same", other.name);
            }
        }
        anyhow::ensure!(
            !callers.is_empty(),
            "the draft and publish roles need --token, or [[tokens]] in the settings file"
        );
        Ok(Self(Arc::new(RwLock::new(callers))))
    }

    fn callers(&self) -> RwLockReadGuard<'_, HashMap<String, Caller>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn replace(&self, other: &Self) {
        let callers = other.callers().clone();
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = callers;
    }

    fn caller(&self, token: &str) -> Option<Caller> {
        let callers = self.callers();
        let Some(grant) = grant::verify(token, |id| Some(&callers.get(id)?.key)) else {
            return callers
                .get(&grant::id(&Digest::of(token.as_bytes())))
                .cloned();
        };
        let caller = Caller {
            expires: grant.expires,
            ..callers.get(grant.signer)?.clone()
        };
        Some(match grant.scope {
            "" => caller,
            scope => Caller {
                scope: Some(scope.into()),
                permissions: Vec::new(),
                ..caller
            },
        })
    }
}

impl PartialEq for Tokens {
    fn eq(&self, other: &Self) -> bool {
        *self.callers() == *other.callers()
    }
}

/// For a stream, which outlives the check of its token. It ends, with the reason, within a second of the token's
/// being withdrawn, expiring or losing the permission.
pub fn loss_of_access<T>(
    request: &Request<T>,
    needed: Permission,
) -> Result<impl Future<Output = Failure> + use<T>, Failure> {
    const CHECK_EVERY: Duration = Duration::from_secs(1);
    let Caller { key, expires, .. } = Caller::allowed(request, needed)?;
    let tokens: Tokens = request
        .extensions()
        .get()
        .cloned()
        .ok_or(Failure::Unauthenticated)?;
    Ok(async move {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            match tokens
                .callers()
                .get(&grant::id(&key))
                .filter(|_| Timestamp::now() < expires)
            {
                Some(caller) if caller.may(needed) => {}
                Some(_) => return Failure::Forbidden(needed.as_str()),
                None => return Failure::Unauthenticated,
            }
        }
    })
}

/// The token in an `Authorization` header.
pub fn bearer(header: &str) -> Option<&str> {
    let (scheme, token) = header.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Runs before the message is read, so a stranger cannot make the service hold a large one.
impl Interceptor for Tokens {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let token = request
            .metadata()
            .get("authorization")
            .and_then(|header| bearer(header.to_str().ok()?));
        let caller = token
            .and_then(|token| self.caller(token))
            .ok_or_else(|| Problem::from(Failure::Unauthenticated))?;
        request.extensions_mut().insert(caller);
        request.extensions_mut().insert(self.clone());
        Ok(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_has_no_more_rights_or_life_than_it_was_given() {
        let tokens = |token| Tokens::new([("editor", token, &[Permission::Write][..])]).unwrap();
        let known = tokens("the-editors-own-token");
        let soon = Timestamp::now() + Duration::from_secs(60);
        let editor = known.caller("the-editors-own-token").unwrap();
        let (session, _) = editor.session();
        let link = editor.link("a", soon);
        let may_write = |token: &str| {
            known
                .caller(token)
                .map(|caller| caller.may(Permission::Write))
        };
        assert_eq!(
            [may_write(&session), may_write(&link)],
            [Some(true), Some(false)]
        );
        let (from_link, expires) = known.caller(&link).unwrap().session();
        assert_eq!(
            (may_write(&from_link), expires.as_second()),
            (Some(false), soon.as_second())
        );
        assert_eq!(
            [
                may_write(&link.replace(".a.", "..")),
                may_write(&editor.link("a", Timestamp::now()))
            ],
            [None; 2]
        );
        assert!(tokens("the-editors-next-token").caller(&session).is_none());
    }
}
