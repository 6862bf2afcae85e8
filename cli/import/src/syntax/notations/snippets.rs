//! Lines that stand for another file.

use std::borrow::Cow;

use regex::regex;

use super::Found;
use crate::syntax::{
    scan::Cursor,
    tag::{End, Kind, Tag},
};

fn include(path: &str) -> Tag {
    Tag::new(Kind::Shortcode, "include").with("file", path)
}

fn code(path: &str) -> Tag {
    Tag::new(Kind::Shortcode, "include-code").with("file", path)
}

/// `<<< @/file.js#region{1,2 ts} [Title]` and `<!--@include: ./part.md{3,10}-->`.
pub fn of_vitepress(cursor: &Cursor<'_>) -> Option<Found> {
    if let Some((inside, length)) = cursor.between("<!--", "-->") {
        let parts = regex!(r"^\s*@include:\s*([^#{]+?)(?:#([^{\s]+))?(?:\{(\d*),(\d*)\})?\s*$")
            .captures(inside)?;
        let part = |number: usize| parts.get(number).map_or("", |part| part.as_str());
        let tag = include(part(1))
            .with("region", part(2))
            .with("lines", &format!("{}:{}", part(3), part(4)));
        return Some(Found::Tag(tag, length));
    }
    let line = cursor.whole_line()?;
    let snippet = regex!(
        r"^<<<\s*([^#{\[]+?)(?:#([\w-]+))?\s*(?:\{[\d,\s-]*([\w#+]*)[^}]*\})?\s*(?:\[(.*)\])?\s*$"
    );
    let parts = snippet.captures(line)?;
    let part = |number: usize| parts.get(number).map_or("", |part| part.as_str());
    let tag = code(part(1))
        .with("region", part(2))
        .with("lang", part(3))
        .with("title", part(4));
    Some(Found::Tag(tag, line.len()))
}

/// What [`include_on`] reads, `{* file.py ln[1:5] *}`, and a list of files between two `--8<--`.
pub fn of_pymdown(cursor: &Cursor<'_>) -> Option<Found> {
    let line = cursor.whole_line()?;
    if let Some(parts) = regex!(r"^\{\*\s*(\S+)(?:.*?\bln\[([\d:,]*)\])?.*\*\}\s*$").captures(line)
    {
        let lines = parts.get(2).map_or("", |lines| lines.as_str());
        return Some(Found::Tag(code(&parts[1]).with("lines", lines), line.len()));
    }
    if line.trim_end() == "--8<--" {
        let (listed, length) = cursor.between("--8<--", "--8<--")?;
        let files = listed
            .lines()
            .map(str::trim)
            .filter(|file| !file.starts_with(';'));
        let tag = files.fold(Tag::new(Kind::Shortcode, "include"), |tag, file| {
            tag.with("", file)
        });
        return Some(Found::Tag(tag.ending(End::Whole), length));
    }
    // These mark a part of the page for others to include.
    if regex!(r"^(?:<!--\s*)?-+8<-+\s*\[(?:start|end):").is_match(line) {
        return Some(Found::Tag(Tag::literal(""), line.len()));
    }
    Some(Found::Tag(include_on(line)?, line.len()))
}

/// The body, and then PyMdown's list of these files.
pub fn with_appended<'a>(body: &'a str, files: &[String]) -> Cow<'a, str> {
    if files.is_empty() {
        return body.into();
    }
    let listed = files.join("\n");
    format!("{}\n\n--8<--\n{listed}\n--8<--\n", body.trim_end()).into()
}

/// `--8<-- "file:4:6"`, `--8<-- "file:section"` or `{! file !}`, which also count inside a fence.
pub fn include_on(line: &str) -> Option<Tag> {
    let snippet = regex!(r#"^-+8<-+\s+["']([^"':]+)(?::(?:([\d:,]+)|([\w-]+)))?["']$"#);
    let included = regex!(r"^\{![->+]*\s*([^!\[]+?)\s*(?:\[ln:([\d,-]+)\])?\s*!\}$");
    let parts = snippet
        .captures(line.trim())
        .or_else(|| included.captures(line.trim()))?;
    let part = |number: usize| parts.get(number).map_or("", |part| part.as_str());
    // To PyMdown, one number is where to start.
    let is_start = line.contains("8<") && !part(2).is_empty() && !part(2).contains([':', ',']);
    let lines = part(2).replace('-', ":") + if is_start { ":" } else { "" };
    Some(
        include(part(1))
            .with("lines", &lines)
            .with("region", part(3)),
    )
}
