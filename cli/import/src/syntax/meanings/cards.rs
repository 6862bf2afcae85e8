//! Cards become list items, buttons links, and badges small text.

use super::Use;
use crate::syntax::{
    shape::{Shape, destination, escape, link},
    tag::{Kind, Tag},
};

const ADDRESSES: [&str; 5] = ["href", "link", "url", "to", "relref"];
const TITLES: [&str; 5] = ["title", "text", "header", "label", "name"];
const DESCRIPTIONS: [&str; 4] = ["description", "subtitle", "details", "content"];

pub fn shape(used: &Use<'_>) -> Option<Shape> {
    let Use {
        tag, word, inner, ..
    } = used;
    Some(match word.as_str() {
        "card" | "linkcard" | "featurecard" => card(tag),
        "button" | "linkbutton" | "herobutton" if tag.kind != Kind::Template => {
            match (tag.positional(0), tag.positional(1)) {
                (Some(address), Some(text)) if address.contains('/') && inner.trim().is_empty() => {
                    Shape::Inline(link(text, address))
                }
                _ => guess(used),
            }
        }
        "badge" | "tag" => match tag
            .argument(&["text", "content"], 0)
            .filter(|_| inner.trim().is_empty())
        {
            Some(text) => Shape::Inline(format!("<small>{}</small>", escape(text))),
            None => Shape::Around("<small>".into(), "</small>".into()),
        },
        "file" if tag.name.contains('/') => Shape::item(&escape(tag.named(&["name"])?)),
        "folder" if tag.name.contains('/') => {
            Shape::item(&format!("{}/", escape(tag.named(&["name"])?)))
        }
        _ => return None,
    })
}

fn card(tag: &Tag) -> Shape {
    let title = tag.named(&TITLES).unwrap_or_default();
    let head = match tag.named(&ADDRESSES).filter(|address| !address.is_empty()) {
        Some(address) => link(
            Some(title)
                .filter(|title| !title.is_empty())
                .unwrap_or(address),
            address,
        ),
        None => escape(title),
    };
    let head = (!head.is_empty()).then(|| format!("**{}**", head.trim()));
    let image = tag
        .named(&["image"])
        .map(|image| format!("!{}", link(title, image)));
    let parts = [head, tag.named(&DESCRIPTIONS).map(Into::into), image];
    Shape::item(&parts.into_iter().flatten().collect::<Vec<_>>().join("<br>"))
}

/// The most that can be made of a tag from the usual names of arguments.
pub fn guess(Use { tag, inner, .. }: &Use<'_>) -> Shape {
    let is_empty = inner.trim().is_empty();
    match (tag.named(&ADDRESSES), tag.named(&TITLES)) {
        (Some(address), title) if is_empty => Shape::Inline(link(
            title
                .filter(|title| !title.trim().is_empty())
                .unwrap_or(address),
            address,
        )),
        (Some(address), _) if !inner.trim().contains("\n\n") => {
            Shape::Around("[".into(), format!("]{}", destination(address)))
        }
        (_, Some(title)) if tag.begins_line && inner.contains('\n') => {
            Shape::titled(&escape(title.trim()))
        }
        (_, title) if is_empty => Shape::Inline(escape(
            title
                .or(tag.positional(0).filter(|_| !tag.begins_line))
                .unwrap_or_default(),
        )),
        _ => Shape::Contents,
    }
}
