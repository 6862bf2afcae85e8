//! Task lists and `details`. Each control gets the name that a screen reader needs.

use diptych_article::Locale;

use super::tree::{Element, Node};

pub fn apply(root: &mut Element, locale: &Locale) {
    let say = |english: &str, chinese: &str| {
        if locale.is_chinese() {
            chinese
        } else {
            english
        }
        .to_owned()
    };
    root.walk(&mut |element| {
        let has_summary =
            element.name == "details" && element.elements().any(|child| child.name == "summary");
        match element.name {
            "li" if starts_with_checkbox(element) => element.set("class", "task"),
            "input" if element.get("checked").is_some() => {
                element.set("aria-label", say("Done", "已完成"))
            }
            "input" => element.set("aria-label", say("To do", "未完成")),
            "details" if !has_summary => element.children.insert(
                0,
                Element::new("summary", element.at)
                    .holding(say("Details", "详情"))
                    .into(),
            ),
            _ => {}
        }
    });
}

fn starts_with_checkbox(element: &Element) -> bool {
    matches!(element.children.first(), Some(Node::Element(first)) if first.name == "input" || first.name == "p" && starts_with_checkbox(first))
}
