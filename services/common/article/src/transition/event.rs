//! What is recorded of a transition, and what its caller is told.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::command::Command;
use crate::{
    Actor, CacheTag, Digest, IdempotencyKey, LaunchId, Paths, PublicId, Site, Slug, State,
};

/// The record of one transition. The commit itself writes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Random, so that it does not repeat after a restore.
    pub id: String,
    pub kind: Kind,
    pub slug: Slug,
    pub public_id: PublicId,
    pub command: Command,
    pub state_revision: u32,
    pub published_revision: u32,
    /// For a rollback, the digest of the draft as it stood.
    #[serde(rename = "turnedDown")]
    pub rejected_draft: Option<Digest>,
    /// The digest of the snapshot that went live. `None` for a withdrawal, and once it has been erased.
    pub snapshot: Option<Digest>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub erased: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<InLaunch>,
    /// The version of the renderer that made the snapshot. 0 if that is not known.
    #[serde(default)]
    pub renderer: u32,
    /// For a re-render, when the text itself went live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text_live_since: Option<Timestamp>,
    pub locales: Vec<String>,
    /// Those of the snapshot, or for a withdrawal of the one that it took down.
    #[serde(default, skip_serializing_if = "Paths::is_empty")]
    pub paths: Paths,
    /// Whether it changes what some address or tree shows of the article, so that no CDN may serve a stale copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moves: bool,
    /// The editions that were published with translation drift.
    pub stale: BTreeSet<String>,
    /// The pages that this transition outdates, but for the sitemap's parts. See [`Self::outdated`].
    pub tags: Vec<CacheTag>,
    pub at: Timestamp,
    #[serde(flatten)]
    pub actor: Actor,
    pub key: Option<IdempotencyKey>,
    /// The W3C `traceparent` of the request, which deliveries link to.
    pub trace: Option<String>,
}

/// The launch that a transition was part of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InLaunch {
    pub id: LaunchId,
    pub scheduled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    FirstPublished,
    Revised,
    Unpublished,
}

impl Kind {
    /// What consumers know it as.
    pub fn name(self) -> &'static str {
        match self {
            Self::FirstPublished => "article.first_published",
            Self::Revised => "article.revised",
            Self::Unpublished => "article.unpublished",
        }
    }
}

impl Event {
    /// What the public is told as the time of the last revision.
    pub fn revised_at(&self) -> Timestamp {
        self.text_live_since.unwrap_or(self.at)
    }

    /// Every cache tag that it outdates. Those of the sitemap are not stored, since format 1 cannot read them.
    pub fn outdated(&self) -> Vec<CacheTag> {
        let of_sitemap = crate::sitemap::outdated_by(&self.public_id);
        self.tags.iter().cloned().chain(of_sitemap).collect()
    }

    pub fn is_an_erasure(&self) -> bool {
        matches!(self.command, Command::Erase { .. })
    }

    /// The public address of each edition.
    pub fn urls(&self, site: &Site) -> BTreeMap<String, String> {
        site.urls(&self.slug, &self.locales, &self.paths)
    }

    /// Roughly the stored size of the parts that can be large.
    pub(super) fn size(&self) -> usize {
        let tags = self.tags.iter().map(CacheTag::as_str);
        tags.chain(self.paths.0.values().map(String::as_str))
            .map(|text| text.len() + 16)
            .sum()
    }

    pub fn state(&self) -> State {
        if self.kind == Kind::Unpublished {
            State::Unpublished
        } else {
            State::Published
        }
    }

    pub fn result(&self, site: &Site, replayed: bool) -> TransitionResult {
        TransitionResult {
            state: self.state(),
            published_revision: self.published_revision,
            state_revision: self.state_revision,
            replayed,
            urls: self.urls(site),
            stale: self.stale.clone(),
        }
    }
}

/// What a command with an idempotency key was answered with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub command: Command,
    pub event: Event,
}

impl From<Event> for Receipt {
    fn from(event: Event) -> Self {
        Self {
            command: event.command,
            event,
        }
    }
}

/// What the caller is told of a transition.
#[derive(Clone, Debug, PartialEq)]
pub struct TransitionResult {
    pub state: State,
    pub published_revision: u32,
    pub state_revision: u32,
    pub replayed: bool,
    pub urls: BTreeMap<String, String>,
    pub stale: BTreeSet<String>,
}
