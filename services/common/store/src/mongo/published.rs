//! The reader's queries. Every projection lists what it includes, so a new field is private by default.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use async_trait::async_trait;
use diptych_article::{
    Body, Digest, Media, Naming, PublicId, Slug, Source, State, Term, TermKind, Topic,
    address::Holder,
    launch::LastLaunch,
    tree::{self, Lineage, Navigation, Node},
};
use mongodb::{ServerType, bson::doc};
use serde::Deserialize;

use super::{
    Mongo, encode,
    fresh::Query,
    indexes,
    lists::{self, Row},
    placements,
    summaries::{self, LiveSummary},
    tree::{Tree, children_of},
};
use crate::{
    Changed, Dates, Holders, ListQuery, LiveEdition, Located, Migration, NodeSet, PublicEdition,
    Published, PublishedSummary, Result, published::report_lost_snapshot,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredEdition {
    #[serde(rename = "_id")]
    slug: Slug,
    state: State,
    state_revision: u32,
    /// Missing unless a snapshot is live.
    locale_list: Option<String>,
    summary: Option<String>,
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

fn locales(list: &str) -> Vec<String> {
    list.split(' ').map(Into::into).collect()
}

impl StoredEdition {
    fn into_public(self) -> Result<Option<PublicEdition>> {
        let live = match (self.state, self.locale_list, self.edition) {
            (State::Unpublished, ..) => None,
            (_, None, _) => {
                report_lost_snapshot(&self.slug);
                return Ok(None);
            }
            (_, _, None) => return Ok(None),
            (_, Some(list), Some(edition)) => {
                let summary: Option<LiveSummary> = summaries::parse(self.summary)?;
                Some(LiveEdition {
                    topic: edition.topic,
                    title: edition.title,
                    description: edition.description,
                    body: edition.body,
                    sources: edition.sources,
                    dates: Dates::new(&edition.sort_key, edition.at),
                    locales: locales(&list),
                    details: summary.map(|summary| summary.details).unwrap_or_default(),
                })
            }
        };
        Ok(Some(PublicEdition {
            slug: self.slug,
            state_revision: self.state_revision,
            live,
        }))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LiveFields {
    locale_list: String,
    at: String,
    paths: Option<String>,
    unlisted: Option<bool>,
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
#[serde(rename_all = "camelCase")]
struct RevisionRow {
    #[serde(rename = "_id")]
    slug: Slug,
    state: State,
    state_revision: u32,
}

/// `locale` is one of the site's, never a request's own text.
pub fn field(locale: &str, name: &str) -> String {
    format!("$published.editions.{locale}.{name}")
}

#[async_trait]
impl Published for Mongo {
    async fn store_id(&self) -> Result<String> {
        match self.schema.remembered() {
            Some(status) => Ok(status.store_id.clone()),
            None => Ok(crate::Schema::status(self).await?.store_id),
        }
    }

    async fn last_launch(&self, known: String) -> Result<Option<LastLaunch>> {
        // It can have no launch, so its pages do not pay for this read.
        if self.kind.is(ServerType::Standalone) {
            return Ok((!known.is_empty()).then(LastLaunch::default));
        }
        let is_known = doc! { "$eq": ["$id", { "$literal": &known }] };
        let query = Query {
            filter: super::launches::fence(),
            fields: doc! { "id": 1, "previous": 1, "tags": { "$cond": [is_known, [], "$tags"] } },
            ..Query::default()
        };
        let found = self.read_fresh("last launch", |mut read, _| async move {
            read.meta::<LastLaunch>(query).await
        });
        let last = found.await?.pop().unwrap_or_default();
        Ok((last.id != known).then_some(last))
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
                "localeList": "$live.localeList",
                "summary": "$live.summary",
                "edition": { "$cond": [field(locale, "title"), edition, null] },
            },
            order: None,
            index: Some(doc! { "_id": 1 }),
            limit: slugs.len(),
        };
        let found = self.read_fresh("editions", |mut read, _| async move {
            read.articles(query).await
        });
        found
            .await?
            .into_iter()
            .filter_map(|stored: StoredEdition| stored.into_public().transpose())
            .collect()
    }

    async fn live_revisions(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, u32>> {
        let filter = doc! { "_id": { "$in": encode(&slugs)? } };
        let found = self.read_fresh("live revisions", move |mut read, schema| async move {
            let query = Query {
                filter,
                fields: doc! { "state": 1, "stateRevision": 1 },
                order: None,
                index: schema
                    .has(Migration::ListSummaries)
                    .then(indexes::draft_summaries),
                limit: slugs.len(),
            };
            read.articles::<RevisionRow>(query).await
        });
        let live = found
            .await?
            .into_iter()
            .filter(|row| row.state == State::Published);
        Ok(live.map(|row| (row.slug, row.state_revision)).collect())
    }

    async fn changes(&self, from: Option<u64>, limit: usize) -> Result<Vec<Changed>> {
        crate::published::changes(self, from, limit).await
    }

    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>> {
        self.read_fresh("list", |read, schema| async move {
            lists::list(read, &schema, query).await
        })
        .await
    }

    async fn passed_over(&self, query: ListQuery) -> Result<Vec<Slug>> {
        self.read_fresh("passed over", |read, schema| async move {
            lists::passed_over(read, &schema, query).await
        })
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
        self.read_fresh("terms", move |read, schema| async move {
            lists::terms(read, &schema, kind, locale, from, limit).await
        })
        .await
    }

    async fn namings(&self, terms: Vec<(Term, String)>, limit: usize) -> Result<Vec<Vec<Naming>>> {
        self.read_fresh("namings", move |mut read, schema| async move {
            let mut found = Vec::new();
            for of_term in terms.chunk_by(|(a, _), (b, _)| a == b) {
                let (term, _) = &of_term[0];
                let locales: Vec<_> = of_term.iter().map(|(_, locale)| locale.as_str()).collect();
                found.extend(lists::namings(&mut read, &schema, term, &locales, limit).await?);
            }
            Ok(found)
        })
        .await
    }

    async fn has_editions(&self, locale: &str) -> Result<bool> {
        let locale = locale.to_owned();
        self.read_fresh("has_editions", move |read, schema| async move {
            lists::has_editions(read, &schema, &locale).await
        })
        .await
    }

    async fn locales(&self) -> Result<BTreeSet<String>> {
        self.read_fresh("locales", |read, schema| async move {
            lists::locales(read, &schema).await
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
        self.read_fresh("navigation", |read, schema| async move {
            // Until its indexes are built, no article has a parent.
            if !schema.has(Migration::Structure) {
                return Ok(None);
            }
            tree::navigation(&mut Tree { read, locale }, slug, children_after).await
        })
        .await
    }

    async fn children_of(&self, parents: Vec<Slug>, limit: usize) -> Result<Vec<Slug>> {
        self.read_fresh("children", move |read, schema| async move {
            if schema.has(Migration::Structure) {
                children_of(read, parents, limit).await
            } else {
                Ok(Vec::new())
            }
        })
        .await
    }

    async fn nodes(&self, which: NodeSet, locale: &str, limit: usize) -> Result<Vec<Node>> {
        let locale = locale.to_owned();
        self.read_fresh("nodes", move |read, schema| async move {
            if !schema.has(Migration::Structure) {
                return Ok(Vec::new());
            }
            Tree { read, locale }.nodes(which, limit).await
        })
        .await
    }

    async fn pages(&self, locale: &str, limit: usize) -> Result<Vec<Slug>> {
        let locale = locale.to_owned();
        self.read_fresh("pages", move |read, schema| async move {
            lists::pages(read, &schema, &locale, limit).await
        })
        .await
    }

    async fn lineage(&self, slug: &Slug) -> Result<Lineage> {
        let slug = slug.clone();
        self.read_fresh("lineage", |read, _| async move {
            tree::lineage(
                &mut Tree {
                    read,
                    locale: String::new(),
                },
                slug,
            )
            .await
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
            fields: doc! { "publicId": 1, "live.localeList": 1, "live.at": 1, "live.paths": 1, "live.unlisted": 1 },
            order: Some(doc! { "publicId": 1 }),
            index: None,
            limit,
        };
        let found = self.read_fresh("by public id", move |mut read, schema| async move {
            let index = schema.has(Migration::Structure).then(indexes::sitemap);
            read.articles(Query { index, ..query }).await
        });
        let located = |IdentifiedRow {
                           slug,
                           public_id,
                           live,
                       }| {
            Ok(Located {
                slug,
                public_id,
                locales: locales(&live.locale_list),
                updated: live.at,
                paths: summaries::parse(live.paths)?.unwrap_or_default(),
                is_unlisted: live.unlisted == Some(true),
            })
        };
        found.await?.into_iter().map(located).collect()
    }

    async fn holders(&self, which: Holders) -> Result<Vec<Holder>> {
        self.read_fresh("holders", |read, schema| async move {
            placements::holders(read, &schema, which).await
        })
        .await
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
