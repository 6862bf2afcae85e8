//! Fresh on return: a public read sees every commit that was acknowledged before it began.
//!
//! A majority read does not promise that. A member that lags answers with old data, and so does a primary that has
//! been replaced and does not know it yet. So each read first waits for a linearizable read that began after it
//! arrived, which only the true primary can answer, and then reads at or after that one's cluster time. This needs
//! nothing from Redis, so it holds when Redis is down or has lost its data, too.

use std::time::{Duration, Instant};

use mongodb::{
    Client, ClientSession, ClusterTime, Collection, Database, ServerType,
    bson::{Bson, Document, Timestamp, doc},
    options::{ClientOptions, FindOptions, ReadConcern},
};
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use super::{Db, decode_raw, kind::ServerKind};
use crate::{Result, StoreError};

/// Inside an operation's deadline. A member that cannot catch up then lets its connection go.
const MAX_WAIT: Duration = Duration::from_millis(1500);

/// A moment in the replica set's history. The cluster time is signed, so any member takes it.
#[derive(Clone)]
struct Moment {
    operation_time: Timestamp,
    cluster_time: ClusterTime,
}

pub struct Barrier {
    kind: ServerKind,
    /// For a URL with `directConnection=true`: the options that find the member's whole set.
    whole_set: Option<ClientOptions>,
    whole_set_client: OnceCell<Client>,
    /// When the last linearizable read began, and its answer.
    last: tokio::sync::Mutex<Option<(Instant, Result<Moment>)>>,
}

impl Barrier {
    pub fn new(options: &ClientOptions, kind: ServerKind) -> Self {
        let whole_set = (options.direct_connection == Some(true)).then(|| {
            let mut options = options.clone();
            options.direct_connection = None;
            options.sdam_event_handler = None;
            options
        });
        Self {
            kind,
            whole_set,
            whole_set_client: OnceCell::new(),
            last: Default::default(),
        }
    }

    pub async fn begin(&self, db: Db, is_public: bool) -> Result<FreshRead> {
        Ok(FreshRead {
            session: self.session(&db, is_public).await?,
            is_sharded: self.kind.is(ServerType::Mongos),
            db,
        })
    }

    /// A publish needs no barrier, since its own writes fail unless it has reached the true primary. But on a sharded
    /// cluster, only a read with a cluster time waits for a launch that has committed on some of its shards.
    pub async fn session(&self, db: &Db, is_public: bool) -> Result<ClientSession> {
        let client = db.0.client();
        let mut session = client.start_session().causal_consistency(true).await?;
        // The only copy cannot be behind. And in a set of one member, a linearizable read waits until the journal is
        // next synced, up to 100 ms later.
        if self.kind.is(ServerType::Mongos) || (is_public && !self.kind.is_the_only_copy()) {
            let now = self.now(db).await?;
            session.advance_cluster_time(&now.cluster_time);
            session.advance_operation_time(now.operation_time);
        }
        Ok(session)
    }

    /// All who arrive during one linearizable read share the next, so a flood of misses costs the set little.
    async fn now(&self, db: &Db) -> Result<Moment> {
        let arrived = Instant::now();
        let mut last = self.last.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(began, _)| *began > arrived) {
            return answer.clone();
        }
        let began = Instant::now();
        // In a task of its own, because the driver must not be dropped mid-call.
        let read = tokio::spawn(read_linearizably(self.way_to_primary(db).await?));
        let answer = match tokio::time::timeout(MAX_WAIT, read).await {
            Ok(Ok(answer)) => answer,
            _ => Err(StoreError::unavailable(
                "no primary has confirmed that it still is one",
            )),
        };
        *last = Some((began, answer.clone()));
        answer
    }

    async fn way_to_primary(&self, db: &Db) -> Result<Database> {
        match &self.whole_set {
            Some(options) if self.kind.is(ServerType::RsSecondary) => {
                let connect = || async { Client::with_options(options.clone()) };
                Ok(self
                    .whole_set_client
                    .get_or_try_init(connect)
                    .await?
                    .database(db.0.name()))
            }
            _ => Ok(db.0.clone()),
        }
    }
}

async fn read_linearizably(database: Database) -> Result<Moment> {
    let mut session = database
        .client()
        .start_session()
        .causal_consistency(false)
        .await?;
    Db(database)
        .meta()
        .find_one(doc! { "_id": "format" })
        .read_concern(ReadConcern::linearizable())
        .max_time(MAX_WAIT)
        .session(&mut session)
        .await?;
    let times = session
        .operation_time()
        .zip(session.cluster_time().cloned());
    let (operation_time, cluster_time) =
        times.ok_or_else(|| StoreError::unavailable("the server gave no cluster time"))?;
    Ok(Moment {
        operation_time,
        cluster_time,
    })
}

/// The only way in which a public query reaches the database.
pub struct FreshRead {
    db: Db,
    session: ClientSession,
    /// Then a query without an order answers in no order, not even its index's.
    pub is_sharded: bool,
}

impl FreshRead {
    /// The values that a field has in the articles that match.
    pub async fn distinct(&mut self, field: &str, filter: Document) -> Result<Vec<Bson>> {
        let articles = self.db.articles();
        Ok(articles
            .distinct(field, filter)
            .max_time(MAX_WAIT)
            .session(&mut self.session)
            .await?)
    }

    pub async fn articles<T: DeserializeOwned>(&mut self, query: Query) -> Result<Vec<T>> {
        self.find(self.db.articles(), query).await
    }

    pub async fn media<T: DeserializeOwned>(&mut self, query: Query) -> Result<Vec<T>> {
        self.find(self.db.media(), query).await
    }

    pub async fn meta<T: DeserializeOwned>(&mut self, query: Query) -> Result<Vec<T>> {
        self.find(self.db.meta(), query).await
    }

    async fn find<T: DeserializeOwned>(
        &mut self,
        collection: Collection<Document>,
        query: Query,
    ) -> Result<Vec<T>> {
        let limit = u32::try_from(query.limit).unwrap_or(u32::MAX).max(1);
        let options = FindOptions::builder()
            .projection(query.fields)
            .sort(query.order)
            .hint(query.index.map(mongodb::options::Hint::Keys))
            .limit(i64::from(limit))
            .batch_size(limit)
            .max_time(MAX_WAIT)
            .build();
        let mut cursor = collection
            .find(query.filter)
            .with_options(options)
            .session(&mut self.session)
            .await?;
        let mut found = Vec::new();
        while cursor.advance(&mut self.session).await? {
            found.push(decode_raw(cursor.current())?);
        }
        Ok(found)
    }
}

/// The default finds one document.
#[derive(Default)]
pub struct Query {
    pub filter: Document,
    pub fields: Document,
    pub order: Option<Document>,
    pub index: Option<Document>,
    pub limit: usize,
}
