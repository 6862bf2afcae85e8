//! What a page learns from a sanitized body. The sanitizer writes every `<` in text or in an
//! attribute as an entity, so each that is left begins a tag.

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
