//! Storage, behind one trait for each kind of user. No rule lives here: a store applies conditional
//! writes and answers queries, and both stores pass one conformance suite.

mod articles;
mod blobs;
mod error;
mod mongo;
mod operation;
mod published;
mod sqlite;

use std::{path::Path, sync::Arc};

pub use articles::{ArticleFilter, ArticleSummary, Articles};
pub use blobs::{BlobKey, Blobs};
pub use error::{Result, StoreError};
pub use published::{ListQuery, LiveEdition, Located, PublicEdition, Published, PublishedSummary};

/// The version of everything stored. A store of a later version is refused, never guessed at.
pub const FORMAT: u32 = 1;

/// One database. Each service is handed only the parts that it may use.
#[derive(Clone)]
pub struct Store {
    pub articles: Arc<dyn Articles>,
    pub published: Arc<dyn Published>,
    pub blobs: Arc<dyn Blobs>,
}

impl Store {
    /// Succeeds while the server is down: it connects on first use.
    pub async fn mongo(url: &str) -> Result<Self> {
        mongo::Mongo::connect(url).await.map(Self::of)
    }

    /// Creates the folder if need be, and keeps other processes out of it.
    pub fn sqlite(folder: &Path) -> Result<Self> {
        sqlite::Sqlite::open(folder).map(Self::of)
    }

    fn of(backend: impl Articles + Published + Blobs + 'static) -> Self {
        let backend = Arc::new(backend);
        Self { articles: backend.clone(), published: backend.clone(), blobs: backend }
    }
}

fn check_format(found: u32) -> Result<()> {
    if found > FORMAT {
        let why = format!("the data has format {found}, and this release reads up to {FORMAT}; upgrade it");
        return Err(StoreError::Unavailable(why));
    }
    Ok(())
}
