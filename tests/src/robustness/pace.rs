//! Keeps the workload within what the machine can do. Past that, reads fail and secondaries stay behind with no fault at all.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use tokio::sync::RwLock;

/// A turn that is faster than this is followed by the next at once.
const BRISK: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_millis(1500);
const PATIENCE: Duration = Duration::from_secs(3);

static RESTING: RwLock<()> = RwLock::const_new(());

/// Of one writer.
#[derive(Default)]
pub struct Pace(Option<Instant>);

impl Pace {
    /// The longer the last turn took, the longer it waits.
    pub async fn next_turn(&mut self) {
        let took = self.0.map(|began| began.elapsed()).unwrap_or_default();
        tokio::time::sleep((3 * took.saturating_sub(BRISK)).min(LONGEST_PAUSE)).await;
        drop(RESTING.read().await);
        self.0 = Some(Instant::now());
    }
}

/// The writers rest while a recovery takes long.
pub async fn resting_if_slow<T>(recovery: impl Future<Output = T>) -> T {
    let mut recovery = pin!(recovery);
    if let Ok(outcome) = tokio::time::timeout(PATIENCE, &mut recovery).await {
        return outcome;
    }
    let _resting = RESTING.write().await;
    recovery.await
}
