//! Which editions match a query, and in what order.
//!
//! First come those whose title has every clause, then those with the whole query in a heading, then those that have it
//! as typed. BM25 orders each group.

use std::{collections::HashMap, ops::Bound};

use diptych_words::{Clause, Pattern, Query};
use tantivy::{
    DocAddress, Searcher, Term,
    collector::{
        TopDocs,
        sort_key::{SortBySimilarityScore, SortByStaticFastValue},
    },
    query::{
        Bm25StatisticsProvider, BooleanQuery, BoostQuery, ConstScoreQuery, Occur, PhraseQuery,
        RangeQuery, TermQuery,
    },
    schema::{Field, IndexRecordOption},
};

use super::index::{Language, TIE};

/// Each is more than all that follow it can add up to.
const IN_TITLE: f32 = 8000.0;
const IN_HEADING: f32 = 4000.0;
const AS_TYPED: f32 = 2000.0;
/// What a word counts in a title and in a heading, beside its count in the text.
const TITLE_WEIGHT: f32 = 3.0;
const HEADING_WEIGHT: f32 = 1.0;

type Condition = Box<dyn tantivy::query::Query>;

/// The terms that begin with `prefix` lie between these.
pub fn bounds(prefix: &str) -> [String; 2] {
    [prefix.into(), format!("{prefix}{}", char::MAX)]
}

fn pattern(field: Field, pattern: &Pattern) -> Condition {
    let term = |text: &str| Term::from_field_text(field, text);
    match pattern {
        Pattern::Term(text) => Box::new(TermQuery::new(term(text), IndexRecordOption::WithFreqs)),
        // It scores nothing, so a whole word comes before the beginning of one.
        Pattern::Prefix(prefix) => {
            let [first, last] = bounds(prefix).map(|text| Bound::Included(term(&text)));
            scoring(0.0, Box::new(RangeQuery::new(first, last)))
        }
        Pattern::Phrase(terms) => {
            let terms = terms.iter().map(|(at, text)| (*at as usize, term(text)));
            Box::new(PhraseQuery::new_with_offset(terms.collect()))
        }
    }
}

fn scoring(score: f32, condition: Condition) -> Condition {
    Box::new(ConstScoreQuery::new(condition, score))
}

fn clause(field: Field, clause: &Clause) -> Condition {
    let patterns = clause.0.iter().map(|one| pattern(field, one));
    Box::new(BooleanQuery::union(patterns.collect()))
}

fn every_clause(field: Field, query: &Query) -> Condition {
    let clauses = query.clauses.iter().map(|one| clause(field, one));
    Box::new(BooleanQuery::intersection(clauses.collect()))
}

fn ranking(language: &Language, query: &Query) -> Vec<(Occur, Condition)> {
    let as_typed = |field| query.together.as_ref().map(|all| pattern(field, all));
    let in_heading = as_typed(language.headings)
        .or_else(|| (query.clauses.len() == 1).then(|| every_clause(language.headings, query)));
    let groups = [
        Some(scoring(IN_TITLE, every_clause(language.title, query))),
        in_heading.map(|found| scoring(IN_HEADING, found)),
        as_typed(language.text).map(|found| scoring(AS_TYPED, found)),
    ];
    let weights = [
        (language.title, TITLE_WEIGHT),
        (language.headings, HEADING_WEIGHT),
    ];
    let weighted = query.clauses.iter().flat_map(|clause| {
        weights.map(|(field, weight)| -> Condition {
            Box::new(BoostQuery::new(pattern(field, &clause.0[0]), weight))
        })
    });
    let optional = groups.into_iter().flatten().chain(weighted);
    let mut parts = vec![(Occur::Must, every_clause(language.text, query))];
    parts.extend(optional.map(|condition| (Occur::Should, condition)));
    parts
}

/// The best `limit` editions that match.
pub fn rank(
    searcher: &Searcher,
    language: &Language,
    query: &Query,
    limit: usize,
) -> tantivy::Result<Vec<DocAddress>> {
    let parts = ranking(language, query);
    let statistics = Statistics::new(searcher, language, query)?;
    let order = (
        SortBySimilarityScore,
        SortByStaticFastValue::<u64>::for_field(TIE),
    );
    let best = TopDocs::with_limit(limit).order_by(order);
    let found =
        searcher.search_with_statistics_provider(&BooleanQuery::new(parts), &best, &statistics)?;
    Ok(found.into_iter().map(|(_, address)| address).collect())
}

/// What BM25 needs to know, of one locale's editions and not of their passages.
struct Statistics<'a> {
    searcher: &'a Searcher,
    editions: u64,
    /// Each form of a word counts as being as common as the commonest, or a rare one would outrank the word itself.
    frequencies: HashMap<&'a [u8], u64>,
}

impl<'a> Statistics<'a> {
    fn new(searcher: &'a Searcher, language: &Language, query: &'a Query) -> tantivy::Result<Self> {
        let mut frequencies = HashMap::new();
        for clause in &query.clauses {
            let forms = clause.0.iter().filter_map(|pattern| match pattern {
                Pattern::Term(text) => Some(text),
                _ => None,
            });
            let mut commonest = 0;
            for text in forms.clone() {
                let term = Term::from_field_text(language.text, text);
                commonest = commonest.max(searcher.doc_freq(&term)?);
            }
            frequencies.extend(forms.map(|text| (text.as_bytes(), commonest)));
        }
        Ok(Self {
            searcher,
            editions: searcher.doc_freq(&language.locale)?.max(1),
            frequencies,
        })
    }
}

impl Bm25StatisticsProvider for Statistics<'_> {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        Ok(self.searcher.total_num_tokens(field)?.max(1))
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.editions)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        match self.frequencies.get(term.serialized_value_bytes()) {
            Some(frequency) => Ok(*frequency),
            None => self.searcher.doc_freq(term),
        }
    }
}
