//! Conditional writes of articles that arrive together share one command. Each is still an update of one document, with
//! an answer of its own.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use mongodb::{
    bson::{Document, doc},
    error::{BulkWriteError, ErrorKind, PartialBulkWriteResult},
    options::{Hint, UpdateOneModel},
    results::UpdateResult,
};

use super::{Db, Mongo, refusal};
use crate::{Batcher, Result, StoreError, Written};

/// After a shared command has failed, each write goes alone for this long. One that waits for an abandoned launch then
/// holds no others up when it is sent again.
const PAUSE: Duration = Duration::from_secs(30);

const COMMAND_NOT_FOUND: i32 = 59;
const COMMAND_NOT_SUPPORTED: i32 = 115;

pub struct Swap {
    pub filter: Document,
    pub update: Document,
}

/// One for each swap. `None` if the server cannot take them together, and so has carried out none.
type Answers = Option<Vec<Result<Written>>>;

pub struct Swaps {
    operation: &'static str,
    batcher: Batcher<Swap, Answers>,
    paused_at: Mutex<Option<Instant>>,
}

impl Swaps {
    pub fn new(operation: &'static str) -> Self {
        Self {
            operation,
            batcher: Batcher::default(),
            paused_at: Mutex::default(),
        }
    }

    /// `bytes` is about how much it writes. The swap is made again if it has to go alone after all.
    pub async fn swap(
        &self,
        store: &Mongo,
        make: impl Fn() -> Result<Swap>,
        bytes: usize,
    ) -> Result<Written> {
        let is_paused = self.paused_at().is_some_and(|time| time.elapsed() < PAUSE);
        if !is_paused {
            match self.share(store, make()?, bytes).await {
                Ok(Some(answer)) => return answer,
                unanswered => {
                    *self.paused_at() = Some(Instant::now());
                    unanswered?;
                }
            }
        }
        let Swap { filter, update } = make()?;
        store.swap(self.operation, filter, update).await
    }

    /// This swap's part of the [`Answers`] to a shared command.
    async fn share(
        &self,
        store: &Mongo,
        swap: Swap,
        bytes: usize,
    ) -> Result<Option<Result<Written>>> {
        let store = store.clone();
        let operation = self.operation;
        let command = async move |swaps| store.write(operation, |db| swap_each(db, swaps)).await;
        let (answers, places) = self.batcher.write(vec![swap], bytes, command).await?;
        Ok(answers.as_deref().map(|each| each[places.start].clone()))
    }

    fn paused_at(&self) -> MutexGuard<'_, Option<Instant>> {
        self.paused_at
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// Other indexes begin with the ID too, and choosing among them takes time.
fn by_id() -> Document {
    doc! { "_id": 1 }
}

pub async fn swap_one(db: Db, Swap { filter, update }: Swap) -> Result<Written> {
    let articles = db.articles();
    let found = articles
        .find_one_and_update(filter, update)
        .projection(by_id())
        .hint(Hint::Keys(by_id()))
        .await?;
    Ok(Written::applied_if(found.is_some()))
}

async fn swap_each(db: Db, swaps: Vec<Swap>) -> Result<Answers> {
    let count = swaps.len();
    let swaps = match <[Swap; 1]>::try_from(swaps) {
        Ok([only]) => return Ok(Some(vec![swap_one(db, only).await])),
        Err(several) => several,
    };
    let namespace = db.articles().namespace();
    let model = |Swap { filter, update }| {
        let model = UpdateOneModel::builder().namespace(namespace.clone());
        model
            .filter(filter)
            .update(update)
            .hint(Some(by_id().into()))
            .build()
    };
    let mut command = db.0.client().bulk_write(swaps.into_iter().map(model));
    if let Some(concern) = db.0.write_concern() {
        command = command.write_concern(concern.clone());
    }
    let (updates, refused) = match command.ordered(false).verbose_results().await {
        Ok(result) => (result.update_results, HashMap::new()),
        Err(error) => match &*error.kind {
            kind if lacks_bulk_writes(kind) => return Ok(None),
            // Unless the write concern was met, nothing is known of any update.
            ErrorKind::BulkWrite(failure) if failure.write_concern_errors.is_empty() => {
                (updates_of(failure), failure.write_errors.clone())
            }
            _ => return Err(error.into()),
        },
    };
    let answer = |place: usize| match (updates.get(&place), refused.get(&place)) {
        (Some(update), _) => Ok(Written::applied_if(update.matched_count == 1)),
        (_, Some(error)) => refusal(error.code, &error.message),
        _ => Err(StoreError::Unanswered("a write got no answer".into())),
    };
    Ok(Some((0..count).map(answer).collect()))
}

/// Before 8.0, MongoDB cannot tell which updates of a command have matched. The driver knows that by the server's version.
/// A proxy, or a compatible service, may give a later version and still refuse the command.
fn lacks_bulk_writes(kind: &ErrorKind) -> bool {
    match kind {
        ErrorKind::IncompatibleServer { .. } => true,
        ErrorKind::Command(refusal) => {
            matches!(refusal.code, COMMAND_NOT_FOUND | COMMAND_NOT_SUPPORTED)
        }
        _ => false,
    }
}

/// Those that were carried out, by their places.
fn updates_of(failure: &BulkWriteError) -> HashMap<usize, UpdateResult> {
    match &failure.partial_result {
        Some(PartialBulkWriteResult::Verbose(result)) => result.update_results.clone(),
        _ => HashMap::new(),
    }
}
