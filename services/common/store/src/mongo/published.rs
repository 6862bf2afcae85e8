//! The reader's queries. Every projection lists what it includes, so a new field is private by default.

use std::{collections::BTreeMap, ops::RangeInclusive};

use async_trait::async_trait;
use diptych_article::{Body, Digest, Media, PublicId, Slug, Source, State, Topic};
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{
    Mongo, encode,
    fresh::{FreshRead, Query},
    indexes,
    summaries::{self, LiveSummary},
};
use crate::{
    Changed, Dates, ListQuery, LiveEdition, Located, Migration, PublicEdition, Published,
    PublishedSummary, Result, SchemaStatus, published::report_lost_snapshot,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredEdition {
    #[serde(rename = "_id")]
    slug: Slug,
    state: State,
    state_revision: u32,
    /// Missing unless a snapshot is live.
    locales: Option<Vec<String>>,
    edition: Option<Edition>,
}

#[derive(Deserialize)]
struct Edition {
    topic: Topic,
    title: String,
    description: String,
    body: Body,
    sources: Vec<Source>,
    #[serde(rename = "position")]
    sort_key: String,
    at: String,
}

impl StoredEdition {
    fn into_public(self) -> Option<PublicEdition> {
        let live = match (self.state, self.locales, self.edition) {
            (State::Unpublished, ..) => None,
            (_, None, _) => {
                report_lost_snapshot(&self.slug);
                return None;
            }
            (_, _, None) => return None,
            (_, Some(locales), Some(edition)) => Some(LiveEdition {
                topic: edition.topic,
                title: edition.title,
                description: edition.description,
                body: edition.body,
                sources: edition.sources,
                dates: Dates::new(&edition.sort_key, edition.at),
                locales,
            }),
        };
        Some(PublicEdition {
            slug: self.slug,
            state_revision: self.state_revision,
            live,
        })
    }
}

/// The fields of a published article that indexes hold. Each query asks for some of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    #[serde(rename = "_id")]
    slug: Slug,
    #[serde(rename = "position")]
    sort_key: Option<String>,
    #[serde(default)]
    live: LiveFields,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LiveFields {
    locale_list: String,
    topic: String,
    at: String,
    aliases: Vec<Alias>,
    summary: Option<String>,
    names: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IdentifiedRow {
    #[serde(rename = "_id")]
    slug: Slug,
    public_id: PublicId,
    live: LiveFields,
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

/// The index, once it has been built.
fn summary_index(schema: &SchemaStatus, keys: Document) -> Option<Document> {
    schema.has(Migration::ListSummaries).then_some(keys)
}

/// Works out the summaries that these articles lack, in one locale. It leaves out any that has just
/// been withdrawn.
async fn summarise(
    read: &mut FreshRead,
    slugs: &[&Slug],
    locale: &str,
) -> Result<BTreeMap<Slug, LiveSummary>> {
    if slugs.is_empty() {
        return Ok(BTreeMap::new());
    }
    let edition = doc! { "title": field(locale, "title"), "description": field(locale, "description"), "minutes": field(locale, "body.readingMinutes") };
    let query = Query {
        filter: doc! { "_id": { "$in": encode(&slugs)? }, "live.locales": locale },
        fields: doc! { "summary": { "topicNames": "$published.topic.names", "editions": { locale: edition } } },
        order: None,
        index: Some(doc! { "_id": 1 }),
        limit: slugs.len(),
    };
    Ok(summaries::by_slug(read.articles(query).await?))
}

async fn list(
    mut read: FreshRead,
    schema: &SchemaStatus,
    query: ListQuery,
) -> Result<Option<Vec<PublishedSummary>>> {
    let mut filter = doc! { "state": "published", "live.locales": &query.locale };
    let mut index = indexes::newest();
    if let Some(topic) = &query.topic {
        filter.insert("live.topic", topic.as_str());
        index = indexes::newest_in_topic();
    }
    if let Some(after) = &query.after {
        let previous = Query {
            filter: doc! { "_id": after.as_str() },
            fields: doc! { "position": 1 },
            ..Query::default()
        };
        let previous: Option<Row> = read.articles(previous).await?.pop();
        let Some(sort_key) = previous.and_then(|row| row.sort_key) else {
            return Ok(None);
        };
        filter.insert("position", doc! { "$lt": sort_key });
    }
    let page = Query {
        filter,
        fields: doc! { "position": 1, "live.topic": 1, "live.at": 1, "live.summary": 1 },
        order: Some(doc! { "position": -1 }),
        index: summary_index(schema, index),
        limit: query.limit,
    };
    let rows: Vec<Row> = read.articles(page).await?;
    let lacking: Vec<_> = rows
        .iter()
        .filter(|row| row.live.summary.is_none())
        .map(|row| &row.slug)
        .collect();
    let mut computed = summarise(&mut read, &lacking, &query.locale).await?;
    let mut found = Vec::new();
    for Row {
        slug,
        sort_key,
        live,
    } in rows
    {
        let summary = summaries::parse(live.summary)?.or_else(|| computed.remove(&slug));
        let Some(mut summary) = summary else { continue };
        let Some(edition) = summary.editions.remove(&query.locale) else {
            continue;
        };
        found.push(PublishedSummary {
            slug,
            topic: Topic {
                slug: live.topic,
                names: summary.topic_names,
            },
            title: edition.title,
            description: edition.description,
            reading_minutes: edition.minutes,
            dates: Dates::new(&sort_key.unwrap_or_default(), live.at),
        });
    }
    Ok(Some(found))
}

#[async_trait]
impl Published for Mongo {
    async fn store_id(&self) -> Result<String> {
        match self.schema.remembered() {
            Some(status) => Ok(status.store_id.clone()),
            None => Ok(crate::Schema::status(self).await?.store_id),
        }
    }

    async fn editions(&self, slugs: Vec<Slug>, locale: &str) -> Result<Vec<PublicEdition>> {
        let edition = doc! {
            "topic": "$published.topic",
            "title": field(locale, "title"),
            "description": field(locale, "description"),
            "body": field(locale, "body"),
            "sources": field(locale, "sources"),
            "position": "$position",
            "at": "$live.at",
        };
        let query = Query {
            filter: doc! { "_id": { "$in": encode(&slugs)? }, "state": { "$ne": "draft" } },
            fields: doc! {
                "state": 1,
                "stateRevision": 1,
                "locales": "$live.locales",
                "edition": { "$cond": [field(locale, "title"), edition, null] },
            },
            order: None,
            index: Some(doc! { "_id": 1 }),
            limit: slugs.len(),
        };
        let found = self.read_fresh("editions", |mut read, _| async move {
            read.articles(query).await
        });
        Ok(found
            .await?
            .into_iter()
            .filter_map(StoredEdition::into_public)
            .collect())
    }

    async fn changes(&self, from: Option<u64>, limit: usize) -> Result<Vec<Changed>> {
        crate::published::changes(self, from, limit).await
    }

    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>> {
        self.read_fresh("list", |read, schema| async move {
            list(read, &schema, query).await
        })
        .await
    }

    /// One index seek per topic, where grouping would visit every article.
    async fn topics(&self, locale: &str, from: &str, limit: usize) -> Result<Vec<Topic>> {
        let locale = locale.to_owned();
        let mut bound = doc! { "$gte": from };
        self.read_fresh("topics", move |mut read, schema| async move {
            let mut topics = Vec::new();
            while topics.len() < limit {
                let next = Query {
                    filter: doc! { "state": "published", "live.locales": &locale, "live.topic": bound },
                    fields: doc! { "live.topic": 1, "live.names": 1 },
                    order: Some(doc! { "live.topic": 1, "live.at": -1 }),
                    index: summary_index(&schema, indexes::topic_names()),
                    limit: 1,
                };
                let Some(Row { slug, live, .. }) = read.articles(next).await?.pop() else { break };
                bound = doc! { "$gt": &live.topic };
                let names = match summaries::parse(live.names)? {
                    Some(names) => Some(names),
                    None => summarise(&mut read, &[&slug], &locale).await?.remove(&slug).map(|summary| summary.topic_names),
                };
                topics.extend(names.map(|names| Topic { slug: live.topic, names }));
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
        let query = Query {
            // An article whose snapshot is lost has no `live`.
            filter: doc! { "state": "published", "publicId": range, "live.at": { "$gt": "" } },
            fields: doc! { "publicId": 1, "live.localeList": 1, "live.at": 1 },
            order: Some(doc! { "publicId": 1 }),
            index: None,
            limit,
        };
        let found = self.read_fresh("by public id", |mut read, _| async move {
            read.articles(query).await
        });
        let located = |IdentifiedRow {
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
        let query = Query {
            filter: doc! { "state": "published", "live.aliases.key": key },
            fields: doc! { "publicId": 1, "live.aliases": 1, "live.at": 1 },
            order: Some(doc! { "_id": 1 }),
            ..Query::default()
        };
        let found = self.read_fresh("by alias", |mut read, _| async move {
            read.articles(query).await
        });
        let located = |IdentifiedRow {
                           slug,
                           public_id,
                           live,
                       }| {
            let claims = live.aliases.into_iter().filter(|alias| alias.key == key);
            let mut locales: Vec<_> = claims.map(|alias| alias.locale).collect();
            locales.dedup();
            Located {
                slug,
                public_id,
                locales,
                updated: live.at,
            }
        };
        Ok(found.await?.pop().map(located))
    }

    async fn released_media(&self, digest: &Digest) -> Result<Option<Media>> {
        let using = Query {
            filter: doc! { "state": "published", "live.media": digest.as_str() },
            fields: doc! { "_id": 1 },
            ..Query::default()
        };
        let mut record = Query {
            filter: doc! { "_id": digest.as_str() },
            ..Query::default()
        };
        self.read_fresh("released media", |mut read, _| async move {
            // In this order, because the mark is set before the last live snapshot lets go.
            if read.articles::<Row>(using).await?.is_empty() {
                record.filter.insert("released", true);
            }
            Ok(read.media(record).await?.pop())
        })
        .await
    }
}
