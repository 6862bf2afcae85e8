//! The place in an edition that best shows why it was found, and the text around it.

use std::cmp::Reverse;

use diptych_words::{Occurrences, Positions, Query, Stemmer, offset_of};

use super::{
    entry::PassageStart,
    text::{Passage, Section},
};

const EXCERPT_BYTES: usize = 260;
const LEAD_BYTES: usize = 45;
/// Matches within this many positions fit one excerpt.
const NEAR: u32 = 35;
/// The matches, in headings and elsewhere, among which the best is looked for.
const MAX_CANDIDATES: usize = 200;

pub struct Fragment {
    pub text: String,
    /// Whether the query asked for it.
    pub marked: bool,
}

#[derive(Default)]
pub struct Excerpt {
    pub fragments: Vec<Fragment>,
    /// Where the result leads. `None` for the top of the page.
    pub section: Option<Section>,
}

/// Where an excerpt begins.
#[derive(Default)]
pub struct Place {
    pub passage: usize,
    /// Counted from the passage's first.
    position: u32,
    /// Whether the title has every clause, so that the whole article is the answer.
    is_in_title: bool,
}

/// The first of these sorted positions that is at least `from` and below `to`.
fn first_between(positions: &[u32], from: u32, to: u32) -> Option<u32> {
    let first = positions.get(positions.partition_point(|position| *position < from));
    first.copied().filter(|position| *position < to)
}

impl Place {
    /// A heading that has it all comes first, then the query as typed, then the most clauses side by side.
    pub fn best(
        text: &impl Positions,
        is_in_title: bool,
        query: &Query,
        starts: &[PassageStart],
    ) -> Self {
        let body = starts.first().map_or(u32::MAX, |start| start.0);
        let of_clause = |clause| text.of_clause(clause, body);
        let clauses: Vec<Vec<u32>> = query.clauses.iter().map(of_clause).collect();
        let together = query
            .together
            .as_ref()
            .map(|all| text.of_pattern(all, body));
        let as_typed = together.and_then(|positions| positions.first().copied());
        let found = clauses.iter().filter(|positions| !positions.is_empty());
        let Some(rarest) = found.min_by_key(|positions| positions.len()) else {
            return Self {
                is_in_title,
                ..Self::default()
            };
        };

        let in_headings = starts
            .iter()
            .filter_map(|start| first_between(rarest, start.0, start.1));
        let candidates = (in_headings.take(MAX_CANDIDATES))
            .chain(as_typed)
            .chain(rarest.iter().copied().take(MAX_CANDIDATES));
        let rated = candidates.map(|anchor| {
            let passage = starts.partition_point(|start| start.0 <= anchor) - 1;
            let PassageStart(start, past_heading) = starts[passage];
            let end = starts.get(passage + 1).map_or(u32::MAX, |next| next.0);
            let between = |from: u32, to: u32| {
                let each = clauses.iter();
                each.filter_map(move |positions| first_between(positions, from, to))
            };
            let near = between(
                anchor.saturating_sub(NEAR / 2).max(start),
                end.min(anchor + NEAR),
            );
            let first = near.clone().min().unwrap_or(anchor);
            let rating = (
                anchor < past_heading && between(start, past_heading).count() == clauses.len(),
                Some(anchor) == as_typed,
                near.count(),
                between(start, end).count(),
                Reverse(anchor),
            );
            let place = Self {
                passage,
                position: first - start,
                is_in_title,
            };
            (rating, place)
        });
        let best = rated.max_by_key(|(rating, _)| *rating);
        best.map(|(_, place)| place).unwrap_or_default()
    }

    pub fn excerpt(&self, passage: Passage, query: &Query, stemmer: &Stemmer) -> Excerpt {
        let text = passage.text.trim_end();
        let first = offset_of(text, self.position);
        let outside_a_word = |at: usize| {
            let before = &text[..text.floor_char_boundary(at)];
            before
                .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
                .len()
        };
        let lead = outside_a_word(first.saturating_sub(LEAD_BYTES))
            .max(text.floor_char_boundary(first.saturating_sub(2 * LEAD_BYTES)));
        // The heading is shown beside the excerpt, so it is repeated only for its marks.
        let opening = Some(passage.heading_bytes).filter(|past| *past <= first);
        let opening = opening.unwrap_or(0);
        let start = lead.max(opening);
        let end = match text.floor_char_boundary(start + EXCERPT_BYTES) {
            end if end == text.len() => end,
            end => Some(outside_a_word(end))
                .filter(|cut| *cut > first)
                .unwrap_or(end),
        };

        let mut excerpt = Excerpt {
            fragments: Vec::new(),
            section: passage.section.filter(|_| !self.is_in_title),
        };
        excerpt.push(if start > opening { "…" } else { "" }, false);
        // A match that begins inside the excerpt may end past it.
        let read = &text[start..text.floor_char_boundary(end + query.bytes)];
        let shown = &text[start..end];
        let mut done = 0;
        for mark in Occurrences::new(read, query, stemmer).marks() {
            let from = mark.start.min(shown.len());
            excerpt.push(&shown[done..from], false);
            done = mark.end.min(shown.len());
            excerpt.push(&shown[from..done], true);
        }
        excerpt.push(&shown[done..], false);
        excerpt.push(if end < text.len() { "…" } else { "" }, false);
        excerpt
    }
}

impl Excerpt {
    fn push(&mut self, text: &str, marked: bool) {
        let text = text.replace('\n', " ");
        match self.fragments.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.marked == marked => last.text += &text,
            _ => self.fragments.push(Fragment { text, marked }),
        }
    }
}
