//! Transitions: whether a command may change state, and what the change is.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Article, CacheTag, Digest, Failure, Head, IdempotencyKey, Live, Precondition, PublicId, Site,
    Slug, Snapshot, State, date,
};

/// A command is identified by the revisions that it expects. Since the state revision never
/// repeats, two equal commands are attempts at the same transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    tag = "verb",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
pub enum Command {
    Publish {
        draft_revision: u32,
        state_revision: u32,
    },
    Unpublish {
        published_revision: u32,
        state_revision: u32,
    },
    Rollback {
        to_state_revision: u32,
        state_revision: u32,
    },
    /// Renders the live release again. Only a store of format 2 can hold its event.
    Rerender { state_revision: u32 },
    /// Fires the schedule with this ID.
    Scheduled { schedule: u32, state_revision: u32 },
}

#[derive(Debug, PartialEq)]
pub enum Decision<'a> {
    /// An earlier attempt made this transition.
    Replay(&'a Event),
    Proceed,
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

/// With this many events waiting for the relay, a publish is refused. A withdrawal never is, and
/// only one can follow, so the document always has room for it.
pub const MAX_OUTBOX: usize = 128;

/// `receipt` is that of the command's idempotency key, if the key has been used.
pub fn decide<'a>(
    article: &'a Article,
    command: Command,
    receipt: Option<&'a Receipt>,
) -> Result<Decision<'a>, Failure> {
    // A retry is recognised before anything else: the draft may have moved since it committed.
    match (receipt, &article.last) {
        (Some(receipt), _) if receipt.command == command => {
            return Ok(Decision::Replay(&receipt.event));
        }
        (Some(_), _) => return Err(Failure::IdempotencyKeyReused),
        (None, Some(last)) if last.command == command => return Ok(Decision::Replay(last)),
        _ => command.check(article.head)?,
    }
    match command {
        Command::Unpublish { .. } => Ok(Decision::Proceed),
        _ if article.outbox.len() >= MAX_OUTBOX => Err(Failure::Overloaded),
        _ => Ok(Decision::Proceed),
    }
}

impl Command {
    /// Refuses a command that was made for another moment than `head`.
    pub fn check(self, head: Head) -> Result<(), Failure> {
        use Command::{Publish, Rerender, Rollback, Scheduled, Unpublish};
        match self {
            Publish { draft_revision, .. } if draft_revision != head.draft_revision => {
                Err(Failure::DraftRevisionStale(head))
            }
            Unpublish {
                published_revision, ..
            } if published_revision != head.published_revision => {
                Err(Failure::PublishedRevisionStale(head))
            }
            Publish { state_revision, .. }
            | Unpublish { state_revision, .. }
            | Rerender { state_revision }
            | Rollback { state_revision, .. }
            | Scheduled { state_revision, .. }
                if state_revision != head.state_revision =>
            {
                Err(Failure::StateRevisionStale(head))
            }
            Unpublish { .. } | Rerender { .. } if head.state != State::Published => {
                Err(Failure::NotPublished)
            }
            _ => Ok(()),
        }
    }

    /// The ID of the schedule that it fires.
    pub fn schedule(self) -> Option<u32> {
        if let Self::Scheduled { schedule, .. } = self {
            Some(schedule)
        } else {
            None
        }
    }
}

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
    /// None for a withdrawal.
    pub snapshot: Option<Digest>,
    /// The version of the renderer that made the snapshot. 0 if that is not known.
    #[serde(default)]
    pub renderer: u32,
    /// For a re-render, when the text itself went live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text_live_since: Option<Timestamp>,
    pub locales: Vec<String>,
    /// The editions that were published with translation drift.
    pub stale: BTreeSet<String>,
    /// The pages that this transition outdates.
    pub tags: Vec<CacheTag>,
    pub at: Timestamp,
    /// The name of the caller's token.
    pub actor: String,
    pub key: Option<IdempotencyKey>,
    /// The W3C `traceparent` of the request, which deliveries link to.
    pub trace: Option<String>,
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
            urls: site.urls(&self.slug, &self.locales),
            stale: self.stale.clone(),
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

/// The parts of an event that no rule can work out.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub id: String,
    pub at: Timestamp,
    pub actor: String,
    pub key: Option<IdempotencyKey>,
    pub trace: Option<String>,
}

