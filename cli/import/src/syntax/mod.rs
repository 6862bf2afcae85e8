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
mod scan;
mod shape;
mod tag;
mod tidy;

use std::collections::BTreeMap;

pub use self::{
    anchors::Anchors,
    dialect::{Dialect, Feature},
    shape::{destination, escape, link},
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

/// `body` begins on `first_line` of the file at `path`.
pub fn convert(body: &str, path: &str, first_line: usize, context: &Context<'_>) -> Converted {
    let mut converted = convert::page(body, path, first_line, context);
    converted.markdown = paragraphs::spell_out(&converted.markdown, context.dialect);
    converted.markdown = tidy::without_false_code(&converted.markdown, context.dialect);
    converted.markdown = anchors::keep(&converted.markdown, context.dialect.anchors);
    for (in_body, message) in leftovers::find(&converted.markdown) {
        converted.warnings.push(Warning {
            line: converted.lines.get(in_body).copied().unwrap_or(first_line),
            loss: Loss::Shown,
            message,
        });
    }
    converted
}

#[cfg(test)]
mod tests;
