//! What a translation tends to keep of a block: its length, its numbers, names and code, and its punctuation.

use std::collections::BTreeMap;

use diptych_article::{script::is_ideographic, text::pieces};

use crate::blocks::{Block, Kind};

/// A Chinese character says about as much as this many letters.
const LETTERS_TO_A_CHARACTER: f64 = 2.8;
/// A long listing is known by its beginning.
const MAX_TOKENS: usize = 60;

pub struct Clues {
    /// In letters.
    pub length: f64,
    /// Each has whether a translation would copy it.
    pub tokens: BTreeMap<String, bool>,
}

/// Full-width marks as the Latin ones that they translate.
fn mark(piece: &str) -> Option<&'static str> {
    Some(match piece {
        ":" | "：" => ":",
        "?" | "？" => "?",
        "!" | "！" => "!",
        "(" | "（" => "(",
        "\"" | "“" | "「" => "\"",
        "*" => "*",
        "`" => "`",
        "[" => "[",
        "<" => "<",
        "/" => "/",
        _ => return None,
    })
}

impl Clues {
    pub fn of(block: &Block) -> Self {
        let text = block.own_text();
        let is_verbatim = matches!(block.kind, Kind::Code | Kind::Other);
        let has_chinese = text.contains(is_ideographic);
        let mut clues = Self {
            length: 1.0,
            tokens: BTreeMap::new(),
        };
        let mut is_in_code = false;
        let mut is_in_address = false;
        let mut previous = "";
        for (_, piece) in pieces(&text) {
            is_in_code ^= piece == "`";
            is_in_address = is_in_address && piece != ")" || [previous, piece] == ["]", "("];
            previous = piece;
            if piece.starts_with(is_ideographic) {
                clues.length += LETTERS_TO_A_CHARACTER;
            } else if piece.starts_with(char::is_alphanumeric) {
                // A link often leads to the page in its own language.
                clues.length += if is_in_address {
                    0.0
                } else {
                    piece.chars().count() as f64
                };
                let is_copied =
                    is_verbatim || is_in_code || has_chinese || piece.contains(char::is_numeric);
                let word = piece.to_lowercase();
                clues.add(word.trim_end_matches('s'), is_copied && !is_in_address);
            } else if let Some(mark) = mark(piece).filter(|_| !is_in_address && !is_in_code) {
                clues.add(mark, false);
            }
        }
        if let Some(last) = pieces(text.trim_end())
            .last()
            .and_then(|(_, last)| mark(last))
        {
            clues.tokens.insert(format!("ends with {last}"), false);
        }
        clues
    }

    fn add(&mut self, token: &str, is_copied: bool) {
        if let Some(known) = self.tokens.get_mut(token) {
            *known |= is_copied;
        } else if self.tokens.len() < MAX_TOKENS {
            self.tokens.insert(token.into(), is_copied);
        }
    }
}
