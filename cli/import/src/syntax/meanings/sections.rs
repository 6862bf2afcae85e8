//! Tabs, parts that fold away, and wrappers that only lay out what they hold.

use super::Use;
use crate::syntax::{
    fences,
    lines::dedent,
    shape::{Shape, escape_html, escape_outside_code, inline_html},
    tag::Kind,
};

const WRAPPERS: [&str; 22] = [
    "tabs",
    "tabpane",
    "codegroup",
    "steps",
    "step",
    "cards",
    "cardpane",
    "cardgrid",
    "columns",
    "column",
    "filetree",
    "container",
    "fragment",
    "clientonly",
    "browseronly",
    "raw",
    "vpre",
    "html",
    "caption",
    "figurecaption",
    "pullquote",
    "rawhtml",
];
const TABS: [&str; 2] = ["tab", "tabitem"];
const FOLDS: [&str; 7] = [
    "details",
    "expand",
    "collapse",
    "spoiler",
    "fold",
    "folding",
    "hidetoggle",
];
const LABELS: [&str; 7] = [
    "summary", "header", "label", "title", "tabname", "name", "value",
];

pub fn shape(
    Use {
        tag, word, inner, ..
    }: &Use<'_>,
) -> Option<Shape> {
    let word = word.as_str();
    if let Some(title) = tag.named(&["title"]).filter(|_| word == "step") {
        return Some(Shape::titled(&escape_outside_code(title.trim())));
    }
    if WRAPPERS.contains(&word) {
        return Some(Shape::Contents);
    }
    let label = tag
        .named(&LABELS)
        .map_or_else(|| tag.words_from(0), Into::into);
    if TABS.contains(&word) {
        let opening = match tag.kind {
            Kind::Container => format!("[!TAB] {label}"),
            _ => format!("[!TAB] {}", escape_outside_code(&label)),
        };
        // Docsy shows a tab that has a language as code.
        return Some(
            match tag
                .named(&["lang", "codelang"])
                .filter(|_| tag.named(&["text"]) != Some("true"))
            {
                Some(language) => {
                    let code = fences::around(&dedent(inner), language, "");
                    Shape::quote_of(&opening, &code)
                }
                None => Shape::quote(&opening),
            },
        );
    }
    if !FOLDS.contains(&word) {
        return None;
    }
    let summary = if inner.trim_start().starts_with("<summary") {
        String::new()
    } else {
        // Hexo's themes put a colour first, or last.
        let colour =
            regex::regex!(r"^(?:[a-z]+ ?@|[a-z]+(?: open)?, )|(?:, *#[[:xdigit:]]{3,8})+$");
        let title = match tag.kind {
            Kind::Template => escape_html(&colour.replace(&label, "")),
            // Only Markdown can use the page's definitions of links.
            Kind::Container if label.contains("][") => format!("\n\n{label}\n\n"),
            Kind::Container => inline_html(&label),
            _ => escape_html(&label),
        };
        format!("<summary>{title}</summary>")
    };
    Some(Shape::Block {
        before: format!("<details>{summary}\n"),
        prefix: "",
        after: "\n</details>".into(),
    })
}
