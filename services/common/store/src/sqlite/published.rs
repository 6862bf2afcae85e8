//! The reader's queries.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use async_trait::async_trait;
use diptych_article::{
    Digest, Media, Naming, PublicId, ReleasedDetails, Slug, State, Term, TermKind,
    address::Holder,
    launch::LastLaunch,
    tree::{self, Lineage, Navigation, Node},
};
use rusqlite::{Connection, Row, params};

use super::{
    Json, LIST, Sqlite, json, lists, placements, row, rows,
    tree::{Tree, children_of, walked},
    word,
};
use crate::{
    Changed, Dates, Holders, ListQuery, LiveEdition, Located, NodeSet, PublicEdition, Published,
    PublishedSummary, Result, published::report_lost_snapshot, signed,
};

pub(super) fn locales(db: &Connection, slug: &Slug) -> rusqlite::Result<Vec<String>> {
    rows(
        db,
        "SELECT locale FROM editions WHERE slug = ? ORDER BY locale",
        [slug.as_str()],
        |row| row.get(0),
    )
}

pub(super) fn dates(row: &Row<'_>) -> rusqlite::Result<Dates> {
    let position: String = row.get("position")?;
    Ok(Dates::new(
        position.trim_start_matches(lists::NOT_LISTED),
        row.get("at")?,
    ))
}

/// From a row that has been joined with `live_details`.
pub(super) fn details(row: &Row<'_>) -> rusqlite::Result<ReleasedDetails> {
    let stored: Option<Json<ReleasedDetails>> = row.get("details")?;
    Ok(stored.map(|Json(details)| details).unwrap_or_default())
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
        "SELECT * FROM editions LEFT JOIN live_details USING (slug) WHERE slug = ? AND locale = ?",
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
                details: details(row)?,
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

    async fn last_launch(&self, known: String) -> Result<Option<LastLaunch>> {
        self.read("last launch", move |db| super::launches::fence(db, &known))
            .await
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

    async fn live_revisions(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, u32>> {
        // The `+` keeps the planner from the index of states.
        let sql = format!(
            "SELECT slug, state_revision FROM articles WHERE slug IN {LIST} AND +state = 'published'"
        );
        self.read("live revisions", move |db| {
            let revision = |row: &Row<'_>| Ok((word(row, "slug")?, row.get("state_revision")?));
            rows(db, &sql, [Json(slugs)], revision).map(BTreeMap::from_iter)
        })
        .await
    }

    async fn changes(&self, from: Option<u64>, limit: usize) -> Result<Vec<Changed>> {
        crate::published::changes(self, from, limit).await
    }

    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>> {
        self.read("list", move |db| lists::list(db, &query)).await
    }

    async fn passed_over(&self, query: ListQuery) -> Result<Vec<Slug>> {
        self.read("passed over", move |db| lists::passed_over(db, &query))
            .await
    }

    async fn terms(
        &self,
        kind: TermKind,
        locale: &str,
        from: &str,
        limit: usize,
    ) -> Result<Vec<Slug>> {
        let locale = locale.to_owned();
        let from = from.to_owned();
        self.read("terms", move |db| {
            lists::terms(db, kind, &locale, from, limit)
        })
        .await
    }

    async fn namings(&self, terms: Vec<(Term, String)>, limit: usize) -> Result<Vec<Vec<Naming>>> {
        self.read("namings", move |db| {
            terms
                .iter()
                .map(|(term, locale)| lists::namings(db, term, locale, limit))
                .collect()
        })
        .await
    }

    async fn has_editions(&self, locale: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM editions WHERE locale = ?)";
        let locale = locale.to_owned();
        self.read("has_editions", move |db| {
            db.query_row(sql, [locale], |row| row.get(0))
        })
        .await
    }

    async fn locales(&self) -> Result<BTreeSet<String>> {
        let sql = "SELECT locale FROM editions WHERE locale > ? ORDER BY locale LIMIT 1";
        self.read("locales", |db| {
            let mut found = BTreeSet::new();
            while let Some(next) = row(db, sql, [found.last().map_or("", String::as_str)], |row| {
                row.get(0)
            })? {
                found.insert(next);
            }
            Ok(found)
        })
        .await
    }

    async fn navigation(
        &self,
        slug: &Slug,
        locale: &str,
        children_after: Option<Slug>,
    ) -> Result<Option<Navigation>> {
        let slug = slug.clone();
        let locale = locale.to_owned();
        self.read("navigation", move |db| {
            walked(tree::navigation(
                &mut Tree {
                    db,
                    locale: &locale,
                },
                slug,
                children_after,
            ))
        })
        .await
    }

    async fn children_of(&self, parents: Vec<Slug>, limit: usize) -> Result<Vec<Slug>> {
        self.read("children", move |db| children_of(db, parents, limit))
            .await
    }

    async fn nodes(&self, which: NodeSet, locale: &str, limit: usize) -> Result<Vec<Node>> {
        let locale = locale.to_owned();
        self.read("nodes", move |db| {
            Tree {
                db,
                locale: &locale,
            }
            .nodes(which, limit)
        })
        .await
    }

    async fn pages(&self, locale: &str, limit: usize) -> Result<Vec<Slug>> {
        let sql =
            "SELECT slug FROM editions WHERE locale = ? AND position >= ? AND position < ? LIMIT ?";
        let locale = locale.to_owned();
        self.read("pages", move |db| {
            let values = params![locale, lists::NOT_LISTED, lists::UNLISTED, signed(limit)];
            rows(db, sql, values, |row| word(row, "slug"))
        })
        .await
    }

    async fn lineage(&self, slug: &Slug) -> Result<Lineage> {
        let slug = slug.clone();
        self.read("lineage", move |db| {
            walked(tree::lineage(&mut Tree { db, locale: "" }, slug))
        })
        .await
    }

    async fn by_public_id(
        &self,
        ids: RangeInclusive<PublicId>,
        limit: usize,
    ) -> Result<Vec<Located>> {
        let sql =
            "SELECT slug, public_id, details FROM articles LEFT JOIN live_details USING (slug)
            WHERE state = 'published' AND public_id BETWEEN ? AND ?
            AND EXISTS (SELECT 1 FROM editions WHERE editions.slug = articles.slug)
            ORDER BY public_id LIMIT ?";
        self.read("by public id", move |db| {
            rows(
                db,
                sql,
                params![ids.start().as_str(), ids.end().as_str(), signed(limit)],
                |row| {
                    let slug = word(row, "slug")?;
                    let details = details(row)?;
                    Ok(Located {
                        locales: locales(db, &slug)?,
                        updated: updated(db, &slug)?,
                        slug,
                        public_id: word(row, "public_id")?,
                        paths: details.paths(),
                        is_unlisted: details.article.unlisted,
                    })
                },
            )
        })
        .await
    }

    async fn holders(&self, which: Holders) -> Result<Vec<Holder>> {
        self.read("holders", move |db| placements::holders(db, which))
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
