//! What the draft and publish services ask of a store.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use diptych_article::{
    Article, Digest, Draft, DraftPlace, Failure, Head, Media, Precondition, Slug, State, Topic,
    Violation, review, schedule::Schedule, transition::Commit,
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

    /// Records a file whose bytes have been stored. One that is known keeps its record, unless that has no name.
    async fn add_media(&self, media: &Media) -> Result<()>;

    /// Those of these files that have been uploaded.
    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>>;

    /// The uploads whose sort keys are below this one, newest first.
    async fn newest_media(&self, below: Option<String>, limit: usize) -> Result<Vec<Media>>;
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
    /// Pages, and articles that have a parent.
    Pages,
    /// The draft waits for a reviewer. It goes with no other filter.
    Submitted,
}

impl ListFilter {
    pub fn parse(field: &str, text: &str) -> std::result::Result<Self, Violation> {
        match text {
            "changed" => Ok(Self::Changed),
            "drifted" => Ok(Self::Drifted),
            "scheduled" => Ok(Self::Scheduled),
            "pages" => Ok(Self::Pages),
            _ => Err(Violation::new(
                field,
                "malformed",
                "must be changed, drifted, scheduled or pages",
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
    /// An upload that the draft refers to.
    pub media: Option<Digest>,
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
    pub open_changes: BTreeMap<String, u32>,
    pub place: Option<DraftPlace>,
    pub schedule: Option<Schedule>,
}

impl ArticleFilter {
    /// The keys that every match has, with the one that is likely to be rarest first.
    pub(crate) fn keys(&self) -> Vec<String> {
        let pages = (self.only == Some(ListFilter::Pages)).then(|| PAGE_KEY.into());
        let media = self.media.iter().map(media_key);
        let submitted = (self.only == Some(ListFilter::Submitted)).then(|| SUBMITTED_KEY.into());
        media
            .chain(self.title.keys())
            .chain(pages)
            .chain(submitted)
            .collect()
    }

    /// Whether an article that has the first of the keys belongs in the list, on any of its pages.
    pub(crate) fn matches(&self, article: &ArticleSummary) -> bool {
        let is_of_the_kind = match self.only {
            Some(ListFilter::Changed) => article.head.has_unpublished_changes(),
            Some(ListFilter::Drifted) => !article.stale.is_empty(),
            Some(ListFilter::Scheduled) => article.schedule.is_some(),
            Some(ListFilter::Pages) => article.place.is_some(),
            Some(ListFilter::Submitted) | None => true,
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

/// No key of a title has a space.
const PAGE_KEY: &str = "a page";
const SUBMITTED_KEY: &str = "in review";

fn media_key(digest: &Digest) -> String {
    format!("media {:.24}", digest.as_str())
}

/// What the list's filters look an article up by: the words of its titles, its uploads, and whether it is in a tree.
pub(crate) fn list_keys(slug: &Slug, draft: &Draft) -> BTreeSet<String> {
    /// Bounds what the keys add to a document.
    const MAX_MEDIA: usize = 2000;
    let titles = draft
        .editions
        .values()
        .map(|edition| edition.title.as_str());
    let mut keys = titles::keys(titles.chain([slug.as_str()]));
    keys.extend(
        draft
            .mentioned_media()
            .iter()
            .take(MAX_MEDIA)
            .map(media_key),
    );
    keys.extend(DraftPlace::of(draft).map(|_| PAGE_KEY.into()));
    keys
}

/// The same, and whether it waits for a reviewer.
pub(crate) fn keys_of(article: &Article) -> BTreeSet<String> {
    let mut keys = list_keys(&article.slug, &article.draft);
    if review::status(article) == Some(review::Status::Waiting) {
        keys.insert(SUBMITTED_KEY.into());
    }
    keys
}
