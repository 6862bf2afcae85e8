//! Inserts into one collection that arrive together share one command. Each still has an answer of its own.

use mongodb::{
    Collection,
    bson::{Document, RawDocumentBuf},
    error::{ErrorKind, InsertManyError},
};

use super::{Db, Mongo, refusal};
use crate::{Batcher, Result, StoreError, Written};

pub struct Inserts {
    operation: &'static str,
    collection: fn(&Db) -> Collection<Document>,
    batcher: Batcher<RawDocumentBuf, Vec<Result<Written>>>,
}

impl Inserts {
    pub fn new(operation: &'static str, collection: fn(&Db) -> Collection<Document>) -> Self {
        Self {
            operation,
            collection,
            batcher: Batcher::default(),
        }
    }

    /// A conflict if one of the documents has an ID that is taken. The others may then have been inserted.
    pub async fn insert(&self, store: &Mongo, documents: Vec<Document>) -> Result<Written> {
        let raw = documents.iter().map(RawDocumentBuf::try_from);
        let raw: Vec<_> = raw
            .map(|raw| raw.map_err(StoreError::corrupt))
            .collect::<Result<_>>()?;
        let bytes = raw.iter().map(|raw| raw.as_bytes().len()).sum();
        let store = store.clone();
        let operation = self.operation;
        let collection = self.collection;
        let command = async move |documents| {
            let insert = |db| insert_each(collection(&db).clone_with_type(), documents);
            store.write(operation, insert).await
        };
        let (answers, places) = self.batcher.write(raw, bytes, command).await?;
        let own: Vec<_> = answers[places].iter().cloned().collect::<Result<_>>()?;
        Ok(Written::applied_if(
            own.into_iter().all(Written::is_applied),
        ))
    }
}

/// One answer for each document.
async fn insert_each(
    collection: Collection<RawDocumentBuf>,
    documents: Vec<RawDocumentBuf>,
) -> Result<Vec<Result<Written>>> {
    let mut answers = vec![Ok(Written::Applied); documents.len()];
    let Err(error) = collection.insert_many(documents).ordered(false).await else {
        return Ok(answers);
    };
    // Unless the write concern was met, nothing is known of any document.
    let ErrorKind::InsertMany(InsertManyError {
        write_errors: Some(refused),
        write_concern_error: None,
        ..
    }) = &*error.kind
    else {
        return Err(error.into());
    };
    for one in refused {
        let answer = answers.get_mut(one.index).ok_or_else(|| error.clone())?;
        *answer = refusal(one.code, &one.message);
    }
    Ok(answers)
}
