//! Passes in SQLite.

use async_trait::async_trait;
use diptych_article::{Digest, pass::Pass};
use jiff::Timestamp;

use super::{Json, LIST, Sqlite, json, row, rows, written};
use crate::{PassFilter, Passes, Result, Written, signed};

#[async_trait]
impl Passes for Sqlite {
    async fn add_pass(&self, pass: &Pass) -> Result<Written> {
        let sql = "INSERT OR IGNORE INTO passes VALUES (?, ?, ?, ?, ?, ?)";
        let values = (
            pass.id.to_string(),
            pass.kind.as_str(),
            pass.actor.id(),
            pass.sort_key(),
            pass.expires.as_microsecond(),
            Json(pass.clone()),
        );
        self.write("add pass", move |db| db.execute(sql, values).map(written))
            .await
    }

    async fn pass(&self, id: &Digest) -> Result<Option<Pass>> {
        let sql = "SELECT pass FROM passes WHERE id = ?";
        let values = [id.to_string()];
        self.read("pass", move |db| {
            row(db, sql, values, |row| json(row, "pass"))
        })
        .await
    }

    async fn passes(&self, filter: PassFilter) -> Result<Vec<Pass>> {
        let sql = "SELECT pass FROM passes
            WHERE kind = ? AND actor = coalesce(?, actor) AND expires > ? AND sort_key < coalesce(?, '~')
            ORDER BY sort_key DESC LIMIT ?";
        let values = (
            filter.kind.as_str(),
            filter.actor_id,
            filter.now.as_microsecond(),
            filter.below,
            signed(filter.limit),
        );
        self.read("passes", move |db| {
            rows(db, sql, values, |row| json(row, "pass"))
        })
        .await
    }

    async fn drop_passes(&self, ids: Vec<Digest>) -> Result<()> {
        let sql = format!("DELETE FROM passes WHERE id IN {LIST}");
        self.write("drop passes", move |db| {
            db.execute(&sql, [Json(ids)]).map(drop)
        })
        .await
    }

    async fn drop_expired_passes(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM passes WHERE expires <= ?";
        self.write("drop passes", move |db| {
            db.execute(sql, [now.as_microsecond()]).map(drop)
        })
        .await
    }
}
