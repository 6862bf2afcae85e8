//! Puts each tag's shape in its place.

use std::{borrow::Cow, ops::Range};

use super::{
    Context, Converted, Feature, Loss, Warning, bindings, excerpt, fences,
    lines::{Lines, dedent, outdent},
    meanings::{self, Use},
    notations::{include_on, with_appended},
    samples, scan,
    shape::{Shape, escape},
    tag::{End, Kind, Tag, Value},
};

/// Of tags in tags, and of files in files.
const MAX_DEPTH: usize = 32;
/// A long value or file that is used many times must not fill the memory. This is past any body's limit.
const MAX_INSERTED_BYTES: usize = 2 << 20;
/// What an included file counts for beside its bytes.
const FILE_COST: usize = 2 << 10;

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

    fn sample(&mut self, code: &str, line: usize) -> String {
        let (shown, has_unexpanded) = samples::as_shown(code, self.context);
        if has_unexpanded {
            let why = "has a shortcode in code, which is shown as typed and not expanded";
            self.warn(line, Loss::Shown, why.into());
        }
        shown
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

    /// The path and the chosen lines of a file that a tag names.
    fn read(&mut self, from: &File<'_>, tag: &Tag, typed: &str) -> Option<(String, String)> {
        let line = from.line(tag.span.start);
        let found = self
            .admits(FILE_COST, line)
            .then(|| self.context.surroundings.include(from.path, typed))?;
        let found = found.and_then(|(path, text)| Ok((path, excerpt::of(&text, tag)?)));
        match found {
            Ok((path, _)) if self.open_files.contains(&path) && !tag.word().contains("code") => {
                self.warn(
                    line,
                    Loss::Missing,
                    format!("includes {typed:.200}, which includes itself"),
                );
                None
            }
            Ok((path, text)) => self.admits(text.len(), line).then_some((path, text)),
            Err(why) => {
                self.warn(
                    line,
                    Loss::Missing,
                    format!("includes {typed:.200}, which {why}"),
                );
                None
            }
        }
    }

    fn files(&mut self, file: &File<'_>, tag: &Tag, as_code: bool, part: &Part, out: &mut Lines) {
        let line = file.line(tag.span.start);
        for typed in excerpt::files_named(tag) {
            let name = typed.rsplit('/').next().unwrap_or_default();
            let Some((path, text)) = self.read(file, tag, typed) else {
                // Readers can at least tell that a sample belongs here.
                if as_code {
                    own_block(
                        Lines::of(&format!("`{}`", name.replace('`', "")), line),
                        tag,
                        out,
                    );
                }
                continue;
            };
            if as_code {
                let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
                let language = tag.named(&["lang", "language"]).unwrap_or(extension);
                let title = tag.named(&["title"]);
                let code = dedent(&text);
                match part.is_code_group {
                    true => tab(
                        &fences::around(&code, language, ""),
                        title.unwrap_or(name),
                        tag,
                        line,
                        out,
                    ),
                    false => own_block(
                        Lines::of(
                            &fences::around(&code, language, title.unwrap_or_default()),
                            line,
                        ),
                        tag,
                        out,
                    ),
                }
            } else {
                let (markdown, _) = self
                    .file(
                        &text,
                        &path,
                        Origin::IncludedOn(line),
                        &tag.arguments,
                        part.depth + 1,
                    )
                    .finish();
                self.found.partials.push(path);
                match markdown.trim_end() {
                    words if !tag.begins_line && !words.contains('\n') => out.text(words, line),
                    markdown => own_block(Lines::of(markdown, line), tag, out),
                }
            }
        }
    }

    fn fence(&mut self, file: &File<'_>, tag: &Tag, part: &Part, out: &mut Lines) {
        let line = file.line(tag.span.start);
        let language = tag.named(&["lang"]).unwrap_or_default();
        let title = tag.named(&["title"]).unwrap_or_default();
        let marks = tag.named(&["marks"]).unwrap_or_default();
        let sample = self.sample(&file.text[tag.span.clone()], line);
        let typed: Vec<_> = sample.split('\n').skip(1).collect();
        if tag.value("file").is_some() && typed.len() == 1 {
            return self.files(file, tag, true, part, out);
        }
        // Docusaurus has this fence only to hide MDX from other tools.
        if language == "mdx-code-block" && part.depth < MAX_DEPTH {
            let inside = typed[..typed.len().saturating_sub(1)].join("\n");
            let path = format!("{} ", file.path);
            let (markdown, _) = self
                .file(
                    &inside,
                    &path,
                    Origin::IncludedOn(line),
                    &[],
                    part.depth + 1,
                )
                .finish();
            return own_block(Lines::of(&markdown, line), tag, out);
        }
        let mut fence = format!(
            "{marks}{}",
            fences::info(language, if part.is_code_group { "" } else { title })
        );
        for code in typed {
            let include = self
                .context
                .dialect
                .has(Feature::PyMdown)
                .then(|| include_on(code))
                .flatten();
            let code = match include {
                Some(include) => {
                    let include = Tag {
                        span: tag.span.clone(),
                        name: "include-code".into(),
                        ..include
                    };
                    let found =
                        self.read(file, &include, include.named(&["file"]).unwrap_or_default());
                    let margin = &code[..code.len() - code.trim_ascii_start().len()];
                    found.map(|(_, text)| {
                        format!(
                            "{margin}{}",
                            text.trim_end().replace('\n', &format!("\n{margin}"))
                        )
                    })
                }
                None => fences::without_directions(code, self.context.dialect),
            };
            fence.extend(code.map(|code| format!("\n{code}")));
        }
        if part.is_code_group {
            let lines: Vec<_> = fence
                .split('\n')
                .map(|code| outdent(code, tag.indent))
                .collect();
            tab(
                &lines.join("\n"),
                if title.is_empty() { language } else { title },
                tag,
                line,
                out,
            );
        } else {
            out.verbatim(&fence, line, tag.is_in_html && tag.begins_line);
        }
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

fn tab(fence: &str, title: &str, tag: &Tag, line: usize, out: &mut Lines) {
    let opening = format!("> [!TAB] {}\n>", escape(title));
    out.block(
        Lines::of(fence, line).indented(tag.indent),
        tag.indent,
        &opening,
        "> ",
        "",
    );
}
