//! What an erasure would take, and who uses it.

use std::collections::BTreeSet;

use diptych_article::{
    Article, Digest, Failure, LaunchId, Media, Slug, Violation,
    erasure::{OfArticle, Target, with_same_text},
    launch::Status,
    limits,
    transition::{Event, Kind},
};
use diptych_store::{ArticleFilter, Holders, LaunchFilter};

use crate::Publisher;

/// The longest list of an answer, and the most snapshots that are opened for it.
const MAX_NAMED: usize = 200;
/// The newest of the erased snapshots that the draft is compared with.
const MAX_COMPARED: usize = 20;

pub struct OfText {
    pub target: OfArticle,
    pub releases: Vec<u32>,
    pub takes_draft: bool,
    pub earlier_drafts: usize,
    pub withdraws: bool,
    pub cancels_schedule: bool,
    pub launches: Vec<LaunchId>,
    pub uploads: Vec<Media>,
    pub shared_with: Vec<Slug>,
    pub children: Vec<Slug>,
}

pub struct OfUpload {
    pub media: Media,
    pub live: Vec<Slug>,
    pub drafts: Vec<Slug>,
}

/// Newest first, and each once.
fn snapshots(events: &[Event], limit: usize) -> Vec<Digest> {
    let mut seen = BTreeSet::new();
    let all = events.iter().filter_map(|event| event.snapshot.clone());
    all.filter(|digest| seen.insert(digest.clone()))
        .take(limit)
        .collect()
}

impl Publisher {
    /// The article, or what a deletion or an erasure has left of it.
    pub(crate) async fn remains_of(&self, slug: &Slug) -> Result<Article, Failure> {
        self.articles
            .load(slug)
            .await?
            .ok_or(Failure::NotFound("article"))
    }

    /// Every event that has been logged, newest first, as it is stored.
    pub(super) async fn logged_events(&self, slug: &Slug) -> Result<Vec<Event>, Failure> {
        const PAGE: usize = 500;
        let mut events: Vec<Event> = Vec::new();
        loop {
            let below = events.last().map_or(u32::MAX, |last| last.state_revision);
            let page = self.log.history(slug, below, PAGE).await?;
            let is_last = page.len() < PAGE;
            events.extend(page);
            if is_last {
                return Ok(events);
            }
        }
    }

    /// With every release that goes, newest first.
    async fn resolve(
        &self,
        asked: OfArticle,
        article: &Article,
    ) -> Result<(OfArticle, Vec<Event>), Failure> {
        asked.check(article)?;
        let mut events = self.logged_events(&article.slug).await?;
        let logged = events.first().map_or(0, |newest| newest.state_revision);
        let unlogged = article
            .outbox
            .iter()
            .filter(|event| event.state_revision > logged);
        events.extend(unlogged.cloned());
        events.sort_by_key(|event| std::cmp::Reverse(event.state_revision));
        if asked.is_whole() {
            events.retain(|event| event.kind != Kind::Unpublished && !event.erased);
            return Ok((asked, events));
        }
        let target = OfArticle {
            releases: with_same_text(&asked.releases, &events)?,
            ..asked
        };
        target.check(article)?;
        events.retain(|event| target.releases.contains(&event.state_revision));
        if self.is_in_draft(article, &events).await? {
            let why = "name the text that the draft still has; change the draft first, or erase the whole article";
            return Err(Violation::new("stateRevisions", "in_draft", why).into());
        }
        Ok((target, events))
    }

    async fn is_in_draft(&self, article: &Article, releases: &[Event]) -> Result<bool, Failure> {
        if releases
            .iter()
            .any(|event| event.published_revision == article.head.draft_revision)
        {
            return Ok(true);
        }
        // It may have been restored.
        for digest in snapshots(releases, MAX_COMPARED) {
            let (text, _) = self.archive.load(&digest).await?.into_parts();
            if text == article.draft {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Refuses what cannot be erased now. Chosen releases are joined by all others of the same text.
    pub(super) async fn whole_target(&self, asked: Target) -> Result<Target, Failure> {
        match asked {
            Target::Media(digest) => Ok(Target::Media(self.upload(&digest).await?.digest)),
            Target::Article(asked) => {
                let article = self.remains_of(&asked.slug).await?;
                let (target, _) = self.resolve(asked, &article).await?;
                Ok(Target::Article(target))
            }
        }
    }

    async fn upload(&self, digest: &Digest) -> Result<Media, Failure> {
        let found = self.articles.media(vec![digest.clone()]).await?.pop();
        found.ok_or(Failure::NotFound("media"))
    }

    pub(crate) async fn extent_of_text(
        &self,
        asked: OfArticle,
        article: &Article,
    ) -> Result<OfText, Failure> {
        let (target, events) = self.resolve(asked, article).await?;
        let slug = &article.slug;
        let takes_draft = target.is_whole() && article.exists();
        let mut drafts = self.drafts.revisions(article).await?;
        drafts.retain(|revision| revision.number < article.head.draft_revision);
        let snapshots = snapshots(&events, MAX_NAMED);

        let mut uploads = BTreeSet::new();
        for digest in &snapshots {
            uploads.extend(self.archive.load(digest).await?.media);
        }
        if takes_draft {
            uploads.extend(article.draft.mentioned_media());
            for revision in drafts.iter().take(MAX_NAMED) {
                let earlier = self.drafts.draft(article, revision.number).await?;
                uploads.extend(earlier.iter().flat_map(|draft| draft.mentioned_media()));
            }
        }
        let uploads = Vec::from_iter(uploads.into_iter().take(MAX_NAMED));

        let launches = self.launches.launches(LaunchFilter {
            status: Some(Status::Scheduled),
            member: Some(slug.clone()),
            below: None,
            limit: limits::SCHEDULED_LAUNCHES.maximum,
        });
        let launches = launches
            .await?
            .into_iter()
            .map(|launch| launch.id)
            .collect();
        let children = self
            .others
            .children_of(vec![slug.clone()], MAX_NAMED)
            .await?;
        let mut children = self.others.holders(Holders::Named(children)).await?;
        children.retain(|child| child.is_live);
        Ok(OfText {
            releases: events
                .iter()
                .rev()
                .map(|event| event.state_revision)
                .collect(),
            takes_draft,
            earlier_drafts: drafts.len(),
            withdraws: article.live.is_some() && target.takes_live(),
            cancels_schedule: article.schedules.pending.is_some(),
            launches,
            uploads: self.articles.media(uploads).await?,
            shared_with: self.erasures.sharing(snapshots, slug, MAX_NAMED).await?,
            children: children.into_iter().map(|child| child.slug).collect(),
            target,
        })
    }

    pub(crate) async fn extent_of_upload(&self, digest: &Digest) -> Result<OfUpload, Failure> {
        let media = self.upload(digest).await?;
        let drafts = self.articles.list(ArticleFilter {
            media: Some(digest.clone()),
            limit: MAX_NAMED,
            ..Default::default()
        });
        let drafts = drafts.await?.into_iter().map(|draft| draft.slug).collect();
        Ok(OfUpload {
            media,
            live: self.erasures.showing(digest, MAX_NAMED).await?,
            drafts,
        })
    }
}