/// A snapshot that is to go live.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub snapshot: Snapshot,
    pub digest: Digest,
    /// The version of the renderer that made it.
    pub renderer: u32,
    /// The draft revision that it came from.
    pub revision: u32,
}

/// One conditional write: it replaces the article with `next` and records the event, if `expected` holds.
#[derive(Clone, Debug)]
pub struct Commit {
    pub expected: Precondition,
    pub next: Article,
    pub event: Event,
    /// None for a withdrawal.
    pub live_snapshot: Option<LiveSnapshot>,
    /// Media of the replaced snapshot that the new one lacks. It stays public.
    pub retired_media: Vec<Digest>,
}

/// A snapshot, with what the public lists need to place it.
#[derive(Clone, Debug)]
pub struct LiveSnapshot {
    pub snapshot: Snapshot,
    pub live: Live,
    pub first_published_at: Timestamp,
    /// Unique, and sorts the lists from oldest to newest.
    pub sort_key: String,
}

impl LiveSnapshot {
    pub fn new(
        slug: &Slug,
        snapshot: Snapshot,
        digest: Digest,
        first_published_at: Timestamp,
    ) -> Self {
        let dated = snapshot
            .date
            .as_deref()
            .and_then(|text| date::parse(text).ok());
        let sort_key = format!(
            "{} {slug}",
            date::sortable(dated.unwrap_or(first_published_at))
        );
        Self {
            live: Live {
                snapshot: digest,
                media: snapshot.media.clone(),
            },
            snapshot,
            first_published_at,
            sort_key,
        }
    }
}

/// The event to answer with, if this very snapshot of this draft revision is live already.
pub fn already_live<'a>(article: &'a Article, next: &Candidate) -> Option<&'a Event> {
    let same = |last: &&Event| {
        article.live.is_some()
            && last.published_revision == next.revision
            && last.snapshot.as_ref() == Some(&next.digest)
    };
    article.last.as_ref().filter(same)
}

/// The commit that makes `next` live, or withdraws the article if there is none.
pub fn plan(article: &Article, command: Command, next: Option<Candidate>, stamp: Stamp) -> Commit {
    let head = article.head;
    let first_published_at = article.first_published_at.unwrap_or(stamp.at);
    let published_revision = next
        .as_ref()
        .map_or(head.published_revision, |next| next.revision);
    let renderer = next.as_ref().map_or(0, |next| next.renderer);
    let live_snapshot = next.map(|next| {
        LiveSnapshot::new(
            &article.slug,
            next.snapshot,
            next.digest,
            first_published_at,
        )
    });
    let snapshot = live_snapshot.as_ref().map(|next| &next.snapshot);
    let kind = match (snapshot, article.first_published_at) {
        (None, _) => Kind::Unpublished,
        (Some(_), None) => Kind::FirstPublished,
        (Some(_), Some(_)) => Kind::Revised,
    };
    let mut event = Event {
        renderer,
        text_live_since: None,
        id: stamp.id,
        kind,
        slug: article.slug.clone(),
        public_id: article.public_id.clone(),
        command,
        state_revision: head.state_revision.saturating_add(1),
        published_revision,
        rejected_draft: matches!(command, Command::Rollback { .. }).then(|| article.draft.digest()),
        stale: if let Command::Publish { .. } = command {
            article.editing.stale.clone()
        } else {
            BTreeSet::new()
        },
        snapshot: live_snapshot
            .as_ref()
            .map(|next| next.live.snapshot.clone()),
        locales: match snapshot {
            Some(snapshot) => snapshot.editions.keys().cloned().collect(),
            None => article
                .last
                .iter()
                .flat_map(|last| last.locales.clone())
                .collect(),
        },
        tags: tags(article, snapshot),
        at: stamp.at,
        actor: stamp.actor,
        key: stamp.key,
        trace: stamp.trace,
    };
    if let Command::Rerender { .. } = command
        && let Some(last) = &article.last
    {
        // No editor has decided anything, so what the last transition said of the text still holds.
        event.rejected_draft = last.rejected_draft.clone();
        event.stale = last.stale.clone();
        event.text_live_since = Some(last.revised_at());
    }
    let kept: BTreeSet<_> = snapshot
        .iter()
        .flat_map(|snapshot| &snapshot.media)
        .collect();
    let retired = article
        .live
        .iter()
        .flat_map(|live| &live.media)
        .filter(|digest| !kept.contains(digest));
    Commit {
        expected: article.precondition(),
        next: apply(article, &event, live_snapshot.as_ref()),
        retired_media: retired.cloned().collect(),
        event,
        live_snapshot,
    }
}

