//! The name of each page that comes from the reader, and what outdates it.

use diptych_article::{Digest, Slug, Tag};

/// A locale is its place in the site's list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Article {
        locale: usize,
        slug: Slug,
    },
    List {
        locale: usize,
        topic: Option<Slug>,
        after: Option<Slug>,
    },
    /// The whole sitemap or its index is part 0 of 0.
    Sitemap {
        part: u32,
        of: u32,
    },
    Media {
        digest: Digest,
        extension: &'static str,
    },
}

impl Key {
    /// `None` for what never changes.
    pub fn tag(&self) -> Option<Tag> {
        match self {
            Self::Article { slug, .. } => Some(Tag::article(slug)),
            Self::List { topic: Some(topic), .. } => Some(Tag::topic(topic)),
            Self::List { .. } | Self::Sitemap { .. } => Some(Tag::lists()),
            Self::Media { .. } => None,
        }
    }

    /// `<kind>:<digest>`, if the page is worth sharing through Redis. Any article can start a later
    /// page of a list, so there are too many of those, and a crawler could fill Redis with them.
    pub fn shared_name(&self) -> Option<String> {
        let (kind, name) = match self {
            Self::Article { locale, slug } => ("article", format!("{locale} {slug}")),
            Self::List { locale, topic, after: None } => {
                ("list", format!("{locale} {}", topic.as_ref().map_or("", Slug::as_str)))
            }
            Self::Sitemap { part, of } => ("sitemap", format!("{part} {of}")),
            Self::List { .. } | Self::Media { .. } => return None,
        };
        Some(format!("{kind}:{}", Digest::of(name.as_bytes())))
    }
}
