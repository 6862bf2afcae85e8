//! Erased is gone: what an erasure takes from an article, and the record that it leaves.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Article, CacheTag, Digest, Failure, Paths, Slug, Violation, date, limits, save,
    transition::{Candidate, Command, Commit, Event, Kind, Stamp, Surroundings, plan},
};

/// The erasures that an article itself remembers having had.
const REMEMBERED: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfArticle {
    pub slug: Slug,
    /// As the admin saw it, like the state revision.
    pub draft_revision: u32,
    pub state_revision: u32,
    /// Empty for the whole article.
    pub releases: BTreeSet<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    Article(OfArticle),
    Media(Digest),
}

impl Target {
    /// Every attempt at one erasure gives the same ID.
    pub fn id(&self) -> Digest {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default())
    }

    /// What a CDN must drop. Any page may once have shown an article's title. `None` if it was never public.
    pub fn cache_tag(&self) -> Option<CacheTag> {
        match self {
            Self::Article(article) => (article.state_revision > 0).then(CacheTag::site),
            Self::Media(digest) => Some(CacheTag::media(digest)),
        }
    }
}

/// It is stored before anything is destroyed, so that any process can finish the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Erasure {
    /// That of the target as it was asked for.
    pub id: Digest,
    /// With every release of the same text.
    pub target: Target,
    #[serde(flatten)]
    pub actor: Actor,
    pub time: Timestamp,
    /// From this time on, no new request can get the content.
    pub unreachable_since: Option<Timestamp>,
    /// The CDNs that have dropped it since.
    pub purged: BTreeSet<String>,
    pub stage: Stage,
}

/// A record never goes back to an earlier stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Begun,
    Finished,
    /// The store has been swept once more, of whatever a slow request left there afterwards.
    Closed,
}

impl Erasure {
    pub fn new(id: Digest, target: Target, actor: Actor, time: Timestamp) -> Self {
        Self {
            id,
            target,
            actor,
            time,
            unreachable_since: None,
            purged: BTreeSet::new(),
            stage: Stage::Begun,
        }
    }

    pub fn sort_key(&self) -> String {
        format!("{} {}", date::sortable(self.time), self.id)
    }
}

/// What has been erased of one article, by all of its erasures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Erased {
    pub count: u32,
    /// Every draft revision below this.
    pub drafts_below: u32,
    /// Every release up to this one, and those in `releases`.
    releases_through: u32,
    releases: BTreeSet<u32>,
    /// The IDs of the last few erasures.
    recent: Vec<Digest>,
}

impl Erased {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn was_by(&self, erasure: &Digest) -> bool {
        self.recent.contains(erasure)
    }

    fn has(&self, state_revision: u32) -> bool {
        (1..=self.releases_through).contains(&state_revision)
            || self.releases.contains(&state_revision)
    }

    /// The event without anything that came from erased text.
    pub fn scrub(&self, event: Event) -> Event {
        // A withdrawal has the paths of the release before it.
        let of_text =
            (event.state_revision).saturating_sub((event.kind == Kind::Unpublished).into());
        let bare_tags = || vec![CacheTag::article(&event.slug), CacheTag::lists()];
        if !self.has(of_text) {
            // The next release outdates the lists that the erased one was in, and so names its topic and tags.
            let names_erased_terms = !event.is_an_erasure() && self.has(of_text.saturating_sub(1));
            return match names_erased_terms {
                true => Event {
                    tags: bare_tags(),
                    ..event
                },
                false => event,
            };
        }
        Event {
            erased: event.kind != Kind::Unpublished,
            snapshot: None,
            paths: Paths::default(),
            tags: bare_tags(),
            ..event
        }
    }

    fn after(&self, id: &Digest, asked: &OfArticle, drafts_below: u32) -> Self {
        let recent = [id].into_iter().chain(&self.recent).take(REMEMBERED);
        let mut next = Self {
            count: self.count.saturating_add(1),
            drafts_below,
            recent: recent.cloned().collect(),
            ..self.clone()
        };
        if asked.is_whole() {
            next.releases_through = asked.state_revision;
            next.releases.clear();
        }
        next.releases.extend(&asked.releases);
        next
    }
}

