//! Identifiers. Each type can hold only valid values, so they are safe in paths, keys and headers.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{Term, Violation, limits};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident, $rule:expr, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn new(text: &str) -> Option<Self> {
                $is_valid(text).then(|| Self(text.to_owned()))
            }

            /// Reads the request field `field`.
            pub fn parse(field: &str, text: &str) -> Result<Self, Violation> {
                Self::new(text).ok_or_else(|| Violation::new(field, "malformed", $rule))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                if $is_valid(&text) { Ok(Self(text)) } else { Err($rule.into()) }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

identifier!(
    /// Names an article or a topic, for good.
    Slug,
    format!(
        "must be lower-case letters and digits, joined by single hyphens, at most {} characters",
        limits::SLUG.maximum
    ),
    is_slug
);

identifier!(
    /// An article's random ID, for short links and events.
    PublicId,
    "must be 12 lower-case hex digits",
    |text: &str| is_hex(text, PublicId::DIGITS)
);

identifier!(
    /// Names a launch.
    LaunchId,
    "must be 24 lower-case hex digits",
    |text: &str| is_hex(text, LaunchId::DIGITS)
);

identifier!(
    /// A SHA-256 in hex.
    Digest,
    "must be 64 lower-case hex digits",
    |text: &str| is_hex(text, 64)
);

identifier!(
    /// Names the pages that one kind of change outdates.
    CacheTag,
    "must be site, lists, article:<slug>, topic:<slug>, tag:<slug>, tree:<hash>, sitemap:<digits> or media:<hash>",
    |text: &str| match text.split_once(':') {
        Some(("article" | "topic" | "tag" | "tree" | "sitemap" | "media", slug)) => is_slug(slug),
        _ => matches!(text, "site" | "lists"),
    }
);

identifier!(
    /// A caller's name for one command to one article.
    IdempotencyKey,
    "must be 1 to 255 characters of printable ASCII",
    |text: &str| (1..=255).contains(&text.len()) && text.bytes().all(|b| matches!(b, b' '..=b'~'))
);

fn is_slug(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    text.len() <= limits::SLUG.maximum && text.split('-').all(is_word)
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

impl PublicId {
    const DIGITS: usize = 12;
    /// How many IDs there are.
    pub const SPACE: u64 = 1 << (4 * Self::DIGITS);

    /// Keeps the low 48 bits.
    pub fn from_number(number: u64) -> Self {
        Self(format!("{:012x}", number % Self::SPACE))
    }

    pub fn number(&self) -> u64 {
        u64::from_str_radix(&self.0, 16).unwrap_or_default()
    }
}

impl LaunchId {
    const DIGITS: usize = 24;

    /// The same text gives the same ID.
    pub fn of(text: &str) -> Self {
        Self(Digest::of(text.as_bytes()).0[..Self::DIGITS].into())
    }
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(hex::encode(Sha256::digest(bytes)))
    }
}

impl CacheTag {
    pub fn article(slug: &Slug) -> Self {
        Self(format!("article:{slug}"))
    }

    /// The list and the feed of a topic or a tag.
    pub fn term(term: &Term) -> Self {
        Self(format!("{}:{}", term.kind.as_str(), term.slug))
    }

    /// Every page of the tree with this root. Cache tags are sent in headers and the root may be unlisted, so it is hashed.
    pub fn tree(root: &Slug) -> Self {
        Self(format!(
            "tree:{:.16}",
            Digest::of(root.as_str().as_bytes()).as_str()
        ))
    }

    /// The sitemap's entries for the public IDs that begin with the first `digits` of this one.
    pub(crate) fn sitemap(id: &PublicId, digits: usize) -> Self {
        Self(format!("sitemap:{:.digits$}", id.as_str()))
    }

    /// An upload, at every width. Only its erasure outdates it.
    pub fn media(digest: &Digest) -> Self {
        Self(format!("media:{digest}"))
    }

    /// Every page that any transition may change.
    pub fn lists() -> Self {
        Self("lists".into())
    }

    /// Every page.
    pub fn site() -> Self {
        Self("site".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs() {
        for good in ["a", "green-tea", "v1-2", &"a".repeat(120)] {
            assert!(Slug::new(good).is_some(), "{good}");
        }
        for bad in [
            "",
            "-a",
            "a-",
            "a--b",
            "Tea",
            "a_b",
            "茶",
            "a/b",
            "a\n",
            &"a".repeat(121),
        ] {
            assert!(Slug::new(bad).is_none(), "{bad}");
        }
    }
}
