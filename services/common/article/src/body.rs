//! What a page learns from a sanitized body. The sanitizer writes every `<` in text or in an
//! attribute as an entity, so each that is left begins a tag.

/// Whether the description is only the opening of the body, as an imported one often is.
pub fn repeats(html: &str, description: &str) -> bool {
    /// Headings, pictures and notices may come before the first paragraph of prose.
    const PARAGRAPHS: usize = 8;
    const TOO_LONG_FOR_CHANCE: usize = 40;
    let wanted: String = description
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect();
    let mut paragraphs = html
        .split("</p>")
        .take(PARAGRAPHS)
        .filter_map(|before| before.rfind("<p").map(|start| letters(&before[start..])));
    let is_long = description.len() > TOO_LONG_FOR_CHANCE;
    !wanted.is_empty() && paragraphs.any(|text| text == wanted || is_long && text.contains(&wanted))
}

/// The letters and digits that a reader sees. The sanitizer writes no entity that stands for one.
fn letters(html: &str) -> String {
    let texts = html
        .split('<')
        .filter_map(|part| Some(part.split_once('>')?.1));
    let without_entities = texts.flat_map(|text| {
        let mut parts = text.split('&');
        parts
            .next()
            .into_iter()
            .chain(parts.filter_map(|part| Some(part.split_once(';')?.1)))
    });
    without_entities
        .flat_map(str::chars)
        .filter(|c| c.is_alphanumeric())
        .collect()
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

/// The body with every address that it has resolved by `resolve`. Links to its own headings stay as they are.
pub fn with_addresses(html: &str, resolve: impl Fn(&str) -> String) -> String {
    let rewrite = |before: &str, value: &str| match before.rsplit(' ').next() {
        Some("href=" | "src=") if !value.starts_with('#') => resolve(value),
        Some("srcset=") => {
            let candidates = value.split(", ").map(|one| match one.split_once(' ') {
                Some((address, width)) => format!("{} {width}", resolve(address)),
                None => resolve(one),
            });
            candidates.collect::<Vec<_>>().join(", ")
        }
        _ => value.to_owned(),
    };
    let mut rewritten = String::with_capacity(html.len());
    for piece in html.split_inclusive('>') {
        let (text, tag) = piece.split_at(piece.find('<').unwrap_or(piece.len()));
        rewritten += text;
        // The sanitizer quotes every value, and writes a quote or a `>` inside one as an entity.
        let mut parts = tag.split('"');
        while let Some(before) = parts.next() {
            rewritten += before;
            if let Some(value) = parts.next() {
                rewritten.extend(["\"", &rewrite(before, value), "\""]);
            }
        }
    }
    rewritten
}
