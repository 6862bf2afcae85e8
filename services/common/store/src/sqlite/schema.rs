//! The tables, and the migrations of a data folder. Each step is one transaction.

use async_trait::async_trait;
use rusqlite::Connection;

use super::{Sqlite, list::rewrite_keys, row, rows, transact};
use crate::{Migration, Result, Schema, SchemaStatus, migration::new_store_id};

const APPLIED: &str = "migration ";

pub(super) fn format(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// A new database takes the same steps as an old one, so the two cannot differ.
pub(super) fn create(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(include_str!("format-1.sql"))?;
    Migration::ALL
        .into_iter()
        .try_for_each(|migration| apply(db, migration))
}

fn apply(db: &Connection, migration: Migration) -> rusqlite::Result<()> {
    match migration {
        Migration::Identity => {
            db.execute_batch("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT) STRICT")?;
            db.execute("INSERT OR IGNORE INTO meta VALUES ('id', ?)", [new_store_id()])?;
        }
        Migration::ScheduleReceipts => db.execute_batch(
            "CREATE TABLE IF NOT EXISTS schedule_receipts (
                slug TEXT, key TEXT, at INTEGER NOT NULL, schedule TEXT NOT NULL, PRIMARY KEY (slug, key)
            ) STRICT;
            CREATE INDEX IF NOT EXISTS schedule_receipts_by_time ON schedule_receipts (at);",
        )?,
        // Its lists have always had columns of their own.
        Migration::ListSummaries => {}
        Migration::Structure => db.execute_batch(include_str!("structure.sql"))?,
        Migration::ListKeys => rewrite_keys(db)?,
        Migration::DraftHistory => db.execute_batch(include_str!("history.sql"))?,
        Migration::Launches => db.execute_batch(include_str!("launches.sql"))?,
        Migration::People => db.execute_batch(include_str!("people.sql"))?,
        Migration::Format2 => {
            // The release before may have saved since, with its own keys.
            rewrite_keys(db)?;
            return db.pragma_update(None, "user_version", 2);
        }
    }
    let key = format!("{APPLIED}{}", migration.name());
    db.execute("INSERT OR IGNORE INTO meta VALUES (?, '')", [key])
        .map(drop)
}

pub(super) fn status(db: &Connection) -> rusqlite::Result<SchemaStatus> {
    let mut status = SchemaStatus {
        format: format(db)?,
        ..SchemaStatus::default()
    };
    if !db.table_exists(None, "meta")? {
        return Ok(status);
    }
    let keys: Vec<String> = rows(db, "SELECT key FROM meta", [], |row| row.get(0))?;
    status.applied = keys
        .iter()
        .filter_map(|key| key.strip_prefix(APPLIED))
        .map(Into::into)
        .collect();
    status.store_id = store_id(db)?;
    Ok(status)
}

pub(super) fn store_id(db: &Connection) -> rusqlite::Result<String> {
    let id = row(db, "SELECT value FROM meta WHERE key = 'id'", [], |row| {
        row.get(0)
    })?;
    Ok(id.unwrap_or_default())
}

#[async_trait]
impl Schema for Sqlite {
    async fn status(&self) -> Result<SchemaStatus> {
        self.read("schema status", status).await
    }

    async fn format(&self) -> Result<u32> {
        self.read("format", format).await
    }

    /// Opening the folder has done it.
    async fn create(&self) -> Result<()> {
        Ok(())
    }

    async fn apply(&self, migration: Migration) -> Result<()> {
        transact(self.writer.clone(), move |db| apply(db, migration)).await
    }

    async fn needs_format_2(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE event ->> '$.command.verb' = 'rerender'
            UNION ALL SELECT 1 FROM articles WHERE editing ->> 'hasHadDetails' OR editing -> 'review' IS NOT NULL LIMIT 1";
        let records = "SELECT 1 FROM launches UNION ALL SELECT 1 FROM erasures LIMIT 1";
        transact(self.writer.clone(), |db| {
            let finds = |sql: &str| row(db, sql, [], |_| Ok(())).map(|found| found.is_some());
            Ok(finds(sql)? || status(db)?.has(Migration::Launches) && finds(records)?)
        })
        .await
    }

    async fn lower_format(&self, format: u32) -> Result<()> {
        self.write("lower format", move |db| {
            db.pragma_update(None, "user_version", format)
        })
        .await
    }

    async fn free_bytes(&self) -> Result<Option<u64>> {
        Ok(fs4::available_space(&self.folder).ok())
    }
}
