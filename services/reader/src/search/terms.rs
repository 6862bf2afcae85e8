//! What a text is indexed under, and what a query asks for.
//!
//! Chinese is indexed by character and by pair, so a word is found wherever it stands, whatever a dictionary
//! makes of its sentence. The segmenter splits only the query, to tell which of its pairs are inside a word.

use std::{collections::BTreeSet, ops::Range};

use diptych_article::{
    script::is_ideographic,
    text::{fold, grams},
};
use icu_segmenter::{WordSegmenter, options::WordBreakInvariantOptions};
use tantivy::tokenizer::{
    Language, RemoveLongFilter, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer,
};

/// Longer than any word. A hash or a piece of base64 is not worth indexing.
const MAX_TERM_BYTES: usize = 80;

#[derive(Clone)]
struct Grams;

struct GramStream<'a> {
    rest: Box<dyn Iterator<Item = (usize, &'a str)> + 'a>,
    token: Token,
}

impl Tokenizer for Grams {
    type TokenStream<'a> = GramStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> GramStream<'a> {
        GramStream {
            rest: Box::new(grams(text)),
            token: Token::default(),
        }
    }
}

impl TokenStream for GramStream<'_> {
    fn advance(&mut self) -> bool {
        let Some((at, gram)) = self.rest.next() else {
            return false;
        };
        let position = self.token.position.wrapping_add(1);
        self.token = Token {
            offset_from: at,
            offset_to: at + gram.len(),
            position,
            text: fold(gram),
            position_length: 1,
        };
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}

/// A language without a stemmer of its own gets the English one, for the English words in it.
pub fn analyzer(language: &str) -> TextAnalyzer {
    let stemmed = match language {
        "ar" => Language::Arabic,
        "de" => Language::German,
        "es" => Language::Spanish,
        "fr" => Language::French,
        "it" => Language::Italian,
        "nl" => Language::Dutch,
        "pt" => Language::Portuguese,
        "ru" => Language::Russian,
        _ => Language::English,
    };
    TextAnalyzer::builder(Grams)
        .filter(RemoveLongFilter::limit(MAX_TERM_BYTES))
        .filter(Stemmer::new(stemmed))
        .build()
}

/// Each term of the text, and where it is.
pub fn each_term(
    analyzer: &mut TextAnalyzer,
    text: &str,
    mut visit: impl FnMut(&str, Range<usize>),
) {
    analyzer
        .token_stream(text)
        .process(&mut |token| visit(&token.text, token.offset_from..token.offset_to));
}

#[derive(Debug, Default, PartialEq)]
pub struct QueryTerms {
    pub required: BTreeSet<String>,
    /// Pairs across two words. They rank a text that has the words together above one that has them apart.
    pub preferred: BTreeSet<String>,
}

impl QueryTerms {
    pub fn of(analyzer: &mut TextAnalyzer, query: &str) -> Self {
        let breaks: BTreeSet<_> =
            WordSegmenter::new_dictionary(WordBreakInvariantOptions::default())
                .segment_str(query)
                .collect();
        let mut terms = Self::default();
        each_term(analyzer, query, |term, at| {
            let is_whole_word = breaks.contains(&at.start) && breaks.contains(&at.end);
            let set = match (term.starts_with(is_ideographic), term.chars().count()) {
                (true, 1) if !is_whole_word => return,
                (true, 2) if breaks.range(at.start + 1..at.end).next().is_some() => {
                    &mut terms.preferred
                }
                _ => &mut terms.required,
            };
            set.insert(term.into());
        });
        terms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_words_in_either_script_and_never_syntax() {
        let terms = QueryTerms::of(&mut analyzer("zh"), "\"ＢＲＥＷＩＮＧ\" -(茶) 绿茶温度*");
        assert_eq!(
            terms.required,
            ["brew", "茶", "绿茶", "温度"].map(String::from).into()
        );
        assert_eq!(terms.preferred, ["茶温".to_owned()].into());
    }
}
