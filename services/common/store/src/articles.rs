//! What the draft and publish services ask of a store.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use diptych_article::{
    Article, Digest, Failure, Head, Media, Precondition, Slug, State, Topic, Violation,
    schedule::Schedule, transition::Commit,
};
use diptych_words::titles::{self, TitleQuery};
use jiff::Timestamp;

use crate::{Result, Written};

/// Every write is an atomic compare-and-swap. What to write has been decided by the caller.
#[async_trait]
pub trait Articles: Send + Sync {
    /// The article, or what is left of a deleted one.
    async fn load(&self, slug: &Slug) -> Result<Option<Article>>;

    /// A conflict if the slug or the public ID is taken.
    async fn create(&self, article: &Article) -> Result<Written>;

    /// Writes the draft, its revision, the annotations, `editing` and the schedules of `next`.
    async fn save(&self, expected: &Precondition, next: &Article) -> Result<Written>;

    /// Writes all of the next article but its draft, with the live snapshot, the placement and the event.
    async fn commit(&self, commit: &Commit) -> Result<Written>;

    /// Writes only the schedules of `next`.
    async fn set_schedules(&self, expected: &Precondition, next: &Article) -> Result<Written>;

    /// The articles whose schedule is set for `time` or earlier, earliest first.
    async fn due(&self, time: Timestamp, limit: usize) -> Result<Vec<Slug>>;

    /// The articles that match, in the order of their slugs.
    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>>;

    /// Records a file whose bytes have been stored. Does nothing if it is known.
    async fn add_media(&self, media: &Media) -> Result<()>;

    /// Those of these files that have been uploaded.
    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>>;
}

impl dyn Articles {
    pub async fn find(&self, slug: &Slug) -> std::result::Result<Article, Failure> {
        self.load(slug)
            .await?
            .filter(Article::exists)
            .ok_or(Failure::NotFound("article"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListFilter {
    /// The draft is not the published revision.
    Changed,
    Drifted,
    Scheduled,
}

impl ListFilter {
    pub fn parse(field: &str, text: &str) -> std::result::Result<Self, Violation> {
        match text {
            "changed" => Ok(Self::Changed),
            "drifted" => Ok(Self::Drifted),
            "scheduled" => Ok(Self::Scheduled),
            _ => Err(Violation::new(
                field,
                "malformed",
                "must be changed, drifted or scheduled",
            )),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ArticleFilter {
    pub only: Option<ListFilter>,
    pub title: TitleQuery,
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
    pub stale: BTreeSet<String>,
    pub schedule: Option<Schedule>,
}

impl ArticleFilter {
    /// Whether the article belongs in the list, on any of its pages.
    pub(crate) fn matches(&self, article: &ArticleSummary) -> bool {
        let is_of_the_kind = match self.only {
            Some(ListFilter::Changed) => article.head.has_unpublished_changes(),
            Some(ListFilter::Drifted) => !article.stale.is_empty(),
            Some(ListFilter::Scheduled) => article.schedule.is_some(),
            None => true,
        };
        let titles = article.titles.values().map(String::as_str);
        is_of_the_kind
            && self.state.is_none_or(|state| state == article.head.state)
            && self
                .topic
                .as_ref()
                .is_none_or(|topic| topic.as_str() == article.topic.slug)
            && self.title.matches(titles.chain([article.slug.as_str()]))
    }
}

/// What a search of the list looks an article up by.
pub(crate) fn title_keys<'a>(
    slug: &'a Slug,
    titles: impl Iterator<Item = &'a String>,
) -> BTreeSet<String> {
    titles::keys(titles.map(String::as_str).chain([slug.as_str()]))
}

pub(crate) fn title_keys_of(article: &Article) -> BTreeSet<String> {
    let editions = article.draft.editions.values();
    title_keys(&article.slug, editions.map(|edition| &edition.title))
}
