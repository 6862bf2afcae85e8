//! The log of transitions, and how far each consumer has got in it.

use async_trait::async_trait;
use diptych_article::{
    IdempotencyKey, Slug,
    schedule::Schedule,
    transition::{Event, Receipt},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Result, Written};

/// The articles whose outboxes one call of [`Log::relay`] empties.
pub const RELAYED_ARTICLES: usize = 32;

/// Positions count from 1 without gaps, and none can be read before the one below it. An article's
/// events are in order. Nothing is ever removed: the log is also the history.
#[async_trait]
pub trait Log: Send + Sync {
    /// Moves some events from articles' outboxes to the log, and says how many. Those are in the log when it
    /// answers, however many processes do so at once. In a burst it may move some audit entries to the trail too.
    async fn relay(&self) -> Result<usize>;

    /// The last position, or 0.
    async fn head(&self) -> Result<u64>;

    /// The last position that was logged before `time`, or 0.
    async fn position_at(&self, time: Timestamp) -> Result<u64>;

    async fn entries(&self, after: u64, limit: usize) -> Result<Vec<Entry>>;

    /// An article's events below a state revision, newest first.
    async fn history(&self, slug: &Slug, below: u32, limit: usize) -> Result<Vec<Event>>;

    /// Where an article's event is, once it has been logged.
    async fn position_of(&self, slug: &Slug, state_revision: u32) -> Result<Option<u64>>;

    /// What a key was answered with, from the log or from [`Self::add_receipt`].
    async fn receipt(&self, slug: &Slug, key: &IdempotencyKey) -> Result<Option<Receipt>>;

    /// Records the key of a command that succeeded without a commit of its own. The first receipt
    /// for a key stands.
    async fn add_receipt(&self, key: &IdempotencyKey, receipt: &Receipt) -> Result<()>;

    /// Records the key of a schedule that its article is about to forget.
    async fn add_schedule_receipt(
        &self,
        slug: &Slug,
        key: &IdempotencyKey,
        schedule: &Schedule,
    ) -> Result<()>;

    async fn schedule_receipt(&self, slug: &Slug, key: &IdempotencyKey)
    -> Result<Option<Schedule>>;

    /// Removes old receipts, of commands and of schedules.
    async fn drop_receipts(&self, added_before: Timestamp) -> Result<()>;

    async fn progress(&self, consumer: &str) -> Result<Option<Progress>>;

    /// A conflict unless the stored version is the one below. A consumer's first version is 1.
    async fn set_progress(&self, consumer: &str, progress: &Progress) -> Result<Written>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub position: u64,
    pub logged_at: Timestamp,
    pub event: Event,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    pub version: u64,
    /// Everything up to here has been delivered, or missed.
    pub position: u64,
    /// Events up to this position may have been passed over: the consumer began later, missed them,
    /// or skipped them.
    pub skipped_to: u64,
    /// Until this time some process is delivering, or a failure is being waited out.
    pub busy_until: Timestamp,
    /// Attempts that have failed in a row.
    pub failures: u32,
    pub last_error: Option<(Timestamp, String)>,
    /// Events that outlived the retention undelivered.
    pub missed: u64,
    /// The consumer asked for no more.
    pub disabled: bool,
    /// The consumer has yet to drop every page that it holds.
    pub wipe: bool,
    /// The templates that the pages it holds were made with.
    pub bundle: String,
}
