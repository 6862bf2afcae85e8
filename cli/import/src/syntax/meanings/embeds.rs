//! Embeds become links, since only the site's settings can allow a frame, and figures become images.

use regex::regex;

use super::Use;
use crate::syntax::{
    shape::{Shape, destination, link},
    tag::{Tag, Value},
};

/// The tag, the link's text, its address up to the arguments, and the arguments, joined by `/`.
const EMBEDS: [(&str, &str, &str, &[&str]); 10] = [
    (
        "youtube",
        "YouTube",
        "https://www.youtube.com/watch?v=",
        &["id"],
    ),
    ("vimeo", "Vimeo", "https://vimeo.com/", &["id"]),
    (
        "bilibili",
        "哔哩哔哩",
        "https://www.bilibili.com/video/",
        &["id"],
    ),
    (
        "instagram",
        "Instagram",
        "https://www.instagram.com/p/",
        &["id"],
    ),
    ("gist", "Gist", "https://gist.github.com/", &["user", "id"]),
    ("tweet", "X", "https://x.com/i/status/", &["id"]),
    ("x", "X", "https://x.com/i/status/", &["id"]),
    ("jsfiddle", "JSFiddle", "https://jsfiddle.net/", &["id"]),
    ("iframe", "", "", &["src"]),
    ("pdf", "PDF", "", &["src"]),
];

pub fn shape(
    Use {
        tag, word, inner, ..
    }: &Use<'_>,
) -> Option<Shape> {
    if ["figure", "image", "img", "picture", "themedimage"].contains(&word.as_str()) {
        return figure(tag, inner);
    }
    let (_, site, start, names) = EMBEDS.iter().find(|(name, ..)| name == word)?;
    // A post's id may come after its author's name.
    let first = usize::from(*site == "X" && tag.positional(1).is_some());
    let parts: Vec<_> = (first..)
        .zip(*names)
        .map_while(|(place, name)| tag.argument(&[name], place))
        .collect();
    let address = format!("{start}{}", parts.join("/"));
    let text = tag
        .named(&["title"])
        .or(Some(*site).filter(|site| !site.is_empty()));
    (!parts.is_empty()).then(|| Shape::Inline(link(text.unwrap_or(&address), &address)))
}

/// The image, and after it its title, caption and credit.
fn figure(tag: &Tag, inner: &str) -> Option<Shape> {
    let for_light = match tag.value("sources") {
        Some(Value::Expression(sources)) => regex!(r#"light:[^'"]*['"]([^'"]+)"#)
            .captures(sources)
            .and_then(|found| found.get(1)),
        _ => None,
    };
    let source = tag
        .argument(&["src", "img"], 0)
        .or(for_light.map(|source| source.as_str()))?;
    let description = tag.named(&["alt", "caption", "title"]).unwrap_or_default();
    let mut image = format!("!{}", link(description, source));
    if let Some(address) = tag.named(&["link"]) {
        image = format!("[{image}]{}", destination(address));
    }
    let credit = tag
        .named(&["attr"])
        .map(|credit| match tag.named(&["attrlink"]) {
            Some(address) => link(credit, address),
            None => credit.into(),
        });
    let parts = [
        Some(&*image),
        tag.named(&["title"]),
        tag.named(&["caption"]),
        credit.as_deref(),
    ];
    let mut parts = Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty()));
    parts.dedup();
    Some(match inner.trim() {
        "" => Shape::Inline(parts.join(" ")),
        _ => Shape::Around(parts.join(" ") + " ", String::new()),
    })
}
