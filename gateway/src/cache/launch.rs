//! Whole launch: no read shows part of a launch, and nothing of one is served while a page from before it still can be.
//!
//! A launch changes the store's fence in its own transaction. So a read that had the same fence before and after it
//! met no launch, and a fence that is news outdates all of its launch's pages, whether or not the publisher has yet.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use diptych_article::{CacheTag, launch::LastLaunch};
use diptych_cache::Cache;
use diptych_proto as pb;
use diptych_runtime::client::call;

use crate::pages::{PageError, Pages, or_empty};

/// A read is lost only to a launch that commits while it runs.
const MAX_READS: usize = 6;

pub struct SharedFence {
    pages: Arc<Pages>,
    cache: Arc<dyn Cache>,
    /// One that the store has had.
    seen: Mutex<Arc<LastLaunch>>,
    /// The ID of one that the cache has had.
    bumped: Mutex<String>,
}

/// An answer that is wholly from before or after each launch.
pub struct Whole<T> {
    pub answer: T,
    /// False if the cache could not be told of the last launch, so that the answer must not be kept.
    pub is_fenced: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SharedFence {
    pub fn new(pages: Arc<Pages>, cache: Arc<dyn Cache>) -> Self {
        Self {
            pages,
            cache,
            seen: Mutex::default(),
            bumped: Mutex::default(),
        }
    }

    pub async fn read<T, F>(&self, read: impl Fn() -> F) -> Result<Whole<T>, PageError>
    where
        F: Future<Output = Result<T, PageError>>,
    {
        let mut before = lock(&self.seen).clone();
        for _ in 0..MAX_READS {
            let answer = read().await;
            // That something is not found may be the work of a launch, too.
            if matches!(answer, Err(PageError::Unavailable)) {
                break;
            }
            if let Some(later) = self.launch_after(&before).await? {
                before = Arc::new(later);
                *lock(&self.seen) = before.clone();
                continue;
            }
            let is_fenced = self.bump(&before).await;
            return answer.map(|answer| Whole { answer, is_fenced });
        }
        Err(PageError::Unavailable)
    }

    async fn launch_after(&self, known: &LastLaunch) -> Result<Option<LastLaunch>, PageError> {
        let _turn = self.pages.queues.fences.turn().await?;
        let request = pb::GetLastLaunchRequest {
            known_fence: known.id.clone(),
        };
        let last = call(or_empty(self.pages.reader.clone().get_last_launch(request))).await?;
        let tag = |text: &String| CacheTag::new(text).unwrap_or_else(CacheTag::site);
        Ok((last.fence != known.id).then(|| LastLaunch {
            id: last.fence,
            previous: last.previous_fence,
            tags: last.cache_tags.iter().map(tag).collect(),
        }))
    }

    async fn bump(&self, launch: &LastLaunch) -> bool {
        if launch.id.is_empty() || *lock(&self.bumped) == launch.id {
            return true;
        }
        let is_bumped = self.cache.bump_launch(launch).await.is_ok();
        if is_bumped {
            *lock(&self.bumped) = launch.id.clone();
        }
        is_bumped
    }
}
