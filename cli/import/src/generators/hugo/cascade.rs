//! Front matter that a section, or the settings, hand down.

use std::cmp::Reverse;

use globset::GlobBuilder;
use serde_json::Value;

use super::{is_section, kind, logical_path};
use crate::{front_matter::FrontMatter, page::Page, paths};

/// One set of values, and the pages that it is for.
struct Cascade {
    folder: String,
    language: String,
    values: Vec<(String, String)>,
}

fn cascades(matter: &FrontMatter, folder: &str, language: &str) -> Vec<Cascade> {
    let cascade = |key: String| Cascade {
        folder: paths::as_prefix(&folder.to_lowercase()),
        language: language.into(),
        values: matter
            .below(&key)
            .map(|(key, value, _)| (key.into(), value.into()))
            .collect(),
    };
    matter.items("cascade").into_iter().map(cascade).collect()
}

impl Cascade {
    fn is_for(&self, page: &Page) -> bool {
        let path = logical_path(page).to_lowercase();
        let kind = kind(page);
        let meets = |(key, pattern): &(String, String)| {
            let actual = match key.trim_start_matches('_').strip_prefix("target.") {
                Some("path") => format!("/{path}"),
                Some("kind") => kind.into(),
                Some("lang") => page.file.language.clone(),
                Some("environment") => "production".into(),
                _ => return true,
            };
            // A pattern that cannot be read may hide this page.
            let glob = GlobBuilder::new(&pattern.replace("**", "**/*").replace("**/*/", "**/"))
                .case_insensitive(true)
                .literal_separator(true)
                .build();
            glob.map_or(true, |glob| glob.compile_matcher().is_match(actual))
        };
        self.language == page.file.language
            && format!("{path}/").starts_with(&self.folder)
            && self.values.iter().all(meets)
    }
}

/// The nearest ancestor's value wins, and a page's own wins over all.
pub fn apply<'a>(pages: &mut [Page], of_settings: impl Fn(&str) -> &'a Value) {
    let sections = pages.iter().filter(|page| is_section(page));
    let mut all: Vec<_> = sections
        .flat_map(|page| cascades(&page.matter, logical_path(page), &page.file.language))
        .collect();
    all.sort_by_key(|cascade| Reverse(cascade.folder.len()));
    let languages: std::collections::BTreeSet<_> = pages
        .iter()
        .map(|page| page.file.language.as_str())
        .collect();
    for language in languages {
        let matter =
            FrontMatter::of_json(&serde_json::json!({ "cascade": of_settings(language) }), 1)
                .unwrap_or_default();
        all.extend(cascades(&matter, "", language));
    }
    for page in pages {
        for cascade in &all {
            if cascade.is_for(page) {
                cascade
                    .values
                    .iter()
                    .for_each(|(key, value)| page.matter.inherit(key, value));
            }
        }
    }
}
