//! Launches in MongoDB.

use async_trait::async_trait;
use diptych_article::{
    LaunchId,
    launch::{LastLaunch, Launch, Status},
};
use jiff::Timestamp;
use mongodb::{
    ClientSession, ServerType,
    bson::{Document, doc},
    options::ReturnDocument,
};
use serde::Deserialize;

use super::{
    Db, Mongo, articles, decode, decode_raw, encode, fetch, inserted, transaction, updated,
};
use crate::{
    LaunchCommit, LaunchFilter, Launches, Result, Schema, Written, operation::with_deadline, time,
};

#[derive(Deserialize)]
struct Stored {
    launch: Launch,
}

#[derive(Deserialize)]
struct Due {
    #[serde(rename = "_id")]
    id: LaunchId,
    due: Option<i64>,
}

/// Matches the record in `meta` that holds the shared fence.
pub(super) fn fence() -> Document {
    doc! { "_id": "launch" }
}

fn document(launch: &Launch) -> Result<Document> {
    Ok(doc! {
        "_id": launch.id.as_str(),
        "status": launch.status.as_str(),
        "sortKey": launch.sort_key(),
        "due": launch.due().map(Timestamp::as_microsecond),
        "launch": encode(launch)?,
    })
}

fn earlier_version(launch: &Launch) -> Document {
    doc! { "_id": launch.id.as_str(), "launch.version": i64::from(launch.version) - 1 }
}

/// A launch's writes, as filters and updates.
struct Writes {
    members: Vec<(Document, Document)>,
    unchanged: Vec<Document>,
    /// A new record has no filter.
    records: Vec<(Option<Document>, Document)>,
    fence: Vec<Document>,
}

impl Writes {
    fn of(launch: &LaunchCommit) -> Result<Self> {
        let members = launch.commits.iter().map(|commit| {
            let filter = articles::unchanged(&commit.next.slug, &commit.expected);
            Ok((filter, articles::commit_update(commit, Document::new())?))
        });
        let unchanged = launch.unchanged.iter().map(
            |(slug, state_revision)| doc! { "_id": slug.as_str(), "stateRevision": state_revision },
        );
        let records = launch.records.iter().map(|record| {
            let filter = (record.version > 1).then(|| earlier_version(record));
            Ok((filter, document(record)?))
        });
        let fence = doc! { "$set": {
            "previous": { "$ifNull": ["$id", ""] },
            "id": { "$literal": &launch.fence.id },
            "tags": { "$literal": encode(&launch.fence.tags)? },
        } };
        Ok(Self {
            members: members.collect::<Result<_>>()?,
            unchanged: unchanged.collect(),
            records: records.collect::<Result<_>>()?,
            fence: vec![fence],
        })
    }

    /// The fence as it was stored. `None` if a condition does not hold.
    async fn apply(
        self,
        db: &Db,
        session: &mut ClientSession,
    ) -> mongodb::error::Result<Option<Document>> {
        let launches = db.launches();
        for (filter, record) in self.records {
            let Some(filter) = filter else {
                launches.insert_one(record).session(&mut *session).await?;
                continue;
            };
            let replaced = launches.replace_one(filter, record).session(&mut *session);
            if !updated(replaced.await?).is_applied() {
                return Ok(None);
            }
        }
        let articles = db.articles();
        for (filter, update) in self.members {
            let changed = articles.update_one(filter, update).session(&mut *session);
            if !updated(changed.await?).is_applied() {
                return Ok(None);
            }
        }
        for filter in self.unchanged {
            let found = articles.find_one(filter).projection(doc! { "_id": 1 });
            if found.session(&mut *session).await?.is_none() {
                return Ok(None);
            }
        }
        // Last, so that launches of other articles meet here only for the moment of a commit.
        db.meta()
            .find_one_and_update(fence(), self.fence)
            .upsert(true)
            .return_document(ReturnDocument::After)
            .session(session)
            .await
    }
}

#[async_trait]
impl Launches for Mongo {
    async fn has_transactions(&self) -> Result<bool> {
        // The kind of server is known once it has answered.
        self.format().await?;
        Ok(!self.kind.is(ServerType::Standalone))
    }

    async fn launch(&self, id: &LaunchId) -> Result<Option<Launch>> {
        let ids = [id.as_str()];
        let found = self.find_launched("launch", Db::launches, &ids, doc! { "launch": 1 });
        let stored: Option<Stored> = found.await?.pop().as_deref().map(decode_raw).transpose()?;
        Ok(stored.map(|stored| stored.launch))
    }

    async fn launches(&self, filter: LaunchFilter) -> Result<Vec<Launch>> {
        let status = match filter.status {
            Some(status) => doc! { "$eq": status.as_str() },
            None => doc! { "$ne": Status::Preview.as_str() },
        };
        let below = filter.below.unwrap_or("~".into());
        let mut query = doc! { "status": status, "sortKey": { "$lt": below } };
        if let Some(slug) = filter.member {
            query.insert("launch.members.slug", slug.as_str());
        }
        let found = self.read("launches", |db| async move {
            let launches = db.launches();
            let newest = launches.find(query).sort(doc! { "sortKey": -1 });
            fetch::<Stored>(newest, filter.limit).await
        });
        Ok(found.await?.into_iter().map(|one| one.launch).collect())
    }

    async fn launch_ids(
        &self,
        status: Status,
        limit: usize,
    ) -> Result<Vec<(LaunchId, Option<Timestamp>)>> {
        let filter = doc! { "status": status.as_str() };
        let found = self.read("launch ids", |db| async move {
            let launches = db.launches();
            fetch::<Due>(launches.find(filter).projection(doc! { "due": 1 }), limit).await
        });
        let found = found.await?.into_iter();
        Ok(found.map(|one| (one.id, one.due.map(time))).collect())
    }

    async fn put_launch(&self, launch: &Launch) -> Result<Written> {
        let record = document(launch)?;
        let filter = (launch.version > 1).then(|| earlier_version(launch));
        self.write("put launch", |db| async move {
            match filter {
                Some(filter) => Ok(updated(db.launches().replace_one(filter, record).await?)),
                None => inserted(db.launches().insert_one(record).await),
            }
        })
        .await
    }

    async fn drop_previews(&self, expired_before: Timestamp) -> Result<()> {
        let filter = doc! {
            "status": Status::Preview.as_str(),
            "due": { "$lt": expired_before.as_microsecond() },
        };
        self.write("drop previews", |db| async move {
            Ok(db.launches().delete_many(filter).await.map(drop)?)
        })
        .await
    }

    async fn commit_launch(&self, launch: LaunchCommit) -> Result<Option<LastLaunch>> {
        let retired = launch.commits.iter().flat_map(|one| &one.retired_media);
        self.retire_media(&Vec::from_iter(retired.cloned())).await?;
        let writes = Writes::of(&launch)?;
        let deadline = launch.deadline();
        let commit = self.write("commit launch", |db| async move {
            let mut open = transaction::begin(&db, deadline).await?;
            let written = writes.apply(&db, &mut open.session).await;
            open.end(&db, written).await?.map(decode).transpose()
        });
        with_deadline(deadline, commit).await
    }

    async fn abort_overdue(&self) -> Result<()> {
        self.write("abort overdue", |db| async move {
            transaction::abort_overdue(&db).await
        })
        .await
    }
}
