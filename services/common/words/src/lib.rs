//! The rules of search, for the site's index and the editors' list alike: which terms a text has, and which of them
//! a query asks for. Nothing here knows an index.
//!
//! A text is folded into letters, and those are cut into units: words, and runs of Chinese. Each word and each
//! Chinese character has a position, and one or more terms stand at it.

mod fold;
mod occurrences;
mod query;
mod simplified;
mod stem;
mod terms;
#[cfg(test)]
mod tests;
pub mod titles;
mod units;

pub use occurrences::{Occurrences, Positions};
pub use query::{Clause, Pattern, Query};
pub use stem::Stemmer;
pub use terms::{Token, each_token};
pub use units::offset_of;

/// Raise it whenever a text gets other terms or positions than before. An index of another version is rebuilt.
pub const VERSION: u32 = 1;
