//! Tags that stand for a piece of text, or for none.

use super::Use;
use crate::syntax::{
    Loss,
    shape::{Shape, escape},
    tag::{Kind, Value},
};

/// These are private, ornaments, or what every page and section has anyway.
const NOTHING: [&str; 9] = [
    "comment",
    "toc",
    "tocinline",
    "icon",
    "doccardlist",
    "children",
    "section",
    "head",
    "more",
];
/// What comes before a variable's name, by generator.
const SCOPES: [&str; 7] = [
    "$frontmatter.",
    "frontMatter.",
    "frontmatter.",
    "page.meta.",
    "page.",
    "config.extra.",
    "config.",
];

pub fn shape(
    Use {
        tag, word, context, ..
    }: &Use<'_>,
) -> Option<Shape> {
    let variable = |name: &str| {
        let bare = SCOPES
            .iter()
            .find_map(|scope| name.strip_prefix(scope))
            .unwrap_or(name);
        match context.surroundings.variable(bare) {
            Some(value) => Shape::Text(value),
            None => Shape::Text(String::new()).losing(
                Loss::Missing,
                format!(
                    "uses the value `{name:.60}`, which is not in its front matter or the settings"
                ),
            ),
        }
    };
    Some(match (tag.kind, word.as_str()) {
        (Kind::Literal, _) => Shape::Text(tag.positional(0).unwrap_or_default().into()),
        (Kind::Declaration, _) => Shape::nothing(),
        (Kind::Expression, _) => match (tag.positional(0), Value::of_script(&tag.name)) {
            (Some(bound), _) => Shape::Text(bound.into()),
            (_, Value::Text(literal)) => Shape::Text(escape(&literal)),
            _ => variable(&tag.name),
        },
        (Kind::Shortcode, "param") => variable(tag.positional(0)?),
        // The path is then rewritten like any other link to a file.
        (Kind::Shortcode, "ref" | "relref") => {
            Shape::Text(tag.argument(&["path"], 0)?.replace(' ', "%20"))
        }
        (Kind::Container, _) => return None,
        (_, "comment" | "head") => Shape::nothing(),
        (_, word) if NOTHING.contains(&word) && tag.closed_by.is_none() => Shape::nothing(),
        _ => return None,
    })
}
