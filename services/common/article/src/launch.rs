//! Whole launch: publishes and withdrawals that commit together or not at all.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Article, CacheTag, Digest, Failure, Head, IdempotencyKey, LaunchId, Paths, Slug, State,
    Violation, date, limits,
    transition::{Candidate, Command, Commit, Event},
};

/// A launch that outdates more than this outdates the whole site.
const MAX_TAGS: usize = 2048;

/// The reason of a member whose pinned text is gone.
const ERASED: &str = "NOT_FOUND";

/// What is asked of one article.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Item {
    pub slug: Slug,
    pub command: Command,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Request {
    pub items: Vec<Item>,
    pub name: String,
    pub at: Option<Timestamp>,
}

/// Refuses too few items, too many, and two of one article.
pub fn check_slugs<'a>(slugs: impl ExactSizeIterator<Item = &'a Slug>) -> Result<(), Failure> {
    limits::LAUNCH_ITEMS.check("items", slugs.len())?;
    if slugs.len() == 0 {
        return Err(Violation::required("items").into());
    }
    let mut seen = BTreeSet::new();
    for (place, slug) in slugs.enumerate() {
        if !seen.insert(slug) {
            let why = format!("names \"{slug}\" a second time");
            return Err(Violation::new(format!("items[{place}].slug"), "duplicate", why).into());
        }
    }
    Ok(())
}

