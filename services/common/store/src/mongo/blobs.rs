//! Blobs in MongoDB. The limits on media and snapshots let each be one document.

use async_trait::async_trait;
use mongodb::bson::{Binary, Bson, doc, spec::BinarySubtype};

use super::Mongo;
use crate::{BlobKey, Blobs, Result, StoreError};

#[async_trait]
impl Blobs for Mongo {
    async fn put(&self, key: BlobKey<'_>, bytes: Vec<u8>) -> Result<()> {
        let blob = doc! { "_id": key.to_string(), "bytes": Binary { subtype: BinarySubtype::Generic, bytes } };
        self.shared().blobs.insert(self, vec![blob]).await.map(drop)
    }

    async fn get(&self, key: BlobKey<'_>) -> Result<Option<Vec<u8>>> {
        let filter = doc! { "_id": key.to_string() };
        let found = self
            .read("get blob", |db| async move {
                Ok(db.blobs().find_one(filter).await?)
            })
            .await?;
        match found.map(|mut blob| blob.remove("bytes")) {
            None => Ok(None),
            Some(Some(Bson::Binary(binary))) => Ok(Some(binary.bytes)),
            Some(_) => Err(StoreError::corrupt(format!("the blob {key} has no bytes"))),
        }
    }

    async fn delete(&self, key: BlobKey<'_>) -> Result<()> {
        let filter = doc! { "_id": key.to_string() };
        self.write("delete blob", |db| async move {
            Ok(db.blobs().delete_one(filter).await.map(drop)?)
        })
        .await
    }
}
