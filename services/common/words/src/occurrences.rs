//! Where a text has what a query asks for.

use std::{collections::BTreeMap, ops::Range};

use crate::{Clause, Pattern, Query, Stemmer, each_token, fold::Folded, terms::without_sign};

/// The terms of one text, wherever they are kept. Positions are in rising order.
pub trait Positions {
    fn of_term(&self, term: &str) -> Vec<u32>;

    /// Those of some term that begins with `prefix`, and that the text has at or past the position `from`.
    fn of_prefix(&self, prefix: &str, from: u32) -> Vec<u32>;

    /// From the position `from` on.
    fn of_pattern(&self, pattern: &Pattern, from: u32) -> Vec<u32> {
        let mut found = match pattern {
            Pattern::Term(term) => self.of_term(term),
            Pattern::Prefix(prefix) => self.of_prefix(prefix, from),
            Pattern::Phrase(terms) => {
                let mut starts = self.of_term(&terms[0].1);
                for (offset, term) in &terms[1..] {
                    if starts.is_empty() {
                        break;
                    }
                    let positions = self.of_term(term);
                    starts.retain(|start| positions.binary_search(&(start + offset)).is_ok());
                }
                starts
            }
        };
        found.drain(..found.partition_point(|position| *position < from));
        found
    }

    /// Those of the clause's closest pattern that the text has from the position `from` on.
    fn of_clause(&self, clause: &Clause, from: u32) -> Vec<u32> {
        let mut each = clause.0.iter().map(|one| self.of_pattern(one, from));
        each.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn matches(&self, query: &Query) -> bool {
        let has = |clause: &Clause| !self.of_clause(clause, 0).is_empty();
        query.clauses.iter().all(has)
    }
}

struct Occurrence {
    position: u32,
    source: Range<usize>,
}

/// The terms of a text that one query could ask for.
pub struct Occurrences<'a> {
    text: &'a str,
    query: &'a Query,
    by_term: BTreeMap<String, Vec<Occurrence>>,
}

impl Pattern {
    fn names(&self, term: &str) -> bool {
        match self {
            Self::Term(own) => own == term,
            Self::Prefix(prefix) => term.starts_with(prefix),
            Self::Phrase(terms) => terms.iter().any(|(_, own)| own == term),
        }
    }
}

impl<'a> Occurrences<'a> {
    pub fn new(text: &'a str, query: &'a Query, stemmer: &Stemmer) -> Self {
        let patterns = query.clauses.iter().flat_map(|clause| &clause.0);
        let mut by_term: BTreeMap<String, Vec<Occurrence>> = BTreeMap::new();
        each_token(text, stemmer, |token| {
            if patterns.clone().any(|pattern| pattern.names(token.term)) {
                let occurrences = by_term.entry(token.term.into()).or_default();
                occurrences.push(Occurrence {
                    position: token.position,
                    source: token.source,
                });
            }
        });
        Self {
            text,
            query,
            by_term,
        }
    }

    /// The bytes that the query asks for, in order. Those that touch are one range.
    pub fn marks(&self) -> Vec<Range<usize>> {
        let patterns = self.query.clauses.iter().flat_map(|clause| &clause.0);
        let mut found: Vec<_> = patterns.flat_map(|one| self.marks_of(one)).collect();
        found.sort_by_key(|mark| mark.start);
        let mut marks: Vec<Range<usize>> = Vec::new();
        for mark in found {
            match marks.last_mut() {
                Some(last) if last.end >= mark.start => last.end = last.end.max(mark.end),
                _ => marks.push(mark),
            }
        }
        marks
    }

    fn marks_of(&self, pattern: &Pattern) -> Vec<Range<usize>> {
        match pattern {
            Pattern::Term(term) => self.of(term).iter().map(|it| it.source.clone()).collect(),
            Pattern::Prefix(prefix) => {
                let length = without_sign(prefix).chars().count();
                let words = self.beginning_with(prefix).flatten();
                words.map(|word| self.beginning(word, length)).collect()
            }
            Pattern::Phrase(terms) => {
                let source = |(offset, term): &(u32, String), start: u32| {
                    let all = self.of(term);
                    let place = all.partition_point(|one| one.position < start + offset);
                    Some(all.get(place)?.source.clone())
                };
                let whole = |start: u32| {
                    Some(source(terms.first()?, start)?.start..source(terms.last()?, start)?.end)
                };
                let starts = self.of_pattern(pattern, 0).into_iter();
                starts.filter_map(whole).collect()
            }
        }
    }

    fn of(&self, term: &str) -> &[Occurrence] {
        self.by_term.get(term).map_or(&[], Vec::as_slice)
    }

    fn beginning_with(&self, prefix: &str) -> impl Iterator<Item = &Vec<Occurrence>> {
        self.by_term
            .range(prefix.to_owned()..)
            .take_while(move |(term, _)| term.starts_with(prefix))
            .map(|(_, occurrences)| occurrences)
    }

    /// The bytes of a word's first `length` letters.
    fn beginning(&self, word: &Occurrence, length: usize) -> Range<usize> {
        let Range { start, end } = word.source;
        let folded = Folded::of(&self.text[start..end]);
        let mut letters = folded.letters.iter().filter(|one| one.is_of_a_word());
        let last = letters.nth(length - 1);
        start..last.map_or(end, |letter| start + letter.source.end)
    }
}

impl Positions for Occurrences<'_> {
    fn of_term(&self, term: &str) -> Vec<u32> {
        self.of(term).iter().map(|one| one.position).collect()
    }

    fn of_prefix(&self, prefix: &str, from: u32) -> Vec<u32> {
        let mut terms = self.beginning_with(prefix);
        let first = terms.find(|all| all.last().is_some_and(|last| last.position >= from));
        first.into_iter().flatten().map(|it| it.position).collect()
    }
}
