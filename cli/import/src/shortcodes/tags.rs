//! Finds the tags outside code, and pairs those that open with those that close.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser};
use regex::{Captures, Regex};

/// The name of every `:::` container. Its kind and title are its arguments.
pub const CONTAINER: &str = ":::";
/// The name of an MDX `import` line.
pub const IMPORT: &str = "mdx import";
/// The name of `{{</* this */>}}`, which shows a shortcode. Its argument is the text to show.
pub const SHOWN: &str = "shown shortcode";

pub struct Tag<'a> {
    /// Lower-case.
    pub name: String,
    pub span: Range<usize>,
    /// The spaces that its line begins with.
    pub indent: usize,
    pub is_closing: bool,
    /// The place of its closing tag in the list.
    pub closed_by: Option<usize>,
    /// Each with its name, which is empty if it has only a position.
    arguments: Vec<(&'a str, String)>,
}

impl Tag<'_> {
    /// The first of these arguments that it has.
    pub fn named(&self, names: &[&str]) -> Option<&str> {
        let find = |name: &&str| {
            self.arguments
                .iter()
                .find(|(own, _)| own.eq_ignore_ascii_case(name))
        };
        names.iter().find_map(find).map(|(_, value)| value.as_str())
    }

    pub fn positional(&self, place: usize) -> Option<&str> {
        self.arguments
            .iter()
            .filter(|(name, _)| name.is_empty())
            .nth(place)
            .map(|(_, value)| value.as_str())
    }

    /// The argument that has one of these names, or else the one at this place.
    pub fn argument(&self, names: &[&str], place: usize) -> Option<&str> {
        self.named(names).or(self.positional(place))
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mx)
          \{\{ (?<shown> [<%] /\* [^\n{]*? \*/ [>%] ) \}\}
        | \{\{ [<%] \s* (?<closing>/)? \s* (?<name>[\w./-]+) (?<arguments> (?: "(?:[^"\\\n]|\\.)*" | `[^`\n]*` | [^{}"`] )*? ) [>%] \}\}
        | < (?<mdx_closing>/)? (?<mdx>Tabs|TabItem) (?<properties> \s (?: "[^"<]*" | '[^'<]*' | \{[^<>]*\} | [^<>"'{] )* )? >
        | ^ [\x20\t]* (?<container>:::+) [\x20\t]* (?<kind>[A-Za-z-]+) (?<title> .*? ) (?<also_closed>:::+)? [\x20\t]* $
        | (?<end>:::+) [\x20\t]* $
        | ^ (?<import>import) \x20 .* \x20 from \x20 ['"] @(?:theme|site|docusaurus)/ .* $"#,
    )
});
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`|([^\s"]+))"#)
});

fn arguments(text: &str) -> Vec<(&str, String)> {
    let value = |found: &Captures<'_>| {
        found
            .iter()
            .skip(2)
            .flatten()
            .next()
            .map_or(String::new(), |value| value.as_str().replace("\\\"", "\""))
    };
    ARGUMENT
        .captures_iter(text.trim_end().trim_end_matches(" /"))
        .map(|found| (found.get(1).map_or("", |name| name.as_str()), value(&found)))
        .collect()
}

pub fn find(body: &str) -> Vec<Tag<'_>> {
    let code = Code::of(body);
    let mut tags = Vec::<Tag<'_>>::new();
    let mut open = Vec::<usize>::new();
    let mut open_by_name = HashMap::<String, usize>::new();
    let mut seen = 0;
    let mut line_start = 0;
    for found in TAG.captures_iter(body) {
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        let span = found
            .name("container")
            .map_or(found.get_match().start(), |marker| marker.start())
            ..found.get_match().end();
        if code.holds(span.start) {
            continue;
        }
        line_start = body[seen..span.start]
            .rfind('\n')
            .map_or(line_start, |at| seen + at + 1);
        seen = span.start;
        let indent = body[line_start..]
            .bytes()
            .take(200)
            .take_while(|byte| *byte == b' ')
            .count();
        let (name, arguments) = match (part("name").or(part("mdx")), part("kind"), part("shown")) {
            (Some(name), ..) => (
                name.to_lowercase(),
                arguments(part("arguments").or(part("properties")).unwrap_or_default()),
            ),
            (_, Some(kind), _) => (
                CONTAINER.into(),
                vec![
                    ("", kind.to_lowercase()),
                    ("", title(part("title").unwrap_or_default())),
                ],
            ),
            (.., Some(shown)) => (
                SHOWN.into(),
                vec![(
                    "",
                    format!(
                        "{{{{{}}}}}",
                        shown.replacen("/*", "", 1).replacen("*/", "", 1)
                    ),
                )],
            ),
            _ => (
                if part("import").is_some() {
                    IMPORT
                } else {
                    CONTAINER
                }
                .into(),
                Vec::new(),
            ),
        };
        let is_closing = part("closing")
            .or(part("mdx_closing"))
            .or(part("end"))
            .is_some();
        let is_whole = part("also_closed").is_some()
            || part("arguments").is_some_and(|text| text.trim_end().ends_with(" /"));
        if is_closing && open_by_name.get(&name).is_some_and(|count| *count > 0) {
            // Those that were opened in between have no closing tag.
            while let Some(place) = open.pop() {
                open_by_name
                    .entry(tags[place].name.clone())
                    .and_modify(|count| *count -= 1);
                if tags[place].name == name {
                    tags[place].closed_by = Some(tags.len());
                    break;
                }
            }
        } else if is_closing
            && name == CONTAINER
            && !body[line_start..span.start].trim_start().is_empty()
        {
            continue;
        } else if !is_closing && !is_whole {
            open.push(tags.len());
            *open_by_name.entry(name.clone()).or_default() += 1;
        }
        tags.push(Tag {
            name,
            span,
            indent,
            is_closing,
            closed_by: None,
            arguments,
        });
    }
    tags
}

/// A container's title, from `Title`, `[Title]` or `{title="Title"}`.
fn title(text: &str) -> String {
    let text = text.trim();
    match text
        .strip_prefix('{')
        .and_then(|text| text.strip_suffix('}'))
    {
        Some(inside) => {
            arguments(inside)
                .into_iter()
                .find(|(name, _)| *name == "title")
                .unwrap_or_default()
                .1
        }
        None => text
            .strip_prefix('[')
            .and_then(|text| text.strip_suffix(']'))
            .unwrap_or(text)
            .into(),
    }
}

/// The parts of a body that are code, in order.
pub struct Code(Vec<Range<usize>>);

impl Code {
    /// Hugo and MDX read their tags before Markdown does, so authors indent tabs and alerts freely, and
    /// what then looks like an indented code block is not one.
    pub fn of(body: &str) -> Self {
        static STRUCTURE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\{\{[<%]\s*/?(?:tab|alert)|</?Tab|^\s*:::"));
        let events = Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
            .into_offset_iter();
        let code = events.filter(|(event, range)| match event {
            Event::Start(pulldown_cmark::Tag::CodeBlock(CodeBlockKind::Indented)) => {
                !STRUCTURE.is_match(&body[range.clone()])
            }
            other => matches!(
                other,
                Event::Code(_) | Event::Start(pulldown_cmark::Tag::CodeBlock(_))
            ),
        });
        Self(code.map(|(_, range)| range).collect())
    }

    pub fn holds(&self, at: usize) -> bool {
        self.0
            .get(self.0.partition_point(|code| code.end <= at))
            .is_some_and(|code| code.start <= at)
    }
}
