//! What a backup and a restore need beyond the everyday queries.

use async_trait::async_trait;
use diptych_article::{Article, Digest, Media, Slug, transition::LiveSnapshot};

use crate::{Entry, Result};

#[async_trait]
pub trait Transfer: Send + Sync {
    /// Every article, deleted ones too, by slug. Each has its place in the lists if it was ever published.
    async fn slugs(&self, after: &str, limit: usize) -> Result<Vec<(Slug, Option<String>)>>;

    /// The records of the uploads, in the order of their digests.
    async fn all_media(&self, after: &str, limit: usize) -> Result<Vec<Media>>;

    async fn consumer_names(&self) -> Result<Vec<String>>;

    /// Gives an article that has just been created what its transitions left.
    async fn put_published(
        &self,
        article: &Article,
        sort_key: Option<String>,
        live_snapshot: Option<LiveSnapshot>,
    ) -> Result<()>;

    /// The ID of the backup that holds the lock.
    async fn restore_lock(&self) -> Result<Option<String>>;

    async fn set_restore_lock(&self, backup_id: Option<String>) -> Result<()>;

    async fn release_media(&self, digest: &Digest) -> Result<()>;

    /// Appends entries at their own positions, which must follow the log's last.
    async fn put_entries(&self, entries: Vec<Entry>) -> Result<()>;
}
