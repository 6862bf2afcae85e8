//! Earlier drafts and bases in SQLite.

use async_trait::async_trait;
use diptych_article::Slug;
use rusqlite::params;

use super::{Json, Sqlite, json, row, rows};
use crate::{
    Result,
    history::{Label, MAX_LABELS, Records},
    signed,
};

#[async_trait]
impl Records for Sqlite {
    async fn put(&self, slug: &Slug, label: Label, content: Vec<u8>) -> Result<()> {
        let slug = slug.to_string();
        let sql = "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?)";
        self.write("keep draft", move |db| {
            db.execute(sql, params![slug, label.key, Json(&label), content])
                .map(drop)
        })
        .await
    }

    async fn get(&self, slug: &Slug, key: String) -> Result<Option<Vec<u8>>> {
        let slug = slug.to_string();
        let sql = "SELECT content FROM history WHERE slug = ? AND key = ?";
        self.read("kept draft", move |db| {
            row(db, sql, [slug, key], |row| row.get(0))
        })
        .await
    }

    async fn labels(&self, slug: &Slug) -> Result<Vec<Label>> {
        let slug = slug.to_string();
        let sql = "SELECT label FROM history WHERE slug = ? ORDER BY key DESC LIMIT ?";
        self.read("kept drafts", move |db| {
            rows(db, sql, params![slug, signed(MAX_LABELS)], |row| {
                json(row, "label")
            })
        })
        .await
    }

    async fn remove(&self, slug: &Slug, labels: Vec<Label>) -> Result<()> {
        let slug = slug.to_string();
        let sql = "DELETE FROM history WHERE slug = ? AND key = ? AND label = ?";
        self.write("prune drafts", move |db| {
            let remove = |label: &Label| {
                db.execute(sql, params![slug, label.key, Json(label)])
                    .map(drop)
            };
            labels.iter().try_for_each(remove)
        })
        .await
    }
}
