//! Takes one consumer through the log.
//!
//! A process claims the consumer for a few seconds at a time while there is something to deliver.
//! Progress is written only after delivery, and only over the version that was claimed. So a crash or a
//! lapsed claim repeats events, and never skips one.

use std::{pin::pin, sync::LazyLock, time::Duration};

use diptych_runtime::{
    metrics::{self, Family, Gauge, Histogram},
    telemetry,
};
use diptych_store::{Entry, Progress, Result};
use jiff::Timestamp;
use tokio::time::{sleep, timeout};
use tracing::{Instrument, field::Empty};

use super::{OutageLog, Outbox, age};
use crate::consumers::{CachedPages, Consumer, Delivery, DeliveryError};

const BATCH: usize = 1000;
const CLAIM: Duration = Duration::from_secs(6);
const RENEWAL: Duration = Duration::from_secs(2);
const IDLE: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// The most that a consumer may ask to be left alone for.
const LONGEST_REQUESTED: Duration = Duration::from_secs(600);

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
        if outage.check(consumer.name(), worker.turn().await) != Some(true) {
            outbox
                .stop
                .run_until_cancelled(timeout(IDLE, head.changed()))
                .await;
        }
    }
}

struct Worker<'a> {
    outbox: &'a Outbox,
    consumer: &'a dyn Consumer,
    labels: Vec<(&'static str, String)>,
}

impl Worker<'_> {
    /// False if someone else has written since.
    async fn write(&self, progress: &mut Progress) -> Result<bool> {
        self.outbox.write(self.consumer.name(), progress).await
    }

    /// Whether there may be more to do at once.
    async fn turn(&self) -> Result<bool> {
        let outbox = self.outbox;
        let consumer = self.consumer;
        let now = Timestamp::now();
        let mut progress = outbox.progress(consumer.name()).await?;
        // A CDN is purged when gateways with new templates appear, and again when the old ones have gone.
        let bundle = match consumer.cached_pages() {
            CachedPages::Edge => outbox.cache.bundles().await.unwrap_or_default().join(" "),
            _ => String::new(),
        };
        let is_rethemed = !bundle.is_empty() && bundle != progress.bundle;
        if progress.version == 0 || is_rethemed {
            progress.wipe = progress.wipe || is_rethemed;
            progress.bundle = bundle;
            return self.write(&mut progress).await.map(|_| true);
        }

        let backlog = outbox.head.borrow().saturating_sub(progress.position);
        let is_free = now >= progress.busy_until;
        let wanted = if is_free && !progress.disabled {
            BATCH
        } else {
            1
        };
        let entries = if backlog == 0 {
            Vec::new()
        } else {
            outbox.log.entries(progress.position, wanted).await?
        };
        let seconds = entries.first().map_or(0, |oldest| age(oldest).as_secs());
        for (gauge, value) in [
            (&METRICS.backlog, backlog),
            (&METRICS.age, seconds),
            (&METRICS.missed, progress.missed),
        ] {
            gauge
                .get_or_create(&self.labels)
                .set(value.try_into().unwrap_or(i64::MAX));
        }
        if let Some(oldest) = entries
            .first()
            .filter(|oldest| is_free && oldest.logged_at < outbox.horizon())
        {
            let expired = outbox
                .log
                .position_at(outbox.horizon())
                .await?
                .max(oldest.position)
                - progress.position;
            tracing::error!(
                consumer = consumer.name(),
                events = expired,
                "events passed the retention undelivered"
            );
            progress.position += expired;
            progress.missed += expired;
            progress.skipped_to = progress.position;
            progress.wipe = consumer.cached_pages() != CachedPages::None;
            return self.write(&mut progress).await;
        }
        if !is_free || progress.disabled || entries.is_empty() && !progress.wipe {
            return Ok(false);
        }
        self.deliver(progress, &entries).await
    }

    async fn deliver(&self, mut progress: Progress, entries: &[Entry]) -> Result<bool> {
        let is_wipe = progress.wipe;
        let span =
            tracing::info_span!("deliver", consumer = self.consumer.name(), trace_id = Empty);
        telemetry::follow(
            &span,
            entries
                .iter()
                .filter_map(|entry| entry.event.trace.as_deref()),
        );
        let work = async {
            match is_wipe {
                true => Delivery {
                    done: 0,
                    error: self.consumer.wipe().await.err(),
                },
                false => self.consumer.deliver(entries).await,
            }
        };
        let mut work = pin!(work.instrument(span.clone()));
        let ended = loop {
            progress.busy_until = Timestamp::now() + CLAIM;
            if !self.write(&mut progress).await? {
                return Ok(false);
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
                    .observe(age(entry).as_secs_f64());
            }
            match error {
                None => {
                    progress.failures = 0;
                    progress.wipe = false;
                }
                Some(error) => span.in_scope(|| self.back_off(&mut progress, error)),
            }
        }
        self.write(&mut progress).await
    }

    fn back_off(
        &self,
        progress: &mut Progress,
        DeliveryError {
            cause,
            retry_after,
            is_final,
        }: DeliveryError,
    ) {
        if progress.failures == 0 || is_final {
            tracing::warn!(cause, "a delivery failed");
        }
        let doubled = FIRST_RETRY
            .saturating_mul(2u32.saturating_pow(progress.failures))
            .min(LONGEST_RETRY);
        let now = Timestamp::now();
        progress.busy_until = now + doubled.max(retry_after.min(LONGEST_REQUESTED));
        progress.failures = progress.failures.saturating_add(1);
        progress.disabled = is_final;
        progress.last_error = Some((now, format!("{cause:.500}")));
    }
}
