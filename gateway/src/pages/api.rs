//! Makes the answers that exist only as JSON.

use diptych_article::{Slug, TermKind};
use diptych_proto as pb;
use diptych_runtime::client::call;
use http::StatusCode;

use super::{
    BuiltPage, Form, PageError, Pages,
    address::{View, is_withdrawn, read},
    entrance, entrances_in, json,
    lists::token,
};
use crate::page::Content;

impl Pages {
    pub(super) async fn article_json(
        &self,
        locale: usize,
        slug: &Slug,
        has_absolute_urls: bool,
    ) -> Result<BuiltPage, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let request = pb::GetPublishedRequest {
            slug: slug.to_string(),
            locale: self.code(locale).into(),
            with_navigation: true,
            ..Default::default()
        };
        let found = call(self.reader.clone().get_published(request)).await?;
        let articles = Vec::from_iter(read(&found.slug, found.state_revision, &found.store_id));
        let tags = self.cache_tags(locale, &found);
        let content = self.work(locale, move |theme| {
            if is_withdrawn(&found.state) {
                return super::error(theme, locale, Form::Json, StatusCode::GONE);
            }
            json::article(&theme.site, locale, found, has_absolute_urls)
        });
        Ok(BuiltPage {
            content: content.await?,
            articles,
            tags,
        })
    }

    pub(super) async fn terms_json(
        &self,
        locale: usize,
        kind: TermKind,
        after: Option<&Slug>,
        size: u8,
    ) -> Result<Content, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let found = self
            .term_page(locale, kind, token(after), size.into())
            .await?;
        self.work(locale, move |theme| {
            json::terms(&theme.site.locales[locale].code, kind, found)
        })
        .await
    }

    pub(super) async fn tree(
        &self,
        locale: usize,
        root: Option<&Slug>,
    ) -> Result<Content, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let request = pb::GetTreeRequest {
            locale: self.code(locale).into(),
            root: token(root),
        };
        let found = call(self.reader.clone().get_tree(request)).await?;
        self.work(locale, move |theme| json::tree(&theme.site, found))
            .await
    }

    /// Goes where a browser would. `locale` is the reader's, which only the root asks for.
    pub(super) async fn resolution(
        &self,
        locale: usize,
        path: &str,
    ) -> Result<BuiltPage, PageError> {
        /// One redirect is enough, unless the edition moves meanwhile.
        const MAX_REQUESTS: usize = 4;
        let mut path = path.to_owned();
        let mut articles = Vec::new();
        for redirects in 0..MAX_REQUESTS {
            let redirect = redirects > 0;
            let mut page = self.at(&path, View::Resolution { redirect }).await?;
            articles.append(&mut page.articles);
            path = if let Some(location) = &page.content.location {
                let decoded = percent_encoding::percent_decode_str(location);
                decoded.decode_utf8_lossy().into()
            } else if page.content.has_status(StatusCode::FOUND) {
                entrance(&entrances_in(page.content.plain()), self.code(locale))
            } else if page.content.has_status(StatusCode::GONE) {
                let content = json::problem(StatusCode::GONE, "Gone");
                return Ok(BuiltPage {
                    articles,
                    ..content.into()
                });
            } else {
                return Ok(BuiltPage { articles, ..page });
            };
        }
        Err(PageError::Unavailable)
    }
}
