//! Archived snapshots that no release is known to point to yet.

use async_trait::async_trait;
use diptych_article::{Article, Digest, Slug};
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

/// Whose text a pinned snapshot is, so that an erasure finds it. Articles with the same text share a snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub slug: Slug,
    pub generation: u32,
}

impl Owner {
    pub fn of(article: &Article) -> Self {
        Self {
            slug: article.slug.clone(),
            generation: article.generation(),
        }
    }
}

/// A publish and a collector meet on one record, so exactly one of them has the snapshot.
#[async_trait]
pub trait Pins: Send + Sync {
    /// Never moves a pin back in time. A conflict if the snapshot is condemned.
    async fn pin(&self, snapshot: &Digest, at: Timestamp, owner: Option<Owner>) -> Result<Written>;

    /// Takes the article's earlier generations off every pin.
    async fn disown(&self, current: &Owner) -> Result<()>;

    /// The snapshots of the pins that have no owner, in order.
    async fn ownerless(&self, after: &str, limit: usize) -> Result<Vec<Digest>>;

    /// A conflict if it has an owner, or is gone.
    async fn condemn_ownerless(&self, snapshot: &Digest, at: Timestamp) -> Result<Written>;

    /// Oldest first.
    async fn pins(&self, before: Timestamp, limit: usize) -> Result<Vec<Pin>>;

    /// Whether a pending schedule or a scheduled launch points to it.
    async fn is_scheduled(&self, snapshot: &Digest) -> Result<bool>;

    /// Whether any transition, relayed or not, points to it.
    async fn is_released(&self, snapshot: &Digest) -> Result<bool>;

    /// A conflict if the pin has changed since it was read.
    async fn condemn(&self, pin: &Pin, at: Timestamp) -> Result<Written>;

    /// Does nothing if the pin has changed since it was read.
    async fn unpin(&self, pin: &Pin) -> Result<()>;
}
