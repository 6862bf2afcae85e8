//! Finds the tags outside code, from left to right, and pairs those that open with those that close.
//!
//! Generators read their tags before Markdown does, so authors indent code fences inside them freely. A Markdown parser
//! would not see those fences, which is why this finds code by itself.

use std::{cell::Cell, collections::HashMap, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Parser};
use regex::regex;

use super::{
    Dialect, Feature, fences,
    lines::indent_of,
    notations::{self, Found, Notations},
    tag::{End, Kind, Tag},
};

/// Looking for ends that never come may take this many passes over a body. After that, the rest is text.
const MAX_PASSES: usize = 64;

/// A place in a body.
pub struct Cursor<'a> {
    pub body: &'a str,
    pub dialect: &'a Dialect,
    pub at: usize,
    line: Range<usize>,
    /// Where the line's indentation ends.
    text_start: usize,
    pub indent: usize,
    budget: Cell<usize>,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a str {
        &self.body[self.at..]
    }

    pub fn before_on_line(&self) -> &'a str {
        &self.body[self.line.start..self.at]
    }

    pub fn rest_of_line(&self) -> &'a str {
        &self.body[self.at..self.line.end]
    }

    pub fn begins_line(&self) -> bool {
        self.at == self.text_start
    }

    pub fn is_in_heading(&self) -> bool {
        self.body[self.text_start..].starts_with('#')
    }

    /// The rest of the line, if nothing but indentation comes before.
    pub fn whole_line(&self) -> Option<&'a str> {
        self.begins_line().then(|| self.rest_of_line())
    }

    /// Counts bytes that were looked at.
    pub fn spend(&self, bytes: usize) {
        self.budget.set(self.budget.get().saturating_sub(bytes));
    }

    /// What stands between `opening`, which is here, and the next `closing`. Also the length of all three.
    pub fn between(&self, opening: &str, closing: &str) -> Option<(&'a str, usize)> {
        let rest = self.rest().strip_prefix(opening)?;
        let length = rest.find(closing);
        self.spend(length.unwrap_or(rest.len()));
        Some((&rest[..length?], opening.len() + length? + closing.len()))
    }

    /// Where the lines end that follow this one and are indented further.
    pub fn end_of_indented(&self) -> usize {
        let mut end = self.line.end;
        let mut seen = self.line.end;
        for line in self.body[self.line.end..].split('\n').skip(1) {
            seen += 1 + line.len();
            match line.trim_ascii() {
                "" => {}
                _ if indent_of(line) > self.indent => end = seen,
                _ => break,
            }
        }
        self.spend(seen - self.line.end);
        end
    }

    fn enter_line(&mut self) {
        let start = self.body[..self.at].rfind('\n').map_or(0, |at| at + 1);
        let line = self.body[start..].split('\n').next().unwrap_or_default();
        self.line = start..start + line.len();
        self.text_start = self.line.end - line.trim_ascii_start().len();
        self.indent = indent_of(line);
    }

    /// The length of the code span, or else of the backticks, that begin here.
    pub fn code_span(&self) -> usize {
        let mut marks = regex!(r"`+|\n[ \t]*\n").find_iter(self.rest());
        let opening = marks.next().map_or(1, |run| run.len());
        let end = marks.find(|mark| mark.len() == opening || mark.as_str().starts_with('\n'));
        self.spend(end.map_or(self.rest().len(), |end| end.end()));
        end.filter(|end| end.as_str().starts_with('`'))
            .map_or(opening, |end| end.end())
    }

    /// How far it is from here to the next place on this line at which a tag can begin.
    fn plain_text(&self) -> usize {
        if self.at < self.text_start {
            return self.text_start - self.at;
        }
        let bytes = self.rest_of_line().bytes();
        bytes
            .take_while(|byte| !byte.is_ascii_punctuation())
            .count()
    }

    fn read(&self, notations: &Notations) -> Found {
        let Some(next) = self.rest().chars().next() else {
            return Found::Text(1);
        };
        if !(next.is_ascii_punctuation() || self.begins_line()) {
            return Found::Text(self.plain_text().max(next.len_utf8()));
        }
        fences::find(self)
            .or_else(|| notations.find(self))
            .unwrap_or_else(|| match next {
                '`' => Found::Text(self.code_span()),
                '\\' if self.rest()[1..].starts_with(|c: char| c.is_ascii_punctuation()) => {
                    Found::Text(2)
                }
                _ => Found::Text(next.len_utf8()),
            })
    }
}

