//! A launch goes live: archive every member, commit all of them in one transaction, bump all of them at once.

use diptych_article::{
    Failure, LaunchId,
    launch::{LastLaunch, Launch, Status},
    transition::{Commit, InLaunch, Stamp, plan},
};
use diptych_store::LaunchCommit;
use jiff::Timestamp;
use tracing::Instrument;

use super::{
    Intent, Launched,
    prepare::{Claiming, Members, Ready},
};
use crate::{
    Publisher,
    surroundings::Survey,
    together,
    transition::{MAX_ATTEMPTS, make_way, random_id, stamp},
};

/// The record that the commit writes.
fn released(intent: &Intent, members: &Members, now: Timestamp) -> Launch {
    let mut records = members.records();
    let recorded = members.ready.iter().filter(|one| one.command.is_some());
    for (record, one) in records.iter_mut().zip(recorded) {
        let transitions = u32::from(one.change().is_some());
        record.committed = Some(one.article.head.state_revision.saturating_add(transitions));
    }
    Launch {
        released: Some(now),
        members: records,
        ..intent.launch.with_status(Status::Released)
    }
}

impl Publisher {
    /// `None` if its record is no longer as the intent has it.
    pub(super) async fn release_launch(
        &self,
        intent: &Intent,
    ) -> Result<Option<Launched>, Failure> {
        let _slot = self.launch_slots.take().await?;
        let mut texts = Vec::new();
        for attempt in 1..=MAX_ATTEMPTS {
            let mut members = self.prepare(intent, texts).await?;
            if self.place(&mut members, intent, Claiming::Yes).await? {
                self.archive_members(&mut members.ready).await?;
                if let Some(launch) = self.try_commit(intent, &mut members).await? {
                    return Ok(Some(Launched {
                        launch,
                        replayed: false,
                        warnings: members.warnings(),
                    }));
                }
            }
            let stored = self.launches.launch(&intent.launch.id).await?;
            if stored.map_or(0, |stored| stored.version) != intent.launch.version {
                return Ok(None);
            }
            texts = members.into_texts();
            // What it has met may be another launch, which takes longer than a publish.
            for _ in 0..attempt {
                make_way().await;
            }
        }
        Err(Failure::Overloaded)
    }

    /// `None` for a member that stays as it is.
    async fn plan_member(
        &self,
        one: &Ready,
        launch: &Launch,
        now: Timestamp,
    ) -> Result<Option<Commit>, Failure> {
        let (Some(command), Some(survey)) = (one.change(), &one.survey) else {
            return Ok(None);
        };
        let next = one.text.next.clone();
        let outdated = self.outdated(&one.article, survey, next.is_none()).await?;
        let surroundings = self.surroundings(outdated, &one.verdict);
        let stamp = Stamp {
            at: now,
            ..stamp(&launch.actor, None)
        };
        let mut commit = plan(&one.article, command, next, stamp, &surroundings);
        commit.amend(|event| {
            event.launch = Some(InLaunch {
                id: launch.id.clone(),
                scheduled: launch.at.is_some(),
            });
        });
        Ok(Some(commit))
    }

    /// `None` if anything had changed since it was read.
    async fn try_commit(
        &self,
        intent: &Intent,
        members: &mut Members,
    ) -> Result<Option<Launch>, Failure> {
        let now = Timestamp::now();
        let launch = released(intent, members, now);
        let plans = members
            .ready
            .iter()
            .map(|one| self.plan_member(one, &launch, now));
        let plans = together::all(plans.collect()).await?;
        let commits = Vec::from_iter(plans.into_iter().flatten());
        let unchanged = members.ready.iter().filter(|one| one.change().is_none());
        let unchanged =
            unchanged.map(|one| (one.article.slug.clone(), one.article.head.state_revision));
        let undone = intent.undoes.as_ref().map(|undone| Launch {
            rolled_back_by: Some(launch.id.clone()),
            ..undone.with_status(Status::Released)
        });
        let writes = LaunchCommit {
            fence: LastLaunch::new(random_id(), &commits),
            commits,
            unchanged: unchanged.collect(),
            records: [launch.clone()].into_iter().chain(undone).collect(),
        };
        let surveys = Vec::from_iter(members.ready.iter_mut().filter_map(|one| one.survey.take()));
        // In a task of its own, so that a caller who hangs up cannot part the commit from its bump.
        let work = self.clone().commit_and_bump(launch, writes, surveys);
        let task = self.commits.spawn(work.in_current_span());
        task.await.map_err(Failure::internal)?
    }

    async fn commit_and_bump(
        self,
        launch: Launch,
        writes: LaunchCommit,
        surveys: Vec<Survey>,
    ) -> Result<Option<Launch>, Failure> {
        let events = Vec::from_iter(writes.commits.iter().map(|one| one.event.clone()));
        let Some(fence) = self.launches.commit_launch(writes).await? else {
            return Ok(None);
        };
        tracing::info!(launch = %launch.id, transitions = events.len(), actor = launch.actor.name, "launched");
        let bumped = self.bump_launch(&fence, &launch.id).await;
        self.look_again(&surveys, &events).await;
        self.outbox.wake();
        bumped.map(|()| Some(launch))
    }

    /// Fresh on return: success is answered only once the bump has been acknowledged.
    pub(super) async fn bump_launch(
        &self,
        fence: &LastLaunch,
        id: &LaunchId,
    ) -> Result<(), Failure> {
        self.cache.bump_launch(fence).await.map_err(|error| {
            tracing::warn!(%error, launch = %id, "the cache bump failed");
            Failure::LaunchInvalidationPending(id.clone())
        })
    }
}
