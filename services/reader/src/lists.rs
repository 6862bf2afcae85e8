//! Lists of articles, of topics and of tags.

use diptych_article::{Failure, Slug, Tag, Term, TermKind, paging::PageSize};
use diptych_store::{ListQuery, PublishedSummary};
use futures_util::future::try_join_all;

use crate::{
    Reader,
    names::{SiteNames, name_terms},
};

/// Numbering a page takes counting the articles before it, so pages further on have no number.
const MAX_COUNTED: usize = 2000;

pub(crate) struct ListPage {
    pub articles: Vec<PublishedSummary>,
    pub next_page_token: String,
    /// The topic or tag that was asked for.
    pub term: Option<Tag>,
}

pub(crate) struct Paging {
    /// 0 if it has not been counted.
    pub number: u32,
    pub previous_page_token: Option<String>,
    pub locales: Vec<String>,
}

impl Reader {
    async fn has_articles(&self, term: &Term, locale: &str) -> Result<bool, Failure> {
        let query = ListQuery {
            locale: locale.into(),
            term: Some(term.clone()),
            after: None,
            limit: 1,
        };
        Ok(self
            .published
            .list(query)
            .await?
            .is_some_and(|found| !found.is_empty()))
    }

    pub(crate) async fn list(
        &self,
        query: &ListQuery,
        size: PageSize,
    ) -> Result<ListPage, Failure> {
        let found = self
            .published
            .list(query.clone())
            .await?
            .ok_or(Failure::NotFound("page"))?;
        if let Some(term) = &query.term
            && found.is_empty()
            && !self.has_articles(term, &query.locale).await?
        {
            return Err(Failure::NotFound(term.kind.as_str()));
        }
        let (mut articles, next_page_token) = size.cut(found, |last| last.slug.to_string());
        let names = name_terms(
            &*self.published,
            &query.locale,
            articles.iter_mut().collect(),
            query.term.as_ref(),
        )
        .await?;
        let term = query
            .term
            .as_ref()
            .map(|term| names.of(term).ok_or(Failure::NotFound(term.kind.as_str())));
        Ok(ListPage {
            articles,
            next_page_token,
            term: term.transpose()?,
        })
    }

    pub(crate) async fn paging(
        &self,
        query: &ListQuery,
        size: PageSize,
    ) -> Result<Paging, Failure> {
        let locales = self.locales_with(query.term.as_ref()).await?;
        if query.after.is_none() {
            return Ok(Paging {
                number: 1,
                previous_page_token: None,
                locales,
            });
        }
        let before = self
            .published
            .passed_over(ListQuery {
                limit: MAX_COUNTED + 1,
                ..query.clone()
            })
            .await?;
        let number = if before.len() > MAX_COUNTED {
            0
        } else {
            before.len().div_ceil(size.get()) + 1
        };
        let previous = before
            .get(size.get())
            .map(Slug::to_string)
            .unwrap_or_default();
        Ok(Paging {
            number: number as u32,
            previous_page_token: Some(previous),
            locales,
        })
    }

    /// The locales in which the term has an article, or without one those that have anything. In the site's order.
    pub(crate) async fn locales_with(&self, term: Option<&Term>) -> Result<Vec<String>, Failure> {
        let codes = self.site.locales.iter().map(|locale| &locale.code);
        let has: Vec<bool> = match term {
            Some(term) => {
                try_join_all(codes.clone().map(|code| self.has_articles(term, code))).await?
            }
            None => {
                try_join_all(codes.clone().map(|code| self.published.has_editions(code))).await?
            }
        };
        Ok(codes
            .zip(has)
            .filter(|(_, has)| *has)
            .map(|(code, _)| code.clone())
            .collect())
    }

    /// One page of topics or tags, and the token for the next.
    pub(crate) async fn terms(
        &self,
        kind: TermKind,
        locale: &str,
        after: Option<Slug>,
        size: PageSize,
    ) -> Result<(Vec<Tag>, String), Failure> {
        // A space sorts before every character of a slug.
        let from = after.map(|slug| format!("{slug} ")).unwrap_or_default();
        let found = self
            .published
            .terms(kind, locale, &from, size.to_fetch())
            .await?;
        let (slugs, next_page_token) = size.cut(found, Slug::to_string);
        let terms: Vec<_> = slugs.into_iter().map(|slug| Term { kind, slug }).collect();
        let names = SiteNames::read(&*self.published, locale, terms.clone()).await?;
        Ok((
            terms.iter().filter_map(|term| names.of(term)).collect(),
            next_page_token,
        ))
    }
}
