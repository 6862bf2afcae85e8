//! The checker, on histories that are made by hand.

use super::check;
use crate::robustness::{
    check::Verdict,
    history::Fault,
    launches::record::{
        Attempt, Command, Item, Launch, Outcome, Read, Record, Release,
        Seen::{self, Absent, Generation, Gone, Missing},
    },
};

const REVISED: usize = 0;
const WITHDRAWN: usize = 1;
const NEW: usize = 2;
const UNCHANGED: usize = 3;

const OLD_LIST: [(usize, Seen); 3] = [
    (REVISED, Generation(1)),
    (WITHDRAWN, Generation(1)),
    (NEW, Absent),
];
const NEW_LIST: [(usize, Seen); 3] = [
    (REVISED, Generation(2)),
    (WITHDRAWN, Absent),
    (NEW, Generation(1)),
];
const OLD_PAGE: [(usize, Seen); 1] = [(REVISED, Generation(1))];
const NEW_PAGE: [(usize, Seen); 1] = [(REVISED, Generation(2))];

/// The places of two attempts in the good record.
const LAUNCH: usize = 3;
const ROLLBACK: usize = 4;

type Spoil = fn(&mut Record);

fn publish(member: usize, state: u64, generation: u64) -> Item {
    Item {
        member,
        state,
        generation,
        withdraw: false,
    }
}

fn attempt(command: Command, launch: Option<&str>, states: &[(usize, u64)], start: i64) -> Attempt {
    Attempt {
        command,
        outcome: Outcome::Committed {
            launch: launch.map(Into::into),
            states: states.into(),
            is_first: true,
            is_fresh: true,
        },
        start,
        end: start + 50,
    }
}

fn history(releases: &[(Option<u64>, Option<&str>, i64)]) -> Vec<Release> {
    let numbered = releases.iter().zip(1..);
    numbered
        .map(|((generation, launch, at), state)| Release {
            state,
            generation: *generation,
            launch: launch.map(Into::into),
            is_delivered: true,
            at: *at,
        })
        .collect()
}

/// Three articles are published at 0. The launch L is asked for at 100, commits at 101 and answers at 150.
/// Its rollback R does the same from 200.
fn good() -> Record {
    let single = |member| {
        let command = Command::Publish(publish(member, 0, 1));
        attempt(command, None, &[(member, 1)], 0)
    };
    let withdrawal = Item {
        withdraw: true,
        ..publish(WITHDRAWN, 1, 1)
    };
    let launch = Command::Launch {
        key: "key".into(),
        items: vec![
            publish(REVISED, 1, 2),
            withdrawal,
            publish(NEW, 0, 1),
            publish(UNCHANGED, 1, 1),
        ],
    };
    let rollback = Command::Rollback { of: "L".into() };
    let launched = [(REVISED, 2), (WITHDRAWN, 2), (NEW, 1), (UNCHANGED, 1)];
    let rolled_back = [(REVISED, 3), (WITHDRAWN, 3), (NEW, 2)];
    let first = (Some(1), None, 1);
    let by_launch = |generation| (generation, Some("L"), 101);
    let by_rollback = |generation| (generation, Some("R"), 201);
    let histories = [
        history(&[first, by_launch(Some(2)), by_rollback(Some(1))]),
        history(&[first, by_launch(None), by_rollback(Some(1))]),
        history(&[by_launch(Some(1)), by_rollback(None)]),
        history(&[first]),
    ];
    Record {
        attempts: vec![
            single(REVISED),
            single(WITHDRAWN),
            single(UNCHANGED),
            attempt(launch, Some("L"), &launched, 100),
            attempt(rollback, Some("R"), &rolled_back, 200),
        ],
        reads: Vec::new(),
        releases: histories.into_iter().enumerate().collect(),
        launches: vec![stored("L", "key", None), stored("R", "", Some("L"))],
        settled: 300,
    }
}

fn stored(id: &str, name: &str, rollback_of: Option<&str>) -> Launch {
    Launch {
        id: id.into(),
        name: name.into(),
        rollback_of: rollback_of.map(Into::into),
    }
}

fn read(shown: &[(usize, Seen)], start: i64) -> Read {
    Read {
        path: String::new(),
        shown: shown.into(),
        start,
        end: start + 5,
    }
}

fn releases(record: &mut Record, member: usize) -> &mut Vec<Release> {
    record.releases.get_mut(&member).unwrap()
}

/// Sends the launch again, with this outcome.
fn repeat(record: &mut Record, outcome: Outcome) {
    let first = record.attempts[LAUNCH].clone();
    record.attempts.push(Attempt { outcome, ..first });
}

fn broken(record: &Record, faults: &[Fault]) -> Vec<&'static str> {
    let mut verdict = Verdict::default();
    check(record, faults, &mut verdict);
    verdict.0.into_keys().collect()
}

fn with_reads(reads: &[Read]) -> Record {
    Record {
        reads: reads.into(),
        ..good()
    }
}

#[test]
fn good_histories_pass() {
    let mut record = with_reads(&[
        read(&OLD_LIST, 60),
        read(&OLD_LIST, 105),
        read(&NEW_LIST, 110),
        // It began before the one above had ended.
        read(&OLD_PAGE, 114),
        read(&[(WITHDRAWN, Gone)], 120),
        read(&[(UNCHANGED, Generation(1))], 120),
        read(&NEW_LIST, 205),
        read(&[(NEW, Gone)], 215),
        read(&OLD_LIST, 225),
        read(&OLD_PAGE, 310),
    ]);
    assert_eq!(broken(&record, &[]), [""; 0]);
    repeat(&mut record, Outcome::Unavailable);
    record.attempts[LAUNCH].outcome = Outcome::Unknown;
    assert_eq!(broken(&record, &[]), [""; 0]);
}

