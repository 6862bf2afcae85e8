//! Archived snapshots that no release is known to point to yet.

use async_trait::async_trait;
use diptych_article::Digest;
use jiff::Timestamp;

use crate::{Result, Written};

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub snapshot: Digest,
    /// When it was last pinned, or was condemned.
    pub at: Timestamp,
    /// A collector is deleting the snapshot.
    pub condemned: bool,
}

/// A publish and a collector meet on one record, so exactly one of them has the snapshot.
#[async_trait]
pub trait Pins: Send + Sync {
    /// Never moves a pin back in time. A conflict if the snapshot is condemned.
    async fn pin(&self, snapshot: &Digest, at: Timestamp) -> Result<Written>;

    /// Oldest first.
    async fn pins(&self, before: Timestamp, limit: usize) -> Result<Vec<Pin>>;

    /// Whether a pending schedule points to it.
    async fn is_scheduled(&self, snapshot: &Digest) -> Result<bool>;

    /// Whether any transition, relayed or not, points to it.
    async fn is_released(&self, snapshot: &Digest) -> Result<bool>;

    /// A conflict if the pin has changed since it was read.
    async fn condemn(&self, pin: &Pin, at: Timestamp) -> Result<Written>;

    /// Does nothing if the pin has changed since it was read.
    async fn unpin(&self, pin: &Pin) -> Result<()>;
}
