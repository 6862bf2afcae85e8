//! The readers' side: no answer is torn by a launch, or behind one that has been served or acknowledged.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Made;
use crate::robustness::{
    check::{Floor, Verdict},
    history::Fault,
    launches::record::{Outcome, Read, Record, Release, Seen},
};

/// For each member, the state revision that a read must not be behind.
#[derive(Default)]
struct Floors(HashMap<usize, Floor>);

impl Floors {
    /// In the order of time.
    fn raise(&mut self, member: usize, time: i64, state: u64) {
        self.0.entry(member).or_default().raise(time, state);
    }

    fn before(&self, member: usize, time: i64) -> u64 {
        self.0.get(&member).map_or(0, |floor| floor.before(time))
    }
}

/// What an answer showed of one member. A text can be live more than once, so it is a set of state revisions.
struct Sighting {
    member: usize,
    states: BTreeSet<u64>,
}

impl Sighting {
    fn new(record: &Record, member: usize, seen: Seen, end: i64) -> Self {
        let fits = |release: &&Release| match seen {
            Seen::Generation(generation) => release.generation == Some(generation),
            Seen::Gone | Seen::Absent => release.generation.is_none(),
            Seen::Missing => false,
        };
        let never_published = matches!(seen, Seen::Missing | Seen::Absent).then_some(0);
        let releases = record.releases_of(member).iter();
        let states = releases
            .filter(|release| release.at <= end)
            .filter(fits)
            .map(|release| release.state);
        Self {
            member,
            states: states.chain(never_published).collect(),
        }
    }

    fn is_before(&self, state: u64) -> bool {
        self.states.last().is_some_and(|newest| *newest < state)
    }

    /// The launches that it shows, or builds on, given that it is not behind `floor`.
    fn launches<'a>(&self, record: &'a Record, floor: u64) -> impl Iterator<Item = &'a str> {
        let oldest = self.states.range(floor..).next().or(self.states.last());
        let releases = record.releases_of(self.member).iter();
        releases
            .take(oldest.map_or(0, |state| *state as usize))
            .filter_map(|release| release.launch.as_deref())
    }
}

fn acknowledged(record: &Record, made: &Made) -> Floors {
    let mut floors = Floors::default();
    let mut attempts: Vec<_> = record.attempts.iter().collect();
    attempts.sort_by_key(|attempt| attempt.end);
    for attempt in attempts {
        if let Outcome::Committed {
            launch,
            states,
            is_fresh: true,
            ..
        } = &attempt.outcome
        {
            // A launch promises nothing of a member that it left as it was.
            let states: Vec<_> = match launch {
                Some(id) => made.by(id).map(|done| (done.member, done.state)).collect(),
                None => states.clone(),
            };
            for (member, state) in states {
                floors.raise(member, attempt.end, state);
            }
        }
    }
    floors
}

/// Answers how many launches were served ahead of a bump that a fault held up.
pub fn check(record: &Record, made: &Made, faults: &[Fault], verdict: &mut Verdict) -> usize {
    let acknowledged = acknowledged(record, made);
    let mut served = Floors::default();
    let mut served_launches = HashSet::new();
    let mut ahead_of_their_bump = 0;
    let mut reads: Vec<&Read> = record.reads.iter().collect();
    reads.sort_by_key(|read| read.end);
    for read in reads {
        let during = |kind: fn(&Fault) -> bool| {
            faults
                .iter()
                .any(|fault| kind(fault) && fault.start <= read.end && read.start <= fault.end)
        };
        let sightings: Vec<_> = read
            .shown
            .iter()
            .map(|(member, seen)| Sighting::new(record, *member, *seen, read.end))
            .collect();
        let was_live = sightings.iter().all(|one| !one.states.is_empty());
        verdict.require(was_live, "Drafts stay private", read);
        if during(|fault| fault.failed_over) {
            continue;
        }
        if !is_fresh(record, read, &sightings, &acknowledged, verdict)
            || during(|fault| fault.parts_a_gateway)
        {
            continue;
        }

        let mut shown = BTreeSet::new();
        for sighting in &sightings {
            let member = sighting.member;
            let floor = served.before(member, read.start);
            let sign = (read, member, "is behind", floor);
            verdict.require(!sighting.is_before(floor), "Whole launch", &sign);
            let floor = floor.max(acknowledged.before(member, read.start));
            shown.extend(sighting.launches(record, floor));
        }
        for id in shown {
            verdict.require(
                !is_torn(&sightings, made, id),
                "Whole launch",
                &(read, "has only a part of", id),
            );
            if !served_launches.insert(id) {
                continue;
            }
            let mut is_acknowledged = false;
            for done in made.by(id) {
                served.raise(done.member, read.end, done.state);
                is_acknowledged |= acknowledged.before(done.member, read.end) >= done.state;
            }
            if !is_acknowledged && during(|fault| fault.delays_bumps) {
                ahead_of_their_bump += 1;
            }
        }
    }
    ahead_of_their_bump
}

/// Whether the answer keeps Fresh on return. Once all has settled, it must also be the newest.
fn is_fresh(
    record: &Record,
    read: &Read,
    sightings: &[Sighting],
    acknowledged: &Floors,
    verdict: &mut Verdict,
) -> bool {
    for sighting in sightings {
        let member = sighting.member;
        let floor = acknowledged.before(member, read.start);
        if sighting.is_before(floor) {
            let sign = (read, member, "is behind", floor);
            verdict.require(false, "Fresh on return", &sign);
            return false;
        }
        let last = record.releases_of(member).len() as u64;
        verdict.require(
            read.start < record.settled || !sighting.is_before(last),
            "Effects follow commits",
            read,
        );
    }
    true
}

/// Whether an answer that shows something of this launch has one of its members from before it.
fn is_torn(sightings: &[Sighting], made: &Made, id: &str) -> bool {
    made.by(id).any(|done| {
        sightings
            .iter()
            .any(|sighting| sighting.member == done.member && sighting.is_before(done.state))
    })
}
