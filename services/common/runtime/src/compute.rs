//! Work that keeps a core busy, kept off the threads that answer requests.

use std::{num::NonZero, sync::LazyLock, thread::available_parallelism};

use tokio::sync::Semaphore;

/// More jobs at once than this would only take more memory. There are a few more than cores, so that
/// small ones get past a large one. The queue is bounded by the limit on requests in progress.
static SLOTS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, NonZero::get) + 2));

/// A job whose caller has gone by the time of its turn never runs.
pub async fn compute<T: Send + 'static>(
    job: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    let slot = SLOTS.acquire().await?;
    let done = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        job()
    });
    Ok(done.await?)
}
