//! Drafts and commits in SQLite.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{
    Article, Digest, Draft, Editing, Head, Media, Slug, State, date,
    schedule::Schedules,
    transition::{Commit, Event, LiveSnapshot},
};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::{Json, Sqlite, json, row, rows, word};
use crate::{ArticleFilter, ArticleSummary, Articles, ListFilter, Result, signed};

/// The items of a parameter that holds a JSON array.
const LIST: &str = "(SELECT value FROM json_each(?))";
const HEAD: &str = "state, draft_revision, published_revision, state_revision";
const UNSCHEDULE: &str = "due = NULL, schedules = json_remove(schedules, '$.pending')";

fn head(row: &Row<'_>) -> rusqlite::Result<Head> {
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

fn save(
    db: &Connection,
    expected_draft_revision: u32,
    next: &Article,
) -> rusqlite::Result<Option<Head>> {
    let slug = next.slug.as_str();
    let draft = &next.draft;
    let terms = Json(next.title_terms());
    let sql = format!(
        "UPDATE articles SET present = ?1, draft_revision = ?, drifted = ?, editing = ?, topic_slug = ?, topic = ?,
             titles = ?, annotations = ?, draft = ?
         WHERE slug = ? AND draft_revision = ? AND (?1 OR state_revision = 0 AND schedules ->> 'version' = ?) RETURNING {HEAD}"
    );
    let values = params![
        next.exists(),
        next.head.draft_revision,
        !next.editing.stale.is_empty(),
        Json(&next.editing),
        draft.topic.slug,
        Json(&draft.topic),
        titles(draft),
        Json(&next.annotations),
        Json(draft),
        slug,
        expected_draft_revision,
        next.schedules.version,
    ];
    let Some(head) = row(db, &sql, values, head)? else {
        return Ok(None);
    };
    db.execute(
        &format!("DELETE FROM title_terms WHERE slug = ? AND term NOT IN {LIST}"),
        params![slug, terms],
    )?;
    db.execute(
        "INSERT OR IGNORE INTO title_terms SELECT value, ? FROM json_each(?)",
        params![slug, terms],
    )?;
    if !next.exists() {
        db.execute(
            &format!("UPDATE articles SET {UNSCHEDULE} WHERE slug = ?"),
            [slug],
        )?;
    }
    Ok(Some(head))
}

fn due(schedules: &Schedules) -> Option<i64> {
    schedules
        .pending
        .as_ref()
        .map(|pending| pending.request.at.as_microsecond())
}

/// Replaces what the reader sees of the event's article.
pub(super) fn set_editions(
    db: &Connection,
    release: Option<&LiveSnapshot>,
    event: &Event,
) -> rusqlite::Result<()> {
    let slug = event.slug.as_str();
    db.execute("DELETE FROM editions WHERE slug = ?", [slug])?;
    db.execute("DELETE FROM aliases WHERE slug = ?", [slug])?;
    let Some(release) = release else {
        return Ok(());
    };
    let topic = &release.snapshot.topic;
    for (locale, edition) in &release.snapshot.editions {
        let source = &edition.source;
        let body = &edition.body;
        db.execute(
            "INSERT INTO editions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                slug,
                locale,
                release.sort_key,
                date::sortable(event.at),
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
    for (key, locale) in release.snapshot.aliases() {
        db.execute(
            "INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)",
            [&key, slug, locale],
        )?;
    }
    db.execute(
        &format!("UPDATE media SET released = 1 WHERE digest IN {LIST}"),
        [Json(&release.live.media)],
    )?;
    Ok(())
}

#[async_trait]
impl Articles for Sqlite {
    async fn load(&self, slug: &Slug) -> Result<Option<Article>> {
        let slug = slug.clone();
        self.read("load", move |db| {
            row(
                db,
                "SELECT * FROM articles WHERE slug = ?",
                [slug.as_str()],
                |row| {
                    Ok(Article {
                        slug: slug.clone(),
                        public_id: word(row, "public_id")?,
                        head: head(row)?,
                        draft: json(row, "draft")?,
                        annotations: json(row, "annotations")?,
                        editing: json(row, "editing")?,
                        schedules: json(row, "schedules")?,
                        first_published_at: json(row, "first_published_at")?,
                        live: json(row, "live")?,
                        last: json(row, "last")?,
                        outbox: Vec::new(),
                    })
                },
            )
        })
        .await
    }

    async fn create(&self, article: &Article) -> Result<bool> {
        let article = article.clone();
        self.write("create", move |db| {
            let Article { slug, public_id, head, schedules, .. } = &article;
            let sql = format!("INSERT OR IGNORE INTO articles (slug, public_id, {HEAD}, due, schedules) VALUES (?, ?, ?, 0, ?, ?, ?, ?)");
            let values = params![slug.as_str(), public_id.as_str(), head.state.as_str(), head.published_revision, head.state_revision, due(schedules), Json(schedules)];
            Ok(db.execute(&sql, values)? == 1 && save(db, 0, &article)?.is_some())
        })
        .await
    }

    async fn save(&self, expected_draft_revision: u32, next: &Article) -> Result<Option<Head>> {
        let next = next.clone();
        self.write("save", move |db| save(db, expected_draft_revision, &next))
            .await
    }

    async fn commit(&self, commit: &Commit) -> Result<bool> {
        let Commit {
            expected,
            event,
            release,
            ..
        } = commit.clone();
        self.write("commit", move |db| {
            let slug = event.slug.as_str();
let release = release.as_ref();
            let matched = db.execute(
                &format!("UPDATE articles SET {UNSCHEDULE}, state = ?, published_revision = ?, state_revision = ?, last = ?, live = ?,
                     position = coalesce(?, position), first_published_at = coalesce(?, first_published_at)
                 WHERE slug = ? AND draft_revision = ? AND published_revision = ? AND state_revision = ?
                     AND coalesce(?, schedules ->> '$.pending.id') IS schedules ->> '$.pending.id'"),
                params![
                    event.state().as_str(),
                    event.published_revision,
                    event.state_revision,
                    Json(&event),
                    Json(release.map(|release| &release.live)),
                    release.map(|release| &release.sort_key),
                    release.map(|release| Json(release.first_published_at)),
                    slug,
                    expected.draft_revision,
                    expected.published_revision,
                    expected.state_revision,
                    event.command.schedule(),
                ],
            )?;
            if matched == 0 {
                return Ok(false);
            }
            super::log::append(db, Timestamp::now(), &event)?;
            set_editions(db, release, &event).map(|()| true)
        })
        .await
    }

    async fn set_schedules(
        &self,
        slug: &Slug,
        expected: Head,
        schedules: &Schedules,
    ) -> Result<bool> {
        let slug = slug.to_string();
        let schedules = schedules.clone();
        self.write("set schedules", move |db| {
            let sql = "UPDATE articles SET due = ?, schedules = ?
                       WHERE slug = ? AND draft_revision = ? AND state_revision = ? AND schedules ->> 'version' = ? - 1";
            let values = params![due(&schedules), Json(&schedules), slug, expected.draft_revision, expected.state_revision, schedules.version];
            Ok(db.execute(sql, values)? == 1)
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
        // Each combination is its own statement, so that each can use its index.
        let is_search = !filter.terms.is_empty();
        let conditions = [
            (filter.state.is_some(), "state = ?2"),
            (filter.topic.is_some(), "topic_slug = ?3"),
            (filter.only == Some(ListFilter::Changed), "draft_revision != published_revision"),
            (filter.only == Some(ListFilter::Drifted), "drifted"),
            (filter.only == Some(ListFilter::Scheduled), "due IS NOT NULL"),
            (is_search, "term = ?4 ->> 0 AND NOT EXISTS (SELECT 1 FROM json_each(?4) WHERE NOT EXISTS
                (SELECT 1 FROM title_terms AS other WHERE other.term = value AND other.slug = articles.slug))"),
        ];
        let sql = format!(
            "SELECT slug, {HEAD}, topic, titles, editing, schedules FROM {} WHERE slug > ?1 AND present {} ORDER BY slug LIMIT ?5",
            if is_search {
                "title_terms CROSS JOIN articles USING (slug)"
            } else {
                "articles"
            },
            conditions
                .iter()
                .filter(|(applies, _)| *applies)
                .flat_map(|(_, sql)| [" AND ", sql])
                .collect::<String>(),
        );
        self.read("list articles", move |db| {
            let values = params![
                filter.after.as_ref().map_or("", Slug::as_str),
                filter.state.map(State::as_str),
                filter.topic.as_ref().map(Slug::as_str),
                Json(&filter.terms),
                signed(filter.limit),
            ];
            rows(db, &sql, values, |row| {
                Ok(ArticleSummary {
                    slug: word(row, "slug")?,
                    head: head(row)?,
                    topic: json(row, "topic")?,
                    titles: json(row, "titles")?,
                    stale: json::<Editing>(row, "editing")?.stale,
                    schedule: json::<Schedules>(row, "schedules")?.pending,
                })
            })
        })
        .await
    }

    async fn add_media(&self, media: &Media) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO media VALUES (?, 0, ?)";
        let media = media.clone();
        self.write("add media", move |db| {
            db.execute(sql, params![media.digest.as_str(), Json(&media)])
                .map(drop)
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

    async fn live_locales(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, Vec<String>>> {
        let sql = format!(
            "SELECT slug, json_group_array(locale) AS locales FROM editions WHERE slug IN {LIST} GROUP BY slug"
        );
        let found = self.read("live locales", move |db| {
            rows(db, &sql, [Json(slugs)], |row| {
                Ok((word(row, "slug")?, json(row, "locales")?))
            })
        });
        Ok(found.await?.into_iter().collect())
    }
}
