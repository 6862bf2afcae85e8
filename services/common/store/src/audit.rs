//! The audit trail: who did what, in the order in which it was recorded.
//!
//! A write to an article takes its own entry along, and a transition has its event. Both are gathered from there, so
//! nothing that was committed is missing after a crash.

use std::collections::BTreeMap;

use async_trait::async_trait;
use diptych_article::{Slug, audit::AuditEntry};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Log, Result};

/// The articles, and the events, that one round of gathering takes.
const GATHERED: usize = 200;

/// Positions count from 1 without gaps, and none can be read before the one below it. Nothing is ever removed.
#[async_trait]
pub trait Audit: Send + Sync {
    /// Passes over those that it has. Any number of processes may do so at once.
    async fn append(&self, entries: Vec<AuditEntry>) -> Result<()>;

    /// The last position, or 0.
    async fn audit_head(&self) -> Result<u64>;

    /// The last position that was recorded before `time`, or 0.
    async fn audit_position_at(&self, time: Timestamp) -> Result<u64>;

    /// Oldest first.
    async fn audited_after(&self, position: u64, limit: usize) -> Result<Vec<Audited>>;

    /// Newest first.
    async fn audited(&self, filter: AuditFilter) -> Result<Vec<Audited>>;

    /// The entries that wait in some articles.
    async fn unaudited(&self, articles: usize) -> Result<Vec<AuditEntry>>;

    /// Takes these entries off their articles, and notes that the trail has the log up to `logged`.
    async fn settle(&self, appended: Vec<AuditEntry>, logged: u64) -> Result<()>;

    /// The position up to which the trail has the log.
    async fn settled(&self) -> Result<u64>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Audited {
    pub position: u64,
    pub logged_at: Timestamp,
    pub entry: AuditEntry,
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub actor_id: Option<String>,
    pub slug: Option<Slug>,
    pub below: Option<u64>,
    pub limit: usize,
}

impl dyn Audit {
    /// One round. True if more may be waiting.
    pub async fn gather(&self, log: &dyn Log) -> Result<bool> {
        let events = log.entries(self.settled().await?, GATHERED).await?;
        let waiting = self.unaudited(GATHERED).await?;
        if events.is_empty() && waiting.is_empty() {
            return Ok(false);
        }
        let has_more = events.len() == GATHERED || waiting.len() >= GATHERED;
        let logged = events.last().map_or(0, |last| last.position);
        let transitions = events
            .iter()
            .filter_map(|logged| AuditEntry::of_transition(&logged.event));
        self.append(in_order(waiting.iter().cloned(), transitions))
            .await?;
        self.settle(waiting, logged).await?;
        Ok(has_more)
    }
}

/// By time. But each side is in the order of its commits, which holds for an article whatever the clocks say.
pub(crate) fn in_order(
    writes: impl Iterator<Item = AuditEntry>,
    transitions: impl Iterator<Item = AuditEntry>,
) -> Vec<AuditEntry> {
    let mut latest = BTreeMap::new();
    let writes = writes.map(|entry| (false, entry));
    let all = writes.chain(transitions.map(|entry| (true, entry)));
    let mut timed = Vec::from_iter(all.map(|(side, entry)| {
        let time = latest
            .entry((side, entry.slug.clone()))
            .or_insert(entry.time);
        *time = entry.time.max(*time);
        (*time, entry)
    }));
    timed.sort_by_key(|(time, _)| *time);
    timed.into_iter().map(|(_, entry)| entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_was_stamped_earlier_but_committed_later_stays_later() {
        let entry = |(action, second)| {
            AuditEntry::new(
                action,
                &Default::default(),
                Timestamp::from_second(second).unwrap(),
            )
        };
        let writes = [("approved", 3), ("rejected", 2)].map(entry);
        let transitions = [("published", 1)].map(entry);
        let ordered = in_order(writes.into_iter(), transitions.into_iter());
        let actions = Vec::from_iter(ordered.iter().map(|entry| &entry.action));
        assert_eq!(actions, ["published", "approved", "rejected"]);
    }
}