/// The releases that were named, and all others of the same text: a rollback to one, or a re-render of it.
pub fn with_same_text(named: &BTreeSet<u32>, events: &[Event]) -> Result<BTreeSet<u32>, Failure> {
    let mut revisions = BTreeSet::new();
    let mut snapshots = BTreeSet::new();
    for number in named {
        let event = events.iter().find(|event| event.state_revision == *number);
        let event = event.ok_or(Failure::NotFound("release"))?;
        if event.kind == Kind::Unpublished {
            let why = format!("names {number}, which is a withdrawal and has no text");
            return Err(Violation::new("stateRevisions", "withdrawal", why).into());
        }
        revisions.insert(event.published_revision);
        snapshots.extend(&event.snapshot);
    }
    let has_snapshot = |event: &&Event| event.snapshot.iter().any(|one| snapshots.contains(one));
    let twins = events.iter().filter(has_snapshot);
    revisions.extend(twins.map(|event| event.published_revision));
    let releases = events.iter().filter(|event| {
        event.kind != Kind::Unpublished && revisions.contains(&event.published_revision)
    });
    Ok(releases.map(|event| event.state_revision).collect())
}

/// One conditional write of the draft and of what is live.
pub struct Plan {
    pub next: Article,
    /// `None` for an article that was never published. The public has nothing to learn of that.
    pub commit: Option<Commit>,
}

impl OfArticle {
    pub fn is_whole(&self) -> bool {
        self.releases.is_empty()
    }

    fn command(&self) -> Command {
        Command::Erase {
            draft_revision: self.draft_revision,
            state_revision: self.state_revision,
        }
    }

    pub fn check(&self, article: &Article) -> Result<(), Failure> {
        let erased = &article.editing.erased.releases;
        limits::ERASED_RELEASES.check("stateRevisions", self.releases.len())?;
        if !self.is_whole() {
            let in_all = erased.union(&self.releases).count();
            limits::ERASED_RELEASES.check("stateRevisions", in_all)?;
        }
        self.command().check(article.head)
    }

    /// Whether the live release, if there is one, is among those that go.
    pub fn takes_live(&self) -> bool {
        self.is_whole() || self.releases.contains(&self.state_revision)
    }

    /// The draft revision and the state revision that it leaves.
    pub fn revisions_after(&self) -> (u32, u32) {
        let draft_revision = self.draft_revision.saturating_add(self.is_whole().into());
        let is_a_transition = self.state_revision > 0;
        (
            draft_revision,
            self.state_revision.saturating_add(is_a_transition.into()),
        )
    }

    /// `staying` is the live release, if that is not erased.
    pub fn plan(
        &self,
        id: &Digest,
        article: &Article,
        staying: Option<Candidate>,
        stamp: Stamp,
        surroundings: &Surroundings,
    ) -> Plan {
        let mut rest = article.clone();
        if self.is_whole() {
            let deleted = save::deleted(article);
            rest.head = deleted.head;
            rest.draft = deleted.draft;
            rest.annotations = deleted.annotations;
            rest.editing = deleted.editing;
            rest.schedules = deleted.schedules;
        }
        // A basis is earlier text. The editions that were behind still are, but nobody can say by what.
        rest.editing.drift.clear();
        // A comment may quote it.
        if let Some(review) = &mut rest.editing.review {
            review.comments.clear();
        }
        rest.editing.erased = (article.editing.erased).after(id, self, rest.head.draft_revision);
        if article.head.state_revision == 0 {
            return Plan {
                next: rest,
                commit: None,
            };
        }
        // The addresses stay, as hashes, and answer 410.
        rest.placement.paths = Paths::default();
        rest.placement.terms.clear();
        let mut commit = plan(&rest, self.command(), staying, stamp, surroundings);
        commit.expected = article.precondition();
        commit.amend(|event| {
            event.moves = true;
            event.tags.push(CacheTag::site());
        });
        Plan {
            next: commit.next.clone(),
            commit: Some(commit),
        }
    }
}