pub fn tags(body: &str, dialect: &Dialect) -> Vec<Tag> {
    let mut cursor = Cursor {
        body,
        dialect,
        at: 0,
        line: 0..0,
        text_start: 0,
        indent: 0,
        budget: Cell::new(MAX_PASSES * body.len().max(1 << 16)),
    };
    cursor.enter_line();
    let mut code = indented_code(body, dialect).into_iter().peekable();
    let notations = Notations::of(dialect);
    let mut pairs = Pairs::default();
    let mut is_in_html = false;
    while cursor.at < body.len() && cursor.budget.get() > 0 {
        if cursor.at > cursor.line.end {
            cursor.enter_line();
        }
        pairs.close_blocks(cursor.at);
        // Inside a tag, indentation only shows the nesting.
        if let Some(block) = code.next_if(|block| block.start <= cursor.at) {
            if !pairs.is_inside_any() {
                cursor.at = cursor.at.max(block.end);
            }
            continue;
        }
        if let Some(line) = cursor.whole_line() {
            is_in_html = !line.is_empty() && (is_in_html || regex!(r"^</?[a-z]").is_match(line));
        }
        match cursor.read(&notations) {
            Found::Text(length) => cursor.at += length,
            Found::Tag(tag, length) => {
                let tag = Tag {
                    span: cursor.at..cursor.at + length,
                    indent: cursor.indent,
                    begins_line: cursor.begins_line(),
                    is_in_html,
                    ..tag
                };
                cursor.at += length;
                cursor.at += notations::verbatim_length(&cursor, &tag).unwrap_or(0);
                pairs.add(tag);
            }
        }
    }
    pairs.close_blocks(body.len());
    notations::describe_tabs(&mut pairs.tags);
    pairs.tags
}

/// The indented code blocks, in order. One that begins with a block's tag is not meant as code.
fn indented_code(body: &str, dialect: &Dialect) -> Vec<Range<usize>> {
    // Python-Markdown nests its lists by four spaces where CommonMark would see code.
    if dialect.has(Feature::StrictMdx) || dialect.has(Feature::PyMdown) {
        return Vec::new();
    }
    let structure = regex!(r"\{\{[<%]\s*/?(?:tab|alert)|</?Tab|^\s*:::");
    let blocks = Parser::new(body)
        .into_offset_iter()
        .filter(|(event, range)| {
            matches!(
                event,
                Event::Start(pulldown_cmark::Tag::CodeBlock(CodeBlockKind::Indented))
            ) && !structure.is_match(&body[range.clone()])
        });
    blocks.map(|(_, range)| range).collect()
}

#[derive(Default)]
struct Pairs {
    tags: Vec<Tag>,
    /// The places of the tags that wait for a closing one, by pair, innermost last.
    open: HashMap<String, Vec<usize>>,
    /// How many of those are of a kind that is always closed.
    containers: usize,
    /// The place and end of each open block that ends with its indentation, innermost last.
    blocks: Vec<(usize, usize)>,
}

impl Pairs {
    fn is_inside_any(&self) -> bool {
        self.containers > 0
    }

    fn add(&mut self, tag: Tag) {
        let place = self.tags.len();
        let is_container = matches!(tag.kind, Kind::Component | Kind::Html) && tag.begins_line;
        match &tag.end {
            End::Whole => {}
            End::At(end) => self.blocks.push((place, *end)),
            End::Opens(pair) => {
                self.open.entry(pair.clone()).or_default().push(place);
                self.containers += usize::from(is_container);
            }
            End::Closes(pair) => match self.open.get_mut(pair).and_then(Vec::pop) {
                Some(opening) => {
                    let opening = &mut self.tags[opening];
                    opening.closed_by = Some(place);
                    let was_container =
                        matches!(opening.kind, Kind::Component | Kind::Html) && opening.begins_line;
                    self.containers -= usize::from(was_container);
                }
                // These are colons at the end of a sentence.
                None if tag.kind == Kind::Container && !tag.begins_line => return,
                None => {}
            },
        }
        self.tags.push(tag);
    }

    fn close_blocks(&mut self, at: usize) {
        while let Some((opening, end)) = self.blocks.pop_if(|(_, end)| *end <= at) {
            // A fence that is never closed can reach past the block.
            let end = self.tags.last().map_or(end, |last| last.span.end.max(end));
            self.tags[opening].closed_by = Some(self.tags.len());
            self.tags.push(Tag {
                span: end..end,
                ..Tag::new(Kind::Container, "").ending(End::Closes(String::new()))
            });
        }
    }
}
