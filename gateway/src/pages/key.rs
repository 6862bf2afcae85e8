//! The name of each page that comes from the reader, and what outdates it.

use diptych_article::{CacheTag, Digest, Slug};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Html,
    Json,
}

/// A locale is its place in the site's list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Article {
        locale: usize,
        slug: Slug,
        form: Form,
    },
    List {
        locale: usize,
        topic: Option<Slug>,
        after: Option<Slug>,
        size: u8,
        form: Form,
    },
    Feed {
        locale: usize,
    },

    LlmsTxt,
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
    pub const LIST_SIZE: u8 = 20;

    /// `None` for what never changes.
    pub fn tag(&self) -> Option<CacheTag> {
        match self {
            Self::Article { slug, .. } => Some(CacheTag::article(slug)),
            Self::List {
                topic: Some(topic), ..
            } => Some(CacheTag::topic(topic)),
            Self::List { .. } | Self::Feed { .. } | Self::LlmsTxt | Self::Sitemap { .. } => {
                Some(CacheTag::lists())
            }
            Self::Media { .. } => None,
        }
    }

    /// `<kind>:<digest>`, if the page is worth sharing through Redis. Any article can start a later
    /// page of a list, so there are too many of those, and a crawler could fill Redis with them.
    pub fn shared_name(&self) -> Option<String> {
        let kind = match self {
            Self::Article { .. } => "article",
            Self::List {
                after: None,
                size: Self::LIST_SIZE,
                ..
            }
            | Self::Feed { .. }
            | Self::LlmsTxt => "list",
            Self::Sitemap { .. } => "sitemap",
            Self::List { .. } | Self::Media { .. } => return None,
        };
        Some(format!(
            "{kind}:{}",
            Digest::of(format!("{self:?}").as_bytes())
        ))
    }
}
