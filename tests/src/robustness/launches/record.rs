//! What was asked, answered and stored. Times are microseconds on one machine's clock.
//!
//! A member is an article, by its number. A generation of it is a draft revision, which its titles name.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

/// What a launch asks of one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Item {
    pub member: usize,
    /// The state revision that its author saw.
    pub state: u64,
    /// The generation that is published or withdrawn.
    pub generation: u64,
    pub withdraw: bool,
}

impl Item {
    /// The generation that it leaves live.
    pub fn leaves(self) -> Option<u64> {
        (!self.withdraw).then_some(self.generation)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Command {
    /// The key is also its name.
    Launch { key: String, items: Vec<Item> },
    /// Of the launch with this ID.
    Rollback { of: String },
    /// Of one member, outside any launch.
    Publish(Item),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Outcome {
    Committed {
        /// `None` for a single publish.
        launch: Option<String>,
        /// Each member's state revision, as far as the answer tells them.
        states: Vec<(usize, u64)>,
        /// It said that it was no replay.
        is_first: bool,
        /// False while the invalidation is pending.
        is_fresh: bool,
    },
    /// It said that nothing changed, and to send it again.
    Unavailable,
    /// It said that nothing changed, for good.
    Refused {
        reason: String,
    },
    Unknown,
}

/// One request. A repeat is another.
#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub command: Command,
    pub outcome: Outcome,
    pub start: i64,
    pub end: i64,
}

impl Attempt {
    pub fn may_have_committed(&self) -> bool {
        matches!(self.outcome, Outcome::Committed { .. } | Outcome::Unknown)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Seen {
    Generation(u64),
    /// Its page is a 404.
    Missing,
    /// Its page is a 410.
    Gone,
    /// A list or a sidebar does not name it.
    Absent,
}

/// One public answer, with what it showed of each member.
#[derive(Clone, Debug, Serialize)]
pub struct Read {
    pub path: String,
    pub shown: Vec<(usize, Seen)>,
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Release {
    pub state: u64,
    /// `None` for a withdrawal.
    pub generation: Option<u64>,
    pub launch: Option<String>,
    /// Whether a webhook took its event.
    pub is_delivered: bool,
    /// No later than its commit.
    pub at: i64,
}

/// A launch that the store has.
#[derive(Clone, Debug, Serialize)]
pub struct Launch {
    pub id: String,
    pub name: String,
    pub rollback_of: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Record {
    pub attempts: Vec<Attempt>,
    pub reads: Vec<Read>,
    /// The rest is as it was found once everything had healed. Each member's, oldest first.
    pub releases: BTreeMap<usize, Vec<Release>>,
    pub launches: Vec<Launch>,
    /// When every effect had been delivered.
    pub settled: i64,
}

/// How many launches of each kind are known to have committed.
#[derive(Debug, Default)]
pub struct Tally {
    pub launches: usize,
    pub with_withdrawals: usize,
    pub with_first_publishes: usize,
    pub rollbacks: usize,
}

impl Record {
    pub fn tally(&self) -> Tally {
        let committed: HashSet<_> = self
            .attempts
            .iter()
            .filter(|attempt| matches!(attempt.outcome, Outcome::Committed { .. }))
            .map(|attempt| &attempt.command)
            .collect();
        let mut tally = Tally::default();
        for command in committed {
            match command {
                Command::Launch { items, .. } => {
                    let has_withdrawal = items.iter().any(|item| item.withdraw);
                    let has_first_publish = items.iter().any(|item| item.state == 0);
                    tally.launches += 1;
                    tally.with_withdrawals += usize::from(has_withdrawal);
                    tally.with_first_publishes += usize::from(has_first_publish);
                }
                Command::Rollback { .. } => tally.rollbacks += 1,
                Command::Publish(_) => {}
            }
        }
        tally
    }

    pub fn releases_of(&self, member: usize) -> &[Release] {
        self.releases.get(&member).map_or(&[], Vec::as_slice)
    }

    pub fn release(&self, member: usize, state: u64) -> Option<&Release> {
        let place = state.checked_sub(1)?;
        self.releases_of(member).get(place as usize)
    }

    /// The generation that was live at this state revision.
    pub fn live_at(&self, member: usize, state: u64) -> Option<u64> {
        self.release(member, state)?.generation
    }
}
