//! Work that keeps a core busy, kept off the threads that answer requests.

use std::{io, num::NonZero, sync::LazyLock, thread::available_parallelism};

use tokio::{
    runtime::{Builder, Runtime},
    sync::Semaphore,
};

use crate::lane::{Lane, PerLane};

static POOLS: LazyLock<PerLane<Pool>> = LazyLock::new(|| PerLane::new(Pool::of));

/// One thread for each slot, and no more. Each thread has a heap of its own, so jobs that took turns on many threads
/// would take much more memory, and find none of it in the processor's cache.
struct Pool {
    /// The queue for these is bounded by the lane's limit on requests in progress.
    slots: Semaphore,
    /// It runs no tasks. Its blocking threads start when they are needed, and end when they are idle.
    threads: io::Result<Runtime>,
}

impl Pool {
    fn of(lane: Lane) -> Self {
        let slots = slots_of(lane);
        let threads = Builder::new_current_thread()
            .max_blocking_threads(slots)
            .thread_name("compute")
            .build();
        Self {
            slots: Semaphore::new(slots),
            threads,
        }
    }
}

/// More jobs at once than this would only take more memory. Editors have a few more than there are cores, so that
/// small jobs get past a large one.
fn slots_of(lane: Lane) -> usize {
    match lane {
        Lane::Editors | Lane::Renders => cores() + 2,
        _ => cores(),
    }
}

pub fn cores() -> usize {
    available_parallelism().map_or(1, NonZero::get)
}

/// A job whose caller has gone by the time of its turn never runs. It must start no task.
pub async fn compute<T: Send + 'static>(
    lane: Lane,
    job: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    let pool = POOLS.get(lane);
    let threads = pool.threads.as_ref()?;
    let slot = pool.slots.acquire().await?;
    let done = threads.spawn_blocking(move || {
        let _slot = slot;
        job()
    });
    Ok(done.await?)
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, thread};

    use futures_util::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn a_lane_has_no_more_threads_than_slots_and_shares_none() {
        let threads_of = async |lane| {
            let jobs = (0..500).map(|_| compute(lane, || thread::current().id()));
            HashSet::<_>::from_iter(try_join_all(jobs).await.unwrap())
        };
        let renders = threads_of(Lane::Renders).await;
        assert!(renders.len() <= slots_of(Lane::Renders));
        assert!(renders.is_disjoint(&threads_of(Lane::Public).await));
    }

    #[tokio::test]
    async fn jobs_that_panic_leave_their_slots_and_threads_to_others() {
        for _ in 0..=slots_of(Lane::Searches) {
            let job = compute::<()>(Lane::Searches, || panic!("a faulty job"));
            assert!(job.await.is_err());
        }
        assert_eq!(compute(Lane::Searches, || 7).await.unwrap(), 7);
    }
}
