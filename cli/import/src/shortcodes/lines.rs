//! Markdown that is being put together, in which every line remembers the file's line that it came from.

pub struct Lines {
    /// Never empty. The last is still being written.
    lines: Vec<(String, usize)>,
    /// The indentation of a block that has just ended, for any text that follows it on its line.
    resume: Option<usize>,
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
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

    /// Adds the file's own text, which starts on the line `origin`.
    pub fn text(&mut self, text: &str, origin: usize) {
        for (i, part) in text.split('\n').enumerate() {
            match self.resume {
                _ if i == 0 => self.add(part, Some(origin)),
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

    /// Adds text of ours to the current line.
    pub fn insert(&mut self, text: &str) {
        self.add(&text.replace('\n', " "), None);
    }

    fn add(&mut self, text: &str, origin: Option<usize>) {
        let Some(last) = self.lines.last_mut() else {
            return;
        };
        match self.resume {
            Some(_) if is_blank(text) => {}
            Some(indent) => {
                *last = (
                    " ".repeat(indent) + text.trim_start(),
                    origin.unwrap_or(last.1),
                );
                self.resume = None;
            }
            None => last.0.push_str(text),
        }
    }

    /// Adds `inner` as a block of its own. It is indented no further than its text or its tag was, so it
    /// stays in a list item that it was in, and never becomes a code block.
    pub fn block(
        &mut self,
        inner: Self,
        tag_indent: usize,
        before: &[String],
        prefix: &str,
        after: &[String],
    ) {
        let mut inner = inner.lines;
        let origin = inner.first().map_or(0, |(_, origin)| *origin);
        // The first line is what followed the tag on its own line.
        let margin = inner
            .iter()
            .skip(1)
            .filter(|(line, _)| !is_blank(line))
            .map(|(line, _)| indent_of(line))
            .min();
        let indent = margin.map_or(tag_indent, |margin| margin.min(tag_indent));
        for (i, (line, _)) in inner.iter_mut().enumerate() {
            line.drain(
                ..if i == 0 {
                    indent_of(line)
                } else {
                    indent_of(line).min(margin.unwrap_or(0))
                },
            );
        }
        trim(&mut inner);

        if self.lines.last().is_some_and(|(line, _)| is_blank(line)) && self.lines.len() > 1 {
            self.lines.pop();
        }
        if self.lines.last().is_some_and(|(line, _)| !is_blank(line)) {
            self.lines.push((String::new(), origin));
        }
        let ours = |lines: &[String]| {
            lines
                .iter()
                .map(|line| (line.clone(), origin))
                .collect::<Vec<_>>()
        };
        for (line, origin) in [ours(before), inner, ours(after)].concat() {
            let line = format!("{:indent$}{prefix}{line}", "");
            self.lines.push((
                if line.trim_ascii() == prefix.trim_ascii() {
                    line.trim_ascii_end().into()
                } else {
                    line
                },
                origin,
            ));
        }
        self.lines
            .extend([(String::new(), origin), (String::new(), origin)]);
        self.resume = Some(indent);
    }

    pub fn finish(mut self) -> (String, Vec<usize>) {
        trim(&mut self.lines);
        self.lines
            .into_iter()
            .map(|(line, origin)| (line + "\n", origin))
            .unzip()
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
