//! A generator's own syntax becomes plain Markdown. Code samples stay as written.
//!
//! [`scan`] finds tags in each of a dialect's [`notations`], [`meanings`] says what each tag becomes, and [`convert`]
//! puts the result together. To support another shortcode or component, add a row to a table in [`meanings`].

mod anchors;
mod bindings;
mod convert;
mod dialect;
mod excerpt;
mod fences;
mod leftovers;
mod lines;
mod meanings;
mod notations;
mod paragraphs;
mod references;
mod samples;
mod scan;
mod shape;
mod tag;
mod tidy;

use std::collections::BTreeMap;

use self::references::Unlinked;
pub use self::{
    anchors::Anchors,
    dialect::{Dialect, Feature},
    shape::{capitalised, destination, escape, link},
};

/// What a page's syntax may refer to.
pub trait Surroundings {
    /// A value from the front matter or the site's settings.
    fn variable(&self, name: &str) -> Option<String>;

    /// The path and text of the file that `from` refers to as `typed`, or why there is none.
    fn include(&self, from: &str, typed: &str) -> Result<(String, String), String>;

    /// The title of the page whose file has this name.
    fn title_of(&self, name: &str) -> Option<String>;
}

/// A site's own shortcodes and components, by lower-case name, each with the Markdown that it stands for.
pub type Mappings = BTreeMap<String, String>;

pub struct Context<'a> {
    pub dialect: &'a Dialect,
    pub mappings: &'a Mappings,
    pub surroundings: &'a dyn Surroundings,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// Readers will see the syntax.
    Shown,
    /// A shortcode or component has no counterpart here.
    Unknown,
    /// Text that the old site took from elsewhere is missing.
    Missing,
    /// A link has become plain text.
    Link,
}

#[derive(Debug, PartialEq)]
pub struct Warning {
    pub line: usize,
    pub loss: Loss,
    pub message: String,
}

#[derive(Default)]
pub struct Converted {
    pub markdown: String,
    /// The file's line for each line of the Markdown.
    pub lines: Vec<usize>,
    pub warnings: Vec<Warning>,
    /// The Markdown files that were included. Links in them lead from where they are.
    pub partials: Vec<String>,
    /// The name of a tag that kept part of the page from the public.
    pub lock: Option<String>,
}

impl Converted {
    /// `in_body` counts the Markdown's lines from 0.
    fn warn(&mut self, in_body: usize, loss: Loss, message: String) {
        let line = self.lines.get(in_body).or(self.lines.last());
        self.warnings.push(Warning {
            line: line.copied().unwrap_or(1),
            loss,
            message,
        });
    }
}

/// `body` begins on `first_line` of the file at `path`.
pub fn convert(body: &str, path: &str, first_line: usize, context: &Context<'_>) -> Converted {
    let mut converted = convert::page(body, path, first_line, context);
    converted.markdown = paragraphs::spell_out(&converted.markdown, context.dialect);
    converted.markdown = tidy::without_false_code(&converted.markdown, context.dialect);
    if context.dialect.has(Feature::CrossReferences) {
        let (markdown, unlinked) = references::unlink(&converted.markdown);
        converted.markdown = markdown;
        for Unlinked { line, target } in unlinked {
            let why = format!("has a cross-reference to `{target:.100}`; only its text is kept");
            converted.warn(line, Loss::Link, why);
        }
    }
    converted.markdown = anchors::keep(&converted.markdown, context.dialect.anchors);
    for (line, message) in leftovers::find(&converted.markdown) {
        converted.warn(line, Loss::Shown, message);
    }
    converted
}

#[cfg(test)]
mod tests;
