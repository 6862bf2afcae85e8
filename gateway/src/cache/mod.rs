//! The read path: pages in this process's memory, checked against the shared version on every request.

mod fill;
mod launch;
mod version;

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use diptych_article::CacheTag;
use diptych_cache::{Cache, Version};
use diptych_runtime::{
    Lane, compute,
    metrics::{self, Counter, Family},
};
use jiff::Timestamp;
use moka::ops::compute::Op;
use tokio::sync::watch;

use self::{
    fill::{Filled, Filler},
    launch::SharedFence,
    version::Versions,
};
use crate::{
    PublicSettings,
    caching::Caching,
    compress::Coding,
    page::{Dependency, Page},
    pages::{Key, PageError, Pages},
    transfer::{Kept, LARGE},
};

/// A fill outlives a client that hangs up, so the limit on connections does not bound them.
const MAX_FLIGHTS: usize = 16_384;

#[derive(Clone, Copy)]
enum Tier {
    Memory,
    Redis,
    Reader,
}

fn count(tier: Tier) {
    static COUNTERS: LazyLock<[Counter; 3]> = LazyLock::new(|| {
        let family = metrics::register(
            "pages",
            "Public pages, by where they came from",
            Family::<Counter>::default(),
        );
        ["memory", "redis", "reader"]
            .map(|tier| family.get_or_create(&vec![("tier", tier.into())]).clone())
    });
    COUNTERS[tier as usize].inc();
}

enum Lifetime {
    Until {
        /// Each cache tag that outdates the page, and the version up to which the page has its bumps.
        dependencies: Vec<(CacheTag, Version)>,
        expires: i64,
    },
    /// Made without a version, for those who were already waiting.
    Once,
}

pub struct Entry {
    pub page: Page,
    lifetime: Lifetime,
}

type FillResult = Result<Arc<Entry>, PageError>;

/// One fill in progress, which every request for its page waits on.
#[derive(Clone)]
struct Flight {
    started: Instant,
    result: watch::Receiver<Option<FillResult>>,
}

pub struct PageCache {
    /// Admits by frequency, so a crawl of pages that nobody else reads does not push out the popular ones.
    memory: moka::sync::Cache<Key, Arc<Entry>>,
    flights: Mutex<HashMap<Key, Flight>>,
    versions: Versions,
    filler: Filler,
    settings: PublicSettings,
}

impl PageCache {
    pub fn new(pages: Arc<Pages>, cache: Arc<dyn Cache>, settings: PublicSettings) -> Arc<Self> {
        let weigh =
            |_: &Key, entry: &Arc<Entry>| entry.page.weight().try_into().unwrap_or(u32::MAX);
        let memory = moka::sync::Cache::builder()
            .max_capacity(settings.cache_bytes)
            .weigher(weigh)
            .build();
        let outdated = memory.clone();
        Arc::new(Self {
            memory,
            flights: Mutex::default(),
            // Outdated pages are not served, but an erased one is not to stay in memory either.
            versions: Versions::new(cache.clone(), move || outdated.invalidate_all()),
            filler: Filler {
                launches: SharedFence::new(pages.clone(), cache.clone()),
                pages,
                cache,
                max_age: settings.cache_max_age,
            },
            settings,
        })
    }

    pub async fn get(self: &Arc<Self>, key: &Key) -> FillResult {
        let arrived = Instant::now();
        let has_version = self.versions.refresh().await;
        let is_fresh = |entry: &Arc<Entry>| has_version && self.is_current(entry);
        if let Some(entry) = self.memory.get(key).filter(is_fresh) {
            count(Tier::Memory);
            return Ok(entry);
        }
        let waiting = async {
            // At most twice: a second flight begins after the first has ended, so after `arrived`.
            loop {
                let mut flight = self.join(key)?;
                let ended = flight
                    .result
                    .wait_for(Option::is_some)
                    .await
                    .ok()
                    .and_then(|result| result.clone());
                let result = ended.unwrap_or(Err(PageError::Unavailable));
                if flight.started >= arrived
                    || result
                        .as_ref()
                        .map_or_else(|error| *error == PageError::Unavailable, is_fresh)
                {
                    return result;
                }
            }
        };
        let deadline = arrived + diptych_runtime::client::CALL_DEADLINE;
        tokio::time::timeout_at(deadline.into(), waiting)
            .await
            .unwrap_or(Err(PageError::Unavailable))
    }

