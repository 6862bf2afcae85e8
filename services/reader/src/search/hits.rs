//! Makes results: from the index alone, or from an edition that the index has not caught up with.

use std::{collections::HashSet, ops::Range, sync::Arc};

use diptych_store::{PublicEdition, PublishedSummary};
use diptych_words::{Occurrences, Positions, Query, Stemmer};
use tantivy::{
    DocAddress, DocId, DocSet, InvertedIndexReader, Searcher, Term,
    postings::{Postings, TermInfo},
    schema::{Field, IndexRecordOption},
};

use super::{
    entry::{Entry, Record},
    excerpt::{Excerpt, Place},
    index::{Index, Language},
    rank::{bounds, rank},
};

pub struct Hit {
    pub article: PublishedSummary,
    /// The one that the text is of.
    pub state_revision: u32,
    pub excerpt: Excerpt,
    /// It has the query's words, but not as they were typed.
    pub is_approximate: bool,
}

#[derive(Default)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

/// A query's text, read both ways.
pub struct Asked {
    pub exact: Query,
    approximate: Option<Query>,
}

impl Asked {
    pub fn new(text: &str, stemmer: &Stemmer) -> Self {
        Self {
            exact: Query::exact(text, stemmer),
            approximate: Query::approximate(text, stemmer),
        }
    }

    /// Each query, with whether it is the approximate one.
    fn readings(&self) -> impl Iterator<Item = (&Query, bool)> {
        let approximate = self.approximate.iter().map(|query| (query, true));
        [(&self.exact, false)].into_iter().chain(approximate)
    }

    /// The results at these ranks. Every exact one comes before every approximate one.
    pub fn in_index(
        &self,
        index: &Index,
        locale: &str,
        ranks: Range<usize>,
    ) -> anyhow::Result<Results> {
        let searcher = index.searcher();
        let language = index.language(locale)?;
        let mut ranked: Vec<(DocAddress, &Query, bool)> = Vec::new();
        for (query, is_approximate) in self.readings() {
            if ranked.len() > ranks.end {
                break;
            }
            // Every exact result is known by now, so there is no need to look for them again in order to leave them out.
            let known = HashSet::<DocAddress>::from_iter(ranked.iter().map(|(at, ..)| *at));
            let found = rank(&searcher, language, query, ranks.end + 1)?.into_iter();
            let others = found.filter(|at| !known.contains(at));
            ranked.extend(others.map(|at| (at, query, is_approximate)));
        }
        let wanted = ranked.iter().take(ranks.end).skip(ranks.start);
        let hits = wanted.map(|&(address, query, is_approximate)| {
            let record = index.record(&searcher, address)?;
            let excerpt = indexed_excerpt(index, &searcher, language, address, &record, query)?;
            Ok(Hit::new(record, excerpt, is_approximate))
        });
        Ok(Results {
            hits: hits.collect::<anyhow::Result<_>>()?,
            has_more: ranked.len() > ranks.end,
        })
    }

    /// It reads the whole edition.
    pub fn in_edition(&self, edition: PublicEdition, stemmer: &Stemmer) -> Option<Hit> {
        let entry = Entry::of(edition, stemmer)?;
        let (excerpt, is_approximate) = self.readings().find_map(|(query, is_approximate)| {
            let found = Occurrences::new(&entry.text.text, query, stemmer);
            found.matches(query).then_some(())?;
            let is_in_title = Occurrences::new(entry.text.title(), query, stemmer).matches(query);
            let place = Place::best(&found, is_in_title, query, &entry.record.starts);
            let passage = entry.passages.get(place.passage).cloned();
            let excerpt = place.excerpt(passage.unwrap_or_default(), query, stemmer);
            Some((excerpt, is_approximate))
        })?;
        Some(Hit::new(entry.record, excerpt, is_approximate))
    }
}

impl Hit {
    fn new(record: Record, excerpt: Excerpt, is_approximate: bool) -> Self {
        Self {
            article: record.article,
            state_revision: record.state_revision,
            excerpt,
            is_approximate,
        }
    }
}

fn indexed_excerpt(
    index: &Index,
    searcher: &Searcher,
    language: &Language,
    address: DocAddress,
    record: &Record,
    query: &Query,
) -> anyhow::Result<Excerpt> {
    if record.starts.is_empty() {
        return Ok(Excerpt::default());
    }
    let stemmer = &language.stemmer;
    let segment = searcher.segment_reader(address.segment_ord);
    let text = IndexedText {
        terms: segment.inverted_index(language.text)?,
        field: language.text,
        document: address.doc_id,
    };
    let is_in_title = Occurrences::new(&record.article.title, query, stemmer).matches(query);
    let place = Place::best(&text, is_in_title, query, &record.starts);
    let passage = index.passage(searcher, address, &record.article.slug, place.passage)?;
    Ok(place.excerpt(passage, query, stemmer))
}

/// One edition's terms. Ranking has just read them, so a failure to read them again only costs the excerpt its place.
struct IndexedText {
    terms: Arc<InvertedIndexReader>,
    field: Field,
    document: DocId,
}

impl IndexedText {
    fn positions(&self, term: &TermInfo) -> Option<Vec<u32>> {
        let option = IndexRecordOption::WithFreqsAndPositions;
        let mut postings = self.terms.read_postings_from_terminfo(term, option).ok()?;
        let has_it =
            postings.doc() <= self.document && postings.seek(self.document) == self.document;
        has_it.then(|| {
            let mut positions = Vec::new();
            postings.positions(&mut positions);
            positions
        })
    }
}

impl Positions for IndexedText {
    fn of_term(&self, term: &str) -> Vec<u32> {
        let term = self
            .terms
            .get_term_info(&Term::from_field_text(self.field, term));
        let positions = term.ok().flatten().and_then(|term| self.positions(&term));
        positions.unwrap_or_default()
    }

    fn of_prefix(&self, prefix: &str, from: u32) -> Vec<u32> {
        let [first, last] = bounds(prefix);
        let Ok(mut terms) = self.terms.terms().range().ge(first).le(last).into_stream() else {
            return Vec::new();
        };
        while let Some((_, term)) = terms.next() {
            match self.positions(term) {
                Some(positions) if positions.last() >= Some(&from) => return positions,
                _ => {}
            }
        }
        Vec::new()
    }
}
