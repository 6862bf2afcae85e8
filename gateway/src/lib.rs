//! The gateway: public pages on one listener; the JSON API and the console on another. It holds no database credential.

pub mod admin;
mod cache;
mod caching;
mod compress;
mod openapi;
mod page;
mod pages;
mod public;
mod query;
mod theme;
mod transfer;

pub use caching::Edge;
pub use public::{Public, PublicSettings};
pub use theme::Theme;
