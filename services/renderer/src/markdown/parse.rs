//! Turns pulldown-cmark's events into the tree.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{
    dollars, emphasis, footnotes, layout,
    nesting::{Nesting, TooDeep},
    report::Report,
    tree::{Element, TEX, is_block},
};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_MATH);

/// One block of raw HTML, or one tag inside a paragraph.
#[derive(Default)]
pub struct Chunk {
    pub html: String,
    pub is_block: bool,
    /// Where its block or paragraph ends in the source.
    pub end: usize,
    /// Where each of its lines starts, here and in the source.
    lines: Vec<(usize, usize)>,
}

impl Chunk {
    fn add(&mut self, html: &str, at: usize) {
        self.lines.push((self.html.len(), at));
        self.html.push_str(html);
    }

    /// The place in the source, which is exact for the line.
    pub fn at(&self, offset: usize) -> usize {
        let line = self
            .lines
            .partition_point(|(start, _)| *start <= offset)
            .saturating_sub(1);
        self.lines
            .get(line)
            .map_or(0, |(start, at)| at + offset - start)
    }
}

pub trait RawHtml {
    fn read(
        &mut self,
        chunk: &Chunk,
        tree: &mut Nesting,
        report: &mut Report,
    ) -> Result<(), TooDeep>;
}

/// Takes out what was put into the source to steer the parser.
fn restore(text: &str) -> Cow<'_, str> {
    let marked = text.as_bytes().contains(&0xef) && text.contains([emphasis::MARK, dollars::MARK]);
    if marked {
        dollars::unmask(&text.replace(emphasis::MARK, "")).into()
    } else {
        text.into()
    }
}

#[derive(Default)]
struct Reader {
    tree: Nesting,
    /// For each open Markdown element: where it ends, if it is a block.
    ends: Vec<Option<usize>>,
    block: Chunk,
    alignments: Vec<Alignment>,
    column: usize,
    in_head: bool,
}

pub fn parse(
    source: &str,
    raw: &mut impl RawHtml,
    report: &mut Report,
) -> Result<Element, TooDeep> {
    let mut reader = Reader::default();
    for (event, range) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
        let at = range.start;
        let tree = &mut reader.tree;
        match event {
            Event::Start(Tag::HtmlBlock) => {
                reader.block = Chunk {
                    is_block: true,
                    end: range.end,
                    ..Chunk::default()
                }
            }
            Event::Html(html) => reader.block.add(&restore(&html), at),
            Event::End(TagEnd::HtmlBlock) => raw.read(&reader.block, tree, report)?,
            Event::InlineHtml(html) => {
                let end = reader
                    .ends
                    .iter()
                    .rev()
                    .find_map(|end| *end)
                    .unwrap_or(source.len());
                let mut chunk = Chunk {
                    end,
                    ..Chunk::default()
                };
                chunk.add(&restore(&html), at);
                raw.read(&chunk, tree, report)?;
            }
            // A single tilde is how Chinese writes a range.
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough)
                if !source[at..].starts_with("~~") =>
            {
                tree.text("~")
            }
            Event::Start(tag) => reader.start(tag, range)?,
            Event::End(tag) => reader.end(tag),
            Event::Text(text) => tree.text(&restore(&text)),
            Event::SoftBreak => tree.text("\n"),
            Event::HardBreak => tree.push(Element::new("br", at)),
            Event::Rule => tree.push(Element::new("hr", at)),
            Event::Code(code) => {
                tree.push(Element::new("code", at).holding(restore(&code).into_owned()))
            }
            Event::InlineMath(tex) => {
                tree.push(Element::new(TEX, at).holding(restore(&tex).into_owned()))
            }
            Event::DisplayMath(tex) => tree.push(
                Element::new(TEX, at)
                    .with("display", "block")
                    .holding(restore(&tex).into_owned()),
            ),
            Event::FootnoteReference(label) => {
                tree.push(Element::new("sup", at).with(footnotes::REFERENCE, restore(&label)))
            }
            Event::TaskListMarker(done) => {
                let input = Element::new("input", at)
                    .with("type", "checkbox")
                    .with("disabled", "");
                tree.push(if done {
                    input.with("checked", "")
                } else {
                    input
                });
            }
        }
    }
    for (tag, at) in reader.tree.unclosed() {
        report.warn(
            at,
            "unclosed_element",
            format!("never closes <{tag}>, which therefore holds the rest of the text"),
        );
    }
    Ok(reader.tree.finish())
}

