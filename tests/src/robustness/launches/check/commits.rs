//! The writers' side: each launch is in the histories whole, once, and as its answers said.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Made, Transition};
use crate::robustness::{
    check::Verdict,
    launches::record::{Attempt, Command, Item, Launch, Outcome, Record},
};

/// The command that made a stored launch.
type Causes<'a> = HashMap<&'a str, &'a Command>;

pub fn check(record: &Record, made: &Made, verdict: &mut Verdict) {
    let causes = launches(record, made, verdict);
    releases(record, &causes, verdict);
    answers(record, &causes, made, verdict);
}

fn asks_for(command: &Command, launch: &Launch) -> bool {
    match (command, &launch.rollback_of) {
        (Command::Launch { key, .. }, None) => *key == launch.name,
        (Command::Rollback { of }, Some(undone)) => of == undone,
        _ => false,
    }
}

/// `None` if its very text was live already.
fn transition_for(item: &Item, record: &Record) -> Option<Transition> {
    let changes = item.leaves() != record.live_at(item.member, item.state);
    changes.then_some(Transition {
        member: item.member,
        state: item.state + 1,
        generation: item.leaves(),
    })
}

/// What the command does, if it commits.
fn expected(command: &Command, record: &Record, made: &Made) -> BTreeSet<Transition> {
    let undo = |done: Transition| Transition {
        member: done.member,
        state: done.state + 1,
        generation: record.live_at(done.member, done.state - 1),
    };
    match command {
        Command::Launch { items, .. } => items
            .iter()
            .filter_map(|item| transition_for(item, record))
            .collect(),
        Command::Rollback { of } => made.by(of).map(undo).collect(),
        Command::Publish(item) => transition_for(item, record).into_iter().collect(),
    }
}

/// Each stored launch was asked for, is the only one of its command, and did all that was asked and no more.
fn launches<'a>(record: &'a Record, made: &Made, verdict: &mut Verdict) -> Causes<'a> {
    let mut causes = Causes::new();
    let mut commands = HashSet::new();
    for launch in &record.launches {
        let attempts: Vec<&Attempt> = record
            .attempts
            .iter()
            .filter(|attempt| asks_for(&attempt.command, launch))
            .collect();
        // A repeat of a launch that commits is replayed. A refusal would tell its caller that there is none.
        let is_refused = |attempt: &&Attempt| matches!(attempt.outcome, Outcome::Refused { .. });
        verdict.require(
            attempts.iter().any(|attempt| attempt.may_have_committed())
                && !attempts.iter().any(is_refused),
            "Honest outcome",
            &(launch, "is stored after", &attempts),
        );
        let Some(Attempt { command, .. }) = attempts.first() else {
            continue;
        };
        causes.insert(&launch.id, command);
        let done: BTreeSet<_> = made.by(&launch.id).collect();
        let members: HashSet<_> = done.iter().map(|transition| transition.member).collect();
        let is_once = commands.insert(command) && members.len() == done.len();
        verdict.require(is_once, "Exactly one transition", &(command, &done));
        verdict.require(
            !is_once || done == expected(command, record, made),
            "Whole launch",
            &(command, "did", &done),
        );
    }
    causes
}

/// Each release belongs to a stored launch, or else to a single publish.
fn releases(record: &Record, causes: &Causes, verdict: &mut Verdict) {
    let singles: HashSet<Transition> = record
        .attempts
        .iter()
        .filter(|attempt| attempt.may_have_committed())
        .filter_map(|attempt| match &attempt.command {
            Command::Publish(item) => transition_for(item, record),
            _ => None,
        })
        .collect();
    for (member, releases) in &record.releases {
        for (release, state) in releases.iter().zip(1..) {
            let sign = (member, release);
            let has_cause = match release.launch.as_deref() {
                Some(id) => causes.contains_key(id),
                None => singles.contains(&Transition {
                    member: *member,
                    state,
                    generation: release.generation,
                }),
            };
            verdict.require(release.state == state, "Exactly one transition", &sign);
            verdict.require(has_cause, "Whole launch", &(sign, "has no cause"));
            verdict.require(release.is_delivered, "Effects follow commits", &sign);
        }
    }
}

/// What an answer says was committed is stored, and only one answer says that it came first.
fn answers(record: &Record, causes: &Causes, made: &Made, verdict: &mut Verdict) {
    let mut claimed = HashSet::new();
    for attempt in &record.attempts {
        let Outcome::Committed {
            launch,
            states,
            is_first,
            ..
        } = &attempt.outcome
        else {
            continue;
        };
        let stands = match (&attempt.command, launch) {
            (Command::Publish(item), _) => states
                .iter()
                .all(|(member, state)| record.live_at(*member, *state) == item.leaves()),
            (command, Some(id)) => {
                let is_told = |done: Transition| states.contains(&(done.member, done.state));
                causes.get(id.as_str()) == Some(&command)
                    && (states.is_empty() || made.by(id).all(is_told))
            }
            (_, None) => false,
        };
        verdict.require(stands, "Honest outcome", attempt);
        if launch.is_some() && *is_first {
            let is_only = claimed.insert(&attempt.command);
            verdict.require(is_only, "Exactly one transition", attempt);
        }
    }
}
