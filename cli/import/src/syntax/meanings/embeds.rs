//! Embeds become links, since only the site's settings can allow a frame, and figures become images.

use regex::regex;

use super::Use;
use crate::syntax::{
    shape::{Shape, link},
    tag::Value,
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

pub fn shape(Use { tag, word, .. }: &Use<'_>) -> Option<Shape> {
    if ["figure", "image", "img", "picture", "themedimage"].contains(&word.as_str()) {
        let for_light = match tag.value("sources") {
            Some(Value::Expression(sources)) => regex!(r#"light:[^'"]*['"]([^'"]+)"#)
                .captures(sources)
                .and_then(|found| found.get(1)),
            _ => None,
        };
        let source = tag
            .argument(&["src", "img"], 0)
            .or(for_light.map(|source| source.as_str()))?;
        let caption = tag.named(&["caption", "title"]).unwrap_or_default();
        let image = link(tag.named(&["alt"]).unwrap_or(caption), source);
        return Some(Shape::Inline(
            format!("!{image} {caption}").trim_end().into(),
        ));
    }
    let (_, site, start, names) = EMBEDS.iter().find(|(name, ..)| name == word)?;
    let parts: Vec<_> = names
        .iter()
        .enumerate()
        .map_while(|(place, name)| tag.argument(&[name], place))
        .collect();
    let address = format!("{start}{}", parts.join("/"));
    let text = tag
        .named(&["title"])
        .or(Some(*site).filter(|site| !site.is_empty()));
    (!parts.is_empty()).then(|| Shape::Inline(link(text.unwrap_or(&address), &address)))
}
