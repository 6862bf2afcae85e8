//! Fires the launches that are due, and watches those that wait. Every replica does, and needs no lease: the commit
//! is conditional on the launch's record, so only one of them makes it.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use diptych_article::{Failure, LaunchId, launch::Status, limits};
use diptych_runtime::metrics::{self, Gauge};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};
use tracing::Instrument;

use super::{Intent, Scrutiny, prepare::Order};
use crate::{
    Publisher,
    fire::{POLL, pause_after, span},
};

const REVIEW_EVERY: Duration = Duration::from_secs(2);
/// The deadline of a launch that is asked for at once.
const OVERDUE_AFTER: Duration = Duration::from_secs(30);
/// Requests that race can pass the limit on scheduled launches by a few.
const BATCH: usize = 10 * limits::SCHEDULED_LAUNCHES.maximum;

static BLOCKED: LazyLock<Gauge> = LazyLock::new(|| {
    let help = "Scheduled launches that can no longer go live whole, until they are cancelled";
    metrics::register("launches_blocked", help, Gauge::default())
});
static OVERDUE: LazyLock<Gauge> = LazyLock::new(|| {
    let help = "Scheduled launches that are more than 30 s late";
    metrics::register("launches_overdue", help, Gauge::default())
});

/// A launch that could not be fired. It stays due, and is tried again less and less often.
struct Failing {
    failures: u32,
    retry_at: Instant,
}

impl Publisher {
    /// Never ends.
    pub async fn fire_launches(self) {
        BLOCKED.set(0);
        OVERDUE.set(0);
        tokio::join!(self.fire_each_when_due(), self.watch_launches());
    }

    async fn fire_each_when_due(&self) {
        let mut failing = BTreeMap::<LaunchId, Failing>::new();
        loop {
            sleep(POLL).await;
            // The relay reports a store that is down.
            let Ok(mut due) = self.launches.launch_ids(Status::Scheduled, BATCH).await else {
                continue;
            };
            due.retain(|(_, at)| at.is_some_and(|at| at <= Timestamp::now()));
            failing.retain(|id, _| due.iter().any(|(due, _)| due == id));
            due.retain(|(id, _)| {
                failing
                    .get(id)
                    .is_none_or(|one| one.retry_at <= Instant::now())
            });
            // Of two that share a member, the earlier one is to go live.
            due.sort_by_key(|(_, at)| *at);
            for (id, _) in due {
                if let Err(failure) = self.fire_launch(&id).instrument(span()).await {
                    tracing::warn!(launch = %id, ?failure, "a launch could not be fired");
                    let failures = failing.get(&id).map_or(0, |one| one.failures);
                    let failed = Failing {
                        failures: failures.saturating_add(1),
                        retry_at: Instant::now() + pause_after(failures),
                    };
                    failing.insert(id, failed);
                }
            }
        }
    }

    async fn fire_launch(&self, id: &LaunchId) -> Result<(), Failure> {
        let launch = self.find_launch(id).await?;
        if launch.status != Status::Scheduled {
            return Ok(());
        }
        let intent = Intent {
            orders: launch.members.iter().cloned().map(Order::Pinned).collect(),
            launch,
            undoes: None,
        };
        match self.release_launch(&intent).await {
            // The outbox repeats the bump.
            Ok(_) | Err(Failure::LaunchInvalidationPending(_)) => Ok(()),
            Err(Failure::LaunchRefused(refused)) => self.block(&intent.launch, &refused).await,
            Err(failure) => Err(failure),
        }
    }

    async fn watch_launches(&self) {
        let mut reviewed = None;
        loop {
            sleep(REVIEW_EVERY).await;
            // Each is tried again in the next turn.
            let _ = self.launches.abort_overdue().await;
            let _ = self.review_waiting(&mut reviewed).await;
        }
    }

    /// `reviewed` has the log's last position and the launches that were waiting when they were last looked at.
    async fn review_waiting(
        &self,
        reviewed: &mut Option<(u64, Vec<LaunchId>)>,
    ) -> Result<(), Failure> {
        let waiting = self.launches.launch_ids(Status::Scheduled, BATCH).await?;
        let late = Timestamp::now() - OVERDUE_AFTER;
        let overdue = waiting
            .iter()
            .filter(|(_, at)| at.is_some_and(|at| at < late));
        OVERDUE.set(overdue.count() as i64);
        let ids = Vec::from_iter(waiting.into_iter().map(|(id, _)| id));
        if !ids.is_empty() {
            let seen = Some((self.log.head().await?, ids.clone()));
            if *reviewed != seen {
                for id in &ids {
                    self.review_launch(self.find_launch(id).await?, Scrutiny::Transitions)
                        .await?;
                }
                *reviewed = seen;
            }
        }
        BLOCKED.set(
            self.launches
                .launch_ids(Status::Blocked, BATCH)
                .await?
                .len() as i64,
        );
        Ok(())
    }
}
