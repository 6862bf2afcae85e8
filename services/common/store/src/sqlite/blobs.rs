//! Blobs in SQLite.

use async_trait::async_trait;
use rusqlite::params;

use super::{Sqlite, row};
use crate::{BlobKey, Blobs, Result};

#[async_trait]
impl Blobs for Sqlite {
    async fn put(&self, key: BlobKey<'_>, bytes: Vec<u8>) -> Result<()> {
        let key = key.to_string();
        let sql = "INSERT OR IGNORE INTO blobs VALUES (?, ?)";
        self.write("put blob", move |db| {
            db.execute(sql, params![key, bytes]).map(drop)
        })
        .await
    }

    async fn get(&self, key: BlobKey<'_>) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM blobs WHERE key = ?";
        let key = key.to_string();
        self.read("get blob", move |db| row(db, sql, [key], |row| row.get(0)))
            .await
    }

    async fn delete(&self, key: BlobKey<'_>) -> Result<()> {
        let key = key.to_string();
        self.write("delete blob", move |db| {
            db.execute("DELETE FROM blobs WHERE key = ?", [key])
                .map(drop)
        })
        .await
    }
}
