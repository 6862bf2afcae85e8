//! Embeds become links, since a page loads no script or frame, and figures become images.

use super::{
    shape::{Params, Shape, escape},
    tags::Tag,
};

/// The shortcode, the link's text, its address up to the arguments, and the arguments, joined by `/`.
const EMBEDS: [(&str, &str, &str, &[&str]); 7] = [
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
];

fn destination(url: &str) -> String {
    format!(
        "<{}>",
        url.replace('<', "%3C")
            .replace('>', "%3E")
            .replace('\\', "%5C")
    )
}

pub fn shape(tag: &Tag<'_>, _: &Params<'_>) -> Option<Shape> {
    if tag.name == "figure" {
        let source = tag.argument(&["src"], 0)?;
        let caption = tag.named(&["caption", "title"]).unwrap_or_default();
        let alt = escape(tag.named(&["alt"]).unwrap_or(caption));
        return Some(Shape::Text(
            format!("![{alt}]({}) {caption}", destination(source))
                .trim_end()
                .into(),
        ));
    }
    let (_, site, address, names) = EMBEDS.iter().find(|(name, ..)| *name == tag.name)?;
    let parts: Vec<_> = names
        .iter()
        .enumerate()
        .map(|(place, name)| tag.argument(&[name], place))
        .collect::<Option<_>>()?;
    let text = tag.named(&["title"]).map_or((*site).into(), escape);
    Some(Shape::Text(format!(
        "[{text}]({})",
        destination(&format!("{address}{}", parts.join("/")))
    )))
}
