//! Fires the schedules that are due. Every replica looks for them, and needs no lease: the commit is conditional
//! on the schedule, so only one of them makes the transition.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
    time::Duration,
};

use diptych_article::{Failure, Slug, transition::Command};
use diptych_runtime::{
    metrics::{self, Gauge},
    telemetry,
};
use futures_util::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use rand::seq::SliceRandom;
use tokio::time::{Instant, MissedTickBehavior};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{Publisher, transition::Attempt};

pub const POLL: Duration = Duration::from_millis(500);
const BATCH: usize = 10_000;
/// Enough to share each sync of the journal among many, and still leave editors some of the store's capacity.
const AT_ONCE: usize = 24;
const LONGEST_RETRY: Duration = Duration::from_secs(8);
const OVERDUE_AFTER: Duration = Duration::from_secs(5);

static OVERDUE: LazyLock<Gauge> = LazyLock::new(|| {
    metrics::register(
        "schedules_overdue",
        "Schedules that are more than 5 s late",
        Gauge::default(),
    )
});

/// After one more failure than this.
pub fn pause_after(failures: u32) -> Duration {
    POLL.saturating_mul(2u32.saturating_pow(failures))
        .min(LONGEST_RETRY)
}

/// A schedule that could not be fired. It stays due, and is tried again less and less often.
struct Failing {
    due_at: Timestamp,
    failures: u32,
    retry_at: Instant,
}

/// The schedules that this process knows to be due.
#[derive(Default)]
struct Backlog {
    /// The next to be fired is last.
    waiting: Vec<Slug>,
    running: HashSet<Slug>,
    failing: HashMap<Slug, Failing>,
}

impl Backlog {
    fn refill(&mut self, mut due: Vec<Slug>) {
        let still_due: HashSet<_> = due.iter().collect();
        self.failing.retain(|slug, _| still_due.contains(slug));
        let is_overdue = |failing: &&Failing| Timestamp::now() - OVERDUE_AFTER > failing.due_at;
        OVERDUE.set(self.failing.values().filter(is_overdue).count() as i64);

        let is_resting = |slug: &Slug| {
            self.failing
                .get(slug)
                .is_some_and(|failing| Instant::now() < failing.retry_at)
        };
        due.retain(|slug| !self.running.contains(slug) && !is_resting(slug));
        // Shuffled, so that replicas share the work and do not race for each schedule.
        due.shuffle(&mut rand::rng());
        // What is new goes first, and so never waits behind what is stuck.
        let known: HashSet<_> = self.waiting.iter().chain(self.failing.keys()).collect();
        due.sort_by_key(|slug| !known.contains(slug));
        self.waiting = due;
    }

    fn record(&mut self, slug: Slug, result: Firing) {
        self.running.remove(&slug);
        if let Firing::Failed { due_at } = result {
            let failures = self
                .failing
                .get(&slug)
                .map_or(0, |failing| failing.failures);
            let failing = Failing {
                due_at,
                failures: failures.saturating_add(1),
                retry_at: Instant::now() + pause_after(failures),
            };
            self.failing.insert(slug, failing);
        }
    }
}

enum Firing {
    /// Or it is no longer pending.
    Done,
    Failed {
        due_at: Timestamp,
    },
}

pub fn span() -> tracing::Span {
    let span = tracing::info_span!("schedule", trace_id = tracing::field::Empty);
    telemetry::follow(&span, std::iter::empty());
    span
}

impl Publisher {
    /// Never ends.
    pub async fn fire_schedules(self) {
        OVERDUE.set(0);
        let mut backlog = Backlog::default();
        let mut tasks = FuturesUnordered::new();
        let mut poll = tokio::time::interval(POLL);
        poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = poll.tick() => {
                    // The relay reports a store that is down.
                    if let Ok(due) = self.articles.due(Timestamp::now(), BATCH).await {
                        backlog.refill(due);
                    }
                }
                Some((slug, result)) = tasks.next() => backlog.record(slug, result),
            }
            while tasks.len() < AT_ONCE
                && let Some(slug) = backlog.waiting.pop()
            {
                backlog.running.insert(slug.clone());
                let task = tokio::spawn(self.clone().fire(slug.clone()).instrument(span()));
                tasks.push(async {
                    (
                        slug,
                        AbortOnDropHandle::new(task).await.unwrap_or(Firing::Done),
                    )
                });
            }
        }
    }

    async fn fire(self, slug: Slug) -> Firing {
        let Ok(article) = self.articles.find(&slug).await else {
            return Firing::Done;
        };
        let due = article
            .schedules
            .pending
            .filter(|schedule| schedule.request.at <= Timestamp::now());
        let Some(schedule) = due else {
            return Firing::Done;
        };
        let command = Command::Scheduled {
            schedule: schedule.id,
            state_revision: article.head.state_revision,
        };
        let attempt = Attempt {
            slug: slug.clone(),
            command,
            key: None,
            actor: schedule.actor,
        };
        match self.transition(attempt).await {
            // It has been cancelled meanwhile, or has fired and the outbox will finish the work.
            Ok(_)
            | Err(
                Failure::NotFound(_)
                | Failure::StateRevisionStale(_)
                | Failure::CacheInvalidationPending(_),
            ) => Firing::Done,
            Err(failure) => {
                tracing::warn!(%slug, ?failure, "a schedule could not be fired");
                Firing::Failed {
                    due_at: schedule.request.at,
                }
            }
        }
    }
}
