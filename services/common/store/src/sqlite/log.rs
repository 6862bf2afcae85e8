//! The log in SQLite. A commit's transaction writes to it directly, so there is nothing to relay.

use async_trait::async_trait;
use diptych_article::{
    Digest, IdempotencyKey, Slug,
    schedule::Schedule,
    transition::{Event, Receipt},
};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::{Json, Sqlite, json, row, rows, written};
use crate::{Entry, Log, Progress, Result, Written, signed, time};

pub(super) fn append(db: &Connection, logged_at: Timestamp, event: &Event) -> rusqlite::Result<()> {
    let key = event.key.as_ref().map(IdempotencyKey::as_str);
    let snapshot = event.snapshot.as_ref().map(Digest::as_str);
    let values = params![
        logged_at.as_microsecond(),
        event.slug.as_str(),
        event.state_revision,
        key,
        snapshot,
        Json(event)
    ];
    db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
        .map(drop)
}

fn position(row: &Row<'_>) -> rusqlite::Result<u64> {
    row.get("position").map(i64::unsigned_abs)
}

#[async_trait]
impl Log for Sqlite {
    async fn relay(&self) -> Result<usize> {
        Ok(0)
    }

    async fn head(&self) -> Result<u64> {
        let sql = "SELECT position FROM events ORDER BY position DESC LIMIT 1";
        Ok(self
            .read("log head", |db| row(db, sql, [], position))
            .await?
            .unwrap_or(0))
    }

    async fn position_at(&self, time: Timestamp) -> Result<u64> {
        let sql = "SELECT position FROM events WHERE logged_at < ? ORDER BY logged_at DESC, position DESC LIMIT 1";
        Ok(self
            .read("log position", move |db| {
                row(db, sql, [time.as_microsecond()], position)
            })
            .await?
            .unwrap_or(0))
    }

    async fn entries(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        let sql = "SELECT position, logged_at, event FROM events WHERE position > ? ORDER BY position LIMIT ?";
        let entry = |row: &Row<'_>| {
            Ok(Entry {
                position: position(row)?,
                logged_at: time(row.get("logged_at")?),
                event: json(row, "event")?,
            })
        };
        self.read("log entries", move |db| {
            rows(db, sql, [signed(after), signed(limit)], entry)
        })
        .await
    }

    async fn history(&self, slug: &Slug, below: u32, limit: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM events WHERE slug = ? AND state_revision < ? ORDER BY state_revision DESC LIMIT ?";
        let slug = slug.to_string();
        self.read("history", move |db| {
            rows(db, sql, params![slug, below, signed(limit)], |row| {
                json(row, "event")
            })
        })
        .await
    }

    async fn position_of(&self, slug: &Slug, state_revision: u32) -> Result<Option<u64>> {
        let sql = "SELECT position FROM events WHERE slug = ? AND state_revision = ?";
        let slug = slug.to_string();
        self.read("position of", move |db| {
            row(db, sql, params![slug, state_revision], position)
        })
        .await
    }

    async fn receipt(&self, slug: &Slug, key: &IdempotencyKey) -> Result<Option<Receipt>> {
        let slug = slug.to_string();
        let key = key.to_string();
        self.read("receipt", move |db| {
            match row(
                db,
                "SELECT event FROM events WHERE slug = ? AND key = ?",
                [&slug, &key],
                |row| json::<Event>(row, "event"),
            )? {
                Some(event) => Ok(Some(event.into())),
                None => row(
                    db,
                    "SELECT receipt FROM receipts WHERE slug = ? AND key = ?",
                    [&slug, &key],
                    |row| json(row, "receipt"),
                ),
            }
        })
        .await
    }

    async fn add_receipt(&self, key: &IdempotencyKey, receipt: &Receipt) -> Result<()> {
        let key = key.to_string();
        let receipt = receipt.clone();
        self.write("add receipt", move |db| {
            let values = params![
                receipt.event.slug.as_str(),
                key,
                Timestamp::now().as_microsecond(),
                Json(&receipt)
            ];
            db.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?, ?, ?)", values)
                .map(drop)
        })
        .await
    }

    async fn add_schedule_receipt(
        &self,
        slug: &Slug,
        key: &IdempotencyKey,
        schedule: &Schedule,
    ) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO schedule_receipts VALUES (?, ?, ?, ?)";
        let values = (
            slug.to_string(),
            key.to_string(),
            Timestamp::now().as_microsecond(),
            Json(schedule.clone()),
        );
        self.write("add schedule receipt", move |db| {
            db.execute(sql, values).map(drop)
        })
        .await
    }

    async fn schedule_receipt(
        &self,
        slug: &Slug,
        key: &IdempotencyKey,
    ) -> Result<Option<Schedule>> {
        let sql = "SELECT schedule FROM schedule_receipts WHERE slug = ? AND key = ?";
        let values = [slug.to_string(), key.to_string()];
        self.read("schedule receipt", move |db| {
            row(db, sql, values, |row| json(row, "schedule"))
        })
        .await
    }

    async fn drop_receipts(&self, added_before: Timestamp) -> Result<()> {
        let time = [added_before.as_microsecond()];
        self.write("drop receipts", move |db| {
            db.execute("DELETE FROM receipts WHERE at < ?", time)?;
            db.execute("DELETE FROM schedule_receipts WHERE at < ?", time)
                .map(drop)
        })
        .await
    }

    async fn progress(&self, consumer: &str) -> Result<Option<Progress>> {
        let sql = "SELECT progress FROM consumers WHERE name = ?";
        let name = consumer.to_owned();
        self.read("progress", move |db| {
            row(db, sql, [name], |row| json(row, "progress"))
        })
        .await
    }

    async fn set_progress(&self, consumer: &str, progress: &Progress) -> Result<Written> {
        let name = consumer.to_owned();
        let progress = progress.clone();
        let sql = match progress.version {
            1 => "INSERT OR IGNORE INTO consumers VALUES (?1, ?2, ?3)",
            _ => {
                "UPDATE consumers SET version = ?2, progress = ?3 WHERE name = ?1 AND version = ?2 - 1"
            }
        };
        self.write("set progress", move |db| {
            db.execute(
                sql,
                params![name, signed(progress.version), Json(&progress)],
            )
            .map(written)
        })
        .await
    }
}
