//! Conditional writes of articles that arrive together share one command. Each is still an update of one document, with
//! an answer of its own.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use mongodb::{
    bson::{Document, doc},
    error::{BulkWriteError, ErrorKind, PartialBulkWriteResult},
    options::{Hint, UpdateOneModel},
    results::UpdateResult,
};

use super::{Db, Mongo, refusal};
use crate::{Batcher, Result, StoreError, Written};

/// Enough to share each sync of the journal, without taking other editors' connections.
const AT_ONCE: usize = 8;

#[derive(Clone)]
pub struct Swap {
    pub filter: Document,
    pub update: Document,
}

pub struct Swaps {
    operation: &'static str,
    batcher: Batcher<Swap, Vec<Result<Written>>>,
}

impl Swaps {
    pub fn new(operation: &'static str) -> Self {
        Self {
            operation,
            batcher: Batcher::default(),
        }
    }

    /// `bytes` is about how much it writes.
    pub async fn swap(&self, store: &Mongo, swap: Swap, bytes: usize) -> Result<Written> {
        let store = store.clone();
        let operation = self.operation;
        let command = async move |swaps| store.write(operation, |db| swap_each(db, swaps)).await;
        let (answers, places) = self.batcher.write(vec![swap], bytes, command).await?;
        answers[places.start].clone()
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

/// One answer for each swap.
async fn swap_each(db: Db, swaps: Vec<Swap>) -> Result<Vec<Result<Written>>> {
    if swaps.len() > 1
        && let Some(answers) = swap_in_bulk(&db, &swaps).await?
    {
        return Ok(answers);
    }
    let each = stream::iter(swaps).map(|swap| swap_one(db.clone(), swap));
    Ok(each.buffered(AT_ONCE).collect().await)
}

/// `None` for a MongoDB before 8.0, which cannot tell which updates of a command have matched. It is then sent nothing.
async fn swap_in_bulk(db: &Db, swaps: &[Swap]) -> Result<Option<Vec<Result<Written>>>> {
    let namespace = db.articles().namespace();
    let model = |Swap { filter, update }: Swap| {
        let model = UpdateOneModel::builder().namespace(namespace.clone());
        model
            .filter(filter)
            .update(update)
            .hint(Some(by_id().into()))
            .build()
    };
    let mut command = db.0.client().bulk_write(swaps.iter().cloned().map(model));
    if let Some(concern) = db.0.write_concern() {
        command = command.write_concern(concern.clone());
    }
    let (updates, refused) = match command.ordered(false).verbose_results().await {
        Ok(result) => (result.update_results, HashMap::new()),
        Err(error) => match &*error.kind {
            ErrorKind::IncompatibleServer { .. } => return Ok(None),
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
    Ok(Some((0..swaps.len()).map(answer).collect()))
}

/// Those that were carried out, by their places.
fn updates_of(failure: &BulkWriteError) -> HashMap<usize, UpdateResult> {
    match &failure.partial_result {
        Some(PartialBulkWriteResult::Verbose(result)) => result.update_results.clone(),
        _ => HashMap::new(),
    }
}
