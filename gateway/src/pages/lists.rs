//! Lists, the sitemap, and the indexes of topics and tags.

use diptych_article::{CacheTag, Slug, Term, TermKind};
use diptych_proto as pb;
use diptych_runtime::client::call;
use futures_util::future::try_join_all;
use http::StatusCode;

use super::{BuiltPage, Form, PageError, Pages, json, sitemap, work};
use crate::{
    page::{Content, TEXT},
    theme::ListPage,
};

const LLMS_TXT_SIZE: u32 = 200;
/// Above the list of everything. The rest are in the index of topics.
const TOPICS_SHOWN: u32 = 30;
const TERMS_IN_INDEX: u32 = 200;

pub(super) fn token(after: Option<&Slug>) -> String {
    after.map(Slug::to_string).unwrap_or_default()
}

impl Pages {
    pub(super) fn newest(
        &self,
        locale: usize,
        term: Option<&Term>,
        page_size: u32,
    ) -> pb::ListPublishedRequest {
        let slug_of = |kind| token(term.filter(|term| term.kind == kind).map(|term| &term.slug));
        pb::ListPublishedRequest {
            locale: self.code(locale).into(),
            topic: slug_of(TermKind::Topic),
            tag: slug_of(TermKind::Tag),
            page_size,
            ..Default::default()
        }
    }

    pub(super) async fn articles(
        &self,
        request: pb::ListPublishedRequest,
    ) -> Result<pb::ListPublishedResponse, PageError> {
        let has_tag = !request.tag.is_empty();
        let found = call(self.reader.clone().list_published(request)).await?;
        // A reader of an earlier release ignores the tag.
        if has_tag && found.tag.is_none() {
            Err(PageError::NotFound)
        } else {
            Ok(found)
        }
    }

    async fn topics(
        &self,
        locale: usize,
        page_token: String,
        page_size: u32,
    ) -> Result<pb::ListTopicsResponse, PageError> {
        let request = pb::ListTopicsRequest {
            locale: self.code(locale).into(),
            page_size,
            page_token,
        };
        Ok(call(self.reader.clone().list_topics(request)).await?)
    }

    /// Topics and tags have the same parts.
    pub(super) async fn term_page(
        &self,
        locale: usize,
        kind: TermKind,
        page_token: String,
        page_size: u32,
    ) -> Result<pb::ListTagsResponse, PageError> {
        if kind == TermKind::Tag {
            let request = pb::ListTagsRequest {
                locale: self.code(locale).into(),
                page_size,
                page_token,
            };
            return Ok(call(super::or_empty(self.reader.clone().list_tags(request))).await?);
        }
        let found = self.topics(locale, page_token, page_size).await?;
        let tags = found.topics.into_iter().map(|topic| pb::Tag {
            slug: topic.slug,
            names: topic.names,
        });
        Ok(pb::ListTagsResponse {
            tags: tags.collect(),
            next_page_token: found.next_page_token,
        })
    }

    async fn has_terms(&self, locale: usize, kind: TermKind) -> Result<bool, PageError> {
        Ok(!self
            .term_page(locale, kind, String::new(), 1)
            .await?
            .tags
            .is_empty())
    }

    pub(super) async fn list(
        &self,
        locale: usize,
        term: Option<&Term>,
        after: Option<&Slug>,
        size: u8,
        form: Form,
    ) -> Result<Content, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let after = token(after);
        let request = pb::ListPublishedRequest {
            page_token: after.clone(),
            with_paging: form == Form::Html,
            ..self.newest(locale, term, size.into())
        };
        if form == Form::Json {
            let found = self.articles(request).await?;
            return self
                .work(locale, move |theme| json::list(&theme.site, locale, found))
                .await;
        }
        // The page of a topic or tag offers no others, so that only its own cache tag can outdate it.
        let around = async {
            match term {
                Some(_) => Ok(Default::default()),
                None => tokio::try_join!(
                    self.topics(locale, String::new(), TOPICS_SHOWN),
                    self.has_terms(locale, TermKind::Tag),
                    self.site_state()
                ),
            }
        };
        let (list, (topics, has_tags, site)) = tokio::try_join!(self.articles(request), around)?;
        let term = term.cloned();
        self.html(StatusCode::OK, locale, move |theme| {
            theme.list(
                locale,
                &ListPage {
                    term: term.as_ref(),
                    after: &after,
                    list: &list,
                    topics: &topics,
                    has_tags,
                    site: &site,
                },
            )
        })
        .await
    }

    pub(super) async fn terms(
        &self,
        locale: usize,
        kind: TermKind,
        after: Option<&Slug>,
    ) -> Result<Content, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let after = token(after);
        let found = self
            .term_page(locale, kind, after.clone(), TERMS_IN_INDEX)
            .await?;
        if found.tags.is_empty() {
            return Err(PageError::NotFound);
        }
        let has =
            try_join_all((0..self.site.locales.len()).map(|other| self.has_terms(other, kind)))
                .await?;
        let codes: Vec<_> = self
            .site
            .locales
            .iter()
            .zip(has)
            .filter(|(_, has)| *has)
            .map(|(other, _)| other.code.clone())
            .collect();
        self.html(StatusCode::OK, locale, move |theme| {
            theme.terms(locale, kind, &after, &found, &codes)
        })
        .await
    }

    pub(super) async fn llms_txt(&self) -> Result<Content, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let lists = (0..self.site.locales.len())
            .map(|locale| self.articles(self.newest(locale, None, LLMS_TXT_SIZE)));
        let lists = try_join_all(lists).await?;
        let theme = self.theme.clone();
        work(move || Ok(Content::new(StatusCode::OK, TEXT, theme.llms_txt(&lists)?))).await
    }

    pub(super) async fn sitemap(&self, part: u32, of: u32) -> Result<BuiltPage, PageError> {
        let _turn = self.queues.misses.turn().await?;
        let request = pb::GetSitemapRequest { part, parts: of };
        let found = call(self.reader.clone().get_sitemap(request)).await?;
        let state = match part {
            0 => Some(self.site_state().await?),
            _ => None,
        };
        let known = |tag: &String| CacheTag::new(tag).unwrap_or_else(CacheTag::lists);
        let mut tags = Vec::from_iter(found.cache_tags.iter().map(known));
        if tags.is_empty() {
            tags.push(CacheTag::lists());
        }
        let site = self.site.clone();
        let content = work(move || {
            let xml = sitemap::xml(&site, &found, of == 0, state.as_ref());
            Ok(Content::new(
                StatusCode::OK,
                "application/xml; charset=utf-8",
                xml,
            ))
        });
        Ok(BuiltPage {
            tags,
            ..content.await?.into()
        })
    }
}
