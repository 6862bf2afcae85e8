//! Drafts and commits in MongoDB.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{
    Annotations, Article, Digest, Draft, Head, Live, Media, PublicId, Slug, Topic, date,
    save::Save,
    transition::{Commit, Event, Release},
};
use jiff::Timestamp;
use mongodb::{
    bson::{Bson, Document, doc},
    options::ReturnDocument,
};
use serde::Deserialize;

use super::{Mongo, decode, encode, fetch, fields, inserted};
use crate::{ArticleFilter, ArticleSummary, Articles, Result, StoreError};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(rename = "_id")]
    slug: Slug,
    public_id: PublicId,
    #[serde(flatten)]
    head: Head,
    draft: Draft,
    annotations: Vec<(String, String)>,
    first_published_at: Option<Timestamp>,
    live: Option<Live>,
    last: Option<Event>,
    #[serde(default)]
    outbox: Vec<Event>,
}

#[derive(Deserialize)]
struct Summary {
    #[serde(rename = "_id")]
    slug: Slug,
    #[serde(flatten)]
    head: Head,
    topic: Topic,
    titles: BTreeMap<String, String>,
}

/// As pairs, because a user's key may hold anything, and a field name may not.
fn pairs(annotations: &Annotations) -> Result<Bson> {
    encode(&annotations.iter().collect::<Vec<_>>())
}

fn head_fields() -> Document {
    doc! { "state": 1, "draftRevision": 1, "publishedRevision": 1, "stateRevision": 1 }
}

/// `live` holds what the reader's indexes need, and what the next transition does.
fn release_fields(release: &Release, event: &Event) -> Result<Document> {
    let aliases = release.snapshot.aliases().map(|(key, locale)| doc! { "key": key, "locale": locale });
    Ok(doc! {
        "published": encode(&release.snapshot)?,
        "position": &release.position,
        "firstPublishedAt": encode(&release.first_published_at)?,
        "live": {
            "snapshot": release.live.snapshot.as_str(),
            "media": encode(&release.live.media)?,
            "topic": &release.snapshot.topic.slug,
            "at": date::sortable(event.at),
            "locales": &event.locales,
            "localeList": event.locales.join(" "),
            "aliases": aliases.collect::<Vec<_>>(),
        },
    })
}

#[async_trait]
impl Articles for Mongo {
    async fn load(&self, slug: &Slug) -> Result<Option<Article>> {
        let filter = doc! { "_id": slug.as_str() };
        let found = self.read("load", |db| async move {
            Ok(db.articles().find_one(filter).projection(doc! { "published": 0 }).await?)
        });
        let stored: Option<Stored> = found.await?.map(decode).transpose()?;
        Ok(stored.map(|stored| Article {
            slug: stored.slug,
            public_id: stored.public_id,
            head: stored.head,
            draft: stored.draft,
            annotations: stored.annotations.into_iter().collect(),
            first_published_at: stored.first_published_at,
            live: stored.live,
            last: stored.last,
            outbox: stored.outbox,
        }))
    }

    async fn create(&self, article: &Article) -> Result<bool> {
        // A unique index would rule out sharding on the slug. Two creations would have to draw the
        // same 48 bits at the same moment to get past this look.
        let same_id = doc! { "publicId": article.public_id.as_str() };
        let taken = self.read("check id", |db| async move {
            Ok(db.articles().find_one(same_id).projection(doc! { "_id": 1 }).await?)
        });
        if taken.await?.is_some() {
            return Ok(false);
        }
        let mut document = doc! {
            "_id": article.slug.as_str(),
            "publicId": article.public_id.as_str(),
            "draft": encode(&article.draft)?,
            "annotations": pairs(&article.annotations)?,
        };
        document.extend(fields(&article.head)?);
        self.write("create", |db| async move { inserted(db.articles().insert_one(document).await) }).await
    }

