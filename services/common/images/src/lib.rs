//! Uploaded images as the public gets them: without location or camera data, and at several widths. An upload itself
//! is never changed, so its hash stays that of the bytes that were sent.

mod metadata;
mod resize;

pub use metadata::{is_on_its_side, without_metadata};
pub use resize::{Resized, resized};
