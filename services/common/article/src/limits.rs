//! Every limit on input, by name.
//!
//! [`DRAFT`], [`SNAPSHOT`] and [`ANNOTATIONS`] leave more than half a MiB of MongoDB's 16 MiB
//! document for counters and events, so an unpublish always fits.

use crate::Failure;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub name: &'static str,
    pub maximum: usize,
    pub unit: &'static str,
}

const fn limit(name: &'static str, maximum: usize, unit: &'static str) -> Limit {
    Limit {
        name,
        maximum,
        unit,
    }
}

const MIB: usize = 1 << 20;

pub const SLUG: Limit = limit("slug", 120, "characters");
pub const MARKDOWN: Limit = limit("markdown", MIB, "bytes");
pub const NESTING: Limit = limit("nesting", 100, "levels");
/// The limit on every title and name.
pub const TITLE: Limit = limit("title", 300, "characters");
pub const DESCRIPTION: Limit = limit("description", 1000, "characters");
pub const SOURCES: Limit = limit("sources", 200, "sources");
/// The limit on every URL and on an alias.
pub const URL: Limit = limit("url", 2000, "bytes");
pub const ALIASES: Limit = limit("aliases", 100, "aliases");
pub const PATH: Limit = limit("path", 512, "bytes");
/// How many paths one article may have given up.
pub const EARLIER_PATHS: Limit = limit("earlier_paths", 500, "paths");
/// The root of a tree is its first level.
pub const DEPTH: Limit = limit("depth", 10, "levels");
pub const TAGS: Limit = limit("tags", 32, "tags");
pub const AUTHORS: Limit = limit("authors", 32, "authors");
pub const REPLACES: Limit = limit("replaces", 32, "articles");
pub const FIELDS: Limit = limit("fields", 64, "fields");
/// The names and values of an article's fields, or of one edition's.
pub const FIELD_BYTES: Limit = limit("field_bytes", 16 << 10, "bytes");
pub const FIELD_NAME: Limit = limit("field_name", 64, "characters");
pub const ANNOTATIONS: Limit = limit("annotations", 64 << 10, "bytes");
pub const DRAFT: Limit = limit("draft", 5 * MIB, "bytes");
pub const SNAPSHOT: Limit = limit("snapshot", 10 * MIB, "bytes");
pub const MEDIA: Limit = limit("media", 15 * MIB, "bytes");
/// Those that one request follows or dismisses.
pub const CHANGES: Limit = limit("changes", 1000, "changes");
pub const COMMENT: Limit = limit("comment", 4000, "characters");
/// Those of one article, from one release to the next.
pub const COMMENTS: Limit = limit("comments", 256 << 10, "bytes");
pub const LAUNCH_ITEMS: Limit = limit("launch_items", 200, "items");
/// The snapshots of a launch's members, each measured as for [`SNAPSHOT`].
pub const LAUNCH_BYTES: Limit = limit("launch_bytes", 32 * MIB, "bytes");
pub const SCHEDULED_LAUNCHES: Limit = limit("scheduled_launches", 100, "launches");
/// Those of one article that are erased without the rest of it.
pub const ERASED_RELEASES: Limit = limit("erased_releases", 5000, "releases");
pub const QUERY: Limit = limit("query", 200, "characters");
/// One gRPC message or HTTP body.
pub const REQUEST: Limit = limit("request", 32 * MIB, "bytes");

impl Limit {
    pub fn check(self, field: impl std::fmt::Display, size: usize) -> Result<(), Failure> {
        if size > self.maximum {
            Err(self.exceeded(field))
        } else {
            Ok(())
        }
    }

    pub fn exceeded(self, field: impl std::fmt::Display) -> Failure {
        Failure::TooLarge {
            field: field.to_string(),
            limit: self,
        }
    }

    pub fn describe(self) -> String {
        format!(
            "is past the {} limit of {} {}",
            self.name, self.maximum, self.unit
        )
    }
}
