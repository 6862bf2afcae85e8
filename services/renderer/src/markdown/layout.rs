//! What a page needs around some blocks: a link beside each heading, and a box in which wide code, tables and
//! formulas scroll, and which the keyboard can reach.

use super::tree::{Element, Node, is_heading};

const SCROLL: &str = "scroll";
/// The attribute in which the parser leaves a code fence's title.
pub const CAPTION: &str = "caption";

pub fn apply(element: &mut Element) {
    wrap_children(element, false);
}

fn wrap_children(parent: &mut Element, is_in_link: bool) {
    for element in parent.elements() {
        wrap_children(element, is_in_link || element.name == "a");
        match (element.name, &element.children[..]) {
            ("pre", _) if element.get(CAPTION).is_some() => {
                let caption = Element::new("figcaption", 0)
                    .holding(element.take(CAPTION).unwrap_or_default());
                let code = scrolling("div", std::mem::take(element));
                *element = Element::new("figure", 0)
                    .with("class", "code")
                    .holding(caption)
                    .holding(code);
            }
            ("pre" | "table", _) => *element = scrolling("div", std::mem::take(element)),
            ("span", [Node::Html(markup)]) if markup.starts_with("<math display=\"block\"") => {
                element.children = vec![scrolling("span", Node::Html(markup.clone())).into()];
            }
            // A link cannot hold another.
            (name, _) if is_heading(name) && !is_in_link => {
                *element = linked(std::mem::take(element))
            }
            _ => {}
        }
    }
}

pub fn scrolling(name: &'static str, content: impl Into<Node>) -> Element {
    Element::new(name, 0)
        .with("class", SCROLL)
        .with("tabindex", "0")
        .holding(content)
}

/// The block inside, if this is a box that [`apply`] put around one.
pub fn scrolled_block(element: &Element) -> Option<&Element> {
    match &element.children[..] {
        [Node::Element(block)] if element.get("class") == Some(SCROLL) => Some(block),
        _ => None,
    }
}

/// The link stands outside the heading, so that the heading's own text stays as it is.
fn linked(heading: Element) -> Element {
    let id = heading.get("id").unwrap_or_default();
    let link = Element::new("a", heading.at)
        .with("class", "anchor")
        .with("href", format!("#{id}"))
        .with("aria-labelledby", id);
    Element::new("div", heading.at)
        .with("class", "heading")
        .holding(heading)
        .holding(link)
}
