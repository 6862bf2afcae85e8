//! A quote that begins with `[!NOTE]`, and perhaps a title on the same line, is a callout.

use diptych_article::Locale;

use super::tree::{Element, Node};

/// The kind, its title in English and in Chinese, and other names for it.
const KINDS: [(&str, &str, &str, &[&str]); 5] = [
    ("note", "Note", "说明", &["info"]),
    ("tip", "Tip", "提示", &["hint", "success"]),
    ("important", "Important", "重要", &[]),
    ("warning", "Warning", "警告", &["warn"]),
    ("caution", "Caution", "小心", &["danger", "error"]),
];

pub fn apply(root: &mut Element, locale: &Locale) {
    let is_chinese = locale.is_chinese();
    root.walk(&mut |element| {
        if element.name == "blockquote" {
            convert(element, is_chinese);
        }
    });
}

fn convert(quote: &mut Element, is_chinese: bool) -> Option<()> {
    let Node::Element(first) = quote.children.first_mut()? else {
        return None;
    };
    let Node::Text(text) = first.children.first_mut().filter(|_| first.name == "p")? else {
        return None;
    };
    let (name, rest) = text.strip_prefix("[!")?.split_once(']')?;
    let name = name.to_ascii_lowercase();
    let (kind, english, chinese, _) = KINDS
        .iter()
        .find(|(kind, _, _, others)| *kind == name || others.contains(&&*name))?;
    *text = rest
        .trim_start_matches(['+', '-'])
        .trim_start_matches(' ')
        .to_owned();

    let body = after_first_line(first);
    if first.text().trim().is_empty() {
        first.children = vec![
            if is_chinese { chinese } else { english }
                .to_string()
                .into(),
        ];
    }
    first.set("class", "callout-title");
    if !body.is_empty() {
        quote.children.insert(
            1,
            Element {
                children: body,
                ..Element::new("p", quote.at)
            }
            .into(),
        );
    }
    quote.name = "div";
    quote.set("class", format!("callout callout-{kind}"));
    Some(())
}

fn after_first_line(paragraph: &mut Element) -> Vec<Node> {
    let ends_line = |node: &Node| match node {
        Node::Text(text) => text.contains('\n'),
        Node::Element(element) => element.name == "br",
        Node::Html(_) => false,
    };
    let Some(place) = paragraph.children.iter().position(ends_line) else {
        return Vec::new();
    };
    let mut rest = paragraph.children.split_off(place);
    if let Node::Text(text) = rest.remove(0)
        && let Some((title, body)) = text.split_once('\n')
    {
        paragraph.push_text(title);
        rest.insert(0, body.to_owned().into());
    }
    rest
}
