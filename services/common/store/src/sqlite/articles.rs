//! Drafts and commits in SQLite.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{
    Article, Digest, Draft, Head, Media, Slug, State, date,
    save::Save,
    transition::{Commit, Event, Release},
};
use rusqlite::{Connection, Row, params};

use super::{Json, Sqlite, json, row, rows, word};
use crate::{ArticleFilter, ArticleSummary, Articles, Result, signed};

/// The items of a parameter that holds a JSON array.
const LIST: &str = "(SELECT value FROM json_each(?))";
const HEAD: &str = "state, draft_revision, published_revision, state_revision";

fn head(row: &Row<'_>) -> rusqlite::Result<Head> {
    Ok(Head {
        state: word(row, "state")?,
        draft_revision: row.get("draft_revision")?,
        published_revision: row.get("published_revision")?,
        state_revision: row.get("state_revision")?,
    })
}

fn titles(draft: &Draft) -> Json<BTreeMap<&String, &String>> {
    Json(draft.editions.iter().map(|(locale, edition)| (locale, &edition.title)).collect())
}

fn insert_release(db: &Connection, release: &Release, event: &Event) -> rusqlite::Result<()> {
    let (slug, topic) = (event.slug.as_str(), &release.snapshot.topic);
    for (locale, edition) in &release.snapshot.editions {
        let (reviewed, body) = (&edition.reviewed, &edition.body);
        db.execute(
            "INSERT INTO editions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                slug,
                locale,
                release.position,
                date::sortable(event.at),
                topic.slug,
                Json(topic),
                reviewed.title,
                reviewed.description,
                body.reading_minutes,
                Json(&reviewed.sources),
                Json(body),
            ],
        )?;
    }
    for (key, locale) in release.snapshot.aliases() {
        db.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)", [&key, slug, locale])?;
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
            row(db, "SELECT * FROM articles WHERE slug = ?", [slug.as_str()], |row| {
                Ok(Article {
                    slug: slug.clone(),
                    public_id: word(row, "public_id")?,
                    head: head(row)?,
                    draft: json(row, "draft")?,
                    annotations: json(row, "annotations")?,
                    first_published_at: json(row, "first_published_at")?,
                    live: json(row, "live")?,
                    last: json(row, "last")?,
                    outbox: Vec::new(),
                })
            })
        })
        .await
    }

    async fn create(&self, article: &Article) -> Result<bool> {
        let Article { slug, public_id, head, draft, annotations, .. } = article.clone();
        self.write("create", move |db| {
            let sql = format!(
                "INSERT INTO articles (slug, public_id, {HEAD}, topic_slug, topic, titles, annotations, draft)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
            );
            let values = params![
                slug.as_str(),
                public_id.as_str(),
                head.state.as_str(),
                head.draft_revision,
                head.published_revision,
                head.state_revision,
                draft.topic.slug,
                Json(&draft.topic),
                titles(&draft),
                Json(annotations),
                Json(&draft),
            ];
            Ok(db.execute(&sql, values)? == 1)
        })
        .await
    }

    async fn save(&self, slug: &Slug, save: &Save) -> Result<Option<Head>> {
        let (slug, Save { expected_draft_revision, draft, annotations }) = (slug.clone(), save.clone());
        self.write("save", move |db| {
            let sql = format!(
                "UPDATE articles SET draft_revision = draft_revision + 1, topic_slug = ?, topic = ?, titles = ?,
                     annotations = coalesce(?, annotations), draft = ?
                 WHERE slug = ? AND draft_revision = ? RETURNING {HEAD}"
            );
            let values = params![
                draft.topic.slug,
                Json(&draft.topic),
                titles(&draft),
                annotations.map(Json),
                Json(&draft),
                slug.as_str(),
                expected_draft_revision,
            ];
            row(db, &sql, values, head)
        })
        .await
    }

    async fn commit(&self, commit: &Commit) -> Result<bool> {
        let Commit { expected, event, release, .. } = commit.clone();
        self.write("commit", move |db| {
            let (slug, release) = (event.slug.as_str(), release.as_ref());
            let matched = db.execute(
                "UPDATE articles SET state = ?, published_revision = ?, state_revision = ?, last = ?, live = ?,
                     position = coalesce(?, position), first_published_at = coalesce(?, first_published_at)
                 WHERE slug = ? AND draft_revision = ? AND published_revision = ? AND state_revision = ?",
                params![
                    event.state().as_str(),
                    event.published_revision,
                    event.state_revision,
                    Json(&event),
                    Json(release.map(|release| &release.live)),
                    release.map(|release| &release.position),
                    release.map(|release| Json(release.first_published_at)),
                    slug,
                    expected.draft_revision,
                    expected.published_revision,
                    expected.state_revision,
                ],
            )?;
            if matched == 0 {
                return Ok(false);
            }
            super::log::append(db, &event)?;
            db.execute("DELETE FROM editions WHERE slug = ?", [slug])?;
            db.execute("DELETE FROM aliases WHERE slug = ?", [slug])?;
            if let Some(release) = release {
                insert_release(db, release, &event)?;
            }
            Ok(true)
        })
        .await
    }

    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>> {
        // Each combination is its own statement, so that each can use its index.
        let sql = format!(
            "SELECT slug, {HEAD}, topic, titles FROM articles WHERE slug > ?1 {} {} ORDER BY slug LIMIT ?4",
            if filter.state.is_some() { "AND state = ?2" } else { "" },
            if filter.topic.is_some() { "AND topic_slug = ?3" } else { "" },
        );
        self.read("list articles", move |db| {
            let values = params![
                filter.after.as_ref().map_or("", Slug::as_str),
                filter.state.map(State::as_str),
                filter.topic.as_ref().map(Slug::as_str),
                signed(filter.limit),
            ];
            rows(db, &sql, values, |row| {
                let (topic, titles) = (json(row, "topic")?, json(row, "titles")?);
                Ok(ArticleSummary { slug: word(row, "slug")?, head: head(row)?, topic, titles })
            })
        })
        .await
    }

    async fn add_media(&self, media: &Media) -> Result<()> {
        let (media, sql) = (media.clone(), "INSERT OR IGNORE INTO media VALUES (?, 0, ?)");
        self.write("add media", move |db| {
            db.execute(sql, params![media.digest.as_str(), Json(&media)]).map(drop)
        })
        .await
    }

    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>> {
        let sql = format!("SELECT media FROM media WHERE digest IN {LIST}");
        self.read("media", move |db| rows(db, &sql, [Json(digests)], |row| json(row, "media"))).await
    }

    async fn live_locales(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, Vec<String>>> {
        let sql = format!(
            "SELECT slug, json_group_array(locale) AS locales FROM editions WHERE slug IN {LIST} GROUP BY slug"
        );
        let found = self.read("live locales", move |db| {
            rows(db, &sql, [Json(slugs)], |row| Ok((word(row, "slug")?, json(row, "locales")?)))
        });
        Ok(found.await?.into_iter().collect())
    }
}
