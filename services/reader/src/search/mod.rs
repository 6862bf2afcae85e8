//! Search. Each reader has an index of its own, which may lag. So the index only ranks: every result is
//! read from the store and matched again, and withdrawn or replaced text is never found or shown.

mod excerpt;
mod follow;
mod index;
mod terms;

use std::{ops::Range, sync::Arc, time::Duration};

use diptych_article::{Failure, Site};
use diptych_runtime::{Lane, compute};
use diptych_store::{Published, PublishedSummary};
use tokio::sync::{Semaphore, watch};

use self::{excerpt::Fragment, index::Index, terms::QueryTerms};

const MAX_RANK: usize = 1000;
/// So that a flood of searches leaves the reader room for pages.
const MAX_SEARCHES: usize = 64;
/// How long a search waits for an index that is being built.
const BUILD_WAIT: Duration = Duration::from_secs(2);

pub struct Search {
    index: Index,
    published: Arc<dyn Published>,
    is_built: watch::Sender<bool>,
    slots: Semaphore,
}

pub struct Hit {
    pub article: PublishedSummary,
    pub excerpt: Vec<Fragment>,
}

#[derive(Default)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

impl Search {
    /// An empty index, which finds nothing until [`Self::follow`] runs.
    pub fn new(site: Arc<Site>, published: Arc<dyn Published>) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            index: Index::new(&site)?,
            published,
            is_built: watch::Sender::new(false),
            slots: Semaphore::new(MAX_SEARCHES),
        }))
    }

    /// The results at these ranks.
    pub(crate) async fn find(
        self: &Arc<Self>,
        locale: &str,
        query: String,
        ranks: Range<usize>,
    ) -> Result<Results, Failure> {
        let _slot = self.slots.try_acquire().map_err(|_| Failure::Overloaded)?;
        let mut analyzer = self
            .index
            .languages
            .get(locale)
            .ok_or(Failure::NotFound("locale"))?
            .analyzer
            .clone();
        let terms = Arc::new(QueryTerms::of(&mut analyzer, &query));
        if terms.required.is_empty() || ranks.start >= MAX_RANK {
            return Ok(Results::default());
        }
        tokio::time::timeout(
            BUILD_WAIT,
            self.is_built.subscribe().wait_for(|built| *built),
        )
        .await
        .map(drop)
        .map_err(|_| Failure::StoreUnavailable)?;
        let this = self.clone();
        let code = locale.to_owned();
        let asked = terms.clone();
        let ranked = compute(Lane::Searches, move || {
            this.index.rank(
                &this.index.languages[&code],
                &asked,
                ranks.start..ranks.end + 1,
            )
        });
        let mut slugs = ranked
            .await
            .map_err(Failure::internal)?
            .map_err(Failure::internal)?;
        let has_more = slugs.len() > ranks.len() && ranks.end < MAX_RANK;
        slugs.truncate(ranks.len());

        let mut editions = self.published.editions(slugs.clone(), locale).await?;
        editions.sort_by_key(|edition| slugs.iter().position(|slug| *slug == edition.slug));
        let hits = editions.into_iter().filter_map(move |edition| {
            let live = edition.live.filter(|live| !live.details.article.unlisted)?;
            let excerpt = excerpt::excerpt(&mut analyzer, &live, &terms)?;
            let topic = live.topic;
            let title = live.title;
            let description = live.description;
            let dates = live.dates;
            Some(Hit {
                article: PublishedSummary {
                    slug: edition.slug,
                    topic,
                    title,
                    description,
                    reading_minutes: live.body.reading_minutes,
                    dates,
                    details: live.details,
                },
                excerpt,
            })
        });
        let mut hits: Vec<Hit> = compute(Lane::Searches, || hits.collect())
            .await
            .map_err(Failure::internal)?;
        let articles = hits.iter_mut().map(|hit| &mut hit.article).collect();
        crate::names::name_terms(&*self.published, locale, articles, None).await?;
        Ok(Results { hits, has_more })
    }
}
