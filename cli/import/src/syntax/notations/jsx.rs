//! The elements of JSX and Vue, and MDX's declarations and expressions. None of it is run.

use regex::regex;

use super::Found;
use crate::syntax::{
    Feature, escape,
    scan::Cursor,
    tag::{End, Kind, Tag, Value},
};

/// These hold no Markdown.
const OPAQUE: [&str; 3] = ["script", "style", "pre"];
/// These may hold blocks of Markdown.
const CONTAINERS: [&str; 8] = [
    "div", "section", "details", "summary", "figure", "center", "aside", "template",
];

/// The length of the JavaScript at the start of `text`, up to the first place outside brackets and strings at which `ends`.
fn script_length(text: &str, ends: impl Fn(&str) -> bool) -> Option<usize> {
    // A quote in JSX text opens no string, so only one that is closed on its line counts.
    let token = regex!(
        r#"(?s)/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|[(){}\[\]\n]|$"#
    );
    let mut depth = 0_usize;
    for found in token.find_iter(text) {
        match found.as_str() {
            _ if depth == 0 && ends(&text[found.start()..]) => return Some(found.start()),
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// What is inside the braces that `text` begins with.
fn braced<'a>(cursor: &Cursor<'_>, text: &'a str) -> Option<&'a str> {
    let inside = text.strip_prefix('{')?;
    let length = script_length(inside, |rest| rest.starts_with('}'));
    cursor.spend(length.unwrap_or(inside.len()));
    Some(&inside[..length?])
}

pub fn declaration(cursor: &Cursor<'_>) -> Option<Found> {
    let start = regex!(
        r#"^(?:import\s+(?:['"]|(?:[\w$]+\s*,?\s*)?(?:\{[^{}]{0,2000}\}|\*\s*as\s+\w+)?\s*from\s*['"])|export\s+(?:const|let|var|function|default|async|\{))"#
    );
    if !cursor.before_on_line().is_empty() || !start.is_match(cursor.rest()) {
        return None;
    }
    let is_import = cursor.rest().starts_with("import");
    let ends = |rest: &str| {
        rest.is_empty()
            || rest.starts_with('\n')
                && (is_import || regex!(r"^\n(?:[ \t]*\n|import |export |$)").is_match(rest))
    };
    let length = script_length(cursor.rest(), ends);
    cursor.spend(length.unwrap_or(cursor.rest().len()));
    let statement = &cursor.rest()[..length?];
    let mut tag = Tag::new(Kind::Declaration, "");
    if let Some(parts) = regex!(r#"^import\s+([\w$]+)[^'"]*['"]([^'"]+)"#).captures(statement) {
        tag.arguments
            .push((parts[1].into(), Value::of_import(&parts[2])));
    } else if let Some(parts) =
        regex!(r"(?s)^export\s+const\s+([\w$]+)\s*=(.*)").captures(statement)
    {
        tag.arguments
            .push((parts[1].into(), Value::of_script(&parts[2])));
    }
    Some(Found::Tag(tag, statement.len()))
}

pub fn expression(cursor: &Cursor<'_>) -> Option<Found> {
    if let Some((comment, length)) = cursor.between("{/*", "*/}") {
        // Docusaurus takes a heading's id from a comment.
        let id = comment
            .trim()
            .strip_prefix('#')
            .filter(|_| cursor.is_in_heading());
        let markdown = id
            .map(|id| format!("{{#{}}}", escape(id)))
            .unwrap_or_default();
        return Some(Found::Tag(Tag::literal(&markdown), length));
    }
    if cursor.rest().starts_with('$') {
        let formula =
            regex!(r"^(?:\$\$(?:[^$]{1,4096})\$\$|\$[^\s$][^$\n]{0,400}\$)").find(cursor.rest())?;
        return Some(Found::Text(formula.len()));
    }
    let script = braced(cursor, cursor.rest())?;
    let is_strict = cursor.dialect.has(Feature::StrictMdx);
    let tag = match Value::of_script(script) {
        _ if script.trim_start().starts_with('#') => return None,
        _ if regex!(r"(?s)^\s*/\*.*\*/\s*$").is_match(script) => Tag::literal(""),
        Value::Text(text) if is_strict || text.trim().is_empty() => Tag::literal(&escape(&text)),
        _ if is_strict || regex!(r"^\s*(?:frontMatter|props)\.").is_match(script) => {
            Tag::new(Kind::Expression, script.trim())
        }
        _ => return None,
    };
    Some(Found::Tag(tag, script.len() + 2))
}

pub fn element(cursor: &Cursor<'_>) -> Option<Found> {
    let start = regex!(r"^<(/)?([A-Za-z][\w.-]{0,80})").captures(cursor.rest())?;
    let name = &start[2];
    if OPAQUE.contains(&name) {
        let (_, length) = cursor.between(&format!("<{name}"), &format!("</{name}>"))?;
        let is_of_component = name != "pre" && cursor.dialect.has(Feature::Vue);
        return Some(if is_of_component {
            Found::Tag(Tag::literal(""), length)
        } else {
            Found::Text(length)
        });
    }
    let (arguments, length) = properties(cursor, start[0].len())?;
    // Vue reads nothing inside such an element.
    if arguments.iter().any(|(name, _)| name == "v-pre")
        && let Some((_, length)) = cursor.between("<", &format!("</{name}>"))
    {
        return Some(Found::Text(length));
    }
    let is_component = cursor.dialect.has(Feature::Components)
        && regex!(r"^[A-Z].*[a-z]|^[A-Z]{4}").is_match(name);
    let is_scripted = regex!(r"=\s*\{|\s:[\w-]+=").is_match(&cursor.rest()[..length]);
    let kind = match () {
        () if is_component => Kind::Component,
        () if is_scripted || CONTAINERS.contains(&name) => Kind::Html,
        // Its attributes may still hold a template's values.
        () => return None,
    };
    let end = match start.get(1) {
        Some(_) => End::Closes(format!("<{name}")),
        None if cursor.rest()[..length].ends_with("/>") => End::Whole,
        None if kind == Kind::Html && !CONTAINERS.contains(&name) => End::Whole,
        None => End::Opens(format!("<{name}")),
    };
    Some(Found::Tag(
        Tag {
            arguments,
            ..Tag::new(kind, name).ending(end)
        },
        length,
    ))
}

/// The properties that begin at `length`, and the length of the whole tag.
fn properties(cursor: &Cursor<'_>, mut length: usize) -> Option<(Vec<(String, Value)>, usize)> {
    let property = regex!(
        r#"^\s+(?:([\w:@#.-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>{}=`]+)|(\{)))?|(\{))"#
    );
    let mut found = Vec::new();
    loop {
        let rest = &cursor.rest()[length..];
        if let Some(end) = regex!(r"^\s*/?>").find(rest) {
            return Some((found, length + end.len()));
        }
        let parts = property.captures(rest)?;
        cursor.spend(parts[0].len());
        length += parts[0].len();
        let name = parts.get(1).map_or("", |name| name.as_str());
        let quoted = (2..=4)
            .find_map(|number| parts.get(number))
            .map(|text| text.as_str());
        let value = match quoted {
            Some(script) if name.starts_with(':') => Value::of_script(script),
            Some(text) => Value::Text(text.into()),
            None if parts[0].ends_with('{') => {
                let script = braced(cursor, &cursor.rest()[length - 1..])?;
                length += script.len() + 1;
                Value::of_script(script)
            }
            None => Value::Text("true".into()),
        };
        found.push((name.trim_start_matches(':').into(), value));
    }
}
