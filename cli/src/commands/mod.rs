//! The client commands.

pub mod articles;
mod drafts;
mod drift;
mod flags;
pub mod operate;
mod rerender;
mod save;
mod text;
pub mod workflow;
