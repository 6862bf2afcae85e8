//! The audit trail in SQLite. A write to an article appends its entry in its own transaction, so none waits.

use async_trait::async_trait;
use diptych_article::{Slug, audit::AuditEntry};
use jiff::Timestamp;
use rusqlite::{Connection, Params, params};

use super::{Json, Sqlite, json, row, rows};
use crate::{Audit, AuditFilter, Audited, Result, signed, time};

pub(super) fn append<'a>(
    db: &Connection,
    entries: impl IntoIterator<Item = &'a AuditEntry>,
) -> rusqlite::Result<()> {
    let sql =
        "INSERT OR IGNORE INTO audit (id, logged_at, actor, slug, entry) VALUES (?, ?, ?, ?, ?)";
    for entry in entries {
        db.prepare_cached(sql)?.execute(params![
            entry.id(),
            Timestamp::now().as_microsecond(),
            entry.actor.id(),
            entry.slug.as_ref().map(Slug::as_str),
            Json(entry),
        ])?;
    }
    Ok(())
}

impl Sqlite {
    async fn find_audited(
        &self,
        clauses: String,
        values: impl Params + Send + 'static,
    ) -> Result<Vec<Audited>> {
        let sql = format!("SELECT position, logged_at, entry FROM audit {clauses}");
        self.read("audit", move |db| {
            rows(db, &sql, values, |row| {
                Ok(Audited {
                    position: row.get::<_, i64>("position")?.unsigned_abs(),
                    logged_at: time(row.get("logged_at")?),
                    entry: json(row, "entry")?,
                })
            })
        })
        .await
    }

    /// 0 if the query finds none.
    async fn find_position(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<u64> {
        let found = self.read("audit position", move |db| {
            row(db, sql, values, |row| row.get::<_, i64>(0))
        });
        Ok(found.await?.map_or(0, i64::unsigned_abs))
    }
}

#[async_trait]
impl Audit for Sqlite {
    async fn append(&self, entries: Vec<AuditEntry>) -> Result<()> {
        self.write("audit", move |db| append(db, &entries)).await
    }

    async fn audit_head(&self) -> Result<u64> {
        let sql = "SELECT position FROM audit ORDER BY position DESC LIMIT 1";
        self.find_position(sql, ()).await
    }

    async fn audit_position_at(&self, time: Timestamp) -> Result<u64> {
        let sql = "SELECT position FROM audit WHERE logged_at < ? ORDER BY logged_at DESC, position DESC LIMIT 1";
        self.find_position(sql, [time.as_microsecond()]).await
    }

    async fn audited_after(&self, position: u64, limit: usize) -> Result<Vec<Audited>> {
        let clauses = "WHERE position > ? ORDER BY position LIMIT ?";
        self.find_audited(clauses.into(), (signed(position), signed(limit)))
            .await
    }

    async fn audited(&self, filter: AuditFilter) -> Result<Vec<Audited>> {
        // Each filter that is set must stand alone for its index to be used.
        let of_actor = filter
            .actor_id
            .as_ref()
            .map_or("?1 IS NULL", |_| "actor = ?1");
        let of_slug = filter.slug.as_ref().map_or("?2 IS NULL", |_| "slug = ?2");
        let clauses = format!(
            "WHERE {of_actor} AND {of_slug} AND position < ?3 ORDER BY position DESC LIMIT ?4"
        );
        let values = (
            filter.actor_id,
            filter.slug.as_ref().map(Slug::to_string),
            signed(filter.below.unwrap_or(u64::MAX)),
            signed(filter.limit),
        );
        self.find_audited(clauses, values).await
    }

    async fn unaudited(&self, _: usize) -> Result<Vec<AuditEntry>> {
        Ok(Vec::new())
    }

    async fn settle(&self, _: Vec<AuditEntry>, logged: u64) -> Result<()> {
        let sql = "INSERT INTO meta VALUES ('audited', CAST(?1 AS TEXT))
            ON CONFLICT DO UPDATE SET value = excluded.value WHERE CAST(value AS INTEGER) < ?1";
        self.write("settle audit", move |db| {
            db.execute(sql, [signed(logged)]).map(drop)
        })
        .await
    }

    async fn settled(&self) -> Result<u64> {
        let sql = "SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'audited'";
        self.find_position(sql, ()).await
    }
}
