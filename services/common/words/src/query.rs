//! What a query asks for. It is text, never syntax: each word, chain of joined words and run of Chinese is a clause,
//! and a match has them all.

use std::ops::Range;

use icu_segmenter::{WordSegmenter, options::WordBreakInvariantOptions};

use crate::{
    Stemmer,
    fold::{Class, Folded, Letter, spell},
    simplified::second_spelling,
    terms::{JOINED, MAX_LETTERS, PART, STEM},
    units::{Unit, can_be_written_as_one, units},
};

/// Anything shorter begins too many words to mean one of them.
const SHORTEST_BEGINNING: usize = 3;
/// A run of up to this many characters is only ever found as it was typed.
const LONGEST_WHOLE_RUN: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Term(String),
    /// Any term that begins with it.
    Prefix(String),
    /// Two or more terms, each this many positions after the first.
    Phrase(Vec<(u32, String)>),
}

/// One thing that was asked for. Any of its patterns is a match, and the closest comes first.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause(pub Vec<Pattern>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Empty if the query has no word.
    pub clauses: Vec<Clause>,
    /// All of two or more clauses, in the order and at the distances in which they were typed.
    pub together: Option<Pattern>,
    /// The length of its text.
    pub bytes: usize,
}

impl Query {
    pub fn exact(text: &str, stemmer: &Stemmer) -> Self {
        Parser::new(stemmer, SHORTEST_BEGINNING).exact(text)
    }

    /// As [`Self::exact`], for a query that is still being typed: even one letter is the beginning of a word.
    pub fn while_typing(text: &str, stemmer: &Stemmer) -> Self {
        Parser::new(stemmer, 0).exact(text)
    }

    /// The query with its long runs and joined words taken apart. `None` if it has none.
    pub fn approximate(text: &str, stemmer: &Stemmer) -> Option<Self> {
        let parser = Parser::new(stemmer, SHORTEST_BEGINNING);
        let folded = Folded::of(text);
        let mut query = Self::empty(text);
        for unit in units(&folded.letters) {
            if !unit.is_run() {
                query.add(parser.word(&unit));
                continue;
            }
            for choices in pieces(unit.letters) {
                let runs = choices.into_iter().map(|piece| &unit.letters[piece]);
                let patterns = runs.flat_map(|letters| run(letters, folded.is_traditional).0);
                query.add(Clause(patterns.collect()));
            }
        }
        (query.clauses != parser.exact(text).clauses).then_some(query)
    }

    fn empty(text: &str) -> Self {
        Self {
            bytes: text.len(),
            ..Self::default()
        }
    }

    fn add(&mut self, clause: Clause) {
        if !self.clauses.contains(&clause) {
            self.clauses.push(clause);
        }
    }
}

struct Parser<'a> {
    stemmer: &'a Stemmer,
    /// In bytes.
    shortest_beginning: usize,
}

impl<'a> Parser<'a> {
    fn new(stemmer: &'a Stemmer, shortest_beginning: usize) -> Self {
        Self {
            stemmer,
            shortest_beginning,
        }
    }

    fn exact(&self, text: &str) -> Query {
        let folded = Folded::of(text);
        let units = units(&folded.letters);
        let mut query = Query::empty(text);
        for chain in units.chunk_by(|_, next| next.is_joined) {
            query.add(match chain {
                [unit] if unit.is_run() => run(unit.letters, folded.is_traditional),
                [unit] => self.word(unit),
                words => self.chain(words),
            });
        }
        query.together = (query.clauses.len() > 1).then(|| Pattern::Phrase(as_typed(&units)));
        query
    }

    fn word(&self, word: &Unit<'_>) -> Clause {
        let mut patterns = self.spellings(&term_of(word.letters));
        // `vue3` also finds `Vue 3`.
        let is_digit = |letter: &Letter| letter.class == Class::Digit;
        let parts = Vec::from_iter(word.letters.chunk_by(|a, b| is_digit(a) == is_digit(b)));
        if let [name, number] = parts[..]
            && is_digit(&number[0])
        {
            let terms = vec![(0, term_of(name)), (1, term_of(number))];
            patterns.push(Pattern::Phrase(terms));
        }
        Clause(patterns)
    }

