//! Holds a history against the guarantees, with their stated limits. docs/testing.md names those that
//! have tests of their own instead.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::history::{Article, Command, Fault, History, Outcome, Read, Release, Seen, Write};

/// The guarantees that broke, each with the first sign of it.
#[derive(Debug, Default)]
pub struct Verdict(pub BTreeMap<&'static str, String>);

impl Verdict {
    pub fn require(&mut self, holds: bool, guarantee: &'static str, sign: &dyn std::fmt::Debug) {
        if !holds {
            self.0
                .entry(guarantee)
                .or_insert_with(|| format!("{sign:?}"));
        }
    }
}

pub fn check(history: &History) -> Verdict {
    let mut verdict = Verdict::default();
    for article in &history.articles {
        edits(article, &mut verdict);
        transitions(article, &mut verdict);
        schedules(article, &mut verdict);
        effects(article, &mut verdict);
        reads(article, &history.faults, &mut verdict);
    }
    verdict
}

/// Each save names the text that it replaces. So the last draft must lead back through every save that was acknowledged.
fn edits(article: &Article, verdict: &mut Verdict) {
    for side in 0..2 {
        let mut saves = HashMap::<u64, (u64, Vec<Outcome>)>::new();
        for write in &article.writes {
            if let Command::Save {
                side: saved,
                mark,
                saw,
                ..
            } = write.command
                && saved.is_none_or(|saved| saved == side)
            {
                saves
                    .entry(mark)
                    .or_insert((saw[side], Vec::new()))
                    .1
                    .push(write.outcome);
            }
        }
        let mut mark = article.draft[side];
        while let Some((replaced, outcomes)) = saves.remove(&mark) {
            verdict.require(
                outcomes.iter().any(|outcome| *outcome != Outcome::Refused),
                "Honest outcome",
                &("a refused save is in the draft", mark),
            );
            mark = replaced;
        }
        let lost = saves
            .iter()
            .find(|(_, (_, outcomes))| outcomes.contains(&Outcome::Saved));
        verdict.require(lost.is_none() && mark == 0, "No lost edit", &(side, lost));
    }
}

/// Whether this release is what the command asks for, whenever it was meant for.
fn fits(command: Command, release: &Release, all: &[Release]) -> bool {
    match command {
        Command::Publish { draft, saw, .. } => {
            release.rolled_back_to.is_none()
                && !release.is_scheduled
                && (release.published, release.marks) == (draft, Some(saw))
        }
        Command::Unpublish { published, .. } => {
            (release.published, release.marks) == (published, None)
        }
        Command::Rollback { to, .. } => {
            release.rolled_back_to == Some(to)
                && all
                    .get(to as usize - 1)
                    .is_some_and(|old| old.marks == release.marks)
        }
        Command::Schedule { draft, saw, at, .. } => {
            release.is_scheduled
                && release.at >= at
                && (release.published, release.marks) == (draft, Some(saw))
        }
        Command::Save { .. } | Command::Cancel { .. } => false,
    }
}

fn transitions(
    Article {
        writes, releases, ..
    }: &Article,
    verdict: &mut Verdict,
) {
    let mut made = HashSet::new();
    for (release, state) in releases.iter().zip(1..) {
        verdict.require(release.state == state, "Exactly one transition", release);
        let causes = writes
            .iter()
            .filter(|write| write.start <= release.at && fits(write.command, release, releases));
        let (timely, late): (Vec<&Write>, Vec<_>) =
            causes.partition(|write| write.command.state() == Some(release.state - 1));
        let guarantee = match (timely.first(), late.last()) {
            (Some(cause), _) => {
                made.insert(cause.command);
                "Honest outcome"
            }
            (None, Some(cause)) if made.contains(&cause.command) => "Exactly one transition",
            (None, Some(_)) => "No resurrection",
            // Nobody asked for these editions together.
            (None, None) => "Whole pair",
        };
        verdict.require(
            timely.iter().any(|cause| cause.outcome != Outcome::Refused),
            guarantee,
            release,
        );
    }
    let mut claimed = HashSet::new();
    for write in writes {
        let Outcome::Committed {
            state, replayed, ..
        } = write.outcome
        else {
            continue;
        };
        // Asking for what is live already is answered with the release that stands.
        let is_new = write.command.state() != Some(state);
        let stands = releases.iter().any(|release| {
            release.state == state && (!is_new || fits(write.command, release, releases))
        });
        verdict.require(stands, "Honest outcome", write);
        verdict.require(
            replayed || !is_new || claimed.insert(state),
            "Exactly one transition",
            write,
        );
    }
}

/// A schedule is made once, never fires after its cancellation, and does fire if nothing takes it away.
fn schedules(
    Article {
        writes, releases, ..
    }: &Article,
    verdict: &mut Verdict,
) {
    let mut ids = HashMap::new();
    for write in writes {
        if let Outcome::Scheduled { id } = write.outcome {
            verdict.require(
                *ids.entry(write.command).or_insert(id) == id,
                "No resurrection",
                write,
            );
        }
    }
    let possible = || {
        writes
            .iter()
            .filter(|write| write.outcome != Outcome::Refused)
    };
    let is_cancelled = |id: &u64| {
        writes.iter().any(|write| {
            (write.command, write.outcome) == (Command::Cancel { id: *id }, Outcome::Cancelled)
        })
    };
    for release in releases.iter().filter(|release| release.is_scheduled) {
        let is_cause = |write: &&Write| {
            write.command.state() == Some(release.state - 1)
                && fits(write.command, release, releases)
        };
        let mut causes = possible().filter(is_cause);
        verdict.require(
            causes.any(|cause| !ids.get(&cause.command).is_some_and(is_cancelled)),
            "No resurrection",
            release,
        );
    }
    let last_state = Some(releases.len() as u64);
    for (command, id) in ids
        .iter()
        .filter(|(command, _)| command.state() == last_state)
    {
        let may_be_gone = possible().any(|write| match write.command {
            Command::Cancel { id: cancelled } => cancelled == *id,
            Command::Schedule { version, .. } => version >= *id,
            _ => false,
        });
        verdict.require(
            may_be_gone,
            "Honest outcome",
            &("a schedule never fired", command),
        );
    }
}

fn effects(
    Article {
        releases,
        delivered,
        ..
    }: &Article,
    verdict: &mut Verdict,
) {
    let mut seen = HashSet::new();
    let firsts: Vec<_> = delivered
        .iter()
        .filter(|event| seen.insert(*event))
        .collect();
    let holds = firsts
        .iter()
        .copied()
        .eq(releases.iter().map(|release| &release.event));
    verdict.require(
        holds,
        "Effects follow commits",
        &(
            firsts.len(),
            "events for",
            releases.len(),
            "commits, or not in their order",
        ),
    );
}

/// The highest state revision that had been noted before any given time.
#[derive(Default)]
pub struct Floor(BTreeMap<i64, u64>);

impl Floor {
    /// In the order of time.
    pub fn raise(&mut self, time: i64, state: u64) {
        self.0.insert(time, state.max(self.before(i64::MAX)));
    }

    pub fn before(&self, time: i64) -> u64 {
        self.0
            .range(..time)
            .next_back()
            .map_or(0, |(_, state)| *state)
    }
}

fn reads(article: &Article, faults: &[Fault], verdict: &mut Verdict) {
    // A text can be live more than once, so a read shows a set of state revisions.
    let mut shown =
        HashMap::from([Seen::Missing, Seen::Unlisted].map(|seen| (seen, BTreeSet::from([(0, 0)]))));
    for release in &article.releases {
        if release.marks.is_none() {
            shown
                .entry(Seen::Unlisted)
                .or_default()
                .insert((release.state, release.at));
        }
        for side in 0..2 {
            let seen = release.marks.map_or(Seen::Gone, |marks| Seen::Text {
                side,
                mark: marks[side],
            });
            shown
                .entry(seen)
                .or_default()
                .insert((release.state, release.at));
        }
    }
    let mut acknowledged = Floor::default();
    let mut served = Floor::default();
    let mut writes = article.writes.clone();
    let mut reads = article.reads.clone();
    writes.sort_by_key(|write| write.end);
    reads.sort_by_key(|read| read.end);
    for write in writes {
        if let Outcome::Committed {
            state,
            is_fresh: true,
            ..
        } = write.outcome
        {
            acknowledged.raise(write.end, state);
        }
    }
    for read @ Read {
        seen,
        is_list,
        start,
        end,
    } in reads
    {
        let during = |kind: fn(&Fault) -> bool| {
            faults
                .iter()
                .any(|fault| kind(fault) && fault.start <= end && start <= fault.end)
        };
        let only_redis_is_harmed =
            during(|fault| fault.is_of_redis) && !during(|fault| !fault.is_of_redis);
        if seen == Seen::Failed {
            verdict.require(!only_redis_is_harmed, "Disposable cache", &read);
            continue;
        }
        let possible: Vec<_> = shown
            .get(&seen)
            .into_iter()
            .flatten()
            .filter(|(_, at)| *at <= end)
            .map(|(state, _)| *state)
            .collect();
        verdict.require(!possible.is_empty(), "Drafts stay private", &read);
        let (Some(newest), false) = (possible.last(), during(|fault| fault.failed_over)) else {
            continue;
        };
        let floor = acknowledged.before(start);
        verdict.require(
            *newest >= floor,
            if only_redis_is_harmed {
                "Disposable cache"
            } else {
                "Fresh on return"
            },
            &(read, "is behind", floor),
        );
        verdict.require(
            start < article.settled || *newest == article.releases.len() as u64,
            "Effects follow commits",
            &read,
        );
        // Whole pair is a promise about an article's own pages.
        if !is_list && !during(|fault| fault.parts_a_gateway) && *newest >= floor {
            verdict.require(
                *newest >= served.before(start),
                "Whole pair",
                &(read, "is behind", served.before(start)),
            );
            served.raise(
                end,
                *possible
                    .iter()
                    .find(|state| **state >= floor)
                    .unwrap_or(newest),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUBLISH: Command = Command::Publish {
        draft: 1,
        state: 0,
        saw: [1, 1],
    };
    const SCHEDULE: Command = Command::Schedule {
        draft: 1,
        state: 2,
        saw: [1, 1],
        version: 0,
        at: 60,
    };
    const OLD: Seen = Seen::Text { side: 0, mark: 1 };

    fn write(command: Command, outcome: Outcome, start: i64) -> Write {
        Write {
            command,
            outcome,
            start,
            end: start + 9,
        }
    }

    fn read(seen: Seen, start: i64) -> Read {
        Read {
            seen,
            is_list: false,
            start,
            end: start + 1,
        }
    }

    fn release(state: u64, marks: Option<[u64; 2]>, at: i64) -> Release {
        Release {
            event: format!("e{state}"),
            state,
            published: 1,
            rolled_back_to: None,
            is_scheduled: false,
            marks,
            at,
        }
    }

    /// Saved at 10, published at 20, saved again at 30, and withdrawn at 40.
    fn broken(faults: Vec<Fault>, spoil: impl FnOnce(&mut Article)) -> Vec<&'static str> {
        let committed = |state| Outcome::Committed {
            state,
            replayed: false,
            is_fresh: true,
        };
        let mut article = Article {
            writes: vec![
                write(
                    Command::Save {
                        expected: 0,
                        side: None,
                        mark: 1,
                        saw: [0, 0],
                    },
                    Outcome::Saved,
                    10,
                ),
                write(PUBLISH, committed(1), 20),
                write(
                    Command::Save {
                        expected: 1,
                        side: Some(1),
                        mark: 2,
                        saw: [1, 1],
                    },
                    Outcome::Saved,
                    30,
                ),
                write(
                    Command::Unpublish {
                        published: 1,
                        state: 1,
                    },
                    committed(2),
                    40,
                ),
            ],
            reads: vec![read(Seen::Missing, 15), read(OLD, 35), read(Seen::Gone, 42)],
            releases: vec![release(1, Some([1, 1]), 21), release(2, None, 41)],
            draft: [1, 2],
            delivered: ["e1", "e1", "e2"].map(Into::into).into(),
            settled: 100,
        };
        spoil(&mut article);
        check(&History {
            articles: vec![article],
            faults,
        })
        .0
        .into_keys()
        .collect()
    }

    fn republished(article: &mut Article, by: Command) {
        article.writes.push(write(by, Outcome::Unknown, 60));
        article.releases.push(release(3, Some([1, 1]), 61));
        article.delivered.push("e3".into());
    }

    fn fired(article: &mut Article) {
        article
            .writes
            .push(write(SCHEDULE, Outcome::Scheduled { id: 1 }, 50));
        article.releases.push(Release {
            is_scheduled: true,
            ..release(3, Some([1, 1]), 61)
        });
        article.delivered.push("e3".into());
    }

    #[test]
    fn each_bad_history_is_rejected_by_the_name_of_its_guarantee() {
        assert_eq!(broken(vec![], |_| ()), [""; 0]);
        assert_eq!(broken(vec![], fired), [""; 0]);
        type Spoil = fn(&mut Article);
        let cases: [(&str, Spoil); 18] = [
            ("Whole pair", |a| a.reads.push(read(OLD, 45))),
            ("Fresh on return", |a| a.reads.push(read(OLD, 55))),
            ("Fresh on return", |a| {
                a.reads.push(Read {
                    is_list: true,
                    ..read(OLD, 55)
                })
            }),
            ("Fresh on return", |a| {
                a.reads.push(Read {
                    is_list: true,
                    ..read(Seen::Unlisted, 35)
                })
            }),
            ("Honest outcome", |a| {
                a.writes
                    .push(write(SCHEDULE, Outcome::Scheduled { id: 1 }, 50))
            }),
            ("No resurrection", |a| {
                fired(a);
                a.writes
                    .push(write(SCHEDULE, Outcome::Scheduled { id: 3 }, 52));
            }),
            ("No resurrection", |a| {
                fired(a);
                a.writes
                    .push(write(Command::Cancel { id: 1 }, Outcome::Cancelled, 52));
            }),
            ("No lost edit", |a| a.draft = [1, 1]),
            ("No lost edit", |a| {
                a.writes.push(write(
                    Command::Save {
                        expected: 1,
                        side: Some(1),
                        mark: 3,
                        saw: [1, 1],
                    },
                    Outcome::Saved,
                    31,
                ))
            }),
            ("Exactly one transition", |a| a.writes.push(a.writes[1])),
            ("Exactly one transition", |a| republished(a, PUBLISH)),
            ("No resurrection", |a| {
                republished(
                    a,
                    Command::Publish {
                        draft: 1,
                        state: 1,
                        saw: [1, 1],
                    },
                )
            }),
            ("Drafts stay private", |a| {
                a.reads.push(read(Seen::Text { side: 1, mark: 2 }, 36))
            }),
            ("Drafts stay private", |a| a.reads.push(read(OLD, 17))),
            ("Honest outcome", |a| a.writes[3].outcome = Outcome::Refused),
            ("Honest outcome", |a| a.writes[2].outcome = Outcome::Refused),
            ("Effects follow commits", |a| a.delivered.truncate(2)),
            ("Effects follow commits", |a| {
                a.delivered.push("no commit has it".into())
            }),
        ];
        for (guarantee, spoil) in cases {
            assert_eq!(broken(vec![], spoil), [guarantee]);
        }
        let flush = || Fault {
            start: 44,
            end: 58,
            is_of_redis: true,
            ..Fault::default()
        };
        for seen in [OLD, Seen::Failed] {
            assert_eq!(
                broken(vec![flush()], |a| a.reads.push(read(seen, 55))),
                ["Disposable cache"]
            );
        }
    }

    #[test]
    fn the_stated_limits_excuse_what_they_name_and_no_more() {
        let fault = |parts_a_gateway, failed_over| {
            vec![Fault {
                start: 44,
                end: 58,
                parts_a_gateway,
                failed_over,
                ..Fault::default()
            }]
        };
        let stale_at = |time| move |article: &mut Article| article.reads.push(read(OLD, time));
        assert_eq!(
            [
                broken(fault(true, false), stale_at(45)),
                broken(fault(true, true), stale_at(55))
            ],
            [[""; 0]; 2]
        );
        assert_eq!(
            [
                broken(fault(true, false), stale_at(55)),
                broken(fault(true, true), stale_at(65))
            ],
            [["Fresh on return"]; 2]
        );
    }
}
