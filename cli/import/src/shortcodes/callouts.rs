//! Alerts, hints and `:::tip` become callouts.

use super::{
    shape::{Params, Shape},
    tags::{CONTAINER, Tag},
};

/// Each shortcode, with the arguments that give its kind.
const SHORTCODES: [(&str, &[&str]); 6] = [
    ("admonition", &["type"]),
    ("alert", &["color", "type", "context"]),
    ("callout", &["type"]),
    ("hint", &["type"]),
    ("notice", &["style", "type"]),
    ("pageinfo", &["color"]),
];

/// Each kind of callout, with the words for it. These are also shortcodes, as in `{{< note >}}`.
const KINDS: [(&str, &[&str]); 5] = [
    ("NOTE", &["note", "info"]),
    ("TIP", &["tip", "success"]),
    ("IMPORTANT", &["important"]),
    ("WARNING", &["warning", "warn"]),
    ("CAUTION", &["caution", "danger", "error"]),
];

fn kind(word: &str) -> Option<&'static str> {
    KINDS
        .iter()
        .find(|(_, words)| words.contains(&&*word.to_lowercase()))
        .map(|(kind, _)| *kind)
}

pub fn shape(tag: &Tag<'_>, _: &Params<'_>) -> Option<Shape> {
    let (word, title) = match SHORTCODES.iter().find(|(name, _)| *name == tag.name) {
        Some((_, names)) => (tag.argument(names, 0), tag.argument(&["title"], 1)),
        None if tag.name == CONTAINER => (
            tag.positional(0).filter(|word| *word != "details"),
            tag.positional(1),
        ),
        None => (
            kind(&tag.name).and(Some(tag.name.as_str())),
            tag.argument(&["title"], 0),
        ),
    };
    if word.is_none() && !SHORTCODES.iter().any(|(name, _)| *name == tag.name) {
        return None;
    }
    let kind = [word, title]
        .into_iter()
        .flatten()
        .find_map(kind)
        .unwrap_or("NOTE");
    let opening = format!("[!{kind}] {}", title.unwrap_or_default().replace('\n', " "));
    Some(Shape::Block {
        before: vec![opening.trim_end().into(), String::new()],
        prefix: "> ",
        after: Vec::new(),
    })
}
