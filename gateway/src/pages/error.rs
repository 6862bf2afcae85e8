//! Why there is no page.

use diptych_wire::Problem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PageError {
    NotFound,
    Unavailable,
}

impl From<Problem> for PageError {
    fn from(problem: Problem) -> Self {
        if problem.code == tonic::Code::NotFound {
            return Self::NotFound;
        }
        tracing::warn!(%problem, "the reader failed");
        Self::Unavailable
    }
}
