//! Markdown that is being put together, in which every line remembers the file's line that it came from.

const TAB_WIDTH: usize = 4;

pub struct Lines {
    /// Never empty. The last is still being written.
    lines: Vec<(String, usize)>,
    /// The indentation of a block that has just ended, for any text that follows it on its line.
    resume: Option<usize>,
}

fn width(blank: u8) -> usize {
    if blank == b'\t' { TAB_WIDTH } else { 1 }
}

fn indentation(line: &str) -> impl Iterator<Item = usize> {
    line.bytes()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .map(width)
}

pub fn indent_of(line: &str) -> usize {
    indentation(line).sum()
}

/// The line without up to this much of its indentation.
pub fn outdent(line: &str, mut columns: usize) -> &str {
    let removed = indentation(line).take_while(|width| {
        let has_room = columns > 0;
        columns = columns.saturating_sub(*width);
        has_room
    });
    &line[removed.count()..]
}

fn margin_of<'a>(lines: impl Iterator<Item = &'a str>) -> Option<usize> {
    lines.filter(|line| !is_blank(line)).map(indent_of).min()
}

/// The text without the indentation that all its lines share.
pub fn dedent(text: &str) -> String {
    let margin = margin_of(text.lines()).unwrap_or(0);
    text.lines()
        .map(|line| outdent(line, margin))
        .collect::<Vec<_>>()
        .join("\n")
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

impl Lines {
    pub fn new(origin: usize) -> Self {
        Self {
            lines: vec![(String::new(), origin)],
            resume: None,
        }
    }

    /// Text of ours, to be a block, all of which comes from the line `origin`.
    pub fn of(text: &str, origin: usize) -> Self {
        let mut lines = Self::new(origin);
        lines
            .lines
            .extend(text.split('\n').map(|line| (line.into(), origin)));
        lines
    }

    /// Adds the file's own text, which starts on the line `origin`.
    pub fn text(&mut self, text: &str, origin: usize) {
        for (i, part) in text.split('\n').enumerate() {
            match self.resume {
                _ if i == 0 => self.add(part, origin),
                Some(_) if is_blank(part) => {}
                Some(_) => {
                    self.resume = None;
                    self.lines.pop();
                    self.lines.push((part.into(), origin + i));
                }
                None => self.lines.push((part.into(), origin + i)),
            }
        }
    }

    /// Adds a code fence. After HTML it needs a blank line, or it would be read as HTML too.
    pub fn verbatim(&mut self, fence: &str, origin: usize, follows_html: bool) {
        if follows_html {
            let last = self.lines.len() - 1;
            self.lines.insert(last, (String::new(), origin));
        }
        self.text(fence, origin);
    }

    fn add(&mut self, text: &str, origin: usize) {
        let Some(last) = self.lines.last_mut() else {
            return;
        };
        match self.resume {
            Some(_) if is_blank(text) => {}
            Some(indent) => {
                *last = (" ".repeat(indent) + text.trim_start(), origin);
                self.resume = None;
            }
            None => last.0.push_str(text),
        }
    }

    /// Takes away the marker of a list item, if that is all that the current line has.
    fn take_marker(&mut self) -> Option<String> {
        let is_marker = |(line, _): &mut (String, usize)| {
            regex::regex!(r"^\s*(?:[-+*]|\d{1,9}[.)]) +$").is_match(line)
        };
        self.lines.pop_if(is_marker).map(|(marker, _)| marker)
    }

    /// Adds `inner` as a block of its own. It is indented no further than its text or its tag was, so it
    /// stays in a list item that it was in, and never becomes a code block.
    pub fn block(
        &mut self,
        inner: Self,
        tag_indent: usize,
        before: &str,
        prefix: &str,
        after: &str,
    ) {
        let mut inner = inner.lines;
        let origin = inner.first().map_or(0, |(_, origin)| *origin);
        // The first line is what followed the tag on its own line.
        let margin = margin_of(inner.iter().skip(1).map(|(line, _)| line.as_str()));
        for (i, (line, _)) in inner.iter_mut().enumerate() {
            let kept = outdent(
                line,
                if i == 0 {
                    usize::MAX
                } else {
                    margin.unwrap_or(0)
                },
            );
            *line = kept.into();
        }
        trim(&mut inner);

        let mut marker = self.take_marker();
        let indent = marker.as_ref().map_or(
            margin.map_or(tag_indent, |margin| margin.min(tag_indent)),
            String::len,
        );
        self.lines.pop_if(|(line, _)| is_blank(line));
        if self.lines.last().is_none_or(|(line, _)| !is_blank(line)) {
            self.lines.push((String::new(), origin));
        }
        let ours = |text: &str| {
            let lines = text.split('\n').filter(|_| !text.is_empty());
            lines
                .map(|line| (line.to_owned(), origin))
                .collect::<Vec<_>>()
        };
        let held = inner
            .into_iter()
            .map(|(line, origin)| match is_blank(&line) {
                true => (prefix.trim_ascii().into(), origin),
                // A tab after the prefix would be narrower than it was.
                false if !prefix.is_empty() && line.starts_with('\t') => (
                    format!(
                        "{prefix}{:1$}{2}",
                        "",
                        indent_of(&line),
                        line.trim_ascii_start()
                    ),
                    origin,
                ),
                false => (format!("{prefix}{line}"), origin),
            });
        for (line, origin) in ours(before).into_iter().chain(held).chain(ours(after)) {
            let start = marker
                .take()
                .unwrap_or_else(|| " ".repeat(if line.is_empty() { 0 } else { indent }));
            self.lines.push((start + &line, origin));
        }
        self.lines
            .extend([(String::new(), origin), (String::new(), origin)]);
        self.resume = Some(indent);
    }

    /// Indents every line further.
    pub fn indented(mut self, columns: usize) -> Self {
        for (line, _) in &mut self.lines {
            line.insert_str(0, &" ".repeat(columns));
        }
        self
    }

    pub fn finish(mut self) -> (String, Vec<usize>) {
        trim(&mut self.lines);
        let bytes = self.lines.iter().map(|(line, _)| line.len() + 1).sum();
        let mut text = String::with_capacity(bytes);
        text.extend(self.lines.iter().flat_map(|(line, _)| [line, "\n"]));
        (text, self.lines.iter().map(|(_, origin)| *origin).collect())
    }
}

fn trim(lines: &mut Vec<(String, usize)>) {
    lines.truncate(
        lines
            .iter()
            .rposition(|(line, _)| !is_blank(line))
            .map_or(0, |last| last + 1),
    );
    lines.drain(..lines.iter().take_while(|(line, _)| is_blank(line)).count());
}
