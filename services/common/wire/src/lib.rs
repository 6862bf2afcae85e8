//! The edge between the API's messages and the article's own types.

mod convert;
mod json;
mod problem;

pub use convert::{FromWire, ToWire, optional, required};
pub use json::from_json;
pub use problem::{Problem, Reply, reply};
