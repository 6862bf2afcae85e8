//! A miss: the page comes from Redis or from the reader, with the version that it is good for.

use std::{sync::Arc, time::Duration};

use diptych_article::CacheTag;
use diptych_cache::{Cache, Fence, TagVersion, Version};
use jiff::Timestamp;
use prost::Message;

use super::{Tier, count};
use crate::{
    page::Content,
    pages::{BuiltPage, Key, PageError, Pages},
};

pub struct Filler {
    pub pages: Arc<Pages>,
    pub cache: Arc<dyn Cache>,
    pub max_age: Duration,
}

impl Filler {
    /// The page and the version that it is good for. Without a version, it is right for those who
    /// were waiting, and must not be kept.
    pub async fn fill(
        &self,
        key: &Key,
        tag: &CacheTag,
    ) -> Result<(Content, Option<Version>), PageError> {
        // A read loses only to a release that is committed meanwhile, so the next one has that release.
        const MAX_READS: usize = 4;
        // The newest revision that had been served or acknowledged when the first read ended.
        let mut newest_known = None;
        for _ in 0..MAX_READS {
            // The version is read first. The store's answer is then at least as new as every bump that it counts.
            let mark = self.cache.mark(tag).await.ok();
            if let Some(mark) = mark
                && let Some(content) = self.shared(key, mark).await
            {
                count(Tier::Redis);
                return Ok((content, Some(mark.version)));
            }
            count(Tier::Reader);
            let BuiltPage { content, article } = self.pages.make(key).await?;
            let mark = match (article, mark) {
                (Some(read), Some(mark)) => match self.cache.fence(&read, mark.version.epoch).await
                {
                    Ok(Fence::Passed(mark)) => Some(mark),
                    // Those who are waiting came before that, so none of them steps back. Reading on until
                    // the fence passes would starve them of an article that changes faster than it is read.
                    Ok(Fence::Behind { known })
                        if read.state_revision >= *newest_known.get_or_insert(known) =>
                    {
                        None
                    }
                    Ok(Fence::Behind { .. }) => continue,
                    Ok(Fence::OtherEpoch) | Err(_) => None,
                },
                _ => mark,
            };
            return Ok(match mark {
                Some(mark) => (self.share(key, mark, content).await, Some(mark.version)),
                None => (content, None),
            });
        }
        tracing::error!(%tag, "the store is behind the cache; if it has been restored, run `diptych purge --all`");
        Err(PageError::Unavailable)
    }

    fn shared_key(&self, key: &Key, mark: TagVersion) -> Option<String> {
        let bundle = &self.pages.theme.bundle;
        let name = key.shared_name()?;
        Some(format!(
            "diptych:page:{bundle}:{}.{}:{name}",
            mark.version.epoch, mark.changed_at
        ))
    }

    async fn shared(&self, key: &Key, mark: TagVersion) -> Option<Content> {
        let stored = self
            .cache
            .get_page(&self.shared_key(key, mark)?)
            .await
            .ok()??;
        Content::decode(&*stored)
            .ok()
            .filter(|content| content.expires > Timestamp::now().as_millisecond())
    }

    async fn share(&self, key: &Key, mark: TagVersion, mut content: Content) -> Content {
        content.expires = Timestamp::now().as_millisecond() + self.max_age.as_millis() as i64;
        if let Some(name) = self.shared_key(key, mark)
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
