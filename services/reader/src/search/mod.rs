//! Search. Each reader has an index of its own, which may lag. So a result is shown only if the store still has the
//! revision that it was indexed at. Any other is read from the store and matched again, and withdrawn or replaced text
//! is never found or shown.

mod entry;
mod excerpt;
mod follow;
mod hits;
mod home;
mod html;
mod index;
mod lines;
mod names;
mod rank;
mod text;

use std::{ops::Range, sync::Arc, time::Duration};

use diptych_article::{Failure, Site, Slug};
use diptych_runtime::{Lane, compute};
use diptych_store::Published;
use diptych_words::Stemmer;
use tokio::sync::{Semaphore, watch};

pub(crate) use self::hits::{Hit, Results};
use self::{hits::Asked, index::Index, names::KeptNames};

const MAX_RANK: usize = 1000;
/// So that a flood of searches leaves the reader room for pages.
const MAX_SEARCHES: usize = 64;
/// How long a search waits for an index that is being built.
const BUILD_WAIT: Duration = Duration::from_secs(2);

pub struct Search {
    site: Arc<Site>,
    published: Arc<dyn Published>,
    /// `None` until it has caught up with the store.
    index: watch::Sender<Option<Arc<Index>>>,
    /// Replaced and never emptied, so that a search under way cannot put an old name among the new.
    names: watch::Sender<Arc<KeptNames>>,
    slots: Semaphore,
}

impl Search {
    /// It is unavailable until [`Self::follow`] has run for a while.
    pub fn new(site: Arc<Site>, published: Arc<dyn Published>) -> Arc<Self> {
        Arc::new(Self {
            site,
            published,
            index: watch::Sender::new(None),
            names: watch::Sender::default(),
            slots: Semaphore::new(MAX_SEARCHES),
        })
    }

    /// The results at these ranks.
    pub(crate) async fn find(
        &self,
        locale: &str,
        query: &str,
        ranks: Range<usize>,
    ) -> Result<Results, Failure> {
        let _slot = self.slots.try_acquire().map_err(|_| Failure::Overloaded)?;
        let language = self
            .site
            .locale(locale)
            .ok_or(Failure::NotFound("locale"))?;
        let stemmer = Stemmer::new(language.language());
        let asked = Arc::new(Asked::new(query, &stemmer));
        let ranks = ranks.start..ranks.end.min(MAX_RANK);
        if asked.exact.clauses.is_empty() || ranks.is_empty() {
            return Ok(Results::default());
        }
        let is_at_the_limit = ranks.end == MAX_RANK;

        let index = self.ready_index().await?;
        let code = locale.to_owned();
        let in_index = asked.clone();
        let found = compute(Lane::Searches, move || {
            in_index.in_index(&index, &code, ranks)
        });
        let found = found.await.flatten().map_err(Failure::internal)?;

        let mut hits = self
            .as_they_are_now(found.hits, locale, asked, stemmer)
            .await?;
        let articles = hits.iter_mut().map(|hit| &mut hit.article).collect();
        let names = self.names.borrow().clone();
        names.apply(&*self.published, locale, articles).await?;
        Ok(Results {
            hits,
            has_more: found.has_more && !is_at_the_limit,
        })
    }

    fn forget_names(&self) {
        self.names.send_replace(Arc::default());
    }

    async fn ready_index(&self) -> Result<Arc<Index>, Failure> {
        let mut index = self.index.subscribe();
        let ready = tokio::time::timeout(BUILD_WAIT, index.wait_for(Option::is_some)).await;
        let ready = ready.ok().and_then(|ready| ready.ok()?.clone());
        ready.ok_or(Failure::SearchUnavailable)
    }

    /// Drops the hits that have been withdrawn, and matches those that have been replaced against their new text.
    async fn as_they_are_now(
        &self,
        mut hits: Vec<Hit>,
        locale: &str,
        asked: Arc<Asked>,
        stemmer: Stemmer,
    ) -> Result<Vec<Hit>, Failure> {
        if hits.is_empty() {
            return Ok(hits);
        }
        let slug = |hit: &Hit| hit.article.slug.clone();
        let live = self
            .published
            .live_revisions(hits.iter().map(slug).collect())
            .await?;
        let is_current = |hit: &Hit| live.get(&hit.article.slug) == Some(&hit.state_revision);
        if hits.iter().all(is_current) {
            return Ok(hits);
        }

        self.forget_names();
        hits.retain(|hit| live.contains_key(&hit.article.slug));
        let is_replaced = move |hit: &Hit| live.get(&hit.article.slug) != Some(&hit.state_revision);
        let replaced: Vec<Slug> = hits
            .iter()
            .filter(|hit| is_replaced(hit))
            .map(slug)
            .collect();
        if replaced.is_empty() {
            return Ok(hits);
        }

        let mut editions = self.published.editions(replaced, locale).await?;
        let current = hits.into_iter().filter_map(move |hit| {
            if !is_replaced(&hit) {
                return Some(hit);
            }
            let place = editions.iter().position(|it| it.slug == hit.article.slug)?;
            asked.in_edition(editions.swap_remove(place), &stemmer)
        });
        let current = compute(Lane::Searches, || current.collect());
        current.await.map_err(Failure::internal)
    }
}
