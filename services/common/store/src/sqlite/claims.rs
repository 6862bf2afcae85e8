//! Claims in SQLite.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{Digest, Slug};
use rusqlite::{Connection, params};

use super::{Json, LIST, Sqlite, row, rows, word};
use crate::{Claim, Claims, Result, Written};

pub(super) fn voided(db: &Connection, slug: &Slug) -> rusqlite::Result<u32> {
    let found = row(
        db,
        "SELECT count FROM voided_claims WHERE slug = ?",
        [slug.as_str()],
        |row| row.get(0),
    )?;
    Ok(found.unwrap_or(0))
}

#[async_trait]
impl Claims for Sqlite {
    async fn claims(&self, keys: Vec<Digest>) -> Result<BTreeMap<Digest, Claim>> {
        let sql = format!("SELECT * FROM claims WHERE key IN {LIST}");
        let found = self.read("claims", move |db| {
            rows(db, &sql, [Json(keys)], |row| {
                Ok((
                    word(row, "key")?,
                    Claim {
                        slug: word(row, "slug")?,
                        version: row.get("version")?,
                    },
                ))
            })
        });
        Ok(found.await?.into_iter().collect())
    }

    async fn void_claims(&self, slug: &Slug) -> Result<()> {
        let sql =
            "INSERT INTO voided_claims VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1";
        let slug = slug.to_string();
        self.write("void claims", move |db| db.execute(sql, [slug]).map(drop))
            .await
    }

    async fn claim(&self, slug: &Slug, seen: BTreeMap<Digest, u32>) -> Result<Written> {
        let sql = "INSERT INTO claims VALUES (?1, ?2, 1)
            ON CONFLICT DO UPDATE SET slug = ?2, version = version + 1 WHERE slug = ?2 OR version = ?3";
        let slug = slug.to_string();
        self.write("claim", move |db| {
            for (key, version) in seen {
                if db
                    .prepare_cached(sql)?
                    .execute(params![key.as_str(), slug, version])?
                    == 0
                {
                    return Ok(Written::Conflict);
                }
            }
            Ok(Written::Applied)
        })
        .await
    }
}
