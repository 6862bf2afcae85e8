//! Drafts and commits in MongoDB.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use diptych_article::{
    Annotations, Article, Digest, Draft, Editing, Head, Live, Media, PublicId, Slug, Topic, date,
    schedule::{Schedule, Schedules},
    transition::{Commit, Event, LiveSnapshot},
};
use jiff::Timestamp;
use mongodb::{
    bson::{Bson, Document, doc},
    options::ReturnDocument,
};
use serde::Deserialize;

use super::{Mongo, decode, encode, fetch, fields, inserted};
use crate::{ArticleFilter, ArticleSummary, Articles, ListFilter, Result, StoreError};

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
    editing: Editing,
    schedules: Schedules,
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
    stale: BTreeSet<String>,
    schedule: Option<Schedule>,
}

#[derive(Deserialize)]
struct Named {
    #[serde(rename = "_id")]
    slug: Slug,
}

/// As pairs, because a user's key may hold anything, and a field name may not.
fn pairs(annotations: &Annotations) -> Result<Bson> {
    encode(&annotations.iter().collect::<Vec<_>>())
}

/// What a save writes. `list` holds what the indexes of the editors' list need.
fn draft_fields(article: &Article) -> Result<Document> {
    Ok(doc! {
        "draftRevision": article.head.draft_revision,
        "draft": encode(&article.draft)?,
        "annotations": pairs(&article.annotations)?,
        "editing": encode(&article.editing)?,
        "list": { "exists": article.exists(), "drifted": !article.editing.stale.is_empty(), "terms": encode(&article.title_terms())? },
    })
}

fn schedule_fields(schedules: &Schedules) -> Result<Document> {
    let due = schedules
        .pending
        .as_ref()
        .map(|pending| pending.request.at.as_microsecond());
    Ok(doc! { "schedules": encode(schedules)?, "due": due })
}

/// Matches the articles that have a pending schedule.
pub(super) fn scheduled() -> Document {
    doc! { "due": { "$gt": 0 } }
}

fn at_head(slug: &Slug, head: &Head) -> Document {
    doc! {
        "_id": slug.as_str(),
        "draftRevision": head.draft_revision,
        "publishedRevision": head.published_revision,
        "stateRevision": head.state_revision,
    }
}

fn head_fields() -> Document {
    doc! { "state": 1, "draftRevision": 1, "publishedRevision": 1, "stateRevision": 1 }
}

