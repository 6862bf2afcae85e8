//! The format marker and the indexes.

use mongodb::{
    IndexModel,
    bson::{Document, doc},
    options::IndexOptions,
};
use serde::Deserialize;

use super::{Db, decode};
use crate::{FORMAT, Result};

pub(super) async fn check_format(db: &Db) -> Result<()> {
    #[derive(Deserialize)]
    struct Marker {
        version: u32,
    }
    match db.meta().find_one(doc! { "_id": "format" }).await? {
        Some(marker) => crate::check_format(decode::<Marker>(marker)?.version),
        None => Ok(()),
    }
}

/// Safe to run in any number of processes at once.
pub(super) async fn prepare(db: &Db) -> Result<()> {
    let live = |keys| partial(keys, doc! { "state": "published" });
    let articles = [
        index(doc! { "publicId": 1 }),
        index(doc! { "state": 1, "_id": 1 }),
        index(doc! { "draft.topic.slug": 1, "_id": 1 }),
        index(doc! { "list.terms": 1, "_id": 1 }),
        partial(doc! { "changed": 1, "_id": 1 }, doc! { "changed": true }),
        partial(
            doc! { "list.drifted": 1, "_id": 1 },
            doc! { "list.drifted": true },
        ),
        partial(doc! { "_id": 1, "due": 1 }, super::articles::scheduled()),
        partial(doc! { "due": 1 }, super::articles::scheduled()),
        partial(
            doc! { "outbox.at": 1 },
            doc! { "outbox.at": { "$exists": true } },
        ),
        live(doc! { "live.locales": 1, "position": -1 }),
        live(doc! { "live.locales": 1, "live.topic": 1, "position": -1 }),
        live(doc! { "live.locales": 1, "live.topic": 1, "live.at": -1 }),
        live(doc! { "live.aliases.key": 1, "_id": 1 }),
        live(doc! { "live.media": 1 }),
        // Covers the sitemap, which then reads no document.
        live(doc! { "state": 1, "publicId": 1, "_id": 1, "live.localeList": 1, "live.at": 1 }),
    ];
    db.articles().create_indexes(articles).await?;
    let events = [
        IndexModel::builder()
            .keys(doc! { "event.id": 1 })
            .options(IndexOptions::builder().unique(true).build())
            .build(),
        index(doc! { "loggedAt": 1, "_id": 1 }),
        index(doc! { "event.slug": 1, "event.stateRevision": -1 }),
        index(doc! { "event.slug": 1, "event.key": 1 }),
        index(doc! { "event.snapshot": 1 }),
    ];
    db.events().create_indexes(events).await?;
    db.pins().create_index(index(doc! { "at": 1 })).await?;
    db.receipts().create_index(index(doc! { "at": 1 })).await?;
    let marker = doc! { "$max": { "version": FORMAT } };
    db.meta()
        .update_one(doc! { "_id": "format" }, marker)
        .upsert(true)
        .await?;
    Ok(())
}

fn index(keys: Document) -> IndexModel {
    IndexModel::builder().keys(keys).build()
}

fn partial(keys: Document, filter: Document) -> IndexModel {
    let options = IndexOptions::builder()
        .partial_filter_expression(filter)
        .build();
    IndexModel::builder().keys(keys).options(options).build()
}
