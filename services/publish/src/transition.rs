//! Every transition: decide, render, archive, commit, bump.

use std::time::Duration;

use diptych_article::{
    Actor, Article, Failure, IdempotencyKey, Slug, Snapshot, Violation, review,
    transition::{
        Candidate, Command, Commit, Decision, Event, Receipt, Stamp, Surroundings,
        TransitionResult, already_live, decide, plan,
    },
};
use diptych_runtime::telemetry;
use diptych_store::{Owner, Packed, StoreError};
use tracing::Instrument;

use crate::{Publisher, prospect::Prospect, surroundings::Survey};

/// A conditional write is tried this often. Only edits and rivals for an address can make it miss more than once.
pub const MAX_ATTEMPTS: usize = 8;

pub struct Attempt {
    pub slug: Slug,
    pub command: Command,
    pub key: Option<IdempotencyKey>,
    pub actor: Actor,
}

enum Committed {
    Yes(TransitionResult),
    /// The article had changed since it was read.
    Conflict,
}

/// Rivals for an address that tried again in step would void each other's claims for ever.
pub async fn make_way() {
    tokio::time::sleep(Duration::from_millis(rand::random_range(0..80))).await;
}

pub fn random_id() -> String {
    format!("{:032x}", rand::random::<u128>())
}

/// For an event of this moment.
pub fn stamp(actor: &Actor, key: Option<IdempotencyKey>) -> Stamp {
    Stamp {
        id: random_id(),
        at: jiff::Timestamp::now(),
        actor: actor.clone(),
        key,
        trace: telemetry::traceparent(),
    }
}

impl Publisher {
    pub(crate) async fn transition(&self, attempt: Attempt) -> Result<TransitionResult, Failure> {
        self.transition_with_warnings(attempt, &mut Vec::new())
            .await
    }

    /// Leaves in `warnings` what deserves a look in the text and the aliases that a publish has made live.
    pub(crate) async fn transition_with_warnings(
        &self,
        attempt: Attempt,
        warnings: &mut Vec<Violation>,
    ) -> Result<TransitionResult, Failure> {
        let Attempt {
            slug,
            command,
            key,
            actor,
        } = attempt;
        for _ in 0..MAX_ATTEMPTS {
            let (article, ()) =
                tokio::try_join!(self.articles.find(&slug), self.refuse_during_restore())?;
            let receipt = self.receipt(&article, key.as_ref()).await?;
            let unrecorded = key.as_ref().filter(|_| receipt.is_none());
            if let Decision::Replay(event) = decide(&article, command, receipt.as_ref())? {
                return self
                    .answer_without_commit(event, command, unrecorded, true)
                    .await;
            }
            review::check_command(&self.site, &article, command)?;
            let rendering = self.next(&article, command, warnings);
            let (next, unarchived) = match command {
                Command::Publish { .. } => self.groups.after(rendering).await?,
                _ => rendering.await?,
            };
            // Also if it is live already, which mends an archive that has lost it.
            let archiving = self.keep_in_archive(&article, unarchived);
            // A rollback and a schedule always commit, since that is what takes a schedule away.
            if matches!(command, Command::Publish { .. } | Command::Rerender { .. })
                && let Some(event) = next.as_ref().and_then(|next| already_live(&article, next))
            {
                archiving.await?;
                return self
                    .answer_without_commit(event, command, unrecorded, false)
                    .await;
            }

            let snapshot = next.as_ref().map(|next| &next.snapshot);
            let alone = Prospect::default();
            // The survey's reads run while the archive waits for the disk.
            let surveying = self.survey(&article, snapshot, Some(command), &alone);
            let ((), survey) = tokio::try_join!(archiving, surveying)?;
            let Some(surroundings) = self
                .take_place(&article, snapshot, &survey, warnings)
                .await?
            else {
                make_way().await;
                continue;
            };
            let stamp = stamp(&actor, key.clone());
            let commit = plan(&article, command, next, stamp, &surroundings);
            if let Committed::Yes(result) = self.commit(commit, survey).await? {
                return Ok(result);
            }
            if !surroundings.granted.is_empty() {
                make_way().await;
            }
            // The article moved. A twin of this request may have won, so decide again.
        }
        Err(Failure::Overloaded)
    }

    async fn keep_in_archive(&self, article: &Article, new: Option<Packed>) -> Result<(), Failure> {
        if let Some(packed) = new {
            self.archive.keep(packed, Some(Owner::of(article))).await?;
        }
        Ok(())
    }

    /// `None` if it has lost a race for an address.
    async fn take_place(
        &self,
        article: &Article,
        snapshot: Option<&Snapshot>,
        survey: &Survey,
        warnings: &mut Vec<Violation>,
    ) -> Result<Option<Surroundings>, Failure> {
        let violations = survey.violations(article);
        if !violations.is_empty() {
            return Err(Failure::DraftInvalid(violations));
        }
        let outdated = self.outdated(article, survey, snapshot.is_none()).await?;
        let applicants = Vec::from_iter(snapshot.map(|snapshot| self.applicant(article, snapshot)));
        let Some(mut claimed) = self
            .claim_addresses(&applicants, &Prospect::default())
            .await?
        else {
            return Ok(None);
        };
        let mut verdict = claimed.verdicts.pop().unwrap_or_default();
        if !verdict.violations.is_empty() {
            return Err(Failure::DraftInvalid(verdict.violations));
        }
        warnings.append(&mut verdict.warnings);
        Ok(Some(self.surroundings(outdated, &verdict)))
    }

