//! MkDocs' cross-references: `[text][target]`, where no line defines the target.

use std::ops::Range;

use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag};
use regex::regex;

/// A link of which only the text is left.
pub struct Unlinked {
    /// Counted from 0.
    pub line: usize,
    pub target: String,
}

/// The old site had code that looked each target up. Keeps every line where it was.
pub fn unlink(markdown: &str) -> (String, Vec<Unlinked>) {
    let mut plain = String::new();
    let mut unlinked = Vec::new();
    let mut copied = 0;
    let mut line = 0;
    for (link, target) in undefined(markdown) {
        let Some(before) = markdown.get(copied..link.start) else {
            continue;
        };
        let typed = &markdown[link.clone()];
        let (text, rest) = match regex!(r"(?s)^\[(.*)\]\[[^\[\]\n]+\]$").captures(typed) {
            Some(parts) => (parts.extract::<1>().1[0], link.end),
            None if markdown[link.end..].starts_with("[]") => {
                (&typed[1..typed.len() - 1], link.end + "[]".len())
            }
            None => continue,
        };
        line += before.matches('\n').count();
        unlinked.push(Unlinked { line, target });
        line += text.matches('\n').count();
        plain.extend([before, text]);
        copied = rest;
    }
    (plain + &markdown[copied..], unlinked)
}

/// Where each stands, with its target. `list[row][column]`, `[i][j]` and `[1][2]` are none.
fn undefined(markdown: &str) -> Vec<(Range<usize>, String)> {
    let as_link = |broken: BrokenLink<'_>| {
        let has_two_parts = matches!(broken.link_type, LinkType::Reference | LinkType::Collapsed);
        let before = &markdown[..broken.span.start];
        let is_in_word = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ']');
        let is_name = regex!(r"\p{L}.|.\p{L}").is_match(&broken.reference);
        (has_two_parts && is_name && !is_in_word).then(|| ("".into(), "".into()))
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    let parser = Parser::new_with_broken_link_callback(markdown, options, Some(as_link));
    let links = parser.into_offset_iter();
    let undefined = links.filter_map(|(event, range)| match event {
        Event::Start(Tag::Link {
            link_type: LinkType::ReferenceUnknown | LinkType::CollapsedUnknown,
            id,
            ..
        }) => Some((range, id.trim_matches('`').into())),
        _ => None,
    });
    undefined.collect()
}
