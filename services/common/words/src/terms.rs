//! The terms of a text.
//!
//! Chinese has one for each character and each pair, so a run is found wherever it stands, whatever a dictionary
//! makes of its sentence. A word is a term, and has derived ones at the same position, each behind a sign.

use std::ops::Range;

use crate::{
    Stemmer,
    fold::{Folded, Letter},
    simplified::second_spelling,
    stem::Stems,
    units::{Unit, can_be_written_as_one, units},
};

/// A part of a word, or all of its parts from one on: `raw` and `rawtransaction` of `sendRawTransaction`.
pub const PART: &str = "_";
/// The stem of a word or of a part, where it differs.
pub const STEM: &str = "~";
/// Joined words as one: `nodejs` of `Node.js`.
pub const JOINED: &str = "-";

/// A longer word is known by its beginning.
pub const MAX_LETTERS: usize = 64;
/// Beside the whole chain, this many neighbours of joined words are written as one.
const MAX_JOINED: usize = 3;

pub struct Token<'a> {
    /// It has no white space.
    pub term: &'a str,
    pub position: u32,
    /// The bytes of the text that it stands for.
    pub source: Range<usize>,
}

pub fn without_sign(term: &str) -> &str {
    term.trim_start_matches(|c| [PART, STEM, JOINED].iter().any(|sign| sign.starts_with(c)))
}

/// Calls `visit` with each term of the text, in the order of their positions.
pub fn each_token(text: &str, stemmer: &Stemmer, visit: impl FnMut(Token<'_>)) {
    let folded = Folded::of(text);
    let mut writer = Writer {
        term: String::new(),
        stems: stemmer.stems(),
        visit,
    };
    for chain in units(&folded.letters).chunk_by(|_, next| next.is_joined) {
        for (place, unit) in chain.iter().enumerate() {
            if unit.is_run() {
                writer.run(unit, folded.is_traditional);
                continue;
            }
            writer.word(unit);
            let rest = &chain[place..];
            for count in 2..=rest.len().min(MAX_JOINED) {
                writer.joined(&rest[..count]);
            }
            if place == 0 && rest.len() > MAX_JOINED {
                writer.joined(rest);
            }
        }
    }
}

fn source_of(letters: &[Letter]) -> Range<usize> {
    letters[0].source.start..letters[letters.len() - 1].source.end
}

struct Writer<'a, V> {
    /// The last one that was written.
    term: String,
    stems: Stems<'a>,
    visit: V,
}

impl<V: FnMut(Token<'_>)> Writer<'_, V> {
    fn write(
        &mut self,
        sign: &str,
        spelling: impl Iterator<Item = char>,
        position: u32,
        source: Range<usize>,
    ) {
        self.term.clear();
        self.term.push_str(sign);
        self.term.extend(spelling.take(MAX_LETTERS));
        (self.visit)(Token {
            term: &self.term,
            position,
            source,
        });
    }

    fn letters(&mut self, sign: &str, letters: &[Letter], position: u32) {
        let spelling = letters.iter().map(|letter| letter.folded);
        self.write(sign, spelling, position, source_of(letters));
    }

    fn letters_and_stem(&mut self, sign: &str, letters: &[Letter], position: u32) {
        self.letters(sign, letters, position);
        if let Some(stem) = self.stems.of(&self.term[sign.len()..]) {
            self.write(STEM, stem.chars(), position, source_of(letters));
        }
    }

    fn run(&mut self, run: &Unit<'_>, is_traditional: bool) {
        for (position, place) in (run.position..).zip(0..run.letters.len()) {
            self.letters("", &run.letters[place..=place], position);
            let Some(pair) = run.letters.get(place..place + 2) else {
                break;
            };
            self.letters("", pair, position);
            let second = pair.iter().map(|letter| second_spelling(letter.folded));
            if is_traditional && !second.clone().eq(self.term.chars()) {
                self.write("", second, position, source_of(pair));
            }
        }
    }

    fn word(&mut self, word: &Unit<'_>) {
        self.letters_and_stem("", word.letters, word.position);
        let starts = word.part_starts();
        for (place, &start) in starts.iter().enumerate() {
            let end = starts.get(place + 1).copied();
            let part = &word.letters[start..end.unwrap_or(word.letters.len())];
            self.letters_and_stem(PART, part, word.position);
            if start > 0 && end.is_some() {
                self.letters(PART, &word.letters[start..], word.position);
            }
        }
    }

    fn joined(&mut self, words: &[Unit<'_>]) {
        if !can_be_written_as_one(words) {
            return;
        }
        let letters = words.iter().flat_map(|word| word.letters);
        let first = source_of(words[0].letters);
        let last = source_of(words[words.len() - 1].letters);
        let spelling = letters.map(|letter| letter.folded);
        self.write(JOINED, spelling, words[0].position, first.start..last.end);
    }
}
