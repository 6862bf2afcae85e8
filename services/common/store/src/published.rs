//! What the reader asks of a store. No type here can hold a draft, or Markdown.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use diptych_article::{Body, Digest, Media, PublicId, Slug, Source, Topic};

use crate::Result;

/// No query's cost grows with the number of articles.
#[async_trait]
pub trait Published: Send + Sync {
    /// `None` if the article was never published, or is live without this locale.
    async fn edition(&self, slug: &Slug, locale: &str) -> Result<Option<PublicEdition>>;

    /// Newest first. `None` if `after` names an article that was never published.
    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>>;

    /// Topics from the slug `from` on, each named by its most recently published article.
    async fn topics(&self, locale: &str, from: &str, limit: usize) -> Result<Vec<Topic>>;

    /// Live articles, by public ID.
    async fn by_public_id(&self, ids: RangeInclusive<PublicId>, limit: usize) -> Result<Vec<Located>>;

    /// The live article with the lowest slug that claims this path, and the editions that do.
    async fn by_alias(&self, key: &str) -> Result<Option<Located>>;

    /// `None` unless some release has referred to the file.
    async fn released_media(&self, digest: &Digest) -> Result<Option<Media>>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct PublicEdition {
    pub state_revision: u32,
    /// `None` once withdrawn.
    pub live: Option<LiveEdition>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LiveEdition {
    pub topic: Topic,
    pub title: String,
    pub description: String,
    pub body: Body,
    pub sources: Vec<Source>,
    /// Every locale of the snapshot, sorted.
    pub locales: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ListQuery {
    pub locale: String,
    pub topic: Option<Slug>,
    pub after: Option<Slug>,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PublishedSummary {
    pub slug: Slug,
    pub topic: Topic,
    pub title: String,
    pub description: String,
    pub reading_minutes: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    pub slug: Slug,
    pub public_id: PublicId,
    /// Sorted.
    pub locales: Vec<String>,
}
