//! What an article says: the draft that editors change, and the snapshot that the public sees.
//!
//! The serde form of these types is the stored format. A new field needs a default, and must be
//! skipped while it has it, or the digest of every existing snapshot changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Digest, Site};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub topic: Topic,
    pub editions: BTreeMap<String, Edition>,
    pub date: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topic {
    /// Empty in an incomplete draft.
    pub slug: String,
    pub names: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    pub title: String,
    pub description: String,
    pub markdown: String,
    pub sources: Vec<Source>,
    pub aliases: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub title: String,
    pub url: String,
}

/// Raise it with any change to the renderer or the sanitizer that gives some Markdown another body. What an earlier
/// version rendered is rendered again before it goes live again. The renderer of format 1 had none, which counts as 0.
pub const RENDERER_VERSION: u32 = 1;

/// What the renderer makes of an edition's Markdown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Body {
    pub html: String,
    pub headings: Vec<Heading>,
    pub reading_minutes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub level: u32,
    pub id: String,
    pub text: String,
}

/// Every edition of one release. It never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub topic: Topic,
    pub editions: BTreeMap<String, ReleasedEdition>,
    pub date: Option<String>,
    /// The media that the bodies use.
    pub media: Vec<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReleasedEdition {
    #[serde(flatten)]
    pub source: Edition,
    pub body: Body,
}

/// Counted for every item of a list or map, to cover keys and framing in any encoding we use.
const ITEM: usize = 64;

fn size_of(parts: &[&str]) -> usize {
    ITEM + parts.iter().map(|part| part.len()).sum::<usize>()
}

impl Topic {
    fn size(&self) -> usize {
        size_of(&[&self.slug])
            + self
                .names
                .values()
                .map(|name| size_of(&[name]))
                .sum::<usize>()
    }
}

impl Edition {
    fn size(&self) -> usize {
        let sources: usize = self
            .sources
            .iter()
            .map(|s| size_of(&[&s.title, &s.url]))
            .sum();
        // An alias is stored again where it is indexed.
        let aliases: usize = self
            .aliases
            .iter()
            .map(|alias| size_of(&[alias, alias]))
            .sum();
        size_of(&[&self.title, &self.description, &self.markdown]) + sources + aliases
    }
}

impl Draft {
    /// A locale may have been taken off the site since the text was written.
    pub fn keep_locales_of(&mut self, site: &Site) {
        self.editions.retain(|code, _| site.locale(code).is_some());
        self.topic
            .names
            .retain(|code, _| site.locale(code).is_some());
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default())
    }

    /// Roughly the stored size, and not less than it by more than a few hundred bytes.
    pub fn size(&self) -> usize {
        self.topic.size() + self.editions.values().map(Edition::size).sum::<usize>()
    }
}

impl Snapshot {
    /// Pairs each rendered body with the text that it came from.
    pub fn new(draft: &Draft, bodies: BTreeMap<String, Body>, media: Vec<Digest>) -> Self {
        let editions = bodies.into_iter().filter_map(|(locale, body)| {
            let source = draft.editions.get(&locale)?.clone();
            Some((locale, ReleasedEdition { source, body }))
        });
        let topic = draft.topic.clone();
        let date = draft.date.clone();
        Self {
            topic,
            editions: editions.collect(),
            date,
            media,
        }
    }

    /// The text that it was made from, and what that was rendered to.
    pub fn into_parts(self) -> (Draft, BTreeMap<String, Body>) {
        let parts = self
            .editions
            .into_iter()
            .map(|(locale, edition)| ((locale.clone(), edition.source), (locale, edition.body)));
        let (editions, bodies) = parts.unzip();
        (
            Draft {
                topic: self.topic,
                editions,
                date: self.date,
            },
            bodies,
        )
    }

    /// Only what a page shows. The Markdown may have comments that are not meant for a reader.
    pub fn rendered_only(mut self) -> Self {
        self.date = None;
        for edition in self.editions.values_mut() {
            edition.source.markdown.clear();
            edition.source.aliases.clear();
        }
        self
    }

    /// Measured like [`Draft::size`].
    pub fn size(&self) -> usize {
        let edition = |ReleasedEdition { source, body }: &ReleasedEdition| {
            let outline: usize = body
                .headings
                .iter()
                .map(|h| size_of(&[&h.id, &h.text]))
                .sum();
            source.size() + size_of(&[&body.html]) + outline
        };
        let media = self.media.len() * 4 * ITEM;
        self.topic.size() + self.editions.values().map(edition).sum::<usize>() + media
    }

    /// RFC 8785 JSON. Its SHA-256 names the snapshot.
    pub fn canonical_json(&self) -> serde_json::Result<Vec<u8>> {
        serde_json_canonicalizer::to_vec(self)
    }

    /// Each old path as it is looked up, with the locale that claims it.
    pub fn aliases(&self) -> impl Iterator<Item = (String, &str)> {
        self.editions.iter().flat_map(|(locale, edition)| {
            edition.source.aliases.iter().map(move |alias| {
                let decoded = percent_encoding::percent_decode_str(alias).decode_utf8_lossy();
                (alias_key(&decoded).to_owned(), locale.as_str())
            })
        })
    }
}

/// Static hosts serve `/a`, `/a/` and `/a/index.html` alike, so old links come in all three forms.
pub fn alias_key(decoded_path: &str) -> &str {
    decoded_path
        .strip_suffix("/index.html")
        .unwrap_or(decoded_path)
        .trim_end_matches('/')
}
