//! The article and its rules. Everything here is pure: no storage, no network, no clock.

mod actor;
pub mod address;
pub mod audit;
pub mod body;
mod canonical;
mod content;
pub mod date;
mod details;
pub mod erasure;
mod failure;
mod id;
pub mod launch;
pub mod limits;
pub mod media;
pub mod own_locales;
pub mod paging;
pub mod pass;
pub mod path;
mod placement;
mod preview;
pub mod review;
pub mod save;
pub mod schedule;
pub mod script;
mod site;
pub mod sitemap;
mod state;
mod term;
pub mod text;
pub mod transition;
pub mod tree;
pub mod validate;

pub use actor::Actor;
pub use content::{
    Body, Draft, Edition, Heading, RENDERER_VERSION, ReleasedEdition, Snapshot, Source, Topic,
};
pub use details::{Author, Details, EditionDetails, Fields, Paths, ReleasedDetails, Tag};
pub use failure::{Failure, Violation};
pub use id::{CacheTag, Digest, IdempotencyKey, LaunchId, PublicId, Slug};
pub use media::Media;
pub use placement::Placement;
pub use preview::{LaunchScope, PreviewScope};
pub use site::{Locale, Site};
pub use state::{
    Annotations, Article, DraftPlace, Drift, Editing, Head, Live, Precondition, Saved, State,
};
pub use term::{Names, Naming, Term, TermKind};
