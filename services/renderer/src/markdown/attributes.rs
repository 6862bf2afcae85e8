//! The sanitizer's time grows with the square of an attribute's length, so that has a limit.

use super::{report::Report, tree::Element};

/// More than any server takes as an address.
const MAX_BYTES: usize = 16 << 10;

pub fn remove_long_values(root: &mut Element, report: &mut Report) {
    root.walk(&mut |element| {
        for (name, _) in element
            .attributes
            .extract_if(.., |(_, value)| value.len() > MAX_BYTES)
        {
            let why = format!(
                "has `{name}` of more than {MAX_BYTES} bytes on <{}>, which is removed",
                element.name
            );
            report.warn(element.at, "removed_attribute", why);
        }
    });
}
