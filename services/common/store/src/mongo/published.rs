//! The reader's queries. Every projection lists what it includes, so a new field is private by default.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use diptych_article::{Body, Digest, Media, PublicId, Slug, Source, Topic};
use mongodb::{bson::doc, options::Hint};
use serde::Deserialize;

use super::{Mongo, decode, encode, fetch};
use crate::{
    Changed, Dates, ListQuery, LiveEdition, Located, PublicEdition, Published, PublishedSummary,
    Result,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredEdition {
    #[serde(rename = "_id")]
    slug: Slug,
    state_revision: u32,
    edition: Option<Edition>,
}

#[derive(Deserialize)]
struct Edition {
    topic: Topic,
    title: String,
    description: String,
    body: Body,
    sources: Vec<Source>,
    locales: Vec<String>,
    #[serde(rename = "position")]
    sort_key: String,
    at: String,
}

#[derive(Deserialize)]
struct Summary {
    #[serde(rename = "_id")]
    slug: Slug,
    topic: Topic,
    title: String,
    description: String,
    minutes: u32,
    #[serde(rename = "position")]
    sort_key: String,
    at: String,
}

#[derive(Deserialize)]
struct Named {
    topic: Topic,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "_id")]
    slug: Slug,
    public_id: PublicId,
    live: Index,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Index {
    locale_list: String,
    at: String,
    aliases: Vec<Alias>,
}

#[derive(Deserialize)]
struct Alias {
    key: String,
    locale: String,
}

/// `locale` is one of the site's, never a request's own text.
fn field(locale: &str, name: &str) -> String {
    format!("$published.editions.{locale}.{name}")
}

#[async_trait]
impl Published for Mongo {
    async fn editions(&self, slugs: Vec<Slug>, locale: &str) -> Result<Vec<PublicEdition>> {
        let filter = doc! { "_id": { "$in": encode(&slugs)? }, "$or": [{ "state": "unpublished" }, { "live.locales": locale }] };
        let live = doc! {
            "topic": "$published.topic",
            "title": field(locale, "title"),
            "description": field(locale, "description"),
            "body": field(locale, "body"),
            "sources": field(locale, "sources"),
            "locales": "$live.locales",
            "position": "$position",
            "at": "$live.at",
        };
        let fields = doc! { "stateRevision": 1, "edition": { "$cond": ["$live.at", live, null] } };
        let found = self.read("editions", |db| async move {
            // Left to itself, the planner tries every index that the `$or` touches.
            fetch(
                db.articles()
                    .find(filter)
                    .hint(Hint::Keys(doc! { "_id": 1 }))
                    .projection(fields),
                slugs.len(),
            )
            .await
        });
        let live = |Edition {
                        topic,
                        title,
                        description,
                        body,
                        sources,
                        locales,
                        sort_key,
                        at,
                    }| LiveEdition {
            topic,
            title,
            description,
            body,
            sources,
            locales,
            dates: Dates::new(&sort_key, at),
        };
        Ok(found
            .await?
            .into_iter()
            .map(
                |StoredEdition {
                     slug,
                     state_revision,
                     edition,
                 }| PublicEdition {
                    slug,
                    state_revision,
                    live: edition.map(live),
                },
            )
            .collect())
    }

