//! Puts each tag's shape in its place.

mod code;

use std::{borrow::Cow, ops::Range};

use super::{
    Context, Converted, Loss, Warning, bindings,
    lines::Lines,
    meanings::{self, Use},
    notations::with_appended,
    scan,
    shape::Shape,
    tag::{End, Kind, Tag, Value},
};

/// Of tags in tags, and of files in files.
const MAX_DEPTH: usize = 32;
/// A long value or file that is used many times must not fill the memory. This is past any body's limit.
const MAX_INSERTED_BYTES: usize = 2 << 20;

pub fn page(body: &str, path: &str, first_line: usize, context: &Context<'_>) -> Converted {
    let mut page = Page {
        context,
        found: Converted::default(),
        inserted: 0,
        open_files: Vec::new(),
    };
    let body = with_appended(body, &context.dialect.appended);
    let (markdown, lines) = page
        .file(&body, path, Origin::Own(first_line), &[], 0)
        .finish();
    Converted {
        markdown,
        lines,
        ..page.found
    }
}

/// Which line of the page a file's text is reported on.
#[derive(Clone, Copy)]
enum Origin {
    /// It is the page, and begins on this line.
    Own(usize),
    IncludedOn(usize),
}

/// The page or one of its partials.
struct File<'a> {
    text: &'a str,
    path: &'a str,
    tags: Vec<Tag>,
    origin: Origin,
    line_ends: Vec<usize>,
}

impl File<'_> {
    fn line(&self, at: usize) -> usize {
        match self.origin {
            Origin::Own(first) => first + self.line_ends.partition_point(|end| *end < at),
            Origin::IncludedOn(line) => line,
        }
    }
}

/// A stretch of a file, and the places of the tags in it.
#[derive(Clone)]
struct Part {
    text: Range<usize>,
    tags: Range<usize>,
    depth: usize,
    /// Whether each fence in it is a tab.
    is_code_group: bool,
}

struct Page<'a> {
    context: &'a Context<'a>,
    found: Converted,
    inserted: usize,
    open_files: Vec<String>,
}

