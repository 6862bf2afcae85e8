//! Uploaded files. Each is named by the hash of its bytes, so its address never needs to change.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Digest;

const PREFIX: &str = "/media/";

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Media {
    pub digest: Digest,
    pub extension: String,
    pub size: u32,
    /// The width in pixels, or 0 if the file does not say.
    pub width: u32,
    pub height: u32,
}

impl Media {
    pub fn path(&self) -> String {
        format!("{PREFIX}{}.{}", self.digest, self.extension)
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
    text.match_indices(PREFIX)
        .filter_map(|(at, _)| digest_in(&text[at..]))
        .collect()
}