    /// The word itself, as a part, as joined words, by its stem, and as a beginning.
    fn spellings(&self, word: &str) -> Vec<Pattern> {
        let mut terms = Vec::from(["", PART, JOINED].map(|sign| format!("{sign}{word}")));
        match self.stemmer.stems().of(word) {
            Some(stem) => terms.extend(["", PART, STEM].map(|sign| format!("{sign}{stem}"))),
            None => terms.push(format!("{STEM}{word}")),
        }
        let mut patterns: Vec<_> = terms.into_iter().map(Pattern::Term).collect();
        let is_a_number = word.chars().all(char::is_numeric);
        if self.shortest_beginning == 0 || word.len() >= self.shortest_beginning && !is_a_number {
            patterns.extend(["", PART].map(|sign| Pattern::Prefix(format!("{sign}{word}"))));
        }
        patterns
    }

    fn chain(&self, words: &[Unit<'_>]) -> Clause {
        let whole = as_typed(words);
        // `1.2` is also in `v1.2`.
        let mut from_a_part = whole.clone();
        from_a_part[0].1.insert_str(0, PART);
        let mut patterns = vec![Pattern::Phrase(whole), Pattern::Phrase(from_a_part)];
        if can_be_written_as_one(words) {
            let letters = words.iter().flat_map(|word| word.letters);
            let one: String = letters.take(MAX_LETTERS).map(|it| it.folded).collect();
            patterns.extend(self.spellings(&one));
            patterns.push(Pattern::Prefix(format!("{JOINED}{one}")));
        }
        Clause(patterns)
    }
}

fn term_of(letters: &[Letter]) -> String {
    spell(&letters[..letters.len().min(MAX_LETTERS)])
}

fn as_typed(units: &[Unit<'_>]) -> Vec<(u32, String)> {
    let mut terms = Vec::new();
    for unit in units {
        let start = unit.position - units[0].position;
        if unit.is_run() {
            let pairs = covering_pairs(&spell(unit.letters)).into_iter();
            terms.extend(pairs.map(|(offset, pair)| (start + offset, pair)));
        } else {
            terms.push((start, term_of(unit.letters)));
        }
    }
    terms
}

/// The fewest pairs that cover a run. One character covers itself.
fn covering_pairs(run: &str) -> Vec<(u32, String)> {
    let characters: Vec<char> = run.chars().collect();
    let last = characters.len().saturating_sub(2);
    let pair = |start: usize| (start as u32, characters[start..].iter().take(2).collect());
    (0..last).step_by(2).chain([last]).map(pair).collect()
}

fn run(letters: &[Letter], is_traditional: bool) -> Clause {
    let typed = spell(letters);
    // Simplified text has these two in few words, so they count as a sign of Traditional here.
    let is_traditional = is_traditional || typed.contains(['著', '瞭']);
    let second: String = typed.chars().map(second_spelling).collect();
    let second = (is_traditional && letters.len() > 1 && second != typed).then_some(second);
    let pattern = |spelling: String| match covering_pairs(&spelling) {
        pairs if pairs.len() > 1 => Pattern::Phrase(pairs),
        _ => Pattern::Term(spelling),
    };
    Clause([typed].into_iter().chain(second).map(pattern).collect())
}

/// The pieces that a text must have for a run to match approximately. Each is a choice of ranges.
///
/// They cover the run, and none is a single character. Characters that the dictionary leaves on their own make a word
/// together, and one that stands between words must be attached to either.
fn pieces(run: &[Letter]) -> Vec<Vec<Range<usize>>> {
    let words = if run.len() > LONGEST_WHOLE_RUN {
        dictionary_words(&spell(run))
    } else {
        Vec::from_iter(std::iter::once(0..run.len()))
    };
    let words: Vec<Range<usize>> = words
        .chunk_by(|a, b| a.len() == 1 && b.len() == 1)
        .map(|group| group[0].start..group[group.len() - 1].end)
        .collect();
    let choices = |(place, word): (usize, &Range<usize>)| {
        if word.len() > 1 || words.len() == 1 {
            return vec![word.clone()];
        }
        let with_earlier = words[..place].last().map(|before| before.start..word.end);
        let with_later = words.get(place + 1).map(|after| word.start..after.end);
        with_earlier.into_iter().chain(with_later).collect()
    };
    words.iter().enumerate().map(choices).collect()
}

/// As ranges of characters.
fn dictionary_words(run: &str) -> Vec<Range<usize>> {
    let segmenter = WordSegmenter::new_dictionary(WordBreakInvariantOptions::default());
    let breaks: Vec<usize> = segmenter
        .segment_str(run)
        .map(|byte| run[..byte].chars().count())
        .collect();
    breaks.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
