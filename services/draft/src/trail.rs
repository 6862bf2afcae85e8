//! Keeps the audit trail up to date, and drops the passes that have expired.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use diptych_runtime::OutageLog;
use diptych_store::{Audit, Log, Passes, Result, backup::RestoreLock};
use jiff::Timestamp;

const GATHER_EVERY: Duration = Duration::from_secs(1);
const TIDY_EVERY: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Trail {
    pub audit: Arc<dyn Audit>,
    pub log: Arc<dyn Log>,
    pub passes: Arc<dyn Passes>,
    pub restore_lock: RestoreLock,
}

impl Trail {
    /// True if more may be waiting. A restore brings its own trail, in its own order.
    pub(crate) async fn gather(&self) -> Result<bool> {
        if self.restore_lock.is_held().await? {
            return Ok(false);
        }
        self.audit.gather(&*self.log).await
    }

    /// Never ends.
    pub async fn keep_up(self) {
        let mut tidied = Instant::now();
        let mut outage = OutageLog::default();
        loop {
            if outage.check("the audit trail", self.gather().await) != Some(true) {
                tokio::time::sleep(GATHER_EVERY).await;
            }
            if tidied.elapsed() > TIDY_EVERY
                && self
                    .passes
                    .drop_expired_passes(Timestamp::now())
                    .await
                    .is_ok()
            {
                tidied = Instant::now();
            }
        }
    }
}
