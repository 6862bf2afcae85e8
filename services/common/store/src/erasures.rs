//! The records of erasures, and the writes that only an erasure makes.

use async_trait::async_trait;
use diptych_article::{
    Digest, Precondition, Slug,
    erasure::{Erasure, Plan, Stage},
    transition::Event,
};

use crate::{Result, Written};

#[async_trait]
pub trait Erasures: Send + Sync {
    async fn erasure(&self, id: &Digest) -> Result<Option<Erasure>>;

    /// Those whose sort keys are below this one, newest first.
    async fn erasures(&self, below: Option<String>, limit: usize) -> Result<Vec<Erasure>>;

    /// Those that are not closed, the unfinished ones first.
    async fn open_erasures(&self, limit: usize) -> Result<Vec<Erasure>>;

    /// Leaves a record that is at a later stage.
    async fn put_erasure(&self, erasure: &Erasure) -> Result<()>;

    /// For one that has been refused, and so never happened.
    async fn drop_erasure(&self, id: &Digest) -> Result<()>;

    /// A save and a commit in one conditional write.
    async fn erase(&self, expected: &Precondition, plan: &Plan) -> Result<Written>;

    /// Replaces the logged events that have the same IDs.
    async fn replace_events(&self, events: Vec<Event>) -> Result<()>;

    /// Each holds a copy of an event.
    async fn drop_receipts_of(&self, slug: &Slug) -> Result<()>;

    /// Has the last launch outdate the whole site, in place of its own pages. Their tags name topics and tags.
    async fn widen_fence(&self) -> Result<()>;

    /// The record of an upload, without its bytes.
    async fn drop_media(&self, digest: &Digest) -> Result<()>;

    /// The live articles that show an upload.
    async fn showing(&self, media: &Digest, limit: usize) -> Result<Vec<Slug>>;

    /// The articles of the logged events that point to any of these snapshots, but for `own`.
    async fn sharing(&self, snapshots: Vec<Digest>, own: &Slug, limit: usize) -> Result<Vec<Slug>>;
}

/// A stage as both databases compare it.
pub(crate) fn rank(stage: Stage) -> u32 {
    stage as u32
}
