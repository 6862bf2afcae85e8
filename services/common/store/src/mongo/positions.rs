//! In the log and in the audit trail, an entry's position is its `_id`. So of two processes that append at once, one
//! loses. The winner may have had other entries, or fewer, so the loser goes on behind it.

use std::time::Duration;

use crate::{Result, StoreError, Written};

const MAX_ATTEMPTS: usize = 16;
const MAX_PAUSE: Duration = Duration::from_millis(40);

/// Each attempt must pass over the entries that are there by then.
pub async fn append_behind_others<F>(name: &str, attempt: impl Fn() -> F) -> Result<()>
where
    F: Future<Output = Result<Written>>,
{
    for _ in 0..MAX_ATTEMPTS {
        if attempt().await?.is_applied() {
            return Ok(());
        }
        let pause = rand::random_range(Duration::ZERO..MAX_PAUSE);
        tokio::time::sleep(pause).await;
    }
    Err(StoreError::unavailable(format!(
        "others keep appending to {name}"
    )))
}
