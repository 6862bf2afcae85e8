//! HTML that holds Markdown, or whose attributes are JavaScript.

use super::Use;
use crate::syntax::{
    Feature, Loss,
    shape::{Shape, escape_html},
    tag::{End, Kind, Value},
};

/// The renderer would remove any other.
const ATTRIBUTES: [&str; 9] = [
    "id", "href", "src", "alt", "title", "width", "height", "align", "open",
];

pub fn shape(
    Use {
        tag,
        inner,
        context,
        ..
    }: &Use<'_>,
) -> Option<Shape> {
    if tag.kind != Kind::Html {
        return None;
    }
    let name = &tag.name;
    let attribute = |name: &&str| Some(format!(" {name}=\"{}\"", escape_html(tag.named(&[name])?)));
    let opening = format!(
        "<{name}{}>",
        ATTRIBUTES.iter().filter_map(attribute).collect::<String>()
    );
    let holds_markdown = context.dialect.has(Feature::Mdx) || tag.value("markdown").is_some();
    let is_block = tag.begins_line && tag.closed_by.is_some() && holds_markdown;
    Some(match name.as_str() {
        "template" => Shape::Contents,
        "img" if tag.named(&["src"]).is_none() => Shape::nothing().losing(
            Loss::Missing,
            "has an image whose address is computed; it is left out".into(),
        ),
        "a" if matches!(tag.value("href"), Some(Value::Expression(_))) => Shape::Text(opening)
            .losing(
                Loss::Link,
                "has a link whose address is computed; only its text is kept".into(),
            ),
        "summary" if is_block && !inner.contains('{') => Shape::Lines(format!(
            "<summary>{}</summary>",
            inner.trim().replace('\n', " ")
        )),
        _ if is_block && inner.contains('\n') => Shape::Block {
            before: format!("{opening}\n"),
            prefix: "",
            after: format!("\n</{name}>"),
        },
        _ if tag.end == End::Whole && name == "div" => Shape::nothing(),
        _ if context.dialect.has(Feature::Components) => Shape::Text(opening),
        _ => Shape::Unchanged,
    })
}
