//! Held from the start of a restore to its end, also across an interruption. Until then the log is the
//! restore's alone, and the archive has snapshots that no release points to yet.

use std::sync::Arc;

use crate::{Log, Progress, Result, Schema, StoreError, Transfer};

/// Format 1 has no record for the lock, and its processes look for it in the progress of this consumer.
pub(super) const FORMAT_1_CONSUMER: &str = "restore";

#[derive(Clone)]
pub struct RestoreLock {
    pub(crate) schema: Arc<dyn Schema>,
    pub(crate) log: Arc<dyn Log>,
    pub(crate) transfer: Arc<dyn Transfer>,
}

impl RestoreLock {
    pub async fn is_held(&self) -> Result<bool> {
        Ok(self.holder().await?.is_some())
    }

    /// The ID of the backup that is being restored.
    pub(super) async fn holder(&self) -> Result<Option<String>> {
        if self.schema.format().await? != 1 {
            return self.transfer.restore_lock().await;
        }
        let progress = self.log.progress(FORMAT_1_CONSUMER).await?;
        Ok(progress
            .map(|progress| progress.bundle)
            .filter(|id| !id.is_empty()))
    }

    /// `None` releases it.
    pub(super) async fn set_holder(&self, backup_id: Option<String>) -> Result<()> {
        if self.schema.format().await? != 1 {
            return self.transfer.set_restore_lock(backup_id).await;
        }
        let stored = self
            .log
            .progress(FORMAT_1_CONSUMER)
            .await?
            .unwrap_or_default();
        let next = Progress {
            version: stored.version + 1,
            bundle: backup_id.unwrap_or_default(),
            ..stored
        };
        let written = self.log.set_progress(FORMAT_1_CONSUMER, &next).await?;
        let refusal = || StoreError::unavailable("another restore is at work on this store");
        written.is_applied().then_some(()).ok_or_else(refusal)
    }
}
