//! What the author should know about one edition, by line.

use std::collections::BTreeSet;

use diptych_article::{Digest, Slug, Violation, limits};

const MAX_NOTES: usize = 500;

/// A link to an article of this site.
#[derive(Debug, PartialEq)]
pub struct Link {
    pub slug: Slug,
    pub locale: String,
    pub line: u32,
}

/// A link to another path of this site, which may be relative to the page's own.
#[derive(Debug, PartialEq)]
pub struct PathLink {
    /// As it was written, without a query or fragment.
    pub reference: String,
    pub line: u32,
}

pub struct Report {
    pub field: String,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    pub links: Vec<Link>,
    pub path_links: Vec<PathLink>,
    /// The uploaded files that the body uses.
    pub media: BTreeSet<Digest>,
    line_ends: Vec<usize>,
}

impl Report {
    pub(super) fn new(field: String, source: &str) -> Self {
        let line_ends = source.match_indices('\n').map(|(at, _)| at).collect();
        Self {
            field,
            violations: Vec::new(),
            warnings: Vec::new(),
            links: Vec::new(),
            path_links: Vec::new(),
            media: BTreeSet::new(),
            line_ends,
        }
    }

    fn line(&self, at: usize) -> usize {
        self.line_ends.partition_point(|end| *end < at) + 1
    }

    pub(super) fn refuse(&mut self, at: usize, code: &str, why: String) {
        if self.violations.len() < MAX_NOTES {
            self.violations
                .push(Violation::new(&self.field, code, why).at(self.line(at)));
        }
    }

    pub(super) fn warn(&mut self, at: usize, code: &str, why: String) {
        self.warn_on_line(self.line(at), code, why);
    }

    pub(super) fn warn_on_line(&mut self, line: usize, code: &str, why: String) {
        let (code, why) = match self.warnings.len() {
            ..MAX_NOTES => (code, why),
            MAX_NOTES => (
                "more",
                format!("has more warnings than the {MAX_NOTES} that are listed"),
            ),
            _ => return,
        };
        self.warnings
            .push(Violation::new(&self.field, code, why).at(line));
    }

    pub(super) fn path_link(&mut self, at: usize, reference: &str) {
        if self.path_links.len() < 10 * MAX_NOTES && reference.len() <= limits::URL.maximum {
            self.path_links.push(PathLink {
                reference: reference.into(),
                line: self.line(at).try_into().unwrap_or(u32::MAX),
            });
        }
    }

    pub(super) fn link(&mut self, at: usize, locale: &str, slug: Slug) {
        if self.links.len() < 10 * MAX_NOTES {
            self.links.push(Link {
                slug,
                locale: locale.into(),
                line: self.line(at).try_into().unwrap_or(u32::MAX),
            });
        }
    }
}
