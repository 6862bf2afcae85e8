//! The editors' list in SQLite, and its index of keys.

use std::collections::BTreeSet;

use diptych_article::{Editing, Slug, State, schedule::Schedules};
use rusqlite::{Connection, Row, params};

use super::{
    Json, LIST,
    articles::{HEAD, head},
    json, word,
};
use crate::{ArticleFilter, ArticleSummary, ListFilter, articles::list_keys};

pub(super) fn set_keys(
    db: &Connection,
    slug: &Slug,
    keys: &BTreeSet<String>,
) -> rusqlite::Result<()> {
    let remove = format!("DELETE FROM title_terms WHERE slug = ? AND term NOT IN {LIST}");
    let add = "INSERT OR IGNORE INTO title_terms SELECT value, ? FROM json_each(?)";
    let values = params![slug.as_str(), Json(keys)];
    db.prepare_cached(&remove)?.execute(values)?;
    db.prepare_cached(add)?.execute(values).map(drop)
}

/// Gives every article the keys of this release.
pub(super) fn rewrite_keys(db: &Connection) -> rusqlite::Result<()> {
    let mut statement = db.prepare("SELECT slug, draft FROM articles WHERE present")?;
    let mut articles = statement.query([])?;
    while let Some(row) = articles.next()? {
        let slug = word(row, "slug")?;
        set_keys(db, &slug, &list_keys(&slug, &json(row, "draft")?))?;
    }
    Ok(())
}

fn summary(row: &Row<'_>) -> rusqlite::Result<ArticleSummary> {
    let editing: Editing = json(row, "editing")?;
    Ok(ArticleSummary {
        slug: word(row, "slug")?,
        head: head(row)?,
        topic: json(row, "topic")?,
        titles: json(row, "titles")?,
        open_changes: editing.open_changes(),
        stale: editing.stale,
        place: editing.place,
        schedule: json::<Schedules>(row, "schedules")?.pending,
    })
}

/// Each combination of conditions is its own statement, so that each can use its index.
fn statement(filter: &ArticleFilter, has_keys: bool) -> String {
    const HAS_EVERY_KEY: &str = "term = ?2 ->> 0 AND NOT EXISTS (SELECT 1 FROM json_each(?2) WHERE NOT EXISTS
        (SELECT 1 FROM title_terms AS other WHERE other.term = value AND other.slug = articles.slug))";
    let only = filter.only.map(|only| match only {
        ListFilter::Changed => "draft_revision != published_revision",
        ListFilter::Drifted => "drifted",
        ListFilter::Scheduled => "due IS NOT NULL",
        ListFilter::Submitted => "editing ->> '$.review.status' = 'waiting'",
        ListFilter::Pages => "editing -> 'place' IS NOT NULL",
    });
    let conditions = [
        only,
        filter.state.map(|_| "state = ?1"),
        has_keys.then_some(HAS_EVERY_KEY),
        filter.topic.as_ref().map(|_| "topic_slug = ?3"),
        Some("slug > ?4 AND present"),
    ];
    let conditions = Vec::from_iter(conditions.into_iter().flatten()).join(" AND ");
    let tables = if has_keys {
        "title_terms CROSS JOIN articles USING (slug)"
    } else {
        "articles"
    };
    format!(
        "SELECT slug, {HEAD}, topic, titles, editing, schedules FROM {tables} WHERE {conditions} ORDER BY slug"
    )
}

pub(super) fn list(
    db: &Connection,
    filter: &ArticleFilter,
) -> rusqlite::Result<Vec<ArticleSummary>> {
    let keys = filter.keys();
    let values = params![
        filter.state.map(State::as_str),
        Json(&keys),
        filter.topic.as_ref().map(Slug::as_str),
        filter.after.as_ref().map_or("", Slug::as_str),
    ];
    db.prepare_cached(&statement(filter, !keys.is_empty()))?
        .query_map(values, summary)?
        .filter(|found| found.as_ref().map_or(true, |one| filter.matches(one)))
        .take(filter.limit)
        .collect()
}
