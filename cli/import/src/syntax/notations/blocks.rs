//! Blocks that are opened by a line of their own.

use regex::regex;

use super::Found;
use crate::syntax::{
    scan::Cursor,
    tag::{End, Kind, Tag, arguments},
};

/// `:::tip Title`, up to `:::`.
pub fn colons(cursor: &Cursor<'_>) -> Option<Found> {
    let line = Some(cursor.rest_of_line()).filter(|line| line.starts_with(":::"))?;
    cursor.spend(line.len());
    if line.trim_end().bytes().all(|mark| mark == b':') {
        let tag = Tag::new(Kind::Container, "").ending(End::Closes(":::".into()));
        return Some(Found::Tag(tag, line.len()));
    }
    let parts =
        regex!(r"^:::+[ \t]*([A-Za-z][\w-]*)(.*?)(:::+)?[ \t]*$").captures(cursor.whole_line()?)?;
    let end = parts
        .get(3)
        .map_or(End::Opens(":::".into()), |_| End::Whole);
    let mut tag = Tag::new(Kind::Container, &parts[1]).ending(end);
    let title = regex!(r"^\s*(?:\[(.*)\]|([^{].*?))?\s*(?:\{([^{}]*)\})?\s*$").captures(&parts[2]);
    let part = |number: usize| {
        title
            .as_ref()
            .and_then(|title| title.get(number))
            .map(|part| part.as_str())
    };
    tag.arguments = arguments(part(3).unwrap_or_default());
    tag.arguments.retain(|(name, _)| name == "title");
    let title = part(1).or(part(2)).or(title.is_none().then_some(&parts[2]));
    Some(Found::Tag(
        tag.with("title", title.unwrap_or_default().trim()),
        line.len(),
    ))
}

/// `/// tip | Title`, with options on the indented lines after it, up to as many slashes.
pub fn slashes(cursor: &Cursor<'_>) -> Option<Found> {
    let line = cursor.whole_line()?;
    let parts =
        regex!(r"^(/{3,})[ \t]*(?:([\w-]+)[ \t]*(?:\|(.*))?)?$").captures(line.trim_end())?;
    let pair = parts[1].to_owned();
    let Some(name) = parts.get(2) else {
        return Some(Found::Tag(
            Tag::new(Kind::Container, "").ending(End::Closes(pair)),
            line.len(),
        ));
    };
    let title = parts.get(3).map_or("", |title| title.as_str().trim());
    let mut tag = Tag::new(Kind::Container, name.as_str()).with("title", title);
    let mut length = line.len();
    for option in cursor.rest()[line.len()..].split('\n').skip(1) {
        let Some(setting) = regex!(r"^( {4,})([\w-]+):\s*(.*)")
            .captures(option)
            .filter(|setting| setting[1].len() > cursor.indent)
        else {
            break;
        };
        tag = tag.with(&setting[2], &setting[3]);
        length += 1 + option.len();
    }
    Some(Found::Tag(tag.ending(End::Opens(pair)), length))
}

/// `!!! tip "Title"`, `??? tip`, `=== "Tab"` and mkdocstrings' `::: module`, each with the lines that are indented below it.
pub fn indented(cursor: &Cursor<'_>) -> Option<Found> {
    let line = cursor.whole_line()?;
    let opening =
        regex!(r#"^(!!!|\?\?\?\+?|===[!+]*|::: )[ \t]*([\w.-]*)[\w \t-]*(?:"(.*)")?[ \t]*$"#);
    let parts = opening.captures(line)?;
    let word = &parts[2];
    let title = parts.get(3).map(|title| title.as_str());
    let tag = match parts[1].as_bytes()[0] {
        b'=' => Tag::new(Kind::Container, "tab").with("title", title?),
        _ if word.is_empty() => return None,
        b'!' => Tag::new(Kind::Container, "admonition")
            .with("type", word)
            .with("title", title.unwrap_or_default()),
        b'?' => Tag::new(Kind::Container, "details").with("title", title.unwrap_or(word)),
        _ => Tag::new(Kind::Container, "mkdocstrings").with("", word),
    };
    Some(Found::Tag(
        tag.ending(End::At(cursor.end_of_indented())),
        line.len(),
    ))
}
