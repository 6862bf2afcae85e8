//! What the reader has found, as the API's messages. Each public field is named here.

use diptych_article::{
    State, Topic, date,
    tree::{Branch, Item, Link, Navigation},
};
use diptych_proto as pb;
use diptych_store::{Dates, PublishedSummary};
use diptych_wire::{ToWire, published_details};

use crate::{Reader, edition::FoundEdition, search::Hit};

pub fn state(is_live: bool) -> String {
    if is_live {
        State::Published
    } else {
        State::Unpublished
    }
    .as_str()
    .into()
}

/// A page need have none.
fn topic(topic: Topic) -> Option<pb::Topic> {
    (!topic.slug.is_empty()).then(|| topic.to_wire())
}

fn link(link: Link) -> pb::PageLink {
    pb::PageLink {
        slug: link.slug.to_string(),
        title: link.title,
        nav_title: link.nav_title,
        description: String::new(),
        path: link.path,
    }
}

fn sidebar(items: Vec<Item>) -> Vec<pb::SidebarItem> {
    let item = |item: Item| pb::SidebarItem {
        page: Some(link(item.link)),
        current: item.is_current,
        section: item.is_section,
        children: sidebar(item.children),
        has_earlier: item.has_earlier,
        has_later: item.has_later,
    };
    items.into_iter().map(item).collect()
}

pub fn tree_pages(branches: Vec<Branch>) -> Vec<pb::TreePage> {
    let page = |branch: Branch| pb::TreePage {
        page: Some(link(branch.link)),
        children: tree_pages(branch.children),
    };
    branches.into_iter().map(page).collect()
}

fn navigation(found: Navigation) -> pb::Navigation {
    let last_child = found.children.last().filter(|_| found.has_more_children);
    let described = |child: Link| pb::PageLink {
        description: child.description.clone(),
        ..link(child)
    };
    pb::Navigation {
        next_children_after: last_child
            .map(|child| child.slug.to_string())
            .unwrap_or_default(),
        sidebar: sidebar(found.sidebar),
        ancestors: found.ancestors.into_iter().map(link).collect(),
        children: found.children.into_iter().map(described).collect(),
        previous: found.previous.map(link),
        next: found.next.map(link),
        cache_tag: found.cache_tag.to_string(),
    }
}

impl Reader {
    /// The one place where a date becomes public.
    pub(crate) fn date(&self, stored: &str) -> Option<String> {
        let time = stored.parse().ok().filter(|_| self.site.dates)?;
        Some(date::to_show(time, &self.site.time_zone))
    }

    fn dates(&self, dates: &Dates) -> Option<pb::Dates> {
        Some(pb::Dates {
            published: self.date(&dates.published)?,
            updated: self.date(&dates.updated)?,
        })
    }

    pub(crate) fn edition_message(&self, found: FoundEdition) -> pb::GetPublishedResponse {
        let FoundEdition {
            locale, edition, ..
        } = found;
        let without_content = pb::GetPublishedResponse {
            slug: edition.slug.to_string(),
            state: state(edition.live.is_some()),
            state_revision: edition.state_revision,
            ..Default::default()
        };
        let Some(live) = edition.live else {
            return without_content;
        };
        pb::GetPublishedResponse {
            topic: topic(live.topic),
            title: live.title,
            description: live.description,
            body: Some(live.body.to_wire()),
            sources: live.sources.to_wire(),
            locales: live.locales,
            dates: self.dates(&live.dates),
            paths: live.details.paths().0,
            details: published_details(live.details, &locale),
            navigation: found.navigation.map(navigation),
            locale,
            ..without_content
        }
    }

    pub(crate) fn search_result(&self, locale: &str, hit: Hit) -> pb::SearchResult {
        let fragments = hit.excerpt.fragments.into_iter().map(|part| pb::Excerpt {
            text: part.text,
            marked: part.marked,
        });
        pb::SearchResult {
            article: Some(self.summary(locale, hit.article)),
            excerpt: fragments.collect(),
            section: hit.excerpt.section.map(|section| pb::Section {
                id: section.id,
                title: section.title,
            }),
            approximate: hit.is_approximate,
        }
    }

    pub(crate) fn summary(&self, locale: &str, article: PublishedSummary) -> pb::PublishedSummary {
        pb::PublishedSummary {
            slug: article.slug.to_string(),
            topic: topic(article.topic),
            title: article.title,
            description: article.description,
            reading_minutes: article.reading_minutes,
            dates: self.dates(&article.dates),
            details: published_details(article.details, locale),
        }
    }
}
