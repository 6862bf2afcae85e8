//! The index itself. Each locale has its own fields.
//!
//! An edition is one document with all of its terms, and is followed directly by one for each passage, which is only
//! stored. Tantivy keeps a batch together and in order, in merges too.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::Path,
};

use anyhow::{Context, ensure};
use diptych_article::{Site, Slug};
use diptych_store::PublicEdition;
use diptych_words::Stemmer;
use serde::de::DeserializeOwned;
use tantivy::{
    DocAddress, IndexReader, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term,
    indexer::{LogMergePolicy, NoMergePolicy, UserOperation},
    schema::{
        FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
        Value,
    },
};

use super::{
    entry::{Entry, Record},
    lines::{LineTokenizer, TermLines},
    text::Passage,
};

/// Raise it whenever an edition gets other documents than before.
const VERSION: u32 = 1;
const WRITER_BYTES: usize = 32 << 20;
/// A hash of the slug. It orders equal scores alike on every replica, so that pages neither overlap nor skip.
pub const TIE: &str = "tie";

pub struct Language {
    /// Every edition has it.
    pub locale: Term,
    pub title: Field,
    pub headings: Field,
    /// Holds the title and the headings too.
    pub text: Field,
    pub stemmer: Stemmer,
}

pub struct Index {
    index: tantivy::Index,
    reader: IndexReader,
    slug: Field,
    tie: Field,
    /// A [`Record`] or a [`Passage`], as JSON.
    stored: Field,
    languages: BTreeMap<String, Language>,
}

impl Index {
    pub fn in_memory(site: &Site) -> anyhow::Result<Self> {
        Self::new(site, |schema| Ok(tantivy::Index::create_in_ram(schema)))
    }

    /// The folder must be empty.
    pub fn create(site: &Site, folder: &Path) -> anyhow::Result<Self> {
        Self::new(site, |schema| {
            Ok(tantivy::Index::create_in_dir(folder, schema)?)
        })
    }

    /// It refuses an index that is damaged, or was made for other locales or by other rules.
    pub fn open(site: &Site, folder: &Path) -> anyhow::Result<Self> {
        Self::new(site, |schema| {
            let index = tantivy::Index::open_in_dir(folder)?;
            ensure!(
                index.schema() == schema,
                "it was made for other locales, or by another release"
            );
            // Only files that the index's own list names have their checksums verified.
            let is_listed = !index.directory().list_managed_files().is_empty();
            ensure!(
                is_listed && index.validate_checksum()?.is_empty(),
                "it is damaged"
            );
            Ok(index)
        })
    }

