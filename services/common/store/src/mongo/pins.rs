//! Pins in MongoDB.

use async_trait::async_trait;
use diptych_article::{Digest, launch::Status};
use jiff::Timestamp;
use mongodb::bson::{Document, doc};
use serde::Deserialize;

use super::{Mongo, fetch, inserted, log::has_event, updated};
use crate::{Owner, Pin, Pins, Result, Written, time};

#[derive(Deserialize)]
struct Stored {
    #[serde(rename = "_id")]
    snapshot: Digest,
    at: i64,
    condemned: bool,
}

/// A pin keeps this many of its last owners. Only articles with the very same text share one.
const MAX_OWNERS: i32 = 16;

/// Text that sorts an article's generations in order.
fn owner_text(owner: &Owner) -> String {
    format!("{} {:010}", owner.slug, owner.generation)
}

fn unchanged(pin: &Pin) -> Document {
    doc! { "_id": pin.snapshot.as_str(), "at": pin.at.as_microsecond() }
}

impl Mongo {
    async fn condemn_where(&self, filter: Document, at: Timestamp) -> Result<Written> {
        let update = doc! { "$set": { "at": at.as_microsecond(), "condemned": true } };
        self.write("condemn", |db| async move {
            Ok(updated(db.pins().update_one(filter, update).await?))
        })
        .await
    }
}

#[async_trait]
impl Pins for Mongo {
    async fn pin(&self, snapshot: &Digest, at: Timestamp, owner: Option<Owner>) -> Result<Written> {
        let filter = doc! { "_id": snapshot.as_str(), "condemned": false };
        let owners = Vec::from_iter(owner.iter().map(owner_text));
        let mut first = filter.clone();
        first.extend(doc! { "at": at.as_microsecond(), "owners": &owners });
        let is_new = self.shared().pins.insert(self, vec![first]).await?;
        if is_new.is_applied() {
            return Ok(Written::Applied);
        }
        let update = doc! {
            "$max": { "at": at.as_microsecond() },
            "$push": { "owners": { "$each": owners, "$slice": -MAX_OWNERS } },
        };
        self.write("pin", |db| async move {
            // The insert also fails when a twin's got there first, and then the update finds that one.
            let pins = db.pins();
            let upsert = pins.update_one(filter.clone(), update.clone()).upsert(true);
            match inserted(upsert.await)? {
                Written::Applied => Ok(Written::Applied),
                Written::Conflict => Ok(updated(pins.update_one(filter, update).await?)),
            }
        })
        .await
    }

    async fn disown(&self, current: &Owner) -> Result<()> {
        let earlier = doc! { "$gt": format!("{} ", current.slug), "$lt": owner_text(current) };
        let filter = doc! { "owners": { "$elemMatch": &earlier } };
        let update = doc! { "$pull": { "owners": earlier } };
        self.write("disown", |db| async move {
            Ok(db.pins().update_many(filter, update).await.map(drop)?)
        })
        .await
    }

    async fn ownerless(&self, after: &str, limit: usize) -> Result<Vec<Digest>> {
        let filter = doc! { "_id": { "$gt": after }, "owners.0": { "$exists": false } };
        let found = self.read("ownerless", |db| async move {
            fetch::<Stored>(db.pins().find(filter).sort(doc! { "_id": 1 }), limit).await
        });
        Ok(found.await?.into_iter().map(|pin| pin.snapshot).collect())
    }

    async fn condemn_ownerless(&self, snapshot: &Digest, at: Timestamp) -> Result<Written> {
        let filter = doc! { "_id": snapshot.as_str(), "owners.0": { "$exists": false } };
        self.condemn_where(filter, at).await
    }

    async fn pins(&self, before: Timestamp, limit: usize) -> Result<Vec<Pin>> {
        let filter = doc! { "at": { "$lt": before.as_microsecond() } };
        let found = self.read("pins", |db| async move {
            fetch(db.pins().find(filter).sort(doc! { "at": 1 }), limit).await
        });
        Ok(found
            .await?
            .into_iter()
            .map(
                |Stored {
                     snapshot,
                     at,
                     condemned,
                 }| Pin {
                    snapshot,
                    at: time(at),
                    condemned,
                },
            )
            .collect())
    }

    async fn is_scheduled(&self, snapshot: &Digest) -> Result<bool> {
        let mut filter = super::articles::scheduled();
        filter.insert("schedules.pending.snapshot", snapshot.as_str());
        let in_launch = doc! {
            "status": Status::Scheduled.as_str(),
            "launch.members.snapshot": snapshot.as_str(),
        };
        self.read("is scheduled", |db| async move {
            let id = doc! { "_id": 1 };
            let articles = db.articles();
            let launches = db.launches();
            Ok(articles
                .find_one(filter)
                .projection(id.clone())
                .await?
                .is_some()
                || launches.find_one(in_launch).projection(id).await?.is_some())
        })
        .await
    }

    async fn is_released(&self, snapshot: &Digest) -> Result<bool> {
        let snapshot = snapshot.clone();
        self.read("is released", |db| async move {
            has_event(&db, "snapshot", snapshot.as_str()).await
        })
        .await
    }

    async fn condemn(&self, pin: &Pin, at: Timestamp) -> Result<Written> {
        self.condemn_where(unchanged(pin), at).await
    }

    async fn unpin(&self, pin: &Pin) -> Result<()> {
        let filter = unchanged(pin);
        self.write("unpin", |db| async move {
            Ok(db.pins().delete_one(filter).await.map(drop)?)
        })
        .await
    }
}
