//! Immutable bytes, named by a hash. They live in the database, a folder or an S3 bucket.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use diptych_article::Digest;

use crate::{Result, StoreError};

#[derive(Clone, Copy, Debug)]
pub enum BlobKey<'a> {
    Media(&'a Digest),
    Snapshot(&'a Digest),
}

impl fmt::Display for BlobKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Media(digest) => write!(f, "media/{digest}"),
            Self::Snapshot(digest) => write!(f, "snapshots/{digest}.json.zst"),
        }
    }
}

#[async_trait]
pub trait Blobs: Send + Sync {
    /// The room that is left, if the blobs have a folder of their own.
    fn free_bytes(&self) -> Option<u64> {
        None
    }

    /// Does nothing if the key is present. The blob is durable once this returns.
    async fn put(&self, key: BlobKey<'_>, bytes: Vec<u8>) -> Result<()>;

    async fn get(&self, key: BlobKey<'_>) -> Result<Option<Vec<u8>>>;

    /// Does nothing if the key is absent.
    async fn delete(&self, key: BlobKey<'_>) -> Result<()>;
}

impl dyn Blobs {
    /// Reads a blob that the database points to, and that therefore must be there.
    pub async fn require(&self, key: BlobKey<'_>) -> Result<Vec<u8>> {
        self.get(key).await?.ok_or_else(|| {
            StoreError::corrupt(format!("the blob {key} is missing; check --blob-url"))
        })
    }
}

/// A blob store as the reader holds it: it can read uploads, and can neither write nor reach a snapshot.
#[derive(Clone)]
pub struct MediaBytes(pub(crate) Arc<dyn Blobs>);

impl MediaBytes {
    pub async fn get(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.0.require(BlobKey::Media(digest)).await
    }
}
