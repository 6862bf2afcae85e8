//! A body as blocks of whole lines. List items and table rows are blocks.

use std::ops::Range;

use diptych_article::script::is_ideographic;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Heading(u8),
    Paragraph,
    Item,
    Row,
    Code,
    Html,
    /// Rules, link definitions, and the line under a table's head.
    Other,
}

/// The serde form is how a basis is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub kind: Kind,
    /// Its lines, joined by `\n`.
    pub text: String,
    /// Counted from 0. Empty in a stored basis.
    #[serde(skip)]
    pub lines: Range<usize>,
}

/// Every line that is not blank is in exactly one block.
pub fn cut(markdown: &str) -> Vec<Block> {
    let lines = Vec::from_iter(markdown.lines());
    let is_blank = |line: &usize| lines[*line].trim_matches([' ', '\t']).is_empty();
    let mut blocks = Vec::new();
    let mut add = |kind, range: Range<usize>| {
        let last = range.clone().rev().find(|line| !is_blank(line));
        blocks.extend(last.map(|last| Block {
            kind,
            text: lines[range.start..=last].join("\n"),
            lines: range.start..last + 1,
        }));
    };
    let mut done = 0;
    let end = (Kind::Other, lines.len()..lines.len());
    for (kind, range) in parsed(markdown).into_iter().chain([end]) {
        let start = range.start.clamp(done, lines.len());
        for line in done..start {
            add(Kind::Other, line..line + 1);
        }
        done = range.end.clamp(start, lines.len());
        add(kind, start..done);
    }
    blocks
}

/// The blocks that say anything.
pub fn meaningful(markdown: &str) -> Vec<Block> {
    let mut blocks = cut(markdown);
    blocks.retain(|block| match block.kind {
        Kind::Other => block.text.contains(char::is_alphanumeric),
        _ => !block.text.trim().is_empty(),
    });
    blocks
}

/// The lines of each block that has no other inside it.
fn parsed(markdown: &str) -> Vec<(Kind, Range<usize>)> {
    let line_ends = Vec::from_iter(markdown.match_indices('\n').map(|(at, _)| at));
    let line_of = |byte: usize| line_ends.partition_point(|end| *end < byte);
    let lines =
        |bytes: Range<usize>| line_of(bytes.start)..line_of(bytes.end.saturating_sub(1)) + 1;
    let mut found: Vec<(Kind, Range<usize>)> = Vec::new();
    // The end of the block that the events are inside of.
    let mut inside_until = 0;
    let mut opens_an_item = false;
    // The text of a tight list's item is in no paragraph.
    let mut is_in_bare_text = false;
    for (event, bytes) in Parser::new_ext(markdown, OPTIONS).into_offset_iter() {
        if bytes.start < inside_until {
            continue;
        }
        let prose = if opens_an_item {
            Kind::Item
        } else {
            Kind::Paragraph
        };
        let kind = match event {
            Event::Start(Tag::Paragraph) => prose,
            Event::Start(Tag::Heading { level, .. }) => Kind::Heading(level as u8),
            Event::Start(Tag::CodeBlock(_)) => Kind::Code,
            Event::Start(Tag::HtmlBlock) => Kind::Html,
            Event::Start(Tag::TableHead | Tag::TableRow) => Kind::Row,
            Event::Rule => Kind::Other,
            Event::Start(tag) if is_container(tag.to_end()) => {
                opens_an_item = tag == Tag::Item;
                is_in_bare_text = false;
                continue;
            }
            Event::End(_) => continue,
            _ => {
                match found.last_mut().filter(|_| is_in_bare_text) {
                    Some((_, last)) => last.end = last.end.max(lines(bytes).end),
                    None => found.push((prose, lines(bytes))),
                }
                opens_an_item = false;
                is_in_bare_text = true;
                continue;
            }
        };
        inside_until = bytes.end;
        opens_an_item = false;
        is_in_bare_text = false;
        found.push((kind, lines(bytes)));
    }
    found
}

fn is_container(tag: TagEnd) -> bool {
    matches!(
        tag,
        TagEnd::BlockQuote(_)
            | TagEnd::List(_)
            | TagEnd::Item
            | TagEnd::Table
            | TagEnd::FootnoteDefinition
    )
}

impl Block {
    pub fn is_prose(&self) -> bool {
        matches!(self.kind, Kind::Paragraph | Kind::Item)
    }

    /// Its text without the marks of the quotations and the list that it is in.
    pub fn own_text(&self) -> String {
        let lines = self
            .text
            .lines()
            .map(|line| line.trim_start_matches(['>', ' ', '\t']));
        let text = Vec::from_iter(lines).join("\n");
        match text.split_once(char::is_whitespace) {
            Some((_marker, rest)) if self.kind == Kind::Item => rest.into(),
            _ => text,
        }
    }

    /// What it says. Wrapping, padding and an item's number make no difference, but the indentation of code does.
    pub fn meaning(&self) -> String {
        if self.kind != Kind::Code {
            return without_spacing(&self.own_text());
        }
        let indentation = &self.text[..self.text.len() - self.text.trim_start().len()];
        let lines = self.text.lines();
        let lines = lines.map(|line| line.strip_prefix(indentation).unwrap_or(line).trim_end());
        Vec::from_iter(lines).join("\n")
    }
}

/// Keeps only the spaces that part two words, and those in code.
pub fn without_spacing(text: &str) -> String {
    let is_of_a_word = |c: char| c.is_alphanumeric() && !is_ideographic(c);
    let mut kept = String::with_capacity(text.len());
    let mut is_in_code = false;
    for part in text.split_whitespace() {
        if is_in_code || (kept.ends_with(is_of_a_word) && part.starts_with(is_of_a_word)) {
            kept.push(' ');
        }
        kept += part;
        let delimiters = part.split(|c| c != '`').filter(|run| !run.is_empty());
        is_in_code ^= delimiters.count() % 2 == 1;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::{Kind::*, *};

    #[test]
    fn every_line_is_in_one_block() {
        let markdown = "# A\r\n\r\none\ntwo\n\n- **a**\n  b\n  1. c\n-\n\n```\nx\n\ny\n```\n| h |\n|---|\n| r |\n\n> q\n>\n> <p>\n\n[l]: /u\n";
        let found = Vec::from_iter(
            cut(markdown)
                .into_iter()
                .map(|block| (block.kind, block.lines)),
        );
        let expected = [
            (Heading(1), 0..1),
            (Paragraph, 2..4),
            (Item, 5..7),
            (Item, 7..8),
            (Other, 8..9),
            (Code, 10..15),
            (Row, 15..16),
            (Other, 16..17),
            (Row, 17..18),
            (Paragraph, 19..20),
            (Other, 20..21),
            (Html, 21..22),
            (Other, 23..24),
        ];
        assert_eq!(found, expected);
    }
}
