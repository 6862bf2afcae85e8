//! Emphasis beside Chinese punctuation, until pulldown-cmark releases the CJK-friendly amendment.
//!
//! In CommonMark a run of `*` cannot open or close with punctuation on its inner side and a letter on
//! its outer side, which leaves `**注意：**正文` literal. The amendment lifts that when either
//! neighbour is CJK. The same comes of putting a character that counts as a letter between the run and
//! the punctuation, and taking it out of whatever the parser returns.

use diptych_article::script::is_cjk;

use super::cjk::is_punctuation;

/// A noncharacter: Unicode keeps these for a program's own use.
pub const MARK: char = '\u{fdd0}';

pub fn loosen(source: &str) -> String {
    let mut loosened = String::with_capacity(source.len());
    let mut copied = 0;
    let mut from = 0;
    let bytes = source.as_bytes();
    while let Some(start) = memchr::memchr2(b'*', b'~', &bytes[from..]).map(|at| from + at) {
        let is_escaped = bytes[..start]
            .iter()
            .rev()
            .take_while(|byte| **byte == b'\\')
            .count()
            % 2
            == 1;
        let length = if is_escaped {
            1
        } else {
            bytes[start..]
                .iter()
                .take_while(|byte| **byte == bytes[start])
                .count()
        };
        from = start + length;
        let neighbours = source[..start]
            .chars()
            .next_back()
            .zip(source[from..].chars().next());
        let Some((before, after)) =
            neighbours.filter(|_| !is_escaped && (bytes[start] == b'*' || length == 2))
        else {
            continue;
        };
        if before.is_whitespace() || after.is_whitespace() || !is_cjk(before) && !is_cjk(after) {
            continue;
        }
        let place = match (is_punctuation(before), is_punctuation(after)) {
            (true, false) => start,
            (false, true) => from,
            _ => continue,
        };
        loosened.push_str(&source[copied..place]);
        loosened.push(MARK);
        copied = place;
    }
    loosened + &source[copied..]
}
