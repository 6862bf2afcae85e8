//! The stems of words, by Snowball's rules.

use std::borrow::Cow;

use frostem::Algorithm;

pub struct Stemmer(frostem::Stemmer);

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
        Self(frostem::Stemmer::new(algorithm))
    }

    /// `None` for a word that is its own stem.
    pub(crate) fn stem<'a>(&self, word: &'a str) -> Option<Cow<'a, str>> {
        const SHORTEST_INFLECTED: usize = 4;
        (word.len() >= SHORTEST_INFLECTED)
            .then(|| self.0.stem(word))
            .filter(|stem| stem != word && !stem.is_empty())
    }
}
