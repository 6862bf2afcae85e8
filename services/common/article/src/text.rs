//! Splitting text into what can be compared. Chinese has no spaces, so it goes by character.

use crate::script::is_ideographic;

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
