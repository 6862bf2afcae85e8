//! A publish that is set for later. It pins a snapshot, and any transition but a re-render cancels it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Article, Digest, Failure, Head, IdempotencyKey, Violation, transition::Command,
};

/// The schedules that an article itself remembers. The keys of earlier ones become receipts.
const REMEMBERED: usize = 16;

/// What the caller asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleRequest {
    pub draft_revision: u32,
    pub state_revision: u32,
    pub at: Timestamp,
    pub key: Option<IdempotencyKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub id: u32,
    #[serde(rename = "order")]
    pub request: ScheduleRequest,
    pub snapshot: Digest,
    /// The version of the renderer that made the snapshot. 0 if that is not known.
    #[serde(default)]
    pub renderer: u32,
    #[serde(flatten)]
    pub actor: Actor,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedules {
    /// Rises whenever one is made or cancelled by hand.
    pub version: u32,
    pub pending: Option<Schedule>,
    /// The last few that were made, newest first, by which a late repeat is recognised.
    pub recent: Vec<Schedule>,
}

/// A time without an offset would be a guess at the caller's zone.
pub fn parse_time(field: &str, text: &str) -> Result<Timestamp, Violation> {
    let why = "must be an RFC 3339 time with its offset, like 2030-03-09T08:00:00+08:00";
    text.trim()
        .parse()
        .map_err(|_| Violation::new(field, "malformed", why))
}

/// What a new schedule publishes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScheduledText {
    Draft,
    /// That of the pending one, so that only the time changes.
    Pending,
}

#[derive(Debug, PartialEq)]
pub enum Decision<'a> {
    /// An earlier attempt at the request made this schedule.
    Replay(&'a Schedule),
    Proceed,
}

/// `receipt` is the schedule that the request's key made, if the article no longer remembers that.
pub fn decide<'a>(
    article: &'a Article,
    request: &ScheduleRequest,
    expected_version: Option<u32>,
    text: ScheduledText,
    receipt: Option<&'a Schedule>,
    now: Timestamp,
) -> Result<Decision<'a>, Failure> {
    let Schedules {
        pending, recent, ..
    } = &article.schedules;
    // Without a key, the same request after a cancellation is a new one.
    let last_fired = article
        .last
        .as_ref()
        .and_then(|last| last.command.schedule());
    let has_fired = |made: &&Schedule| Some(made.id) == last_fired;
    let keyed = recent
        .iter()
        .find(|made| request.key.is_some() && made.request.key == request.key);
    let unkeyed = pending
        .iter()
        .chain(recent.iter().filter(has_fired))
        .find(|made| made.request == *request);
    match keyed.or(receipt).or(unkeyed) {
        Some(made) if made.request == *request => return Ok(Decision::Replay(made)),
        Some(_) => return Err(Failure::IdempotencyKeyReused),
        None => {}
    }
    if request.at <= now {
        return Err(Violation::new("at", "past", "is in the past").into());
    }
    let publish = Command::Publish {
        draft_revision: request.draft_revision,
        state_revision: request.state_revision,
    };
    let draft_revision = match (text, pending) {
        (ScheduledText::Draft, _) => article.head.draft_revision,
        (ScheduledText::Pending, Some(pending)) => pending.request.draft_revision,
        (ScheduledText::Pending, None) => return Err(Failure::NotFound("schedule")),
    };
    publish.check(Head {
        draft_revision,
        ..article.head
    })?;
    article.schedules.check_version(expected_version)?;
    Ok(Decision::Proceed)
}

impl Schedules {
    /// Refuses a caller who has not seen the last schedule or cancellation.
    pub fn check_version(&self, expected: Option<u32>) -> Result<(), Failure> {
        match expected {
            Some(expected) if expected != self.version => {
                Err(Failure::ScheduleVersionStale(self.version))
            }
            _ => Ok(()),
        }
    }

    /// The schedule that the next one will push out of `recent`.
    pub fn next_forgotten(&self) -> Option<&Schedule> {
        self.recent.get(REMEMBERED - 1)
    }

    pub fn with(
        &self,
        request: ScheduleRequest,
        snapshot: Digest,
        renderer: u32,
        actor: Actor,
    ) -> Self {
        let version = self.version.saturating_add(1);
        let made = Schedule {
            id: version,
            request,
            snapshot,
            renderer,
            actor,
        };
        let recent = [&made]
            .into_iter()
            .chain(&self.recent)
            .take(REMEMBERED)
            .cloned()
            .collect();
        Self {
            version,
            pending: Some(made),
            recent,
        }
    }

    /// `None` unless that one, or with no `id` any, is pending.
    pub fn without(&self, id: Option<u32>) -> Option<Self> {
        self.pending
            .as_ref()
            .filter(|pending| id.is_none_or(|id| id == pending.id))?;
        Some(Self {
            version: self.version.saturating_add(1),
            pending: None,
            recent: self.recent.clone(),
        })
    }
}
