//! Bare http(s) URLs become links. In Chinese no space ends one, so the text itself must.

use std::ops::Range;

use diptych_article::script::is_cjk;
use linkify::{LinkFinder, LinkKind};

use super::{
    cjk::is_punctuation,
    tree::{Element, Node},
};

pub fn apply(element: &mut Element) {
    if element.is_literal() || element.name == "a" {
        return;
    }
    element.elements().for_each(apply);
    if !element
        .children
        .iter()
        .any(|child| matches!(child, Node::Text(text) if text.contains("://")))
    {
        return;
    }
    for child in std::mem::take(&mut element.children) {
        let Node::Text(text) = child else {
            element.children.push(child);
            continue;
        };
        let mut copied = 0;
        for url in urls(&text) {
            let link = Element::new("a", element.at)
                .with("href", &text[url.clone()])
                .holding(text[url.clone()].to_owned());
            element
                .children
                .extend([text[copied..url.start].to_owned().into(), link.into()]);
            copied = url.end;
        }
        element.children.push(text[copied..].to_owned().into());
    }
}

fn urls(text: &str) -> Vec<Range<usize>> {
    let mut urls = Vec::new();
    let mut from = 0;
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    while let Some(start) = text[from..].find("http").map(|at| from + at) {
        let rest = &text[start..];
        from = start + "http".len();
        if rest.starts_with("http://") || rest.starts_with("https://") {
            let candidate = &rest[..extent(rest)];
            from = start + candidate.len();
            // The library knows about brackets, and a full stop at the end.
            let found = finder
                .links(candidate)
                .filter(|link| link.as_str().starts_with("http"));
            urls.extend(found.map(|link| start + link.start()..start + link.end()));
        }
    }
    urls
}

/// Chinese letters belong to a URL that leads into them, as `/wiki/茶` does, and not to one that they follow.
fn extent(text: &str) -> usize {
    let mut previous = ' ';
    let mut has_cjk = false;
    let ends = |c: char| {
        let is_cjk_letter = is_cjk(c) && !is_punctuation(c);
        let ends = c.is_whitespace()
            || !c.is_ascii() && is_punctuation(c)
            || is_cjk_letter && !has_cjk && !"/=#_-".contains(previous);
        previous = c;
        has_cjk = has_cjk || is_cjk_letter;
        ends
    };
    text.find(ends).unwrap_or(text.len())
}