    /// Gives a page the coding that a client is the first to ask for. If that takes long, the page is sent without.
    pub async fn compress(&self, key: &Key, entry: &Arc<Entry>, coding: Coding) {
        const PATIENCE: Duration = Duration::from_millis(500);
        let memory = self.memory.clone();
        let key = key.clone();
        let entry = entry.clone();
        let job = compute(Lane::Public, move || {
            entry.page.compress(coding);
            let is_large = entry.page.plain.len() > LARGE;
            // The cache weighs a page only when it is put in.
            memory.entry(key).and_compute_with(|kept| match kept {
                Some(kept) if Arc::ptr_eq(kept.value(), &entry) => Op::Put(entry),
                _ => Op::Nop,
            });
            if is_large {
                memory.run_pending_tasks();
            }
        });
        drop(tokio::time::timeout(PATIENCE, job).await);
    }

    /// An answer that is not cached. It may still be the first to show a launch.
    pub async fn read_through<T, F>(&self, read: impl Fn() -> F) -> Result<T, PageError>
    where
        F: Future<Output = Result<T, PageError>>,
    {
        Ok(self.filler.launches.read(read).await?.answer)
    }

    /// Frees what a new epoch has outdated, without waiting for a request.
    pub async fn tidy(&self) {
        self.versions.refresh().await;
        self.memory.run_pending_tasks();
    }

    /// Only a large page is looked up, since no other needs to be kept while it is sent.
    pub fn keeps(&self, key: &Key, entry: &Entry) -> Kept {
        let is_cached = entry.page.plain.len() > LARGE
            && !matches!(entry.lifetime, Lifetime::Once)
            && self.memory.contains_key(key);
        if is_cached {
            Kept::Elsewhere
        } else {
            Kept::Nowhere
        }
    }

    fn is_current(&self, entry: &Entry) -> bool {
        match &entry.lifetime {
            Lifetime::Until {
                dependencies,
                expires,
            } => {
                self.versions.are_current(dependencies)
                    && Timestamp::now().as_millisecond() < *expires
            }
            Lifetime::Once => false,
        }
    }

    fn flights(&self) -> MutexGuard<'_, HashMap<Key, Flight>> {
        self.flights.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The fill has a task of its own, so that it does not end with the request that began it.
    fn join(self: &Arc<Self>, key: &Key) -> Result<Flight, PageError> {
        let mut flights = self.flights();
        if let Some(flight) = flights
            .get(key)
            .filter(|flight| flight.result.has_changed().is_ok())
        {
            return Ok(flight.clone());
        }
        if flights.len() >= MAX_FLIGHTS {
            return Err(PageError::Unavailable);
        }
        let (tell, result) = watch::channel(None);
        let flight = Flight {
            started: Instant::now(),
            result,
        };
        flights.insert(key.clone(), flight.clone());
        let this = self.clone();
        let key = key.clone();
        tokio::spawn(async move {
            let result = this.fill(&key).await.map(Arc::new);
            if let Some(entry) = result
                .as_ref()
                .ok()
                .filter(|entry| !matches!(entry.lifetime, Lifetime::Once))
            {
                this.memory.insert(key.clone(), entry.clone());
                if entry.page.plain.len() > LARGE {
                    // The library evicts in batches, and a batch of large pages would be far past the budget.
                    this.memory.run_pending_tasks();
                }
            }
            this.flights().remove(&key);
            tell.send_replace(Some(result));
        });
        Ok(flight)
    }

    async fn fill(&self, key: &Key) -> Result<Entry, PageError> {
        let tag = key.tag();
        if let Key::Media { .. } = key {
            return self.fill_with_upload(key, tag).await;
        }
        let Filled { content, epoch } = self.filler.fill(key, &tag).await?;
        let with_version = |dependency: &Dependency| {
            let version = Version {
                epoch: epoch.unwrap_or_default(),
                counter: dependency.counter,
            };
            Some((CacheTag::new(&dependency.tag)?, version))
        };
        let dependencies: Vec<_> = content
            .dependencies
            .iter()
            .filter_map(with_version)
            .collect();
        let caching = self
            .settings
            .until_purged(dependencies.iter().map(|(tag, _)| tag.clone()).collect());
        let expires = content.expires;
        let lifetime = epoch.map_or(Lifetime::Once, |_| Lifetime::Until {
            dependencies,
            expires,
        });
        Ok(Entry {
            page: Page::compressed_on_demand(content, caching),
            lifetime,
        })
    }

    /// Its bytes never change, so it neither expires nor depends on the rest of the site.
    async fn fill_with_upload(&self, key: &Key, tag: CacheTag) -> Result<Entry, PageError> {
        let before = self.filler.cache.mark(&tag).await.ok();
        let made = self.read_through(|| self.filler.pages.make(key)).await?;
        let lifetime = before.map_or(Lifetime::Once, |mark| Lifetime::Until {
            dependencies: vec![(tag.clone(), mark.version)],
            expires: i64::MAX,
        });
        Ok(Entry {
            page: Page::compressed_on_demand(made.content, Caching::UntilErased(tag)),
            lifetime,
        })
    }
}
