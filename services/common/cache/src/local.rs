//! The version for a site that is one process. It shares no pages: the gateway's memory has them.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

use async_trait::async_trait;
use diptych_article::{CacheTag, Slug, launch::LastLaunch, transition::Event};

use crate::{
    ArticleRead, Cache, Changes, Fence, MAX_RECORDS, REMEMBERED_BUMPS, Result, TagVersion, Version,
};

#[derive(Default)]
pub struct LocalCache {
    state: Mutex<State>,
    bundle: OnceLock<String>,
}

#[derive(Default)]
struct State {
    version: Version,
    store_id: Option<String>,
    changed_at: HashMap<CacheTag, u64>,
    revisions: HashMap<Slug, u32>,
    bumped: HashMap<Slug, String>,
    /// The last launch that was bumped, and the one before it.
    launches: [String; 2],
    log: VecDeque<(u64, Vec<CacheTag>)>,
}

impl State {
    fn renew(&mut self) {
        let version = Version {
            epoch: self.version.epoch + 1,
            counter: 0,
        };
        *self = Self {
            version,
            ..Self::default()
        };
    }

    fn outdate(&mut self, tags: Vec<CacheTag>) {
        self.version.counter += 1;
        let counter = self.version.counter;
        self.changed_at
            .extend(tags.iter().map(|tag| (tag.clone(), counter)));
        self.log.push_back((counter, tags));
        if self.log.len() as u64 > REMEMBERED_BUMPS {
            self.log.pop_front();
        }
    }

    fn mark(&self, tag: &CacheTag) -> TagVersion {
        TagVersion {
            version: self.version,
            changed_at: self.changed_at.get(tag).copied().unwrap_or(0),
        }
    }
}

impl LocalCache {
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.changed_at.len() + state.revisions.len() + state.bumped.len() > MAX_RECORDS {
            state.renew();
        }
        state
    }
}

#[async_trait]
impl Cache for LocalCache {
    async fn bump(&self, event: &Event) -> Result<()> {
        let mut state = self.state();
        if state
            .bumped
            .insert(event.slug.clone(), event.id.clone())
            .as_ref()
            != Some(&event.id)
        {
            let known = state.revisions.entry(event.slug.clone()).or_default();
            *known = event.state_revision.max(*known);
            state.outdate(event.outdated());
        }
        Ok(())
    }

    async fn bump_launch(&self, launch: &LastLaunch) -> Result<()> {
        let mut state = self.state();
        if !state.launches.contains(&launch.id) {
            let tags = if state.launches[0] == launch.previous {
                launch.tags.clone()
            } else {
                vec![CacheTag::site()]
            };
            state.outdate(tags);
            state.launches = [launch.id.clone(), launch.previous.clone()];
        }
        Ok(())
    }

    async fn renew(&self) -> Result<()> {
        self.state().renew();
        Ok(())
    }

    fn peek(&self) -> Option<Version> {
        Some(self.state().version)
    }

    async fn changes(&self, seen: Version) -> Result<Changes> {
        let state = self.state();
        let version = state.version;
        let known =
            seen.epoch == version.epoch && seen.counter + REMEMBERED_BUMPS >= version.counter;
        let missed = state
            .log
            .iter()
            .filter(|(counter, _)| *counter > seen.counter);
        let tags =
            missed.flat_map(|(counter, tags)| tags.iter().map(|tag| (tag.clone(), *counter)));
        Ok(Changes {
            version,
            tags: known.then(|| tags.collect()),
        })
    }

    async fn mark(&self, tag: &CacheTag) -> Result<TagVersion> {
        Ok(self.state().mark(tag))
    }

    async fn announce(&self, bundle: &str) -> Result<()> {
        self.bundle.get_or_init(|| bundle.into());
        Ok(())
    }

    async fn bundles(&self) -> Result<Vec<String>> {
        Ok(self.bundle.get().cloned().into_iter().collect())
    }

    async fn fence(&self, read: &ArticleRead, epoch: u64) -> Result<Fence> {
        let ArticleRead {
            slug,
            state_revision,
            store_id,
        } = read;
        let state_revision = *state_revision;
        let mut state = self.state();
        if !store_id.is_empty() {
            if state
                .store_id
                .as_ref()
                .is_some_and(|known| known != store_id)
            {
                state.renew();
            }
            state.store_id = Some(store_id.clone());
        }
        let tag = CacheTag::article(slug);
        match state.revisions.get(slug) {
            Some(known) if *known > state_revision => return Ok(Fence::Behind { known: *known }),
            Some(known) if *known < state_revision => state.outdate(vec![tag.clone()]),
            _ => {}
        }
        state.revisions.insert(slug.clone(), state_revision);
        Ok(if state.version.epoch == epoch {
            Fence::Passed(state.mark(&tag))
        } else {
            Fence::OtherEpoch
        })
    }
}
