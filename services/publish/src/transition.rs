//! Publish and unpublish: decide, render, commit, bump.

use diptych_article::{
    Article, Digest, Failure, Slug,
    transition::{Command, Commit, Decision, Event, Outcome, Stamp, already_live, decide, plan},
};
use tracing::Instrument;

use crate::Publisher;

impl Publisher {
    pub(crate) async fn load(&self, slug: &Slug) -> Result<Article, Failure> {
        self.articles.load(slug).await?.ok_or(Failure::NotFound("article"))
    }

    pub(crate) async fn transition(
        &self,
        slug: &Slug,
        command: Command,
        actor: &str,
    ) -> Result<Outcome, Failure> {
        // Only a save can make an unpublish miss more than once.
        const ATTEMPTS: usize = 8;
        for _ in 0..ATTEMPTS {
            let article = self.load(slug).await?;
            if let Decision::Replay(event) = decide(&article, command)? {
                return self.bump(event, true).await;
            }
            let next = match command {
                Command::Unpublish { .. } => None,
                Command::Publish { .. } => {
                    let snapshot =
                        self.review(&article.draft).await?.snapshot.map_err(Failure::DraftInvalid)?;
                    let digest = Digest::of(&snapshot.canonical_json().map_err(Failure::internal)?);
                    if let Some(event) = already_live(&article, &digest) {
                        return self.bump(event, false).await;
                    }
                    Some((snapshot, digest))
                }
            };
            let id = format!("{:032x}", rand::random::<u128>());
            let stamp = Stamp { id, at: jiff::Timestamp::now(), actor: actor.into() };
            if let Some(outcome) = self.commit(plan(&article, command, next, stamp)).await? {
                return Ok(outcome);
            }
            // The article moved. A twin of this request may have won, so decide again.
        }
        Err(Failure::Overloaded)
    }

    /// Runs in a task of its own, so that a caller who hangs up cannot part the commit from its bump.
    async fn commit(&self, commit: Commit) -> Result<Option<Outcome>, Failure> {
        let this = self.clone();
        let work = async move {
            if !this.articles.commit(&commit).await? {
                return Ok(None);
            }
            let Event { slug, kind, state_revision, actor, .. } = &commit.event;
            tracing::info!(%slug, ?kind, state_revision, actor, "committed");
            this.bump(&commit.event, false).await.map(Some)
        };
        self.commits.spawn(work.in_current_span()).await.map_err(Failure::internal)?
    }

    /// Fresh on return: success is answered only once the bump has been acknowledged.
    async fn bump(&self, event: &Event, replayed: bool) -> Result<Outcome, Failure> {
        let outcome = event.outcome(&self.site, replayed);
        match self.cache.bump(event).await {
            Ok(()) => Ok(outcome),
            Err(error) => {
                tracing::warn!(%error, slug = %event.slug, "the cache bump failed");
                Err(Failure::CacheInvalidationPending(Box::new(outcome)))
            }
        }
    }
}
