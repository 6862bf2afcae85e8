//! The article and its rules. Everything here is pure: no storage, no network, no clock.

mod content;
pub mod date;
mod failure;
mod id;
pub mod limits;
pub mod media;
pub mod paging;
mod preview;
pub mod save;
pub mod schedule;
pub mod script;
mod site;
mod state;
pub mod text;
pub mod transition;
pub mod validate;

pub use content::{
    Body, Draft, Edition, Heading, RENDERER_VERSION, ReleasedEdition, Snapshot, Source, Topic,
    alias_key,
};
pub use failure::{Failure, Violation};
pub use id::{CacheTag, Digest, IdempotencyKey, PublicId, Slug};
pub use media::Media;
pub use preview::PreviewScope;
pub use site::{Locale, Site};
pub use state::{Annotations, Article, Editing, Head, Live, Precondition, State};
