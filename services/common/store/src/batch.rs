//! Lookups of one kind that arrive while another is running share the next query.
//!
//! Nobody is given the answer of a query that began before they asked, so it is as fresh as one of their own.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tracing::Instrument;

use crate::{Result, StoreError};

/// A query that is stuck holds the next one up no longer than this.
const MAX_WAIT: Duration = Duration::from_millis(25);
/// A lookup that does not fit goes alone.
const MAX_KEYS: usize = 64;

pub struct Batcher<K, V> {
    /// The batch that has not begun yet.
    open: Arc<Mutex<Option<Batch<K, V>>>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

struct Batch<K, V> {
    keys: BTreeSet<K>,
    answer: Shared<BoxFuture<'static, Result<Arc<V>>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<K, V> Default for Batcher<K, V> {
    fn default() -> Self {
        Self {
            open: Arc::default(),
            turn: Arc::default(),
        }
    }
}

impl<K: Ord + Send + 'static, V: Send + Sync + 'static> Batcher<K, V> {
    /// What a query answered for these keys, and perhaps for others. Every caller must pass the same query.
    pub async fn ask<F>(
        &self,
        keys: Vec<K>,
        query: impl FnOnce(Vec<K>) -> F + Send + 'static,
    ) -> Result<Arc<V>>
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let answer = {
            let mut open = lock(&self.open);
            let waiting = open.as_ref().map_or(0, |batch| batch.keys.len());
            if waiting + keys.len() > MAX_KEYS {
                async { query(keys).await.map(Arc::new) }.boxed()
            } else {
                let batch = open.get_or_insert_with(|| self.start(query));
                batch.keys.extend(keys);
                batch.answer.clone().boxed()
            }
        };
        answer.await
    }

    /// In a task of its own, since the caller who opened the batch may hang up.
    fn start<F>(&self, query: impl FnOnce(Vec<K>) -> F + Send + 'static) -> Batch<K, V>
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let open = self.open.clone();
        let turn = self.turn.clone();
        let work = async move {
            let _turn = tokio::time::timeout(MAX_WAIT, turn.lock()).await;
            let closed = lock(&open).take();
            let keys = closed.into_iter().flat_map(|batch| batch.keys).collect();
            query(keys).await.map(Arc::new)
        };
        let task = tokio::spawn(work.in_current_span());
        let answer = async { task.await.map_err(StoreError::unavailable)? };
        Batch {
            keys: BTreeSet::new(),
            answer: answer.boxed().shared(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use tokio::sync::oneshot;

    use super::*;

    async fn echo(batcher: &Batcher<usize, Vec<usize>>, keys: Vec<usize>) -> Vec<usize> {
        let answer = batcher.ask(keys, |keys| ready(Ok(keys))).await;
        answer.unwrap().to_vec()
    }

    #[tokio::test]
    async fn lookups_share_a_query_that_begins_after_them_and_outlast_one_that_is_stuck() {
        let batcher = Batcher::default();
        let (begin, begun) = oneshot::channel();
        let stuck = batcher.ask(vec![1], |keys| {
            begin.send(keys).unwrap();
            pending()
        });
        tokio::select! {
            _ = stuck => panic!("it has no answer"),
            keys = begun => assert_eq!(keys.unwrap(), [1]),
        }
        let many = Vec::from_iter(0..MAX_KEYS);
        let answers = tokio::join!(
            echo(&batcher, vec![3, 2]),
            echo(&batcher, many.clone()),
            echo(&batcher, vec![2, 4])
        );
        assert_eq!(answers, (vec![2, 3, 4], many, vec![2, 3, 4]));
        assert_eq!(echo(&batcher, vec![5]).await, [5]);
    }
}
