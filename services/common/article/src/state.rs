//! Where an article stands.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Digest, Draft, PublicId, Slug, Violation, transition::Event};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Draft,
    Published,
    Unpublished,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Published => "published",
            Self::Unpublished => "unpublished",
        }
    }

    pub fn parse(field: &str, text: &str) -> Result<Self, Violation> {
        [Self::Draft, Self::Published, Self::Unpublished]
            .into_iter()
            .find(|state| state.as_str() == text)
            .ok_or_else(|| Violation::new(field, "malformed", "must be draft, published or unpublished"))
    }
}

/// The state and the three revisions. The default is an article that does not exist.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub state: State,
    pub draft_revision: u32,
    pub published_revision: u32,
    pub state_revision: u32,
}

pub type Annotations = BTreeMap<String, String>;

/// Everything about an article except its snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct Article {
    pub slug: Slug,
    pub public_id: PublicId,
    pub head: Head,
    pub draft: Draft,
    pub annotations: Annotations,
    pub first_published_at: Option<Timestamp>,
    pub live: Option<Live>,
    /// The latest transition.
    pub last: Option<Event>,
    /// Events that may not have reached the log yet, oldest first.
    pub outbox: Vec<Event>,
}

/// What the next transition needs to know of the snapshot that it replaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub snapshot: Digest,
    pub media: Vec<Digest>,
}

impl Article {
    /// An article as its first save leaves it.
    pub fn new(slug: Slug, public_id: PublicId, draft: Draft, annotations: Annotations) -> Self {
        let head = Head { draft_revision: 1, ..Head::default() };
        Self {
            slug,
            public_id,
            head,
            draft,
            annotations,
            first_published_at: None,
            live: None,
            last: None,
            outbox: Vec::new(),
        }
    }
}
