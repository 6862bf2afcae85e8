//! Edge in sixty seconds: which tags a CDN is purged of, how hard, and when.
//!
//! Each CDN is two consumers. The first purges at once, after one attempt at the bump, so that an
//! outage of Redis holds up no purge. The second purges again when any fetch that began before the
//! bump must have ended, and goes on doing so until the bump has succeeded.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use async_trait::async_trait;
use diptych_article::{CacheTag, transition::Kind};
use diptych_cache::{Cache, CacheError};
use diptych_runtime::client::CALL_DEADLINE;
use diptych_store::Entry;

use super::{CachedPages, Consumer, Delivery, DeliveryError, cdn::Cdn};

pub fn consumers(cdn: Cdn, cache: &Arc<dyn Cache>) -> [Box<dyn Consumer>; 2] {
    let cdn = Arc::new(cdn);
    [false, true].map(|is_second| {
        let name = format!("{}{}", cdn.name, if is_second { ":again" } else { "" });
        Box::new(Edge {
            name,
            cdn: cdn.clone(),
            cache: cache.clone(),
            is_second,
        }) as _
    })
}

struct Edge {
    name: String,
    cdn: Arc<Cdn>,
    cache: Arc<dyn Cache>,
    is_second: bool,
}

impl Edge {
    /// An article's latest event outdates all that its earlier ones may have failed to.
    async fn bump(&self, entries: &[Entry]) -> Result<(), CacheError> {
        let latest: BTreeMap<_, _> = entries
            .iter()
            .map(|entry| (&entry.event.slug, &entry.event))
            .collect();
        for event in latest.into_values() {
            self.cache.bump(event).await?;
        }
        Ok(())
    }

    async fn purge(&self, hard: Vec<CacheTag>, soft: Vec<CacheTag>) -> Result<(), DeliveryError> {
        if self.is_second {
            tokio::time::sleep(CALL_DEADLINE).await;
        }
        self.cdn.purge(hard, soft).await
    }
}

#[async_trait]
impl Consumer for Edge {
    fn name(&self) -> &str {
        &self.name
    }

    fn cached_pages(&self) -> CachedPages {
        CachedPages::Edge
    }

    fn cdn(&self) -> Option<&Cdn> {
        (!self.is_second).then_some(&self.cdn)
    }

    async fn deliver(&self, entries: &[Entry]) -> Delivery {
        // A revised page may be served stale while it is fetched again. A withdrawn one may not, and
        // nor should the 404 that a first publish replaces, or an address that has changed its answer.
        let tags = |is_hard: bool| -> BTreeSet<CacheTag> {
            let events = entries
                .iter()
                .map(|entry| &entry.event)
                .filter(|event| (event.kind != Kind::Revised || event.moves) == is_hard);
            events.flat_map(|event| event.outdated()).collect()
        };
        let hard = tags(true);
        let bumped = self.bump(entries).await;
        let soft = tags(false).difference(&hard).cloned().collect();
        let purged = self.purge(hard.into_iter().collect(), soft).await;
        Delivery::all_or_none(
            entries,
            if self.is_second {
                purged.and(bumped.map_err(Into::into))
            } else {
                purged
            },
        )
    }

    async fn wipe(&self) -> Result<(), DeliveryError> {
        self.purge(vec![CacheTag::site()], Vec::new()).await
    }
}
