//! Makes a page from the reader's answers. Nothing here is cached.

mod error;
pub mod json;
mod key;
mod queue;
mod sitemap;

use std::sync::Arc;

use diptych_article::{Digest, Site, Slug, State, limits};
use diptych_cache::ArticleRead;
use diptych_proto::{self as pb, resolve_request::By};
use diptych_runtime::{
    Lane,
    client::{ReaderClient, call},
};
use diptych_wire::Problem;
pub use error::PageError;
use futures_util::future::try_join_all;
use http::StatusCode;
pub use key::{Form, Key};
pub use queue::Queues;

use crate::{
    Theme,
    page::{Content, HTML, TEXT},
};

const FEED_SIZE: u32 = 50;
const LLMS_TXT_SIZE: u32 = 200;
const RESULTS_SHOWN: u32 = 10;
const TOPICS_SHOWN: u32 = 30;

pub struct BuiltPage {
    pub content: Content,
    /// What an article's page was made from. `None` for any other page.
    pub article: Option<ArticleRead>,
}

pub struct Pages {
    pub site: Arc<Site>,
    pub theme: Arc<Theme>,
    pub reader: ReaderClient,
    pub queues: Queues,
}

impl Pages {
    pub async fn make(&self, key: &Key) -> Result<BuiltPage, PageError> {
        let _turn = match key {
            Key::Media { .. } => None,
            _ => Some(self.queues.misses.turn().await?),
        };
        let content = match key {
            Key::Article { locale, slug, form } => return self.article(*locale, slug, *form).await,
            Key::List {
                locale,
                topic,
                after,
                size,
                form,
            } => {
                let [topic, page_token] = [topic, after]
                    .map(|slug| slug.as_ref().map(Slug::to_string).unwrap_or_default());
                let request = pb::ListPublishedRequest {
                    topic,
                    page_token,
                    ..self.newest(*locale, (*size).into())
                };
                self.list(*locale, request, *form).await?
            }
            Key::Feed { locale } => {
                let found = self.articles(self.newest(*locale, FEED_SIZE)).await?;
                let locale = *locale;
                self.work(locale, move |theme| {
                    Ok(Content::new(
                        StatusCode::OK,
                        "application/rss+xml; charset=utf-8",
                        theme.feed(locale, &found)?,
                    ))
                })
                .await?
            }
            Key::LlmsTxt => {
                let lists = (0..self.site.locales.len())
                    .map(|locale| self.articles(self.newest(locale, LLMS_TXT_SIZE)));
                let theme = self.theme.clone();
                let lists = try_join_all(lists).await?;
                work(move || Ok(Content::new(StatusCode::OK, TEXT, theme.llms_txt(&lists)?)))
                    .await?
            }
            Key::Sitemap { part, of } => {
                let request = pb::GetSitemapRequest {
                    part: *part,
                    parts: *of,
                };
                let found = call(self.reader.clone().get_sitemap(request)).await?;
                let site = self.site.clone();
                let whole = *of == 0;
                work(move || {
                    Ok(Content::new(
                        StatusCode::OK,
                        "application/xml; charset=utf-8",
                        sitemap::xml(&site, &found, whole, request.part <= 1),
                    ))
                })
                .await?
            }
            Key::Media { digest, extension } => self.media(digest, extension).await?,
        };
        Ok(BuiltPage {
            content,
            article: None,
        })
    }

    async fn article(
        &self,
        locale: usize,
        slug: &Slug,
        form: Form,
    ) -> Result<BuiltPage, PageError> {
        let request = pb::GetPublishedRequest {
            slug: slug.to_string(),
            locale: self.site.locales[locale].code.clone(),
        };
        let found = call(self.reader.clone().get_published(request)).await?;
        let read = ArticleRead {
            slug: slug.clone(),
            state_revision: found.state_revision,
            store_id: found.store_id.clone(),
        };
        let is_live = found.state == State::Published.as_str();
        let content = self.work(locale, move |theme| match form {
            _ if !is_live => error(theme, locale, form, StatusCode::GONE),
            Form::Html => Ok(Content::new(
                StatusCode::OK,
                HTML,
                theme.article(locale, found)?,
            )),
            Form::Json => Ok(json::article(&theme.site, locale, found)),
        });
        Ok(BuiltPage {
            content: content.await?,
            article: Some(read),
        })
    }