impl Reader {
    fn open(&mut self, element: Element, end: usize) -> Result<(), TooDeep> {
        self.ends.push(is_block(element.name).then_some(end));
        self.tree.open(element, None)
    }

    fn start(&mut self, tag: Tag<'_>, Range { start, end }: Range<usize>) -> Result<(), TooDeep> {
        let new = |name| Element::new(name, start);
        let titled = |element: Element, title: &str| {
            if title.is_empty() {
                element
            } else {
                element.with("title", restore(title))
            }
        };
        let element = match tag {
            Tag::Paragraph => new("p"),
            Tag::Heading { level, .. } => {
                new(["h1", "h2", "h3", "h4", "h5", "h6"][level as usize - 1])
            }
            Tag::BlockQuote(_) => new("blockquote"),
            Tag::CodeBlock(kind) => {
                let mut block = new("pre");
                if let Some(title) = title(&kind) {
                    block.set(layout::CAPTION, restore(title));
                }
                self.open(block, end)?;
                match language(&kind) {
                    Some(language) => new("code").with("class", format!("language-{language}")),
                    None => new("code"),
                }
            }
            Tag::List(None) => new("ul"),
            Tag::List(Some(1)) => new("ol"),
            Tag::List(Some(first)) => new("ol").with("start", first.to_string()),
            Tag::Item => new("li"),
            Tag::FootnoteDefinition(label) => new("div").with(footnotes::NOTE, restore(&label)),
            Tag::Table(alignments) => {
                self.alignments = alignments;
                new("table")
            }
            Tag::TableHead | Tag::TableRow => {
                self.column = 0;
                self.in_head = tag == Tag::TableHead;
                if self.in_head {
                    self.open(new("thead"), end)?;
                }
                new("tr")
            }
            Tag::TableCell => {
                let cell = new(if self.in_head { "th" } else { "td" });
                let alignment = self.alignments.get(self.column);
                self.column += 1;
                match alignment {
                    Some(Alignment::Left) => cell.with("class", "align-left"),
                    Some(Alignment::Center) => cell.with("class", "align-center"),
                    Some(Alignment::Right) => cell.with("class", "align-right"),
                    _ => cell,
                }
            }
            Tag::Emphasis => new("em"),
            Tag::Strong => new("strong"),
            Tag::Strikethrough => new("del"),
            Tag::Link {
                link_type: LinkType::Email,
                dest_url,
                ..
            } => new("a").with("href", format!("mailto:{dest_url}")),
            Tag::Link {
                dest_url, title, ..
            } => titled(new("a").with("href", restore(&dest_url)), &title),
            Tag::Image {
                dest_url, title, ..
            } => titled(new("img").with("src", restore(&dest_url)), &title),
            // The options allow no other.
            _ => new("span"),
        };
        self.open(element, end)
    }

    fn end(&mut self, tag: TagEnd) {
        for _ in 0..if matches!(tag, TagEnd::CodeBlock | TagEnd::TableHead) {
            2
        } else {
            1
        } {
            self.ends.pop();
            self.tree.close_markdown();
        }
    }
}

/// The language alone, out of such as `rust,ignore`, `js{2}` or `{.python}`.
fn language<'a>(kind: &'a CodeBlockKind<'_>) -> Option<&'a str> {
    let CodeBlockKind::Fenced(info) = kind else {
        return None;
    };
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '+' | '#' | '-' | '_' | '.');
    info.trim_start_matches(['{', '.'])
        .split(|c| !is_part(c))
        .next()
        .filter(|name| !name.is_empty())
}

/// The title in such as `js title="a.js"`, `js {title='a.js'}` or `js [a.js]`.
fn title<'a>(kind: &'a CodeBlockKind<'_>) -> Option<&'a str> {
    static TITLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^|[\s{,])title=(?:"([^"]+)"|'([^']+)'|([^\s"'}]+))|\s\[([^\]]+)\]\s*$"#)
            .expect("the pattern is valid")
    });
    let CodeBlockKind::Fenced(info) = kind else {
        return None;
    };
    let found = Some(info)
        .filter(|info| info.contains(['=', '[']))
        .and_then(|info| TITLE.captures(info))?;
    found
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map(|title| title.as_str())
}
