//! Calls of one kind that arrive together, or while another is running, share the next command.
//!
//! Nobody is given the answer of a query that began before they asked, so it is as fresh as one of their own.

use std::{
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared, WeakShared},
};
use tracing::Instrument;

use crate::{Result, StoreError, operation::has_own_deadline};

/// A command that is stuck holds the next one up no longer than this.
const MAX_WAIT: Duration = Duration::from_millis(25);
/// What a batch may weigh, so that it stays well within an operation's deadline. A heavier call goes alone.
const MAX_WEIGHT: usize = 128;
/// This much of a write weighs as much as a key.
const BYTES_A_WEIGHT: usize = 64 << 10;

/// A batch of this many calls begins a burst, which lasts this long. Fewer callers, such as the schedules that fire at
/// once, would leave the cores idle while they waited.
const BURST_CALLS: usize = 32;
const BURST: Duration = Duration::from_secs(1);
/// In a burst, a batch waits this long for the rest of its calls. On busy cores they are too far apart to meet otherwise.
const LINGER: Duration = Duration::from_millis(2);

pub struct Batcher<T, V> {
    newest: Mutex<Option<Batch<T, V>>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

struct Batch<T, V> {
    /// `None` once it has begun.
    items: Arc<Mutex<Option<Vec<T>>>>,
    weight: usize,
    calls: usize,
    /// When this batch, or an earlier one, last had [`BURST_CALLS`].
    crowded_at: Option<Instant>,
    /// It is forgotten with the last of its callers.
    answer: WeakShared<Pending<V>>,
}

type Pending<V> = BoxFuture<'static, Result<Arc<V>>>;
/// An answer to wait for, and the places of one caller's items among those of its command.
type Joined<V> = (Shared<Pending<V>>, Range<usize>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T, V> Default for Batcher<T, V> {
    fn default() -> Self {
        Self {
            newest: Mutex::default(),
            turn: Arc::default(),
        }
    }
}

impl<T, V> Batch<T, V> {
    fn is_in_a_burst(&self) -> bool {
        self.crowded_at.is_some_and(|time| time.elapsed() < BURST)
    }

    /// Takes the items, unless it has begun or has no room.
    fn admit(&mut self, items: &mut Vec<T>, weight: usize) -> Option<Joined<V>> {
        let mut waiting = lock(&self.items);
        let waiting = waiting.as_mut()?;
        let answer = self.answer.upgrade()?;
        self.weight = Some(self.weight + weight).filter(|sum| *sum <= MAX_WEIGHT)?;
        self.calls += 1;
        if self.calls == BURST_CALLS {
            self.crowded_at = Some(Instant::now());
        }
        let start = waiting.len();
        waiting.append(items);
        Some((answer, start..waiting.len()))
    }
}

impl<T: Send + 'static, V: Send + Sync + 'static> Batcher<T, V> {
    /// What a query answered for these keys, and perhaps for others. It is given each key once, in order. Every caller
    /// must pass the same query.
    pub async fn ask<F>(
        &self,
        keys: Vec<T>,
        query: impl FnOnce(Vec<T>) -> F + Send + 'static,
    ) -> Result<Arc<V>>
    where
        T: Ord,
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let weight = keys.len();
        let query_each_once = |mut keys: Vec<T>| {
            keys.sort();
            keys.dedup();
            query(keys)
        };
        let (answer, _) = self.share(keys, weight, query_each_once).await?;
        Ok(answer)
    }

    /// What a command answered, and the places of these writes among those that it was given. They have this many
    /// bytes in all. Every caller must pass the same command.
    pub async fn write<F>(
        &self,
        writes: Vec<T>,
        bytes: usize,
        command: impl FnOnce(Vec<T>) -> F + Send + 'static,
    ) -> Result<(Arc<V>, Range<usize>)>
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let weight = writes.len() + bytes / BYTES_A_WEIGHT;
        self.share(writes, weight, command).await
    }

