//! What an article says of itself beside its text: its kind, its place, its tags and its authors.
//!
//! Only a store of format 2 can hold these. They are left out of the stored form while they are empty.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Site, Slug, Topic, content::size_of};

/// A tag has the same parts as a topic.
pub type Tag = Topic;

pub type Fields = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// [`Self::ARTICLE`], [`Self::PAGE`], or empty for the former.
    pub kind: String,
    /// The slug of the page above it, or empty.
    pub parent: String,
    pub order: i32,
    pub unlisted: bool,
    pub tags: Vec<Tag>,
    pub authors: Vec<Author>,
    /// An upload's path or an http(s) URL, or empty.
    pub cover: String,
    pub fields: Fields,
    /// When not empty, the only editions that are needed and released.
    pub locales: Vec<String>,
    /// The locale that the others translate, or empty.
    pub lead: String,
    /// The slugs of the articles whose former addresses this one may take.
    pub replaces: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub name: String,
    pub url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EditionDetails {
    /// The canonical address, decoded. Empty for the one that the slug gives.
    pub path: String,
    /// The title in a sidebar, if it is not the edition's own.
    pub nav_title: String,
    pub fields: Fields,
}

fn size_of_fields(fields: &Fields) -> usize {
    fields
        .iter()
        .map(|(name, value)| size_of(&[name, value]))
        .sum()
}

impl Details {
    pub const ARTICLE: &str = "article";
    pub const PAGE: &str = "page";

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_page(&self) -> bool {
        self.kind == Self::PAGE
    }

    pub fn parent(&self) -> Option<Slug> {
        Slug::new(&self.parent)
    }

    /// Whether a release must have this edition.
    pub fn needs(&self, locale: &str) -> bool {
        self.locales.is_empty() || self.locales.iter().any(|declared| declared == locale)
    }

    pub(crate) fn size(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        let tags: usize = self.tags.iter().map(Topic::size).sum();
        let authors: usize = self
            .authors
            .iter()
            .map(|author| size_of(&[&author.name, &author.url]))
            .sum();
        let names: usize = self
            .locales
            .iter()
            .chain(&self.replaces)
            .map(|name| size_of(&[name]))
            .sum();
        size_of(&[&self.kind, &self.parent, &self.cover, &self.lead])
            + tags
            + authors
            + names
            + size_of_fields(&self.fields)
    }
}

impl EditionDetails {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn size(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        size_of(&[&self.path, &self.nav_title]) + size_of_fields(&self.fields)
    }
}

/// The paths that an article's editions have chosen, by locale.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paths(pub BTreeMap<String, String>);

impl Paths {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An edition's canonical address, decoded.
    pub fn of(&self, locale: &str, slug: impl std::fmt::Display) -> String {
        self.0
            .get(locale)
            .cloned()
            .unwrap_or_else(|| Site::article_path(locale, slug))
    }
}

/// The details of a snapshot and of all its editions, which stores keep beside what lists show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReleasedDetails {
    pub article: Details,
    /// Only those that have any.
    pub editions: BTreeMap<String, EditionDetails>,
}

impl ReleasedDetails {
    pub fn is_empty(&self) -> bool {
        self.article.is_empty() && self.editions.is_empty()
    }

    pub fn paths(&self) -> Paths {
        let chosen = self
            .editions
            .iter()
            .filter(|(_, edition)| !edition.path.is_empty());
        Paths(
            chosen
                .map(|(locale, edition)| (locale.clone(), edition.path.clone()))
                .collect(),
        )
    }
}
