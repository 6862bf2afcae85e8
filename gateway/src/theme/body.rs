//! What the page adds to a sanitized body, or learns from it. The sanitizer writes every `<` in text or in an
//! attribute as an entity, so each that is left begins a tag.

use std::sync::LazyLock;

use regex::Regex;

/// Puts a link beside each heading, outside it, so that the heading's own text stays as it is.
pub fn with_heading_links(html: &str) -> String {
    static HEADING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?s)<h[2-6](?: \w+="[^"]*")*? id="([^"]*)".*?</h[2-6]>"#).ok()
    });
    let linked =
        r##"<div class="heading">$0<a class="anchor" href="#$1" aria-labelledby="$1"></a></div>"##;
    HEADING.as_ref().map_or(html.into(), |heading| {
        heading.replace_all(html, linked).into()
    })
}

/// Wide code, tables and formulas scroll inside a box that the keyboard can reach.
pub fn with_scrolling(html: &str) -> String {
    static FORMULA: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?s)<math display="block".*?</math>"#).ok());
    let html = FORMULA.as_ref().map_or(html.into(), |formula| {
        formula.replace_all(html, r#"<span class="scroll" tabindex="0">$0</span>"#)
    });
    ["pre", "table"].iter().fold(html.into(), |html, name| {
        html.replace(
            &format!("<{name}"),
            &format!("<div class=\"scroll\" tabindex=\"0\"><{name}"),
        )
        .replace(&format!("</{name}>"), &format!("</{name}></div>"))
    })
}

/// Whether the description is only the opening of the body, as an imported one often is.
pub fn repeats(html: &str, description: &str) -> bool {
    let letters = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .collect::<String>()
    };
    let opening = &html[..html.floor_char_boundary(4096)];
    let text: String = opening
        .split('<')
        .filter_map(|part| Some(letters(part.split_once('>')?.1)))
        .collect();
    description.len() > 40 && text.contains(&letters(description))
}

/// The first uploaded picture that a link preview can show.
pub fn first_image(html: &str) -> Option<&str> {
    let sources = html
        .split("<img")
        .skip(1)
        .filter_map(|tag| tag.split_once(" src=\"")?.1.split('"').next());
    sources
        .filter(|path| path.starts_with("/media/"))
        .find(|path| !path.ends_with(".svg"))
}
