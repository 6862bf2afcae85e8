//! The variables that templates read. Their names are a contract with themes, which docs/themes.md lists,
//! so a change to the API's messages changes nothing here.

use std::{collections::BTreeMap, sync::LazyLock};

use diptych_article::{Details as Kinds, Site, media, path};
use diptych_proto as pb;
use serde::Serialize;

use crate::pages::{section_anchor, summary_path};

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

impl<'a> From<&'a pb::Tag> for Topic<'a> {
    fn from(tag: &'a pb::Tag) -> Self {
        Self {
            slug: &tag.slug,
            names: &tag.names,
        }
    }
}

#[derive(Serialize)]
struct Author<'a> {
    name: &'a str,
    url: &'a str,
}

/// An article has these wherever it is shown, set or not.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Details<'a> {
    kind: &'a str,
    unlisted: bool,
    tags: Vec<Topic<'a>>,
    authors: Vec<Author<'a>>,
    cover: &'a str,
    cover_srcset: String,
    fields: &'a BTreeMap<String, String>,
}

impl<'a> From<Option<&'a pb::PublishedDetails>> for Details<'a> {
    fn from(details: Option<&'a pb::PublishedDetails>) -> Self {
        static NONE: LazyLock<pb::PublishedDetails> = LazyLock::new(|| pb::PublishedDetails {
            kind: Kinds::ARTICLE.into(),
            ..Default::default()
        });
        let details = details.unwrap_or(&NONE);
        let cover = details.cover.as_str();
        let has_copies = media::digest_in(cover).is_some()
            && cover.rsplit('.').next().is_some_and(media::is_resizable);
        Self {
            kind: &details.kind,
            unlisted: details.unlisted,
            tags: details.tags.iter().map(Topic::from).collect(),
            authors: details
                .authors
                .iter()
                .map(|author| Author {
                    name: &author.name,
                    url: &author.url,
                })
                .collect(),
            cover,
            cover_srcset: media::source_set(
                cover,
                media::WIDTHS.into_iter().filter(|_| has_copies),
            ),
            fields: &details.fields,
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
    #[serde(flatten)]
    details: Details<'a>,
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
            details: article.details.as_ref().into(),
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
    /// The address that its slug gives it, which stays the same when it moves.
    permanent_path: String,
    #[serde(flatten)]
    details: Details<'a>,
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
            path: path::encode(&summary_path(locale, article)),
            permanent_path: Site::article_path(locale, &article.slug),
            details: article.details.as_ref().into(),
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
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<Topic<'a>>,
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
            tag: list.tag.as_ref().map(Topic::from),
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
    /// What follows the article's path, to lead to the section.
    anchor: String,
    /// The heading of the section that matched, or empty.
    section: &'a str,
    excerpt: Vec<Fragment<'a>>,
    approximate: bool,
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
            anchor: section_anchor(result),
            section: result.section.as_ref().map_or("", |section| &section.title),
            excerpt: result.excerpt.iter().map(fragment).collect(),
            approximate: result.approximate,
        };
        Self {
            results: found.results.iter().map(result).collect(),
            next_page_token: &found.next_page_token,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageLink<'a> {
    slug: &'a str,
    title: &'a str,
    nav_title: &'a str,
    description: &'a str,
    path: String,
}

impl<'a> From<&'a pb::PageLink> for PageLink<'a> {
    fn from(link: &'a pb::PageLink) -> Self {
        Self {
            slug: &link.slug,
            title: &link.title,
            nav_title: &link.nav_title,
            description: &link.description,
            path: path::encode(&link.path),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SidebarItem<'a> {
    #[serde(flatten)]
    page: Option<PageLink<'a>>,
    current: bool,
    section: bool,
    children: Vec<Self>,
    has_earlier: bool,
    has_later: bool,
}

impl<'a> From<&'a pb::SidebarItem> for SidebarItem<'a> {
    fn from(item: &'a pb::SidebarItem) -> Self {
        Self {
            page: item.page.as_ref().map(PageLink::from),
            current: item.current,
            section: item.section,
            children: item.children.iter().map(Self::from).collect(),
            has_earlier: item.has_earlier,
            has_later: item.has_later,
        }
    }
}

/// What a page shows of its tree.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tree<'a> {
    sidebar: Vec<SidebarItem<'a>>,
    ancestors: Vec<PageLink<'a>>,
    children: Vec<PageLink<'a>>,
    next_children_after: &'a str,
    previous: Option<PageLink<'a>>,
    next: Option<PageLink<'a>>,
}

impl<'a> Tree<'a> {
    /// `None` if there is no other page to show.
    pub fn new(navigation: &'a pb::Navigation) -> Option<Self> {
        let is_alone = navigation
            .sidebar
            .iter()
            .all(|item| item.current && item.children.is_empty());
        (!is_alone).then(|| Self {
            sidebar: navigation.sidebar.iter().map(SidebarItem::from).collect(),
            ancestors: navigation.ancestors.iter().map(PageLink::from).collect(),
            children: navigation.children.iter().map(PageLink::from).collect(),
            next_children_after: &navigation.next_children_after,
            previous: navigation.previous.as_ref().map(PageLink::from),
            next: navigation.next.as_ref().map(PageLink::from),
        })
    }
}
