//! The audit trail's entries. None holds an article's text, so an erasure leaves them as they are.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Digest, Slug,
    erasure::{Erasure, Target},
    transition::{Command, Event},
};

/// Text and not an enum, so that a release can read the actions that a later one adds.
pub mod action {
    pub const SAVED: &str = "draft.saved";
    pub const DELETED: &str = "draft.deleted";
    /// What the next four begin with.
    pub const OF_REVIEW: &str = "review.";
    pub const SUBMITTED: &str = "review.submitted";
    pub const COMMENTED: &str = "review.commented";
    pub const APPROVED: &str = "review.approved";
    pub const REJECTED: &str = "review.rejected";
    pub const SCHEDULED: &str = "schedule.set";
    pub const UNSCHEDULED: &str = "schedule.cancelled";
    pub const PUBLISHED: &str = "article.published";
    pub const UNPUBLISHED: &str = "article.unpublished";
    pub const ROLLED_BACK: &str = "article.rolled_back";
    pub const RERENDERED: &str = "article.rerendered";
    pub const ERASED: &str = "article.erased";
    pub const UPLOAD_ERASED: &str = "upload.erased";
    pub const SIGNED_IN: &str = "session.started";
    pub const SIGNED_OUT: &str = "session.ended";
    pub const LINK_MADE: &str = "link.created";
    pub const LINK_REVOKED: &str = "link.revoked";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub time: Timestamp,
    #[serde(flatten)]
    pub actor: Actor,
    pub action: String,
    pub slug: Option<Slug>,
    /// 0 where it has none, like the next.
    pub draft_revision: u32,
    pub state_revision: u32,
    /// What else it was done to: a launch's ID, an upload's hash, or the ID of a session's holder.
    pub subject: String,
}

impl AuditEntry {
    pub fn new(action: &str, actor: &Actor, time: Timestamp) -> Self {
        Self {
            time,
            actor: actor.clone(),
            action: action.into(),
            slug: None,
            draft_revision: 0,
            state_revision: 0,
            subject: String::new(),
        }
    }

    pub fn about(self, slug: &Slug, draft_revision: u32) -> Self {
        Self {
            slug: Some(slug.clone()),
            draft_revision,
            ..self
        }
    }

    /// `None` for an erasure's event: its record gives the entry.
    pub fn of_transition(event: &Event) -> Option<Self> {
        let action = match event.command {
            Command::Publish { .. } | Command::Scheduled { .. } => action::PUBLISHED,
            Command::Unpublish { .. } => action::UNPUBLISHED,
            Command::Rollback { .. } => action::ROLLED_BACK,
            Command::Rerender { .. } => action::RERENDERED,
            Command::Erase { .. } => return None,
        };
        let launch = event.launch.as_ref().map(|launch| launch.id.to_string());
        Some(Self {
            slug: Some(event.slug.clone()),
            draft_revision: event.published_revision,
            state_revision: event.state_revision,
            subject: launch.unwrap_or_default(),
            ..Self::new(action, &event.actor, event.at)
        })
    }

    pub fn of_erasure(erasure: &Erasure) -> Self {
        let of = |action| Self::new(action, &erasure.actor, erasure.time);
        match &erasure.target {
            Target::Article(target) => Self {
                slug: Some(target.slug.clone()),
                ..of(action::ERASED)
            },
            Target::Media(digest) => Self {
                subject: digest.to_string(),
                ..of(action::UPLOAD_ERASED)
            },
        }
    }

    /// Made of its content, so that an entry which is appended twice is kept once.
    pub fn id(&self) -> String {
        let parts = (
            self.time,
            self.actor.id(),
            &self.action,
            &self.slug,
            self.draft_revision,
            self.state_revision,
            &self.subject,
        );
        Digest::of(&serde_json::to_vec(&parts).unwrap_or_default()).as_str()[..32].into()
    }
}