    /// A file is in memory several times over while it arrives, so large ones are fetched only a few at a time.
    async fn media(&self, digest: &Digest, extension: &str) -> Result<Content, PageError> {
        const MIB: u32 = 1 << 20;
        let fetch = async |max_size| {
            let request = pb::GetMediaRequest {
                sha256: digest.to_string(),
                max_size,
            };
            call(self.reader.clone().get_media(request)).await
        };
        let mut turn = self.queues.media.turn().await?;
        let pb::GetMediaResponse { media, mut content } = fetch(Some(MIB)).await?;
        let media = media
            .filter(|media| media.path.ends_with(extension))
            .ok_or(PageError::NotFound)?;

        if content.is_empty() {
            // Small files must not wait behind this one.
            drop(turn);
            turn = self
                .queues
                .large_media
                .turn_for(media.size.div_ceil(MIB))
                .await?;
            content = fetch(None).await?.content;
        }
        let _turn = turn;
        work(move || Ok(Content::new(StatusCode::OK, &media.media_type, content))).await
    }

    fn newest(&self, locale: usize, page_size: u32) -> pb::ListPublishedRequest {
        pb::ListPublishedRequest {
            locale: self.site.locales[locale].code.clone(),
            page_size,
            ..Default::default()
        }
    }

    async fn articles(
        &self,
        request: pb::ListPublishedRequest,
    ) -> Result<pb::ListPublishedResponse, Problem> {
        call(self.reader.clone().list_published(request)).await
    }

    async fn list(
        &self,
        locale: usize,
        request: pb::ListPublishedRequest,
        form: Form,
    ) -> Result<Content, PageError> {
        // A topic's page names no other topic, so that only its own tag can outdate it.
        let topics = async {
            let asked = pb::ListTopicsRequest {
                locale: request.locale.clone(),
                page_size: TOPICS_SHOWN,
                ..Default::default()
            };
            match request.topic.is_empty() && form == Form::Html {
                true => call(self.reader.clone().list_topics(asked)).await,
                false => Ok(Default::default()),
            }
        };
        let (found, topics) = tokio::try_join!(self.articles(request.clone()), topics)?;
        self.work(locale, move |theme| match form {
            Form::Html => Ok(Content::new(
                StatusCode::OK,
                HTML,
                theme.list(locale, &request.page_token, &found, &topics.topics)?,
            )),
            Form::Json => Ok(json::list(&theme.site, locale, &found)),
        })
        .await
    }

    /// `page` counts from 1.
    pub async fn search(
        &self,
        locale: usize,
        query: String,
        page: u8,
    ) -> Result<Content, PageError> {
        let _turn = self.queues.searches.turn().await?;
        let request = pb::SearchRequest {
            locale: self.site.locales[locale].code.clone(),
            query: query.clone(),
            page_size: RESULTS_SHOWN,
            page_token: (u32::from(page.saturating_sub(1)) * RESULTS_SHOWN).to_string(),
        };
        let (status, found) = match query.chars().count() {
            0 => (StatusCode::OK, Some(Default::default())),
            length if length > limits::QUERY.maximum => (StatusCode::BAD_REQUEST, None),
            _ => (
                StatusCode::OK,
                Some(call(self.reader.clone().search(request)).await?),
            ),
        };
        self.work(locale, move |theme| {
            Ok(Content::new(
                status,
                HTML,
                theme.search(locale, &query, page.into(), found.as_ref())?,
            ))
        })
        .await
    }

    async fn work(
        &self,
        locale: usize,
        make: impl FnOnce(&Theme) -> anyhow::Result<Content> + Send + 'static,
    ) -> Result<Content, PageError> {
        let theme = self.theme.clone();
        Ok(work(move || make(&theme))
            .await?
            .in_language(&self.site.locales[locale]))
    }

    pub async fn resolve(&self, by: By) -> Result<pb::ResolveResponse, PageError> {
        let _turn = self.queues.lookups.turn().await?;
        Ok(call(
            self.reader
                .clone()
                .resolve(pb::ResolveRequest { by: Some(by) }),
        )
        .await?)
    }
}

/// Compressing a large page would hold up the cached ones on the same thread.
async fn work(
    make: impl FnOnce() -> anyhow::Result<Content> + Send + 'static,
) -> Result<Content, PageError> {
    diptych_runtime::compute(Lane::Public, make)
        .await
        .and_then(|made| made)
        .map_err(|error| {
            tracing::error!(%error, "could not make a page");
            PageError::Unavailable
        })
}

pub fn error(
    theme: &Theme,
    locale: usize,
    form: Form,
    status: StatusCode,
) -> anyhow::Result<Content> {
    Ok(match form {
        Form::Html => Content::new(status, HTML, theme.error_page(locale, status)?)
            .in_language(&theme.site.locales[locale]),
        Form::Json => json::problem(status, status.canonical_reason().unwrap_or_default()),
    })
}
