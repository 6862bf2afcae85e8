//! The variables that templates read. Their names are a contract with themes, which docs/themes.md lists,
//! so a change to the API's messages changes nothing here.

use std::collections::BTreeMap;

use diptych_article::Site;
use diptych_proto as pb;
use serde::Serialize;

#[derive(Serialize)]
pub struct Topic<'a> {
    slug: &'a str,
    names: &'a BTreeMap<String, String>,
}

impl<'a> From<&'a pb::Topic> for Topic<'a> {
    fn from(topic: &'a pb::Topic) -> Self {
        Self {
            slug: &topic.slug,
            names: &topic.names,
        }
    }
}

#[derive(Serialize)]
struct Dates<'a> {
    published: &'a str,
    updated: &'a str,
}

impl<'a> From<&'a pb::Dates> for Dates<'a> {
    fn from(dates: &'a pb::Dates) -> Self {
        Self {
            published: &dates.published,
            updated: &dates.updated,
        }
    }
}

#[derive(Serialize)]
struct Source<'a> {
    title: &'a str,
    url: &'a str,
}

#[derive(Serialize)]
pub struct Heading<'a> {
    level: u32,
    id: &'a str,
    text: &'a str,
}

impl<'a> From<&'a pb::Heading> for Heading<'a> {
    fn from(heading: &'a pb::Heading) -> Self {
        Self {
            level: heading.level,
            id: &heading.id,
            text: &heading.text,
        }
    }
}

/// The article of an article's page, without its body.
#[derive(Serialize)]
pub struct Article<'a> {
    slug: &'a str,
    state: &'a str,
    title: &'a str,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<Topic<'a>>,
    sources: Vec<Source<'a>>,
    locales: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    dates: Option<Dates<'a>>,
}

impl<'a> From<&'a pb::GetPublishedResponse> for Article<'a> {
    fn from(article: &'a pb::GetPublishedResponse) -> Self {
        let source = |source: &'a pb::Source| Source {
            title: &source.title,
            url: &source.url,
        };
        Self {
            slug: &article.slug,
            state: &article.state,
            title: &article.title,
            description: &article.description,
            topic: article.topic.as_ref().map(Topic::from),
            sources: article.sources.iter().map(source).collect(),
            locales: &article.locales,
            dates: article.dates.as_ref().map(Dates::from),
        }
    }
}

/// An article in a list, a feed or the results of a search.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    slug: &'a str,
    path: String,
    title: &'a str,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<Topic<'a>>,
    reading_minutes: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    dates: Option<Dates<'a>>,
}

impl<'a> Summary<'a> {
    fn new(locale: &str, article: &'a pb::PublishedSummary) -> Self {
        Self {
            slug: &article.slug,
            path: Site::article_path(locale, &article.slug),
            title: &article.title,
            description: &article.description,
            topic: article.topic.as_ref().map(Topic::from),
            reading_minutes: article.reading_minutes,
            dates: article.dates.as_ref().map(Dates::from),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List<'a> {
    articles: Vec<Summary<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<Topic<'a>>,
    next_page_token: &'a str,
}

impl<'a> List<'a> {
    pub fn new(locale: &str, list: &'a pb::ListPublishedResponse) -> Self {
        Self {
            articles: list
                .articles
                .iter()
                .map(|article| Summary::new(locale, article))
                .collect(),
            topic: list.topic.as_ref().map(Topic::from),
            next_page_token: &list.next_page_token,
        }
    }
}

#[derive(Serialize)]
struct Fragment<'a> {
    text: &'a str,
    marked: bool,
}

#[derive(Serialize)]
struct SearchResult<'a> {
    article: Option<Summary<'a>>,
    excerpt: Vec<Fragment<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchResults<'a> {
    results: Vec<SearchResult<'a>>,
    next_page_token: &'a str,
}

impl<'a> SearchResults<'a> {
    pub fn new(locale: &str, found: &'a pb::SearchResponse) -> Self {
        let fragment = |part: &'a pb::Excerpt| Fragment {
            text: &part.text,
            marked: part.marked,
        };
        let result = |result: &'a pb::SearchResult| SearchResult {
            article: result
                .article
                .as_ref()
                .map(|article| Summary::new(locale, article)),
            excerpt: result.excerpt.iter().map(fragment).collect(),
        };
        Self {
            results: found.results.iter().map(result).collect(),
            next_page_token: &found.next_page_token,
        }
    }
}
