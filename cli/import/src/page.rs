//! One file, read: its front matter, and its body as plain Markdown.

use std::path::Path;

use diptych_article::limits;
use diptych_renderer::markdown::first_paragraph;

use super::{
    folder,
    front_matter::{self, FrontMatter},
    prettier,
    report::Note,
    shortcodes,
};

/// Room for front matter, and for CRLF line ends, around the longest body.
const MAX_FILE_BYTES: usize = 4 * limits::MARKDOWN.maximum;

pub struct Page {
    pub path: String,
    pub matter: FrontMatter,
    pub title: String,
    pub body: String,
    /// The file's line for each line of the body.
    pub lines: Vec<usize>,
}

impl Page {
    pub fn read(file: &Path, path: &str, notes: &mut Vec<Note>) -> Result<Self, Note> {
        let bytes = folder::read(file, MAX_FILE_BYTES)
            .map_err(|error| Note::error(path, None, format!("cannot be read: {error}")))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Note::error(path, None, limits::MARKDOWN.describe()));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()]
                .split(|byte| *byte == b'\n')
                .count();
            Note::error(path, Some(line), "is not UTF-8; save it as UTF-8")
        })?;
        Self::parse(text, path, notes)
    }

    pub fn parse(text: &str, path: &str, notes: &mut Vec<Note>) -> Result<Self, Note> {
        let text = text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let (matter, body, first_line) = front_matter::split(&text)
            .map_err(|fault| Note::error(path, Some(fault.line), fault.cause))?;
        if body.len() > limits::MARKDOWN.maximum {
            return Err(Note::error(path, None, limits::MARKDOWN.describe()));
        }
        if matter.raw("exported").is_some() {
            let title = matter.raw("title").unwrap_or_default().into();
            let body = matter.raw("markdown").unwrap_or(body);
            let lines = (first_line..).take(body.lines().count()).collect();
            let body = body.to_owned();
            return Ok(Self {
                path: path.into(),
                matter,
                title,
                body,
                lines,
            });
        }
        let stated = matter.text("title").map(one_line);
        let (title, rest) = match leading_heading(body) {
            // A heading that repeats the title would be shown twice.
            Some((heading, rest)) if stated.as_ref().is_none_or(|title| *title == heading) => {
                (heading, rest)
            }
            _ => (stated.unwrap_or_default(), body),
        };
        let first_line = first_line + body[..body.len() - rest.len()].matches('\n').count();
        let param = |name: &str| {
            [name.to_lowercase(), format!("params.{name}").to_lowercase()]
                .iter()
                .find_map(|key| matter.text(key))
        };
        let (rest, restored) = prettier::restore_bold(rest);
        let why = "has bold text whose asterisks a formatter escaped; it is made bold again";
        notes.extend(
            restored
                .iter()
                .map(|line| Note::warning(path, Some(first_line + line), why)),
        );
        let converted = shortcodes::convert(&rest, first_line, &param);
        notes.extend(
            converted
                .warnings
                .into_iter()
                .map(|(line, why)| Note::warning(path, Some(line), why)),
        );
        Ok(Self {
            path: path.into(),
            matter,
            title,
            body: converted.markdown,
            lines: converted.lines,
        })
    }

    /// Whether `export` wrote it. It is then taken exactly as it stands.
    pub fn is_exported(&self) -> bool {
        self.matter.raw("exported").is_some()
    }

    pub fn has_body(&self) -> bool {
        self.is_exported() || !self.body.trim().is_empty()
    }

    /// The file's line for a line of the body, both counted from 1.
    pub fn line(&self, in_body: usize) -> Option<usize> {
        self.lines.get(in_body.checked_sub(1)?).copied()
    }

    pub fn description(&self) -> String {
        const LENGTH: usize = 160;
        if self.is_exported() {
            return self.matter.raw("description").unwrap_or_default().into();
        }
        if let Some(stated) = self.matter.text("description") {
            return one_line(stated);
        }
        let text = first_paragraph(&self.body).unwrap_or_else(|| self.title.clone());
        if text.chars().count() <= LENGTH {
            return text;
        }
        let cut: String = text.chars().take(LENGTH - 1).collect();
        // Not in the middle of a Latin word, unless that would take much away.
        let whole_words = cut.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        format!(
            "{}…",
            if cut.len() - whole_words.len() < 30 {
                whole_words.trim_end_matches([' ', '.', ','])
            } else {
                &cut
            }
        )
    }
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// The text of an H1 that the body begins with, and the body after it.
fn leading_heading(body: &str) -> Option<(String, &str)> {
    use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
    let mut events = Parser::new_ext(body, Options::empty()).into_offset_iter();
    let (
        Event::Start(Tag::Heading {
            level: HeadingLevel::H1,
            ..
        }),
        range,
    ) = events.next()?
    else {
        return None;
    };
    let inside = events
        .map(|(event, _)| event)
        .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let text: String = inside
        .map(|event| match event {
            Event::Text(text) | Event::Code(text) => text.into_string(),
            Event::SoftBreak => " ".into(),
            _ => String::new(),
        })
        .collect();
    let title = text
        .rsplit_once("{#")
        .filter(|(_, id)| id.ends_with('}'))
        .map_or(&*text, |(title, _)| title);
    // Link definitions may come before it, and must stay.
    body[..range.start]
        .trim()
        .is_empty()
        .then(|| (title.trim().into(), &body[range.end..]))
}
