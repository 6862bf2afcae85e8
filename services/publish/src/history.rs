//! An article's releases: those in the log, and any that are still on their way there.

use diptych_article::{
    Article, Draft, Failure, Slug, Snapshot, Violation,
    save::{Change, Save},
    transition::Event,
};
use diptych_draft::{Manner, Saver};

use crate::Publisher;

impl Publisher {
    /// Below a state revision, newest first. The article has been read before the log, so an event that is
    /// being relayed is seen twice rather than not at all.
    pub(crate) async fn history(
        &self,
        article: &Article,
        below: u32,
        limit: usize,
    ) -> Result<Vec<Event>, Failure> {
        let mut events = self.log.history(&article.slug, below, limit).await?;
        events.extend(
            article
                .outbox
                .iter()
                .filter(|event| event.state_revision < below)
                .cloned(),
        );
        events.sort_by_key(|event| std::cmp::Reverse(event.state_revision));
        events.dedup_by_key(|event| event.state_revision);
        events.truncate(limit);
        // An erasure may not have reached the log yet.
        let erased = &article.editing.erased;
        Ok(events
            .into_iter()
            .map(|event| erased.scrub(event))
            .collect())
    }

    pub(crate) async fn release(
        &self,
        article: &Article,
        state_revision: u32,
    ) -> Result<Event, Failure> {
        let found = self
            .history(article, state_revision.saturating_add(1), 1)
            .await?
            .pop();
        found
            .filter(|event| event.state_revision == state_revision)
            .ok_or(Failure::NotFound("release"))
    }

    /// `None` for a withdrawal, and once it has been erased.
    pub(crate) async fn snapshot(&self, event: &Event) -> Result<Option<Snapshot>, Failure> {
        let Some(digest) = &event.snapshot else {
            return Ok(None);
        };
        Ok(Some(self.archive.load(digest).await?))
    }

    /// What was live at a state revision, if anything.
    pub(crate) async fn text_at(
        &self,
        article: &Article,
        state_revision: u32,
    ) -> Result<Option<Draft>, Failure> {
        if state_revision == 0 {
            return Ok(None);
        }
        let release = self.release(article, state_revision).await?;
        if release.erased {
            return Err(Violation::new("stateRevision", "erased", "has been erased").into());
        }
        let snapshot = self.snapshot(&release).await?;
        Ok(snapshot.map(|snapshot| snapshot.into_parts().0))
    }

    pub(crate) async fn restore(
        &self,
        slug: &Slug,
        state_revision: u32,
        expected_draft_revision: u32,
        manner: Manner,
    ) -> Result<Article, Failure> {
        let text = self
            .text_at(&self.articles.find(slug).await?, state_revision)
            .await?;
        let mut draft =
            text.ok_or_else(|| Violation::new("stateRevision", "withdrawal", "has no text"))?;
        draft.keep_locales_of(&self.site);
        let save = Save {
            expected_draft_revision,
            change: Change::Released(draft),
            omitted: Default::default(),
        };
        let saver = Saver {
            site: self.site.clone(),
            articles: self.articles.clone(),
            history: self.drafts.clone(),
        };
        saver.save(slug, save, manner).await
    }

    /// One side of a comparison: a draft revision, or else a release, or else `None`.
    pub(crate) async fn side(
        &self,
        article: &Article,
        draft_revision: Option<u32>,
        state_revision: Option<u32>,
    ) -> Result<Option<Draft>, Failure> {
        match (draft_revision, state_revision) {
            (Some(_), Some(_)) => {
                let why = "is either a release or a draft revision";
                Err(Violation::new("side", "mismatch", why).into())
            }
            (Some(number), None) => {
                let kept = self.drafts.draft(article, number).await?;
                kept.map(Some).ok_or(Failure::NotFound("draft revision"))
            }
            (None, Some(release)) => Ok(Some(
                self.text_at(article, release).await?.unwrap_or_default(),
            )),
            (None, None) => Ok(None),
        }
    }
}
