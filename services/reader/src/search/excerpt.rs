//! The text that a reader sees, and the part of it that best shows why it was found.

use std::{collections::BTreeSet, ops::Range};

use diptych_store::LiveEdition;
use html5gum::{Token, Tokenizer};
use tantivy::tokenizer::TextAnalyzer;

use super::terms::{QueryTerms, each_term};

const EXCERPT_BYTES: usize = 260;
const LEAD_BYTES: usize = 45;
/// The matches among which the best place is looked for.
const MAX_MATCHES: usize = 400;
/// These do not part words.
const INLINE: [&str; 14] = [
    "a", "abbr", "b", "code", "del", "em", "i", "ins", "kbd", "mark", "s", "span", "strong", "u",
];

/// The description and the body, without markup, attributes or a formula's source.
pub fn visible_text(edition: &LiveEdition) -> String {
    let mut text = format!("{} ", edition.description);
    let mut is_hidden = false;
    for token in Tokenizer::new(&edition.body.html).flatten() {
        let (name, opens) = match &token {
            Token::String(part) if !is_hidden => {
                text += &String::from_utf8_lossy(part);
                continue;
            }
            Token::StartTag(tag) => (&tag.name, true),
            Token::EndTag(tag) => (&tag.name, false),
            _ => continue,
        };
        if name.as_slice() == b"annotation" {
            is_hidden = opens;
        } else if !INLINE
            .iter()
            .any(|inline| inline.as_bytes() == name.as_slice())
            && !text.ends_with(char::is_whitespace)
        {
            text.push(' ');
        }
    }
    text
}

pub struct Fragment {
    pub text: String,
    /// Whether the query asked for it.
    pub marked: bool,
}

/// `None` unless the edition has every required term.
pub fn excerpt(
    analyzer: &mut TextAnalyzer,
    edition: &LiveEdition,
    terms: &QueryTerms,
) -> Option<Vec<Fragment>> {
    let text = visible_text(edition);
    let mut missing = terms.required.clone();
    let mut matches = Vec::new();
    each_term(analyzer, &edition.title, |term, _| _ = missing.remove(term));
    each_term(analyzer, &text, |term, at| {
        if let Some(term) = terms
            .required
            .get(term)
            .or_else(|| terms.preferred.get(term))
            && (missing.remove(term) || matches.len() < MAX_MATCHES)
        {
            matches.push((term, at));
        }
    });
    let variety = |place: &usize| {
        let near = matches[*place..]
            .iter()
            .take_while(|(_, at)| at.end + LEAD_BYTES <= matches[*place].1.start + EXCERPT_BYTES);
        near.map(|(term, _)| term).collect::<BTreeSet<_>>().len()
    };
    let first = (0..matches.len())
        .rev()
        .max_by_key(variety)
        .map_or(0, |place| matches[place].1.start);
    missing
        .is_empty()
        .then(|| cut(&text, first, matches.into_iter().map(|(_, at)| at)))
}

fn cut(text: &str, first: usize, matches: impl Iterator<Item = Range<usize>>) -> Vec<Fragment> {
    let outside_a_word = |at: usize| {
        text[..text.floor_char_boundary(at)]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
            .len()
    };
    let start = outside_a_word(first.saturating_sub(LEAD_BYTES))
        .max(text.floor_char_boundary(first.saturating_sub(2 * LEAD_BYTES)));
    let end = if start + EXCERPT_BYTES < text.len() {
        outside_a_word(start + EXCERPT_BYTES).max(start)
    } else {
        text.len()
    };
    let opening = if start > 0 { "…" } else { "" };
    let mut parts = vec![Fragment {
        text: opening.into(),
        marked: false,
    }];
    let mut done = start;
    let mut add = |part: &str, marked: bool| match parts.last_mut() {
        _ if part.is_empty() => {}
        Some(last) if last.marked == marked => last.text += part,
        _ => parts.push(Fragment {
            text: part.into(),
            marked,
        }),
    };
    for at in matches.filter(|at| at.start >= start && at.end <= end) {
        // Pairs of characters overlap.
        let from = at.start.max(done);
        let to = at.end.max(done);
        add(&text[done..from], false);
        add(&text[from..to], true);
        done = to;
    }
    add(&text[done..end], false);
    add(if end < text.len() { "…" } else { "" }, false);
    parts
}
