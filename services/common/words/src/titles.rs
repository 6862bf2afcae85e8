//! Search in the editors' list. A store narrows the list by keys, and the rules of the site's search then decide.

use std::collections::BTreeSet;

use diptych_article::{script::is_ideographic, text::pieces};
use icu_normalizer::ComposingNormalizerBorrowed;

use crate::{
    Clause, Occurrences, Pattern, Positions, Query, Stemmer, each_token, terms::without_sign,
};

/// Longer keys would add more to every save than they take from a search.
const KEY_CHARACTERS: usize = 6;
const FORMAT_1_KEY_CHARACTERS: usize = 12;
/// Bounds what an article's keys add to its document.
const MAX_KEYS: usize = 3000;

/// Titles of every language are searched at once.
fn stemmer() -> Stemmer {
    Stemmer::new("en")
}

fn one_text<'a>(titles: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(titles).join("\n")
}

/// What a store indexes an article under: the beginnings of each term of its slug and titles.
pub fn keys<'a>(titles: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let text = one_text(titles);
    let mut keys = BTreeSet::new();
    let mut add_beginnings = |term: &str, longest: usize| {
        let ends = term.char_indices().map(|(at, c)| at + c.len_utf8());
        let ends = ends.take(longest.min(MAX_KEYS - keys.len()));
        keys.extend(ends.map(|end| term[..end].to_owned()));
    };
    each_token(&text, &stemmer(), |token| {
        add_beginnings(without_sign(token.term), KEY_CHARACTERS);
    });

    // A process of format 1 may share the store. It looks for longer keys, with accents and Traditional forms.
    let normalised = ComposingNormalizerBorrowed::new_nfkc().normalize(&text);
    let normalised = normalised.to_lowercase();
    for (at, piece) in pieces(&normalised) {
        if piece.starts_with(is_ideographic) {
            let run = normalised[at..].chars().take_while(|c| is_ideographic(*c));
            add_beginnings(&String::from_iter(run.take(2)), 2);
        } else if piece.starts_with(char::is_alphanumeric) {
            add_beginnings(piece, FORMAT_1_KEY_CHARACTERS);
        }
    }
    keys
}

#[derive(Clone, Debug, Default)]
pub struct TitleQuery(Query);

impl TitleQuery {
    pub fn new(text: &str) -> Self {
        Self(Query::while_typing(text, &stemmer()))
    }

    /// Keys that every match has, with the one that is likely to be rarest first.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.0.clauses.iter().map(shared_beginning).collect();
        keys.retain(|key| !key.is_empty());
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
        keys
    }

    pub fn matches<'a>(&self, titles: impl IntoIterator<Item = &'a str>) -> bool {
        self.0.clauses.is_empty()
            || Occurrences::new(&one_text(titles), &self.0, &stemmer()).matches(&self.0)
    }
}

/// What the first terms of all of the clause's patterns begin with.
fn shared_beginning(clause: &Clause) -> String {
    let mut terms = clause.0.iter().map(|pattern| match pattern {
        Pattern::Term(term) | Pattern::Prefix(term) => without_sign(term),
        Pattern::Phrase(terms) => without_sign(&terms[0].1),
    });
    let first = terms.next().unwrap_or_default();
    let first = first.chars().take(KEY_CHARACTERS).collect();
    terms.fold(first, |shared: String, term| {
        let pairs = shared.chars().zip(term.chars());
        pairs.take_while(|(a, b)| a == b).map(|(c, _)| c).collect()
    })
}
