//! Holds the movers' record against No dead link. Articles and paths are numbers.

use std::collections::BTreeSet;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Release {
    pub article: usize,
    pub state: u64,
    /// `None` for a withdrawal.
    pub path: Option<usize>,
    pub replaces: Vec<usize>,
    /// After its claims, and no later than its commit. So this orders the releases that have one path.
    pub at: i64,
}

/// A transition that answered with success.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Acknowledgement {
    pub article: usize,
    pub state: u64,
    pub at: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Seen {
    Page {
        article: usize,
    },
    /// `None` is an address that is no path of theirs.
    Moved {
        to: Option<usize>,
    },
    Gone,
    Missing,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Read {
    pub path: usize,
    pub seen: Seen,
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Record {
    /// Each article's are in order.
    pub releases: Vec<Release>,
    pub acknowledgements: Vec<Acknowledgement>,
    pub reads: Vec<Read>,
}

impl Record {
    /// The releases that have this path, oldest first.
    fn having(&self, path: usize) -> Vec<&Release> {
        let mut found: Vec<_> = self
            .releases
            .iter()
            .filter(|release| release.path == Some(path))
            .collect();
        found.sort_by_key(|release| release.at);
        found
    }

    /// The first release with the path of each article that had it in turn.
    fn owners(&self, path: usize) -> Vec<&Release> {
        let mut found = self.having(path);
        found.dedup_by_key(|release| release.article);
        found
    }

    fn paths(&self) -> BTreeSet<usize> {
        self.releases
            .iter()
            .filter_map(|release| release.path)
            .chain(self.reads.iter().map(|read| read.path))
            .collect()
    }

    /// How often a path went from one article to another.
    pub fn takeovers(&self) -> usize {
        self.paths()
            .into_iter()
            .map(|path| self.owners(path).len().saturating_sub(1))
            .sum()
    }

    fn acknowledged(&self, article: usize, before: i64) -> u64 {
        let earlier = self
            .acknowledgements
            .iter()
            .filter(|one| one.article == article && one.at < before);
        earlier.map(|one| one.state).max().unwrap_or(0)
    }

    /// Whether some state that the read may have met gives its answer.
    fn explains(&self, read: &Read, owners: &[&Release], may_be_stale: bool) -> bool {
        let floor = |article| {
            if may_be_stale {
                0
            } else {
                self.acknowledged(article, read.start)
            }
        };
        // An owner counts until the next one's release has been acknowledged.
        for owner in owners.iter().rev().filter(|owner| owner.at <= read.end) {
            let floor = floor(owner.article);
            let answer = |release: &Release| match release.path {
                None => Seen::Gone,
                Some(path) if path == read.path => Seen::Page {
                    article: release.article,
                },
                to => Seen::Moved { to },
            };
            let mut states = self.releases.iter().filter(|release| {
                release.article == owner.article
                    && release.state >= owner.state.max(floor)
                    && release.at <= read.end
            });
            if states.any(|release| answer(release) == read.seen) {
                return true;
            }
            if owner.state <= floor {
                return false;
            }
        }
        read.seen == Seen::Missing
    }
}

/// The first sign that the guarantee broke. `may_be_stale` says for which reads Fresh on return has lapsed.
pub fn check(record: &Record, may_be_stale: impl Fn(i64, i64) -> bool) -> Result<(), String> {
    for path in record.paths() {
        for pair in record
            .having(path)
            .windows(2)
            .filter(|pair| pair[0].article != pair[1].article)
        {
            let [earlier, later] = [pair[0], pair[1]];
            let is_next = |release: &&Release| {
                (release.article, release.state) == (earlier.article, earlier.state + 1)
            };
            if record
                .releases
                .iter()
                .find(is_next)
                .is_none_or(|given_up| given_up.at > later.at)
            {
                return Err(format!("two owners: {earlier:?} and {later:?}"));
            }
            if !later.replaces.contains(&earlier.article) {
                return Err(format!("not on purpose: {later:?} after {earlier:?}"));
            }
        }
        let owners = record.owners(path);
        for read in record.reads.iter().filter(|read| read.path == path) {
            if !record.explains(read, &owners, may_be_stale(read.start, read.end)) {
                return Err(format!("a wrong answer: {read:?}"));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Article 0 is at path 0, 1 and 2 in turn, at 10, 20 and 30. Article 1 takes path 0 at 40, and is withdrawn at 50.
    fn sign(spoil: impl FnOnce(&mut Record)) -> String {
        let steps = [
            (0, 1, Some(0), 10),
            (0, 2, Some(1), 20),
            (0, 3, Some(2), 30),
            (1, 1, Some(0), 40),
            (1, 2, None, 50),
        ];
        let mut record = Record {
            releases: steps
                .map(|(article, state, path, at)| Release {
                    article,
                    state,
                    path,
                    replaces: vec![0],
                    at,
                })
                .into(),
            acknowledgements: steps
                .map(|(article, state, _, at)| Acknowledgement {
                    article,
                    state,
                    at: at + 2,
                })
                .into(),
            reads: Vec::new(),
        };
        spoil(&mut record);
        check(&record, |_, _| false)
            .err()
            .map(|sign| sign.split(':').next().unwrap().into())
            .unwrap_or_default()
    }

    #[test]
    fn each_bad_record_is_rejected() {
        let seeing = |seen, start| {
            sign(|record| {
                record.reads.push(Read {
                    path: 0,
                    seen,
                    start,
                    end: start + 1,
                })
            })
        };
        let first = Seen::Page { article: 0 };
        let [to_second, to_third] = [1, 2].map(|to| Seen::Moved { to: Some(to) });
        for (seen, start) in [
            (Seen::Missing, 11),
            (first, 21),
            (to_second, 21),
            (to_third, 35),
            (Seen::Page { article: 1 }, 45),
            (Seen::Gone, 55),
        ] {
            assert_eq!(seeing(seen, start), "", "{seen:?} at {start}");
        }
        // A dead link, a stale page, a chain, the former owner, and an answer from the future.
        for (seen, start) in [
            (Seen::Missing, 25),
            (first, 25),
            (to_second, 35),
            (to_third, 45),
            (Seen::Gone, 45),
        ] {
            assert_eq!(seeing(seen, start), "a wrong answer", "{seen:?} at {start}");
        }
        assert_eq!(sign(|record| record.releases[3].at = 15), "two owners");
        assert_eq!(
            sign(|record| record.releases[3].path = Some(2)),
            "two owners"
        );
        assert_eq!(
            sign(|record| record.releases[3].replaces.clear()),
            "not on purpose"
        );
    }
}