/// The article after a transition. No store has a rule of its own about this.
fn apply(article: &Article, event: &Event, live_snapshot: Option<&LiveSnapshot>) -> Article {
    let mut next = article.clone();
    next.head.state = event.state();
    next.head.published_revision = event.published_revision;
    next.head.state_revision = event.state_revision;
    next.live = live_snapshot.map(|snapshot| snapshot.live.clone());
    if let Some(snapshot) = live_snapshot {
        next.first_published_at = Some(snapshot.first_published_at);
    }
    if !matches!(event.command, Command::Rerender { .. }) {
        next.schedules.pending = None;
    }
    next.last = Some(event.clone());
    next
}

/// Earlier topics are carried along, newest first. If the bump of a move between topics failed,
/// a later transition's success must still mean that the old topic's page is fresh.
fn tags(article: &Article, next: Option<&Snapshot>) -> Vec<CacheTag> {
    const REMEMBERED_TOPICS: usize = 8;
    let new = next
        .and_then(|next| Slug::new(&next.topic.slug))
        .map(|slug| CacheTag::topic(&slug));
    let earlier = (article.last.iter().flat_map(|last| &last.tags))
        .filter(|tag| tag.is_topic() && Some(*tag) != new.as_ref());
    let topics = new.iter().chain(earlier).take(REMEMBERED_TOPICS).cloned();
    [CacheTag::article(&article.slug), CacheTag::lists()]
        .into_iter()
        .chain(topics)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Published once, from draft revision 1, and saved again since.
    fn article() -> Article {
        let mut article = Article::blank(Slug::new("a").unwrap(), PublicId::from_number(1));
        let stamp = Stamp {
            id: "e".into(),
            at: Timestamp::UNIX_EPOCH,
            actor: String::new(),
            key: None,
            trace: None,
        };
        let snapshot = Snapshot::new(&article.draft, BTreeMap::new(), Vec::new());
        let candidate = Candidate {
            snapshot,
            digest: Digest::of(b""),
            renderer: 1,
            revision: 1,
        };
        article = plan(&article, publish(1, 0), Some(candidate), stamp).next;
        article.head.draft_revision = 2;
        article
    }

    fn publish(draft_revision: u32, state_revision: u32) -> Command {
        Command::Publish {
            draft_revision,
            state_revision,
        }
    }

    fn unpublish(published_revision: u32, state_revision: u32) -> Command {
        Command::Unpublish {
            published_revision,
            state_revision,
        }
    }

    #[test]
    fn decisions() {
        let article = article();
        let head = article.head;
        let last = article.last.as_ref().unwrap();
        let receipt = Receipt {
            command: publish(7, 7),
            event: last.clone(),
        };
        for (command, receipt, expected) in [
            (publish(2, 1), None, Ok(Decision::Proceed)),
            (unpublish(1, 1), None, Ok(Decision::Proceed)),
            (publish(1, 0), None, Ok(Decision::Replay(last))),
            (publish(1, 9), None, Err(Failure::DraftRevisionStale(head))),
            (
                unpublish(2, 9),
                None,
                Err(Failure::PublishedRevisionStale(head)),
            ),
            (
                unpublish(1, 0),
                None,
                Err(Failure::StateRevisionStale(head)),
            ),
            (publish(7, 7), Some(&receipt), Ok(Decision::Replay(last))),
            (
                publish(2, 1),
                Some(&receipt),
                Err(Failure::IdempotencyKeyReused),
            ),
        ] {
            assert_eq!(decide(&article, command, receipt), expected, "{command:?}");
        }
    }

    #[test]
    fn a_full_outbox_stops_a_publish_but_never_a_withdrawal() {
        let mut article = article();
        article.outbox = vec![article.last.clone().unwrap(); MAX_OUTBOX];
        assert_eq!(
            decide(&article, publish(2, 1), None),
            Err(Failure::Overloaded)
        );
        assert_eq!(
            decide(&article, unpublish(1, 1), None),
            Ok(Decision::Proceed)
        );
    }
}
