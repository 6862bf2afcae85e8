//! No lost edit: a save goes through only if its author saw the current draft.

use crate::{Annotations, Article, Draft, Failure};

#[derive(Clone, Debug)]
pub struct Save {
    pub expected_draft_revision: u32,
    pub draft: Draft,
    /// `None` keeps the stored ones.
    pub annotations: Option<Annotations>,
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Write,
    /// An earlier attempt at this save went through.
    Replay,
}

pub fn decide(current: Option<&Article>, save: &Save) -> Result<Decision, Failure> {
    let head = current.map(|article| article.head).unwrap_or_default();
    let holds_this_save = |article: &Article| {
        article.draft == save.draft && save.annotations.as_ref().is_none_or(|new| *new == article.annotations)
    };
    match head.draft_revision.checked_sub(save.expected_draft_revision) {
        Some(0) => Ok(Decision::Write),
        Some(1) if current.is_some_and(holds_this_save) => Ok(Decision::Replay),
        _ => Err(Failure::DraftRevisionStale(head)),
    }
}
