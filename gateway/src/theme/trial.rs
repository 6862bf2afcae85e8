//! Makes every kind of page in every locale, from made-up content.

use diptych_article::TermKind;
use diptych_proto as pb;
use http::StatusCode;
use serde_json::{from_value, json};

use super::{ListPage, Theme};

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
    let details = json!({ "kind": "article", "tags": [topic], "authors": [{ "name": "A", "url": "https://example.org/" }], "cover": "https://example.org/a.png" });
    let link =
        json!({ "slug": "b", "title": "B", "navTitle": "B", "description": "B.", "path": "/b" });
    let navigation = from_value(json!({
        "sidebar": [{ "page": link, "section": true, "hasLater": true, "children": [{ "page": link, "current": true }] }],
        "ancestors": [link], "children": [link], "nextChildrenAfter": "b", "previous": link, "next": link,
    }))?;
    let summary = json!({ "slug": "a", "details": details, "topic": topic, "title": "A", "description": "A.", "readingMinutes": 1, "dates": dates });
    let heading = json!({ "level": 2, "id": "a", "text": "A" });
    let article: pb::GetPublishedResponse = from_value(json!({
        "slug": "a", "topic": topic, "title": "A", "description": "A.", "locales": codes, "dates": dates,
        "body": { "html": "<p>B</p>", "headings": [heading, heading, heading] },
        "sources": [{ "title": "A", "url": "https://example.org/" }],
    }))?;
    let in_tree = pb::GetPublishedResponse {
        details: from_value(details)?,
        navigation,
        ..article.clone()
    };
    let tags: pb::ListTagsResponse = from_value(json!({ "tags": [topic], "nextPageToken": "a" }))?;
    let topics = pb::ListTopicsResponse {
        topics: Vec::from_iter(article.topic.clone()),
        next_page_token: "a".into(),
    };
    let home: pb::ListPublishedResponse =
        from_value(json!({ "articles": [summary], "nextPageToken": "a" }))?;
    let lists = [
        pb::ListPublishedResponse {
            topic: article.topic.clone(),
            ..home.clone()
        },
        pb::ListPublishedResponse {
            tag: tags.tags.first().cloned(),
            ..home.clone()
        },
        home,
        Default::default(),
    ];
    let found: pb::SearchResponse = from_value(
        json!({ "results": [{ "article": summary, "excerpt": [{ "text": "a", "marked": true }], "section": { "id": "a", "title": "A" }, "approximate": true }], "nextPageToken": "1" }),
    )?;
    for locale in 0..codes.len() {
        theme.article(locale, article.clone())?;
        theme.article(locale, in_tree.clone())?;
        theme.terms(locale, TermKind::Tag, "", &tags, &[])?;
        for list in &lists {
            let page = ListPage {
                term: None,
                after: "",
                list,
                topics: &topics,
                has_tags: true,
                site: &Default::default(),
            };
            theme.list(locale, &page)?;
            theme.feed(locale, None, list, &["<p>B</p>".into()])?;
        }
        for found in [Some(&found), Some(&Default::default()), None] {
            theme.search(locale, "a", 2, found)?;
        }
        theme.error_page(locale, StatusCode::GONE)?;
    }
    theme.llms_txt(&lists).map(drop)
}
