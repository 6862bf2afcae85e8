//! Makes a page from the reader's answers. Nothing here is cached.

mod address;
mod api;
mod error;
mod feed;
pub mod json;
mod key;
mod lists;
mod media;
mod queue;
mod search;
mod sitemap;

use std::sync::Arc;

pub use address::{entrance, entrances_in};
use diptych_article::{CacheTag, Site, body, path};
use diptych_cache::ArticleRead;
use diptych_proto as pb;
use diptych_runtime::{
    Lane,
    client::{ReaderClient, call},
};
pub use error::PageError;
use http::StatusCode;
pub use key::{Form, Key};
pub use queue::Queues;
pub use search::Search;
use url::Url;

use self::address::View;
use crate::{Theme, page::Content};

pub struct BuiltPage {
    pub content: Content,
    /// The articles whose state the answer tells.
    pub articles: Vec<ArticleRead>,
    /// What outdates it, beside those articles and its key's own cache tag.
    pub tags: Vec<CacheTag>,
}

impl From<Content> for BuiltPage {
    fn from(content: Content) -> Self {
        Self {
            content,
            articles: Vec::new(),
            tags: Vec::new(),
        }
    }
}

impl BuiltPage {
    /// For an answer that a transition of any other article could change.
    fn until_any_transition(mut self) -> Self {
        self.tags.push(CacheTag::lists());
        self
    }
}

/// The decoded address of an article in a list.
pub fn summary_path(locale: &str, article: &pb::PublishedSummary) -> String {
    let chosen = article
        .details
        .as_ref()
        .map(|details| &details.path)
        .filter(|path| !path.is_empty());
    chosen
        .cloned()
        .unwrap_or_else(|| Site::article_path(locale, &article.slug))
}

/// The fragment that leads to the section which matched, or nothing.
pub fn section_anchor(result: &pb::SearchResult) -> String {
    let anchor = |section: &pb::Section| format!("#{}", path::encode(&section.id));
    result.section.as_ref().map(anchor).unwrap_or_default()
}

/// A body whose addresses work from another origin. `url` is its page's.
fn with_absolute_urls(html: &str, url: &str) -> String {
    absolute_unless(html, url, |_| false)
}

pub fn absolute_unless(html: &str, url: &str, stays: fn(&str) -> bool) -> String {
    let base = Url::parse(url);
    body::with_addresses(html, |address| {
        let is_relative = Url::parse(address).is_err();
        match base.as_ref().map(|base| base.join(address)) {
            Ok(Ok(absolute)) if is_relative && !stays(address) => absolute.into(),
            _ => address.into(),
        }
    })
}

/// The canonical address of a language's list of everything.
pub fn list_path(site: &pb::GetSiteResponse, locale: &str) -> String {
    if site.homes.contains_key(locale) {
        path::list(locale)
    } else {
        path::home(locale)
    }
}

pub struct Pages {
    pub site: Arc<Site>,
    pub theme: Arc<Theme>,
    pub reader: ReaderClient,
    pub queues: Queues,
}

impl Pages {
    pub async fn make(&self, key: &Key) -> Result<BuiltPage, PageError> {
        let content = match key {
            Key::Article {
                locale,
                slug,
                after,
            } => {
                let path = Site::article_path(self.code(*locale), slug);
                return self.at(&path, View::Page(after.as_ref())).await;
            }
            Key::Address { path, after } => return self.at(path, View::Page(after.as_ref())).await,
            Key::ArticleJson {
                locale,
                slug,
                has_absolute_urls,
            } => return self.article_json(*locale, slug, *has_absolute_urls).await,
            Key::Resolution { locale, path } => return self.resolution(*locale, path).await,
            Key::Tree { locale, root } => self.tree(*locale, root.as_ref()).await?,
            Key::TermsJson {
                locale,
                kind,
                after,
                size,
            } => {
                self.terms_json(*locale, *kind, after.as_ref(), *size)
                    .await?
            }
            Key::List {
                locale,
                term,
                after,
                size,
                form,
            } => {
                self.list(*locale, term.as_ref(), after.as_ref(), *size, *form)
                    .await?
            }
            Key::Terms {
                locale,
                kind,
                after,
            } => self.terms(*locale, *kind, after.as_ref()).await?,
            Key::Feed { locale, term } => self.feed(*locale, term.clone()).await?,
            Key::LlmsTxt => self.llms_txt().await?,
            Key::Sitemap { part, of } => return self.sitemap(*part, *of).await,
            Key::Media {
                digest,
                extension,
                width,
            } => self.media(digest, extension, *width).await?,
        };
        Ok(content.into())
    }

    fn code(&self, locale: usize) -> &str {
        &self.site.locales[locale].code
    }

    async fn site_state(&self) -> Result<pb::GetSiteResponse, PageError> {
        Ok(call(or_empty(
            self.reader.clone().get_site(pb::GetSiteRequest {}),
        ))
        .await?)
    }

    async fn html(
        &self,
        status: StatusCode,
        locale: usize,
        write: impl FnOnce(&Theme) -> anyhow::Result<String> + Send + 'static,
    ) -> Result<Content, PageError> {
        self.work(locale, move |theme| {
            Ok(theme.html(status, locale, write(theme)?))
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
}

/// A reader of an earlier release lacks the calls about home pages, tags and launches. Its site has none.
pub async fn or_empty<T: Default>(
    asking: impl Future<Output = tonic::Result<tonic::Response<T>>>,
) -> tonic::Result<tonic::Response<T>> {
    match asking.await {
        Err(status) if status.code() == tonic::Code::Unimplemented => {
            Ok(tonic::Response::new(T::default()))
        }
        answer => answer,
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
        Form::Html => theme.html(status, locale, theme.error_page(locale, status)?),
        Form::Json => json::problem(status, status.canonical_reason().unwrap_or_default()),
    })
}
