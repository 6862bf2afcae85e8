//! Placements in SQLite, and the articles that hold an address.

use diptych_article::{
    Article, Placement, Slug, State,
    address::{self, Holder},
    transition::LiveSnapshot,
};
use rusqlite::{Connection, params};

use super::{Json, LIST, json, published::locales, row, rows, word};
use crate::{
    Holders,
    published::{MAX_HOLDERS, format_1_keys},
};

/// False in a folder of format 1 that is only being looked at.
pub(super) fn has_tables(db: &Connection) -> rusqlite::Result<bool> {
    db.table_exists(None, "placements")
}

pub(super) fn set(
    db: &Connection,
    article: &Article,
    live_snapshot: Option<&LiveSnapshot>,
) -> rusqlite::Result<()> {
    let slug = article.slug.as_str();
    let placement = &article.placement;
    let is_shown = live_snapshot.is_some_and(|live| !live.snapshot.details.unlisted);
    let values = params![
        slug,
        placement.parent.as_ref().map(Slug::as_str),
        placement.order,
        is_shown,
        Json(placement)
    ];
    db.execute(
        "INSERT OR REPLACE INTO placements VALUES (?, ?, ?, ?, ?)",
        values,
    )?;

    let keys: Vec<_> = placement
        .addresses
        .iter()
        .map(|address| &address.key)
        .collect();
    db.execute("DELETE FROM addresses WHERE slug = ?", [slug])?;
    db.execute(
        "INSERT OR IGNORE INTO addresses SELECT value, ? FROM json_each(?)",
        params![slug, Json(keys)],
    )
    .map(drop)
}

pub(super) fn load(
    db: &Connection,
    slug: &Slug,
    state_revision: u32,
) -> rusqlite::Result<Placement> {
    let stored = row(
        db,
        "SELECT placement FROM placements WHERE slug = ?",
        [slug.as_str()],
        |row| json::<Placement>(row, "placement"),
    )?;
    match stored.filter(|stored| stored.state_revision == state_revision) {
        Some(placement) => Ok(placement),
        None => of_format_1(db, slug, state_revision),
    }
}

pub(super) fn of_format_1(
    db: &Connection,
    slug: &Slug,
    state_revision: u32,
) -> rusqlite::Result<Placement> {
    let topic: Option<String> = row(
        db,
        "SELECT topic_slug FROM editions WHERE slug = ?",
        [slug.as_str()],
        |row| row.get(0),
    )?;
    let aliases = rows(
        db,
        "SELECT key, locale FROM aliases WHERE slug = ?",
        [slug.as_str()],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    Ok(Placement::of_format_1(
        state_revision,
        &topic.unwrap_or_default(),
        locales(db, slug)?,
        aliases,
    ))
}

pub(super) fn holders(db: &Connection, which: Holders) -> rusqlite::Result<Vec<Holder>> {
    let (condition, lists) = match which {
        Holders::OfPaths(paths) => {
            let keys = paths
                .iter()
                .map(|path| address::key(path).to_string())
                .collect();
            let slugs = format!(
                "SELECT slug FROM addresses WHERE key IN {LIST} UNION SELECT slug FROM aliases WHERE key IN {LIST}"
            );
            (
                format!("slug IN ({slugs})"),
                vec![keys, format_1_keys(&paths)],
            )
        }
        Holders::Named(slugs) => (
            format!("slug IN {LIST}"),
            vec![slugs.iter().map(Slug::to_string).collect()],
        ),
        Holders::WithPublicId(id) => (
            format!("public_id IN {LIST}"),
            vec![[id.to_string()].into()],
        ),
    };
    let sql = format!(
        "SELECT slug, state, state_revision FROM articles WHERE {condition} AND state_revision > 0 LIMIT {MAX_HOLDERS}"
    );
    rows(
        db,
        &sql,
        rusqlite::params_from_iter(lists.iter().map(Json)),
        |row| {
            let slug = word(row, "slug")?;
            let state_revision = row.get("state_revision")?;
            Ok(Holder {
                is_live: word::<State>(row, "state")? == State::Published,
                placement: load(db, &slug, state_revision)?,
                slug,
                state_revision,
            })
        },
    )
}
