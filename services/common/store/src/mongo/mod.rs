//! MongoDB: one document per article, so that one update replaces every edition.
//!
//! Everything uses the primary and majority concerns. Otherwise a commit that is later rolled back
//! could be acknowledged, announced or cached. The exception is a write to a standalone server, which
//! acknowledges `w: majority` before its journal is on disk, even with `j: true`. It does wait for `w: 1`.

mod articles;
mod audit;
mod blobs;
mod claims;
mod erasures;
mod fresh;
mod history;
mod indexes;
mod inserts;
mod kind;
mod launches;
mod list;
mod lists;
mod log;
mod passes;
mod pins;
mod placements;
mod positions;
mod published;
mod schema;
mod shared;
mod summaries;
mod swaps;
mod take_along;
mod transaction;
mod transfer;
mod tree;

use std::{sync::Arc, time::Duration};

use futures_util::TryStreamExt;
use mongodb::{
    Client, Collection, Database, ServerType,
    bson::{self, Bson, Document, RawDocument, RawDocumentBuf, doc},
    error::{Error, ErrorKind, WriteFailure},
    options::{
        ClientOptions, DatabaseOptions, FindOptions, Hint, ReadConcern, ReadPreference,
        WriteConcern,
    },
};
use serde::{Serialize, de::DeserializeOwned};

use self::{
    fresh::{Barrier, FreshRead},
    kind::ServerKind,
    schema::KnownSchema,
    shared::SharedCommands,
};
use crate::{Result, SchemaStatus, StoreError, Written, operation::Operations};

const EDITOR_CONNECTIONS: u32 = 32;
pub const PUBLIC_CONNECTIONS: u32 = 32;
pub const SEARCH_CONNECTIONS: u32 = 8;

const DUPLICATE_KEY: i32 = 11000;
const OUT_OF_DISK_SPACE: i32 = 14031;

#[derive(Clone)]
pub struct Mongo {
    db: Db,
    /// The same database, with the write concern for a standalone server.
    alone: Db,
    kind: ServerKind,
    barrier: Arc<Barrier>,
    /// Whether its answers are served and cached, and so must come after the barrier.
    is_public: bool,
    operations: Operations,
    schema: Arc<KnownSchema>,
    shared: Arc<SharedCommands>,
    /// Held by a [`take_along::Turn`].
    taking_along: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone)]
struct Db(Database);

macro_rules! collections {
    ($($name:ident),+) => {
        impl Db {
            $(fn $name(&self) -> Collection<Document> {
                self.0.collection(stringify!($name))
            })+
        }
    };
}

collections!(
    articles,
    audit,
    blobs,
    claims,
    consumers,
    erasures,
    events,
    history,
    launches,
    media,
    meta,
    passes,
    pins,
    receipts,
    schedule_receipts
);

impl Mongo {
    pub async fn connect(url: &str) -> Result<Self> {
        // The driver's messages can quote the URL, and with it a password.
        let unusable = |_| {
            StoreError::unavailable(
                "the URL is malformed, or its SRV record or TLS files are missing",
            )
        };
        let mut options = ClientOptions::parse(url).await.map_err(unusable)?;
        options.app_name.get_or_insert_with(|| "diptych".into());
        // Each lane keeps to its share. Two more are for the barrier of fresh reads, and for migrations.
        options
            .max_pool_size
            .get_or_insert(EDITOR_CONNECTIONS + PUBLIC_CONNECTIONS + SEARCH_CONNECTIONS + 2);
        options
            .connect_timeout
            .get_or_insert(Duration::from_secs(2));
        options.heartbeat_freq.get_or_insert(Duration::from_secs(2));
        // Inside the operation's deadline, so that a write with no server is known not to have run.
        options.server_selection_timeout = Some(Duration::from_millis(1500));
        options.selection_criteria = Some(ReadPreference::Primary.into());
        options.read_concern = Some(ReadConcern::majority());
        let journaled = |mut concern: WriteConcern| {
            concern.journal = Some(true);
            concern.w_timeout = Some(Duration::from_secs(5));
            concern
        };
        options.write_concern = Some(journaled(WriteConcern::majority()));
        let kind = ServerKind::default();
        options.sdam_event_handler = Some(kind.clone().watcher());
        let barrier = Arc::new(Barrier::new(&options, kind.clone()));
        let name = options
            .default_database
            .clone()
            .unwrap_or_else(|| "diptych".into());
        let client = Client::with_options(options).map_err(unusable)?;
        let alone = DatabaseOptions::builder()
            .write_concern(journaled(WriteConcern::nodes(1)))
            .build();
        Ok(Self {
            db: Db(client.database(&name)),
            alone: Db(client.database_with_options(&name, alone)),
            kind,
            barrier,
            is_public: false,
            operations: Operations::new("mongodb", EDITOR_CONNECTIONS as usize),
            schema: Arc::default(),
            shared: Arc::default(),
            taking_along: Arc::default(),
        })
    }

    pub fn for_the_public(&self, connections: u32) -> Self {
        Self {
            is_public: true,
            operations: Operations::new("mongodb", connections as usize),
            shared: Arc::default(),
            ..self.clone()
        }
    }

