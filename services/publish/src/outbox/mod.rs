//! Effects follow commits. The commit writes an event; the relay moves it to the log; each consumer is
//! taken through the log at its own pace. Any number of processes may do all of this at once.

mod operate;
mod source;
mod step;
mod watch;
mod worker;

use std::{sync::Arc, time::Duration};

use diptych_cache::Cache;
use diptych_runtime::OutageLog;
use diptych_store::{Archive, Audit, Log, RELAYED_ARTICLES, backup::RestoreLock};
use futures_util::future::join_all;
use jiff::Timestamp;
pub use operate::ConsumerStatus;
use tokio::sync::{Notify, Semaphore};
use tokio_util::sync::CancellationToken;
pub use watch::{Cursor, Start, ending_with};

use crate::{
    Targets,
    consumers::{Cdn, Consumer},
};

/// How soon another process's commits are noticed.
const POLL: Duration = Duration::from_millis(500);
/// A turn of the relay and of each consumer costs about as much for one event as for many. So commits that follow
/// closely on another wait this long for company.
const GATHERING: Duration = Duration::from_millis(50);
const MAX_WATCHERS: usize = 256;

pub struct OutboxSettings {
    pub retention: Duration,
    pub archive_grace: Duration,
}

pub struct Outbox {
    log: Arc<dyn Log>,
    audit: Arc<dyn Audit>,
    cache: Arc<dyn Cache>,
    consumers: Vec<Box<dyn Consumer>>,
    settings: OutboxSettings,
    /// A consumer that is new gets what has been logged since then.
    started: Timestamp,
    committed: Notify,
    /// The log's last position, as far as this process knows. Also sent to wake the workers.
    head: tokio::sync::watch::Sender<u64>,
    watchers: Arc<Semaphore>,
    stop: CancellationToken,
}

impl Outbox {
    /// Refuses a target whose address or secret is malformed. Nothing is delivered until [`Self::run`].
    pub fn new(
        log: Arc<dyn Log>,
        audit: Arc<dyn Audit>,
        targets: Targets,
        settings: OutboxSettings,
        stop: CancellationToken,
    ) -> anyhow::Result<Arc<Self>> {
        let cache = targets.cache.clone();
        let consumers = targets.consumers()?;
        let watchers = Arc::new(Semaphore::new(MAX_WATCHERS));
        let started = Timestamp::now();
        let committed = Notify::new();
        let head = tokio::sync::watch::Sender::new(0);
        Ok(Arc::new(Self {
            log,
            audit,
            cache,
            consumers,
            settings,
            started,
            committed,
            head,
            watchers,
            stop,
        }))
    }

    pub(crate) fn wake(&self) {
        self.committed.notify_one();
    }

    pub(crate) fn cdns(&self) -> impl Iterator<Item = &Cdn> {
        self.consumers.iter().filter_map(|consumer| consumer.cdn())
    }

    /// Runs until it is stopped. What is then in progress is done again by another process, or the next.
    pub async fn run(self: Arc<Self>, archive: Archive, restore_lock: RestoreLock) {
        let workers = join_all(
            self.consumers
                .iter()
                .map(|consumer| worker::run(&self, consumer.as_ref())),
        );
        tokio::join!(
            workers,
            self.stop.run_until_cancelled(self.relay()),
            self.stop
                .run_until_cancelled(self.tidy(archive, restore_lock))
        );
    }

    async fn relay(&self) {
        let mut outage = OutageLog::default();
        loop {
            let moved = self.log.relay().await;
            let head = self.log.head().await;
            let has_news = head.as_ref().is_ok_and(|&head| {
                self.head
                    .send_if_modified(|known| std::mem::replace(known, head) != head)
            });
            let moved = outage.check("the relay", head.and(moved)).unwrap_or(0);
            if has_news && moved < RELAYED_ARTICLES {
                tokio::time::sleep(GATHERING).await;
            }
            if moved == 0 {
                drop(tokio::time::timeout(POLL, self.committed.notified()).await);
            }
        }
    }

    async fn tidy(&self, archive: Archive, restore_lock: RestoreLock) {
        const RECEIPTS_KEPT: Duration = Duration::from_secs(24 * 3600);
        let grace = self.settings.archive_grace;
        let mut outage = OutageLog::default();
        loop {
            tokio::time::sleep(grace.min(Duration::from_secs(60))).await;
            if outage.check("the collector", restore_lock.is_held().await) != Some(false) {
                continue;
            }
            while outage
                .check("the collector", archive.collect(grace).await)
                .unwrap_or(0)
                > 0
            {}
            let expired = Timestamp::now() - self.settings.retention.max(RECEIPTS_KEPT);
            outage.check("the collector", self.log.drop_receipts(expired).await);
        }
    }

    /// What was logged before this can no longer be delivered.
    fn horizon(&self) -> Timestamp {
        Timestamp::now() - self.settings.retention
    }
}
