//! Work that keeps a core busy, kept off the threads that answer requests.

use std::{num::NonZero, sync::LazyLock, thread::available_parallelism};

use tokio::sync::Semaphore;

use crate::lane::{Lane, PerLane};

/// More jobs at once than this would only take more memory. Editors have a few more than there are cores, so that
/// small jobs get past a large one. Each queue is bounded by its lane's limit on requests in progress.
static SLOTS: LazyLock<PerLane<Semaphore>> = LazyLock::new(|| {
    PerLane::new(|lane| match lane {
        Lane::Editors | Lane::Renders => Semaphore::new(cores() + 2),
        _ => Semaphore::new(cores()),
    })
});

pub fn cores() -> usize {
    available_parallelism().map_or(1, NonZero::get)
}

/// A job whose caller has gone by the time of its turn never runs.
pub async fn compute<T: Send + 'static>(
    lane: Lane,
    job: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    let slot = SLOTS.get(lane).acquire().await?;
    let done = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        job()
    });
    Ok(done.await?)
}
