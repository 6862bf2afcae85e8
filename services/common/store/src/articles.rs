//! What the draft and publish services ask of a store.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{Article, Digest, Head, Media, Slug, State, Topic, save::Save, transition::Commit};

use crate::Result;

/// Every write is conditional and atomic. One that reports no match changed nothing.
#[async_trait]
pub trait Articles: Send + Sync {
    async fn load(&self, slug: &Slug) -> Result<Option<Article>>;

    /// False if the slug or the public ID is taken.
    async fn create(&self, article: &Article) -> Result<bool>;

    /// The new head, or `None` unless the draft is at the expected revision.
    async fn save(&self, slug: &Slug, save: &Save) -> Result<Option<Head>>;

    /// False unless all three revisions are as expected.
    async fn commit(&self, commit: &Commit) -> Result<bool>;

    /// By slug.
    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>>;

    /// Records a file whose bytes have been stored. Does nothing if it is known.
    async fn add_media(&self, media: &Media) -> Result<()>;

    /// Those of these files that have been uploaded.
    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>>;

    /// The locales of each of these articles that is live.
    async fn live_locales(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, Vec<String>>>;
}

#[derive(Clone, Debug, Default)]
pub struct ArticleFilter {
    pub state: Option<State>,
    /// The draft's topic.
    pub topic: Option<Slug>,
    pub after: Option<Slug>,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArticleSummary {
    pub slug: Slug,
    pub head: Head,
    pub topic: Topic,
    pub titles: BTreeMap<String, String>,
}
