//! Making and cancelling schedules.

use diptych_article::{
    Actor, Failure, Slug,
    audit::{AuditEntry, action},
    review,
    schedule::{Decision, Schedule, ScheduleRequest, ScheduledText, decide},
};
use diptych_store::{Owner, StoreError};
use jiff::Timestamp;

use crate::{Publisher, transition::MAX_ATTEMPTS};

pub struct Scheduled {
    pub schedule: Schedule,
    pub replayed: bool,
    pub pending: bool,
}

pub struct Cancellation {
    pub was_pending: bool,
    pub state_revision: u32,
}

impl Publisher {
    pub(crate) async fn set_schedule(
        &self,
        slug: &Slug,
        request: ScheduleRequest,
        expected_version: Option<u32>,
        text: ScheduledText,
        actor: Actor,
    ) -> Result<Scheduled, Failure> {
        let arrived = Timestamp::now();
        for _ in 0..MAX_ATTEMPTS {
            let mut article = self.articles.find(slug).await?;
            // The article is read first. The other order would miss a key that is being moved to a receipt.
            let receipt = match &request.key {
                Some(key) => self.log.schedule_receipt(slug, key).await?,
                None => None,
            };
            if let Decision::Replay(made) = decide(
                &article,
                &request,
                expected_version,
                text,
                receipt.as_ref(),
                arrived,
            )? {
                let pending = article
                    .schedules
                    .pending
                    .as_ref()
                    .is_some_and(|pending| pending.id == made.id);
                return Ok(Scheduled {
                    schedule: made.clone(),
                    replayed: true,
                    pending,
                });
            }
            review::check_revision(&self.site, &article, request.draft_revision)?;
            let (snapshot, renderer) = match &article.schedules.pending {
                Some(pending) if text == ScheduledText::Pending => {
                    (pending.snapshot.clone(), pending.renderer)
                }
                _ => {
                    let (candidate, packed, _) = self.candidate(&article).await?;
                    self.check_place(&article, &candidate.snapshot).await?;
                    self.archive.keep(packed, Some(Owner::of(&article))).await?;
                    (candidate.digest, candidate.renderer)
                }
            };
            if let Some(old) = article.schedules.next_forgotten()
                && let Some(key) = &old.request.key
            {
                let added = self.log.add_schedule_receipt(slug, key, old).await;
                added.map_err(StoreError::into_unavailable)?;
            }
            let expected = article.precondition();
            article.schedules =
                article
                    .schedules
                    .with(request.clone(), snapshot, renderer, actor.clone());
            let entry = AuditEntry::new(action::SCHEDULED, &actor, Timestamp::now());
            article.unaudited = Some(entry.about(&article.slug, request.draft_revision));
            let written = self.articles.set_schedules(&expected, &article).await?;
            if let Some(schedule) = article.schedules.pending.filter(|_| written.is_applied()) {
                return Ok(Scheduled {
                    schedule,
                    replayed: false,
                    pending: true,
                });
            }
        }
        Err(Failure::Overloaded)
    }

    pub(crate) async fn cancel(
        &self,
        slug: &Slug,
        id: Option<u32>,
        expected_version: Option<u32>,
        actor: &Actor,
    ) -> Result<Cancellation, Failure> {
        for _ in 0..MAX_ATTEMPTS {
            let mut article = self.articles.find(slug).await?;
            let state_revision = article.head.state_revision;
            let Some(schedules) = article.schedules.without(id) else {
                return Ok(Cancellation {
                    was_pending: false,
                    state_revision,
                });
            };
            article.schedules.check_version(expected_version)?;
            let expected = article.precondition();
            let entry = AuditEntry::new(action::UNSCHEDULED, actor, Timestamp::now());
            let pending = article.schedules.pending.as_ref();
            article.unaudited =
                pending.map(|pending| entry.about(&article.slug, pending.request.draft_revision));
            article.schedules = schedules;
            if self
                .articles
                .set_schedules(&expected, &article)
                .await?
                .is_applied()
            {
                return Ok(Cancellation {
                    was_pending: true,
                    state_revision,
                });
            }
        }
        Err(Failure::Overloaded)
    }
}
