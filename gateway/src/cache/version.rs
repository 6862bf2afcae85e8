//! Fresh on return: every request is answered under a version read that started after it arrived.
//! All the requests that arrive during one read share the next.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
};

use diptych_article::CacheTag;
use diptych_cache::{Cache, Changes, Version};
use tokio::sync::{mpsc, oneshot};

/// A request waits here once, so the listener's limit on connections is reached first.
const MAX_WAITING: usize = 16_384;
/// Past this many changed tags it is cheaper to forget them, and every page with them.
const MAX_TAGS: usize = 100_000;

/// What this process knows to have changed.
#[derive(Default)]
struct Ledger {
    version: Version,
    /// Changes up to this counter are not known.
    floor: u64,
    changed_at: HashMap<CacheTag, u64>,
}

impl Ledger {
    fn record(&mut self, Changes { version, tags }: Changes) {
        match tags.filter(|_| self.changed_at.len() < MAX_TAGS) {
            Some(tags) => self.changed_at.extend(tags),
            None => {
                self.floor = version.counter;
                self.changed_at = HashMap::new();
            }
        }
        self.version = version;
    }

    fn is_current(&self, tag: &CacheTag, made_at: Version) -> bool {
        made_at.epoch == self.version.epoch
            && made_at.counter >= *self.changed_at.get(tag).unwrap_or(&self.floor)
    }
}

pub struct Versions {
    cache: Arc<dyn Cache>,
    ledger: Arc<RwLock<Ledger>>,
    waiting: mpsc::Sender<oneshot::Sender<bool>>,
}

impl Versions {
    pub fn new(cache: Arc<dyn Cache>, on_new_epoch: impl Fn() + Send + 'static) -> Self {
        let (waiting, queue) = mpsc::channel(MAX_WAITING);
        let ledger = Arc::<RwLock<Ledger>>::default();
        tokio::spawn(read_for(queue, cache.clone(), ledger.clone(), on_new_epoch));
        Self {
            cache,
            ledger,
            waiting,
        }
    }

    /// Learns of every bump that was acknowledged before this call. False if it cannot.
    pub async fn refresh(&self) -> bool {
        if self
            .cache
            .peek()
            .is_some_and(|version| version == read(&self.ledger).version)
        {
            return true;
        }
        let (tell, told) = oneshot::channel();
        self.waiting.try_send(tell).is_ok() && told.await.unwrap_or(false)
    }

    pub fn are_current(&self, dependencies: &[(CacheTag, Version)]) -> bool {
        let ledger = read(&self.ledger);
        dependencies
            .iter()
            .all(|(tag, made_at)| ledger.is_current(tag, *made_at))
    }
}

fn read(ledger: &RwLock<Ledger>) -> RwLockReadGuard<'_, Ledger> {
    ledger.read().unwrap_or_else(PoisonError::into_inner)
}

/// Lets the requests that are already on their sockets join the coming read, so that they need no other.
async fn gather<Waiter>(queue: &mut mpsc::Receiver<Waiter>, waiting: &mut Vec<Waiter>) {
    const MAX_TURNS: usize = 4;
    for _ in 0..MAX_TURNS {
        tokio::task::yield_now().await;
        if queue.is_empty() {
            return;
        }
        queue.recv_many(waiting, MAX_WAITING).await;
    }
}

async fn read_for(
    mut queue: mpsc::Receiver<oneshot::Sender<bool>>,
    cache: Arc<dyn Cache>,
    ledger: Arc<RwLock<Ledger>>,
    on_new_epoch: impl Fn(),
) {
    let mut waiting = Vec::new();
    // The waiters are taken first. One that came after the read began must have the next.
    while queue.recv_many(&mut waiting, MAX_WAITING).await > 0 {
        gather(&mut queue, &mut waiting).await;
        let seen = read(&ledger).version;
        let changes = cache.changes(seen).await;
        let known = changes.is_ok();
        if let Some(changes) = changes.ok().filter(|changes| changes.version != seen) {
            if changes.version.epoch != seen.epoch {
                on_new_epoch();
            }
            ledger
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .record(changes);
        }
        for waiter in waiting.drain(..) {
            // A waiter whose client has gone no longer listens.
            waiter.send(known).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_current_until_its_tag_changes_or_something_is_missed() {
        let at = |epoch, counter| Version { epoch, counter };
        let mut ledger = Ledger::default();
        let changed = CacheTag::lists();
        let other = CacheTag::site();
        ledger.record(Changes {
            version: at(1, 3),
            tags: None,
        });
        ledger.record(Changes {
            version: at(1, 5),
            tags: Some(vec![(changed.clone(), 4)]),
        });
        assert!(!ledger.is_current(&changed, at(1, 3)));
        assert!(ledger.is_current(&changed, at(1, 4)));
        assert!(ledger.is_current(&other, at(1, 3)));
        assert!(
            !ledger.is_current(&other, at(1, 2)),
            "made before the changes that are known"
        );
        ledger.record(Changes {
            version: at(2, 0),
            tags: None,
        });
        assert!(
            !ledger.is_current(&other, at(1, 9)),
            "made in another epoch"
        );
    }
}
