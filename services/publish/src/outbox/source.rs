//! A consumer is taken through the log of transitions, or through the audit trail. Both count positions from 1.

use std::time::Duration;

use diptych_store::{Audited, Entry, Result};
use jiff::Timestamp;

use super::{Cursor, Outbox};
use crate::consumers::{Consumer, Delivery, Source};

/// What the outbox needs to know of an entry of either.
pub struct Waiting {
    pub position: u64,
    pub logged_at: Timestamp,
    committed_at: Timestamp,
    pub trace: Option<String>,
    /// Only a transition has one.
    pub cursor: Option<Cursor>,
}

impl Waiting {
    /// The time since the commit.
    pub fn age(&self) -> Duration {
        let age = Timestamp::now().duration_since(self.committed_at);
        age.try_into().unwrap_or_default()
    }
}

pub enum Batch {
    Transitions(Vec<Entry>),
    Audit(Vec<Audited>),
}

impl Batch {
    pub fn waiting(&self) -> Vec<Waiting> {
        let transition = |entry: &Entry| Waiting {
            position: entry.position,
            logged_at: entry.logged_at,
            committed_at: entry.event.at,
            trace: entry.event.trace.clone(),
            cursor: Some(Cursor::of(entry)),
        };
        let audited = |audited: &Audited| Waiting {
            position: audited.position,
            logged_at: audited.logged_at,
            committed_at: audited.entry.time,
            trace: None,
            cursor: None,
        };
        match self {
            Self::Transitions(entries) => entries.iter().map(transition).collect(),
            Self::Audit(entries) => entries.iter().map(audited).collect(),
        }
    }

    pub async fn deliver_to(&self, consumer: &dyn Consumer) -> Delivery {
        match self {
            Self::Transitions(entries) => consumer.deliver(entries).await,
            Self::Audit(entries) => consumer.deliver_audited(entries).await,
        }
    }
}

impl Outbox {
    pub(super) async fn head_of(&self, source: Source) -> Result<u64> {
        match source {
            Source::Transitions => self.log.head().await,
            Source::Audit => self.audit.audit_head().await,
        }
    }

    pub(super) async fn position_at(&self, source: Source, time: Timestamp) -> Result<u64> {
        match source {
            Source::Transitions => self.log.position_at(time).await,
            Source::Audit => self.audit.audit_position_at(time).await,
        }
    }

    pub(super) async fn read(&self, source: Source, after: u64, limit: usize) -> Result<Batch> {
        Ok(match source {
            Source::Transitions => Batch::Transitions(self.log.entries(after, limit).await?),
            Source::Audit => Batch::Audit(self.audit.audited_after(after, limit).await?),
        })
    }
}
