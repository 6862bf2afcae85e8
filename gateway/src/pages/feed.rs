//! Feeds, with each article's description or with its whole text.

use diptych_article::Term;
use diptych_proto as pb;
use diptych_runtime::client::call;
use futures_util::{StreamExt, stream};
use http::StatusCode;

use super::{PageError, Pages, summary_path, with_absolute_urls};
use crate::page::Content;

const FEED_SIZE: u32 = 50;
/// Older articles, past this much text, have only their descriptions.
const TEXT_BYTES: usize = 2 << 20;
const READ_AT_ONCE: usize = 4;

impl Pages {
    pub(super) async fn feed(
        &self,
        locale: usize,
        term: Option<Term>,
    ) -> Result<Content, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let found = self
            .articles(self.newest(locale, term.as_ref(), FEED_SIZE))
            .await?;
        let texts = if self.site.full_feeds {
            self.texts(locale, &found.articles).await?
        } else {
            Vec::new()
        };
        self.work(locale, move |theme| {
            let code = &theme.site.locales[locale].code;
            let absolute = found.articles.iter().zip(texts).map(|(article, html)| {
                with_absolute_urls(&html, &theme.site.url(&summary_path(code, article)))
            });
            Ok(Content::new(
                StatusCode::OK,
                "application/rss+xml; charset=utf-8",
                theme.feed(locale, term.as_ref(), &found, &Vec::from_iter(absolute))?,
            ))
        })
        .await
    }

    /// The bodies of these articles, in order. One that has no room is empty.
    async fn texts(
        &self,
        locale: usize,
        articles: &[pb::PublishedSummary],
    ) -> Result<Vec<String>, PageError> {
        let reads = articles
            .iter()
            .map(|article| self.text(locale, &article.slug));
        let mut reads = stream::iter(Vec::from_iter(reads)).buffered(READ_AT_ONCE);
        let mut texts = Vec::new();
        let mut bytes = 0;
        while let Some(text) = reads.next().await.transpose()? {
            bytes += text.len();
            if bytes > TEXT_BYTES && !texts.is_empty() {
                break;
            }
            texts.push(text);
        }
        Ok(texts)
    }

    /// Empty if it has just been withdrawn, which also outdates the feed.
    async fn text(&self, locale: usize, slug: &str) -> Result<String, PageError> {
        let request = pb::GetPublishedRequest {
            slug: slug.into(),
            locale: self.code(locale).into(),
            ..Default::default()
        };
        match call(self.reader.clone().get_published(request)).await {
            Ok(found) => Ok(found.body.unwrap_or_default().html),
            Err(problem) if problem.code == tonic::Code::NotFound => Ok(String::new()),
            Err(problem) => Err(problem.into()),
        }
    }
}
