//! Storage, behind one trait for each kind of user. No rule lives here: a store applies conditional
//! writes and answers queries, and both stores pass one conformance suite.

mod archive;
mod articles;
mod audit;
pub mod backup;
mod batch;
mod blobs;
mod claims;
mod erasures;
mod error;
mod history;
mod launches;
mod log;
mod migration;
mod mongo;
mod objects;
mod operation;
mod passes;
mod pins;
mod published;
mod shared_queries;
mod sqlite;
mod transfer;
mod written;

use std::{path::Path, sync::Arc};

pub use archive::{Archive, Packed, SnapshotMedia};
pub use articles::{ArticleFilter, ArticleSummary, Articles, ListFilter};
pub use audit::{Audit, AuditFilter, Audited};
pub use batch::Batcher;
pub use blobs::{BlobKey, Blobs, MediaBytes};
pub use claims::{Claim, Claims};
pub use erasures::Erasures;
pub use error::{Result, StoreError};
pub use history::{History, Revision};
pub use launches::{LaunchCommit, LaunchFilter, Launches};
pub use log::{Entry, Log, Progress, RELAYED_ARTICLES};
pub use migration::{FORMAT, Migration, Schema, SchemaStatus};
pub use passes::{PassFilter, Passes};
pub use pins::{Owner, Pin, Pins};
pub use published::{
    Changed, Dates, Holders, ListQuery, LiveEdition, Located, MAX_HOLDERS, NodeSet, PublicEdition,
    Published, PublishedSummary,
};
pub use shared_queries::{Namings, SharedQueries};
pub use transfer::Transfer;
pub use written::Written;

/// One database. Each service is handed only the parts that it may use.
#[derive(Clone)]
pub struct Store {
    pub articles: Arc<dyn Articles>,
    pub published: Arc<dyn Published>,
    /// The same, with capacity of its own for search.
    pub searched: Arc<dyn Published>,
    /// The same, with the capacity of editors, for what a commit must know of other articles. Its answers are as new
    /// as the last write through this store.
    pub others: Arc<dyn Published>,
    pub claims: Arc<dyn Claims>,
    pub history: History,
    pub launches: Arc<dyn Launches>,
    pub erasures: Arc<dyn Erasures>,
    pub audit: Arc<dyn Audit>,
    pub passes: Arc<dyn Passes>,
    /// The same blobs, with the capacity of public reads.
    public_blobs: Arc<dyn Blobs>,
    pub blobs: Arc<dyn Blobs>,
    pub log: Arc<dyn Log>,
    pub pins: Arc<dyn Pins>,
    pub schema: Arc<dyn Schema>,
    pub transfer: Arc<dyn Transfer>,
}

impl Store {
    /// Succeeds while the server is down: it connects on first use.
    pub async fn mongo(url: &str) -> Result<Self> {
        let editors = mongo::Mongo::connect(url).await?;
        let public = editors.for_the_public(mongo::PUBLIC_CONNECTIONS);
        let search = editors.for_the_public(mongo::SEARCH_CONNECTIONS);
        Ok(Self::of(editors, public, search))
    }

    /// Creates the folder if need be, and keeps other processes out of it.
    pub fn sqlite(folder: &Path) -> Result<Self> {
        Self::embedded(sqlite::Sqlite::open(folder)?)
    }

    /// Opens a folder for reading, although a server may be using it.
    pub fn sqlite_beside(folder: &Path) -> Result<Self> {
        Self::embedded(sqlite::Sqlite::open_beside(folder)?)
    }

    /// Keeps snapshots and media at a `file://` or `s3://` URL instead of in the database. S3's region, endpoint
    /// and credentials come from the usual `AWS_*` variables of `environment`.
    pub fn with_blobs_at(
        self,
        url: &str,
        environment: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self> {
        let objects = objects::Objects::open(url, environment)?;
        Ok(Self {
            public_blobs: Arc::new(objects.with_own_capacity()),
            blobs: Arc::new(objects),
            ..self
        })
    }

    pub fn restore_lock(&self) -> backup::RestoreLock {
        backup::RestoreLock {
            schema: self.schema.clone(),
            log: self.log.clone(),
            transfer: self.transfer.clone(),
        }
    }

    pub fn snapshot_media(&self) -> SnapshotMedia {
        SnapshotMedia(self.archive())
    }

    pub fn media_bytes(&self) -> MediaBytes {
        MediaBytes(self.public_blobs.clone())
    }

    pub fn archive(&self) -> Archive {
        Archive {
            pins: self.pins.clone(),
            blobs: self.blobs.clone(),
        }
    }

    fn embedded(editors: sqlite::Sqlite) -> Result<Self> {
        let public = editors.with_own_reader()?;
        let search = editors.with_own_reader()?;
        Ok(Self::of(editors, public, search))
    }

    /// Three handles on one database, none of which can use up another's capacity.
    fn of<B>(editors: B, public: B, search: B) -> Self
    where
        B: Articles
            + Published
            + Blobs
            + Claims
            + Erasures
            + Audit
            + Passes
            + history::Records
            + Launches
            + Log
            + Pins
            + Schema
            + Transfer
            + 'static,
    {
        let editors = Arc::new(editors);
        let public = Arc::new(public);
        Self {
            published: public.clone(),
            public_blobs: public,
            searched: Arc::new(search),
            articles: editors.clone(),
            others: editors.clone(),
            claims: editors.clone(),
            history: History(editors.clone()),
            launches: editors.clone(),
            erasures: editors.clone(),
            audit: editors.clone(),
            passes: editors.clone(),
            blobs: editors.clone(),
            log: editors.clone(),
            pins: editors.clone(),
            schema: editors.clone(),
            transfer: editors,
        }
    }
}

/// Times are stored as microseconds since 1970.
fn time(microseconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(microseconds).unwrap_or_default()
}

/// Both databases count in signed numbers.
fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
