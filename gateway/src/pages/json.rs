//! The read-only JSON. Each field is named here, so that nothing becomes public by being added to a message.

use diptych_article::{Paths, Site};
use diptych_proto as pb;
use http::StatusCode;
use serde_json::{Value, json};

use crate::page::{Content, JSON};

fn summary(site: &Site, locale: usize, article: &pb::PublishedSummary) -> Value {
    let code = &site.locales[locale].code;
    let mut found = json!({
        "slug": article.slug,
        "locale": code,
        "url": site.url(&super::summary_path(code, article)),
        "title": article.title,
        "description": article.description,
        "topic": article.topic.as_ref().map(|topic| json!({ "slug": topic.slug, "name": topic.names.get(code) })),
        "readingMinutes": article.reading_minutes,
    });
    if let Some(dates) = &article.dates {
        found["dates"] = json!(dates);
    }
    if let Some(details) = &article.details {
        let tags = details
            .tags
            .iter()
            .map(|tag| json!({ "slug": tag.slug, "name": tag.names.get(code) }));
        let authors = details
            .authors
            .iter()
            .map(|author| json!({ "name": author.name, "url": author.url }));
        let origin = if details.cover.starts_with('/') {
            site.base_url.as_str()
        } else {
            ""
        };
        found["details"] = json!({
            "kind": details.kind,
            "unlisted": details.unlisted,
            "tags": tags.collect::<Value>(),
            "authors": authors.collect::<Value>(),
            "cover": format!("{origin}{}", details.cover),
            "fields": details.fields,
            "navTitle": details.nav_title,
        });
    }
    found
}

pub fn article(site: &Site, locale: usize, found: pb::GetPublishedResponse) -> Content {
    let pb::GetPublishedResponse {
        slug,
        topic,
        title,
        description,
        body,
        sources,
        locales,
        dates,
        details,
        paths,
        ..
    } = found;
    let pb::Body {
        html,
        headings,
        reading_minutes,
    } = body.unwrap_or_default();
    let urls =
        diptych_article::Slug::new(&slug).map(|slug| site.urls(&slug, &locales, &Paths(paths)));
    let mut article = summary(
        site,
        locale,
        &pb::PublishedSummary {
            slug,
            topic,
            title,
            description,
            reading_minutes,
            dates,
            details,
        },
    );
    for (name, value) in [
        ("html", html.into()),
        ("headings", json!(headings)),
        ("sources", json!(sources)),
        ("urls", json!(urls)),
    ] {
        article[name] = value;
    }
    Content::new(StatusCode::OK, JSON, article.to_string())
}

pub fn list(site: &Site, locale: usize, found: &pb::ListPublishedResponse) -> Content {
    let articles: Vec<_> = found
        .articles
        .iter()
        .map(|article| summary(site, locale, article))
        .collect();
    Content::new(
        StatusCode::OK,
        JSON,
        json!({ "articles": articles, "nextPageToken": found.next_page_token }).to_string(),
    )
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
