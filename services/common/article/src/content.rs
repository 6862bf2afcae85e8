//! What an article says: the draft that editors change, and the snapshot that the public sees.
//!
//! The serde form of these types is the stored format. A new field needs a default, and must be
//! skipped while it has it, or the digest of every existing snapshot changes. Its numbers must be whole, and
//! of 32 bits at most.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Details, Digest, EditionDetails, ReleasedDetails, Site, Term, canonical, path};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub topic: Topic,
    pub editions: BTreeMap<String, Edition>,
    pub date: Option<String>,
    #[serde(default, skip_serializing_if = "Details::is_empty")]
    pub details: Details,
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
    #[serde(default, skip_serializing_if = "EditionDetails::is_empty")]
    pub details: EditionDetails,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub title: String,
    pub url: String,
}

/// Raise it with any change to the renderer or the sanitizer that gives some Markdown another body. What an earlier
/// version rendered is rendered again before it goes live again. The renderer of format 1 had none, which counts as 0.
pub const RENDERER_VERSION: u32 = 2;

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
    /// The media that the bodies and the cover use.
    pub media: Vec<Digest>,
    #[serde(default, skip_serializing_if = "Details::is_empty")]
    pub details: Details,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReleasedEdition {
    #[serde(flatten)]
    pub source: Edition,
    pub body: Body,
}

/// Counted for every item of a list or map, to cover keys and framing in any encoding we use.
const ITEM: usize = 64;

pub(crate) fn size_of(parts: &[&str]) -> usize {
    ITEM + parts.iter().map(|part| part.len()).sum::<usize>()
}

impl Topic {
    pub(crate) fn size(&self) -> usize {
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
        size_of(&[&self.title, &self.description, &self.markdown])
            + sources
            + aliases
            + self.details.size()
    }
}

impl Draft {
    /// A locale may have been taken off the site since the text was written.
    pub fn keep_locales_of(&mut self, site: &Site) {
        self.editions.retain(|code, _| site.locale(code).is_some());
        self.topic
            .names
            .retain(|code, _| site.locale(code).is_some());
        for tag in &mut self.details.tags {
            tag.names.retain(|code, _| site.locale(code).is_some());
        }
        self.details
            .locales
            .retain(|code| site.locale(code).is_some());
        if site.locale(&self.details.lead).is_none() {
            self.details.lead.clear();
        }
    }

    pub fn has_details(&self) -> bool {
        !self.details.is_empty()
            || self
                .editions
                .values()
                .any(|edition| !edition.details.is_empty())
    }

    /// Every upload that the text or the cover may refer to.
    pub fn mentioned_media(&self) -> BTreeSet<Digest> {
        let texts = self.editions.values().map(|edition| &edition.markdown);
        texts
            .chain([&self.details.cover])
            .flat_map(|text| crate::media::mentioned(text))
            .collect()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default())
    }

    /// Roughly the stored size, and not less than it by more than a few hundred bytes.
    pub fn size(&self) -> usize {
        self.topic.size()
            + self.details.size()
            + self.editions.values().map(Edition::size).sum::<usize>()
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
            details: draft.details.clone(),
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
                details: self.details,
            },
            bodies,
        )
    }

    /// Only what a page shows. The Markdown may have comments that are not meant for a reader.
    pub fn rendered_only(mut self) -> Self {
        self.date = None;
        self.details.replaces.clear();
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
            // Each alias also has a record among the article's addresses.
            let addresses = source.aliases.len() * 3 * ITEM;
            source.size() + source.details.size() + size_of(&[&body.html]) + outline + addresses
        };
        let media = self.media.len() * 4 * ITEM;
        // Details are stored again beside what lists show.
        self.topic.size()
            + 2 * self.details.size()
            + self.editions.values().map(edition).sum::<usize>()
            + media
    }

    /// RFC 8785 JSON. Its SHA-256 names the snapshot.
    pub fn canonical_json(&self) -> serde_json::Result<Vec<u8>> {
        // An eighth more leaves room for the escapes of most texts.
        canonical::to_vec(self, self.size() + self.size() / 8)
    }

    pub fn released_details(&self) -> ReleasedDetails {
        let editions = self
            .editions
            .iter()
            .filter(|(_, edition)| !edition.source.details.is_empty())
            .map(|(locale, edition)| (locale.clone(), edition.source.details.clone()));
        ReleasedDetails {
            article: self.details.clone(),
            editions: editions.collect(),
        }
    }

    /// Its topic, if it has one, and its tags.
    pub fn terms(&self) -> impl Iterator<Item = (Term, &Topic)> {
        let topic = Term::topic(&self.topic).map(|term| (term, &self.topic));
        let tags = self
            .details
            .tags
            .iter()
            .filter_map(|tag| Some((Term::tag(tag)?, tag)));
        topic.into_iter().chain(tags)
    }

    /// Each alias as format 1 indexes it, with the locale that lists it.
    pub fn aliases(&self) -> impl Iterator<Item = (String, &str)> {
        self.editions.iter().flat_map(|(locale, edition)| {
            edition.source.aliases.iter().map(move |alias| {
                (
                    path::format_1_key(&path::decode_lossily(alias)).to_owned(),
                    locale.as_str(),
                )
            })
        })
    }
}