    /// The schema names all that the index depends on, so one with the same schema is not outdated.
    fn new(
        site: &Site,
        make: impl FnOnce(Schema) -> anyhow::Result<tantivy::Index>,
    ) -> anyhow::Result<Self> {
        let tokenizer = format!("terms {}, documents {VERSION}", diptych_words::VERSION);
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(&tokenizer)
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let options = TextOptions::default().set_indexing_options(indexing);
        let mut schema = Schema::builder();
        let slug = schema.add_text_field("slug", STRING | STORED);
        let locale_field = schema.add_text_field("locale", STRING);
        let tie = schema.add_u64_field(TIE, FAST);
        let stored = schema.add_bytes_field("stored", STORED);
        let mut languages = BTreeMap::new();
        for locale in &site.locales {
            let mut field = |part: &str| {
                let name = format!("{part} {} {}", locale.code, locale.language());
                schema.add_text_field(&name, options.clone())
            };
            let language = Language {
                locale: Term::from_field_text(locale_field, &locale.code),
                title: field("title"),
                headings: field("headings"),
                text: field("text"),
                stemmer: Stemmer::new(locale.language()),
            };
            languages.insert(locale.code.clone(), language);
        }
        let index = make(schema.build())?;
        index.tokenizers().register(&tokenizer, LineTokenizer);
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual);
        Ok(Self {
            reader: reader.try_into()?,
            index,
            slug,
            tie,
            stored,
            languages,
        })
    }

    pub fn language(&self, code: &str) -> anyhow::Result<&Language> {
        self.languages.get(code).context("the index lacks a locale")
    }

    /// There can be one at a time.
    pub fn writer(&self) -> anyhow::Result<IndexWriter> {
        let writer = self.index.writer_with_num_threads(1, WRITER_BYTES)?;
        // Every commit is a segment, and a search visits each. So they are merged soon, but only with others of
        // about their size.
        let mut merges = LogMergePolicy::default();
        merges.set_min_num_segments(4);
        merges.set_min_layer_size(200);
        merges.set_level_log_size(2.0);
        merges.set_del_docs_ratio_before_merge(0.3);
        writer.set_merge_policy(Box::new(merges));
        Ok(writer)
    }

    /// Replaces whatever is known of an article with its editions, by locale. It is seen after the next commit.
    /// Answers the bytes that now wait for the writer.
    pub fn replace(
        &self,
        writer: &IndexWriter,
        slug: &Slug,
        editions: Vec<(String, PublicEdition)>,
    ) -> anyhow::Result<usize> {
        let old = Term::from_field_text(self.slug, slug.as_str());
        let mut operations = vec![UserOperation::Delete(old)];
        let mut bytes = 0;
        for (code, edition) in editions {
            let language = self.language(&code)?;
            let Some(entry) = Entry::of(edition, &language.stemmer) else {
                continue;
            };
            bytes += entry.terms.text.len() + entry.text.text.len();
            let mut document = self.document(slug, &entry.record)?;
            let terms = |text: &str| TermLines::of(text, &language.stemmer).text;
            let tie = BuildHasherDefault::<DefaultHasher>::new().hash_one(slug.as_str());
            document.add_u64(self.tie, tie);
            document.add_text(language.locale.field(), &code);
            document.add_text(language.title, terms(entry.text.title()));
            document.add_text(language.headings, terms(&entry.text.headings()));
            document.add_text(language.text, &entry.terms.text);
            operations.push(UserOperation::Add(document));
            for passage in &entry.passages {
                operations.push(UserOperation::Add(self.document(slug, passage)?));
            }
        }
        writer.run(operations)?;
        Ok(bytes)
    }

    fn document(
        &self,
        slug: &Slug,
        stored: &impl serde::Serialize,
    ) -> anyhow::Result<TantivyDocument> {
        let mut document = TantivyDocument::new();
        document.add_text(self.slug, slug.as_str());
        document.add_bytes(self.stored, &serde_json::to_vec(stored)?);
        Ok(document)
    }

    /// `payload` is kept with it. Answers the index's size in bytes.
    pub fn commit(&self, writer: &mut IndexWriter, payload: &str) -> anyhow::Result<u64> {
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(payload);
        commit.commit()?;
        self.refresh()
    }

    /// Writes each segment that has deleted documents anew, without them, and removes the old files. Until then a
    /// deletion only hides its document. Everything must have been committed.
    pub fn expunge(&self, writer: IndexWriter) -> anyhow::Result<IndexWriter> {
        // A merge of the writer's own would keep the segments from this one.
        writer.set_merge_policy(Box::new(NoMergePolicy));
        writer.wait_merging_threads()?;
        let mut writer = self.writer()?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        let segments = self.index.searchable_segment_metas()?.into_iter();
        let with_deletions = segments.filter(|segment| segment.has_deletes());
        let ids = Vec::from_iter(with_deletions.map(|segment| segment.id()));
        for id in ids {
            writer.merge(&[id]).wait()?;
        }
        self.refresh()?;
        writer.garbage_collect_files().wait()?;
        writer.wait_merging_threads()?;
        self.writer()
    }

    /// Lets searches use what has been committed or merged. Answers the index's size in bytes.
    pub fn refresh(&self) -> anyhow::Result<u64> {
        self.reader.reload()?;
        Ok(self.searcher().space_usage()?.total().get_bytes())
    }

    /// Whether segments have been merged since the last refresh.
    pub fn has_merged(&self) -> anyhow::Result<bool> {
        let segments = self.index.searchable_segment_ids()?;
        Ok(segments.len() != self.searcher().segment_readers().len())
    }

    /// That of the last commit.
    pub fn payload(&self) -> anyhow::Result<Option<String>> {
        Ok(self.index.load_metas()?.payload)
    }

    pub fn searcher(&self) -> Searcher {
        self.reader.searcher()
    }

    pub fn record(&self, searcher: &Searcher, edition: DocAddress) -> anyhow::Result<Record> {
        Ok(self.read(searcher, edition)?.1)
    }

    pub fn passage(
        &self,
        searcher: &Searcher,
        edition: DocAddress,
        slug: &Slug,
        number: usize,
    ) -> anyhow::Result<Passage> {
        let doc_id = edition.doc_id + 1 + u32::try_from(number)?;
        let (owner, passage) = self.read(searcher, DocAddress { doc_id, ..edition })?;
        ensure!(
            owner == slug.as_str(),
            "a passage is not beside its edition"
        );
        Ok(passage)
    }

    /// The document's slug, and what it stores.
    fn read<T: DeserializeOwned>(
        &self,
        searcher: &Searcher,
        address: DocAddress,
    ) -> anyhow::Result<(String, T)> {
        let document: TantivyDocument = searcher.doc(address)?;
        let slug = document.get_first(self.slug).and_then(|it| it.as_str());
        let json = document.get_first(self.stored).and_then(|it| it.as_bytes());
        let (slug, json) = slug.zip(json).context("a document is incomplete")?;
        Ok((slug.into(), serde_json::from_slice(json)?))
    }
}
