//! Overload sheds the excess and keeps the rest.
//!
//! Only a few requests of each kind are at work at once, so that they are answered at the usual rate and leave the
//! processor to editors. The others wait their turn in order, for a limited time. Refusing them at once would not
//! do: each client would ask again at once, and the refusals alone would use up the process.

use std::{sync::LazyLock, time::Duration};

use diptych_runtime::metrics::{self, Counter, Family};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::error::PageError;

/// Leaves time for the work itself within a request's deadline.
const MAX_WAIT: Duration = Duration::from_secs(2);

static SHED: LazyLock<Family<Counter>> = LazyLock::new(|| {
    metrics::register(
        "public_requests_shed",
        "Public requests that got no turn in time",
        Family::default(),
    )
});

/// Requests that wait for a turn. The limits on connections and on fills bound their number.
pub struct Queue {
    places: Semaphore,
    shed: Counter,
}

impl Queue {
    pub fn new(name: &str, places: usize) -> Self {
        let shed = SHED.get_or_create(&vec![("queue", name.into())]).clone();
        Self {
            places: Semaphore::new(places),
            shed,
        }
    }

    pub async fn turn(&self) -> Result<SemaphorePermit<'_>, PageError> {
        self.turn_for(1).await
    }

    /// Waits for a turn that takes several places.
    pub async fn turn_for(&self, places: u32) -> Result<SemaphorePermit<'_>, PageError> {
        if let Ok(Ok(turn)) = tokio::time::timeout(MAX_WAIT, self.places.acquire_many(places)).await
        {
            return Ok(turn);
        }
        self.shed.inc();
        Err(PageError::Unavailable)
    }
}

pub struct Queues {
    /// Pages that are not cached.
    pub misses: Queue,
    /// Paths, aliases and short links, which any address may be.
    pub lookups: Queue,
    /// Reads of the shared fence, of which one follows every miss and lookup.
    pub fences: Queue,
    pub searches: Queue,
    pub media: Queue,
    /// Each place is a MiB of a large file on its way from the reader.
    pub large_media: Queue,
    /// One decoded image can take 160 MiB.
    pub resizes: Queue,
}

impl Queues {
    pub fn new(max_in_flight: usize) -> Self {
        let places = |per_core: usize| (per_core * diptych_runtime::cores()).min(max_in_flight);
        Self {
            misses: Queue::new("misses", places(16)),
            lookups: Queue::new("lookups", places(16)),
            // They share the store's queries, so more at once would gain nothing.
            fences: Queue::new("fences", places(32).min(256)),
            // A reader takes 64 at once from all of its gateways.
            searches: Queue::new("searches", places(4).min(16)),
            media: Queue::new("media", places(8).min(32)),
            large_media: Queue::new("large_media", 16),
            resizes: Queue::new("resizes", 1),
        }
    }
}
