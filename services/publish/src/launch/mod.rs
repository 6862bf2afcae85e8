//! Whole launch: what callers can do with one. Its record is written with its members, so it is also the receipt.

mod check;
mod commit;
mod fire;
mod prepare;
mod preview;
mod review;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use check::{Checked, Proposal};
use diptych_article::{
    Actor, Failure, IdempotencyKey, LaunchId, Slug, Violation,
    launch::{self, Launch, Request, Status},
    limits,
};
use diptych_store::StoreError;
use jiff::Timestamp;
pub use review::{Scrutiny, report_blocked};
use tokio::sync::{Semaphore, SemaphorePermit};

use self::prepare::Order;
use crate::{Publisher, transition::MAX_ATTEMPTS};

/// Each launch in progress holds all of its members in memory.
#[derive(Clone)]
pub struct LaunchSlots(Arc<Semaphore>);

impl Default for LaunchSlots {
    fn default() -> Self {
        const AT_ONCE: usize = 4;
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }
}

impl LaunchSlots {
    async fn take(&self) -> Result<SemaphorePermit<'_>, Failure> {
        const LONGEST_WAIT: Duration = Duration::from_secs(4);
        let slot = tokio::time::timeout(LONGEST_WAIT, self.0.acquire()).await;
        slot.ok().and_then(Result::ok).ok_or(Failure::Overloaded)
    }
}

pub struct Launched {
    pub launch: Launch,
    pub replayed: bool,
    /// What deserves a look in each member's text and aliases.
    pub warnings: BTreeMap<Slug, Vec<Violation>>,
}

/// All that stays the same from one attempt at a launch to the next.
struct Intent {
    /// The record as it is stored, or a new one.
    launch: Launch,
    orders: Vec<Order>,
    undoes: Option<Launch>,
}

impl Publisher {
    async fn require_launches(&self) -> Result<(), Failure> {
        self.schema.require_format_2().await?;
        let has_transactions = self.launches.has_transactions().await?;
        has_transactions
            .then_some(())
            .ok_or(Failure::ReplicaSetRequired)
    }

    /// A preview's record is not one.
    pub(crate) async fn find_launch(&self, id: &LaunchId) -> Result<Launch, Failure> {
        let found = self.launches.launch(id).await?;
        let found = found.filter(|launch| launch.status != Status::Preview);
        found.ok_or(Failure::NotFound("launch"))
    }

    /// Now, or at the request's time.
    pub(crate) async fn ask_for_launch(
        &self,
        request: Request,
        key: Option<IdempotencyKey>,
        actor: Actor,
    ) -> Result<Launched, Failure> {
        launch::check_slugs(request.items.iter().map(|item| &item.slug))?;
        self.require_launches().await?;
        let now = Timestamp::now();
        let mut launch = Launch::new(request.id(key.as_ref()), &request, actor, now);
        if let Some(earlier) = self.launches.launch(&launch.id).await? {
            // Without a key, the same request after a cancellation is a new one.
            let has_lapsed = matches!(earlier.status, Status::Cancelled | Status::Blocked);
            if key.is_some() || !has_lapsed {
                return self.replay(earlier, &launch).await;
            }
            launch.version = earlier.version;
        }
        check_time(request.at, now)?;
        let intent = Intent {
            launch,
            orders: request.items.into_iter().map(Order::Asked).collect(),
            undoes: None,
        };
        match request.at {
            Some(_) => {
                self.unless_made(&intent, self.schedule_launch(&intent).await)
                    .await
            }
            None => {
                self.unless_made(&intent, self.release_launch(&intent).await)
                    .await
            }
        }
    }

