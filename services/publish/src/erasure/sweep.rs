//! Removes from the store all that an erasure has made unreachable. The article itself says what that is.

use diptych_article::{Article, Failure, Slug, erasure::Target, launch::Status};
use diptych_store::{BlobKey, LaunchFilter, Owner};

use crate::{Publisher, launch::report_blocked, together};

/// Each moves the events of some articles, so this outlasts the backlog of many launches.
const MAX_RELAYS: usize = 200;
const LAUNCHES_A_PAGE: usize = 50;

impl Publisher {
    pub(super) async fn sweep(&self, target: &Target) -> Result<(), Failure> {
        match target {
            Target::Media(digest) => {
                self.erasures.drop_media(digest).await?;
                Ok(self.archive.blobs.delete(BlobKey::Media(digest)).await?)
            }
            Target::Article(target) => {
                let article = self.relayed(&target.slug).await?;
                // What points to a snapshot goes before the snapshot does.
                self.sweep_launches(&article, None).await?;
                self.sweep_launches(&article, Some(Status::Preview)).await?;
                self.erasures.widen_fence().await?;
                self.sweep_log(&article).await?;
                self.erasures.drop_receipts_of(&article.slug).await?;
                self.drafts.erase(&article).await?;
                Ok(self.archive.erase(&Owner::of(&article)).await?)
            }
        }
    }

    /// The article, once its outbox holds nothing that has been erased.
    async fn relayed(&self, slug: &Slug) -> Result<Article, Failure> {
        for _ in 0..MAX_RELAYS {
            let article = self.remains_of(slug).await?;
            let erased = &article.editing.erased;
            if article
                .outbox
                .iter()
                .all(|event| erased.scrub(event.clone()) == *event)
            {
                return Ok(article);
            }
            self.log.relay().await?;
        }
        Err(Failure::Overloaded)
    }

    async fn sweep_launches(
        &self,
        article: &Article,
        status: Option<Status>,
    ) -> Result<(), Failure> {
        let mut filter = LaunchFilter {
            status,
            member: Some(article.slug.clone()),
            below: None,
            limit: LAUNCHES_A_PAGE,
        };
        loop {
            let page = self.launches.launches(filter.clone()).await?;
            for launch in &page {
                let Some(next) = launch.after_erasure(article) else {
                    continue;
                };
                if !self.launches.put_launch(&next).await?.is_applied() {
                    return Err(Failure::Overloaded);
                }
                if next.status != launch.status {
                    report_blocked(&next);
                }
            }
            if page.len() < LAUNCHES_A_PAGE {
                return Ok(());
            }
            filter.below = page.last().map(|last| last.sort_key());
        }
    }

    async fn sweep_log(&self, article: &Article) -> Result<(), Failure> {
        let mut snapshots = Vec::new();
        let mut scrubbed = Vec::new();
        for event in self.logged_events(&article.slug).await? {
            let without_text = article.editing.erased.scrub(event.clone());
            if without_text != event {
                snapshots.extend(event.snapshot);
                scrubbed.push(without_text);
            }
        }
        // First, since nothing else will lead to them afterwards.
        let marks = snapshots
            .iter()
            .map(|snapshot| self.archive.mark_for_erasure(snapshot));
        together::all(marks.collect()).await?;
        Ok(self.erasures.replace_events(scrubbed).await?)
    }
}
