//! Alerts, hints, asides and `:::tip` become callouts.

use regex::regex;

use super::Use;
use crate::syntax::{
    shape::{Shape, capitalised},
    tag::Kind,
};

/// The tags whose kind is an argument.
const TAGS: [&str; 7] = [
    "admonition",
    "alert",
    "aside",
    "callout",
    "hint",
    "notice",
    "pageinfo",
];
const KIND_ARGUMENTS: [&str; 4] = ["type", "color", "context", "style"];

/// Each kind of callout, with the words for it. These are also tags, as in `{{< note >}}`.
const KINDS: [(&str, &[&str]); 5] = [
    ("NOTE", &["note", "info", "default", "primary"]),
    ("TIP", &["tip", "success", "hint", "check"]),
    ("IMPORTANT", &["important"]),
    ("WARNING", &["warning", "warn", "attention"]),
    ("CAUTION", &["caution", "danger", "error", "failure", "bug"]),
];

fn kind(word: &str) -> Option<&'static str> {
    KINDS
        .iter()
        .find(|(_, words)| words.contains(&&*word.to_lowercase()))
        .map(|(kind, _)| *kind)
}

pub fn shape(
    Use {
        tag, word, inner, ..
    }: &Use<'_>,
) -> Option<Shape> {
    let stated = tag.named(&["title"]).map(str::to_owned);
    let first = tag.positional(0).and_then(kind);
    let (kind, title) = if TAGS.contains(&word.as_str()) && tag.kind != Kind::Container
        || word == "admonition"
    {
        let named = tag.named(&KIND_ARGUMENTS).and_then(kind);
        // MkDocs calls a kind that is not one of ours by its own word.
        let own_kind = tag
            .named(&["type"])
            .filter(|_| named.is_none() && tag.kind == Kind::Container);
        let title = stated
            .or(tag.positional(1).map(Into::into))
            .or(own_kind.map(capitalised));
        (named.or(first).or(title.as_deref().and_then(kind)), title)
    } else if tag.kind == Kind::Template && word == "note" {
        let look = regex!(
            "^(?:no-icon|simple|modern|flat|disabled|blue|pink|red|purple|orange|green|fa[a-z-]* fa-.*)$"
        );
        let words = tag.positionals().skip(first.is_some().into());
        let title: Vec<_> = words.skip_while(|word| look.is_match(word)).collect();
        (first, Some(title.join(" ")))
    } else if tag.kind == Kind::Container {
        (kind(word), stated)
    } else {
        (
            Some(kind(word)?),
            stated.or(tag.positional(0).map(Into::into)),
        )
    };
    let opening = format!(
        "[!{}] {}",
        kind.unwrap_or("NOTE"),
        title.as_deref().unwrap_or_default()
    );
    let unnamed = tag
        .positional(0)
        .filter(|text| first.is_none() && title.is_none() && !text.is_empty());
    let text = tag.named(&["text", "content", "message"]).or(unnamed);
    Some(match text.filter(|_| inner.trim().is_empty()) {
        Some(text) => Shape::quote_of(&opening, &text.replace('\n', " ")),
        None => Shape::quote(&opening),
    })
}
