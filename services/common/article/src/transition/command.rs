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
    /// Erases the article, or some of its releases. Only a store of format 2 can hold its event.
    Erase {
        draft_revision: u32,
        state_revision: u32,
    },
}

impl Command {
    /// Refuses a command that was made for another moment than `head`.
    pub fn check(self, head: Head) -> Result<(), Failure> {
        use Command::{Erase, Publish, Rerender, Unpublish};
        match self {
            Publish { draft_revision, .. } | Erase { draft_revision, .. }
                if draft_revision != head.draft_revision =>
            {
                Err(Failure::DraftRevisionStale(head))
            }
            Unpublish {
                published_revision, ..
            } if published_revision != head.published_revision => {
                Err(Failure::PublishedRevisionStale(head))
            }
            _ if self.state_revision() != head.state_revision => {
                Err(Failure::StateRevisionStale(head))
            }
            Unpublish { .. } | Rerender { .. } if head.state != State::Published => {
                Err(Failure::NotPublished)
            }
            _ => Ok(()),
        }
    }

    /// The one that it expects.
    pub fn state_revision(mut self) -> u32 {
        *self.state_revision_mut()
    }

    /// The same command, for another state revision.
    pub fn at(mut self, state_revision: u32) -> Self {
        *self.state_revision_mut() = state_revision;
        self
    }

    fn state_revision_mut(&mut self) -> &mut u32 {
        match self {
            Self::Publish { state_revision, .. }
            | Self::Unpublish { state_revision, .. }
            | Self::Rollback { state_revision, .. }
            | Self::Rerender { state_revision }
            | Self::Scheduled { state_revision, .. }
            | Self::Erase { state_revision, .. } => state_revision,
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
