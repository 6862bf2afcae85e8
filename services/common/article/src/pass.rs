//! A pass is the record of a session or of a preview link. Its token works for as long as the record is stored.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Actor, Digest, date};

/// What an issuer says of someone. A name is in lower case, and that of a nested claim has dots.
pub type Claims = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// The hash of its token, which is not stored.
    pub id: Digest,
    pub kind: PassKind,
    #[serde(flatten)]
    pub actor: Actor,
    pub basis: Basis,
    /// What a link shows. Empty for a session.
    pub scope: String,
    /// Signs tokens for parts of what a link shows.
    pub key: Digest,
    pub created: Timestamp,
    pub expires: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PassKind {
    Session,
    Link,
    /// Opens nothing. It records that an ID token has been used.
    Spent,
}

impl PassKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Link => "link",
            Self::Spent => "spent",
        }
    }
}

/// Where someone's rights come from. They are looked up anew for each request, so a change of settings reaches every pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    /// Finds a static token, and tells nothing of it.
    Token(String),
    /// Only the claims that some rule matched.
    Claims { issuer: String, claims: Claims },
}

impl Pass {
    pub fn sort_key(&self) -> String {
        format!("{} {}", date::sortable(self.created), self.id)
    }
}