/// `live` holds what the reader's indexes need, and what the next transition does.
pub(super) fn release_fields(release: &LiveSnapshot, event: &Event) -> Result<Document> {
    let aliases = release
        .snapshot
        .aliases()
        .map(|(key, locale)| doc! { "key": key, "locale": locale });
    Ok(doc! {
        "published": encode(&release.snapshot)?,
        "position": &release.sort_key,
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
            Ok(db
                .articles()
                .find_one(filter)
                .projection(doc! { "published": 0 })
                .await?)
        });
        let stored: Option<Stored> = found.await?.map(decode).transpose()?;
        Ok(stored.map(|stored| Article {
            slug: stored.slug,
            public_id: stored.public_id,
            head: stored.head,
            draft: stored.draft,
            annotations: stored.annotations.into_iter().collect(),
            editing: stored.editing,
            schedules: stored.schedules,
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
            Ok(db
                .articles()
                .find_one(same_id)
                .projection(doc! { "_id": 1 })
                .await?)
        });
        if taken.await?.is_some() {
            return Ok(false);
        }
        let changed = article.head.draft_revision != article.head.published_revision;
        let mut document = doc! { "_id": article.slug.as_str(), "publicId": article.public_id.as_str(), "changed": changed };
        document.extend(
            [
                fields(&article.head)?,
                draft_fields(article)?,
                schedule_fields(&article.schedules)?,
            ]
            .into_iter()
            .flatten(),
        );
        self.write("create", |db| async move {
            inserted(db.articles().insert_one(document).await)
        })
        .await
    }

    async fn save(&self, expected_draft_revision: u32, next: &Article) -> Result<Option<Head>> {
        let mut filter =
            doc! { "_id": next.slug.as_str(), "draftRevision": expected_draft_revision };
        let mut set = draft_fields(next)?;
        if next.head.draft_revision != expected_draft_revision {
            set.insert("changed", true);
        }
        if !next.exists() {
            filter.extend(doc! { "stateRevision": 0, "schedules.version": next.schedules.version });
            set.extend(doc! { "schedules.pending": null, "due": null });
        }
        self.write("save", |db| async move {
            let articles = db.articles();
            let update = articles.find_one_and_update(filter, doc! { "$set": set });
            update
                .return_document(ReturnDocument::After)
                .projection(head_fields())
                .await?
                .map(decode)
                .transpose()
        })
        .await
    }

    async fn commit(
        &self,
        Commit {
            expected,
            event,
            release,
            retired_media,
        }: &Commit,
    ) -> Result<bool> {
        // Media is public while a live snapshot has it, and by this mark from then on. The mark is
        // true whether or not the commit goes through.
        if !retired_media.is_empty() {
            let retired = doc! { "_id": { "$in": encode(retired_media)? } };
            let mark = doc! { "$set": { "released": true } };
            let marked = self.write("retire media", |db| async move {
                Ok(db.media().update_many(retired, mark).await?)
            });
            marked.await.map_err(StoreError::into_unavailable)?;
        }
        let mut filter = at_head(&event.slug, expected);
        if let Some(schedule) = event.command.schedule() {
            filter.insert("schedules.pending.id", schedule);
        }
        let mut set = doc! {
            "state": event.state().as_str(),
            "publishedRevision": event.published_revision,
            "stateRevision": event.state_revision,
            "last": encode(event)?,
            "changed": event.published_revision != expected.draft_revision,
            "schedules.pending": null,
            "due": null,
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

    async fn set_schedules(
        &self,
        slug: &Slug,
        expected: Head,
        schedules: &Schedules,
    ) -> Result<bool> {
        let mut filter = at_head(slug, &expected);
        let update = doc! { "$set": schedule_fields(schedules)? };
        filter.insert("schedules.version", schedules.version.saturating_sub(1));
        self.write("set schedules", |db| async move {
            Ok(db
                .articles()
                .update_one(filter, update)
                .await?
                .matched_count
                == 1)
        })
        .await
    }

    async fn due(&self, time: Timestamp, limit: usize) -> Result<Vec<Slug>> {
        let filter = doc! { "due": { "$gt": 0, "$lte": time.as_microsecond() } };
        let found = self.read("due", |db| async move {
            fetch(
                db.articles()
                    .find(filter)
                    .sort(doc! { "due": 1 })
                    .projection(doc! { "_id": 1 }),
                limit,
            )
            .await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|Named { slug }| slug)
            .collect())
    }

    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>> {
        let mut query = doc! { "_id": { "$gt": filter.after.as_ref().map_or("", Slug::as_str) }, "list.exists": true };
        query.extend(match filter.only {
            Some(ListFilter::Changed) => doc! { "changed": true },
            Some(ListFilter::Drifted) => doc! { "list.drifted": true },
            Some(ListFilter::Scheduled) => scheduled(),
            None => doc! {},
        });
        if !filter.terms.is_empty() {
            query.insert("list.terms", doc! { "$all": &filter.terms });
        }
        if let Some(state) = filter.state {
            query.insert("state", state.as_str());
        }
        if let Some(topic) = &filter.topic {
            query.insert("draft.topic.slug", topic.as_str());
        }
        let mut wanted = head_fields();
        wanted.extend(doc! {
            "topic": "$draft.topic",
            "stale": "$editing.stale",
            "schedule": "$schedules.pending",
            "titles": { "$arrayToObject": { "$map": {
                "input": { "$objectToArray": "$draft.editions" },
                "in": { "k": "$$this.k", "v": "$$this.v.title" },
            } } },
        });
        let found = self.read("list articles", |db| async move {
            fetch(
                db.articles()
                    .find(query)
                    .sort(doc! { "_id": 1 })
                    .projection(wanted),
                filter.limit,
            )
            .await
        });
        let summary = |Summary {
                           slug,
                           head,
                           topic,
                           titles,
                           stale,
                           schedule,
                       }| ArticleSummary {
            slug,
            head,
            topic,
            titles,
            stale,
            schedule,
        };
        Ok(found.await?.into_iter().map(summary).collect())
    }

    async fn add_media(&self, media: &Media) -> Result<()> {
        let mut document = doc! { "_id": media.digest.as_str(), "released": false };
        document.extend(fields(media)?);
        self.write("add media", |db| async move {
            inserted(db.media().insert_one(document).await).map(drop)
        })
        .await
    }

    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>> {
        let filter = doc! { "_id": { "$in": encode(&digests)? } };
        self.read("media", |db| async move {
            fetch(db.media().find(filter), digests.len()).await
        })
        .await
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
            fetch(
                db.articles()
                    .find(filter)
                    .projection(doc! { "locales": "$live.locales" }),
                slugs.len(),
            )
            .await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|Found { slug, locales }| (slug, locales))
            .collect())
    }
}
