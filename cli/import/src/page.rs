//! One file, read: its front matter, and in time its body as plain Markdown.

use diptych_article::{EditionDetails, date, limits};
use diptych_renderer::markdown::first_paragraph;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use regex::regex;

use crate::{
    folder::{Folder, Unreadable},
    front_matter::{self, FrontMatter},
    generators::{File, OldSite},
    hero,
    layout::split_date,
    note::Note,
    syntax::{self, Context},
    visibility::Visibility,
};

/// The first that is there is the page's date.
const DATES: [&str; 5] = [
    "date",
    "date.created",
    "publishdate",
    "pubdate",
    "published",
];

#[derive(Default)]
pub struct Page {
    pub file: File,
    pub matter: FrontMatter,
    pub title: String,
    pub body: String,
    /// The file's line for each line of the body.
    pub lines: Vec<usize>,
    /// The Markdown files that it includes.
    pub partials: Vec<String>,
    /// The name of a tag that kept part of it from the public.
    pub lock: Option<String>,
    pub date: Option<Timestamp>,
    /// The day as it was typed, which is what addresses are made from.
    pub day: Option<Date>,
    pub visibility: Visibility,
    /// Its decoded path on the old site.
    pub url: Option<String>,
    pub aliases: Vec<String>,
    /// Those that the old site gives it.
    pub details: EditionDetails,
    pub cover: Option<String>,
}

impl Page {
    pub fn read(folder: &Folder, file: File) -> Result<Self, Note> {
        let text = folder
            .read_text(&file.path)
            .map_err(|Unreadable(why, line)| Note::error(&file.path, line, why))?;
        Self::parse(&text, file)
    }

    /// Lines end in `\n`.
    pub fn parse(text: &str, file: File) -> Result<Self, Note> {
        let (matter, body, first_line) = front_matter::split(text)
            .map_err(|fault| Note::error(&file.path, Some(fault.line), fault.cause))?;
        if body.len() > limits::MARKDOWN.maximum {
            return Err(Note::error(&file.path, None, limits::MARKDOWN.describe()));
        }
        let (title, body) = match matter.raw("exported") {
            Some(_) => (
                matter.raw("title").unwrap_or_default().into(),
                matter.raw("markdown").unwrap_or(body),
            ),
            None => (matter.text("title").map(one_line).unwrap_or_default(), body),
        };
        Ok(Self {
            lines: (first_line..).take(body.lines().count()).collect(),
            body: body.into(),
            title,
            file,
            matter,
            ..Self::default()
        })
    }

    /// Makes the body plain Markdown, and takes a title that it begins with.
    pub fn convert(&mut self, converted: syntax::Converted, notes: &mut Vec<Note>) {
        let note = |warning: syntax::Warning| {
            Note::new(
                warning.loss.into(),
                &self.file.path,
                Some(warning.line),
                warning.message,
            )
        };
        notes.extend(converted.warnings.into_iter().map(note));
        self.body = converted.markdown;
        self.lines = converted.lines;
        self.partials = converted.partials;
        self.lock = converted.lock;
        // A heading that repeats the title would be shown twice.
        if let Some((heading, range)) = leading_heading(&self.body)
            .filter(|(heading, _)| self.title.is_empty() || self.title == *heading)
        {
            self.title = heading;
            let blank = self.body[range.end..].len()
                - self.body[range.end..].trim_start_matches('\n').len();
            let first = self.body[..range.start].matches('\n').count();
            let removed = self
                .body
                .drain(range.start..range.end + blank)
                .filter(|c| *c == '\n')
                .count();
            self.lines
                .drain(first..(first + removed).min(self.lines.len()));
        }
        if self.title.is_empty() {
            self.title = self
                .matter
                .text("hero.name")
                .or(self.matter.text("hero.title"))
                .map(one_line)
                .unwrap_or_default();
        }
        let hero = hero::markdown(&self.matter, &self.title);
        let line = self.matter.line("hero").unwrap_or(1);
        self.lines.splice(..0, hero.lines().map(|_| line));
        self.body.insert_str(0, &hero);
    }

    pub fn converted(&self, context: &Context<'_>) -> syntax::Converted {
        // Indentation would make code of HTML.
        let unindented = is_html(&self.file.path)
            .then(|| regex!(r"(?ms)(<pre\b.*?</pre>)|^[ \t]+").replace_all(&self.body, "$1"));
        syntax::convert(
            unindented.as_deref().unwrap_or(&self.body),
            &self.file.path,
            self.lines.first().copied().unwrap_or(1),
            context,
        )
    }

    pub fn is_mdx(&self) -> bool {
        self.file.path.to_lowercase().ends_with(".mdx")
    }

    /// Whether `export` wrote it. It is then taken exactly as it stands.
    pub fn is_exported(&self) -> bool {
        self.matter.raw("exported").is_some()
    }

