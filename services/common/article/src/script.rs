//! Which characters and texts are Chinese, or are written like it.

use unicode_width::UnicodeWidthChar;

/// Any Han character or kana: a letter that search takes by itself, and not as part of a word.
pub fn is_ideographic(c: char) -> bool {
    let is_in_a_block = matches!(
        c,
        '\u{3005}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}'
    );
    is_common_han(c) || is_in_a_block && c.is_alphanumeric()
}

/// The block that nearly all Chinese is written in. Its characters are all letters, and have no other case or form.
pub fn is_common_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}')
}

/// Chinese or Japanese, with their full-width marks. Korean has spaces between its words.
pub fn is_unspaced(c: char) -> bool {
    is_cjk(c)
        && !matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7ff}')
}

/// Han, kana, Hangul, and their full-width marks. Emoji are wide too, but belong to no script.
pub fn is_cjk(c: char) -> bool {
    c >= '\u{1100}'
        && c.width() == Some(2)
        && !matches!(c, '\u{2000}'..='\u{2e7f}' | '\u{1f000}'..='\u{1ffff}')
}

/// Whether more than one letter in twenty is Han. Technical writing in Chinese is mostly Latin letters.
pub fn is_chinese(text: &str) -> bool {
    let han = text.chars().filter(|c| is_common_han(*c)).count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    20 * han > letters
}
