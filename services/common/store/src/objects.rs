//! Blobs in a folder or an S3 bucket.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use object_store::{
    Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, aws::AmazonS3Builder,
    local::LocalFileSystem, path::Path, prefix::PrefixStore,
};
use url::Url;

use crate::{BlobKey, Blobs, Result, StoreError, operation::Operations};

const SYSTEM: &str = "object store";
const AT_ONCE: usize = 64;

pub struct Objects {
    store: Arc<dyn ObjectStore>,
    operations: Operations,
    folder: Option<PathBuf>,
}

impl Objects {
    pub fn open(
        url: &str,
        environment: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self> {
        let malformed = || {
            StoreError::unavailable(
                "must be file:///folder or s3://bucket[/prefix], without credentials",
            )
        };
        let url = Url::parse(url)
            .ok()
            .filter(|url| url.username().is_empty() && url.query().is_none())
            .ok_or_else(malformed)?;
        let store: Arc<dyn ObjectStore> = match (url.scheme(), url.host_str()) {
            ("file", _) => {
                let folder = url.to_file_path().map_err(|()| malformed())?;
                std::fs::create_dir_all(&folder).map_err(StoreError::unavailable)?;
                Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true))
            }
            ("s3", Some(bucket)) => {
                let retry = RetryConfig {
                    max_retries: 2,
                    retry_timeout: Duration::from_secs(2),
                    ..RetryConfig::default()
                };
                let settings = environment
                    .into_iter()
                    .filter(|(name, _)| name.starts_with("AWS_"));
                let settings = settings
                    .filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
                let builder = settings.fold(AmazonS3Builder::new(), |builder, (key, value)| {
                    builder.with_config(key, value)
                });
                let bucket = builder.with_bucket_name(bucket).with_retry(retry).build()?;
                Arc::new(PrefixStore::new(
                    bucket,
                    Path::from_url_path(url.path()).map_err(|_| malformed())?,
                ))
            }
            _ => return Err(malformed()),
        };
        Ok(Self {
            store,
            folder: url.to_file_path().ok().filter(|_| url.scheme() == "file"),
            operations: Operations::new(SYSTEM, AT_ONCE),
        })
    }

    pub fn with_own_capacity(&self) -> Self {
        Self {
            store: self.store.clone(),
            folder: self.folder.clone(),
            operations: Operations::new(SYSTEM, AT_ONCE),
        }
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        let mut causes =
            std::iter::successors(std::error::Error::source(&error), |cause| (*cause).source());
        let is_full = causes.any(|cause| {
            cause
                .downcast_ref::<io::Error>()
                .is_some_and(|cause| cause.kind() == io::ErrorKind::StorageFull)
        });
        if is_full {
            Self::Full(error.to_string())
        } else {
            Self::unavailable(error)
        }
    }
}

#[async_trait]
impl Blobs for Objects {
    fn free_bytes(&self) -> Option<u64> {
        fs4::available_space(self.folder.as_ref()?).ok()
    }

    async fn put(&self, key: BlobKey<'_>, bytes: Vec<u8>) -> Result<()> {
        let store = self.store.clone();
        let path = Path::from(key.to_string());
        let put = async move {
            match store
                .put_opts(&path, bytes.into(), PutMode::Create.into())
                .await
            {
                // S3 says the same of a write that is still in progress, and may yet fail.
                Err(Error::AlreadyExists { .. }) => Ok(store.head(&path).await.map(drop)?),
                result => Ok(result.map(drop)?),
            }
        };
        self.operations.run("put blob", put).await
    }

    async fn get(&self, key: BlobKey<'_>) -> Result<Option<Vec<u8>>> {
        let store = self.store.clone();
        let path = Path::from(key.to_string());
        let get = async move {
            match store.get(&path).await {
                Err(Error::NotFound { .. }) => Ok(None),
                found => Ok(Some(found?.bytes().await?.into())),
            }
        };
        self.operations
            .run("get blob", get)
            .await
            .map_err(StoreError::into_unavailable)
    }

    async fn delete(&self, key: BlobKey<'_>) -> Result<()> {
        let store = self.store.clone();
        let path = Path::from(key.to_string());
        let delete = async move {
            match store.delete(&path).await {
                Err(Error::NotFound { .. }) => Ok(()),
                result => Ok(result?),
            }
        };
        self.operations.run("delete blob", delete).await
    }
}
