//! Runs one store operation under a deadline.
//!
//! The operation gets a task of its own, because MongoDB's driver must not be dropped mid-call. Such
//! tasks outlive their callers while the store is frozen, so their number is limited too.

use std::{sync::Arc, time::Duration};

use tokio::sync::Semaphore;
use tracing::Instrument;

use crate::{Result, StoreError};

const DEADLINE: Duration = Duration::from_secs(2);
const LONG_DEADLINE: Duration = Duration::from_secs(60);
const MAX_RUNNING: usize = 2048;

tokio::task_local! {
    static OWN_DEADLINE: Duration;
}

/// For a long job that no request waits on, and that one slow sync would otherwise end.
pub async fn with_long_deadline<T>(job: impl Future<Output = T>) -> T {
    OWN_DEADLINE.scope(LONG_DEADLINE, job).await
}

#[derive(Clone)]
pub struct Operations {
    system: &'static str,
    slots: Arc<Semaphore>,
}

impl Operations {
    pub fn new(system: &'static str) -> Self {
        Self {
            system,
            slots: Arc::new(Semaphore::new(MAX_RUNNING)),
        }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        name: &'static str,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let slot = self
            .slots
            .clone()
            .try_acquire_owned()
            .map_err(StoreError::unavailable)?;
        let task = tokio::spawn(async move {
            let _slot = slot;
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
        let deadline = OWN_DEADLINE.try_get().unwrap_or(DEADLINE);
        match tokio::time::timeout(deadline, task).instrument(span).await {
            Ok(Ok(result)) => result,
            Ok(Err(stopped)) => Err(StoreError::Unanswered(stopped.to_string())),
            Err(_) => Err(StoreError::Unanswered(format!(
                "{name} got no answer in {deadline:?}"
            ))),
        }
    }
}
