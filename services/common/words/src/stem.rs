//! The stems of words, by Snowball's rules.

use std::{
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

use foldhash::HashMap;
use frostem::Algorithm;
use smol_str::SmolStr;

/// A few thousand words make up nearly all of any text. Past this many, all are forgotten.
const MAX_KNOWN: usize = 1 << 14;

type Known = HashMap<SmolStr, Option<SmolStr>>;

pub struct Stemmer {
    rules: frostem::Stemmer,
    known: Mutex<Known>,
}

impl Stemmer {
    /// A language without rules of its own gets the English ones, for the English words in it.
    pub fn new(language: &str) -> Self {
        let algorithm = match language {
            "ar" => Algorithm::Arabic,
            "de" => Algorithm::German,
            "es" => Algorithm::Spanish,
            "fr" => Algorithm::French,
            "it" => Algorithm::Italian,
            "nl" => Algorithm::Dutch,
            "pt" => Algorithm::Portuguese,
            "ru" => Algorithm::Russian,
            _ => Algorithm::English,
        };
        Self {
            rules: frostem::Stemmer::new(algorithm),
            known: Mutex::default(),
        }
    }

    /// For the words of one text. Meanwhile any other text begins with no known stems, and so never waits.
    pub(crate) fn stems(&self) -> Stems<'_> {
        Stems {
            stemmer: self,
            known: mem::take(&mut self.known()),
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Stems<'a> {
    stemmer: &'a Stemmer,
    known: Known,
}

impl Stems<'_> {
    /// `None` for a word that is its own stem.
    pub fn of(&mut self, word: &str) -> Option<SmolStr> {
        const SHORTEST_INFLECTED: usize = 4;
        if word.len() < SHORTEST_INFLECTED {
            return None;
        }
        if let Some(stem) = self.known.get(word) {
            return stem.clone();
        }
        let stem = self.stemmer.rules.stem(word);
        let stem = (stem != word && !stem.is_empty()).then(|| SmolStr::from(stem));
        if self.known.len() == MAX_KNOWN {
            self.known.clear();
        }
        self.known.insert(word.into(), stem.clone());
        stem
    }
}

impl Drop for Stems<'_> {
    fn drop(&mut self) {
        let mut kept = self.stemmer.known();
        if self.known.len() > kept.len() {
            mem::swap(&mut self.known, &mut kept);
        }
    }
}
