//! The records of sessions and preview links. No backup has them.

use async_trait::async_trait;
use diptych_article::{
    Digest,
    pass::{Pass, PassKind},
};
use jiff::Timestamp;

use crate::{Result, Written};

#[async_trait]
pub trait Passes: Send + Sync {
    /// A conflict if there is one of the same ID.
    async fn add_pass(&self, pass: &Pass) -> Result<Written>;

    /// It may have expired.
    async fn pass(&self, id: &Digest) -> Result<Option<Pass>>;

    /// Those that have not expired, newest first.
    async fn passes(&self, filter: PassFilter) -> Result<Vec<Pass>>;

    async fn drop_passes(&self, ids: Vec<Digest>) -> Result<()>;

    async fn drop_expired_passes(&self, now: Timestamp) -> Result<()>;
}

#[derive(Clone, Debug)]
pub struct PassFilter {
    pub kind: PassKind,
    pub actor_id: Option<String>,
    pub now: Timestamp,
    /// A sort key.
    pub below: Option<String>,
    pub limit: usize,
}
