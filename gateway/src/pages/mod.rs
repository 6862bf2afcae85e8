//! Makes a page from the reader's answers. Nothing here is cached.

mod key;
mod sitemap;
mod theme;

use std::sync::Arc;

use diptych_article::{Site, Slug, State};
use diptych_proto::{self as pb, resolve_request::By};
use diptych_runtime::client::{ReaderClient, call};
use diptych_wire::Problem;
use http::StatusCode;
pub use key::Key;
pub use theme::{STYLES, Theme, bundle};

use crate::page::Content;

const LIST_SIZE: u32 = 20;
const TOPICS_SHOWN: u32 = 30;

/// Why there is no page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absent {
    NotFound,
    Unavailable,
}

impl From<Problem> for Absent {
    fn from(problem: Problem) -> Self {
        if problem.code == tonic::Code::NotFound {
            return Self::NotFound;
        }
        tracing::warn!(%problem, "the reader failed");
        Self::Unavailable
    }
}

pub struct Made {
    pub content: Content,
    /// Of an article. 0 for any other page.
    pub state_revision: u32,
}

pub struct Pages {
    pub site: Arc<Site>,
    pub theme: Arc<Theme>,
    pub reader: ReaderClient,
}

impl Pages {
    pub async fn make(&self, key: &Key) -> Result<Made, Absent> {
        let content = match key {
            Key::Article { locale, slug } => return self.article(*locale, slug).await,
            Key::List { locale, topic, after } => self.list(*locale, topic.as_ref(), after.as_ref()).await?,
            Key::Sitemap { part, of } => {
                let request = pb::GetSitemapRequest { part: *part, parts: *of };
                let (found, site, whole) =
                    (call(self.reader.clone().get_sitemap(request)).await?, self.site.clone(), *of == 0);
                work(move || {
                    Ok(Content::new(
                        StatusCode::OK,
                        "application/xml; charset=utf-8",
                        sitemap::xml(&site, &found, whole, request.part <= 1),
                    ))
                })
                .await?
            }
            Key::Media { digest, extension } => {
                let found =
                    call(self.reader.clone().get_media(pb::GetMediaRequest { sha256: digest.to_string() }))
                        .await?;
                let media =
                    found.media.filter(|media| media.path.ends_with(extension)).ok_or(Absent::NotFound)?;
                work(move || Ok(Content::new(StatusCode::OK, &media.media_type, found.content))).await?
            }
        };
        Ok(Made { content, state_revision: 0 })
    }

    async fn article(&self, locale: usize, slug: &Slug) -> Result<Made, Absent> {
        let request = pb::GetPublishedRequest {
            slug: slug.to_string(),
            locale: self.site.locales[locale].code.clone(),
        };
        let (found, theme) = (call(self.reader.clone().get_published(request)).await?, self.theme.clone());
        let state_revision = found.state_revision;
        let content = work(move || match found.state == State::Published.as_str() {
            true => theme.article(locale, found),
            false => theme.error(locale, StatusCode::GONE),
        });
        Ok(Made { content: content.await?, state_revision })
    }

    async fn list(
        &self,
        locale: usize,
        topic: Option<&Slug>,
        after: Option<&Slug>,
    ) -> Result<Content, Absent> {
        let code = &self.site.locales[locale].code;
        let [topic, page_token] = [topic, after].map(|slug| slug.map(Slug::to_string).unwrap_or_default());
        let is_home = topic.is_empty();
        let request = pb::ListPublishedRequest {
            locale: code.clone(),
            topic,
            page_size: LIST_SIZE,
            page_token: page_token.clone(),
        };
        let articles = async { call(self.reader.clone().list_published(request)).await };
        // A topic's page names no other topic, so that only its own tag can outdate it.
        let topics = async {
            let request =
                pb::ListTopicsRequest { locale: code.clone(), page_size: TOPICS_SHOWN, ..Default::default() };
            if is_home {
                call(self.reader.clone().list_topics(request)).await
            } else {
                Ok(Default::default())
            }
        };
        let ((articles, topics), theme) = (tokio::try_join!(articles, topics)?, self.theme.clone());
        work(move || theme.list(locale, &page_token, articles, topics.topics)).await
    }

    pub async fn resolve(&self, by: By) -> Result<pb::ResolveResponse, Absent> {
        Ok(call(self.reader.clone().resolve(pb::ResolveRequest { by: Some(by) })).await?)
    }
}

/// Compressing a large page would hold up the cached ones on the same thread.
async fn work(make: impl FnOnce() -> anyhow::Result<Content> + Send + 'static) -> Result<Content, Absent> {
    diptych_runtime::compute(make).await.and_then(|made| made).map_err(|error| {
        tracing::error!(%error, "could not make a page");
        Absent::Unavailable
    })
}
