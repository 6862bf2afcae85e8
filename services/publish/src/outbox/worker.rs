//! Takes one consumer through the log.
//!
//! A process claims the consumer for a few seconds at a time while there is something to deliver.
//! Progress is written only after delivery, and only over the version that was claimed. So a crash or a
//! lapsed claim repeats events, and never skips one.

use std::{pin::pin, sync::LazyLock, time::Duration};

use diptych_runtime::OutageLog;
use diptych_runtime::{
    metrics::{self, Family, Gauge, Histogram},
    telemetry,
};
use diptych_store::{Progress, Result, Written};
use jiff::Timestamp;
use tokio::time::{sleep, timeout};
use tracing::{Instrument, field::Empty};

use super::{
    Outbox,
    source::{Batch, Waiting},
    step::{self, Step, back_off, note_bundle},
};
use crate::consumers::{CachedPages, Consumer, Delivery, Source};

const BATCH: usize = 1000;
const CLAIM: Duration = Duration::from_secs(6);
const RENEWAL: Duration = Duration::from_secs(2);
const IDLE: Duration = Duration::from_secs(1);

struct Metrics {
    backlog: Family<Gauge>,
    age: Family<Gauge>,
    missed: Family<Gauge>,
    delay: Family<Histogram>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    backlog: metrics::register(
        "outbox_backlog",
        "Logged events that a consumer has not had",
        Family::default(),
    ),
    age: metrics::register(
        "outbox_age_seconds",
        "The age of the oldest of them",
        Family::default(),
    ),
    missed: metrics::register(
        "outbox_missed",
        "Events that passed the retention undelivered",
        Family::default(),
    ),
    delay: metrics::register(
        "outbox_delivery_seconds",
        "Time from a commit to its delivery",
        metrics::times(),
    ),
});

pub async fn run(outbox: &Outbox, consumer: &dyn Consumer) {
    let labels = vec![("consumer", consumer.name().to_owned())];
    for gauge in [&METRICS.backlog, &METRICS.age, &METRICS.missed] {
        gauge.get_or_create(&labels).set(0);
    }
    let worker = Worker {
        outbox,
        consumer,
        labels,
    };
    let mut outage = OutageLog::default();
    let mut head = outbox.head.subscribe();
    while !outbox.stop.is_cancelled() {
        head.mark_unchanged();
        if outage.check(consumer.name(), worker.turn().await) != Some(Next::Continue) {
            outbox
                .stop
                .run_until_cancelled(timeout(IDLE, head.changed()))
                .await;
        }
    }
}

/// What a worker does after a turn.
#[derive(PartialEq)]
enum Next {
    Continue,
    /// Nothing is due, or another process has the consumer.
    Wait,
}

impl From<Written> for Next {
    fn from(written: Written) -> Self {
        match written {
            Written::Applied => Self::Continue,
            Written::Conflict => Self::Wait,
        }
    }
}

struct Worker<'a> {
    outbox: &'a Outbox,
    consumer: &'a dyn Consumer,
    labels: Vec<(&'static str, String)>,
}

impl Worker<'_> {
    /// A conflict if another process has written since.
    async fn write(&self, progress: &mut Progress) -> Result<Written> {
        self.outbox.write(self.consumer.name(), progress).await
    }

    async fn turn(&self) -> Result<Next> {
        let now = Timestamp::now();
        let mut progress = self.outbox.progress(self.consumer.name()).await?;
        if note_bundle(&mut progress, self.bundle_in_use().await) {
            // After a conflict too: the next turn reads what the other process wrote.
            return self.write(&mut progress).await.map(|_| Next::Continue);
        }
        let batch = self.read_backlog(&progress, now).await?;
        let waiting = batch.waiting();
        let seconds = waiting.first().map_or(0, |oldest| oldest.age().as_secs());
        self.report(&METRICS.age, seconds);
        match step::decide(&progress, waiting.first(), now, self.outbox.horizon()) {
            Step::Wait => Ok(Next::Wait),
            Step::SkipExpired { from } => self.skip_expired(progress, from).await,
            Step::Deliver => self.deliver(progress, &batch, &waiting).await,
        }
    }

    /// The gateways' templates, if this consumer keeps pages that were made with them. Else empty.
    async fn bundle_in_use(&self) -> String {
        match self.consumer.cached_pages() {
            CachedPages::Edge => self
                .outbox
                .cache
                .bundles()
                .await
                .unwrap_or_default()
                .join(" "),
            _ => String::new(),
        }
    }

    /// Reports the backlog's size. Reads a batch of it, or only its oldest entry if none can be delivered now.
    async fn read_backlog(&self, progress: &Progress, now: Timestamp) -> Result<Batch> {
        let source = self.consumer.source();
        let head = match source {
            Source::Transitions => *self.outbox.head.borrow(),
            Source::Audit => self.outbox.head_of(source).await?,
        };
        let backlog = head.saturating_sub(progress.position);
        let limit = if step::can_deliver(progress, now) {
            BATCH
        } else {
            1
        };
        self.report(&METRICS.backlog, backlog);
        self.report(&METRICS.missed, progress.missed);
        match backlog {
            0 => Ok(Batch::Transitions(Vec::new())),
            _ => self.outbox.read(source, progress.position, limit).await,
        }
    }

    fn report(&self, gauge: &Family<Gauge>, value: u64) {
        let value = value.try_into().unwrap_or(i64::MAX);
        gauge.get_or_create(&self.labels).set(value);
    }

    async fn skip_expired(&self, mut progress: Progress, from: u64) -> Result<Next> {
        let last_expired = self
            .outbox
            .position_at(self.consumer.source(), self.outbox.horizon())
            .await?
            .max(from);
        let events = last_expired - progress.position;
        tracing::error!(
            consumer = self.consumer.name(),
            events,
            "events passed the retention undelivered"
        );
        progress.position = last_expired;
        progress.skipped_to = last_expired;
        progress.missed += events;
        progress.wipe = self.consumer.cached_pages() != CachedPages::None;
        self.write(&mut progress).await.map(Next::from)
    }

    async fn deliver(
        &self,
        mut progress: Progress,
        batch: &Batch,
        entries: &[Waiting],
    ) -> Result<Next> {
        let is_wipe = progress.wipe;
        let span =
            tracing::info_span!("deliver", consumer = self.consumer.name(), trace_id = Empty);
        telemetry::follow(
            &span,
            entries.iter().filter_map(|entry| entry.trace.as_deref()),
        );
        let work = async {
            match is_wipe {
                true => Delivery {
                    done: 0,
                    error: self.consumer.wipe().await.err(),
                },
                false => batch.deliver_to(self.consumer).await,
            }
        };
        let mut work = pin!(work.instrument(span.clone()));
        let ended = loop {
            progress.busy_until = Timestamp::now() + CLAIM;
            if self.write(&mut progress).await? == Written::Conflict {
                return Ok(Next::Wait);
            }
            tokio::select! {
                delivery = &mut work => break Some(delivery),
                () = self.outbox.stop.cancelled() => break None,
                () = sleep(RENEWAL) => {}
            }
        };
        progress.busy_until = Timestamp::default();
        if let Some(Delivery { done, error }) = ended {
            for entry in entries.iter().take(done) {
                progress.position = entry.position;
                METRICS
                    .delay
                    .get_or_create(&self.labels)
                    .observe(entry.age().as_secs_f64());
            }
            match error {
                None => {
                    progress.failures = 0;
                    progress.wipe = false;
                }
                Some(error) => span.in_scope(|| back_off(&mut progress, error)),
            }
        }
        self.write(&mut progress).await.map(Next::from)
    }
}
