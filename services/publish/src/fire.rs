//! Fires the schedules that are due. Every replica looks for them, and needs no lease: the commit is conditional
//! on the schedule, so only one of them makes the transition.

use std::{sync::LazyLock, time::Duration};

use diptych_article::{Failure, Slug, transition::Command};
use diptych_runtime::{
    metrics::{self, Gauge},
    telemetry,
};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use rand::seq::SliceRandom;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{Publisher, transition::Attempt};

const POLL: Duration = Duration::from_millis(500);
const BATCH: usize = 10_000;
/// Enough to share each sync of the journal among many, and still leave editors some of the store's capacity.
const AT_ONCE: usize = 24;
const OVERDUE_AFTER: Duration = Duration::from_secs(5);

static OVERDUE: LazyLock<Gauge> = LazyLock::new(|| {
    metrics::register(
        "schedules_overdue",
        "Schedules that are more than 5 s late",
        Gauge::default(),
    )
});

#[derive(PartialEq)]
enum Timeliness {
    /// Or no longer pending.
    OnTime,
    Overdue,
}

fn span() -> tracing::Span {
    let span = tracing::info_span!("schedule", trace_id = tracing::field::Empty);
    telemetry::follow(&span, std::iter::empty());
    span
}

impl Publisher {
    /// Never ends. A schedule that cannot be fired stays due, and is tried again.
    pub async fn fire_schedules(self) {
        OVERDUE.set(0);
        loop {
            tokio::time::sleep(POLL).await;
            // The relay reports a store that is down.
            let Ok(mut due) = self.articles.due(Timestamp::now(), BATCH).await else {
                continue;
            };
            // So that replicas share the work, and do not race for each schedule.
            due.shuffle(&mut rand::rng());
            let spawn = |slug| {
                AbortOnDropHandle::new(tokio::spawn(self.clone().fire(slug).instrument(span())))
            };
            let results: Vec<_> = stream::iter(due)
                .map(spawn)
                .buffer_unordered(AT_ONCE)
                .collect()
                .await;
            let overdue = results
                .into_iter()
                .flatten()
                .filter(|result| *result == Timeliness::Overdue);
            OVERDUE.set(overdue.count() as i64);
        }
    }

    async fn fire(self, slug: Slug) -> Timeliness {
        let Ok(article) = self.articles.find(&slug).await else {
            return Timeliness::OnTime;
        };
        let due = article
            .schedules
            .pending
            .filter(|schedule| schedule.request.at <= Timestamp::now());
        let Some(schedule) = due else {
            return Timeliness::OnTime;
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
            ) => Timeliness::OnTime,
            Err(failure) => {
                tracing::warn!(%slug, ?failure, "a schedule could not be fired");
                if Timestamp::now() - OVERDUE_AFTER > schedule.request.at {
                    Timeliness::Overdue
                } else {
                    Timeliness::OnTime
                }
            }
        }
    }
}