    /// Needs no right to write, so the reader can do with a read-only account.
    async fn read<T, F>(&self, name: &'static str, work: impl FnOnce(Db) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let db = self.db.clone();
        let schema = self.schema.clone();
        let work = work(self.db.clone());
        let work = async move {
            schema.recent(&db).await?;
            work.await
        };
        self.operations
            .run(name, work)
            .await
            .map_err(StoreError::into_unavailable)
    }

    /// Documents that a launch may write, by their IDs. None is from before a launch of which anything has been seen.
    async fn find_launched(
        &self,
        name: &'static str,
        collection: fn(&Db) -> Collection<Document>,
        ids: &[impl Serialize],
        fields: Document,
    ) -> Result<Vec<RawDocumentBuf>> {
        let filter = doc! { "_id": { "$in": encode(&ids)? } };
        let count = u32::try_from(ids.len()).unwrap_or(u32::MAX);
        let options = FindOptions::builder()
            .projection(fields)
            // MongoDB finds one ID without any plan, unless it is given an index.
            .hint((count > 1).then(|| Hint::Keys(doc! { "_id": 1 })))
            .limit(i64::from(count))
            .batch_size(count)
            .build();
        let barrier = self.barrier.clone();
        self.read(name, |db| async move {
            let mut session = barrier.session(&db, false).await?;
            let collection = collection(&db).clone_with_type();
            let find = collection.find(filter).with_options(options);
            let mut cursor = find.session(&mut session).await?;
            Ok(cursor.stream(&mut session).try_collect().await?)
        })
        .await
    }

    /// A read whose answer may be served to the public, and cached.
    async fn read_fresh<T, F>(
        &self,
        name: &'static str,
        work: impl FnOnce(FreshRead, Arc<SchemaStatus>) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let barrier = self.barrier.clone();
        let is_public = self.is_public;
        let schema = self.schema.clone();
        self.read(name, |db| async move {
            let schema = schema.recent(&db).await?;
            let read = barrier.begin(db, is_public).await?;
            work(read, schema).await
        })
        .await
    }

    async fn write<T, F>(&self, name: &'static str, work: impl FnOnce(Db) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        if self.schema.remembered().is_none() {
            let schema = self.schema.clone();
            self.read("check format", |db| async move { schema.create(&db).await })
                .await?;
        }
        self.operations
            .run(name, work(self.db_for_writes().clone()))
            .await
    }

    fn db_for_writes(&self) -> &Db {
        if self.kind.is(ServerType::Standalone) {
            &self.alone
        } else {
            &self.db
        }
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        let cause = error.kind.to_string();
        match *error.kind {
            ErrorKind::ServerSelection { .. } | ErrorKind::Authentication { .. } => {
                Self::Unavailable(cause)
            }
            ErrorKind::Command(ref refusal) if refusal.code == OUT_OF_DISK_SPACE => {
                Self::Full(cause)
            }
            ErrorKind::Write(WriteFailure::WriteError(ref refusal))
                if refusal.code == OUT_OF_DISK_SPACE =>
            {
                Self::Full(cause)
            }
            _ => Self::Unanswered(cause),
        }
    }
}

fn is_duplicate(error: &Error) -> bool {
    match &*error.kind {
        ErrorKind::Write(WriteFailure::WriteError(one)) => one.code == DUPLICATE_KEY,
        ErrorKind::InsertMany(many) => many
            .write_errors
            .iter()
            .flatten()
            .any(|one| one.code == DUPLICATE_KEY),
        _ => false,
    }
}

/// A duplicate key is a conflict.
fn inserted<T>(result: mongodb::error::Result<T>) -> Result<Written> {
    match result {
        Ok(_) => Ok(Written::Applied),
        Err(error) if is_duplicate(&error) => Ok(Written::Conflict),
        Err(error) => Err(error.into()),
    }
}

/// The answer to one write of many, which the server has refused with this code.
fn refusal(code: i32, message: &str) -> Result<Written> {
    match code {
        DUPLICATE_KEY => Ok(Written::Conflict),
        OUT_OF_DISK_SPACE => Err(StoreError::Full(message.into())),
        _ => Err(StoreError::Unanswered(message.into())),
    }
}

/// An update whose filter matched nothing is a conflict.
fn updated(result: mongodb::results::UpdateResult) -> Written {
    Written::applied_if(result.matched_count == 1)
}

fn encode(value: &impl Serialize) -> Result<Bson> {
    bson::serialize_to_bson(value).map_err(StoreError::corrupt)
}

fn fields(value: &impl Serialize) -> Result<Document> {
    bson::serialize_to_document(value).map_err(StoreError::corrupt)
}

fn decode<T: DeserializeOwned>(document: Document) -> Result<T> {
    bson::deserialize_from_document(document).map_err(StoreError::corrupt)
}

/// Without a [`Document`] in between, which would copy every key and text.
fn decode_raw<T: DeserializeOwned>(document: &RawDocument) -> Result<T> {
    bson::deserialize_from_slice(document.as_bytes()).map_err(StoreError::corrupt)
}

/// Runs a query whose limit is small enough for one batch.
async fn fetch<T: DeserializeOwned>(
    find: mongodb::action::Find<'_, Document>,
    limit: usize,
) -> Result<Vec<T>> {
    let limit = u32::try_from(limit).unwrap_or(u32::MAX).max(1);
    let mut cursor = find.limit(limit.into()).batch_size(limit).await?;
    let mut found = Vec::new();
    while cursor.advance().await? {
        found.push(decode_raw(cursor.current())?);
    }
    Ok(found)
}
