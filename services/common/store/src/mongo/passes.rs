//! Passes in MongoDB. A pass is held as JSON text, because a claim's name may hold anything, and a field's may not.

use async_trait::async_trait;
use diptych_article::{Digest, pass::Pass};
use jiff::Timestamp;
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{Mongo, encode, fetch, inserted};
use crate::{PassFilter, Passes, Result, Written};

#[derive(Deserialize)]
struct Stored {
    pass: String,
}

impl Mongo {
    async fn find_passes(&self, filter: Document, limit: usize) -> Result<Vec<Pass>> {
        let found = self.read("passes", |db| async move {
            fetch::<Stored>(db.passes().find(filter).sort(doc! { "sortKey": -1 }), limit).await
        });
        let parse = |stored: &Stored| Ok(serde_json::from_str(&stored.pass)?);
        found.await?.iter().map(parse).collect()
    }

    async fn delete_passes(&self, filter: Document) -> Result<()> {
        self.write("drop passes", |db| async move {
            Ok(db.passes().delete_many(filter).await.map(drop)?)
        })
        .await
    }
}

#[async_trait]
impl Passes for Mongo {
    async fn add_pass(&self, pass: &Pass) -> Result<Written> {
        let record = doc! {
            "_id": pass.id.as_str(),
            "kind": pass.kind.as_str(),
            "actor": pass.actor.id(),
            "sortKey": pass.sort_key(),
            "expires": pass.expires.as_microsecond(),
            "pass": serde_json::to_string(pass)?,
        };
        self.write("add pass", |db| async move {
            inserted(db.passes().insert_one(record).await)
        })
        .await
    }

    async fn pass(&self, id: &Digest) -> Result<Option<Pass>> {
        Ok(self
            .find_passes(doc! { "_id": id.as_str() }, 1)
            .await?
            .pop())
    }

    async fn passes(&self, filter: PassFilter) -> Result<Vec<Pass>> {
        let mut query = doc! {
            "kind": filter.kind.as_str(),
            "sortKey": { "$lt": filter.below.unwrap_or("~".into()) },
            "expires": { "$gt": filter.now.as_microsecond() },
        };
        if let Some(actor_id) = filter.actor_id {
            query.insert("actor", actor_id);
        }
        self.find_passes(query, filter.limit).await
    }

    async fn drop_passes(&self, ids: Vec<Digest>) -> Result<()> {
        self.delete_passes(doc! { "_id": { "$in": encode(&ids)? } })
            .await
    }

    async fn drop_expired_passes(&self, now: Timestamp) -> Result<()> {
        self.delete_passes(doc! { "expires": { "$lte": now.as_microsecond() } })
            .await
    }
}
