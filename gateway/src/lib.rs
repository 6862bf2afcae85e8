//! The gateway: public pages on one listener, the JSON API on another. It holds no database credential.

pub mod api;
mod cache;
mod page;
mod pages;
mod public;

pub use pages::bundle;
pub use public::{Public, PublicSettings};
