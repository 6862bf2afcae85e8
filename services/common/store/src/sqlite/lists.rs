//! The public lists, topics and tags in SQLite.

use diptych_article::{Naming, Slug, Term, TermKind, Topic};
use rusqlite::{Connection, Row, params};

use super::{
    json,
    published::{dates, details},
    row, rows, word,
};
use crate::{ListQuery, PublishedSummary, signed};

/// Stands before the `position` of an edition that is in no list. It sorts after every sort key.
pub(super) const NOT_LISTED: &str = "~";
/// The same for one that is unlisted, and so has no say in the names of its terms either.
pub(super) const UNLISTED: &str = "~~";

/// The table that has a row for each live edition with such a term. Its columns are named after the kind.
fn table(kind: TermKind) -> &'static str {
    match kind {
        TermKind::Topic => "editions",
        TermKind::Tag => "tagged",
    }
}

/// The rows of a list between two sort keys, for the parameters locale, term, lower and upper.
fn range(term: Option<&Term>) -> String {
    let (table, of_term) = match term {
        Some(term) => (
            table(term.kind),
            format!("list.{}_slug = ?2", term.kind.as_str()),
        ),
        None => ("editions", "?2 IS NULL".into()),
    };
    format!(
        "FROM {table} AS list WHERE locale = ?1 AND {of_term} AND position >= ?3 AND position < ?4"
    )
}

fn sort_key(db: &Connection, slug: &Slug) -> rusqlite::Result<Option<String>> {
    row(
        db,
        "SELECT position FROM articles WHERE slug = ? AND position IS NOT NULL",
        [slug.as_str()],
        |row| row.get(0),
    )
}

fn summary(row: &Row<'_>) -> rusqlite::Result<PublishedSummary> {
    Ok(PublishedSummary {
        slug: word(row, "slug")?,
        topic: json(row, "topic")?,
        title: row.get("title")?,
        description: row.get("description")?,
        reading_minutes: row.get("reading_minutes")?,
        dates: dates(row)?,
        details: details(row)?,
    })
}

pub(super) fn list(
    db: &Connection,
    query: &ListQuery,
) -> rusqlite::Result<Option<Vec<PublishedSummary>>> {
    let upper = match &query.after {
        Some(after) => sort_key(db, after)?,
        None => Some(NOT_LISTED.into()),
    };
    let Some(upper) = upper else { return Ok(None) };
    let sql = format!(
        "SELECT slug, topic, title, description, reading_minutes, position, at, details
        FROM (SELECT slug, locale {} ORDER BY position DESC LIMIT ?5)
        CROSS JOIN editions USING (slug, locale) LEFT JOIN live_details USING (slug) ORDER BY position DESC",
        range(query.term.as_ref())
    );
    let term = query.term.as_ref().map(|term| term.slug.as_str());
    rows(
        db,
        &sql,
        params![query.locale, term, "", upper, signed(query.limit)],
        summary,
    )
    .map(Some)
}

pub(super) fn passed_over(db: &Connection, query: &ListQuery) -> rusqlite::Result<Vec<Slug>> {
    let Some(lower) = query
        .after
        .as_ref()
        .map(|after| sort_key(db, after))
        .transpose()?
        .flatten()
    else {
        return Ok(Vec::new());
    };
    let sql = format!(
        "SELECT slug {} ORDER BY position LIMIT ?5",
        range(query.term.as_ref())
    );
    let term = query.term.as_ref().map(|term| term.slug.as_str());
    rows(
        db,
        &sql,
        params![query.locale, term, lower, NOT_LISTED, signed(query.limit)],
        |row| word(row, "slug"),
    )
}

/// One index seek for each term, where grouping would visit every article.
pub(super) fn terms(
    db: &Connection,
    kind: TermKind,
    locale: &str,
    mut from: String,
    limit: usize,
) -> rusqlite::Result<Vec<Slug>> {
    let column = format!("{}_slug", kind.as_str());
    let sql = format!(
        "SELECT {column}, position FROM {} WHERE locale = ? AND {column} >= ? ORDER BY {column}, position LIMIT 1",
        table(kind)
    );
    let first = |row: &Row<'_>| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?));
    let mut terms = Vec::new();
    while terms.len() < limit
        && let Some((slug, position)) = row(db, &sql, [locale, &from], first)?
    {
        terms.extend(Slug::new(&slug).filter(|_| !position.starts_with(NOT_LISTED)));
        // A space sorts before every character of a slug.
        from = format!("{slug} ");
    }
    Ok(terms)
}

pub(super) fn namings(
    db: &Connection,
    term: &Term,
    locale: &str,
    limit: usize,
) -> rusqlite::Result<Vec<Naming>> {
    let kind = term.kind.as_str();
    let sql = format!(
        "SELECT slug, {kind} FROM {} WHERE locale = ? AND {kind}_slug = ? AND +position < '{UNLISTED}' ORDER BY at DESC LIMIT ?",
        table(term.kind)
    );
    rows(
        db,
        &sql,
        params![locale, term.slug.as_str(), signed(limit)],
        |row| {
            Ok(Naming {
                article: word(row, "slug")?,
                names: json::<Topic>(row, kind)?.names,
            })
        },
    )
}