    async fn changes(&self, from: Option<u64>, limit: usize) -> Result<Vec<Changed>> {
        crate::published::changes(self, from, limit).await
    }

    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>> {
        self.read("list", |db| async move {
            let articles = db.articles();
            let locale = query.locale.as_str();
            let mut filter = doc! { "state": "published", "live.locales": locale };
            if let Some(topic) = &query.topic {
                filter.insert("live.topic", topic.as_str());
            }
            if let Some(after) = &query.after {
                let found = articles
                    .find_one(doc! { "_id": after.as_str() })
                    .projection(doc! { "position": 1 });
                let Some(sort_key) = found.await?.and_then(|mut found| found.remove("position"))
                else {
                    return Ok(None);
                };
                filter.insert("position", doc! { "$lt": sort_key });
            }
            let fields = doc! {
                "topic": "$published.topic",
                "title": field(locale, "title"),
                "description": field(locale, "description"),
                "minutes": field(locale, "body.readingMinutes"),
                "position": 1,
                "at": "$live.at",
            };
            let found = fetch(
                articles
                    .find(filter)
                    .sort(doc! { "position": -1 })
                    .projection(fields),
                query.limit,
            );
            let summary = |Summary {
                               slug,
                               topic,
                               title,
                               description,
                               minutes,
                               sort_key,
                               at,
                           }| PublishedSummary {
                slug,
                topic,
                title,
                description,
                reading_minutes: minutes,
                dates: Dates::new(&sort_key, at),
            };
            Ok(Some(found.await?.into_iter().map(summary).collect()))
        })
        .await
    }

    /// One index seek per topic, where grouping would visit every article.
    async fn topics(&self, locale: &str, from: &str, limit: usize) -> Result<Vec<Topic>> {
        let locale = locale.to_owned();
        let mut bound = doc! { "$gte": from };
        self.read("topics", |db| async move {
            let articles = db.articles();
            let mut topics = Vec::new();
            while topics.len() < limit {
                let next = articles
                    .find_one(
                        doc! { "state": "published", "live.locales": &locale, "live.topic": bound },
                    )
                    .sort(doc! { "live.topic": 1, "live.at": -1 })
                    .projection(doc! { "topic": "$published.topic" });
                let Some(Named { topic }) = next.await?.map(decode).transpose()? else {
                    break;
                };
                bound = doc! { "$gt": &topic.slug };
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
        let range = doc! { "$gte": ids.start().as_str(), "$lte": ids.end().as_str() };
        let found = self.read("by public id", |db| async move {
            let articles = db.articles();
            let find = articles
                .find(doc! { "state": "published", "publicId": range })
                .sort(doc! { "publicId": 1 });
            fetch(
                find.projection(doc! { "publicId": 1, "live.localeList": 1, "live.at": 1 }),
                limit,
            )
            .await
        });
        let located = |Entry {
                           slug,
                           public_id,
                           live,
                       }| Located {
            slug,
            public_id,
            locales: live.locale_list.split(' ').map(Into::into).collect(),
            updated: live.at,
        };
        Ok(found.await?.into_iter().map(located).collect())
    }

    async fn by_alias(&self, key: &str) -> Result<Option<Located>> {
        let filter = doc! { "state": "published", "live.aliases.key": key };
        let found = self.read("by alias", |db| async move {
            let fields = doc! { "publicId": 1, "live.aliases": 1, "live.at": 1 };
            db.articles()
                .find_one(filter)
                .sort(doc! { "_id": 1 })
                .projection(fields)
                .await?
                .map(decode)
                .transpose()
        });
        Ok(found.await?.map(
            |Entry {
                 slug,
                 public_id,
                 live,
             }| {
                let mut locales: Vec<_> = live
                    .aliases
                    .into_iter()
                    .filter(|a| a.key == key)
                    .map(|a| a.locale)
                    .collect();
                locales.dedup();
                Located {
                    slug,
                    public_id,
                    locales,
                    updated: live.at,
                }
            },
        ))
    }

    async fn released_media(&self, digest: &Digest) -> Result<Option<Media>> {
        let using = doc! { "state": "published", "live.media": digest.as_str() };
        let mut filter = doc! { "_id": digest.as_str() };
        self.read("released media", |db| async move {
            // In this order, because the mark is set before the last live snapshot lets go.
            if db
                .articles()
                .find_one(using)
                .projection(doc! { "_id": 1 })
                .await?
                .is_none()
            {
                filter.insert("released", true);
            }
            db.media().find_one(filter).await?.map(decode).transpose()
        })
        .await
    }
}
