//! Making, cancelling and firing schedules. Every replica looks for due ones, and needs no lease: the commit
//! is conditional on the schedule, so only one of them makes the transition.

use std::{sync::LazyLock, time::Duration};

use diptych_article::{
    Failure, Slug,
    schedule::{Decision, Schedule, ScheduleRequest, decide},
};
use diptych_runtime::{
    metrics::{self, Gauge},
    telemetry,
};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tracing::Instrument;

use crate::{
    Publisher,
    transition::{Attempt, MAX_ATTEMPTS},
};

const POLL: Duration = Duration::from_millis(500);
const BATCH: usize = 1000;
const AT_ONCE: usize = 8;
const OVERDUE_AFTER: Duration = Duration::from_secs(5);

static OVERDUE: LazyLock<Gauge> = LazyLock::new(|| {
    metrics::register(
        "schedules_overdue",
        "Schedules that are more than 5 s late",
        Gauge::default(),
    )
});

pub struct Scheduled {
    pub schedule: Schedule,
    pub replayed: bool,
    pub pending: bool,
}

pub struct Cancellation {
    pub was_pending: bool,
    pub state_revision: u32,
}

fn span() -> tracing::Span {
    let span = tracing::info_span!("schedule", trace_id = tracing::field::Empty);
    telemetry::follow(&span, std::iter::empty());
    span
}

impl Publisher {
    pub(crate) async fn set_schedule(
        &self,
        slug: &Slug,
        request: ScheduleRequest,
        actor: String,
    ) -> Result<Scheduled, Failure> {
        let arrived = Timestamp::now();
        for _ in 0..MAX_ATTEMPTS {
            let mut article = self.articles.find(slug).await?;
            if let Decision::Replay(made) = decide(&article, &request, arrived)? {
                let pending = article.schedules.pending.as_ref() == Some(made);
                return Ok(Scheduled {
                    schedule: made.clone(),
                    replayed: true,
                    pending,
                });
            }
            let (candidate, packed) = self.candidate(&article).await?;
            self.archive.keep(packed).await?;
            let expected = article.precondition();
            article.schedules =
                article
                    .schedules
                    .with(request.clone(), candidate.digest, actor.clone());
            let written = self.articles.set_schedules(&expected, &article).await?;
            if let Some(schedule) = article.schedules.pending.filter(|_| written.is_applied()) {
                return Ok(Scheduled {
                    schedule,
                    replayed: false,
                    pending: true,
                });
            }
        }
        Err(Failure::Overloaded)
    }

    pub(crate) async fn cancel(
        &self,
        slug: &Slug,
        id: Option<u32>,
    ) -> Result<Cancellation, Failure> {
        for _ in 0..MAX_ATTEMPTS {
            let mut article = self.articles.find(slug).await?;
            let state_revision = article.head.state_revision;
            let Some(schedules) = article.schedules.without(id) else {
                return Ok(Cancellation {
                    was_pending: false,
                    state_revision,
                });
            };
            let expected = article.precondition();
            article.schedules = schedules;
            if self
                .articles
                .set_schedules(&expected, &article)
                .await?
                .is_applied()
            {
                return Ok(Cancellation {
                    was_pending: true,
                    state_revision,
                });
            }
        }
        Err(Failure::Overloaded)
    }

    /// Never ends. A schedule that cannot be fired stays due, and is tried again.
    pub async fn fire_schedules(self) {
        OVERDUE.set(0);
        loop {
            tokio::time::sleep(POLL).await;
            // The relay reports a store that is down.
            let Ok(due) = self.articles.due(Timestamp::now(), BATCH).await else {
                continue;
            };
            let late = stream::iter(due)
                .map(|slug| self.fire(slug).instrument(span()))
                .buffer_unordered(AT_ONCE);
            OVERDUE.set(
                late.fold(0, async |count, is_late| count + i64::from(is_late))
                    .await,
            );
        }
    }

    /// Whether it is left overdue.
    async fn fire(&self, slug: Slug) -> bool {
        let pending = self
            .articles
            .find(&slug)
            .await
            .ok()
            .and_then(|article| article.schedules.pending);
        let Some(schedule) = pending.filter(|schedule| schedule.request.at <= Timestamp::now())
        else {
            return false;
        };
        match self
            .transition(Attempt {
                slug: slug.clone(),
                command: schedule.command(),
                key: None,
                actor: schedule.actor,
            })
            .await
        {
            // It has been cancelled meanwhile, or has fired and the outbox will finish the work.
            Ok(_)
            | Err(
                Failure::NotFound(_)
                | Failure::StateRevisionStale(_)
                | Failure::CacheInvalidationPending(_),
            ) => false,
            Err(failure) => {
                tracing::warn!(%slug, ?failure, "a schedule could not be fired");
                Timestamp::now() - OVERDUE_AFTER > schedule.request.at
            }
        }
    }
}
