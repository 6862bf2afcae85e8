//! Holds a record of launches against the guarantees, with the limits that Whole pair has.

mod commits;
mod reads;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use super::record::Record;
use crate::robustness::{check::Verdict, history::Fault};

/// One member's part in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Transition {
    member: usize,
    state: u64,
    /// `None` for a withdrawal.
    generation: Option<u64>,
}

/// What the members' histories say that each launch did, by its ID.
struct Made<'a>(HashMap<&'a str, BTreeSet<Transition>>);

impl<'a> Made<'a> {
    fn from_histories(record: &'a Record) -> Self {
        let mut made = HashMap::<_, BTreeSet<_>>::new();
        for (member, releases) in &record.releases {
            for release in releases {
                if let Some(id) = release.launch.as_deref() {
                    made.entry(id).or_default().insert(Transition {
                        member: *member,
                        state: release.state,
                        generation: release.generation,
                    });
                }
            }
        }
        Self(made)
    }

    fn by(&self, id: &str) -> impl Iterator<Item = Transition> {
        self.0.get(id).into_iter().flatten().copied()
    }
}

/// Adds what broke to the verdict. Answers how many launches put Whole launch to the test: they were served
/// before they were acknowledged, while the publishers' way to Redis was slow or cut.
pub fn check(record: &Record, faults: &[Fault], verdict: &mut Verdict) -> usize {
    let made = Made::from_histories(record);
    commits::check(record, &made, verdict);
    reads::check(record, &made, faults, verdict)
}
