//! Topics and tags. Each has one name in each language at a time: that which its most recently published article gives it.

use serde::{Deserialize, Serialize};

use crate::{Slug, Tag, Topic};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TermKind {
    Topic,
    Tag,
}

impl TermKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Topic => "topic",
            Self::Tag => "tag",
        }
    }
}

/// A topic or a tag.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term {
    pub kind: TermKind,
    pub slug: Slug,
}

impl Term {
    pub fn topic(topic: &Topic) -> Option<Self> {
        Slug::new(&topic.slug).map(|slug| Self {
            kind: TermKind::Topic,
            slug,
        })
    }

    pub fn tag(tag: &Tag) -> Option<Self> {
        Slug::new(&tag.slug).map(|slug| Self {
            kind: TermKind::Tag,
            slug,
        })
    }
}

/// What one live article calls a term.
#[derive(Clone, Debug, PartialEq)]
pub struct Naming {
    pub article: Slug,
    /// By locale.
    pub names: std::collections::BTreeMap<String, String>,
}

/// What a term is called in one locale, as one article sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Names {
    /// On the site now.
    pub current: Option<String>,
    /// If this article had no say.
    pub of_others: Option<String>,
}

impl Names {
    /// How many of the newest namings [`Self::new`] needs.
    pub const NAMINGS: usize = 2;

    pub fn new(own: &Slug, locale: &str, newest_first: &[Naming]) -> Self {
        let name = |naming: &Naming| naming.names.get(locale).cloned();
        Self {
            current: newest_first.first().and_then(name),
            of_others: newest_first
                .iter()
                .find(|naming| naming.article != *own)
                .and_then(name),
        }
    }

    /// Whether other articles' pages show another name once this one gives `own`, or gives none any more.
    pub fn change_with(&self, own: Option<&String>) -> bool {
        self.of_others.is_some() && own.or(self.of_others.as_ref()) != self.current.as_ref()
    }
}