    async fn save(&self, slug: &Slug, save: &Save) -> Result<Option<Head>> {
        let filter = doc! { "_id": slug.as_str(), "draftRevision": save.expected_draft_revision };
        let mut set = doc! { "draft": encode(&save.draft)? };
        if let Some(annotations) = &save.annotations {
            set.insert("annotations", pairs(annotations)?);
        }
        self.write("save", |db| async move {
            let articles = db.articles();
            let update =
                articles.find_one_and_update(filter, doc! { "$set": set, "$inc": { "draftRevision": 1 } });
            update
                .return_document(ReturnDocument::After)
                .projection(head_fields())
                .await?
                .map(decode)
                .transpose()
        })
        .await
    }

    async fn commit(&self, Commit { expected, event, release, retired_media }: &Commit) -> Result<bool> {
        // Media is public while a live snapshot has it, and by this mark from then on. The mark is
        // true whether or not the commit goes through.
        if !retired_media.is_empty() {
            let (retired, mark) =
                (doc! { "_id": { "$in": encode(retired_media)? } }, doc! { "$set": { "released": true } });
            let marked = self
                .write("retire media", |db| async move { Ok(db.media().update_many(retired, mark).await?) });
            marked.await.map_err(StoreError::harmless)?;
        }
        let filter = doc! {
            "_id": event.slug.as_str(),
            "draftRevision": expected.draft_revision,
            "publishedRevision": expected.published_revision,
            "stateRevision": expected.state_revision,
        };
        let mut set = doc! {
            "state": event.state().as_str(),
            "publishedRevision": event.published_revision,
            "stateRevision": event.state_revision,
            "last": encode(event)?,
        };
        set.extend(match release {
            Some(release) => release_fields(release, event)?,
            None => doc! { "published": null, "live": null },
        });
        let update = doc! { "$set": set, "$push": { "outbox": encode(event)? } };
        self.write("commit", |db| async move {
            Ok(db
                .articles()
                .find_one_and_update(filter, update)
                .projection(doc! { "_id": 1 })
                .await?
                .is_some())
        })
        .await
    }

    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>> {
        let mut query = doc! { "_id": { "$gt": filter.after.as_ref().map_or("", Slug::as_str) } };
        if let Some(state) = filter.state {
            query.insert("state", state.as_str());
        }
        if let Some(topic) = &filter.topic {
            query.insert("draft.topic.slug", topic.as_str());
        }
        let mut wanted = head_fields();
        wanted.extend(doc! {
            "topic": "$draft.topic",
            "titles": { "$arrayToObject": { "$map": {
                "input": { "$objectToArray": "$draft.editions" },
                "in": { "k": "$$this.k", "v": "$$this.v.title" },
            } } },
        });
        let found = self.read("list articles", |db| async move {
            fetch(db.articles().find(query).sort(doc! { "_id": 1 }).projection(wanted), filter.limit).await
        });
        let summary = |Summary { slug, head, topic, titles }| ArticleSummary { slug, head, topic, titles };
        Ok(found.await?.into_iter().map(summary).collect())
    }

    async fn add_media(&self, media: &Media) -> Result<()> {
        let mut document = doc! { "_id": media.digest.as_str(), "released": false };
        document.extend(fields(media)?);
        self.write("add media", |db| async move { inserted(db.media().insert_one(document).await).map(drop) })
            .await
    }

    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>> {
        let filter = doc! { "_id": { "$in": encode(&digests)? } };
        self.read("media", |db| async move { fetch(db.media().find(filter), digests.len()).await }).await
    }

    async fn live_locales(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, Vec<String>>> {
        #[derive(Deserialize)]
        struct Found {
            #[serde(rename = "_id")]
            slug: Slug,
            locales: Vec<String>,
        }
        let filter = doc! { "_id": { "$in": encode(&slugs)? }, "state": "published" };
        let found = self.read("live locales", |db| async move {
            fetch(db.articles().find(filter).projection(doc! { "locales": "$live.locales" }), slugs.len())
                .await
        });
        Ok(found.await?.into_iter().map(|Found { slug, locales }| (slug, locales)).collect())
    }
}
