//! Cuts letters into words and runs of Chinese, and gives each its position.
//!
//! Units that a reader takes as standing together have consecutive positions. Punctuation leaves one free, and so
//! does a space between two runs, so no run is ever found across either.

use crate::fold::{Class, Folded, Letter};

/// More parts than this are a hash, not a name.
const MAX_PARTS: usize = 12;

#[derive(Clone, Copy)]
pub struct Unit<'a> {
    /// Never empty.
    pub letters: &'a [Letter],
    /// That of a word, or of a run's first character.
    pub position: u32,
    /// Whether it is joined to the word before, as `js` is in `Node.js`.
    pub is_joined: bool,
}

impl<'a> Unit<'a> {
    pub fn is_run(&self) -> bool {
        self.letters[0].class == Class::Ideograph
    }

    fn next_position(&self) -> u32 {
        let taken = if self.is_run() { self.letters.len() } else { 1 };
        self.position + taken as u32
    }

    /// Where each part of `Vue3`, `camelCase` or `HTTPServer` begins.
    pub fn part_starts(&self) -> Vec<usize> {
        let class = |place: usize| self.letters.get(place).map(|letter| letter.class);
        let begins_a_part = |place: &usize| match (self.letters[place - 1].class, class(*place)) {
            (_, Some(Class::Other)) => false,
            (Class::Lower, Some(Class::Upper)) => true,
            // `URLs` is one part.
            (Class::Upper, Some(Class::Upper)) => {
                class(place + 1) == Some(Class::Lower) && class(place + 2) == Some(Class::Lower)
            }
            (before, now) => (before == Class::Digit) != (now == Some(Class::Digit)),
        };
        let later = (1..self.letters.len()).filter(begins_a_part);
        let mut starts: Vec<usize> = later.take(MAX_PARTS).collect();
        if starts.is_empty() || starts.len() == MAX_PARTS {
            return Vec::new();
        }
        starts.insert(0, 0);
        starts
    }
}

/// Whether these words still mean the same without what joins them. `1.2` is not `12`.
pub fn can_be_written_as_one(words: &[Unit<'_>]) -> bool {
    let is_digit = |letter: Option<&Letter>| letter.is_some_and(|one| one.class == Class::Digit);
    !words
        .windows(2)
        .any(|pair| is_digit(pair[0].letters.last()) && is_digit(pair[1].letters.first()))
}

/// The length of the word that `letters` begin with. `C++` and `C#` keep their signs.
fn word_length(letters: &[Letter]) -> usize {
    let length = letters
        .iter()
        .take_while(|letter| letter.is_of_a_word())
        .count();
    let after = |place: usize| letters.get(length + place);
    let is = |place: usize, sign: char| after(place).is_some_and(|letter| letter.folded == sign);
    let is_a_letter = |letter: &Letter| matches!(letter.class, Class::Upper | Class::Lower);
    let signs = match is_a_letter(&letters[length - 1]) {
        true if is(0, '+') && is(1, '+') => 2,
        true if length == 1 && is(0, '#') && !after(1).is_some_and(is_a_letter) => 1,
        _ => 0,
    };
    length + signs
}

pub fn units(mut letters: &[Letter]) -> Vec<Unit<'_>> {
    let is_ideograph = |letter: &Letter| letter.class == Class::Ideograph;
    let mut units: Vec<Unit<'_>> = Vec::new();
    while let Some(start) = letters
        .iter()
        .position(|letter| letter.is_of_a_word() || is_ideograph(letter))
    {
        let (between, rest) = letters.split_at(start);
        let is_run = is_ideograph(&rest[0]);
        let length = if is_run {
            rest.iter().take_while(|one| is_ideograph(one)).count()
        } else {
            word_length(rest)
        };
        let before = units.last();
        let is_joined = !is_run
            && before.is_some_and(|unit| !unit.is_run())
            && matches!(between, [sign] if matches!(sign.folded, '.' | '-' | '‐' | '_' | '\'' | '’'));
        let has_punctuation = between.iter().any(|letter| letter.class == Class::Other);
        let position = before.map_or(0, |before| {
            let is_apart = has_punctuation && !is_joined || is_run && before.is_run();
            before.next_position() + u32::from(is_apart)
        });
        units.push(Unit {
            letters: &rest[..length],
            position,
            is_joined,
        });
        letters = &rest[length..];
    }
    units
}

/// The byte at which the word or character of this position begins, or else the last one before it.
pub fn offset_of(text: &str, position: u32) -> usize {
    let folded = Folded::of(text);
    let units = units(&folded.letters);
    let unit = units.iter().rfind(|unit| unit.position <= position);
    unit.map_or(0, |unit| {
        let place = (position.min(unit.next_position() - 1) - unit.position) as usize;
        unit.letters[place].source.start
    })
}