#[test]
fn a_step_back_from_any_part_of_a_launch_to_any_other_is_rejected() {
    let after: [&[_]; 4] = [
        &NEW_LIST,
        &NEW_PAGE,
        &[(NEW, Generation(1))],
        &[(WITHDRAWN, Absent)],
    ];
    let before: [&[_]; 4] = [
        &OLD_LIST,
        &OLD_PAGE,
        &[(NEW, Missing)],
        &[(WITHDRAWN, Generation(1))],
    ];
    for new in after {
        for old in before {
            let record = with_reads(&[read(new, 110), read(old, 120)]);
            assert_eq!(broken(&record, &[]), ["Whole launch"], "{new:?}, {old:?}");
        }
    }
}

#[test]
fn each_bad_read_is_rejected_by_the_name_of_its_guarantee() {
    let torn = [(REVISED, Generation(2)), (NEW, Absent)];
    let cases = [
        ("Whole launch", vec![read(&torn, 110)]),
        // The same answer, torn by the rollback.
        ("Whole launch", vec![read(&torn, 210)]),
        (
            "Whole launch",
            vec![read(&OLD_LIST, 210), read(&NEW_PAGE, 220)],
        ),
        ("Fresh on return", vec![read(&OLD_LIST, 160)]),
        ("Fresh on return", vec![read(&NEW_PAGE, 260)]),
        ("Drafts stay private", vec![read(&NEW_PAGE, 60)]),
    ];
    for (guarantee, reads) in cases {
        assert_eq!(broken(&with_reads(&reads), &[]), [guarantee], "{reads:?}");
    }
}

#[test]
fn each_bad_commit_is_rejected_by_the_name_of_its_guarantee() {
    let cases: [(&str, Spoil); 13] = [
        // The launch, and then its rollback, left a member out.
        ("Whole launch", |it| releases(it, NEW).clear()),
        ("Whole launch", |it| releases(it, NEW).truncate(1)),
        // The rollback brought another text back.
        ("Whole launch", |it| {
            releases(it, REVISED)[2].generation = Some(2)
        }),
        // The members changed, and there is no such launch.
        ("Whole launch", |it| {
            it.launches.pop();
            it.attempts[ROLLBACK].outcome = Outcome::Unknown;
        }),
        // A member changed by itself.
        ("Whole launch", |it| {
            *releases(it, UNCHANGED) = history(&[(Some(1), None, 1), (Some(2), None, 101)])
        }),
        ("Exactly one transition", |it| {
            it.launches.push(stored("again", "key", None))
        }),
        ("Exactly one transition", |it| {
            repeat(it, it.attempts[LAUNCH].outcome.clone())
        }),
        ("Exactly one transition", |it| {
            let again = Release {
                state: 3,
                ..releases(it, NEW)[1].clone()
            };
            releases(it, NEW).push(again);
            it.attempts[ROLLBACK].outcome = Outcome::Unknown;
        }),
        ("Honest outcome", |it| {
            it.attempts[LAUNCH].outcome = Outcome::Unavailable
        }),
        ("Honest outcome", |it| {
            let reason = "STATE_REVISION_STALE".into();
            repeat(it, Outcome::Refused { reason })
        }),
        // A success for a launch that is not stored.
        ("Honest outcome", |it| {
            let command = Command::Rollback { of: "R".into() };
            it.attempts.push(attempt(command, Some("lost"), &[], 260))
        }),
        ("Effects follow commits", |it| {
            releases(it, NEW)[0].is_delivered = false
        }),
        ("Effects follow commits", |it| {
            it.attempts[ROLLBACK].outcome = Outcome::Unknown;
            it.reads.push(read(&NEW_LIST, 310))
        }),
    ];
    for (number, (guarantee, spoil)) in cases.into_iter().enumerate() {
        let mut record = good();
        spoil(&mut record);
        assert_eq!(broken(&record, &[]), [guarantee], "case {number}");
    }
}

#[test]
fn the_stated_limits_excuse_what_they_name_and_no_more() {
    let of_publishers = Fault {
        start: 100,
        end: 170,
        is_of_redis: true,
        delays_bumps: true,
        ..Fault::default()
    };
    let of_a_gateway = Fault {
        parts_a_gateway: true,
        ..of_publishers.clone()
    };
    let failover = Fault {
        failed_over: true,
        ..of_a_gateway.clone()
    };
    let stale_at = |time, fault: &Fault| {
        let record = with_reads(&[read(&NEW_LIST, 110), read(&OLD_PAGE, time)]);
        broken(&record, std::slice::from_ref(fault))
    };
    assert_eq!(stale_at(120, &of_publishers), ["Whole launch"]);
    assert_eq!(stale_at(120, &of_a_gateway), [""; 0]);
    assert_eq!(stale_at(160, &of_a_gateway), ["Fresh on return"]);
    assert_eq!(stale_at(160, &failover), [""; 0]);
    assert_eq!(stale_at(180, &failover), ["Fresh on return"]);
}

#[test]
fn only_a_launch_that_is_served_ahead_of_a_delayed_bump_counts_as_a_test() {
    let tested = |time, delays_bumps| {
        let record = with_reads(&[read(&NEW_LIST, time), read(&NEW_PAGE, time + 10)]);
        let fault = Fault {
            start: 100,
            end: 190,
            delays_bumps,
            ..Fault::default()
        };
        check(&record, &[fault], &mut Verdict::default())
    };
    assert_eq!(tested(110, true), 1);
    assert_eq!(tested(160, true), 0);
    assert_eq!(tested(110, false), 0);
}
