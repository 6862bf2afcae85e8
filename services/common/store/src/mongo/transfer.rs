//! Backup and restore in MongoDB.

use async_trait::async_trait;
use diptych_article::{Article, Digest, Media, Slug, transition::LiveSnapshot};
use mongodb::bson::doc;
use serde::Deserialize;

use super::{Mongo, articles::live_fields, encode, fetch, fields, log::entry_document, placements};
use crate::{Entry, Result, Transfer};

#[derive(Deserialize)]
struct Placed<T> {
    #[serde(rename = "_id")]
    id: T,
    #[serde(rename = "position")]
    sort_key: Option<String>,
}

#[async_trait]
impl Transfer for Mongo {
    async fn slugs(&self, after: &str, limit: usize) -> Result<Vec<(Slug, Option<String>)>> {
        let filter = doc! { "_id": { "$gt": after } };
        let found = self.read("slugs", |db| async move {
            fetch(
                db.articles()
                    .find(filter)
                    .sort(doc! { "_id": 1 })
                    .projection(doc! { "position": 1 }),
                limit,
            )
            .await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|Placed { id, sort_key }| (id, sort_key))
            .collect())
    }

    async fn all_media(&self, after: &str, limit: usize) -> Result<Vec<Media>> {
        let filter = doc! { "_id": { "$gt": after } };
        self.read("all media", |db| async move {
            fetch(db.media().find(filter).sort(doc! { "_id": 1 }), limit).await
        })
        .await
    }

    async fn consumer_names(&self) -> Result<Vec<String>> {
        let found = self.read("consumers", |db| async move {
            fetch(
                db.consumers().find(doc! {}).projection(doc! { "_id": 1 }),
                usize::from(u16::MAX),
            )
            .await
        });
        Ok(found
            .await?
            .into_iter()
            .map(|Placed { id, .. }| id)
            .collect())
    }

    async fn put_published(
        &self,
        article: &Article,
        sort_key: Option<String>,
        live_snapshot: Option<LiveSnapshot>,
    ) -> Result<()> {
        let mut set = doc! { "last": encode(&article.last)?, "firstPublishedAt": encode(&article.first_published_at)? };
        set.insert(
            "placement",
            placements::document(&article.slug, &article.placement)?,
        );
        set.extend(sort_key.map(|sort_key| ("position".into(), sort_key.into())));
        if let Some((live_snapshot, last)) = live_snapshot.zip(article.last.as_ref()) {
            set.extend(live_fields(&live_snapshot, last)?);
        }
        let filter = doc! { "_id": article.slug.as_str() };
        self.write("put published", |db| async move {
            Ok(db
                .articles()
                .update_one(filter, doc! { "$set": set })
                .await
                .map(drop)?)
        })
        .await
    }

    async fn restore_lock(&self) -> Result<Option<String>> {
        let store = self.clone();
        let query = async move |_| {
            let holder = store.read("restore lock", |db| async move {
                let lock = db.meta().find_one(doc! { "_id": "restore" }).await?;
                Ok(lock.and_then(|lock| lock.get_str("backup").ok().map(Into::into)))
            });
            holder.await
        };
        let holder = self.shared().restore_lock.ask(vec![()], query).await?;
        Ok(Option::clone(&holder))
    }

    async fn set_restore_lock(&self, backup_id: Option<String>) -> Result<()> {
        let update = doc! { "$set": { "backup": backup_id } };
        self.write("set restore lock", |db| async move {
            db.meta()
                .update_one(doc! { "_id": "restore" }, update)
                .upsert(true)
                .await?;
            Ok(())
        })
        .await
    }

    async fn release_media(&self, digest: &Digest) -> Result<()> {
        let filter = doc! { "_id": digest.as_str() };
        let mark = doc! { "$set": { "released": true } };
        self.write("release media", |db| async move {
            Ok(db.media().update_one(filter, mark).await.map(drop)?)
        })
        .await
    }

    async fn put_entries(&self, entries: Vec<Entry>) -> Result<()> {
        let documents = entries
            .iter()
            .map(|entry| {
                Ok(entry_document(
                    entry.position,
                    entry.logged_at,
                    fields(&entry.event)?,
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        self.write("put entries", |db| async move {
            Ok(db.events().insert_many(documents).await.map(drop)?)
        })
        .await
    }
}
