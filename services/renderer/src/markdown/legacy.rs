//! Bodies that were stored in format 1 have none of what [`super::layout`] adds. They get it whenever a page is
//! made of one, until they are rendered again.
//!
//! The sanitizer wrote every `<` in text or in an attribute as an entity, so each that is left begins a tag.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use super::sanitize;

/// Authors cannot write these classes.
const LAYOUT_TAGS: [&str; 3] = [
    "<div class=\"heading\"",
    "<div class=\"scroll\"",
    "<span class=\"scroll\"",
];

static REWRITES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rewrites = [
        (
            r#"(?s)<h[2-6](?: \w+="[^"]*")*? id="([^"]*)".*?</h[2-6]>"#,
            r##"<div class="heading">$0<a class="anchor" href="#$1" aria-labelledby="$1"></a></div>"##,
        ),
        (
            r#"(?s)<math display="block".*?</math>"#,
            r#"<span class="scroll" tabindex="0">$0</span>"#,
        ),
        ("<pre|<table", r#"<div class="scroll" tabindex="0">$0"#),
        ("</pre>|</table>", "$0</div>"),
    ];
    let compile = |(pattern, to)| (Regex::new(pattern).expect("the pattern is valid"), to);
    rewrites.map(compile).into()
});

/// A stored body as a page shows it. If anything had to be added, it has been sanitized again.
pub fn with_layout(html: &str) -> Cow<'_, str> {
    let has_layout = LAYOUT_TAGS.iter().any(|tag| html.contains(tag));
    if has_layout || !REWRITES.iter().any(|(pattern, _)| pattern.is_match(html)) {
        return html.into();
    }
    let rewrite =
        |html: String, (pattern, to): &(Regex, &str)| pattern.replace_all(&html, *to).into();
    sanitize::clean(&REWRITES.iter().fold(html.into(), rewrite)).into()
}
