//! Erasures in SQLite.

use async_trait::async_trait;
use diptych_article::{
    CacheTag, Digest, Precondition, Slug,
    erasure::{Erasure, Plan, Stage},
    transition::Event,
};
use rusqlite::{Params, params};

use super::{Json, LIST, Sqlite, articles, json, rows, word};
use crate::{Articles, Erasures, Result, Written, erasures::rank, signed};

impl Sqlite {
    async fn find_erasures(
        &self,
        clauses: &'static str,
        values: impl Params + Send + 'static,
    ) -> Result<Vec<Erasure>> {
        let sql = format!("SELECT erasure FROM erasures {clauses}");
        self.read("erasures", move |db| {
            rows(db, &sql, values, |row| json(row, "erasure"))
        })
        .await
    }

    async fn delete(&self, sql: &'static str, values: impl Params + Send + 'static) -> Result<()> {
        self.write("erase", move |db| db.execute(sql, values).map(drop))
            .await
    }
}

#[async_trait]
impl Erasures for Sqlite {
    async fn erasure(&self, id: &Digest) -> Result<Option<Erasure>> {
        let found = self.find_erasures("WHERE id = ?", [id.to_string()]);
        Ok(found.await?.pop())
    }

    async fn erasures(&self, below: Option<String>, limit: usize) -> Result<Vec<Erasure>> {
        let clauses = "WHERE sort_key < coalesce(?, '~') ORDER BY sort_key DESC LIMIT ?";
        self.find_erasures(clauses, (below, signed(limit))).await
    }

    async fn open_erasures(&self, limit: usize) -> Result<Vec<Erasure>> {
        let values = (rank(Stage::Closed), signed(limit));
        self.find_erasures("WHERE stage < ? ORDER BY stage LIMIT ?", values)
            .await
    }

    async fn put_erasure(&self, erasure: &Erasure) -> Result<()> {
        let sql = "INSERT INTO erasures VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT DO UPDATE SET stage = ?2, sort_key = ?3, erasure = ?4 WHERE stage <= ?2";
        let values = (
            erasure.id.to_string(),
            rank(erasure.stage),
            erasure.sort_key(),
            Json(erasure.clone()),
        );
        self.write("put erasure", move |db| db.execute(sql, values).map(drop))
            .await
    }

    async fn drop_erasure(&self, id: &Digest) -> Result<()> {
        let values = (id.to_string(), rank(Stage::Begun));
        self.delete("DELETE FROM erasures WHERE id = ? AND stage = ?", values)
            .await
    }

    async fn erase(&self, expected: &Precondition, plan: &Plan) -> Result<Written> {
        let Some(commit) = plan.commit.clone() else {
            return self.save(expected, &plan.next).await;
        };
        self.write("erase", move |db| {
            let written = articles::commit(db, &commit)?;
            if written.is_applied() {
                articles::set_draft(db, &commit.next)?;
            }
            Ok(written)
        })
        .await
    }

    async fn replace_events(&self, events: Vec<Event>) -> Result<()> {
        let sql = "UPDATE events SET snapshot = ?, event = ? WHERE slug = ? AND state_revision = ?";
        self.write("replace events", move |db| {
            for event in &events {
                let snapshot = event.snapshot.as_ref().map(Digest::as_str);
                let slug = event.slug.as_str();
                db.execute(
                    sql,
                    params![snapshot, Json(event), slug, event.state_revision],
                )?;
            }
            Ok(())
        })
        .await
    }

    async fn drop_receipts_of(&self, slug: &Slug) -> Result<()> {
        self.delete("DELETE FROM receipts WHERE slug = ?", [slug.to_string()])
            .await
    }

    async fn widen_fence(&self) -> Result<()> {
        let sql = "UPDATE meta SET value = json_set(value, '$.tags', json(?)) WHERE key = 'launch'";
        self.write("erase", move |db| {
            db.execute(sql, [Json([CacheTag::site()])]).map(drop)
        })
        .await
    }

    async fn drop_media(&self, digest: &Digest) -> Result<()> {
        self.delete("DELETE FROM media WHERE digest = ?", [digest.to_string()])
            .await
    }

    async fn showing(&self, media: &Digest, limit: usize) -> Result<Vec<Slug>> {
        let sql = "SELECT slug FROM articles WHERE instr(live -> 'media', ?) LIMIT ?";
        let values = (media.to_string(), signed(limit));
        self.read("showing", move |db| {
            rows(db, sql, values, |row| word(row, "slug"))
        })
        .await
    }

    async fn sharing(&self, snapshots: Vec<Digest>, own: &Slug, limit: usize) -> Result<Vec<Slug>> {
        let sql = format!(
            "SELECT DISTINCT slug FROM events WHERE snapshot IN {LIST} AND slug != ? LIMIT ?"
        );
        let values = (Json(snapshots), own.to_string(), signed(limit));
        self.read("sharing", move |db| {
            rows(db, &sql, values, |row| word(row, "slug"))
        })
        .await
    }
}