impl Page<'_> {
    fn file(
        &mut self,
        text: &str,
        path: &str,
        origin: Origin,
        properties: &[(String, Value)],
        depth: usize,
    ) -> Lines {
        let mut tags = scan::tags(text, self.context.dialect);
        bindings::apply(text, &mut tags, properties);
        let part = Part {
            text: 0..text.len(),
            tags: 0..tags.len(),
            depth,
            is_code_group: false,
        };
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        self.open_files.push(path.into());
        let lines = self.part(
            &File {
                text,
                path,
                tags,
                origin,
                line_ends,
            },
            &part,
        );
        self.open_files.pop();
        lines
    }

    fn warn(&mut self, line: usize, loss: Loss, message: String) {
        self.found.warnings.push(Warning {
            line,
            loss,
            message,
        });
    }

    /// Whether there is room for this much more text.
    fn admits(&mut self, bytes: usize, line: usize) -> bool {
        let had_room = self.inserted <= MAX_INSERTED_BYTES;
        self.inserted += bytes;
        if had_room && self.inserted > MAX_INSERTED_BYTES {
            self.warn(
                line,
                Loss::Missing,
                "takes in more than 2 MiB of values and files; the rest are left out".into(),
            );
        }
        self.inserted <= MAX_INSERTED_BYTES
    }

    fn part(&mut self, file: &File<'_>, part: &Part) -> Lines {
        let mut out = Lines::new(file.line(part.text.start));
        let mut copied = part.text.start;
        let mut next = part.tags.start;
        while let Some(tag) = file.tags[..part.tags.end].get(next) {
            out.text(&file.text[copied..tag.span.start], file.line(copied));
            next += 1;
            let held = held_by(file, tag, next, part);
            let is_consumed = match tag.end {
                // Its opening tag was left as HTML.
                End::Closes(_) if tag.kind == Kind::Html && tag.name != "template" => {
                    out.text(&file.text[tag.span.clone()], file.line(tag.span.start));
                    false
                }
                End::Closes(_) => false,
                _ => self.place(file, tag, &held, part, &mut out),
            };
            copied = tag.span.end;
            if is_consumed {
                let closing = file.tags[..part.tags.end]
                    .get(held.tags.end)
                    .filter(|_| tag.closed_by == Some(held.tags.end));
                copied = closing.map_or(held.text.end, |closing| closing.span.end);
                next = held.tags.end + usize::from(closing.is_some());
            }
        }
        out.text(&file.text[copied..part.text.end], file.line(copied));
        out
    }

    /// Writes the tag's shape. True if that has dealt with what the tag holds.
    fn place(
        &mut self,
        file: &File<'_>,
        tag: &Tag,
        held: &Part,
        part: &Part,
        out: &mut Lines,
    ) -> bool {
        let line = file.line(tag.span.start);
        if tag.kind == Kind::Fence {
            self.fence(file, tag, part, out);
            return false;
        }
        if tag.kind == Kind::CodeSpan {
            out.text(&self.sample(&file.text[tag.span.clone()], line), line);
            return false;
        }
        let tag = &*self.with_converted_title(file, tag, part);
        let used = Use {
            tag,
            word: tag.word(),
            inner: &file.text[held.text.clone()],
            context: self.context,
        };
        if meanings::is_lock(&used) {
            self.found.lock = Some(tag.name.clone());
        }
        let mut shape = meanings::shape(&used);
        if let Shape::Lossy(rest, loss, message) = shape {
            self.warn(line, loss, message);
            shape = *rest;
        }
        let is_block = tag.begins_line && used.inner.contains('\n');
        match shape {
            Shape::Text(text) => {
                if tag.kind == Kind::Literal || self.admits(text.len(), line) {
                    out.text(&text, line);
                }
                return false;
            }
            Shape::Unchanged | Shape::Lossy(..) => {
                out.text(&file.text[tag.span.clone()], line);
                return false;
            }
            Shape::Contents if !is_block => return false,
            Shape::Inline(markdown) => inline(&markdown, tag, line, out),
            Shape::Lines(markdown) => own_block(Lines::of(&markdown, line), tag, out),
            _ if part.depth >= MAX_DEPTH => {
                self.warn(
                    line,
                    Loss::Missing,
                    "has tags or files that are nested too deeply; only their text is kept".into(),
                );
                return false;
            }
            Shape::Contents => out.block(self.part(file, held), tag.indent, "", "", ""),
            Shape::Block {
                before,
                prefix,
                after,
            } => out.block(self.part(file, held), tag.indent, &before, prefix, &after),
            Shape::Around(before, after) => {
                let (inner, _) = self.part(file, held).finish();
                let words: Vec<_> = inner.split_ascii_whitespace().collect();
                inline(
                    &format!("{before}{}{after}", words.join(" ")),
                    tag,
                    line,
                    out,
                );
            }
            Shape::Files { as_code } => self.files(file, tag, as_code, part, out),
        }
        true
    }

    /// A container's title is Markdown, and may have the dialect's inline syntax.
    fn with_converted_title<'a>(
        &mut self,
        file: &File<'_>,
        tag: &'a Tag,
        part: &Part,
    ) -> Cow<'a, Tag> {
        /// After it, nothing begins a block.
        const LEAD: &str = "Title ";
        let is_converted = tag.kind == Kind::Container && part.depth < MAX_DEPTH;
        let Some(typed) = tag.named(&["title"]).filter(|_| is_converted) else {
            return Cow::Borrowed(tag);
        };
        let origin = Origin::IncludedOn(file.line(tag.span.start));
        let text = format!("{LEAD}{typed}");
        let lines = self.file(&text, file.path, origin, &[], part.depth + 1);
        let (markdown, _) = lines.finish();
        let title = match markdown.trim_start_matches(LEAD.trim()).trim() {
            // A tab that had only an icon is called by the icon's name.
            "" if tag.word() == "tab" => typed.replace([':', '-'], " "),
            title => title.replace('\n', " "),
        };
        let mut retitled = tag.clone();
        retitled.arguments.retain(|(name, _)| name != "title");
        Cow::Owned(retitled.with("title", title.trim()))
    }
}

/// What a tag holds. `next` is the place after its own.
fn held_by(file: &File<'_>, tag: &Tag, next: usize, part: &Part) -> Part {
    let (end, tags_end) = match tag.closed_by {
        Some(closing) if closing < part.tags.end => (file.tags[closing].span.start, closing),
        // A container that is not closed ends with what it is in.
        _ if tag.kind == Kind::Container && tag.end != End::Whole => (part.text.end, part.tags.end),
        _ => (tag.span.end, next),
    };
    Part {
        text: tag.span.end..end,
        tags: next..tags_end,
        depth: part.depth + 1,
        is_code_group: tag.word() == "codegroup",
    }
}

fn own_block(lines: Lines, tag: &Tag, out: &mut Lines) {
    out.block(lines.indented(tag.indent), tag.indent, "", "", "");
}

fn inline(markdown: &str, tag: &Tag, line: usize, out: &mut Lines) {
    // Markdown is read again after a blank line.
    if tag.is_in_html && markdown.contains("](") {
        out.block(Lines::of(markdown, line), tag.indent, "", "", "");
    } else {
        out.text(&markdown.replace('\n', " "), line);
    }
}
