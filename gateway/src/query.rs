//! Values in a query string. An empty one counts as absent.

use std::borrow::Cow;

use diptych_article::Slug;

pub fn parameter<'a>(query: Option<&'a str>, name: &str) -> Option<Cow<'a, str>> {
    url::form_urlencoded::parse(query?.as_bytes())
        .find(|(found, value)| found == name && !value.is_empty())
        .map(|(_, value)| value)
}

/// `Some(None)` if it is not given.
pub fn slug_in(query: Option<&str>, name: &str) -> Option<Option<Slug>> {
    parameter(query, name).map_or(Some(None), |text| Slug::new(&text).map(Some))
}
