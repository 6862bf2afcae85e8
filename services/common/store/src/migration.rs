//! Safe upgrade: the ordered steps that bring stored data up to this release.
//!
//! A compatible step only adds what the release before ignores, so it runs while both are serving. The step that
//! raises the format lets processes write what that release cannot read, so it waits until none of them runs.
//! Every step can be repeated and is recorded only once it has finished, so a run that was interrupted is resumed
//! by the next, and any number may run at once.

use std::{collections::BTreeSet, time::Duration};

use anyhow::bail;
use async_trait::async_trait;
use diptych_article::Failure;

use crate::{Result, StoreError};

/// The newest format that this release reads and writes. Data of a later one is refused, never guessed at.
pub const FORMAT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Migration {
    Identity,
    ScheduleReceipts,
    ListSummaries,
    Structure,
    ListKeys,
    DraftHistory,
    Launches,
    People,
    Format2,
}

impl Migration {
    /// Every migration, in the order in which they run.
    pub const ALL: [Self; 9] = [
        Self::Identity,
        Self::ScheduleReceipts,
        Self::ListSummaries,
        Self::Structure,
        Self::ListKeys,
        Self::DraftHistory,
        Self::Launches,
        Self::People,
        Self::Format2,
    ];

    /// What the store records it under.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::ScheduleReceipts => "schedule-receipts",
            Self::ListSummaries => "list-summaries",
            Self::Structure => "structure",
            Self::ListKeys => "list-keys",
            Self::DraftHistory => "draft-history",
            Self::Launches => "launches",
            Self::People => "people",
            Self::Format2 => "format-2",
        }
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Identity => "gives the store an ID, by which caches tell it from a restored copy",
            Self::ScheduleReceipts => "makes room for the idempotency keys of earlier schedules",
            Self::ListSummaries => "indexes what lists show, so that they read no article's text",
            Self::Structure => "makes room for paths, trees and tags",
            Self::ListKeys => "indexes drafts by the words of their titles, and by their uploads",
            Self::DraftHistory => "makes room for earlier drafts, and orders the uploads by time",
            Self::Launches => "makes room for launches and erasures",
            Self::People => "makes room for sessions, preview links and the audit trail",
            Self::Format2 => {
                "allows details, launches, erasures, sign-in, reviews and `diptych rerender`; releases of format 1 then refuse the store"
            }
        }
    }

    /// The format that it raises the data to. `None` for a compatible step.
    pub fn raises_format_to(self) -> Option<u32> {
        (self == Self::Format2).then_some(2)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SchemaStatus {
    /// 0 for a database that nothing has been written to.
    pub format: u32,
    /// The names of the compatible steps that have finished.
    pub applied: BTreeSet<String>,
    /// Random. Empty before [`Migration::Identity`].
    pub store_id: String,
}

impl SchemaStatus {
    pub fn has(&self, migration: Migration) -> bool {
        match migration.raises_format_to() {
            Some(format) => self.format >= format,
            None => self.applied.contains(migration.name()),
        }
    }

    pub fn pending(&self) -> impl Iterator<Item = Migration> {
        Migration::ALL
            .into_iter()
            .filter(|migration| !self.has(*migration))
    }
}

#[async_trait]
pub trait Schema: Send + Sync {
    /// Read anew. It refuses data of a later format.
    async fn status(&self) -> Result<SchemaStatus>;

    /// The store's format, as it was at most a few seconds ago.
    async fn format(&self) -> Result<u32>;

    /// Sets up a database that nothing has been written to, in this release's format. Else it does nothing.
    async fn create(&self) -> Result<()>;

    /// Does the step's work and records it. No deadline applies.
    async fn apply(&self, migration: Migration) -> Result<()>;

    /// Whether there is a re-render's event, which a release of format 1 cannot read, or details, a review, a launch or an
    /// erasure, which it would strip or ignore.
    async fn needs_format_2(&self) -> Result<bool>;

    async fn lower_format(&self, format: u32) -> Result<()>;

    /// The room that is left on the database's disk, if it says.
    async fn free_bytes(&self) -> Result<Option<u64>>;
}

impl dyn Schema {
    /// Refuses to write what a release of format 1 would strip or could not read, while one may still be running.
    pub async fn require_format_2(&self) -> std::result::Result<(), Failure> {
        // An empty store is created in this release's format. Only a refusal needs the newest answer.
        if self.format().await? == 1 && self.status().await?.format == 1 {
            return Err(Failure::MigrationPending);
        }
        Ok(())
    }

    /// Runs the pending steps that need no format above `format`, and answers which those were.
    pub async fn migrate_to(&self, format: u32) -> Result<Vec<Migration>> {
        self.create().await?;
        let status = self.status().await?;
        let is_allowed = |step: &Migration| {
            step.raises_format_to()
                .is_none_or(|raised| raised <= format)
        };
        let steps: Vec<_> = status.pending().take_while(is_allowed).collect();
        for step in &steps {
            self.apply(*step).await?;
            tracing::info!(migration = step.name(), "migrated the store");
        }
        Ok(steps)
    }

    /// Runs the pending steps that are safe beside processes of the release before.
    pub async fn migrate_compatibly(&self) -> Result<Vec<Migration>> {
        self.migrate_to(0).await
    }

    /// Lets a release of format 1 open the store again. What the compatible steps added stays. `in_flight` is how
    /// long a save or a re-render that has begun may still take to be written.
    pub async fn return_to_format_1(&self, in_flight: Duration) -> anyhow::Result<()> {
        if !self.needs_format_2().await? {
            self.lower_format(1).await?;
            tokio::time::sleep(in_flight).await;
            if !self.needs_format_2().await? {
                return Ok(());
            }
        }
        // This run, or one that was interrupted, may have lowered it.
        self.apply(Migration::Format2).await?;
        bail!(
            "the store has had details, a launch, an erasure or a re-render, which format 1 cannot hold; restore a backup from before that"
        )
    }
}

pub(crate) fn check_format(found: u32) -> Result<()> {
    if found > FORMAT {
        let why = format!(
            "the data has format {found}, and this release reads up to {FORMAT}; upgrade it"
        );
        return Err(StoreError::Unavailable(why));
    }
    Ok(())
}

pub(crate) fn new_store_id() -> String {
    format!("{:032x}", rand::random::<u128>())
}
