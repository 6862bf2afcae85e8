//! Drafts and commits in SQLite.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{
    Article, Digest, Draft, Head, Media, Precondition, Slug, date,
    schedule::Schedules,
    transition::{Commit, Event, LiveSnapshot},
};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::{
    Json, LIST, Sqlite, audit, claims, json, list,
    lists::{NOT_LISTED, UNLISTED},
    placements, row, rows, word, written,
};
use crate::{ArticleFilter, ArticleSummary, Articles, Result, Written, articles::keys_of, signed};

pub(super) const HEAD: &str = "state, draft_revision, published_revision, state_revision";

pub(super) fn head(row: &Row<'_>) -> rusqlite::Result<Head> {
    Ok(Head {
        state: word(row, "state")?,
        draft_revision: row.get("draft_revision")?,
        published_revision: row.get("published_revision")?,
        state_revision: row.get("state_revision")?,
    })
}

fn titles(draft: &Draft) -> Json<BTreeMap<&String, &String>> {
    Json(
        draft
            .editions
            .iter()
            .map(|(locale, edition)| (locale, &edition.title))
            .collect(),
    )
}

/// The compare-and-swap of every write. The rest of the write follows in the same transaction.
fn swap_status(
    db: &Connection,
    expected: &Precondition,
    next: &Article,
) -> rusqlite::Result<Written> {
    if claims::voided(db, &next.slug)? != expected.voided_claims {
        return Ok(Written::Conflict);
    }
    let sql = "UPDATE articles
        SET state = ?, draft_revision = ?, published_revision = ?, state_revision = ?, due = ?, schedules = ?
        WHERE slug = ? AND draft_revision = ? AND published_revision = ? AND state_revision = ?
            AND schedules ->> 'version' = ? AND editing -> 'stale' = ? AND coalesce(editing ->> 'marks', 0) = ?";
    let values = params![
        next.head.state.as_str(),
        next.head.draft_revision,
        next.head.published_revision,
        next.head.state_revision,
        due(&next.schedules),
        Json(&next.schedules),
        next.slug.as_str(),
        expected.head.draft_revision,
        expected.head.published_revision,
        expected.head.state_revision,
        expected.schedule_version,
        Json(&expected.stale),
        expected.marks,
    ];
    db.execute(sql, values).map(written)
}

pub(super) fn set_draft(db: &Connection, article: &Article) -> rusqlite::Result<()> {
    let slug = article.slug.as_str();
    let draft = &article.draft;
    let sql = "UPDATE articles
        SET present = ?, drifted = ?, editing = ?, topic_slug = ?, topic = ?, titles = ?, annotations = ?, draft = ?
        WHERE slug = ?";
    let values = params![
        article.exists(),
        !article.editing.stale.is_empty(),
        Json(&article.editing),
        draft.topic.slug,
        Json(&draft.topic),
        titles(draft),
        Json(&article.annotations),
        Json(draft),
        slug,
    ];
    db.execute(sql, values)?;
    list::set_keys(db, &article.slug, &keys_of(article))?;
    audit::append(db, &article.unaudited)
}

/// Writes what the article's last transition left. Without a sort key, the stored one stays.
pub(super) fn set_published(
    db: &Connection,
    article: &Article,
    sort_key: Option<&str>,
    live_snapshot: Option<&LiveSnapshot>,
) -> rusqlite::Result<()> {
    let sql = "UPDATE articles SET position = coalesce(?, position), first_published_at = ?, live = ?, last = ?
        WHERE slug = ?";
    let values = params![
        sort_key,
        Json(article.first_published_at),
        Json(&article.live),
        Json(&article.last),
        article.slug.as_str(),
    ];
    db.execute(sql, values)?;
    let Some(event) = &article.last else {
        return Ok(());
    };
    placements::set(db, article, live_snapshot)?;
    set_editions(db, live_snapshot, event)
}

pub(super) fn commit(db: &Connection, commit: &Commit) -> rusqlite::Result<Written> {
    let written = swap_status(db, &commit.expected, &commit.next)?;
    if written.is_applied() {
        let live_snapshot = commit.live_snapshot.as_ref();
        let sort_key = live_snapshot.map(|snapshot| snapshot.sort_key.as_str());
        set_published(db, &commit.next, sort_key, live_snapshot)?;
        super::log::append(db, Timestamp::now(), &commit.event)?;
    }
    Ok(written)
}

fn due(schedules: &Schedules) -> Option<i64> {
    schedules
        .pending
        .as_ref()
        .map(|pending| pending.request.at.as_microsecond())
}

/// Replaces what the reader sees of the event's article.
fn set_editions(
    db: &Connection,
    live_snapshot: Option<&LiveSnapshot>,
    event: &Event,
) -> rusqlite::Result<()> {
    let slug = event.slug.as_str();
    for table in ["editions", "aliases", "live_details", "tagged"] {
        db.execute(&format!("DELETE FROM {table} WHERE slug = ?"), [slug])?;
    }
    let Some(live_snapshot) = live_snapshot else {
        return Ok(());
    };
    let topic = &live_snapshot.snapshot.topic;
    let details = live_snapshot.snapshot.released_details();
    if !details.is_empty() {
        db.execute(
            "INSERT INTO live_details VALUES (?, ?)",
            params![slug, Json(&details)],
        )?;
    }
    let prefix = match &details.article {
        article if article.unlisted => UNLISTED,
        article if article.is_page() => NOT_LISTED,
        _ => "",
    };
    let position = format!("{prefix}{}", live_snapshot.sort_key);
    let at = date::sortable(event.revised_at());
    for (locale, edition) in &live_snapshot.snapshot.editions {
        for tag in &details.article.tags {
            db.execute(
                "INSERT INTO tagged VALUES (?, ?, ?, ?, ?, ?)",
                params![slug, locale, tag.slug, position, at, Json(tag)],
            )?;
        }
        let source = &edition.source;
        let body = &edition.body;
        db.execute(
            "INSERT INTO editions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                slug,
                locale,
                position,
                at,
                topic.slug,
                Json(topic),
                source.title,
                source.description,
                body.reading_minutes,
                Json(&source.sources),
                Json(body),
            ],
        )?;
    }
    for (key, locale) in live_snapshot.snapshot.aliases() {
        db.execute(
            "INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)",
            [&key, slug, locale],
        )?;
    }
    db.execute(
        &format!("UPDATE media SET released = 1 WHERE digest IN {LIST}"),
        [Json(&live_snapshot.live.media)],
    )?;
    Ok(())
}

