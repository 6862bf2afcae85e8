//! The uploads as editors look for them: newest first, by name, and with the articles that use them.

use diptych_article::{Failure, Media, paging::PageSize};
use diptych_store::{ArticleFilter, ArticleSummary};
use diptych_words::titles::TitleQuery;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::Drafts;

/// The records that one search looks at.
const SEARCHED: usize = 2000;
const USERS_NAMED: usize = 20;
const LOOKUPS_AT_ONCE: usize = 8;

impl Drafts {
    /// A page, and the token for the next.
    pub(crate) async fn library(
        &self,
        query: &str,
        below: Option<String>,
        size: PageSize,
    ) -> Result<(Vec<(Media, Vec<ArticleSummary>)>, String), Failure> {
        let limit = if query.is_empty() {
            size.to_fetch()
        } else {
            SEARCHED
        };
        let mut found = self.articles.newest_media(below, limit).await?;
        let unread = found.get(limit - 1).map(Media::sort_key);
        let query = TitleQuery::new(query);
        found.retain(|media| query.matches([media.name.as_str()]));
        let (page, token) = size.cut(found, Media::sort_key);
        let token = Some(token).filter(|token| !token.is_empty()).or(unread);

        let with_users = async |media: Media| {
            let filter = ArticleFilter {
                media: Some(media.digest.clone()),
                limit: USERS_NAMED,
                ..ArticleFilter::default()
            };
            self.articles.list(filter).await.map(|users| (media, users))
        };
        let lookups = Vec::from_iter(page.into_iter().map(with_users));
        let page = stream::iter(lookups)
            .buffered(LOOKUPS_AT_ONCE)
            .try_collect()
            .await?;
        Ok((page, token.unwrap_or_default()))
    }
}
