//! Nunjucks, as Hexo reads it, and Jinja, as MkDocs' macros do.

use regex::regex;

use super::Found;
use crate::syntax::{
    scan::Cursor,
    tag::{End, Kind, Tag, arguments},
};

pub fn tag(cursor: &Cursor<'_>) -> Option<Found> {
    // A heading's `{#id}` begins as a comment does.
    let comment = regex!(r"^\{#(?:[\s-](?s:.*?)|[^{}]*)#\}");
    if cursor.rest().starts_with("{#") && !regex!(r"^\{#[^\s{}#-][^{}#]*\}").is_match(cursor.rest())
    {
        let length = comment.find(cursor.rest()).map(|found| found.len());
        cursor.spend(length.unwrap_or(cursor.rest().len()));
        return Some(Found::Tag(Tag::literal(""), length?));
    }
    let (inside, length) = cursor.between("{%", "%}")?;
    let parts = regex!(r"(?s)^[-+]?\s*([\w-]*\w)(.*?)[-+]?$").captures(inside)?;
    let name = &parts[1];
    if name == "raw" {
        let end = regex!(r"\{%-?\s*endraw\s*-?%\}").find(cursor.rest());
        cursor.spend(end.map_or(cursor.rest().len(), |end| end.end()));
        let end = end.filter(|end| end.start() >= length)?;
        return Some(Found::Tag(
            Tag::literal(&cursor.rest()[length..end.start()]),
            end.end(),
        ));
    }
    let end = match name.strip_prefix("end") {
        Some(pair) => End::Closes(pair.into()),
        None => End::Opens(name.into()),
    };
    // Hexo's options are written `lang:rust`.
    let words = regex!(r"(^|\s)(lang|from|to|mark|line_number|first_line|highlight|wrap):")
        .replace_all(&parts[2], "$1$2=");
    let words = regex!(r"(^|\s)(https?://[^\s\x22]+)").replace_all(&words, "$1\"$2\"");
    let tag = Tag {
        arguments: arguments(&words),
        ..Tag::new(Kind::Template, name).ending(end)
    };
    Some(Found::Tag(tag, length))
}

/// `<!-- tab Title@icon -->`, as Hexo's themes mark the parts of `{% tabs %}`.
pub fn tab_comment(cursor: &Cursor<'_>) -> Option<Found> {
    let (inside, length) = cursor.between("<!--", "-->")?;
    let tag = Tag::new(Kind::Container, "tab");
    let tag = match regex!(r"^\s*(?:tab\b([^@]*).*|endtab\s*)$")
        .captures(inside)?
        .get(1)
    {
        Some(title) => tag
            .with("title", title.as_str().trim())
            .ending(End::Opens("<!--tab".into())),
        None => tag.ending(End::Closes("<!--tab".into())),
    };
    Some(Found::Tag(tag, length))
}

pub fn variable(cursor: &Cursor<'_>) -> Option<Found> {
    let (inside, length) = cursor.between("{{", "}}")?;
    let name = inside.trim_matches('-').trim();
    // Nested braces in TeX are none.
    let is_expression = regex!(r#"^[\w$'"][^{}\\\n]*$"#).is_match(name)
        && !cursor.before_on_line().ends_with(['^', '_']);
    is_expression.then(|| Found::Tag(Tag::new(Kind::Expression, name), length))
}
