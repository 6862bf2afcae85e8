//! Uploaded files. Each is named by the hash of its bytes, so its address never needs to change.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Digest;

pub const PREFIX: &str = "/media/";

/// The extension and media type of everything that may be uploaded.
pub const TYPES: [(&str, &str); 7] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("svg", "image/svg+xml"),
    ("pdf", "application/pdf"),
];

/// The widths at which an image is also served, at its path with `?w=`.
pub const WIDTHS: [u32; 4] = [480, 720, 1080, 1440];
/// A larger image is never decoded, and is served only as it is.
pub const MAX_RESIZED_PIXELS: u64 = 50_000_000;
/// What `sizes` says of an image that is at least as wide as the text.
pub const TEXT_WIDTH: u32 = 720;

pub fn is_resizable(extension: &str) -> bool {
    matches!(extension, "jpg" | "png" | "webp")
}

/// The `srcset` of an upload at these widths.
pub fn source_set(path: &str, widths: impl Iterator<Item = u32>) -> String {
    widths
        .map(|width| format!("{path}?w={width} {width}w"))
        .collect::<Vec<_>>()
        .join(", ")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Media {
    pub digest: Digest,
    pub extension: String,
    pub size: u32,
    /// The width in pixels, or 0 if the file does not say.
    pub width: u32,
    pub height: u32,
    /// That of the file that it was first uploaded from, or empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uploaded: Option<Timestamp>,
}

impl Media {
    pub fn path(&self) -> String {
        format!("{PREFIX}{}.{}", self.digest, self.extension)
    }

    /// Orders the library. One whose time is not known comes before all others.
    pub fn sort_key(&self) -> String {
        let time = self.uploaded.map(crate::date::sortable).unwrap_or_default();
        format!("{time} {}", self.digest)
    }

    /// `None` unless there are narrower copies.
    pub fn source_set(&self) -> Option<String> {
        let pixels = u64::from(self.width) * u64::from(self.height);
        let narrower = source_set(
            &self.path(),
            WIDTHS.into_iter().filter(|width| *width < self.width),
        );
        let has_copies =
            is_resizable(&self.extension) && pixels <= MAX_RESIZED_PIXELS && !narrower.is_empty();
        has_copies.then(|| format!("{narrower}, {} {}w", self.path(), self.width))
    }

    pub fn media_type(&self) -> &'static str {
        let known = TYPES
            .iter()
            .find(|(extension, _)| *extension == self.extension);
        known.map_or("application/octet-stream", |(_, media_type)| media_type)
    }
}

/// The digest in a path that has the form of [`Media::path`].
pub fn digest_in(path: &str) -> Option<Digest> {
    Digest::new(path.strip_prefix(PREFIX)?.get(..64)?)
}

/// Every file that the text may refer to. Only the renderer can tell which it really does.
pub fn mentioned(text: &str) -> BTreeSet<Digest> {
    memchr::memmem::find_iter(text.as_bytes(), PREFIX)
        .filter_map(|at| digest_in(&text[at..]))
        .collect()
}
