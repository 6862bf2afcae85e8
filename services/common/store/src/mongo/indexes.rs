//! The indexes. Building one that exists does nothing.

use mongodb::{
    IndexModel,
    bson::{Document, doc},
    options::IndexOptions,
};

use super::Db;
use crate::Result;

/// Those of format 1 that are still in use.
pub async fn create_base(db: &Db) -> Result<()> {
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
        live(aliases()),
        live(doc! { "live.media": 1 }),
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
    Ok(())
}

pub async fn create_for_schedule_receipts(db: &Db) -> Result<()> {
    db.schedule_receipts()
        .create_index(index(doc! { "at": 1 }))
        .await?;
    Ok(())
}

pub async fn create_for_media(db: &Db) -> Result<()> {
    db.media()
        .create_index(index(doc! { "sortKey": 1 }))
        .await?;
    Ok(())
}

pub async fn create_for_launches(db: &Db) -> Result<()> {
    let launches = [
        index(doc! { "sortKey": 1 }),
        index(doc! { "status": 1, "sortKey": 1 }),
        index(doc! { "launch.members.slug": 1 }),
    ];
    db.launches().create_indexes(launches).await?;
    let erasures = [index(doc! { "sortKey": 1 }), index(doc! { "stage": 1 })];
    db.erasures().create_indexes(erasures).await?;
    Ok(())
}

pub async fn create_for_people(db: &Db) -> Result<()> {
    let waiting = partial(doc! { "unaudited.id": 1 }, super::audit::waiting());
    db.articles().create_index(waiting).await?;
    let mut once = index(doc! { "id": 1 });
    once.options = Some(IndexOptions::builder().unique(true).build());
    let audit = [
        once,
        index(doc! { "loggedAt": 1, "_id": 1 }),
        index(doc! { "actor": 1, "_id": 1 }),
        index(doc! { "entry.slug": 1, "_id": 1 }),
    ];
    db.audit().create_indexes(audit).await?;
    let passes = [
        index(doc! { "kind": 1, "sortKey": 1 }),
        index(doc! { "expires": 1 }),
    ];
    db.passes().create_indexes(passes).await?;
    Ok(())
}

pub fn aliases() -> Document {
    doc! { "live.aliases.key": 1, "_id": 1 }
}

pub fn addresses() -> Document {
    doc! { "placement.addresses.key": 1 }
}

// Each index that has a function below holds every field that its query asks for, so the query reads no document.

pub fn draft_summaries() -> Document {
    doc! {
        "_id": 1,
        "list.exists": 1,
        "state": 1,
        "draftRevision": 1,
        "publishedRevision": 1,
        "stateRevision": 1,
        "draft.topic.slug": 1,
        "schedules.pending": 1,
        "list.summary": 1,
    }
}

pub fn newest() -> Document {
    doc! { "live.locales": 1, "position": -1, "state": 1, "_id": 1, "live.topic": 1, "live.at": 1, "live.summary": 1 }
}

pub fn newest_in_topic() -> Document {
    doc! { "live.locales": 1, "live.topic": 1, "position": -1, "state": 1, "_id": 1, "live.at": 1, "live.summary": 1 }
}

pub fn topic_names() -> Document {
    doc! { "live.locales": 1, "live.topic": 1, "live.at": -1, "state": 1, "_id": 1, "live.names": 1 }
}

pub async fn create_for_summaries(db: &Db) -> Result<()> {
    let indexes = [
        index(draft_summaries()),
        live(newest()),
        live(newest_in_topic()),
        live(topic_names()),
    ];
    db.articles().create_indexes(indexes).await?;
    Ok(())
}

pub fn newest_with_tag() -> Document {
    doc! { "live.tags": 1, "position": -1, "_id": 1, "live.topic": 1, "live.at": 1, "live.summary": 1 }
}

pub fn tag_names() -> Document {
    doc! { "live.tags": 1, "live.at": -1, "_id": 1, "live.tagNames": 1 }
}

pub fn children() -> Document {
    doc! { "placement.parent": 1, "placement.rank": 1, "_id": 1, "placement.order": 1, "live.summary": 1 }
}

pub fn sitemap() -> Document {
    doc! { "publicId": 1, "state": 1, "_id": 1, "live.localeList": 1, "live.at": 1, "live.paths": 1, "live.unlisted": 1 }
}

pub async fn create_for_structure(db: &Db) -> Result<()> {
    let having = |field: &str, keys: Document| partial(keys, doc! { field: { "$exists": true } });
    let indexes = [
        having("live.tags", newest_with_tag()),
        having("live.tags", tag_names()),
        having("placement.parent", children()),
        IndexModel::builder()
            .keys(doc! { "live.parent": 1 })
            .options(IndexOptions::builder().sparse(true).build())
            .build(),
        index(addresses()),
        live(sitemap()),
    ];
    db.articles().create_indexes(indexes).await?;
    Ok(())
}

/// The lists and the sitemap of format 1 used these. A process of that format builds them again when it starts.
pub async fn drop_superseded(db: &Db) -> Result<()> {
    const SUPERSEDED: [&str; 4] = [
        "state_1_publicId_1__id_1_live.localeList_1_live.at_1",
        "live.locales_1_position_-1",
        "live.locales_1_live.topic_1_position_-1",
        "live.locales_1_live.topic_1_live.at_-1",
    ];
    let articles = db.articles();
    for name in articles.list_index_names().await? {
        if SUPERSEDED.contains(&name.as_str()) {
            articles.drop_index(name).await?;
        }
    }
    Ok(())
}

/// An index of published articles only.
fn live(keys: Document) -> IndexModel {
    partial(keys, doc! { "state": "published" })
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
