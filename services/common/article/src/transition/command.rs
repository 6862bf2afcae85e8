//! What a caller asks for, and the revisions that it must have seen.

use serde::{Deserialize, Serialize};

use crate::{Failure, Head, State};

/// A command is identified by the revisions that it expects. Since the state revision never
/// repeats, two equal commands are attempts at the same transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    tag = "verb",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
pub enum Command {
    Publish {
        draft_revision: u32,
        state_revision: u32,
    },
    Unpublish {
        published_revision: u32,
        state_revision: u32,
    },
    Rollback {
        to_state_revision: u32,
        state_revision: u32,
    },
    /// Renders the live release again. Only a store of format 2 can hold its event.
    Rerender { state_revision: u32 },
    /// Fires the schedule with this ID.
    Scheduled { schedule: u32, state_revision: u32 },
}

impl Command {
    /// Refuses a command that was made for another moment than `head`.
    pub fn check(self, head: Head) -> Result<(), Failure> {
        use Command::{Publish, Rerender, Rollback, Scheduled, Unpublish};
        match self {
            Publish { draft_revision, .. } if draft_revision != head.draft_revision => {
                Err(Failure::DraftRevisionStale(head))
            }
            Unpublish {
                published_revision, ..
            } if published_revision != head.published_revision => {
                Err(Failure::PublishedRevisionStale(head))
            }
            Publish { state_revision, .. }
            | Unpublish { state_revision, .. }
            | Rerender { state_revision }
            | Rollback { state_revision, .. }
            | Scheduled { state_revision, .. }
                if state_revision != head.state_revision =>
            {
                Err(Failure::StateRevisionStale(head))
            }
            Unpublish { .. } | Rerender { .. } if head.state != State::Published => {
                Err(Failure::NotPublished)
            }
            _ => Ok(()),
        }
    }

    /// The ID of the schedule that it fires.
    pub fn schedule(self) -> Option<u32> {
        if let Self::Scheduled { schedule, .. } = self {
            Some(schedule)
        } else {
            None
        }
    }
}
