//! The text that a reader sees of an edition, in passages. An excerpt is cut from one passage, so its cost does not
//! grow with the article.

use std::ops::Range;

use diptych_article::{body, limits};
use diptych_store::LiveEdition;
use serde::{Deserialize, Serialize};

use super::html::{Piece, each_piece};

/// A passage ends with the first block that takes it past this.
const PASSAGE_BYTES: usize = 1000;
/// A block that is longer is cut.
const MAX_PASSAGE_BYTES: usize = 4000;
/// These do not part words.
const INLINE: [&str; 26] = [
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "del", "dfn", "em", "i", "ins", "kbd", "mark",
    "q", "ruby", "s", "samp", "small", "span", "strong", "sub", "time", "u", "var", "wbr",
];
/// A formula's source, and the reading above a character.
const UNREAD: [&str; 3] = ["annotation", "rp", "rt"];
const HEADINGS: [&str; 5] = ["h2", "h3", "h4", "h5", "h6"];

/// The part of an article under one heading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Section {
    pub id: String,
    pub title: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Passage {
    pub text: String,
    /// `None` before the first heading.
    pub section: Option<Section>,
    /// The length of the heading that the text begins with, if it does.
    pub heading_bytes: usize,
}

struct Heading {
    id: String,
    bytes: Range<usize>,
}

/// The title, the description and the body, with one line for each block.
pub struct VisibleText {
    pub text: String,
    title_bytes: usize,
    headings: Vec<Heading>,
}

impl VisibleText {
    pub fn of(edition: &LiveEdition) -> Self {
        let mut visible = Self {
            text: String::with_capacity(edition.body.html.len() / 2),
            title_bytes: 0,
            headings: Vec::new(),
        };
        visible.push(&edition.title);
        visible.end_line();
        visible.title_bytes = visible.text.len();
        let description = &edition.description;
        if *description != edition.title && !body::repeats(&edition.body.html, description) {
            visible.push(description);
            visible.end_line();
        }
        visible.push_html(&edition.body.html);
        visible
    }

    fn push_html(&mut self, html: &str) {
        let mut is_unread = false;
        let mut open_heading = None;
        each_piece(html, |piece| {
            let (name, id) = match piece {
                Piece::Text(_) if is_unread => return,
                Piece::Text(text) => return self.push(text),
                Piece::Start { name, id } => (name, Some(id)),
                Piece::End { name } => (name, None),
            };
            let is_one_of = |names: &[&str]| names.iter().any(|one| one.as_bytes() == name);
            if is_one_of(&UNREAD) {
                is_unread = id.is_some();
            } else if !is_unread && !is_one_of(&INLINE) {
                self.end_line();
            }
            if is_one_of(&HEADINGS) {
                let end = self.text.len();
                let opened = id.map(|id| (String::from_utf8_lossy(id).into(), end));
                if let Some((id, start)) = std::mem::replace(&mut open_heading, opened)
                    && start < end
                {
                    let bytes = start..end;
                    self.headings.push(Heading { id, bytes });
                }
            }
        });
    }

    /// White space collapses, as in a browser.
    fn push(&mut self, text: &str) {
        for (place, word) in text.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if place > 0 && !self.text.is_empty() && !self.text.ends_with([' ', '\n']) {
                self.text.push(' ');
            }
            self.text += word;
        }
    }

    fn end_line(&mut self) {
        if self.text.ends_with(' ') {
            self.text.pop();
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    pub fn title(&self) -> &str {
        &self.text[..self.title_bytes]
    }

    /// Every heading, each on a line.
    pub fn headings(&self) -> String {
        let text = |heading: &Heading| &self.text[heading.bytes.clone()];
        self.headings.iter().map(text).collect()
    }

    /// All but the title, each passage with the byte at which it begins.
    pub fn passages(&self) -> Vec<(usize, Passage)> {
        let mut passages = Vec::new();
        let mut headings = self.headings.iter().peekable();
        let mut section = None;
        let mut start = self.title_bytes;
        while start < self.text.len() {
            let heading = headings.next_if(|heading| heading.bytes.start == start);
            let section_end = headings.peek().map(|next| next.bytes.start);
            let rest = &self.text[start..section_end.unwrap_or(self.text.len())];
            let text = &rest[..passage_length(rest)];
            let heading_bytes = heading.map_or(0, |heading| heading.bytes.len().min(text.len()));
            if let Some(heading) = heading {
                let title = text[..heading_bytes].trim_end().chars();
                section = Some(Section {
                    id: heading.id.clone(),
                    title: String::from_iter(title.take(limits::TITLE.maximum)).replace('\n', " "),
                });
            }
            let passage = Passage {
                text: text.into(),
                section: section.clone(),
                heading_bytes,
            };
            passages.push((start, passage));
            start += text.len();
        }
        passages
    }
}

/// How much of `rest` is one passage. It is cut where the least is lost: after a block, a sentence, or else a word.
fn passage_length(rest: &str) -> usize {
    let shortest = rest.ceil_char_boundary(PASSAGE_BYTES);
    let longest = rest.ceil_char_boundary(MAX_PASSAGE_BYTES);
    let after = |is_end: fn(char) -> bool| {
        let mut choices = rest[shortest..longest].char_indices();
        let (at, end) = choices.find(|(_, c)| is_end(*c))?;
        Some(shortest + at + end.len_utf8())
    };
    after(|c| c == '\n')
        .or((longest == rest.len()).then_some(longest))
        .or_else(|| after(|c| matches!(c, '。' | '！' | '？' | ';' | '?' | '!')))
        .or_else(|| after(|c| matches!(c, ' ' | '，')))
        .unwrap_or(longest)
}
