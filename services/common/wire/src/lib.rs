//! The edge between the API's messages and the article's own types.

mod convert;
mod json;
mod problem;

pub use convert::{
    FromWire, ToWire, numeric_page_token, omitted_details, optional, published_details, required,
    with_all_details,
};
pub use json::from_json;
pub use problem::{Problem, Reply, reason, reply};
