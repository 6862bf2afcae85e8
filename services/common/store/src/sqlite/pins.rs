//! Pins in SQLite.

use async_trait::async_trait;
use diptych_article::Digest;
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Sqlite, row, rows, word, written};
use crate::{Owner, Pin, Pins, Result, Written, signed, time};

const OWNERLESS: &str = "NOT EXISTS (SELECT 1 FROM pin_owners WHERE snapshot = pins.snapshot)";

#[async_trait]
impl Pins for Sqlite {
    async fn pin(&self, snapshot: &Digest, at: Timestamp, owner: Option<Owner>) -> Result<Written> {
        let snapshot = snapshot.to_string();
        let sql = "INSERT INTO pins VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET at = max(at, ?2) WHERE NOT condemned";
        let own = "INSERT INTO pin_owners VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET generation = max(generation, ?3)";
        self.write("pin", move |db| {
            let written = written(db.execute(sql, params![snapshot, at.as_microsecond()])?);
            if let Some(owner) = owner.filter(|_| written.is_applied()) {
                db.execute(
                    own,
                    params![snapshot, owner.slug.as_str(), owner.generation],
                )?;
            }
            Ok(written)
        })
        .await
    }

    async fn disown(&self, current: &Owner) -> Result<()> {
        let sql = "DELETE FROM pin_owners WHERE slug = ? AND generation < ?";
        let values = (current.slug.to_string(), current.generation);
        self.write("disown", move |db| db.execute(sql, values).map(drop))
            .await
    }

    async fn ownerless(&self, after: &str, limit: usize) -> Result<Vec<Digest>> {
        let sql = format!(
            "SELECT snapshot FROM pins WHERE snapshot > ? AND {OWNERLESS} ORDER BY snapshot LIMIT ?"
        );
        let values = (after.to_owned(), signed(limit));
        self.read("ownerless", move |db| {
            rows(db, &sql, values, |row| word(row, "snapshot"))
        })
        .await
    }

    async fn condemn_ownerless(&self, snapshot: &Digest, at: Timestamp) -> Result<Written> {
        let sql =
            format!("UPDATE pins SET at = ?, condemned = 1 WHERE snapshot = ? AND {OWNERLESS}");
        let values = (at.as_microsecond(), snapshot.to_string());
        self.write("condemn", move |db| db.execute(&sql, values).map(written))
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
        let sql = "SELECT 1 FROM articles WHERE due IS NOT NULL AND schedules ->> '$.pending.snapshot' = ?1
            UNION ALL SELECT 1 FROM launches, json_each(launch, '$.members')
                WHERE status = 'scheduled' AND value ->> 'snapshot' = ?1";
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
            let snapshot = pin.snapshot.as_str();
            if db.execute(sql, params![snapshot, pin.at.as_microsecond()])? > 0 {
                db.execute("DELETE FROM pin_owners WHERE snapshot = ?", [snapshot])?;
            }
            Ok(())
        })
        .await
    }
}
