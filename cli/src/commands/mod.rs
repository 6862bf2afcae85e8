//! The client commands.

pub mod articles;
mod drafts;
mod drift;
mod erase;
mod erase_upload;
pub mod erasures;
mod flags;
mod launch;
pub mod launches;
mod members;
pub mod operate;
mod rerender;
mod save;
mod text;
pub mod workflow;