    pub(crate) async fn refuse_during_restore(&self) -> Result<(), Failure> {
        if self.restore_lock.is_held().await? {
            tracing::warn!(
                "nothing is published until `diptych restore` has finished with this store"
            );
            return Err(Failure::StoreUnavailable);
        }
        Ok(())
    }

    /// What the command makes live, and its archive form if it is new.
    pub(crate) async fn next(
        &self,
        article: &Article,
        command: Command,
        warnings: &mut Vec<Violation>,
    ) -> Result<(Option<Candidate>, Option<Packed>), Failure> {
        let (candidate, packed) = match command {
            Command::Unpublish { .. } | Command::Erase { .. } => return Ok((None, None)),
            Command::Publish { .. } => {
                let (candidate, packed, of_text) = self.candidate(article).await?;
                *warnings = of_text;
                (candidate, Some(packed))
            }
            Command::Rerender { .. } => {
                self.schema.require_format_2().await?;
                let live = self
                    .released(article.last.as_ref().ok_or(Failure::NotPublished)?)
                    .await?;
                let (candidate, packed) = self.render_again(article, live).await?;
                (candidate, Some(packed))
            }
            Command::Rollback {
                to_state_revision, ..
            } => {
                let event = self.release(article, to_state_revision).await?;
                self.up_to_date(article, self.released(&event).await?)
                    .await?
            }
            Command::Scheduled { schedule, .. } => {
                let pending = article
                    .schedules
                    .pending
                    .as_ref()
                    .filter(|pending| pending.id == schedule);
                let pending = pending.ok_or(Failure::NotFound("schedule"))?;
                let pinned = Candidate {
                    snapshot: self.archive.load(&pending.snapshot).await?,
                    digest: pending.snapshot.clone(),
                    renderer: pending.renderer,
                    revision: pending.request.draft_revision,
                };
                self.up_to_date(article, pinned).await?
            }
        };
        Ok((Some(candidate), packed))
    }

    /// What this event made live, from the archive.
    pub(crate) async fn released(&self, event: &Event) -> Result<Candidate, Failure> {
        let no_text = || match event.erased {
            true => Violation::new("toStateRevision", "erased", "has been erased"),
            false => Violation::new(
                "toStateRevision",
                "withdrawal",
                "is a withdrawal; unpublish instead",
            ),
        };
        let digest = event.snapshot.clone().ok_or_else(no_text)?;
        Ok(Candidate {
            snapshot: self.archive.load(&digest).await?,
            digest,
            renderer: event.renderer,
            revision: event.published_revision,
        })
    }

    /// The article has been read first. The other order would miss an event that is being relayed.
    async fn receipt(
        &self,
        article: &Article,
        key: Option<&IdempotencyKey>,
    ) -> Result<Option<Receipt>, Failure> {
        // Every receipt names an event.
        if article.head.state_revision == 0 {
            return Ok(None);
        }
        let Some(key) = key else {
            return Ok(None);
        };
        let mut unlogged = article.outbox.iter().chain(&article.last);
        let receipt = match unlogged.find(|event| event.key.as_ref() == Some(key)) {
            Some(event) => Some(event.clone().into()),
            None => self.log.receipt(&article.slug, key).await?,
        };
        Ok(receipt.map(|Receipt { command, event }| Receipt {
            command,
            event: article.editing.erased.scrub(event),
        }))
    }

    /// Answers with a transition that stands. It still bumps: the request may be someone's way of
    /// repairing a bump that failed.
    async fn answer_without_commit(
        &self,
        event: &Event,
        command: Command,
        new_key: Option<&IdempotencyKey>,
        replayed: bool,
    ) -> Result<TransitionResult, Failure> {
        if let Some(key) = new_key {
            self.log
                .add_receipt(
                    key,
                    &Receipt {
                        command,
                        event: event.clone(),
                    },
                )
                .await
                .map_err(StoreError::into_unavailable)?;
        }
        self.bump(event, replayed).await
    }

    /// Runs in a task of its own, so that a caller who hangs up cannot part the commit from its bump.
    async fn commit(&self, commit: Commit, survey: Survey) -> Result<Committed, Failure> {
        let this = self.clone();
        let work = async move {
            if !this.articles.commit(&commit).await?.is_applied() {
                return Ok(Committed::Conflict);
            }
            let Event {
                slug,
                kind,
                state_revision,
                actor,
                ..
            } = &commit.event;
            tracing::info!(%slug, ?kind, state_revision, actor = actor.name, "committed");
            let result = this.bump(&commit.event, false).await;
            this.look_again(&[survey], &[commit.event]).await;
            this.outbox.wake();
            result.map(Committed::Yes)
        };
        self.commits
            .spawn(work.in_current_span())
            .await
            .map_err(Failure::internal)?
    }

    /// Fresh on return: success is answered only once the bump has been acknowledged.
    async fn bump(&self, event: &Event, replayed: bool) -> Result<TransitionResult, Failure> {
        let result = event.result(&self.site, replayed);
        match self.cache.bump(event).await {
            Ok(()) => Ok(result),
            Err(error) => {
                tracing::warn!(%error, slug = %event.slug, "the cache bump failed");
                Err(Failure::CacheInvalidationPending(Box::new(result)))
            }
        }
    }
}
