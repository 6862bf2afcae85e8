//! An article, its state and its revisions.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, Draft, Placement, PublicId, Slug, Violation,
    audit::AuditEntry,
    erasure::Erased,
    review::{Review, Writer},
    schedule::Schedules,
    transition::Event,
};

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
            .ok_or_else(|| {
                Violation::new(
                    field,
                    "malformed",
                    "must be draft, published or unpublished",
                )
            })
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

impl Head {
    /// Whether the draft is another revision than the one that was last published.
    pub fn has_unpublished_changes(self) -> bool {
        self.draft_revision != self.published_revision
    }
}

/// What must still hold of a stored article for a write to apply. Every write changes some part of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Precondition {
    pub head: Head,
    pub schedule_version: u32,
    /// Marking an edition as current changes no revision, only this and `marks`.
    pub stale: BTreeSet<String>,
    pub marks: u32,
    pub voided_claims: u32,
}

pub type Annotations = BTreeMap<String, String>;

/// Everything about an article except its snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Article {
    pub slug: Slug,
    pub public_id: PublicId,
    pub head: Head,
    pub draft: Draft,
    pub annotations: Annotations,
    pub editing: Editing,
    pub schedules: Schedules,
    pub first_published_at: Option<Timestamp>,
    pub live: Option<Live>,
    /// The latest transition.
    pub last: Option<Event>,
    /// Events that may not have reached the log yet, oldest first.
    pub outbox: Vec<Event>,
    #[serde(default)]
    pub placement: Placement,
    /// Rises when a rival takes away an address that this article has claimed, so that no commit in flight uses it.
    #[serde(skip)]
    pub voided_claims: u32,
    /// What the write that stores this copy adds to the audit trail, in the same step. It is never loaded.
    #[serde(skip)]
    pub unaudited: Option<AuditEntry>,
}

/// What saves remember of the ones before them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Editing {
    /// The draft revision in which each edition last changed.
    pub edited: BTreeMap<String, u32>,
    /// Translation drift: the editions that have not followed a change to another.
    pub stale: BTreeSet<String>,
    /// The draft revision that last deleted the article. Revisions go on from it, so that no command
    /// that was made for the old article fits a new one of the same slug.
    pub deleted_in: u32,
    /// Whether any revision has had details, which a release of format 1 would strip.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_had_details: bool,
    /// What is known of how far the stale editions are behind. A release of format 1 drops it, and keeps the flags.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub drift: BTreeMap<String, Drift>,
    /// The edition that first changed alone. The draft's own lead comes before it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub lead: String,
    /// Rises whenever drift or the review changes without a new revision.
    pub marks: u32,
    /// Of the current revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Saved>,
    /// The draft's place in a tree, so that a list need not read the draft.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<DraftPlace>,
    #[serde(skip_serializing_if = "Erased::is_empty")]
    pub erased: Erased,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writers: Vec<Writer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
}

/// How far an edition is behind another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// The other's locale.
    pub source: String,
    /// Names the source's text as the edition last matched it.
    pub basis: Digest,
    /// How many changes the source has had since.
    pub open: u32,
    /// It is also behind in a way that nobody has recorded.
    pub untracked: bool,
}

/// Who saved a revision, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub author: String,
    pub time: Timestamp,
    /// Names the request, if it allowed a merge. Its text cannot tell a repeat then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DraftPlace {
    /// Empty for a root.
    pub parent: String,
    pub order: i32,
}

impl DraftPlace {
    /// `None` for an article that has no parent.
    pub fn of(draft: &Draft) -> Option<Self> {
        let details = &draft.details;
        (details.is_page() || !details.parent.is_empty()).then(|| Self {
            parent: details.parent.clone(),
            order: details.order,
        })
    }
}

impl Editing {
    /// The locale that the others follow, or empty.
    pub fn lead_of<'a>(&'a self, draft: &'a Draft) -> &'a str {
        if draft.details.lead.is_empty() {
            &self.lead
        } else {
            &draft.details.lead
        }
    }

    pub fn open_changes(&self) -> BTreeMap<String, u32> {
        let each = self.drift.iter();
        each.map(|(locale, drift)| (locale.clone(), drift.open))
            .collect()
    }

    pub fn was_edited_after(&self, locale: &str, draft_revision: u32) -> bool {
        self.edited
            .get(locale)
            .is_some_and(|edited| *edited > draft_revision)
    }
}

/// What the next transition needs to know of the snapshot that it replaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub snapshot: Digest,
    pub media: Vec<Digest>,
}

impl Article {
    /// An article as it is before its first save.
    pub fn blank(slug: Slug, public_id: PublicId) -> Self {
        Self {
            slug,
            public_id,
            head: Head::default(),
            draft: Draft::default(),
            annotations: Annotations::new(),
            editing: Editing::default(),
            schedules: Schedules::default(),
            first_published_at: None,
            live: None,
            last: None,
            outbox: Vec::new(),
            placement: Placement::default(),
            voided_claims: 0,
            unaudited: None,
        }
    }

    /// The condition for a write that was decided on this copy of the article.
    pub fn precondition(&self) -> Precondition {
        Precondition {
            head: self.head,
            schedule_version: self.schedules.version,
            stale: self.editing.stale.clone(),
            marks: self.editing.marks,
            voided_claims: self.voided_claims,
        }
    }

    /// Whether the article has a draft: not before its first save, and not after a deletion.
    pub fn exists(&self) -> bool {
        self.head.draft_revision > self.editing.deleted_in
    }

    /// Rises with every deletion and erasure. Each ends the previews and scheduled launches of the text before it.
    pub fn generation(&self) -> u32 {
        let editing = &self.editing;
        editing.deleted_in.saturating_add(editing.erased.count)
    }

    /// Whether someone has rejected this very draft by going back to an earlier release.
    pub fn is_rolled_back(&self) -> bool {
        let rejected_draft = self
            .last
            .as_ref()
            .and_then(|last| last.rejected_draft.as_ref());
        rejected_draft.is_some_and(|digest| *digest == self.draft.digest())
    }
}
