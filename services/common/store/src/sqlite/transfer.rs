//! Backup and restore in SQLite.

use async_trait::async_trait;
use diptych_article::{Article, Digest, Media, Slug, transition::LiveSnapshot};
use rusqlite::params;

use super::{Sqlite, articles::set_published, json, log::append, row, rows, word};
use crate::{Entry, Result, Transfer, signed};

#[async_trait]
impl Transfer for Sqlite {
    async fn slugs(&self, after: &str, limit: usize) -> Result<Vec<(Slug, Option<String>)>> {
        let after = after.to_owned();
        let sql = "SELECT slug, position FROM articles WHERE slug > ? ORDER BY slug LIMIT ?";
        self.read("slugs", move |db| {
            rows(db, sql, params![after, signed(limit)], |row| {
                Ok((word(row, "slug")?, row.get("position")?))
            })
        })
        .await
    }

    async fn all_media(&self, after: &str, limit: usize) -> Result<Vec<Media>> {
        let after = after.to_owned();
        let sql = "SELECT media FROM media WHERE digest > ? ORDER BY digest LIMIT ?";
        self.read("all media", move |db| {
            rows(db, sql, params![after, signed(limit)], |row| {
                json(row, "media")
            })
        })
        .await
    }

    async fn consumer_names(&self) -> Result<Vec<String>> {
        self.read("consumers", |db| {
            rows(db, "SELECT name FROM consumers", [], |row| row.get(0))
        })
        .await
    }

    async fn put_published(
        &self,
        article: &Article,
        sort_key: Option<String>,
        live_snapshot: Option<LiveSnapshot>,
    ) -> Result<()> {
        let article = article.clone();
        self.write("put published", move |db| {
            set_published(db, &article, sort_key.as_deref(), live_snapshot.as_ref())
        })
        .await
    }

    async fn restore_lock(&self) -> Result<Option<String>> {
        let sql = "SELECT value FROM meta WHERE key = 'restore' AND value IS NOT NULL";
        self.read("restore lock", |db| row(db, sql, [], |row| row.get(0)))
            .await
    }

    async fn set_restore_lock(&self, backup_id: Option<String>) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO meta VALUES ('restore', ?)";
        self.write("set restore lock", move |db| {
            db.execute(sql, [backup_id]).map(drop)
        })
        .await
    }

    async fn release_media(&self, digest: &Digest) -> Result<()> {
        let digest = digest.to_string();
        self.write("release media", move |db| {
            db.execute("UPDATE media SET released = 1 WHERE digest = ?", [digest])
                .map(drop)
        })
        .await
    }

    async fn put_entries(&self, entries: Vec<Entry>) -> Result<()> {
        self.write("put entries", move |db| {
            entries
                .iter()
                .try_for_each(|entry| append(db, entry.logged_at, &entry.event))
        })
        .await
    }
}
