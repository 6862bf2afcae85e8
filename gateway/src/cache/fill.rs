//! A miss: the page comes from Redis or from the reader, with the versions that it is good for.

use std::{collections::HashMap, sync::Arc, time::Duration};

use diptych_article::{CacheTag, Slug};
use diptych_cache::{ArticleRead, Cache, Fence, PAGE_PREFIX, TagVersion};
use futures_util::future::try_join_all;
use http::StatusCode;
use jiff::Timestamp;
use prost::Message;

use super::{SharedFence, Tier, count};
use crate::{
    page::{Content, Dependency},
    pages::{BuiltPage, Key, PageError, Pages},
};

pub struct Filler {
    pub pages: Arc<Pages>,
    pub cache: Arc<dyn Cache>,
    pub launches: SharedFence,
    pub max_age: Duration,
}

pub struct Filled {
    pub content: Content,
    /// That of its dependencies' counters. Without one, it is right for those who were waiting, and must not be kept.
    pub epoch: Option<u64>,
}

enum Fenced {
    Newest,
    OnlyForWaiters,
    ReadAgain,
}

impl Filler {
    /// `own` is the key's cache tag.
    pub async fn fill(&self, key: &Key, own: &CacheTag) -> Result<Filled, PageError> {
        // A read loses only to a release that is committed meanwhile, so the next one has that release.
        const MAX_READS: usize = 4;
        let mut newest_known = HashMap::new();
        for _ in 0..MAX_READS {
            // The version is read first. The store's answer is then at least as new as every bump that it counts.
            let before = self.cache.mark(own).await.ok();
            if let Some(mark) = before
                && let Some(content) = self.shared(key, mark).await
            {
                count(Tier::Redis);
                return Ok(Filled {
                    content,
                    epoch: Some(mark.version.epoch),
                });
            }
            count(Tier::Reader);
            let read = self.launches.read(|| self.pages.make(key)).await?;
            let BuiltPage {
                mut content,
                articles,
                tags,
            } = read.answer;
            let of_articles = articles.iter().map(|read| CacheTag::article(&read.slug));
            for tag in [own.clone()]
                .into_iter()
                .chain(of_articles)
                .chain(tags)
                .chain([CacheTag::site()])
            {
                if content
                    .dependencies
                    .iter()
                    .all(|known| known.tag != tag.as_str())
                {
                    let counter = before.map_or(0, |mark| mark.version.counter);
                    content.dependencies.push(Dependency {
                        tag: tag.to_string(),
                        counter,
                    });
                }
            }
            let Some(mark) = before.filter(|_| read.is_fenced) else {
                return Ok(Filled {
                    content,
                    epoch: None,
                });
            };

            // The counters stay as they were before the read. Another article's commit may have bumped these tags since.
            match self
                .fence(&articles, mark.version.epoch, &mut newest_known)
                .await
            {
                Fenced::Newest => {
                    return Ok(Filled {
                        content: self.share(key, mark, content).await,
                        epoch: Some(mark.version.epoch),
                    });
                }
                Fenced::OnlyForWaiters => {
                    return Ok(Filled {
                        content,
                        epoch: None,
                    });
                }
                Fenced::ReadAgain => {}
            }
        }
        tracing::error!(tag = %own, "the store is behind the cache; if it has been restored, run `diptych purge --all`");
        Err(PageError::Unavailable)
    }

    /// `newest_known` has the revision of each article that had been served or acknowledged when it first lost a read.
    async fn fence(
        &self,
        articles: &[ArticleRead],
        epoch: u64,
        newest_known: &mut HashMap<Slug, u32>,
    ) -> Fenced {
        let mut fenced = Fenced::Newest;
        for read in articles {
            match self.cache.fence(read, epoch).await {
                Ok(Fence::Passed(_)) => {}
                Ok(Fence::Behind { known })
                    if read.state_revision
                        < *newest_known.entry(read.slug.clone()).or_insert(known) =>
                {
                    return Fenced::ReadAgain;
                }
                // Those who are waiting came before that revision, so none of them steps back. Reading on until
                // the fence passes would starve them of an article that changes faster than it is read.
                Ok(Fence::Behind { .. } | Fence::OtherEpoch) | Err(_) => {
                    fenced = Fenced::OnlyForWaiters
                }
            }
        }
        fenced
    }

    fn shared_key(&self, key: &Key, mark: TagVersion) -> Option<String> {
        let bundle = &self.pages.theme.bundle;
        let name = key.shared_name()?;
        Some(format!(
            "{PAGE_PREFIX}{bundle}:{}.{}:{name}",
            mark.version.epoch, mark.changed_at
        ))
    }

    /// Its name in Redis vouches for the key's own cache tag. The others are looked up.
    async fn shared(&self, key: &Key, mark: TagVersion) -> Option<Content> {
        let stored = self
            .cache
            .get_page(&self.shared_key(key, mark)?)
            .await
            .ok()??;
        let mut content = Content::decode(&*stored)
            .ok()
            .filter(|content| content.expires > Timestamp::now().as_millisecond())?;
        let (own, others) = content.dependencies.split_first_mut()?;
        own.counter = mark.version.counter;
        let renewals = others
            .iter_mut()
            .map(|dependency| self.renew(dependency, mark.version.epoch));
        try_join_all(renewals).await.ok()?;
        Some(content)
    }

    /// Brings the counter up to the present, or fails if the tag has changed since.
    async fn renew(&self, dependency: &mut Dependency, epoch: u64) -> Result<(), ()> {
        let tag = CacheTag::new(&dependency.tag).ok_or(())?;
        let now = self.cache.mark(&tag).await.map_err(drop)?;
        if now.version.epoch != epoch || now.changed_at > dependency.counter {
            return Err(());
        }
        dependency.counter = now.version.counter;
        Ok(())
    }

    async fn share(&self, key: &Key, mark: TagVersion, mut content: Content) -> Content {
        content.expires = Timestamp::now().as_millisecond() + self.max_age.as_millis() as i64;
        // One path has any number of spellings that redirect to it.
        let is_worth_it = content.has_status(StatusCode::OK) || !matches!(key, Key::Address { .. });
        if let Some(name) = self.shared_key(key, mark).filter(|_| is_worth_it)
            && let Err(error) = self
                .cache
                .put_page(&name, &content.encode_to_vec(), self.max_age)
                .await
        {
            tracing::debug!(%error, "could not share a page");
        }
        content
    }
}
