//! What a tag becomes.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, html::push_html};
use regex::{Captures, regex};

use super::Loss;

pub enum Shape {
    /// This text in the place of the tag, wherever that is.
    Text(String),
    /// This Markdown in the place of the tag and what it holds.
    Inline(String),
    /// The same, as a block of its own.
    Lines(String),
    /// What it holds, on one line, between these.
    Around(String, String),
    /// What it holds, as a block between these lines, with `prefix` before each of its own.
    Block {
        before: String,
        prefix: &'static str,
        after: String,
    },
    /// What it holds.
    Contents,
    /// The tag as it was typed.
    Unchanged,
    /// The files that it names: Markdown to convert, or else code.
    Files { as_code: bool },
    /// The other shape, and a warning.
    Lossy(Box<Shape>, Loss, String),
}

impl Shape {
    /// Nothing, and what it holds goes too.
    pub fn nothing() -> Self {
        Self::Inline(String::new())
    }

    /// What it holds, as a quote that opens with this line.
    pub fn quote(opening: &str) -> Self {
        Self::Block {
            before: format!("> {}\n>", opening.replace('\n', " ").trim_end()),
            prefix: "> ",
            after: String::new(),
        }
    }

    /// A quote that opens with this line, and has this Markdown in the place of what the tag holds.
    pub fn quote_of(opening: &str, markdown: &str) -> Self {
        let opening = opening.replace('\n', " ");
        let quoted = markdown.replace('\n', "\n> ");
        Self::Lines(format!("> {}\n>\n> {quoted}", opening.trim_end()))
    }

    /// What it holds, below this Markdown in bold.
    pub fn titled(title: &str) -> Self {
        Self::Block {
            before: format!("**{title}**\n"),
            prefix: "",
            after: String::new(),
        }
    }

    /// A list item that has what the tag holds below this text.
    pub fn item(text: &str) -> Self {
        Self::Block {
            before: format!("- {}\n", text.replace('\n', " ").trim()),
            prefix: "  ",
            after: String::new(),
        }
    }

    pub fn losing(self, loss: Loss, message: String) -> Self {
        Self::Lossy(Box::new(self), loss, message)
    }
}

pub fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Text from an argument, for a place where Markdown is read.
pub fn escape(text: &str) -> String {
    let escaped = |c: char| {
        [
            "\\[]<>*_`&".contains(c).then_some('\\'),
            Some(if c == '\n' { ' ' } else { c }),
        ]
    };
    text.chars().flat_map(escaped).flatten().collect()
}

/// The same, but what stands between backticks stays code.
pub fn escape_outside_code(text: &str) -> String {
    let part = |part: &Captures<'_>| match part.name("code") {
        Some(code) => code.as_str().to_owned(),
        None => escape(&part[0]),
    };
    let parts = regex!(r"(?<code>`[^`\n]+`)|[^`]+|`");
    parts.replace_all(text, part).into()
}

/// A line of Markdown, for a place inside HTML.
pub fn inline_html(markdown: &str) -> String {
    // A heading holds no blocks, so `1. Brew` makes no list.
    let heading = format!("# {} #", markdown.replace('\n', " "));
    let is_inside = |event: &Event<'_>| {
        !matches!(
            event,
            Event::Start(Tag::Heading { .. }) | Event::End(TagEnd::Heading(_))
        )
    };
    let mut html = String::new();
    push_html(&mut html, Parser::new(&heading).filter(is_inside));
    html
}

/// Text from an argument, for a place inside HTML.
pub fn escape_html(text: &str) -> String {
    let mut escaped = String::new();
    // Writing to a string cannot fail.
    let _ = pulldown_cmark_escape::escape_html(&mut escaped, &text.replace('\n', " "));
    escaped
}

pub fn destination(url: &str) -> String {
    let url = url
        .trim()
        .replace('<', "%3C")
        .replace('>', "%3E")
        .replace('\\', "%5C")
        .replace('\n', "");
    format!("(<{url}>)")
}

pub fn link(text: &str, url: &str) -> String {
    format!("[{}]{}", escape(text), destination(url))
}
