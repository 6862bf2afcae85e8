//! Tabs become labelled sections that are all open, so that no text needs a script to be seen.

use super::{
    shape::{Params, Shape},
    tags::{CONTAINER, Tag},
};

/// These only hold their tabs.
const GROUPS: [&str; 2] = ["tabpane", "tabs"];
/// Each with the arguments that give its label, and whether it starts open.
const SECTIONS: [(&str, &[&str], bool); 4] = [
    ("tab", &["header", "name", "title", "label"], true),
    ("tabitem", &["label", "value"], true),
    ("details", &["summary", "title"], false),
    ("expand", &["title"], false),
];
/// Longer than any fence inside it is likely to be.
const FENCE: &str = "`````";

pub fn shape(tag: &Tag<'_>, _: &Params<'_>) -> Option<Shape> {
    if GROUPS.contains(&&*tag.name) {
        return Some(Shape::Block {
            before: Vec::new(),
            prefix: "",
            after: Vec::new(),
        });
    }
    if tag.name == "highlight" {
        let opening = format!(
            "{FENCE}{}",
            tag.positional(0)
                .unwrap_or_default()
                .replace(['`', '\n'], "")
        );
        return Some(Shape::Block {
            before: vec![opening],
            prefix: "",
            after: vec![FENCE.into()],
        });
    }
    let (label, is_open) = match SECTIONS.iter().find(|(name, ..)| *name == tag.name) {
        Some((_, names, is_open)) => (tag.argument(names, 0), *is_open),
        None if tag.name == CONTAINER => (tag.positional(1), false),
        None => return None,
    };
    let label = label
        .unwrap_or_default()
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('\n', " ");
    let mut before = vec![
        format!(
            "<details{}><summary>{label}</summary>",
            if is_open { " open" } else { "" }
        ),
        String::new(),
    ];
    let mut after = vec![String::new(), "</details>".into()];
    // Docsy shows a tab that has a language as code.
    if let Some(language) = tag
        .named(&["lang", "codelang"])
        .filter(|_| tag.named(&["text"]) != Some("true"))
    {
        before.push(format!("{FENCE}{}", language.replace(['`', '\n'], "")));
        after.insert(0, FENCE.into());
    }
    Some(Shape::Block {
        before,
        prefix: "",
        after,
    })
}
