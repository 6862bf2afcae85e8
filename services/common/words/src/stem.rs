//! The stems of words, by Snowball's rules.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use frostem::Algorithm;

/// A few thousand words make up nearly all of any text. Past this many, all are forgotten.
const MAX_KNOWN: usize = 1 << 14;

pub struct Stemmer {
    rules: frostem::Stemmer,
    known: Mutex<HashMap<String, Option<String>>>,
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

    /// `None` for a word that is its own stem.
    pub(crate) fn stem(&self, word: &str) -> Option<String> {
        const SHORTEST_INFLECTED: usize = 4;
        if word.len() < SHORTEST_INFLECTED {
            return None;
        }
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stem) = known.get(word) {
            return stem.clone();
        }
        let stem = self.rules.stem(word);
        let stem = (stem != word && !stem.is_empty()).then(|| stem.into_owned());
        if known.len() == MAX_KNOWN {
            known.clear();
        }
        known.insert(word.into(), stem.clone());
        stem
    }
}