#[async_trait]
impl Articles for Sqlite {
    async fn load(&self, slug: &Slug) -> Result<Option<Article>> {
        let slug = slug.clone();
        // A restore that lacked the live snapshot has left no editions.
        let sql = "SELECT *, EXISTS (SELECT 1 FROM editions WHERE slug = ?1) AS has_editions FROM articles WHERE slug = ?1";
        self.read("load", move |db| {
            row(db, sql, [slug.as_str()], |row| {
                let head = head(row)?;
                let (placement, voided_claims) = if placements::has_tables(db)? {
                    (
                        placements::load(db, &slug, head.state_revision)?,
                        claims::voided(db, &slug)?,
                    )
                } else {
                    (placements::of_format_1(db, &slug, head.state_revision)?, 0)
                };
                Ok(Article {
                    slug: slug.clone(),
                    public_id: word(row, "public_id")?,
                    head,
                    placement,
                    voided_claims,
                    unaudited: None,
                    draft: json(row, "draft")?,
                    annotations: json(row, "annotations")?,
                    editing: json(row, "editing")?,
                    schedules: json(row, "schedules")?,
                    first_published_at: json(row, "first_published_at")?,
                    live: if row.get("has_editions")? {
                        json(row, "live")?
                    } else {
                        None
                    },
                    last: json(row, "last")?,
                    outbox: Vec::new(),
                })
            })
        })
        .await
    }

    async fn create(&self, article: &Article) -> Result<Written> {
        let article = article.clone();
        let sql = format!(
            "INSERT OR IGNORE INTO articles (slug, public_id, {HEAD}, due, schedules) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        );
        self.write("create", move |db| {
            let values = params![
                article.slug.as_str(),
                article.public_id.as_str(),
                article.head.state.as_str(),
                article.head.draft_revision,
                article.head.published_revision,
                article.head.state_revision,
                due(&article.schedules),
                Json(&article.schedules),
            ];
            let written = written(db.execute(&sql, values)?);
            if written.is_applied() {
                set_draft(db, &article)?;
            }
            Ok(written)
        })
        .await
    }

    async fn save(&self, expected: &Precondition, next: &Article) -> Result<Written> {
        let expected = expected.clone();
        let next = next.clone();
        self.write("save", move |db| {
            let written = swap_status(db, &expected, &next)?;
            if written.is_applied() {
                set_draft(db, &next)?;
            }
            Ok(written)
        })
        .await
    }

    async fn commit(&self, commit: &Commit) -> Result<Written> {
        let commit = commit.clone();
        self.write("commit", move |db| self::commit(db, &commit))
            .await
    }

    async fn set_schedules(&self, expected: &Precondition, next: &Article) -> Result<Written> {
        let expected = expected.clone();
        let next = next.clone();
        self.write("set schedules", move |db| {
            let written = swap_status(db, &expected, &next)?;
            audit::append(db, next.unaudited.iter().filter(|_| written.is_applied()))?;
            Ok(written)
        })
        .await
    }

    async fn due(&self, time: Timestamp, limit: usize) -> Result<Vec<Slug>> {
        let sql = "SELECT slug FROM articles WHERE due <= ? ORDER BY due LIMIT ?";
        self.read("due", move |db| {
            rows(db, sql, [time.as_microsecond(), signed(limit)], |row| {
                word(row, "slug")
            })
        })
        .await
    }

    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>> {
        self.read("list articles", move |db| list::list(db, &filter))
            .await
    }

    async fn add_media(&self, media: &Media) -> Result<()> {
        let sql = "INSERT INTO media VALUES (?, 0, json_set(?, '$.sortKey', ?)) ON CONFLICT DO UPDATE SET media = excluded.media
            WHERE media ->> 'name' IS NULL AND excluded.media ->> 'name' IS NOT NULL";
        let media = media.clone();
        self.write("add media", move |db| {
            db.execute(
                sql,
                params![media.digest.as_str(), Json(&media), media.sort_key()],
            )
            .map(drop)
        })
        .await
    }

    async fn newest_media(&self, below: Option<String>, limit: usize) -> Result<Vec<Media>> {
        let key = "coalesce(media ->> 'sortKey', ' ' || digest)";
        let sql = format!(
            "SELECT media FROM media WHERE {key} < coalesce(?, '~') ORDER BY {key} DESC LIMIT ?"
        );
        self.read("newest media", move |db| {
            rows(db, &sql, params![below, signed(limit)], |row| {
                json(row, "media")
            })
        })
        .await
    }

    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>> {
        let sql = format!("SELECT media FROM media WHERE digest IN {LIST}");
        self.read("media", move |db| {
            rows(db, &sql, [Json(digests)], |row| json(row, "media"))
        })
        .await
    }
}
