//! What a commit does to an article.

use std::collections::BTreeSet;

use jiff::{Timestamp, tz::TimeZone};

use super::{
    command::Command,
    event::{Event, Kind},
};
use crate::{
    Actor, Article, CacheTag, Digest, IdempotencyKey, Live, Placement, Precondition, Slug,
    Snapshot, address::Address, date,
};

/// The parts of an event that no rule can work out.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub id: String,
    pub at: Timestamp,
    pub actor: Actor,
    pub key: Option<IdempotencyKey>,
    pub trace: Option<String>,
}

/// What a commit must know of the rest of the site.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// The addresses that have been claimed for it.
    pub granted: Vec<Address>,
    /// What it outdates beside [`own_tags`].
    pub tags: Vec<CacheTag>,
    pub time_zone: TimeZone,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self {
            granted: Vec::new(),
            tags: Vec::new(),
            time_zone: TimeZone::UTC,
        }
    }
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
    /// The snapshot that goes live. `None` for a withdrawal.
    pub live_snapshot: Option<LiveSnapshot>,
    /// Media of the replaced snapshot that the new one lacks. It stays public.
    pub retired_media: Vec<Digest>,
}

impl Commit {
    /// Changes the event, which is also the article's last.
    pub fn amend(&mut self, change: impl FnOnce(&mut Event)) {
        change(&mut self.event);
        self.next.last = Some(self.event.clone());
    }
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
        zone: &TimeZone,
    ) -> Self {
        let dated = snapshot
            .date
            .as_deref()
            .and_then(|text| date::to_store(text, zone));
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
pub fn plan(
    article: &Article,
    command: Command,
    next: Option<Candidate>,
    stamp: Stamp,
    surroundings: &Surroundings,
) -> Commit {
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
            &surroundings.time_zone,
        )
    });
    let snapshot = live_snapshot.as_ref().map(|next| &next.snapshot);
    let kind = match (snapshot, article.first_published_at) {
        (None, _) => Kind::Unpublished,
        (Some(_), None) => Kind::FirstPublished,
        (Some(_), Some(_)) => Kind::Revised,
    };
    let placement = Placement {
        state_revision: head.state_revision.saturating_add(1),
        ..article.placement.after(snapshot, &surroundings.granted)
    };
    let mut tags = own_tags(article, &placement);
    for tag in &surroundings.tags {
        if !tags.contains(tag) {
            tags.push(tag.clone());
        }
    }
    let mut event = Event {
        paths: placement.paths.clone(),
        moves: placement.tree_entry != article.placement.tree_entry
            && (placement.has_details || article.placement.has_details),
        renderer,
        text_live_since: None,
        erased: false,
        launch: None,
        id: stamp.id,
        kind,
        slug: article.slug.clone(),
        public_id: article.public_id.clone(),
        command,
        state_revision: head.state_revision.saturating_add(1),
        published_revision,
        rejected_draft: matches!(command, Command::Rollback { .. }).then(|| article.draft.digest()),
        // Drift is known only of the current draft.
        stale: if matches!(command, Command::Publish { draft_revision, .. } if draft_revision == head.draft_revision)
        {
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
        tags,
        at: stamp.at,
        actor: stamp.actor,
        key: stamp.key,
        trace: stamp.trace,
    };
    if matches!(command, Command::Rerender { .. } | Command::Erase { .. })
        && snapshot.is_some()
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
        next: Article {
            placement,
            ..apply(article, &event, live_snapshot.as_ref())
        },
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

/// What a transition outdates whatever the other articles are: its own pages, and the lists that it joins or leaves.
pub fn own_tags(article: &Article, next: &Placement) -> Vec<CacheTag> {
    let left = article
        .placement
        .terms
        .iter()
        .filter(|term| !next.terms.contains(term));
    let terms = next.terms.iter().chain(left).map(CacheTag::term);
    [CacheTag::article(&article.slug), CacheTag::lists()]
        .into_iter()
        .chain(terms)
        .collect()
}
