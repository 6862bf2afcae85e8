//! The name of each page that comes from the reader, and what outdates it.

use diptych_article::{CacheTag, Digest, Slug, Term, TermKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Html,
    Json,
}

/// A locale is its place in the site's list. `after` is where a list, or a page's list of children, goes on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The address that a slug gives.
    Article {
        locale: usize,
        slug: Slug,
        after: Option<Slug>,
    },
    ArticleJson {
        locale: usize,
        slug: Slug,
        has_absolute_urls: bool,
    },
    /// Any decoded path that only the store can make sense of. That includes the root and the home pages.
    Address {
        path: String,
        after: Option<Slug>,
    },
    List {
        locale: usize,
        term: Option<Term>,
        after: Option<Slug>,
        size: u8,
        form: Form,
    },
    /// Every topic, or every tag.
    Terms {
        locale: usize,
        kind: TermKind,
        after: Option<Slug>,
    },
    TermsJson {
        locale: usize,
        kind: TermKind,
        after: Option<Slug>,
        size: u8,
    },
    Tree {
        locale: usize,
        root: Option<Slug>,
    },
    /// The edition that a decoded path leads to.
    Resolution {
        locale: usize,
        path: String,
    },
    Feed {
        locale: usize,
        term: Option<Term>,
    },
    LlmsTxt,
    /// The whole sitemap or its index is part 0 of 0. Part 0 of more has the lists.
    Sitemap {
        part: u32,
        of: u32,
    },
    Media {
        digest: Digest,
        extension: &'static str,
        width: Option<u32>,
    },
}

impl Key {
    pub const LIST_SIZE: u8 = 20;

    /// The same without `after`, if this may be a later page of an article's children.
    pub fn first_page(&self) -> Option<Self> {
        let mut first = match self {
            Self::Article { after: Some(_), .. } | Self::Address { after: Some(_), .. } => {
                self.clone()
            }
            _ => return None,
        };
        if let Self::Article { after, .. } | Self::Address { after, .. } = &mut first {
            *after = None;
        }
        Some(first)
    }

    /// What is known to outdate the page before it has been read.
    pub fn tag(&self) -> CacheTag {
        match self {
            Self::Article { slug, .. } | Self::ArticleJson { slug, .. } => CacheTag::article(slug),
            Self::Address { .. } | Self::Sitemap { part: 1.., .. } => CacheTag::site(),
            Self::List {
                term: Some(term), ..
            }
            | Self::Feed {
                term: Some(term), ..
            } => CacheTag::term(term),
            Self::List { .. }
            | Self::Terms { .. }
            | Self::TermsJson { .. }
            | Self::Tree { .. }
            | Self::Resolution { .. }
            | Self::Feed { .. }
            | Self::LlmsTxt
            | Self::Sitemap { .. } => CacheTag::lists(),
            Self::Media { digest, .. } => CacheTag::media(digest),
        }
    }

    /// `<kind>:<digest>`, if the page is worth sharing through Redis. Any article can start a later
    /// page of a list, so there are too many of those, and a crawler could fill Redis with them.
    pub fn shared_name(&self) -> Option<String> {
        let kind = match self {
            Self::Article { after: None, .. } | Self::ArticleJson { .. } => "article",
            Self::Address { after: None, .. } => "address",
            Self::List {
                after: None,
                size: Self::LIST_SIZE,
                ..
            }
            | Self::Terms { after: None, .. }
            | Self::Tree { root: None, .. }
            | Self::Feed { .. }
            | Self::LlmsTxt => "list",
            Self::Sitemap { .. } => "sitemap",
            _ => return None,
        };
        Some(format!(
            "{kind}:{}",
            Digest::of(format!("{self:?}").as_bytes())
        ))
    }
}
