//! The format marker, and the migrations of a MongoDB database.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use mongodb::bson::{Bson, Document, doc};
use serde::Deserialize;

use super::{Db, Mongo, decode, indexes, list, summaries};
use crate::{
    FORMAT, Migration, Result, Schema, SchemaStatus,
    migration::{check_format, new_store_id},
};

/// How long a process goes on without looking whether the format has been raised past its own.
const RECHECK_AFTER: Duration = Duration::from_secs(2);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Marker {
    version: u32,
    applied: BTreeSet<String>,
    store_id: String,
}

fn marker() -> Document {
    doc! { "_id": "format" }
}

/// What this process last read of the marker.
#[derive(Default)]
pub struct KnownSchema {
    last_read: Mutex<Option<(Instant, Arc<SchemaStatus>)>>,
    creating: tokio::sync::Mutex<()>,
}

impl KnownSchema {
    pub async fn read(&self, db: &Db) -> Result<Arc<SchemaStatus>> {
        let started = Instant::now();
        let found = db.meta().find_one(marker()).await?;
        let Marker {
            version,
            applied,
            store_id,
        } = found.map(decode).transpose()?.unwrap_or_default();
        check_format(version)?;
        let status = Arc::new(SchemaStatus {
            format: version,
            applied,
            store_id,
        });
        *self
            .last_read
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some((started, status.clone()));
        Ok(status)
    }

    /// `None` if the marker has to be read again. An empty database may be set up at any moment.
    pub fn remembered(&self) -> Option<Arc<SchemaStatus>> {
        let (read_at, status) = self
            .last_read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()?;
        (status.format > 0 && read_at.elapsed() < RECHECK_AFTER).then_some(status)
    }

    pub async fn recent(&self, db: &Db) -> Result<Arc<SchemaStatus>> {
        match self.remembered() {
            Some(status) => Ok(status),
            None => self.read(db).await,
        }
    }

    /// Sets up an empty database. The marker comes last, so that nothing is written before its indexes exist.
    pub async fn create(&self, db: &Db) -> Result<()> {
        if self.recent(db).await?.format > 0 {
            return Ok(());
        }
        let _one_at_a_time = self.creating.lock().await;
        if self.recent(db).await?.format > 0 {
            return Ok(());
        }
        indexes::create_base(db).await?;
        indexes::create_for_schedule_receipts(db).await?;
        indexes::create_for_summaries(db).await?;
        indexes::create_for_structure(db).await?;
        indexes::create_for_media(db).await?;
        indexes::create_for_launches(db).await?;
        indexes::create_for_people(db).await?;
        let compatible = Migration::ALL
            .into_iter()
            .filter(|step| step.raises_format_to().is_none());
        let applied: Vec<_> = compatible.map(Migration::name).collect();
        let new = doc! { "version": FORMAT, "applied": applied, "storeId": new_store_id() };
        db.meta()
            .update_one(marker(), doc! { "$setOnInsert": new })
            .upsert(true)
            .await?;
        self.read(db).await.map(drop)
    }
}

/// Gives a sort key to each upload that format 1 stored.
async fn order_media(db: &Db) -> Result<()> {
    let key = doc! { "$set": { "sortKey": { "$concat": [" ", "$_id"] } } };
    db.media()
        .update_many(doc! { "sortKey": null }, vec![key])
        .await?;
    indexes::create_for_media(db).await
}

async fn apply(db: &Db, migration: Migration) -> Result<()> {
    match migration {
        Migration::Identity => {
            let mut without_id = marker();
            without_id.insert("storeId", doc! { "$exists": false });
            db.meta()
                .update_one(without_id, doc! { "$set": { "storeId": new_store_id() } })
                .await?;
        }
        Migration::ScheduleReceipts => indexes::create_for_schedule_receipts(db).await?,
        Migration::ListSummaries => {
            summaries::add_missing(db).await?;
            indexes::create_for_summaries(db).await?;
        }
        Migration::Structure => indexes::create_for_structure(db).await?,
        Migration::ListKeys => list::rewrite_keys(db).await?,
        Migration::DraftHistory => order_media(db).await?,
        Migration::Launches => indexes::create_for_launches(db).await?,
        Migration::People => indexes::create_for_people(db).await?,
        Migration::Format2 => {
            // What the release before has written since has no summary, and its own keys.
            summaries::add_missing(db).await?;
            list::rewrite_keys(db).await?;
            order_media(db).await?;
            indexes::drop_superseded(db).await?;
        }
    }
    let record = match migration.raises_format_to() {
        Some(format) => doc! { "$max": { "version": format } },
        None => doc! { "$addToSet": { "applied": migration.name() } },
    };
    db.meta().update_one(marker(), record).await?;
    Ok(())
}

#[async_trait]
impl Schema for Mongo {
    async fn status(&self) -> Result<SchemaStatus> {
        let schema = self.schema.clone();
        let status = self.read("schema status", |db| async move { schema.read(&db).await });
        Ok(Arc::unwrap_or_clone(status.await?))
    }

    async fn format(&self) -> Result<u32> {
        match self.schema.remembered() {
            Some(status) => Ok(status.format),
            None => Ok(self.status().await?.format),
        }
    }

    async fn create(&self) -> Result<()> {
        self.schema.create(&self.db).await
    }

    async fn apply(&self, migration: Migration) -> Result<()> {
        self.schema.read(&self.db).await?;
        apply(self.db_for_writes(), migration).await?;
        self.schema.read(&self.db).await.map(drop)
    }

    async fn needs_format_2(&self) -> Result<bool> {
        let detailed = doc! { "$or": [{ "editing.hasHadDetails": true }, { "editing.review": { "$exists": true } }] };
        Ok(self.db.articles().find_one(detailed).await?.is_some()
            || super::log::has_event(&self.db, "command.verb", "rerender").await?
            || self.db.launches().find_one(doc! {}).await?.is_some()
            || self.db.erasures().find_one(doc! {}).await?.is_some())
    }

    async fn lower_format(&self, format: u32) -> Result<()> {
        let update = doc! { "$min": { "version": format } };
        self.write("lower format", |db| async move {
            Ok(db.meta().update_one(marker(), update).await.map(drop)?)
        })
        .await
    }

    async fn free_bytes(&self) -> Result<Option<u64>> {
        // Some hosted servers refuse the command, or leave the disk out of their answer.
        let stats = self.read("disk space", |db| async move {
            Ok(db.0.run_command(doc! { "dbStats": 1 }).await.ok())
        });
        let stats = stats.await?.unwrap_or_default();
        let bytes = |name: &str| match stats.get(name)? {
            Bson::Double(bytes) => Some(*bytes as u64),
            Bson::Int64(bytes) => Some(bytes.unsigned_abs()),
            Bson::Int32(bytes) => Some(bytes.unsigned_abs().into()),
            _ => None,
        };
        let total = bytes("fsTotalSize").filter(|total| *total > 0);
        Ok(total
            .zip(bytes("fsUsedSize"))
            .map(|(total, used)| total.saturating_sub(used)))
    }
}
