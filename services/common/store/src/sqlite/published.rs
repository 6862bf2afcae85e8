//! The reader's queries.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use diptych_article::{Digest, Media, PublicId, Slug, State, Topic};
use rusqlite::{Connection, Row, params};

use super::{Sqlite, json, row, rows, word};
use crate::{
    Changed, Dates, ListQuery, LiveEdition, Located, PublicEdition, Published, PublishedSummary,
    Result, published::report_lost_snapshot, signed,
};

fn locales(db: &Connection, slug: &Slug) -> rusqlite::Result<Vec<String>> {
    rows(
        db,
        "SELECT locale FROM editions WHERE slug = ? ORDER BY locale",
        [slug.as_str()],
        |row| row.get(0),
    )
}

fn dates(row: &Row<'_>) -> rusqlite::Result<Dates> {
    Ok(Dates::new(
        &row.get::<_, String>("position")?,
        row.get("at")?,
    ))
}

fn edition(db: &Connection, slug: Slug, locale: &str) -> rusqlite::Result<Option<PublicEdition>> {
    let sql = "SELECT state, state_revision FROM articles WHERE slug = ?";
    let status = row(db, sql, [slug.as_str()], |row| {
        Ok((word(row, "state")?, row.get(1)?))
    })?;
    let Some((state, state_revision)): Option<(State, u32)> = status else {
        return Ok(None);
    };
    let live = row(
        db,
        "SELECT * FROM editions WHERE slug = ? AND locale = ?",
        [slug.as_str(), locale],
        |row| {
            Ok(LiveEdition {
                topic: json(row, "topic")?,
                title: row.get("title")?,
                description: row.get("description")?,
                body: json(row, "body")?,
                sources: json(row, "sources")?,
                dates: dates(row)?,
                locales: locales(db, &slug)?,
            })
        },
    )?;
    if live.is_none() && state == State::Published && locales(db, &slug)?.is_empty() {
        report_lost_snapshot(&slug);
    }
    Ok(
        (live.is_some() || state == State::Unpublished).then_some(PublicEdition {
            slug,
            state_revision,
            live,
        }),
    )
}

fn updated(db: &Connection, slug: &Slug) -> rusqlite::Result<String> {
    Ok(row(
        db,
        "SELECT at FROM editions WHERE slug = ?",
        [slug.as_str()],
        |row| row.get(0),
    )?
    .unwrap_or_default())
}

#[async_trait]
impl Published for Sqlite {
    async fn store_id(&self) -> Result<String> {
        self.read("store id", super::schema::store_id).await
    }

    async fn editions(&self, slugs: Vec<Slug>, locale: &str) -> Result<Vec<PublicEdition>> {
        let locale = locale.to_owned();
        self.read("editions", move |db| {
            slugs
                .into_iter()
                .filter_map(|slug| edition(db, slug, &locale).transpose())
                .collect()
        })
        .await
    }

    async fn changes(&self, from: Option<u64>, limit: usize) -> Result<Vec<Changed>> {
        crate::published::changes(self, from, limit).await
    }

    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>> {
        let sql =
            format!(
            "SELECT slug, topic, title, description, reading_minutes, position, at FROM editions
             WHERE locale = ?1 AND position < ?2 {} ORDER BY position DESC LIMIT ?4",
            if query.topic.is_some() { "AND topic_slug = ?3" } else { "" },
        );
        self.read("list", move |db| {
            let sort_key = "SELECT position FROM articles WHERE slug = ? AND position IS NOT NULL";
            let before = match &query.after {
                Some(after) => row(db, sort_key, [after.as_str()], |row| row.get(0))?,
                // Sorts after every sort key.
                None => Some("~".to_owned()),
            };
            let Some(before) = before else {
                return Ok(None);
            };
            let values = params![
                query.locale,
                before,
                query.topic.as_ref().map(Slug::as_str),
                signed(query.limit)
            ];
            let found = rows(db, &sql, values, |row| {
                Ok(PublishedSummary {
                    slug: word(row, "slug")?,
                    topic: json(row, "topic")?,
                    title: row.get("title")?,
                    description: row.get("description")?,
                    reading_minutes: row.get("reading_minutes")?,
                    dates: dates(row)?,
                })
            });
            found.map(Some)
        })
        .await
    }

    async fn topics(&self, locale: &str, from: &str, limit: usize) -> Result<Vec<Topic>> {
        let locale = locale.to_owned();
        let mut from = from.to_owned();
        self.read("topics", move |db| {
            let sql = "SELECT topic FROM editions WHERE locale = ? AND topic_slug >= ?
                       ORDER BY topic_slug, at DESC LIMIT 1";
            let mut topics = Vec::new();
            while topics.len() < limit
                && let Some(topic) =
                    row(db, sql, [&locale, &from], |row| json::<Topic>(row, "topic"))?
            {
                // A space sorts before every character of a slug.
                from = format!("{} ", topic.slug);
                topics.push(topic);
            }
            Ok(topics)
        })
        .await
    }

    async fn by_public_id(
        &self,
        ids: RangeInclusive<PublicId>,
        limit: usize,
    ) -> Result<Vec<Located>> {
        self.read("by public id", move |db| {
            let sql =
                "SELECT slug, public_id FROM articles WHERE state = 'published' AND public_id BETWEEN ? AND ?
                 AND EXISTS (SELECT 1 FROM editions WHERE editions.slug = articles.slug)
                       ORDER BY public_id LIMIT ?";
            rows(db, sql, params![ids.start().as_str(), ids.end().as_str(), signed(limit)], |row| {
                let slug = word(row, "slug")?;
                Ok(Located {
                    locales: locales(db, &slug)?,
                    updated: updated(db, &slug)?,
                    slug,
                    public_id: word(row, "public_id")?,
                })
            })
        })
        .await
    }

    async fn by_alias(&self, key: &str) -> Result<Option<Located>> {
        let key = key.to_owned();
        self.read("by alias", move |db| {
            let sql = "SELECT slug, public_id FROM aliases JOIN articles USING (slug) WHERE key = ? ORDER BY slug LIMIT 1";
            row(db, sql, [&key], |row| {
                let slug: Slug = word(row, "slug")?;
                let sql = "SELECT locale FROM aliases WHERE key = ? AND slug = ? ORDER BY locale";
                let locales = rows(db, sql, [&key, slug.as_str()], |row| row.get(0))?;
                Ok(Located { updated: updated(db, &slug)?, slug, public_id: word(row, "public_id")?, locales })
            })
        })
        .await
    }

    async fn released_media(&self, digest: &Digest) -> Result<Option<Media>> {
        let sql = "SELECT media FROM media WHERE digest = ? AND released";
        let digest = digest.to_string();
        self.read("released media", move |db| {
            row(db, sql, [digest], |row| json(row, "media"))
        })
        .await
    }
}
