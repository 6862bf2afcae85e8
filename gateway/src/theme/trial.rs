//! Makes every kind of page in every locale, from made-up content.

use diptych_proto as pb;
use http::StatusCode;
use serde_json::{from_value, json};

use super::Theme;

pub fn every_page(theme: &Theme) -> anyhow::Result<()> {
    let codes: Vec<_> = theme
        .site
        .locales
        .iter()
        .map(|locale| &locale.code)
        .collect();
    let topic = json!({ "slug": "a", "names": codes.iter().map(|code| (*code, "A")).collect::<serde_json::Value>() });
    let dates = theme
        .site
        .dates
        .then(|| json!({ "published": "2000-01-01T00:00:00Z", "updated": "2000-01-02T00:00:00Z" }));
    let summary = json!({ "slug": "a", "topic": topic, "title": "A", "description": "A.", "readingMinutes": 1, "dates": dates });
    let heading = json!({ "level": 2, "id": "a", "text": "A" });
    let article: pb::GetPublishedResponse = from_value(json!({
        "slug": "a", "topic": topic, "title": "A", "description": "A.", "locales": codes, "dates": dates,
        "body": { "html": "<p>B</p>", "headings": [heading, heading, heading] },
        "sources": [{ "title": "A", "url": "https://example.org/" }],
    }))?;
    let home: pb::ListPublishedResponse =
        from_value(json!({ "articles": [summary], "nextPageToken": "a" }))?;
    let lists = [
        pb::ListPublishedResponse {
            topic: article.topic.clone(),
            ..home.clone()
        },
        home,
        Default::default(),
    ];
    let found: pb::SearchResponse = from_value(
        json!({ "results": [{ "article": summary, "excerpt": [{ "text": "a", "marked": true }] }], "nextPageToken": "1" }),
    )?;
    for locale in 0..codes.len() {
        theme.article(locale, article.clone())?;
        for list in &lists {
            theme
                .list(locale, "", list, article.topic.as_slice())
                .and(theme.feed(locale, list))?;
        }
        for found in [Some(&found), Some(&Default::default()), None] {
            theme.search(locale, "a", 2, found)?;
        }
        theme.error_page(locale, StatusCode::GONE)?;
    }
    theme.llms_txt(&lists).map(drop)
}
