//! What the index keeps of one edition: its terms, and all that a result shows.

use diptych_store::{PublicEdition, PublishedSummary};
use diptych_words::{Stemmer, each_token};
use serde::{Deserialize, Serialize};

use super::{
    lines::TermLines,
    text::{Passage, VisibleText},
};

/// The position of a passage's first word, and that of the first word past its heading.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PassageStart(pub u32, pub u32);

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The record is shown only while the store has this one.
    pub state_revision: u32,
    pub article: PublishedSummary,
    /// One for each passage. The title's positions come before the first.
    pub starts: Vec<PassageStart>,
}

pub struct Entry {
    pub record: Record,
    pub passages: Vec<Passage>,
    pub text: VisibleText,
    /// Those of the whole text.
    pub terms: TermLines,
}

impl Entry {
    /// `None` unless the edition is live and listed.
    pub fn of(edition: PublicEdition, stemmer: &Stemmer) -> Option<Self> {
        let live = edition.live.filter(|live| !live.details.article.unlisted)?;
        let text = VisibleText::of(&live);
        let passages = text.passages();

        let bytes = |(start, passage): &(usize, Passage)| [*start, start + passage.heading_bytes];
        let mut boundaries = passages.iter().flat_map(bytes).peekable();
        let mut positions = Vec::new();
        let mut terms = TermLines::for_text_of(text.text.len());
        each_token(&text.text, stemmer, |token| {
            while boundaries.next_if(|at| *at <= token.source.start).is_some() {
                positions.push(token.position);
            }
            terms.push(&token);
        });
        positions.extend(boundaries.map(|_| u32::MAX));
        let (pairs, _) = positions.as_chunks();
        let starts = pairs
            .iter()
            .map(|[first, past]| PassageStart(*first, *past));

        let article = PublishedSummary {
            slug: edition.slug,
            topic: live.topic,
            title: live.title,
            description: live.description,
            reading_minutes: live.body.reading_minutes,
            dates: live.dates,
            details: live.details,
        };
        Some(Self {
            record: Record {
                state_revision: edition.state_revision,
                article,
                starts: starts.collect(),
            },
            passages: passages.into_iter().map(|(_, passage)| passage).collect(),
            text,
            terms,
        })
    }
}
