//! Pins in SQLite.

use async_trait::async_trait;
use diptych_article::Digest;
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Sqlite, row, rows, word, written};
use crate::{Pin, Pins, Result, Written, signed, time};

#[async_trait]
impl Pins for Sqlite {
    async fn pin(&self, snapshot: &Digest, at: Timestamp) -> Result<Written> {
        let snapshot = snapshot.to_string();
        let sql = "INSERT INTO pins VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET at = max(at, ?2) WHERE NOT condemned";
        self.write("pin", move |db| {
            db.execute(sql, params![snapshot, at.as_microsecond()])
                .map(written)
        })
        .await
    }

    async fn pins(&self, before: Timestamp, limit: usize) -> Result<Vec<Pin>> {
        let pin = |row: &Row<'_>| {
            Ok(Pin {
                snapshot: word(row, "snapshot")?,
                at: time(row.get("at")?),
                condemned: row.get("condemned")?,
            })
        };
        let sql = "SELECT * FROM pins WHERE at < ? ORDER BY at LIMIT ?";
        self.read("pins", move |db| {
            rows(db, sql, [before.as_microsecond(), signed(limit)], pin)
        })
        .await
    }

    async fn is_scheduled(&self, snapshot: &Digest) -> Result<bool> {
        let snapshot = snapshot.to_string();
        let sql = "SELECT 1 FROM articles WHERE due IS NOT NULL AND schedules ->> '$.pending.snapshot' = ?";
        Ok(self
            .read("is scheduled", move |db| {
                row(db, sql, [snapshot], |_| Ok(()))
            })
            .await?
            .is_some())
    }

    async fn is_released(&self, snapshot: &Digest) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE snapshot = ? LIMIT 1";
        let snapshot = snapshot.to_string();
        Ok(self
            .read("is released", move |db| {
                row(db, sql, [snapshot], |_| Ok(()))
            })
            .await?
            .is_some())
    }

    async fn condemn(&self, pin: &Pin, at: Timestamp) -> Result<Written> {
        let pin = pin.clone();
        let sql = "UPDATE pins SET at = ?, condemned = 1 WHERE snapshot = ? AND at = ?";
        self.write("condemn", move |db| {
            db.execute(
                sql,
                params![
                    at.as_microsecond(),
                    pin.snapshot.as_str(),
                    pin.at.as_microsecond()
                ],
            )
            .map(written)
        })
        .await
    }

    async fn unpin(&self, pin: &Pin) -> Result<()> {
        let pin = pin.clone();
        let sql = "DELETE FROM pins WHERE snapshot = ? AND at = ?";
        self.write("unpin", move |db| {
            db.execute(sql, params![pin.snapshot.as_str(), pin.at.as_microsecond()])
                .map(drop)
        })
        .await
    }
}