    pub(crate) async fn roll_back_launch(
        &self,
        id: &LaunchId,
        actor: Actor,
    ) -> Result<Launched, Failure> {
        self.require_launches().await?;
        let undone = self.find_launch(id).await?;
        let request = undone.rollback()?;
        let launch = Launch {
            rollback_of: Some(id.clone()),
            ..Launch::new(undone.rollback_id(), &request, actor, Timestamp::now())
        };
        if let Some(earlier) = self.launches.launch(&launch.id).await? {
            return self.replay(earlier, &launch).await;
        }
        let untouched = undone
            .unchanged()
            .map(|(slug, state_revision)| Order::Untouched {
                slug: slug.clone(),
                state_revision,
            });
        let asked = request.items.into_iter().map(Order::Asked);
        let intent = Intent {
            launch,
            orders: asked.chain(untouched).collect(),
            undoes: Some(undone),
        };
        self.unless_made(&intent, self.release_launch(&intent).await)
            .await
    }

    /// A twin of the request may have made the launch meanwhile, and so made its members stale. `None` says that
    /// the record had changed.
    async fn unless_made(
        &self,
        intent: &Intent,
        result: Result<Option<Launched>, Failure>,
    ) -> Result<Launched, Failure> {
        let failure = match result {
            Ok(Some(launched)) => return Ok(launched),
            Ok(None) => Failure::Overloaded,
            Err(refused @ Failure::LaunchRefused(_)) => refused,
            Err(failure) => return Err(failure),
        };
        match self.launches.launch(&intent.launch.id).await? {
            Some(stored) if stored.version != intent.launch.version => {
                self.replay(stored, &intent.launch).await
            }
            _ => Err(failure),
        }
    }

    /// It still bumps: the request may be someone's way of repairing a bump that failed.
    async fn replay(&self, earlier: Launch, asked: &Launch) -> Result<Launched, Failure> {
        if earlier.request != asked.request {
            return Err(Failure::IdempotencyKeyReused);
        }
        if earlier.status == Status::Released {
            let pending = || Failure::LaunchInvalidationPending(earlier.id.clone());
            // The last launch stands for all before it.
            let last = self.others.last_launch(String::new()).await;
            if let Some(last) = last.map_err(|_| pending())? {
                self.bump_launch(&last, &earlier.id).await?;
            }
        }
        Ok(Launched {
            launch: earlier,
            replayed: true,
            warnings: BTreeMap::new(),
        })
    }

    /// Pins every member's snapshot. `None` if the record has changed.
    async fn schedule_launch(&self, intent: &Intent) -> Result<Option<Launched>, Failure> {
        let limit = limits::SCHEDULED_LAUNCHES;
        let waiting = self.launches.launch_ids(Status::Scheduled, limit.maximum);
        let waiting = waiting.await.map_err(StoreError::into_unavailable)?;
        limit.check("at", waiting.len() + 1)?;
        let _slot = self.launch_slots.take().await?;
        let mut members = self.prepare(intent, Vec::new()).await?;
        self.place(&mut members, intent, prepare::Claiming::No)
            .await?;
        self.archive_members(&mut members.ready).await?;
        let launch = Launch {
            members: members.records(),
            ..intent.launch.with_status(Status::Scheduled)
        };
        let is_stored = self.launches.put_launch(&launch).await?.is_applied();
        Ok(is_stored.then(|| Launched {
            launch,
            replayed: false,
            warnings: members.warnings(),
        }))
    }

    /// Whether it was this call that cancelled it, and the launch as it then is.
    pub(crate) async fn cancel_scheduled_launch(
        &self,
        id: &LaunchId,
    ) -> Result<(bool, Launch), Failure> {
        for _ in 0..MAX_ATTEMPTS {
            let launch = self.find_launch(id).await?;
            if !matches!(launch.status, Status::Scheduled | Status::Blocked) {
                return Ok((false, launch));
            }
            let cancelled = launch.with_status(Status::Cancelled);
            if self.launches.put_launch(&cancelled).await?.is_applied() {
                return Ok((true, cancelled));
            }
        }
        Err(Failure::Overloaded)
    }
}

pub fn check_time(at: Option<Timestamp>, now: Timestamp) -> Result<(), Violation> {
    match at {
        Some(at) if at <= now => Err(Violation::new("at", "past", "is in the past")),
        _ => Ok(()),
    }
}
