//! The read-only JSON. Each field is named here, so that nothing becomes public by being added to a message.

use diptych_article::Site;
use diptych_proto as pb;
use http::StatusCode;
use serde_json::{Value, json};

use crate::page::{Content, JSON};

fn summary(site: &Site, locale: usize, article: &pb::PublishedSummary) -> Value {
    let code = &site.locales[locale].code;
    let mut found = json!({
        "slug": article.slug,
        "locale": code,
        "url": format!("{}{}", site.base_url, Site::article_path(code, &article.slug)),
        "title": article.title,
        "description": article.description,
        "topic": article.topic.as_ref().map(|topic| json!({ "slug": topic.slug, "name": topic.names.get(code) })),
        "readingMinutes": article.reading_minutes,
    });
    if let Some(dates) = &article.dates {
        found["dates"] = json!(dates);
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
        ..
    } = found;
    let pb::Body {
        html,
        headings,
        reading_minutes,
    } = body.unwrap_or_default();
    let urls = diptych_article::Slug::new(&slug).map(|slug| site.urls(&slug, &locales));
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
