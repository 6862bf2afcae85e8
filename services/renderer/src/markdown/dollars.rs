//! Prices stay prices. The parser takes nearly any two `$` for a formula, so each `$` that would open
//! a false one is hidden from it, and put back in whatever it returns.

use diptych_article::script::is_cjk;

use super::cjk::is_punctuation;

/// A noncharacter: Unicode keeps these for a program's own use.
pub const MARK: char = '\u{fdd1}';
/// Punctuation at both ends, as `$` is, so that emphasis around it does not change.
const MASK: &str = "¤\u{fdd1}¤";

pub fn unmask(text: &str) -> String {
    text.replace(MASK, "$")
}

pub fn mask_prices(source: &str) -> String {
    let mut masked = String::with_capacity(source.len());
    let mut copied = 0;
    let is_single =
        |at: &usize| !source[..*at].ends_with(['\\', '$']) && !source[at + 1..].starts_with('$');
    let mut dollars = source
        .match_indices('$')
        .map(|(at, _)| at)
        .filter(is_single)
        .peekable();
    while let (Some(open), Some(&close)) = (dollars.next(), dollars.peek()) {
        if is_formula(
            source[..open].chars().next_back(),
            &source[open + 1..close],
            source[close + 1..].chars().next(),
        ) {
            dollars.next();
        } else {
            masked.extend([&source[copied..open], MASK]);
            copied = open + 1;
        }
    }
    masked + &source[copied..]
}

fn is_formula(before: Option<char>, inside: &str, after: Option<char>) -> bool {
    let is_spaced =
        inside.starts_with(char::is_whitespace) || inside.ends_with(char::is_whitespace);
    // US$5, or 5$.
    let is_unit = before.is_some_and(|c| c.is_ascii_alphanumeric());
    // $5-$10, or $HOME/$USER.
    let opens_another = after.is_some_and(|c| {
        c.is_ascii_digit()
            || (c.is_ascii_alphabetic() || "_{(".contains(c))
                && inside.ends_with(|c: char| is_punctuation(c) && c != '}')
    });
    let is_amount = inside.starts_with(|c: char| c.is_ascii_digit());
    let is_sentence = !inside.contains('\\')
        && inside.contains(|c| is_cjk(c) && (is_amount || is_punctuation(c)));
    !(is_spaced
        || is_unit
        || opens_another
        || is_sentence
        || inside.contains('`')
        || inside.contains("\n\n"))
}
