//! The index itself, in memory. Each locale has its own fields, and an edition is one document.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
};

use diptych_article::{Site, Slug};
use diptych_store::PublicEdition;
use tantivy::{
    IndexReader, IndexWriter, ReloadPolicy, TantivyDocument, Term,
    collector::{
        TopDocs,
        sort_key::{SortBySimilarityScore, SortByStaticFastValue},
    },
    query::{BooleanQuery, BoostQuery, Occur, Query, TermQuery},
    schema::{
        FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
        Value,
    },
    tokenizer::TextAnalyzer,
};

use super::{
    excerpt::visible_text,
    terms::{QueryTerms, analyzer},
};

const WRITER_BYTES: usize = 32 << 20;
const TITLE_WEIGHT: f32 = 2.0;
/// A hash of the slug. It orders equal scores alike on every replica, so that pages neither overlap nor skip.
const TIE: &str = "tie";

pub struct Language {
    title: Field,
    /// Holds the title too, so that a required term is one list to walk.
    text: Field,
    pub analyzer: TextAnalyzer,
}

pub struct Index {
    index: tantivy::Index,
    reader: IndexReader,
    slug: Field,
    tie: Field,
    pub languages: BTreeMap<String, Language>,
}

impl Index {
    pub fn new(site: &Site) -> tantivy::Result<Self> {
        let mut schema = Schema::builder();
        let mut languages = BTreeMap::new();
        let slug = schema.add_text_field("slug", STRING | STORED);
        let tie = schema.add_u64_field(TIE, FAST);
        for locale in &site.locales {
            let indexing = TextFieldIndexing::default()
                .set_tokenizer(&locale.code)
                .set_index_option(IndexRecordOption::WithFreqs);
            let options = TextOptions::default().set_indexing_options(indexing);
            let [title, text] = ["title", "text"].map(|part| {
                schema.add_text_field(&format!("{part} {}", locale.code), options.clone())
            });
            languages.insert(
                locale.code.clone(),
                Language {
                    title,
                    text,
                    analyzer: analyzer(locale.language()),
                },
            );
        }
        let index = tantivy::Index::create_in_ram(schema.build());
        for (code, language) in &languages {
            index.tokenizers().register(code, language.analyzer.clone());
        }
        let reader = index
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            .try_into()?;
        Ok(Self {
            index,
            reader,
            slug,
            tie,
            languages,
        })
    }

    /// There can be one at a time.
    pub fn writer(&self) -> tantivy::Result<IndexWriter> {
        self.index.writer_with_num_threads(1, WRITER_BYTES)
    }

    /// Replaces whatever is known of these articles. It is seen after the next commit.
    pub fn replace(
        &self,
        writer: &IndexWriter,
        slugs: &[Slug],
        editions: &[(String, Vec<PublicEdition>)],
    ) -> tantivy::Result<()> {
        for slug in slugs {
            writer.delete_term(Term::from_field_text(self.slug, slug.as_str()));
        }
        for (code, found) in editions {
            for PublicEdition { slug, live, .. } in found {
                let live = live.as_ref().filter(|live| !live.details.article.unlisted);
                let (Some(live), Some(language)) = (live, self.languages.get(code)) else {
                    continue;
                };
                let mut document = TantivyDocument::new();
                document.add_text(self.slug, slug.as_str());
                document.add_u64(
                    self.tie,
                    BuildHasherDefault::<DefaultHasher>::new().hash_one(slug.as_str()),
                );
                document.add_text(language.title, &live.title);
                document.add_text(language.text, &live.title);
                document.add_text(language.text, visible_text(live));
                writer.add_document(document)?;
            }
        }
        Ok(())
    }

    /// Answers the index's size in bytes.
    pub fn commit(&self, writer: &mut IndexWriter) -> tantivy::Result<u64> {
        writer.commit()?;
        self.reader.reload()?;
        Ok(self.reader.searcher().space_usage()?.total().get_bytes())
    }

    /// The articles at these ranks.
    pub fn rank(
        &self,
        language: &Language,
        terms: &QueryTerms,
        ranks: Range<usize>,
    ) -> tantivy::Result<Vec<Slug>> {
        let term = |field: Field, text: &String| -> Box<dyn Query> {
            Box::new(TermQuery::new(
                Term::from_field_text(field, text),
                IndexRecordOption::WithFreqs,
            ))
        };
        let required = terms
            .required
            .iter()
            .map(|text| (Occur::Must, term(language.text, text)));
        let preferred = terms
            .preferred
            .iter()
            .map(|text| (Occur::Should, term(language.text, text)));
        let in_title = terms.required.iter().map(|text| {
            (
                Occur::Should,
                Box::new(BoostQuery::new(term(language.title, text), TITLE_WEIGHT))
                    as Box<dyn Query>,
            )
        });
        let query = BooleanQuery::new(required.chain(preferred).chain(in_title).collect());
        let searcher = self.reader.searcher();
        let mut slugs = Vec::new();
        let order = (
            SortBySimilarityScore,
            SortByStaticFastValue::<u64>::for_field(TIE),
        );
        for (_, address) in searcher.search(
            &query,
            &TopDocs::with_limit(ranks.len())
                .and_offset(ranks.start)
                .order_by(order),
        )? {
            let document: TantivyDocument = searcher.doc(address)?;
            slugs.extend(
                document
                    .get_first(self.slug)
                    .and_then(|value| Slug::new(value.as_str()?)),
            );
        }
        Ok(slugs)
    }
}
