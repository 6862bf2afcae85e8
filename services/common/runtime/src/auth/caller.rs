//! The caller of one request, and the tokens that it may hand on.

use std::time::Duration;

use diptych_article::{
    Actor, Digest, Failure,
    pass::{Basis, Pass, PassKind},
};
use jiff::Timestamp;
use tonic::Request;

use super::{Permission, Rights, grant, issuer::Verified, random_secret};

#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    pub rights: Rights,
    /// The one preview that the holder of a link may see. Such a caller has no permission.
    pub scope: Option<String>,
    pub expires: Timestamp,
    pub(super) basis: Basis,
    pub(super) proof: Proof,
}

/// What the caller has shown.
#[derive(Clone)]
pub(super) enum Proof {
    /// A static token or a grant of it. The key is the token's hash.
    Token {
        key: Digest,
    },
    Pass {
        token: String,
        key: Digest,
    },
    Jwt,
    /// Good only for signing in.
    IdToken(Verified),
}

/// The token of a pass begins with its kind.
fn has_kind(token: &str, kind: PassKind) -> bool {
    token
        .split_once('.')
        .is_some_and(|(first, _)| first == kind.as_str())
}

pub fn is_session(token: &str) -> bool {
    has_kind(token, PassKind::Session)
}

/// Whether a token, if it is good for anything, is good only for a preview.
pub fn is_link(token: &str) -> bool {
    has_kind(token, PassKind::Link) || grant::has_scope(token)
}

/// Parts a pass's token from a grant for a part of what it shows.
pub(super) const BEFORE_PART: char = '~';

impl Caller {
    pub fn of<T>(request: &Request<T>) -> Result<Self, Failure> {
        let caller = Self::signing_in(request)?;
        match caller.proof {
            Proof::IdToken(_) => Err(Failure::Unauthenticated),
            _ => Ok(caller),
        }
    }

    /// The same, but it may have only an ID token.
    pub fn signing_in<T>(request: &Request<T>) -> Result<Self, Failure> {
        let found = request.extensions().get();
        found.cloned().ok_or(Failure::Unauthenticated)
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
        self.rights.allow(needed)
    }

    /// When a session that it begins now would end. Nothing outlives what it came from.
    pub fn end_of_session(&self) -> Timestamp {
        const LIFETIME: Duration = Duration::from_secs(12 * 3600);
        self.expires.min(Timestamp::now() + LIFETIME)
    }

    /// Its token, if that is of a stored session.
    pub fn session_token(&self) -> Option<&str> {
        match &self.proof {
            Proof::Pass { token, .. } if self.scope.is_none() => Some(token),
            _ => None,
        }
    }

    /// A token, which works once the pass is stored.
    pub fn new_pass(&self, kind: PassKind, scope: &str, expires: Timestamp) -> (String, Pass) {
        let token = format!("{}.{}", kind.as_str(), random_secret());
        let pass = Pass {
            id: Digest::of(token.as_bytes()),
            kind,
            actor: self.actor.clone(),
            basis: self.basis.clone(),
            scope: scope.into(),
            key: Digest::of(random_secret().as_bytes()),
            created: Timestamp::now(),
            expires,
        };
        (token, pass)
    }

    /// A token that needs no record, and that a release of format 1 accepts. Only a static token has them.
    pub fn grant(&self, scope: &str, expires: Timestamp) -> Option<String> {
        match &self.proof {
            Proof::Token { key } => Some(grant::sign(key, expires, scope)),
            _ => None,
        }
    }

    /// A token for a part of what this caller's own link shows. The two end together.
    pub fn link_to_part(&self, scope: &str) -> String {
        match &self.proof {
            Proof::Pass { token, key } => {
                format!(
                    "{token}{BEFORE_PART}{}",
                    grant::sign(key, self.expires, scope)
                )
            }
            _ => self.grant(scope, self.expires).unwrap_or_default(),
        }
    }

    /// The holder of a link to `scope`, or with an empty one of a session.
    pub(super) fn limited_to(self, scope: &str, expires: Timestamp) -> Self {
        match scope {
            "" => Self { expires, ..self },
            scope => Self {
                scope: Some(scope.into()),
                rights: Rights::default(),
                expires,
                ..self
            },
        }
    }
}
