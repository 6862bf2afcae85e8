//! Marks that stand for a little Markdown, or for none.

use regex::regex;

use super::Found;
use crate::syntax::{escape, scan::Cursor, tag::Tag};

fn becomes(markdown: &str, length: usize) -> Option<Found> {
    Some(Found::Tag(Tag::literal(markdown), length))
}

/// An HTML comment stays, and no tag in it counts. It goes where CommonMark would misread it: a blank line would end it
/// early, and at the start of a block it would make HTML of the rest of its line.
pub fn comment(cursor: &Cursor<'_>) -> Option<Found> {
    let (inside, length) = cursor.between("<!--", "-->")?;
    // In a sentence, this is an opening that is only spoken of.
    if !cursor.begins_line() && inside.contains("<!--") {
        return None;
    }
    let text_after = regex!(r"^([ \t]*)\S").captures(&cursor.rest()[length..]);
    let block_marks = regex!(r"^(?:[ \t>*+:-]|\d+[.)]|<!--[^>]*-->)*$");
    cursor.spend(cursor.before_on_line().len());
    if let Some(after) = text_after.filter(|_| block_marks.is_match(cursor.before_on_line())) {
        becomes("", length + after[1].len())
    } else if regex!(r"\n\s*\n").is_match(inside) {
        becomes("", length)
    } else {
        Some(Found::Text(length))
    }
}

/// Of a list of attributes, only the id is kept.
pub fn attributes(cursor: &Cursor<'_>) -> Option<Found> {
    let (opening, closing) = cursor
        .dialect
        .attribute_marks
        .as_ref()
        .map_or(("{", "}"), |(opening, closing)| (opening, closing));
    let (inside, length) = cursor.between(opening, closing)?;
    let list = regex!(
        r#"^:?\s*(?:(?:[.#][^\s.#{}\d][^\s{}]*|#\d[^\s{}]*|[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s"'{}]+)|data-[\w-]+|download)(?: +|$))+$"#
    );
    let before = cursor.before_on_line();
    let ends_line = cursor
        .rest_of_line()
        .get(length..)
        .is_some_and(|rest| rest.trim_ascii().is_empty());
    let follows_element = before.ends_with([')', ']', '`', '*', ':']);
    let is_marked = inside.trim_start().starts_with([':', '.', '#'])
        || cursor.begins_line()
        || cursor.is_in_heading();
    if !list.is_match(inside) || !(follows_element || ends_line && is_marked) {
        return None;
    }
    match regex!(r"(?:^|[\s:])#(\S+)").captures(inside) {
        Some(id) if ends_line && cursor.is_in_heading() => {
            becomes(&format!("{{#{}}}", escape(&id[1])), length)
        }
        Some(id) if !id[1].contains(['"', '\'']) => {
            becomes(&format!("<span id=\"{}\"></span>", &id[1]), length)
        }
        _ => becomes("", length),
    }
}

/// Keys, marked and inserted text, Material's icons, the definitions of abbreviations, headings without a space, and
/// the language of inline code.
pub fn pymdown(cursor: &Cursor<'_>) -> Option<Found> {
    let line = cursor.rest_of_line();
    if cursor.begins_line() && regex!(r"^\*\[[^\]]+\]:").is_match(line) {
        return becomes("", line.len());
    }
    let icon =
        regex!(r"^:(?:material|octicons|fontawesome|simple)-[a-z\d-]{1,80}:(?:\{[^{}]{0,200}\})?");
    if let Some(icon) = icon.find(line) {
        // Spaces that were left at the start of a list's item would change its indentation.
        let spaces = line[icon.len()..].bytes().take_while(|byte| *byte == b' ');
        let is_spaced = cursor.before_on_line().ends_with(' ');
        return becomes("", icon.len() + if is_spaced { spaces.count() } else { 0 });
    }
    if cursor.before_on_line().is_empty()
        && let Some(heading) = regex!(r"^(#{1,6})[^\s#]").captures(line)
    {
        return becomes(&format!("{} ", &heading[1]), heading[1].len());
    }
    if let Some(code) = regex!(r"^`#![\w+-]{1,30} +([^`]{1,1000}`)").captures(line) {
        return becomes(&format!("`{}", &code[1]), code[0].len());
    }
    if cursor
        .before_on_line()
        .ends_with(|c: char| c.is_ascii_alphanumeric() || "=^+".contains(c))
    {
        return None;
    }
    if let Some(keys) =
        regex!(r"^\+\+([a-zA-Z\d-]{1,20}(?:\+[a-zA-Z\d-]{1,20}){0,5})\+\+").captures(line)
    {
        let shown: Vec<_> = keys[1]
            .split('+')
            .map(|key| format!("<kbd>{}{}</kbd>", key[..1].to_uppercase(), &key[1..]))
            .collect();
        return becomes(&shown.join("+"), keys[0].len());
    }
    let (marks, element) = [("==", "mark"), ("^^", "ins")]
        .into_iter()
        .find(|(marks, _)| line.starts_with(marks))?;
    let (inside, length) = cursor.between(marks, marks)?;
    let is_text =
        !inside.is_empty() && inside.trim() == inside && !inside.contains(['\n', '`', '=', '"']);
    becomes(&format!("<{element}>{inside}</{element}>"), length).filter(|_| is_text)
}

pub fn subscript(cursor: &Cursor<'_>) -> Option<Found> {
    between_marks(cursor, '~', "sub")
}

pub fn superscript(cursor: &Cursor<'_>) -> Option<Found> {
    between_marks(cursor, '^', "sup")
}

/// A few letters or digits, with one mark on each side. On a line with a formula, the marks may be TeX's.
fn between_marks(cursor: &Cursor<'_>, mark: char, element: &str) -> Option<Found> {
    let rest = cursor.rest_of_line().strip_prefix(mark)?;
    let inside = regex!(r"^[\w+-]{1,20}").find(rest)?.as_str();
    let after = rest[inside.len()..].strip_prefix(mark)?;
    let before = cursor.before_on_line();
    cursor.spend(before.len());
    if before.ends_with(mark) || after.starts_with(mark) || before.contains('$') {
        return None;
    }
    becomes(
        &format!("<{element}>{inside}</{element}>"),
        inside.len() + 2,
    )
}

/// Every page has an outline of its own.
pub fn outline(cursor: &Cursor<'_>) -> Option<Found> {
    let line = cursor.whole_line()?;
    becomes("", line.len()).filter(|_| regex!(r"(?i)^\[\[?toc\]\]?\s*$").is_match(line))
}

pub fn tex(cursor: &Cursor<'_>) -> Option<Found> {
    if let Some((formula, length)) = cursor.between("$$", "$$") {
        return (!formula.contains("\n\n")).then_some(Found::Text(length));
    }
    if let Some((formula, length)) = cursor.between(r"\(", r"\)") {
        return becomes(&format!("${}$", formula.trim()), length)
            .filter(|_| !formula.contains('\n'));
    }
    let (formula, length) = cursor
        .whole_line()
        .and_then(|_| cursor.between(r"\[", r"\]"))?;
    becomes(&format!("$${formula}$$"), length).filter(|_| !formula.contains("\n\n"))
}

pub fn emoji(cursor: &Cursor<'_>) -> Option<Found> {
    let name = regex!(r"^:([a-z\d_+-]{1,60}):").captures(cursor.rest())?;
    let is_in_word = cursor
        .before_on_line()
        .ends_with(|c: char| c.is_ascii_alphanumeric());
    let emoji = emojis::get_by_shortcode(&name[1]).filter(|_| !is_in_word)?;
    becomes(emoji.as_str(), name[0].len())
}
