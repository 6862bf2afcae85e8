//! The audit trail in MongoDB.

use std::collections::HashSet;

use async_trait::async_trait;
use diptych_article::{Article, Slug, audit::AuditEntry};
use jiff::Timestamp;
use mongodb::bson::{Bson, Document, doc};
use serde::Deserialize;

use super::{Db, Mongo, decode, encode, fetch, inserted, positions::append_behind_others};
use crate::{Audit, AuditFilter, Audited, Migration, Result, StoreError, Written, signed, time};

/// An article keeps this many of its latest entries while no draft service gathers them.
const MAX_WAITING: i32 = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(rename = "_id")]
    position: u64,
    id: String,
    logged_at: i64,
    entry: AuditEntry,
}

#[derive(Deserialize)]
pub(super) struct Waiting {
    pub entry: AuditEntry,
}

#[derive(Deserialize)]
struct WithWaiting {
    unaudited: Vec<Waiting>,
}

#[derive(Deserialize)]
struct Settled {
    position: u64,
}

/// Matches the articles in which entries wait.
pub(super) fn waiting() -> Document {
    doc! { "unaudited.id": { "$exists": true } }
}

/// What waits in the article after its write.
pub(super) fn to_wait(article: &Article) -> Result<Vec<Bson>> {
    let one = |entry: &AuditEntry| Ok(doc! { "id": entry.id(), "entry": encode(entry)? }.into());
    article.unaudited.iter().map(one).collect()
}

/// The update that sets these fields, and leaves the write's entry in the article.
pub(super) fn audited_update(set: Document, next: &Article) -> Result<Document> {
    let entries = doc! { "$each": to_wait(next)?, "$slice": -MAX_WAITING };
    Ok(doc! { "$set": set, "$push": { "unaudited": entries } })
}

async fn find(db: &Db, filter: Document, order: Document, limit: usize) -> Result<Vec<Stored>> {
    fetch(db.audit().find(filter).sort(order), limit).await
}

async fn last(db: &Db, filter: Document, order: Document) -> Result<u64> {
    let found = find(db, filter, order, 1).await?.pop();
    Ok(found.map_or(0, |stored| stored.position))
}

/// A conflict may leave the first few appended.
pub(super) async fn try_to_append(db: &Db, entries: &[AuditEntry]) -> Result<Written> {
    let ids = Vec::from_iter(entries.iter().map(AuditEntry::id));
    let present = find(db, doc! { "id": { "$in": &ids } }, doc! {}, ids.len()).await?;
    let mut known: HashSet<_> = present.into_iter().map(|stored| stored.id).collect();
    let mut position = last(db, doc! {}, doc! { "_id": -1 }).await?;
    let mut records = Vec::new();
    for (id, entry) in ids.into_iter().zip(entries) {
        if known.insert(id.clone()) {
            position += 1;
            records.push(doc! {
                "_id": signed(position),
                "id": id,
                "loggedAt": Timestamp::now().as_microsecond(),
                "actor": entry.actor.id(),
                "entry": encode(entry)?,
            });
        }
    }
    if records.is_empty() {
        return Ok(Written::Applied);
    }
    inserted(db.audit().insert_many(records).await)
}

/// What to `$pull` from the articles.
pub(super) fn pull(appended: &[AuditEntry]) -> Document {
    let ids = Vec::from_iter(appended.iter().map(AuditEntry::id));
    doc! { "unaudited": { "id": { "$in": ids } } }
}

impl Mongo {
    /// Until then nothing keeps an entry from being appended twice, or finds those that wait without a scan.
    async fn require_audit_indexes(&self) -> Result<()> {
        let schema = self.schema.clone();
        let status = self.read("check format", |db| async move { schema.recent(&db).await });
        let status = status.await?;
        if status.format == 0 || status.has(Migration::People) {
            return Ok(());
        }
        Err(StoreError::unavailable(
            "the audit trail's indexes are being built",
        ))
    }

    async fn find_audited(
        &self,
        filter: Document,
        order: i32,
        limit: usize,
    ) -> Result<Vec<Audited>> {
        let found = self.read("audit", |db| async move {
            find(&db, filter, doc! { "_id": order }, limit).await
        });
        let audited = |stored: Stored| Audited {
            position: stored.position,
            logged_at: time(stored.logged_at),
            entry: stored.entry,
        };
        Ok(found.await?.into_iter().map(audited).collect())
    }
}

#[async_trait]
impl Audit for Mongo {
    async fn append(&self, entries: Vec<AuditEntry>) -> Result<()> {
        self.require_audit_indexes().await?;
        self.write("audit", |db| async move {
            append_behind_others("the audit trail", || try_to_append(&db, &entries)).await
        })
        .await
    }

    async fn audit_head(&self) -> Result<u64> {
        self.read("audit position", |db| async move {
            last(&db, doc! {}, doc! { "_id": -1 }).await
        })
        .await
    }

    async fn audit_position_at(&self, time: Timestamp) -> Result<u64> {
        let filter = doc! { "loggedAt": { "$lt": time.as_microsecond() } };
        self.read("audit position", |db| async move {
            last(&db, filter, doc! { "loggedAt": -1, "_id": -1 }).await
        })
        .await
    }

    async fn audited_after(&self, position: u64, limit: usize) -> Result<Vec<Audited>> {
        self.find_audited(doc! { "_id": { "$gt": signed(position) } }, 1, limit)
            .await
    }

    async fn audited(&self, filter: AuditFilter) -> Result<Vec<Audited>> {
        let mut query = doc! { "_id": { "$lt": signed(filter.below.unwrap_or(u64::MAX)) } };
        if let Some(actor_id) = filter.actor_id {
            query.insert("actor", actor_id);
        }
        if let Some(slug) = filter.slug {
            query.insert("entry.slug", slug.as_str());
        }
        self.find_audited(query, -1, filter.limit).await
    }

    async fn unaudited(&self, articles: usize) -> Result<Vec<AuditEntry>> {
        self.require_audit_indexes().await?;
        let found = self.read("unaudited", |db| async move {
            let all = db.articles();
            fetch::<WithWaiting>(
                all.find(waiting()).projection(doc! { "unaudited": 1 }),
                articles,
            )
            .await
        });
        let all = found
            .await?
            .into_iter()
            .flat_map(|article| article.unaudited);
        Ok(all.map(|waiting| waiting.entry).collect())
    }

    async fn settle(&self, appended: Vec<AuditEntry>, logged: u64) -> Result<()> {
        let update = (!appended.is_empty()).then(|| doc! { "$pull": pull(&appended) });
        let slugs: Vec<Slug> = appended
            .into_iter()
            .filter_map(|entry| entry.slug)
            .collect();
        let of_articles = doc! { "_id": { "$in": encode(&slugs)? } };
        self.write("settle audit", |db| async move {
            if let Some(update) = update {
                db.articles().update_many(of_articles, update).await?;
            }
            if logged > 0 {
                let update = doc! { "$max": { "position": signed(logged) } };
                db.meta()
                    .update_one(doc! { "_id": "audited" }, update)
                    .upsert(true)
                    .await?;
            }
            Ok(())
        })
        .await
    }

    async fn settled(&self) -> Result<u64> {
        let found = self.read("audit position", |db| async move {
            Ok(db.meta().find_one(doc! { "_id": "audited" }).await?)
        });
        let settled: Option<Settled> = found.await?.map(decode).transpose()?;
        Ok(settled.map_or(0, |settled| settled.position))
    }
}