    /// Comments, scripts, styles and the definitions of links make none.
    pub fn has_body(&self) -> bool {
        let unseen = regex!(
            r#"(?sx)^(?:
                <!--.*?--> | <script(?-u:\b).*?</script> | <style(?-u:\b).*?</style>
                | \[[^\]\n]+\]:\x20*\S+ (?:\x20+"[^"\n]*")? \x20*(?:\n|$)
            )"#
        );
        // One at a time, or a comment could reach from the first `<!--` to the last `-->`.
        let mut rest = self.body.trim_start();
        while let Some(first) = unseen.find(rest) {
            rest = rest[first.end()..].trim_start();
        }
        self.is_exported() || !rest.is_empty()
    }

    /// The file's line for a line of the body, both counted from 1.
    pub fn line(&self, in_body: usize) -> Option<usize> {
        self.lines.get(in_body.checked_sub(1)?).copied()
    }

    /// The key and value that give its date.
    pub fn date_text(&self) -> Option<(&'static str, &str)> {
        DATES
            .into_iter()
            .filter(|key| self.matter.switch(key).is_none())
            .find_map(|key| Some((key, self.matter.text(key)?)))
    }

    /// From its front matter, or else its path.
    pub fn read_date(&mut self, site: &OldSite) -> Result<(), Note> {
        let in_name = self
            .file
            .name
            .rsplit('/')
            .find_map(|name| split_date(name).1)
            .map(|date| date.replace('_', "-"));
        let text = match self.date_text() {
            Some((key, text)) => {
                let unreadable = |why| {
                    Note::error(
                        &self.file.path,
                        self.matter.line(key),
                        format!("has the date \"{text:.40}\", which {why}"),
                    )
                };
                let date = site.moment(text).map_err(unreadable)?;
                let text = text.to_owned();
                self.date = Some(date);
                text
            }
            None => {
                self.date = in_name.as_deref().and_then(|text| date::parse(text).ok());
                in_name.unwrap_or_default()
            }
        };
        let typed = regex!(r"^\d{4}-\d\d-\d\d")
            .find(&text)
            .and_then(|day| day.as_str().parse().ok());
        self.day = typed.or(date::parse(&text)
            .ok()
            .map(|time| TimeZone::UTC.to_datetime(time).date()));
        Ok(())
    }

    pub fn description(&self) -> String {
        const LENGTH: usize = 160;
        if self.is_exported() {
            return self.matter.raw("description").unwrap_or_default().into();
        }
        // A tagline may have HTML.
        let tagline = self.matter.text("hero.tagline").and_then(first_paragraph);
        if let Some(stated) = self.matter.text("description").or(tagline.as_deref()) {
            return one_line(stated)
                .chars()
                .take(limits::DESCRIPTION.maximum)
                .collect();
        }
        let text = first_paragraph(&self.body).unwrap_or_else(|| self.title.clone());
        if text.chars().count() <= LENGTH {
            return text;
        }
        let cut: String = text.chars().take(LENGTH - 1).collect();
        // Not in the middle of a Latin word, unless that would take much away.
        let whole_words = cut.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        let is_near = cut.len() - whole_words.len() < 30;
        format!(
            "{}…",
            if is_near {
                whole_words.trim_end_matches([' ', '.', ','])
            } else {
                &cut
            }
        )
    }
}

pub fn is_html(path: &str) -> bool {
    regex!(r"(?i)\.html?$").is_match(path)
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// The text and place of an H1 that no text comes before.
fn leading_heading(body: &str) -> Option<(String, std::ops::Range<usize>)> {
    // Most bodies have no line that could make one, which is quicker to see than to parse them.
    regex!(r"(?m)^ {0,3}(?:#[ \t]|=+[ \t]*$)").find(body)?;
    let is_markup = |event: &Event<'_>| {
        matches!(
            event,
            Event::Start(Tag::HtmlBlock) | Event::Html(_) | Event::End(TagEnd::HtmlBlock)
        )
    };
    let mut events = Parser::new(body)
        .into_offset_iter()
        .skip_while(|(event, _)| is_markup(event));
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
    let title = regex!(r"\{[: ]*#[^{}]*\}\s*$").replace(&text, "");
    Some((title.trim().to_owned(), range)).filter(|(title, _)| !title.is_empty())
}

/// The text of the first H1, wherever it is.
pub fn first_heading(body: &str) -> Option<String> {
    let is_title = |event: &Event<'_>| {
        matches!(
            event,
            Event::Start(Tag::Heading {
                level: HeadingLevel::H1,
                ..
            })
        )
    };
    let (_, range) = Parser::new(body)
        .into_offset_iter()
        .find(|(event, _)| is_title(event))?;
    Some(leading_heading(&body[range])?.0)
}
