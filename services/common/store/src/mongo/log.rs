//! The log in MongoDB, and the relay that fills it from the articles' outboxes.
//!
//! An entry's `_id` is its position, and is always one above an entry that its writer has seen. Two
//! relays that want the same position, or log the same event, meet on a unique index. So the log has no
//! gaps and no repeats, and no relay needs a lease.

use std::collections::{BTreeSet, HashSet};

use async_trait::async_trait;
use diptych_article::{
    Digest, IdempotencyKey, Slug,
    schedule::Schedule,
    transition::{Event, Receipt},
};
use jiff::Timestamp;
use mongodb::{
    Collection,
    bson::{self, Bson, Document, doc},
};
use serde::Deserialize;

use super::{
    Db, Mongo, decode, encode, fetch, fields, inserted,
    positions::append_behind_others,
    take_along::{self, Turn, before_any_transition},
    updated,
};
use crate::{Entry, Log, Progress, RELAYED_ARTICLES, Result, StoreError, Written, signed, time};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(rename = "_id")]
    position: u64,
    logged_at: i64,
    event: Event,
}

/// The relay moves an event as it is stored, so one of a later release stays whole.
#[derive(Deserialize)]
struct Outbox {
    #[serde(rename = "_id")]
    slug: String,
    outbox: Vec<Document>,
    #[serde(default)]
    unaudited: Vec<Document>,
}

#[derive(Deserialize)]
struct Positioned {
    #[serde(rename = "_id")]
    position: u64,
}

fn event_id(event: &Document) -> Result<&str> {
    event.get_str("id").map_err(StoreError::corrupt)
}

/// Matches the articles that have events to relay.
fn unrelayed() -> Document {
    doc! { "outbox.at": { "$gt": "" } }
}

/// One of the two places that an event may be in.
struct Place {
    collection: Collection<Document>,
    filter: Document,
    slug_field: &'static str,
}

/// Where to look for the events whose field meets a condition. The outboxes come first: the other order would miss an
/// event that is being moved.
fn places(db: &Db, field: &str, condition: Bson) -> [Place; 2] {
    let mut waiting = unrelayed();
    waiting.insert(format!("outbox.{field}"), &condition);
    let outboxes = Place {
        collection: db.articles(),
        filter: waiting,
        slug_field: "_id",
    };
    let log = Place {
        collection: db.events(),
        filter: doc! { format!("event.{field}"): condition },
        slug_field: "event.slug",
    };
    [outboxes, log]
}

