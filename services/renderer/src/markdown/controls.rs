//! Task lists, `details` and frames. Each control gets the name that a screen reader needs.

use super::{
    Context,
    tree::{Element, Node},
};

pub fn apply(root: &mut Element, context: &Context<'_>) {
    root.walk(&mut |element| {
        let has_summary =
            element.name == "details" && element.elements().any(|child| child.name == "summary");
        match element.name {
            "li" if starts_with_checkbox(element) => element.set("class", "task"),
            "input" if element.get("checked").is_some() => {
                element.set("aria-label", context.label("done"))
            }
            "input" => element.set("aria-label", context.label("to_do")),
            "details" if !has_summary => element.children.insert(
                0,
                Element::new("summary", element.at)
                    .holding(context.label("details"))
                    .into(),
            ),
            "iframe" if element.get("title").is_none_or(str::is_empty) => {
                element.set("title", context.label("embed"))
            }
            _ => {}
        }
    });
}

fn starts_with_checkbox(element: &Element) -> bool {
    matches!(element.children.first(), Some(Node::Element(first)) if first.name == "input" || first.name == "p" && starts_with_checkbox(first))
}
