//! Every way in which a request can fail. Each variant says whether the attempt changed state.

use crate::{Head, LaunchId, launch::Refused, limits::Limit, transition::TransitionResult};

/// Something wrong with one field. A warning has the same shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub field: String,
    pub code: String,
    pub description: String,
    pub line: Option<u32>,
}

impl Violation {
    pub fn new(field: impl Into<String>, code: &str, description: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            code: code.into(),
            description: description.into(),
            line: None,
        }
    }

    pub fn required(field: impl Into<String>) -> Self {
        Self::new(field, "required", "is required")
    }

    pub fn at(self, line: usize) -> Self {
        Self {
            line: u32::try_from(line).ok(),
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("{}", list(.0))]
    InvalidRequest(Vec<Violation>),
    #[error("send a valid token as `Authorization: Bearer <token>`")]
    Unauthenticated,
    #[error("this token lacks the `{0}` permission")]
    Forbidden(&'static str),
    /// The caller has the permission, but not for this.
    #[error("{0}")]
    NotAllowed(&'static str),
    #[error("draft revision {0} has not been approved; submit it for review")]
    ApprovalRequired(u32),
    #[error("this revision is not waiting for review; submit it first")]
    NotSubmitted,
    #[error("the token's issuer cannot be reached for its keys; nothing changed")]
    IssuerUnavailable,
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("the draft is at revision {}; load it and review the change", .0.draft_revision)]
    DraftRevisionStale(Head),
    #[error("the published revision is {}", .0.published_revision)]
    PublishedRevisionStale(Head),
    #[error("the article is at state revision {}", .0.state_revision)]
    StateRevisionStale(Head),
    #[error("a schedule has been made or cancelled meanwhile; the schedule version is {0}")]
    ScheduleVersionStale(u32),
    #[error("this needs a newer format of the store; run `diptych migrate`")]
    MigrationPending,
    #[error("the article is not published")]
    NotPublished,
    #[error("the article has been published, so it can be withdrawn but not deleted")]
    AlreadyPublished,
    #[error("{field} {}", limit.describe())]
    TooLarge { field: String, limit: Limit },
    #[error("{}", list(.0))]
    DraftInvalid(Vec<Violation>),
    /// Never empty.
    #[error("nothing went live: {}", members(.0))]
    LaunchRefused(Vec<Refused>),
    #[error("the launch has not gone live")]
    NotReleased,
    #[error(
        "a launch needs a transaction, and a standalone MongoDB has none; make it a replica set, of one member if need be"
    )]
    ReplicaSetRequired,
    #[error("this idempotency key was used for another command")]
    IdempotencyKeyReused,
    #[error(
        "the log no longer has every event after this cursor; catch up from the articles, then watch from now"
    )]
    CursorExpired,
    #[error("the renderer is not available; nothing changed")]
    RendererUnavailable,
    #[error("the store is not available; nothing changed")]
    StoreUnavailable,
    #[error("the store's disk is full; nothing changed")]
    StoreFull,
    #[error("the search index is being built")]
    SearchUnavailable,
    #[error("too many requests are in progress; nothing changed")]
    Overloaded,
    #[error("no answer came, so the outcome is unknown; send the same request again")]
    OutcomeUnknown,
    /// The cause is for the log, never for the caller.
    #[error("something went wrong; treat the outcome as unknown")]
    Internal(String),
    #[error("committed, but cached pages may be out of date; send the same request again")]
    CacheInvalidationPending(Box<TransitionResult>),
    #[error("launched, but cached pages may be out of date; send the same request again")]
    LaunchInvalidationPending(LaunchId),
    /// Names what could not be reached.
    #[error(
        "the erasure has begun, but {0} may still have some of it; send the same request again"
    )]
    ErasurePending(String),
}

impl Failure {
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(format!("{cause:#}"))
    }

    /// Whether this attempt changed state. `None` is unknown.
    pub fn state_committed(&self) -> Option<bool> {
        match self {
            Self::OutcomeUnknown | Self::Internal(_) => None,
            Self::CacheInvalidationPending(_)
            | Self::LaunchInvalidationPending(_)
            | Self::ErasurePending(_) => Some(true),
            _ => Some(false),
        }
    }

    /// The article's revisions, if the caller had seen others.
    pub fn stale_head(&self) -> Option<Head> {
        match self {
            Self::DraftRevisionStale(head)
            | Self::PublishedRevisionStale(head)
            | Self::StateRevisionStale(head) => Some(*head),
            _ => None,
        }
    }

    /// What it says of single fields.
    pub fn violations(&self) -> Vec<Violation> {
        match self {
            Self::InvalidRequest(violations) | Self::DraftInvalid(violations) => violations.clone(),
            Self::TooLarge { field, limit } => {
                vec![Violation::new(field, "too_large", limit.describe())]
            }
            _ => Vec::new(),
        }
    }

    /// Whether it lies with one article or with what was asked of it, so that a repeat would fail too.
    pub fn is_a_refusal(&self) -> bool {
        self.stale_head().is_some()
            || matches!(
                self,
                Self::InvalidRequest(_)
                    | Self::NotFound(_)
                    | Self::NotPublished
                    | Self::ApprovalRequired(_)
                    | Self::TooLarge { .. }
                    | Self::DraftInvalid(_)
            )
    }
}

impl From<Violation> for Failure {
    fn from(violation: Violation) -> Self {
        Self::InvalidRequest(vec![violation])
    }
}

/// A message names the first few; the details hold the rest.
fn first_few(all: impl ExactSizeIterator<Item = String>) -> String {
    const NAMED: usize = 3;
    let more = (all.len() > NAMED).then(|| format!("and {} more", all.len() - NAMED));
    all.take(NAMED).chain(more).collect::<Vec<_>>().join("; ")
}

fn members(refused: &[Refused]) -> String {
    let describe = |one: &Refused| format!("{}: {:.150}", one.slug, one.failure.to_string());
    first_few(refused.iter().map(describe))
}

fn list(violations: &[Violation]) -> String {
    let describe = |one: &Violation| format!("{} {}", one.field, one.description);
    first_few(violations.iter().map(describe))
}
