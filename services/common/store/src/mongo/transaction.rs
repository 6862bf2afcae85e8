//! A transaction that any process can abort once it is overdue.
//!
//! MongoDB keeps an open transaction for a minute after its client has gone, and every write to a document that it has
//! touched waits for it. So each one is noted in `meta` while it runs. Aborting it is safe at any moment.

use std::time::Duration;

use jiff::Timestamp;
use mongodb::{
    ClientSession,
    bson::{Document, doc},
    error::{Error, TRANSIENT_TRANSACTION_ERROR},
    options::ReadConcern,
};

use super::{Db, fetch, is_duplicate};
use crate::{Result, StoreError};

const NOTE: &str = "transaction";
const MAX_OVERDUE: usize = 100;

pub struct Open {
    pub session: ClientSession,
    note: Document,
}

/// Nothing has been changed if it fails.
pub async fn begin(db: &Db, deadline: Duration) -> Result<Open> {
    let begin = async {
        let mut session = db.0.client().start_session().await?;
        let note = doc! { "_id": format!("{NOTE} {:032x}", rand::random::<u128>()) };
        let until = (Timestamp::now() + deadline).as_microsecond();
        let mut record = note.clone();
        record.extend(doc! { "session": session.id(), "until": until });
        db.meta().insert_one(record).await?;
        session
            .start_transaction()
            .read_concern(ReadConcern::snapshot())
            .await?;
        Ok(Open { session, note })
    };
    begin.await.map_err(before_commit)
}

fn before_commit(error: Error) -> StoreError {
    StoreError::from(error).into_unavailable()
}

/// Whether it met another write, so that it is worth deciding again.
fn is_a_conflict(error: &Error) -> bool {
    const WRITE_CONFLICT: i32 = 112;
    let is_a_write_conflict = matches!(
        &*error.kind,
        mongodb::error::ErrorKind::Command(refusal) if refusal.code == WRITE_CONFLICT
    );
    is_a_write_conflict || is_duplicate(error)
}

impl Open {
    /// Commits if the writes gave a value, and else aborts. `None` is a conflict.
    pub async fn end<T>(
        mut self,
        db: &Db,
        written: mongodb::error::Result<Option<T>>,
    ) -> Result<Option<T>> {
        let ended = match written {
            Ok(Some(value)) => match self.session.commit_transaction().await {
                Ok(()) => Ok(Some(value)),
                Err(error) if error.contains_label(TRANSIENT_TRANSACTION_ERROR) => {
                    Err(before_commit(error))
                }
                // The note stays, since the transaction may still be open.
                Err(error) => return Err(StoreError::Unanswered(error.kind.to_string())),
            },
            failed => {
                // The driver keeps a failure to abort to itself.
                self.session.abort_transaction().await.ok();
                match failed {
                    Err(error) if !is_a_conflict(&error) => return Err(before_commit(error)),
                    _ => Ok(None),
                }
            }
        };
        // A note that is left only has a session killed, which at worst fails one later operation.
        db.meta().delete_one(self.note).await.ok();
        ended
    }
}

pub async fn abort_overdue(db: &Db) -> Result<()> {
    let filter = doc! {
        "_id": { "$gt": NOTE, "$lt": format!("{NOTE}~") },
        "until": { "$lt": Timestamp::now().as_microsecond() },
    };
    for note in fetch::<Document>(db.meta().find(filter), MAX_OVERDUE).await? {
        // A user needs no privilege to kill its own sessions.
        let kill = doc! { "killSessions": [note.get("session")] };
        db.0.client().database("admin").run_command(kill).await?;
        db.meta()
            .delete_one(doc! { "_id": note.get("_id") })
            .await?;
        tracing::warn!("ended the transaction of a launch that had passed its deadline");
    }
    Ok(())
}
