//! What went wrong, sorted by what the caller may conclude from it.

use diptych_article::Failure;

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// Nothing was written.
    #[error("{0}")]
    Unavailable(String),
    /// Nothing was written, for lack of room.
    #[error("the disk is full: {0}")]
    Full(String),
    /// A write was sent, and may yet apply.
    #[error("{0}")]
    Unanswered(String),
    /// The stored data is not what this program writes.
    #[error("unreadable data: {0}")]
    Corrupt(String),
}

impl StoreError {
    pub fn unavailable(cause: impl ToString) -> Self {
        Self::Unavailable(cause.to_string())
    }

    pub fn corrupt(cause: impl ToString) -> Self {
        Self::Corrupt(cause.to_string())
    }

    /// Turns an unanswered operation into one that changed nothing: for reads, and writes that no caller can observe.
    pub fn into_unavailable(self) -> Self {
        match self {
            Self::Unanswered(cause) => Self::Unavailable(cause),
            other => other,
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::corrupt(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let failure = match error {
            StoreError::Unavailable(_) => Self::StoreUnavailable,
            StoreError::Full(_) => Self::StoreFull,
            StoreError::Unanswered(_) => Self::OutcomeUnknown,
            StoreError::Corrupt(_) => return Self::internal(error),
        };
        tracing::warn!(%error, "the store failed");
        failure
    }
}
