//! In a burst, the relay takes new articles' audit entries along. MongoDB writes a whole article to take anything off it,
//! so that saves one write of each. Whatever is not taken waits to be gathered, as usual.

use std::{iter, time::Duration};

use diptych_article::audit::AuditEntry;
use jiff::Timestamp;
use mongodb::bson::Document;
use serde::Deserialize;
use tokio::{sync::OwnedMutexGuard, time::timeout};

use super::{
    Db, Mongo,
    audit::{Waiting, pull, try_to_append},
    decode,
};
use crate::{Migration, Written, audit::in_order};

/// Fewer articles than this are no burst.
pub const FEWEST_ARTICLES: usize = 8;
/// A trail that is stuck holds the relay up once, for this long. It is within an operation's deadline.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// Only one append runs at a time, so one that is stuck is not followed by others.
pub struct Turn {
    _held: OwnedMutexGuard<()>,
}

/// All that is read of an event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transition {
    state_revision: u32,
    at: Timestamp,
}

impl Turn {
    /// `None` also until the trail has the index that keeps an entry from being appended twice.
    pub fn take(store: &Mongo) -> Option<Self> {
        let schema = store.schema.remembered()?;
        let held = store.taking_along.clone().try_lock_owned().ok()?;
        schema
            .has(Migration::People)
            .then_some(Self { _held: held })
    }

    /// Answers what to `$pull` from the articles: nothing, unless all the entries are in the trail.
    pub async fn append(self, db: Db, entries: Vec<AuditEntry>) -> Document {
        if entries.is_empty() {
            return Document::new();
        }
        let entries = in_order(entries.into_iter(), iter::empty());
        let appended = pull(&entries);
        // In a task of its own, because the driver must not be dropped mid-call.
        let task = tokio::spawn(async move {
            let _turn = self;
            try_to_append(&db, &entries).await
        });
        match timeout(MAX_WAIT, task).await {
            Ok(Ok(Ok(Written::Applied))) => appended,
            _ => Document::new(),
        }
    }
}

/// Those of an article's waiting entries that are from before its first transition, if that is in its outbox. Any other
/// might overtake a transition that the trail does not have yet.
pub fn before_any_transition(waiting: Vec<Document>, outbox: &[Document]) -> Vec<AuditEntry> {
    let oldest = outbox.first().cloned();
    let oldest = oldest.and_then(|event| decode::<Transition>(event).ok());
    let Some(first) = oldest.filter(|oldest| oldest.state_revision == 1) else {
        return Vec::new();
    };
    let readable = waiting.into_iter().map_while(|one| decode(one).ok());
    let entries = readable.map(|Waiting { entry }| entry);
    entries.take_while(|entry| entry.time <= first.at).collect()
}
