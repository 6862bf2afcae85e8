//! Every released snapshot, under the hash of its canonical JSON.
//!
//! A snapshot is pinned, then stored, then committed. So a failure leaves at worst an orphan with a
//! pin, by which the collector finds it, and never a release without its snapshot.

use std::{sync::Arc, time::Duration};

use diptych_article::{Digest, Snapshot, limits};
use jiff::Timestamp;

use crate::{BlobKey, Blobs, Owner, Pin, Pins, Result, StoreError, Written};

/// A snapshot in the form in which it is archived.
pub struct Packed {
    pub digest: Digest,
    compressed: Vec<u8>,
}

impl Packed {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let json = snapshot.canonical_json()?;
        let compressed = zstd::bulk::compress(&json, zstd::DEFAULT_COMPRESSION_LEVEL)
            .map_err(StoreError::corrupt)?;
        Ok(Self {
            digest: Digest::of(&json),
            compressed,
        })
    }
}

#[derive(Clone)]
pub struct Archive {
    pub pins: Arc<dyn Pins>,
    pub blobs: Arc<dyn Blobs>,
}

impl Archive {
    /// The commit must follow within the collector's grace period.
    pub async fn keep(&self, packed: Packed, owner: Option<Owner>) -> Result<()> {
        self.keep_until(packed, Timestamp::now(), owner).await
    }

    /// The grace period begins at `time`.
    pub async fn keep_until(
        &self,
        Packed { digest, compressed }: Packed,
        time: Timestamp,
        owner: Option<Owner>,
    ) -> Result<()> {
        let pinned = self.pins.pin(&digest, time, owner).await;
        if pinned.map_err(StoreError::into_unavailable)? == Written::Conflict {
            return Err(StoreError::unavailable(
                "an earlier copy of this snapshot is being collected",
            ));
        }
        self.blobs
            .put(BlobKey::Snapshot(&digest), compressed)
            .await
            .map_err(StoreError::into_unavailable)
    }

    pub async fn load(&self, digest: &Digest) -> Result<Snapshot> {
        // JSON can spell one byte with six.
        const MAX_JSON: usize = 6 * limits::SNAPSHOT.maximum;
        let compressed = self.blobs.require(BlobKey::Snapshot(digest)).await?;
        let json = zstd::bulk::decompress(&compressed, MAX_JSON).map_err(StoreError::corrupt)?;
        if Digest::of(&json) != *digest {
            return Err(StoreError::corrupt(format!(
                "the snapshot {digest} does not match its hash"
            )));
        }
        Ok(serde_json::from_slice(&json)?)
    }

    /// Settles some of the pins that are older than `grace`, and says how many it looked at.
    pub async fn collect(&self, grace: Duration) -> Result<usize> {
        const BATCH: usize = 200;
        let due = self.pins.pins(Timestamp::now() - grace, BATCH).await?;
        for pin in &due {
            let at = Timestamp::now();
            // The schedule first: the other order would miss one that is firing.
            if !pin.condemned && self.pins.is_scheduled(&pin.snapshot).await? {
                // It conflicts only with a collector that has just found the schedule gone.
                let _ = self.pins.pin(&pin.snapshot, at, None).await?;
            } else if self.pins.is_released(&pin.snapshot).await? {
                self.pins.unpin(pin).await?;
            } else if self.pins.condemn(pin, at).await?.is_applied() {
                // No publish has pinned it since it was found unreleased, and now none can.
                self.remove(&pin.snapshot, at).await?;
                tracing::info!(snapshot = %pin.snapshot, "removed a snapshot that was never released");
            }
        }
        Ok(due.len())
    }

    /// Has [`Self::erase`] look at a released snapshot, which may have no pin any more.
    pub async fn mark_for_erasure(&self, snapshot: &Digest) -> Result<()> {
        // One that is condemned is on its way out.
        let pinned = self.pins.pin(snapshot, Timestamp::now(), None).await;
        pinned.map(drop)
    }

    /// Removes what earlier generations of this article have pinned, unless it is needed. That also takes any other
    /// snapshot that nothing needs and nobody owns, since a release of format 1 recorded no owners.
    pub async fn erase(&self, current: &Owner) -> Result<()> {
        const BATCH: usize = 200;
        self.pins.disown(current).await?;
        let mut after = String::new();
        loop {
            let batch = self.pins.ownerless(&after, BATCH).await?;
            let Some(last) = batch.last() else {
                return Ok(());
            };
            after = last.to_string();
            for snapshot in &batch {
                let is_needed = self.pins.is_scheduled(snapshot).await?
                    || self.pins.is_released(snapshot).await?;
                let at = Timestamp::now();
                if !is_needed
                    && self
                        .pins
                        .condemn_ownerless(snapshot, at)
                        .await?
                        .is_applied()
                {
                    self.remove(snapshot, at).await?;
                }
            }
        }
    }

    async fn remove(&self, snapshot: &Digest, condemned_at: Timestamp) -> Result<()> {
        self.blobs.delete(BlobKey::Snapshot(snapshot)).await?;
        let pin = Pin {
            snapshot: snapshot.clone(),
            at: condemned_at,
            condemned: true,
        };
        self.pins.unpin(&pin).await
    }
}

/// The archive as the draft service holds it: it tells which uploads a snapshot uses, and nothing of its text.
pub struct SnapshotMedia(pub(crate) Archive);

impl SnapshotMedia {
    pub async fn of(&self, snapshot: &Digest) -> Result<Vec<Digest>> {
        Ok(self.0.load(snapshot).await?.media)
    }
}
