//! The record of a fault run. Times are microseconds on one machine's clock.
//!
//! Every saved edition holds a number that no other has, its mark, so any text that is seen can be traced to its save.

use serde::Serialize;

/// The mark of each edition. 0 is none.
pub type Marks = [u64; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Command {
    /// Of one edition, or both. `saw` is what its author had read.
    Save {
        expected: u64,
        side: Option<usize>,
        mark: u64,
        saw: Marks,
    },
    Publish {
        draft: u64,
        state: u64,
        saw: Marks,
    },
    Unpublish {
        published: u64,
        state: u64,
    },
    Rollback {
        to: u64,
        state: u64,
    },
    /// `version` is the schedule version that its author saw.
    Schedule {
        draft: u64,
        state: u64,
        saw: Marks,
        version: u64,
        at: i64,
    },
    /// Of the schedule with this ID.
    Cancel {
        id: u64,
    },
}

impl Command {
    /// The state revision that a transition was made for.
    pub fn state(self) -> Option<u64> {
        match self {
            Self::Publish { state, .. }
            | Self::Unpublish { state, .. }
            | Self::Rollback { state, .. }
            | Self::Schedule { state, .. } => Some(state),
            Self::Save { .. } | Self::Cancel { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Outcome {
    Saved,
    /// `is_fresh` is false while the invalidation is pending.
    Committed {
        state: u64,
        replayed: bool,
        is_fresh: bool,
    },
    Scheduled {
        id: u64,
    },
    Cancelled,
    /// It said that nothing changed.
    Refused,
    Unknown,
}

/// One request. A repeat is another.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Write {
    pub command: Command,
    pub outcome: Outcome,
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Seen {
    Text {
        side: usize,
        mark: u64,
    },
    Missing,
    Gone,
    /// Not in the list.
    Unlisted,
    Failed,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Read {
    pub seen: Seen,
    /// Of a list, and not of the article's own page.
    pub is_list: bool,
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Release {
    pub event: String,
    pub state: u64,
    pub published: u64,
    pub rolled_back_to: Option<u64>,
    pub is_scheduled: bool,
    /// `None` for a withdrawal.
    pub marks: Option<Marks>,
    /// No later than its commit.
    pub at: i64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Article {
    pub writes: Vec<Write>,
    pub reads: Vec<Read>,
    /// The rest is as it was found once everything had healed. Oldest first.
    pub releases: Vec<Release>,
    pub draft: Marks,
    /// The IDs of the events that a webhook took, in that order, with repeats.
    pub delivered: Vec<String>,
    /// When every effect had been delivered.
    pub settled: i64,
}

/// It lasts until the system has recovered.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fault {
    pub name: String,
    pub start: i64,
    pub end: i64,
    /// Nothing but Redis was harmed.
    pub is_of_redis: bool,
    /// Some gateway may have been unable to reach Redis.
    pub parts_a_gateway: bool,
    /// Redis may have had two primaries.
    pub failed_over: bool,
    /// The publishers' way to Redis was slow or cut.
    pub delays_bumps: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct History {
    pub articles: Vec<Article>,
    pub faults: Vec<Fault>,
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}
