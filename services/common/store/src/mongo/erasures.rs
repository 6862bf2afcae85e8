//! Erasures in MongoDB.

use async_trait::async_trait;
use diptych_article::{
    CacheTag, Digest, Precondition, Slug,
    erasure::{Erasure, Plan, Stage},
    transition::Event,
};
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{Mongo, articles, encode, fetch, inserted, list::Named, log::released_by};
use crate::{Articles, Erasures, Result, Written, erasures::rank};

#[derive(Deserialize)]
struct Stored {
    erasure: Erasure,
}

impl Mongo {
    async fn find_erasures(
        &self,
        filter: Document,
        order: Document,
        limit: usize,
    ) -> Result<Vec<Erasure>> {
        let found = self.read("erasures", |db| async move {
            fetch::<Stored>(db.erasures().find(filter).sort(order), limit).await
        });
        Ok(found.await?.into_iter().map(|one| one.erasure).collect())
    }
}

#[async_trait]
impl Erasures for Mongo {
    async fn erasure(&self, id: &Digest) -> Result<Option<Erasure>> {
        let filter = doc! { "_id": id.as_str() };
        Ok(self.find_erasures(filter, doc! {}, 1).await?.pop())
    }

    async fn erasures(&self, below: Option<String>, limit: usize) -> Result<Vec<Erasure>> {
        let filter = doc! { "sortKey": { "$lt": below.unwrap_or("~".into()) } };
        self.find_erasures(filter, doc! { "sortKey": -1 }, limit)
            .await
    }

    async fn open_erasures(&self, limit: usize) -> Result<Vec<Erasure>> {
        let filter = doc! { "stage": { "$lt": rank(Stage::Closed) } };
        self.find_erasures(filter, doc! { "stage": 1 }, limit).await
    }

    async fn put_erasure(&self, erasure: &Erasure) -> Result<()> {
        let stage = rank(erasure.stage);
        let filter = doc! { "_id": erasure.id.as_str(), "stage": { "$lte": stage } };
        let record =
            doc! { "stage": stage, "sortKey": erasure.sort_key(), "erasure": encode(erasure)? };
        self.write("put erasure", |db| async move {
            let erasures = db.erasures();
            inserted(erasures.replace_one(filter, record).upsert(true).await).map(drop)
        })
        .await
    }

    async fn drop_erasure(&self, id: &Digest) -> Result<()> {
        let filter = doc! { "_id": id.as_str(), "stage": rank(Stage::Begun) };
        self.write("drop erasure", |db| async move {
            Ok(db.erasures().delete_one(filter).await.map(drop)?)
        })
        .await
    }

    async fn erase(&self, expected: &Precondition, plan: &Plan) -> Result<Written> {
        let Some(commit) = &plan.commit else {
            return self.save(expected, &plan.next).await;
        };
        self.retire_media(&commit.retired_media).await?;
        let update = articles::commit_update(commit, articles::draft_fields(&plan.next)?)?;
        let filter = articles::unchanged(&plan.next.slug, expected);
        self.swap("erase", filter, update).await
    }

    async fn replace_events(&self, events: Vec<Event>) -> Result<()> {
        for event in events {
            let filter = doc! { "event.id": &event.id };
            let update = doc! { "$set": { "event": encode(&event)? } };
            self.write("replace event", |db| async move {
                Ok(db.events().update_one(filter, update).await?)
            })
            .await?;
        }
        Ok(())
    }

    async fn drop_receipts_of(&self, slug: &Slug) -> Result<()> {
        // An ID is the slug, a space and the key.
        let filter = doc! { "_id": { "$gt": format!("{slug} "), "$lt": format!("{slug}!") } };
        self.write("drop receipts", |db| async move {
            Ok(db.receipts().delete_many(filter).await.map(drop)?)
        })
        .await
    }

    async fn widen_fence(&self) -> Result<()> {
        let update = doc! { "$set": { "tags": [CacheTag::site().as_str()] } };
        self.write("widen fence", |db| async move {
            Ok(db
                .meta()
                .update_one(super::launches::fence(), update)
                .await
                .map(drop)?)
        })
        .await
    }

    async fn drop_media(&self, digest: &Digest) -> Result<()> {
        let filter = doc! { "_id": digest.as_str() };
        self.write("drop media", |db| async move {
            Ok(db.media().delete_one(filter).await.map(drop)?)
        })
        .await
    }

    async fn showing(&self, media: &Digest, limit: usize) -> Result<Vec<Slug>> {
        let filter = doc! { "state": "published", "live.media": media.as_str() };
        let found = self.read("showing", |db| async move {
            let articles = db.articles();
            fetch::<Named>(articles.find(filter).projection(doc! { "_id": 1 }), limit).await
        });
        Ok(found.await?.into_iter().map(|one| one.slug).collect())
    }

    async fn sharing(&self, snapshots: Vec<Digest>, own: &Slug, limit: usize) -> Result<Vec<Slug>> {
        let own = own.clone();
        self.read("sharing", |db| async move {
            let mut slugs = released_by(&db, &snapshots).await?;
            slugs.remove(&own);
            Ok(slugs.into_iter().take(limit).collect())
        })
        .await
    }
}
