//! Makes the lists, feeds and indexes from their templates.

use diptych_article::{Locale, Term, TermKind, path};
use diptych_proto as pb;
use minijinja::{Value, context, value::Serde};

use super::{Theme, views};
use crate::pages::list_path;

/// All that one page of a list shows.
pub(crate) struct ListPage<'a> {
    pub term: Option<&'a Term>,
    /// Empty on the first page.
    pub after: &'a str,
    pub list: &'a pb::ListPublishedResponse,
    /// The rest is for the list of everything.
    pub topics: &'a pb::ListTopicsResponse,
    pub has_tags: bool,
    pub site: &'a pb::GetSiteResponse,
}

fn terms_path(locale: &str, kind: TermKind) -> String {
    format!("/{locale}/{}s/", kind.as_str())
}

fn term_path(locale: &str, term: &Term) -> String {
    format!("{}{}", terms_path(locale, term.kind), term.slug)
}

fn feed_path(locale: &str, term: Option<&Term>) -> String {
    let base = term.map_or_else(|| format!("/{locale}"), |term| term_path(locale, term));
    format!("{base}/feed.xml")
}

fn with_after(path: String, after: &str) -> String {
    if after.is_empty() {
        path
    } else {
        format!("{path}?after={after}")
    }
}

impl Theme {
    pub(crate) fn list(&self, locale: usize, page: &ListPage<'_>) -> anyhow::Result<String> {
        let code = self.site.locales[locale].code.as_str();
        let path = |code: &str, after: &str| {
            let first = page
                .term
                .map_or_else(|| list_path(page.site, code), |term| term_path(code, term));
            with_after(first, after)
        };
        let paging = page.list.paging.clone().unwrap_or_default();
        // An empty site, and a reader of an earlier release, name none.
        let has = |other: &Locale| {
            paging.locales.is_empty() || paging.locales.contains(&other.code) || other.code == code
        };
        let next = Some(&page.list.next_page_token).filter(|token| !token.is_empty());
        let topics: Vec<_> = page.topics.topics.iter().map(views::Topic::from).collect();
        let variables = context! {
            editions => self.editions(locale, has, |code| path(code, page.after)),
            list => self.list_view(locale, page.list),
            topics => Value::from(Serde(&topics)),
            has_more_topics => !page.topics.next_page_token.is_empty(),
            has_tags => page.has_tags,
            page => paging.page,
            previous_path => paging.previous_page_token.as_ref().map(|token| path(code, token)),
            next_path => next.map(|token| path(code, token)),
            feed_path => feed_path(code, page.term),
        };
        self.render("list.html", locale, variables)
    }

    /// `has` are the locales that have such an index.
    pub(crate) fn terms(
        &self,
        locale: usize,
        kind: TermKind,
        after: &str,
        found: &pb::ListTagsResponse,
        has: &[String],
    ) -> anyhow::Result<String> {
        let terms: Vec<_> = found.tags.iter().map(views::Topic::from).collect();
        let code = &self.site.locales[locale].code;
        let exists = |other: &Locale| has.contains(&other.code) || other.code == *code;
        let variables = context! {
            editions => self.editions(locale, exists, |other| with_after(terms_path(other, kind), if other == code { after } else { "" })),
            kind => format!("{}s", kind.as_str()),
            terms => Value::from(Serde(&terms)),
            next_path => Some(&found.next_page_token).filter(|token| !token.is_empty()).map(|token| with_after(terms_path(code, kind), token)),
        };
        self.render("terms.html", locale, variables)
    }

    /// `texts` are the bodies of the first articles, or none.
    pub(crate) fn feed(
        &self,
        locale: usize,
        term: Option<&Term>,
        list: &pb::ListPublishedResponse,
        texts: &[String],
    ) -> anyhow::Result<String> {
        let code = &self.site.locales[locale].code;
        let variables = context! {
            list => self.list_view(locale, list),
            texts => Value::from(Serde(texts)),
            list_path => term.map_or_else(|| path::home(code), |term| term_path(code, term)),
            feed_path => feed_path(code, term),
        };
        self.render("feed.xml", locale, variables)
    }

    /// `lists` has one for each locale.
    pub(crate) fn llms_txt(&self, lists: &[pb::ListPublishedResponse]) -> anyhow::Result<String> {
        let section = |(place, (locale, list)): (usize, (&Locale, &pb::ListPublishedResponse))| {
            context! { locale => locale.code.as_str(), name => locale.name.as_str(), list => self.list_view(place, list) }
        };
        let sections: Value = self
            .site
            .locales
            .iter()
            .zip(lists)
            .enumerate()
            .map(section)
            .collect();
        self.render("llms.txt", 0, context! { sections })
    }

    fn list_view(&self, locale: usize, list: &pb::ListPublishedResponse) -> Value {
        Value::from(Serde(views::List::new(
            &self.site.locales[locale].code,
            list,
        )))
    }
}