    async fn share<F>(
        &self,
        mut items: Vec<T>,
        weight: usize,
        command: impl FnOnce(Vec<T>) -> F + Send + 'static,
    ) -> Result<(Arc<V>, Range<usize>)>
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let alone = 0..items.len();
        if weight > MAX_WEIGHT || has_own_deadline() {
            return Ok((Arc::new(command(items).await?), alone));
        }
        let (answer, places) = {
            let mut newest = lock(&self.newest);
            let admit = |batch: &mut Batch<T, V>| batch.admit(&mut items, weight);
            newest.as_mut().and_then(admit).unwrap_or_else(|| {
                let items = Arc::new(Mutex::new(Some(items)));
                let crowded_at = newest.as_ref().and_then(|last| last.crowded_at);
                let lingers = newest.as_ref().is_some_and(Batch::is_in_a_burst);
                let answer = self.start(items.clone(), lingers, command);
                *newest = answer.downgrade().map(|answer| Batch {
                    items,
                    weight,
                    calls: 1,
                    crowded_at,
                    answer,
                });
                (answer, alone)
            })
        };
        Ok((answer.await?, places))
    }

    /// In a task of its own, since the caller who opened the batch may hang up.
    fn start<F>(
        &self,
        items: Arc<Mutex<Option<Vec<T>>>>,
        lingers: bool,
        command: impl FnOnce(Vec<T>) -> F + Send + 'static,
    ) -> Shared<Pending<V>>
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let turn = self.turn.clone();
        let work = async move {
            if lingers {
                tokio::time::sleep(LINGER).await;
            }
            let _turn = tokio::time::timeout(MAX_WAIT, turn.lock()).await;
            // Those who had the same answer as the first caller are about to ask too.
            tokio::task::yield_now().await;
            let items = lock(&items).take().unwrap_or_default();
            command(items).await.map(Arc::new)
        };
        let task = tokio::spawn(work.in_current_span());
        let stopped = |cause: tokio::task::JoinError| StoreError::Unanswered(cause.to_string());
        async move { task.await.map_err(stopped)? }.boxed().shared()
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures_util::future::join_all;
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
        let many = Vec::from_iter(0..=MAX_WEIGHT);
        let answers = tokio::join!(
            echo(&batcher, vec![3, 2]),
            echo(&batcher, many.clone()),
            echo(&batcher, vec![2, 4])
        );
        assert_eq!(answers, (vec![2, 3, 4], many, vec![2, 3, 4]));
        assert_eq!(echo(&batcher, vec![5]).await, [5]);
    }

    #[tokio::test]
    async fn only_a_crowded_batch_begins_a_burst_and_small_ones_do_not_prolong_it() {
        let batcher = Batcher::default();
        let crowded_at = async |calls: usize| {
            join_all((0..calls).map(|key| echo(&batcher, vec![key, key + 1]))).await;
            lock(&batcher.newest).as_ref().unwrap().crowded_at
        };
        assert_eq!(crowded_at(BURST_CALLS - 1).await, None);
        assert_eq!(crowded_at(BURST_CALLS - 1).await, None);
        let begun = crowded_at(BURST_CALLS).await;
        assert!(begun.is_some());
        assert_eq!(crowded_at(1).await, begun);
        tokio::time::sleep(BURST).await;
        assert!(!lock(&batcher.newest).as_ref().unwrap().is_in_a_burst());
    }

    #[tokio::test]
    async fn writes_keep_their_places_and_a_full_batch_is_followed_by_another() {
        let batcher = Batcher::default();
        let write = async |writes: Vec<usize>, bytes: usize| {
            let written = batcher.write(writes, bytes, |all| ready(Ok(all))).await;
            let (all, places) = written.unwrap();
            (all.to_vec(), places)
        };
        let half = MAX_WEIGHT * BYTES_A_WEIGHT / 2;
        let answers = tokio::join!(
            write(vec![7, 7], 0),
            write(vec![7], half),
            write(vec![2], half),
            write(vec![1], 0)
        );
        let first = vec![7, 7, 7];
        let second = vec![2, 1];
        assert_eq!(
            answers,
            (
                (first.clone(), 0..2),
                (first, 2..3),
                (second.clone(), 0..1),
                (second, 1..2)
            )
        );
    }
}
