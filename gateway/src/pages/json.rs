//! The public JSON. It has messages of its own, so that nothing becomes public by being added to the reader's.

use std::collections::BTreeMap;

use diptych_article::{Paths, Site, Slug, TermKind, path};
use diptych_proto as pb;
use http::StatusCode;
use serde::Serialize;
use serde_json::json;

use super::{section_anchor, summary_path, with_absolute_urls};
use crate::page::{Content, JSON};

fn content(message: &impl Serialize) -> anyhow::Result<Content> {
    let bytes = serde_json::to_vec(message)?;
    Ok(Content::new(StatusCode::OK, JSON, bytes))
}

fn term(code: &str, slug: String, mut names: BTreeMap<String, String>) -> pb::PublicTerm {
    pb::PublicTerm {
        slug,
        name: names.remove(code).unwrap_or_default(),
    }
}

fn details(site: &Site, code: &str, details: pb::PublishedDetails) -> pb::PublicDetails {
    let origin = if details.cover.starts_with('/') {
        site.base_url.as_str()
    } else {
        ""
    };
    let tags = details.tags.into_iter();
    pb::PublicDetails {
        kind: details.kind,
        unlisted: details.unlisted,
        tags: tags.map(|tag| term(code, tag.slug, tag.names)).collect(),
        authors: details.authors,
        cover: format!("{origin}{}", details.cover),
        fields: details.fields,
        nav_title: details.nav_title,
    }
}

fn summary(site: &Site, locale: usize, article: pb::PublishedSummary) -> pb::PublicSummary {
    let code = &site.locales[locale].code;
    let own_path = summary_path(code, &article);
    pb::PublicSummary {
        slug: article.slug,
        locale: code.clone(),
        url: site.url(&own_path),
        path: path::encode(&own_path),
        title: article.title,
        description: article.description,
        topic: article
            .topic
            .map(|topic| term(code, topic.slug, topic.names)),
        reading_minutes: article.reading_minutes,
        dates: article.dates,
        details: article.details.map(|found| details(site, code, found)),
    }
}

fn page(site: &Site, link: pb::PageLink) -> pb::PublicPage {
    pb::PublicPage {
        slug: link.slug,
        url: site.url(&link.path),
        path: path::encode(&link.path),
        title: link.title,
        nav_title: link.nav_title,
        children: Vec::new(),
    }
}

fn navigation(site: &Site, found: pb::Navigation) -> pb::PublicNavigation {
    let page = |link| page(site, link);
    pb::PublicNavigation {
        ancestors: found.ancestors.into_iter().map(page).collect(),
        previous: found.previous.map(page),
        next: found.next.map(page),
    }
}

pub fn article(
    site: &Site,
    locale: usize,
    found: pb::GetPublishedResponse,
    has_absolute_urls: bool,
) -> anyhow::Result<Content> {
    let body = found.body.unwrap_or_default();
    let paths = Paths(found.paths);
    let urls = Slug::new(&found.slug).map(|slug| site.urls(&slug, &found.locales, &paths));
    let without_text = pb::PublishedSummary {
        slug: found.slug,
        topic: found.topic,
        title: found.title,
        description: found.description,
        reading_minutes: body.reading_minutes,
        dates: found.dates,
        details: found.details,
    };
    let summary = summary(site, locale, without_text);
    let html = if has_absolute_urls {
        with_absolute_urls(&body.html, &summary.url)
    } else {
        body.html
    };
    content(&pb::PublicArticle {
        slug: summary.slug,
        locale: summary.locale,
        url: summary.url,
        path: summary.path,
        title: summary.title,
        description: summary.description,
        topic: summary.topic,
        reading_minutes: summary.reading_minutes,
        dates: summary.dates,
        details: summary.details,
        html,
        headings: body.headings,
        sources: found.sources,
        urls: urls.unwrap_or_default(),
        navigation: found.navigation.map(|found| navigation(site, found)),
    })
}

pub fn list(
    site: &Site,
    locale: usize,
    found: pb::ListPublishedResponse,
) -> anyhow::Result<Content> {
    let articles = found.articles.into_iter();
    content(&pb::PublicArticles {
        articles: articles.map(|one| summary(site, locale, one)).collect(),
        next_page_token: found.next_page_token,
    })
}

pub fn terms(code: &str, kind: TermKind, found: pb::ListTagsResponse) -> anyhow::Result<Content> {
    let next_page_token = found.next_page_token;
    let terms = found.tags.into_iter();
    let terms = terms.map(|one| term(code, one.slug, one.names)).collect();
    match kind {
        TermKind::Topic => content(&pb::PublicTopics {
            topics: terms,
            next_page_token,
        }),
        TermKind::Tag => content(&pb::PublicTags {
            tags: terms,
            next_page_token,
        }),
    }
}

fn branches(site: &Site, pages: Vec<pb::TreePage>) -> Vec<pb::PublicPage> {
    let branch = |found: pb::TreePage| pb::PublicPage {
        children: branches(site, found.children),
        ..page(site, found.page.unwrap_or_default())
    };
    pages.into_iter().map(branch).collect()
}

pub fn tree(site: &Site, found: pb::GetTreeResponse) -> anyhow::Result<Content> {
    content(&pb::PublicTree {
        pages: branches(site, found.pages),
        truncated: found.truncated,
    })
}

pub fn results(site: &Site, locale: usize, found: pb::SearchResponse) -> anyhow::Result<Content> {
    let result = |found: pb::SearchResult| {
        let anchor = section_anchor(&found);
        let article = summary(site, locale, found.article.unwrap_or_default());
        pb::PublicSearchResult {
            url: format!("{}{anchor}", article.url),
            path: format!("{}{anchor}", article.path),
            article: Some(article),
            section: found.section,
            excerpt: found.excerpt,
            approximate: found.approximate,
        }
    };
    let bytes = serde_json::to_vec(&pb::PublicSearch {
        results: found.results.into_iter().map(result).collect(),
        next_page_token: found.next_page_token,
    })?;
    Ok(Content::for_one_answer(StatusCode::OK, JSON, bytes))
}

/// `code` is the locale of the edition.
pub fn resolution(
    site: &Site,
    code: &str,
    found: &pb::GetPublishedResponse,
    redirect: bool,
) -> anyhow::Result<Content> {
    let own_path = Paths(found.paths.clone()).of(code, &found.slug);
    content(&pb::PublicResolution {
        slug: found.slug.clone(),
        locale: code.into(),
        url: site.url(&own_path),
        path: path::encode(&own_path),
        redirect,
    })
}

pub fn problem(status: StatusCode, detail: &str) -> Content {
    let reason = match status.as_u16() {
        400 => "INVALID_REQUEST",
        404 => "NOT_FOUND",
        410 => "NOT_PUBLISHED",
        _ => "STORE_UNAVAILABLE",
    };
    let problem = json!({ "type": "about:blank", "title": status.canonical_reason(), "status": status.as_u16(), "reason": reason, "detail": detail });
    Content::new(status, "application/problem+json", problem.to_string())
}
