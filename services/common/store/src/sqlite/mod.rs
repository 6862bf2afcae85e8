//! The embedded store. Each operation is one transaction, synced to disk before it is acknowledged.

mod articles;
mod audit;
mod blobs;
mod claims;
mod erasures;
mod history;
mod launches;
mod list;
mod lists;
mod log;
mod passes;
mod pins;
mod placements;
mod published;
mod schema;
mod transfer;
mod tree;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::{
    Connection, Params, Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::Mutex;

use crate::{Result, StoreError, Written, migration::check_format, operation::Operations};

const FILE: &str = "diptych.sqlite";
/// The items of a parameter that holds a JSON array.
const LIST: &str = "(SELECT value FROM json_each(?))";

#[derive(Clone)]
pub struct Sqlite {
    folder: PathBuf,
    writer: Arc<Mutex<Connection>>,
    /// A connection of its own, so that no read waits for a write to reach the disk.
    reader: Arc<Mutex<Connection>>,
    reads: Operations,
    writes: Operations,
    /// A second process would have a cache that this one's publishes never reach.
    _lock: Arc<Option<File>>,
}

impl Sqlite {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(StoreError::unavailable)?;
        let lock = File::create(folder.join("lock")).map_err(StoreError::unavailable)?;
        lock.try_lock()
            .map_err(|_| StoreError::unavailable("another diptych process is using it"))?;
        Self::connect(folder, Some(lock))
    }

    pub fn open_beside(folder: &Path) -> Result<Self> {
        if folder.join(FILE).exists() {
            Self::connect(folder, None)
        } else {
            Err(StoreError::unavailable("it has no database"))
        }
    }

    fn connect(folder: &Path, lock: Option<File>) -> Result<Self> {
        let file = folder.join(FILE);
        let mut writer = Connection::open(&file)?;
        let format = schema::format(&writer)?;
        check_format(format)?;
        writer.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        if format == 0 {
            let transaction = writer.transaction()?;
            schema::create(&transaction)?;
            transaction.commit()?;
        }
        Ok(Self {
            folder: folder.into(),
            writer: Arc::new(Mutex::new(writer)),
            reader: Arc::new(Mutex::new(Connection::open(&file)?)),
            reads: one_at_a_time(),
            writes: one_at_a_time(),
            _lock: Arc::new(lock),
        })
    }

    pub fn with_own_reader(&self) -> Result<Self> {
        let reader = Connection::open(self.folder.join(FILE))?;
        Ok(Self {
            reader: Arc::new(Mutex::new(reader)),
            reads: one_at_a_time(),
            ..self.clone()
        })
    }

    async fn read<T: Send + 'static>(&self, name: &'static str, work: impl Work<T>) -> Result<T> {
        self.reads
            .run(name, transact(self.reader.clone(), work))
            .await
            .map_err(StoreError::into_unavailable)
    }

    async fn write<T: Send + 'static>(&self, name: &'static str, work: impl Work<T>) -> Result<T> {
        self.writes
            .run(name, transact(self.writer.clone(), work))
            .await
    }
}

/// The queue of one connection. Work that waits for its turn is dropped when its caller goes.
fn one_at_a_time() -> Operations {
    Operations::new("sqlite", 1)
}

trait Work<T>: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static {}

impl<T, F: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static> Work<T> for F {}

async fn transact<T: Send + 'static>(
    connection: Arc<Mutex<Connection>>,
    work: impl Work<T>,
) -> Result<T> {
    let mut connection = connection.lock_owned().await;
    let done = tokio::task::spawn_blocking(move || {
        let transaction = connection.transaction()?;
        let value = work(&transaction)?;
        transaction
            .commit()
            .map_err(|error| match StoreError::from(error) {
                // The transaction did not fit into the log, so it cannot have been committed.
                full @ StoreError::Full(_) => full,
                other => StoreError::Unanswered(other.to_string()),
            })?;
        Ok(value)
    });
    done.await
        .map_err(|stopped| StoreError::Unanswered(stopped.to_string()))?
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            _ if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) => {
                Self::Full(error.to_string())
            }
            rusqlite::Error::SqliteFailure(..) => Self::unavailable(error),
            _ => Self::corrupt(error),
        }
    }
}

/// A statement that changed no row is a conflict.
fn written(changed_rows: usize) -> Written {
    Written::applied_if(changed_rows == 1)
}

fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}

fn row<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<Option<T>> {
    db.prepare_cached(sql)?
        .query_map(params, read)?
        .next()
        .transpose()
}

/// A column that holds JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(FromSqlError::other)
    }
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

/// Reads an identifier or a state from its plain text.
fn word<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    let text = serde_json::Value::String(row.get(column)?);
    Ok(serde_json::from_value(text).map_err(FromSqlError::other)?)
}
