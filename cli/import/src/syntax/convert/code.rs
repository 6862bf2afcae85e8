//! Code samples, and the files that a page includes as code or as Markdown.

use super::{File, MAX_DEPTH, Origin, Page, Part, own_block};
use crate::syntax::{
    Feature, Loss, excerpt, fences,
    lines::{Lines, dedent, outdent},
    notations::include_on,
    samples,
    shape::escape,
    tag::Tag,
};

/// What an included file counts for beside its bytes.
const FILE_COST: usize = 2 << 10;

impl Page<'_> {
    pub(super) fn sample(&mut self, code: &str, line: usize) -> String {
        let (shown, warning) = samples::as_shown(code, self.context);
        if let Some(why) = warning {
            self.warn(line, Loss::Shown, why);
        }
        shown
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

    pub(super) fn files(
        &mut self,
        file: &File<'_>,
        tag: &Tag,
        as_code: bool,
        part: &Part,
        out: &mut Lines,
    ) {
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

    pub(super) fn fence(&mut self, file: &File<'_>, tag: &Tag, part: &Part, out: &mut Lines) {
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