/// Whether any event, relayed or not, has this value in this field.
pub(super) async fn has_event(db: &Db, field: &str, value: &str) -> Result<bool> {
    for place in places(db, field, value.into()) {
        let query = place.collection.find_one(place.filter);
        if query.projection(doc! { "_id": 1 }).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The articles that have a transition, relayed or not, which points to one of these snapshots.
pub(super) async fn released_by(db: &Db, snapshots: &[Digest]) -> Result<BTreeSet<Slug>> {
    let one_of = doc! { "$in": encode(&snapshots)? };
    let mut slugs = Vec::new();
    for place in places(db, "snapshot", one_of.into()) {
        let query = place.collection.distinct(place.slug_field, place.filter);
        slugs.extend(query.await?);
    }
    slugs
        .into_iter()
        .map(|slug| bson::deserialize_from_bson(slug).map_err(StoreError::corrupt))
        .collect()
}

async fn last(db: &Db, filter: Document, order: Document) -> Result<u64> {
    let found: Option<Positioned> = db
        .events()
        .find_one(filter)
        .sort(order)
        .await?
        .map(decode)
        .transpose()?;
    Ok(found.map_or(0, |entry| entry.position))
}

pub(super) fn entry_document(position: u64, logged_at: Timestamp, event: Document) -> Document {
    doc! { "_id": signed(position), "loggedAt": logged_at.as_microsecond(), "event": event }
}

/// A conflict if another relay got in between. Those that went in before that stay, in order.
async fn try_to_append(db: &Db, events: &[Document], ids: &[&str]) -> Result<Written> {
    let log = db.events();
    let logged: Vec<Document> =
        fetch(log.find(doc! { "event.id": { "$in": ids } }), ids.len()).await?;
    let logged: HashSet<_> = logged
        .iter()
        .filter_map(|entry| event_id(entry.get_document("event").ok()?).ok())
        .collect();
    let head = last(db, doc! {}, doc! { "_id": -1 }).await?;
    let now = Timestamp::now();
    let unlogged = events
        .iter()
        .zip(ids)
        .filter(|(_, id)| !logged.contains(*id));
    let new: Vec<_> = unlogged
        .zip(head + 1..)
        .map(|((event, _), position)| entry_document(position, now, event.clone()))
        .collect();
    if new.is_empty() {
        Ok(Written::Applied)
    } else {
        inserted(log.insert_many(new).ordered(true).await)
    }
}

fn receipt_id(slug: &Slug, key: &IdempotencyKey) -> String {
    format!("{slug} {key}")
}

#[async_trait]
impl Log for Mongo {
    async fn relay(&self) -> Result<usize> {
        let turn = Turn::take(self);
        let mut fields = doc! { "outbox": 1 };
        if turn.is_some() {
            fields.insert("unaudited", 1);
        }
        self.write("relay", |db| async move {
            let articles = db.articles();
            let find = articles.find(unrelayed()).projection(fields);
            let waiting: Vec<Outbox> = fetch(find, RELAYED_ARTICLES).await?;
            let turn = turn.filter(|_| waiting.len() >= take_along::FEWEST_ARTICLES);
            let mut slugs = Vec::new();
            let mut events = Vec::new();
            let mut entries = Vec::new();
            for article in waiting {
                if turn.is_some() {
                    entries.extend(before_any_transition(article.unaudited, &article.outbox));
                }
                slugs.push(article.slug);
                events.extend(article.outbox);
            }
            if events.is_empty() {
                return Ok(0);
            }
            let ids = events.iter().map(event_id).collect::<Result<Vec<_>>>()?;
            append_behind_others("the log", || try_to_append(&db, &events, &ids)).await?;
            // Only what is in the log leaves an outbox.
            let mut pull = doc! { "outbox": { "id": { "$in": ids } } };
            if let Some(turn) = turn {
                pull.extend(turn.append(db, entries).await);
            }
            let relayed = doc! { "_id": { "$in": slugs } };
            articles
                .update_many(relayed, doc! { "$pull": pull })
                .await?;
            Ok(events.len())
        })
        .await
    }

    async fn head(&self) -> Result<u64> {
        self.read("log head", |db| async move {
            last(&db, doc! {}, doc! { "_id": -1 }).await
        })
        .await
    }

    async fn position_at(&self, time: Timestamp) -> Result<u64> {
        let filter = doc! { "loggedAt": { "$lt": time.as_microsecond() } };
        self.read("log position", |db| async move {
            last(&db, filter, doc! { "loggedAt": -1, "_id": -1 }).await
        })
        .await
    }

    async fn entries(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        let filter = doc! { "_id": { "$gt": signed(after) } };
        let found = self.read("log entries", |db| async move {
            fetch(db.events().find(filter).sort(doc! { "_id": 1 }), limit).await
        });
        let entry = |Stored {
                         position,
                         logged_at,
                         event,
                     }| Entry {
            position,
            logged_at: time(logged_at),
            event,
        };
        Ok(found.await?.into_iter().map(entry).collect())
    }

    async fn history(&self, slug: &Slug, below: u32, limit: usize) -> Result<Vec<Event>> {
        let filter = doc! { "event.slug": slug.as_str(), "event.stateRevision": { "$lt": i64::from(below) } };
        let order = doc! { "event.stateRevision": -1 };
        let found: Vec<Stored> = self
            .read("history", |db| async move {
                fetch(db.events().find(filter).sort(order), limit).await
            })
            .await?;
        Ok(found.into_iter().map(|entry| entry.event).collect())
    }

    async fn position_of(&self, slug: &Slug, state_revision: u32) -> Result<Option<u64>> {
        let filter =
            doc! { "event.slug": slug.as_str(), "event.stateRevision": i64::from(state_revision) };
        let position = self
            .read("position of", |db| async move {
                last(&db, filter, doc! {}).await
            })
            .await?;
        Ok((position > 0).then_some(position))
    }

    async fn receipt(&self, slug: &Slug, key: &IdempotencyKey) -> Result<Option<Receipt>> {
        let logged = doc! { "event.slug": slug.as_str(), "event.key": key.as_str() };
        let added = doc! { "_id": receipt_id(slug, key) };
        self.read("receipt", |db| async move {
            match db.events().find_one(logged).await? {
                Some(entry) => Ok(Some(decode::<Stored>(entry)?.event.into())),
                None => db.receipts().find_one(added).await?.map(decode).transpose(),
            }
        })
        .await
    }

    async fn add_receipt(&self, key: &IdempotencyKey, receipt: &Receipt) -> Result<()> {
        let mut document = doc! { "_id": receipt_id(&receipt.event.slug, key), "at": Timestamp::now().as_microsecond() };
        document.extend(fields(receipt)?);
        self.write("add receipt", |db| async move {
            inserted(db.receipts().insert_one(document).await).map(drop)
        })
        .await
    }

    async fn add_schedule_receipt(
        &self,
        slug: &Slug,
        key: &IdempotencyKey,
        schedule: &Schedule,
    ) -> Result<()> {
        let mut document =
            doc! { "_id": receipt_id(slug, key), "at": Timestamp::now().as_microsecond() };
        document.extend(fields(schedule)?);
        self.write("add schedule receipt", |db| async move {
            inserted(db.schedule_receipts().insert_one(document).await).map(drop)
        })
        .await
    }

    async fn schedule_receipt(
        &self,
        slug: &Slug,
        key: &IdempotencyKey,
    ) -> Result<Option<Schedule>> {
        let filter = doc! { "_id": receipt_id(slug, key) };
        self.read("schedule receipt", |db| async move {
            db.schedule_receipts()
                .find_one(filter)
                .await?
                .map(decode)
                .transpose()
        })
        .await
    }

    async fn drop_receipts(&self, added_before: Timestamp) -> Result<()> {
        let filter = doc! { "at": { "$lt": added_before.as_microsecond() } };
        self.write("drop receipts", |db| async move {
            db.schedule_receipts().delete_many(filter.clone()).await?;
            Ok(db.receipts().delete_many(filter).await.map(drop)?)
        })
        .await
    }

    async fn progress(&self, consumer: &str) -> Result<Option<Progress>> {
        let filter = doc! { "_id": consumer };
        self.read("progress", |db| async move {
            db.consumers()
                .find_one(filter)
                .await?
                .map(decode)
                .transpose()
        })
        .await
    }

    async fn set_progress(&self, consumer: &str, progress: &Progress) -> Result<Written> {
        let mut document = fields(progress)?;
        let earlier = signed(progress.version) - 1;
        document.insert("_id", consumer);
        let filter = doc! { "_id": consumer, "version": earlier };
        self.write("set progress", |db| async move {
            match earlier {
                0 => inserted(db.consumers().insert_one(document).await),
                _ => Ok(updated(db.consumers().replace_one(filter, document).await?)),
            }
        })
        .await
    }
}
