//! Splitting text into what can be compared and searched for. Chinese has no spaces, so it goes by character.

use std::collections::BTreeSet;

use icu_normalizer::ComposingNormalizerBorrowed;

use crate::script::{is_common_han, is_ideographic};

const LONGEST_PREFIX: usize = 12;
/// Bounds what an article's terms add to its document.
const MAX_TITLE_TERMS: usize = 1500;
const MAX_QUERY_TERMS: usize = 12;

/// The text without letter case, full-width forms and the like.
pub fn fold(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii() || is_common_han(c)) {
        return text.to_ascii_lowercase();
    }
    ComposingNormalizerBorrowed::new_nfkc()
        .normalize(text)
        .to_lowercase()
}

/// All of the text, as words and single other characters, each with its offset.
pub fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let in_word = |c: char| !is_ideographic(c) && c.is_alphanumeric();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        let rest = &text[at..];
        let first = rest.chars().next()?;
        at += if in_word(first) {
            rest.find(|c| !in_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        Some((start, &text[start..at]))
    })
}

/// Each word and each ideograph, and each pair of ideographs that stand together.
pub fn grams(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pieces(text)
        .filter(|(_, piece)| piece.starts_with(|c| is_common_han(c) || c.is_alphanumeric()))
        .flat_map(move |(at, piece)| {
            let next = text[at + piece.len()..]
                .chars()
                .next()
                .filter(|next| is_ideographic(*next) && piece.starts_with(is_ideographic));
            [
                Some((at, piece)),
                next.map(|next| (at, &text[at..at + piece.len() + next.len_utf8()])),
            ]
            .into_iter()
            .flatten()
        })
}

/// The beginnings of every gram, so that a word is found while it is being typed.
pub fn title_terms<'a>(titles: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    for title in titles.map(fold) {
        for (_, gram) in grams(&title) {
            let ends = gram
                .char_indices()
                .map(|(at, c)| at + c.len_utf8())
                .take(LONGEST_PREFIX);
            terms.extend(
                ends.take(MAX_TITLE_TERMS.saturating_sub(terms.len()))
                    .map(|end| gram[..end].to_owned()),
            );
        }
    }
    terms
}

/// The title terms that a match must have, with the one that is likely to be rarest first.
pub fn query_terms(query: &str) -> Vec<String> {
    let mut terms: Vec<String> = grams(&fold(query))
        .map(|(_, gram)| gram.chars().take(LONGEST_PREFIX).collect())
        .collect();
    terms.sort_by_key(|term| std::cmp::Reverse(term.len()));
    terms.truncate(MAX_QUERY_TERMS);
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_han_needs_no_folding() {
        let all: String = ('\0'..=char::MAX).filter(|c| is_common_han(*c)).collect();
        assert!(all.chars().all(char::is_alphanumeric));
        // The full-width letter takes the text the long way.
        assert_eq!(fold(&format!("{all}Ａ")), format!("{all}a"));
    }

    #[test]
    fn a_title_is_found_by_any_part_of_its_chinese_and_the_start_of_its_words() {
        let terms = title_terms(["怎样泡绿茶：Green Tea"].into_iter());
        let finds = |query| query_terms(query).iter().all(|term| terms.contains(term));
        assert_eq!(["茶", "泡绿茶", "ＧＲＥ", "tea 绿"].map(finds), [true; 4]);
        assert_eq!(["红茶", "茶绿", "reen", "teas"].map(finds), [false; 4]);
    }
}
