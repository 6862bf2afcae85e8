//! A quote that begins with `[!NOTE]`, and perhaps a title on the same line, is a callout.

use super::{
    Context,
    tree::{Element, Node},
};

/// Each kind, and other names for it. [`super::tabs`] goes on to gather those of the last.
const KINDS: [(&str, &[&str]); 6] = [
    ("note", &["info"]),
    ("tip", &["hint", "success"]),
    ("important", &[]),
    ("warning", &["warn"]),
    ("caution", &["danger", "error"]),
    ("tab", &[]),
];

pub fn apply(root: &mut Element, context: &Context<'_>) {
    root.walk(&mut |element| {
        if element.name == "blockquote" {
            convert(element, context);
        }
    });
}

fn convert(quote: &mut Element, context: &Context<'_>) -> Option<()> {
    let Node::Element(first) = quote.children.first_mut()? else {
        return None;
    };
    let Node::Text(text) = first.children.first_mut().filter(|_| first.name == "p")? else {
        return None;
    };
    let (name, rest) = text.strip_prefix("[!")?.split_once(']')?;
    let name = name.to_ascii_lowercase();
    let (kind, _) = KINDS
        .iter()
        .find(|(kind, others)| *kind == name || others.contains(&&*name))?;
    *text = rest
        .trim_start_matches(['+', '-'])
        .trim_start_matches(' ')
        .to_owned();

    let body = after_first_line(first);
    if first.text().trim().is_empty() {
        first.children = vec![context.label(kind).into()];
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
