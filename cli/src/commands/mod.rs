//! The client commands.

pub mod articles;
pub mod audit;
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
pub mod reviews;
mod save;
mod text;
pub mod workflow;
