//! What the reader asks of a store. No type here can hold a draft, or Markdown.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use async_trait::async_trait;
use diptych_article::{
    Body, Digest, Media, Naming, Paths, PublicId, ReleasedDetails, Slug, Source, Term, TermKind,
    Topic,
    address::Holder,
    launch::LastLaunch,
    path,
    tree::{Lineage, Link, Navigation, Node},
};
use serde::{Deserialize, Serialize};

use crate::{Entry, Log, Result};

/// Every answer but that of `changes` is at least as new as any commit that was acknowledged before the call.
/// No query's cost grows with the number of articles.
#[async_trait]
pub trait Published: Send + Sync {
    /// Tells this store from one that a backup of it was restored into. Empty if it has no ID yet.
    async fn store_id(&self) -> Result<String>;

    /// The shared fence. `None` while its ID is `known`.
    async fn last_launch(&self, known: String) -> Result<Option<LastLaunch>>;

    /// These articles in one locale, in any order, without any that was never published or is live
    /// without that locale.
    async fn editions(&self, slugs: Vec<Slug>, locale: &str) -> Result<Vec<PublicEdition>>;

    /// The state revision of each of these articles that is live. It reads none of their text.
    async fn live_revisions(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, u32>>;

    /// The articles of the log's entries from this position on. With none, that of its last entry.
    async fn changes(&self, from: Option<u64>, limit: usize) -> Result<Vec<Changed>>;

    /// The listed articles, newest first. `None` if `after` names an article that was never published.
    async fn list(&self, query: ListQuery) -> Result<Option<Vec<PublishedSummary>>>;

    /// The articles that `list` passes over to get past `after`, last first.
    async fn passed_over(&self, query: ListQuery) -> Result<Vec<Slug>>;

    /// The topics or tags that have a listed article, from the slug `from` on.
    async fn terms(
        &self,
        kind: TermKind,
        locale: &str,
        from: &str,
        limit: usize,
    ) -> Result<Vec<Slug>>;

    /// For each term and locale, what its most recently published articles call it, newest first. An unlisted
    /// one has no say.
    async fn namings(&self, terms: Vec<(Term, String)>, limit: usize) -> Result<Vec<Vec<Naming>>>;

    /// Whether the locale has a live edition.
    async fn has_editions(&self, locale: &str) -> Result<bool>;

    /// Every locale that has one. It reads whole articles, so it is not for requests.
    async fn locales(&self) -> Result<BTreeSet<String>>;

    async fn navigation(
        &self,
        slug: &Slug,
        locale: &str,
        children_after: Option<Slug>,
    ) -> Result<Option<Navigation>>;

    /// The children of any of these, live or not, in any order.
    async fn children_of(&self, parents: Vec<Slug>, limit: usize) -> Result<Vec<Slug>>;

    /// Articles that have ever been published, in any order.
    async fn nodes(&self, which: NodeSet, locale: &str, limit: usize) -> Result<Vec<Node>>;

    /// The live pages of a locale that are not unlisted, in any order.
    async fn pages(&self, locale: &str, limit: usize) -> Result<Vec<Slug>>;

    /// Its nodes have no links.
    async fn lineage(&self, slug: &Slug) -> Result<Lineage>;

    /// Live articles, by public ID.
    async fn by_public_id(
        &self,
        ids: RangeInclusive<PublicId>,
        limit: usize,
    ) -> Result<Vec<Located>>;

    /// Articles that have ever been published, in any order.
    async fn holders(&self, which: Holders) -> Result<Vec<Holder>>;

    /// `None` unless some release has referred to the file.
    async fn released_media(&self, digest: &Digest) -> Result<Option<Media>>;
}

#[derive(Clone, Debug)]
pub enum Holders {
    /// Those that record any of these decoded paths.
    OfPaths(Vec<String>),
    Named(Vec<Slug>),
    WithPublicId(PublicId),
}

#[derive(Clone, Debug)]
pub enum NodeSet {
    Named(Vec<Slug>),
    ChildrenOf(Vec<Slug>),
    WithAParent,
}

/// Each address has one holder or a few. Only a mistake gives a thousand articles the same alias.
pub const MAX_HOLDERS: usize = 2000;

/// The keys under which format 1 may have indexed an alias that equals one of these paths.
pub(crate) fn format_1_keys(paths: &[String]) -> BTreeSet<String> {
    let spellings = |path: &String| {
        let normalised = path::normalise(path);
        [
            path::format_1_key(path).into(),
            format!("{normalised}.html"),
            normalised,
        ]
    };
    paths.iter().flat_map(spellings).collect()
}

/// What a tree shows of a live edition. `None` if it is unlisted.
pub(crate) fn link(
    slug: &Slug,
    locale: &str,
    title: String,
    description: String,
    details: &ReleasedDetails,
) -> Option<Link> {
    let nav_title = details
        .editions
        .get(locale)
        .map(|edition| edition.nav_title.trim())
        .filter(|text| !text.is_empty());
    (!details.article.unlisted).then(|| Link {
        slug: slug.clone(),
        nav_title: nav_title.unwrap_or(&title).into(),
        title,
        description,
        path: details.paths().of(locale, slug),
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changed {
    pub position: u64,
    /// Tells this entry from another at the same position in a restored store.
    pub event_id: String,
    pub slug: Slug,
    #[serde(default)]
    pub is_an_erasure: bool,
}

/// When an article was published and revised, as [`diptych_article::date::sortable`] writes times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dates {
    pub published: String,
    pub updated: String,
}

impl Dates {
    pub(crate) fn new(sort_key: &str, updated: String) -> Self {
        Self {
            published: sort_key.split(' ').next().unwrap_or_default().into(),
            updated,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PublicEdition {
    pub slug: Slug,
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
    pub dates: Dates,
    /// Every locale of the snapshot, sorted.
    pub locales: Vec<String>,
    pub details: ReleasedDetails,
}

#[derive(Clone, Debug)]
pub struct ListQuery {
    pub locale: String,
    pub term: Option<Term>,
    pub after: Option<Slug>,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishedSummary {
    pub slug: Slug,
    pub topic: Topic,
    pub title: String,
    pub description: String,
    pub reading_minutes: u32,
    pub dates: Dates,
    pub details: ReleasedDetails,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    pub slug: Slug,
    pub public_id: PublicId,
    pub updated: String,
    /// Sorted.
    pub locales: Vec<String>,
    pub paths: Paths,
    pub is_unlisted: bool,
}

/// [`Published::changes`], for a store that is also its own log.
pub(crate) async fn changes(
    log: &impl Log,
    from: Option<u64>,
    limit: usize,
) -> Result<Vec<Changed>> {
    let from = if let Some(from) = from {
        from
    } else {
        log.head().await?
    };
    let changed = |Entry {
                       position, event, ..
                   }| Changed {
        position,
        is_an_erasure: event.is_an_erasure(),
        event_id: event.id,
        slug: event.slug,
    };
    Ok(log
        .entries(from.saturating_sub(1), limit)
        .await?
        .into_iter()
        .map(changed)
        .collect())
}

/// The article has no pages, and is left out of every answer.
pub(crate) fn report_lost_snapshot(slug: &Slug) {
    tracing::error!(%slug, "the article is published, but its snapshot was missing from a restored backup; publish it again");
}
