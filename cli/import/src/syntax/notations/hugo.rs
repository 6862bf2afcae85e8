//! Hugo's shortcodes.

use regex::regex;

use super::Found;
use crate::syntax::{
    scan::Cursor,
    tag::{End, Kind, Tag, arguments},
};

pub fn shortcode(cursor: &Cursor<'_>) -> Option<Found> {
    let (inside, length) = cursor
        .between("{{<", ">}}")
        .or_else(|| cursor.between("{{%", "%}}"))?;
    // This is how a page shows a shortcode.
    if inside.starts_with("/*") {
        let shown = cursor.rest()[..length]
            .replacen("/*", "", 1)
            .replacen("*/", "", 1);
        return Some(Found::Tag(Tag::literal(&format!("`` {shown} ``")), length));
    }
    let parts = regex!(r"(?s)^\s*(/)?\s*([\w./-]*\w)(.*?)(\s/)?\s*$").captures(inside)?;
    let name = &parts[2];
    // An opening that was never closed must not swallow the next shortcode.
    if regex!(r#"^(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`])*?\{\{"#).is_match(&parts[3]) {
        return None;
    }
    let pair = name.to_lowercase();
    let end = match (parts.get(1), parts.get(4)) {
        (Some(_), _) => End::Closes(pair),
        (_, Some(_)) => End::Whole,
        _ => End::Opens(pair),
    };
    let tag = Tag {
        arguments: arguments(&parts[3]),
        ..Tag::new(Kind::Shortcode, name).ending(end)
    };
    Some(Found::Tag(tag, length))
}

/// Hugo reads shortcodes in code too.
pub fn code_span(cursor: &Cursor<'_>) -> Option<Found> {
    let length = cursor.rest().starts_with('`').then(|| cursor.code_span())?;
    Some(if cursor.rest()[..length].contains("{{") {
        Found::Tag(Tag::new(Kind::CodeSpan, ""), length)
    } else {
        Found::Text(length)
    })
}
