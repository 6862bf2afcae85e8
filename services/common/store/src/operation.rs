//! Runs one store operation under a deadline.
//!
//! The operation gets a task of its own, because MongoDB's driver must not be dropped mid-call. Such
//! tasks outlive their callers while the store is frozen, so their number is limited too.
//!
//! Editors, public reads and searches each have their own `Operations`, and with it their own connections.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::{
    sync::Semaphore,
    time::{Instant, timeout_at},
};
use tracing::Instrument;

use crate::{Result, StoreError};

pub const DEADLINE: Duration = Duration::from_secs(2);
const LONG_DEADLINE: Duration = Duration::from_secs(60);
/// The most operations that may be unfinished, with those whose deadline has passed.
const MAX_UNFINISHED: usize = 2048;

tokio::task_local! {
    static OWN_DEADLINE: Duration;
}

/// Runs a job that no request waits on with a longer deadline, so that one slow sync does not end
/// it.
pub async fn with_long_deadline<T>(job: impl Future<Output = T>) -> T {
    with_deadline(LONG_DEADLINE, job).await
}

/// Gives each operation of the job this long.
pub async fn with_deadline<T>(deadline: Duration, job: impl Future<Output = T>) -> T {
    OWN_DEADLINE.scope(deadline, job).await
}

pub(crate) fn has_own_deadline() -> bool {
    OWN_DEADLINE.try_get().is_ok()
}

#[derive(Clone)]
pub struct Operations {
    system: &'static str,
    running: Arc<Semaphore>,
    unfinished: Arc<Semaphore>,
}

impl Operations {
    pub fn new(system: &'static str, at_once: usize) -> Self {
        Self {
            system,
            running: Arc::new(Semaphore::new(at_once)),
            unfinished: Arc::new(Semaphore::new(MAX_UNFINISHED)),
        }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        name: &'static str,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let allowed = OWN_DEADLINE.try_get().unwrap_or(DEADLINE);
        let deadline = Instant::now() + allowed;
        let Ok(Ok(turn)) = timeout_at(deadline, self.running.clone().acquire_owned()).await else {
            return Err(StoreError::Unavailable(format!(
                "{name} got no turn in {allowed:?}"
            )));
        };
        let unfinished = self
            .unfinished
            .clone()
            .try_acquire_owned()
            .map_err(StoreError::unavailable)?;
        let task = tokio::spawn(async move {
            let _unfinished = unfinished;
            let mut work = pin!(work);
            if let Ok(result) = timeout_at(deadline, &mut work).await {
                return result;
            }
            // A server that has frozen must not keep the turn from work that its successor would answer.
            drop(turn);
            work.await
        });
        // Background polling has no span, and would otherwise start a trace at every turn.
        let span = match tracing::Span::current().is_none() {
            true => tracing::Span::none(),
            false => tracing::info_span!(
                "store",
                otel.name = name,
                otel.kind = "client",
                db.system.name = self.system
            ),
        };
        match timeout_at(deadline, task).instrument(span).await {
            Ok(Ok(result)) => result,
            Ok(Err(stopped)) => Err(StoreError::Unanswered(stopped.to_string())),
            Err(_) => Err(StoreError::Unanswered(format!(
                "{name} got no answer in {allowed:?}"
            ))),
        }
    }
}
