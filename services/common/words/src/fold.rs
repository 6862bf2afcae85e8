//! A text without the differences that search ignores: letter case, accents, full-width forms, invisible characters
//! and Traditional forms. Each letter remembers where it came from.

use std::ops::Range;

use diptych_article::script::{is_common_han, is_ideographic};
use icu_normalizer::{
    ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed,
    properties::CanonicalCompositionBorrowed,
};

use crate::simplified::simplified;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Ideograph,
    /// It was a capital before it was folded.
    Upper,
    Lower,
    Digit,
    Space,
    /// Punctuation, symbols and the ends of lines.
    Other,
}

#[derive(Clone, Debug)]
pub struct Letter {
    pub folded: char,
    pub class: Class,
    /// The bytes of the text that it stands for.
    pub source: Range<usize>,
}

impl Letter {
    pub fn is_of_a_word(&self) -> bool {
        matches!(self.class, Class::Upper | Class::Lower | Class::Digit)
    }
}

pub struct Folded {
    pub letters: Vec<Letter>,
    /// Whether any character was Traditional.
    pub is_traditional: bool,
}

pub fn spell(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.folded).collect()
}

/// Accents, Arabic vowel signs, and what takes no room on a page.
fn is_ignored(c: char) -> bool {
    matches!(
        c,
        '\u{ad}'
            | '\u{300}'..='\u{36f}'
            | '\u{64b}'..='\u{652}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2060}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{e0100}'..='\u{e01ef}'
    )
}

/// Lower-case letters that Unicode does not take apart, as someone without the key types them.
fn plain_spelling(c: char) -> Option<&'static str> {
    Some(match c {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' => "d",
        'ı' => "i",
        'ς' => "σ",
        _ => return None,
    })
}

fn class_of(c: char) -> Class {
    match c {
        '\n' => Class::Other,
        _ if c.is_whitespace() => Class::Space,
        _ if is_ideographic(c) => Class::Ideograph,
        _ if c.is_numeric() => Class::Digit,
        _ if c.is_uppercase() => Class::Upper,
        _ if c.is_alphabetic() => Class::Lower,
        _ => Class::Other,
    }
}

impl Folded {
    pub fn of(text: &str) -> Self {
        let mut folded = Self {
            letters: Vec::with_capacity(text.chars().count()),
            is_traditional: false,
        };
        for (start, c) in text.char_indices() {
            let source = start..start + c.len_utf8();
            if c.is_ascii() {
                folded.push(c.to_ascii_lowercase(), class_of(c), source);
            } else if is_common_han(c) {
                folded.push_ideograph(c, source);
            } else {
                let compatible = ComposingNormalizerBorrowed::new_nfkc();
                for c in compatible.normalize_iter([c].into_iter()) {
                    folded.push_normalised(c, source.clone());
                }
            }
        }
        folded
    }

    fn push(&mut self, folded: char, class: Class, source: Range<usize>) {
        self.letters.push(Letter {
            folded,
            class,
            source,
        });
    }

    fn push_ideograph(&mut self, c: char, source: Range<usize>) {
        let other = simplified(c);
        self.is_traditional |= other.is_some();
        self.push(other.unwrap_or(c), Class::Ideograph, source);
    }

    fn push_normalised(&mut self, c: char, source: Range<usize>) {
        if let Some(last) = self.letters.last_mut() {
            // The mark that voices a kana is no accent.
            let voiced = CanonicalCompositionBorrowed::new()
                .compose(last.folded, c)
                .filter(|_| last.class == Class::Ideograph);
            if voiced.is_some() || is_ignored(c) {
                last.folded = voiced.unwrap_or(last.folded);
                last.source.end = source.end;
                return;
            }
        }
        let class = class_of(c);
        if class == Class::Ideograph {
            return self.push_ideograph(c, source);
        }
        for lower in c.to_lowercase().filter(|c| !is_ignored(*c)) {
            let bare = without_accents(lower);
            match plain_spelling(bare) {
                Some(plain) => plain
                    .chars()
                    .for_each(|c| self.push(c, class, source.clone())),
                None => self.push(bare, class, source.clone()),
            }
        }
    }
}

/// A character that is made of anything but one letter and accents, such as a Korean syllable, stays whole.
fn without_accents(c: char) -> char {
    let decomposing = DecomposingNormalizerBorrowed::new_nfd();
    let mut parts = decomposing.normalize_iter([c].into_iter());
    let base = parts.next().unwrap_or(c);
    if parts.all(is_ignored) { base } else { c }
}
