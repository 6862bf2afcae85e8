//! What the draft and publish services ask of a store.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use diptych_article::{
    Article, Digest, Failure, Head, Media, PublicId, Site, Slug, State, Topic, Violation,
    save::{self, Save},
    schedule::{Schedule, Schedules},
    transition::Commit,
};
use jiff::Timestamp;

use crate::Result;

/// Every write is conditional and atomic. One that reports no match changed nothing.
#[async_trait]
pub trait Articles: Send + Sync {
    /// Also what is left of a deleted article.
    async fn load(&self, slug: &Slug) -> Result<Option<Article>>;

    /// False if the slug or the public ID is taken.
    async fn create(&self, article: &Article) -> Result<bool>;

    /// Writes the draft, its revision, the annotations and `editing`, and answers the new head. `None` unless
    /// the draft is at the expected revision. A deletion also needs there to have been no transition
    /// and no new schedule, and drops the pending one.
    async fn save(&self, expected_draft_revision: u32, next: &Article) -> Result<Option<Head>>;

    /// False unless all three revisions are as expected, and any schedule that it fires is pending.
    /// It drops the pending schedule.
    async fn commit(&self, commit: &Commit) -> Result<bool>;

    /// False unless the head is as expected, and the stored version is the one below.
    async fn set_schedules(
        &self,
        slug: &Slug,
        expected: Head,
        schedules: &Schedules,
    ) -> Result<bool>;

    /// The articles whose schedule is set for `time` or earlier, earliest first.
    async fn due(&self, time: Timestamp, limit: usize) -> Result<Vec<Slug>>;

    /// By slug.
    async fn list(&self, filter: ArticleFilter) -> Result<Vec<ArticleSummary>>;

    /// Records a file whose bytes have been stored. Does nothing if it is known.
    async fn add_media(&self, media: &Media) -> Result<()>;

    /// Those of these files that have been uploaded.
    async fn media(&self, digests: Vec<Digest>) -> Result<Vec<Media>>;

    /// The locales of each of these articles that is live.
    async fn live_locales(&self, slugs: Vec<Slug>) -> Result<BTreeMap<Slug, Vec<String>>>;
}

impl dyn Articles {
    pub async fn find(&self, slug: &Slug) -> std::result::Result<Article, Failure> {
        self.load(slug)
            .await?
            .filter(Article::exists)
            .ok_or(Failure::NotFound("article"))
    }

    /// The write is conditional, so whoever loses a race decides again on what won.
    pub async fn change(
        &self,
        slug: &Slug,
        save: &Save,
        site: &Site,
    ) -> std::result::Result<Article, Failure> {
        // A turn is lost only to another save that went through, such as one of another edition.
        const MAX_ATTEMPTS: usize = 16;
        save.change.validate(site)?;
        for _ in 0..MAX_ATTEMPTS {
            let blank = || Article::blank(slug.clone(), PublicId::from_number(rand::random()));
            let current = self.load(slug).await?.unwrap_or_else(blank);
            let Some(next) = save::apply(&current, save, site)? else {
                return Ok(current);
            };
            let written = match current.head.draft_revision {
                0 => self.create(&next).await?.then_some(next.head),
                revision => self.save(revision, &next).await?,
            };
            if let Some(head) = written {
                return Ok(Article { head, ..next });
            }
        }
        Err(Failure::Overloaded)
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
    /// Title terms that must all be there. The first is looked up in an index.
    pub terms: Vec<String>,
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