impl Request {
    pub fn digest(&self) -> Digest {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default())
    }

    /// Every attempt at one launch gives the same ID, so the store can hold only one of them.
    pub fn id(&self, key: Option<&IdempotencyKey>) -> LaunchId {
        LaunchId::of(&match key {
            Some(key) => format!("key {key}"),
            None => format!("request {}", self.digest()),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Scheduled,
    Released,
    Cancelled,
    /// It was scheduled, and can no longer go live whole.
    Blocked,
    /// It only says what a preview link shows, and no caller sees it.
    Preview,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Scheduled => "scheduled",
            Self::Released => "released",
            Self::Cancelled => "cancelled",
            Self::Blocked => "blocked",
            Self::Preview => "preview",
        }
    }

    pub fn parse(field: &str, text: &str) -> Result<Self, Violation> {
        let why = "must be scheduled, released, cancelled or blocked";
        [
            Self::Scheduled,
            Self::Released,
            Self::Cancelled,
            Self::Blocked,
        ]
        .into_iter()
        .find(|status| status.as_str() == text)
        .ok_or_else(|| Violation::new(field, "malformed", why))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub slug: Slug,
    pub command: Command,
    /// The article's [`Article::generation`].
    pub generation: u32,
    /// The article's state before the launch.
    pub was_live: bool,
    /// `None` for a withdrawal, and after any erasure in the article.
    pub snapshot: Option<Digest>,
    pub renderer: u32,
    /// The draft revision that goes live, or that is withdrawn.
    pub revision: u32,
    pub locales: Vec<String>,
    pub paths: Paths,
    /// The article's state revision after the launch.
    pub committed: Option<u32>,
    /// The reason for which it has blocked the launch.
    pub blocked_by: Option<String>,
}

impl Member {
    /// `next` is what goes live. `None` for a withdrawal.
    pub fn new(article: &Article, command: Command, next: Option<&Candidate>) -> Self {
        let placement = article
            .placement
            .after(next.map(|next| &next.snapshot), &[]);
        Self {
            slug: article.slug.clone(),
            command,
            generation: article.generation(),
            was_live: article.head.state == State::Published,
            snapshot: next.map(|next| next.digest.clone()),
            renderer: next.map_or(0, |next| next.renderer),
            revision: next.map_or(article.head.published_revision, |next| next.revision),
            locales: placement.locales,
            paths: placement.paths,
            committed: None,
            blocked_by: None,
        }
    }

    pub fn is_a_withdrawal(&self) -> bool {
        matches!(self.command, Command::Unpublish { .. })
    }

    /// The command that fires a scheduled member. Later saves and re-renders are no obstacle.
    /// `since` has the article's events after the state revision that was expected.
    pub fn command_to_fire(&self, article: &Article, since: &[Event]) -> Result<Command, Failure> {
        let head = article.head;
        let is_rerender = |event: &Event| matches!(event.command, Command::Rerender { .. });
        let rerenders = since.iter().filter(|event| is_rerender(event)).count();
        let expected = self.command.state_revision() as usize + rerenders;
        if expected != head.state_revision as usize {
            return Err(Failure::StateRevisionStale(head));
        }
        if article.generation() != self.generation {
            return Err(Failure::NotFound("article"));
        }
        Ok(self.command.at(head.state_revision))
    }

    /// The head against which its command is checked when it fires.
    pub fn as_pinned(&self, head: Head) -> Head {
        Head {
            draft_revision: self.revision,
            ..head
        }
    }

    /// What puts the article back. `None` if the launch did not change it.
    fn reversal(&self) -> Option<Command> {
        let before = self.command.state_revision();
        let state_revision = self.committed.filter(|after| *after != before)?;
        Some(if self.was_live {
            Command::Rollback {
                to_state_revision: before,
                state_revision,
            }
        } else {
            Command::Unpublish {
                published_revision: self.revision,
                state_revision,
            }
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub id: LaunchId,
    /// Rises with every write. The first is 1.
    pub version: u32,
    /// Tells a repeat from another launch under the same key.
    pub request: Digest,
    pub name: String,
    pub status: Status,
    #[serde(flatten)]
    pub actor: Actor,
    pub created: Timestamp,
    /// When it is to go live, or when a preview expires.
    pub at: Option<Timestamp>,
    pub released: Option<Timestamp>,
    pub rollback_of: Option<LaunchId>,
    pub rolled_back_by: Option<LaunchId>,
    pub members: Vec<Member>,
}

impl Launch {
    /// One that has not been stored, and has no members yet.
    pub fn new(id: LaunchId, request: &Request, actor: Actor, now: Timestamp) -> Self {
        Self {
            id,
            version: 0,
            request: request.digest(),
            name: request.name.clone(),
            status: Status::Scheduled,
            actor,
            created: now,
            at: request.at,
            released: None,
            rollback_of: None,
            rolled_back_by: None,
            members: Vec::new(),
        }
    }

    /// Its next version.
    pub fn with_status(&self, status: Status) -> Self {
        Self {
            version: self.version.saturating_add(1),
            status,
            ..self.clone()
        }
    }

    pub fn sort_key(&self) -> String {
        format!("{} {}", date::sortable(self.created), self.id)
    }

    /// When something is to be done with it.
    pub fn due(&self) -> Option<Timestamp> {
        self.at
            .filter(|_| matches!(self.status, Status::Scheduled | Status::Preview))
    }

    /// A launch is rolled back at most once, so this needs no key.
    pub fn rollback_id(&self) -> LaunchId {
        LaunchId::of(&format!("rollback {}", self.id))
    }

    /// The launch that undoes it. A member that it left as it was is left so again.
    pub fn rollback(&self) -> Result<Request, Failure> {
        if self.status != Status::Released {
            return Err(Failure::NotReleased);
        }
        let item = |member: &Member| {
            Some(Item {
                slug: member.slug.clone(),
                command: member.reversal()?,
            })
        };
        Ok(Request {
            items: self.members.iter().filter_map(item).collect(),
            name: self.name.clone(),
            at: None,
        })
    }

    /// The members that it left as they were, each with its state revision.
    pub fn unchanged(&self) -> impl Iterator<Item = (&Slug, u32)> {
        let members = self.members.iter();
        members
            .map(|member| (member, member.command.state_revision()))
            .filter(|(member, before)| member.committed == Some(*before))
            .map(|(member, before)| (&member.slug, before))
    }

    /// Its next version, without what came from the text of an article that has had an erasure since. One that
    /// was scheduled is then blocked. `None` if there is nothing to change.
    pub fn after_erasure(&self, article: &Article) -> Option<Self> {
        let is_scheduled = self.status == Status::Scheduled;
        let mut next = self.with_status(if is_scheduled {
            Status::Blocked
        } else {
            self.status
        });
        let member = next.members.iter_mut().find(|member| {
            member.slug == article.slug && member.generation < article.generation()
        })?;
        member.snapshot = None;
        member.paths = Paths::default();
        if is_scheduled {
            member.blocked_by = Some(ERASED.into());
        }
        (next.members != self.members).then_some(next)
    }

    /// As it was just before it went live. `None` if it did not exist then.
    pub fn before_release(mut self) -> Option<Self> {
        self.at?;
        self.status = Status::Scheduled;
        self.released = None;
        self.rolled_back_by = None;
        for member in &mut self.members {
            member.committed = None;
        }
        Some(self)
    }
}

/// A member that is stale or invalid.
#[derive(Clone, Debug, PartialEq)]
pub struct Refused {
    /// Its place among the items.
    pub item: usize,
    pub slug: Slug,
    pub failure: Failure,
}

/// The shared fence. Every launch replaces it in its own transaction, so whoever has read anything of a launch
/// then finds this one or a later one, and can outdate all of its pages at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastLaunch {
    /// Random, so that it does not repeat after a restore. Empty before the first launch.
    pub id: String,
    /// That of the one before. Whoever has not dealt with that one cannot tell what is outdated.
    pub previous: String,
    pub tags: Vec<CacheTag>,
}

impl LastLaunch {
    /// The store fills in `previous`.
    pub fn new(id: String, commits: &[Commit]) -> Self {
        let tags: BTreeSet<_> = commits
            .iter()
            .flat_map(|one| one.event.outdated())
            .collect();
        Self {
            id,
            previous: String::new(),
            tags: if tags.len() > MAX_TAGS {
                vec![CacheTag::site()]
            } else {
                tags.into_iter().collect()
            },
        }
    }
}
