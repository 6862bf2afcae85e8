//! Syntax highlighting, as a few CSS classes. It is slow beside everything else, so it has a budget,
//! and a block that was highlighted before is remembered.

use std::{
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use diptych_article::Digest;
use pulldown_cmark_escape::escape_html_body_text;
use syntect::{
    easy::ScopeRegionIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};

use super::tree::{Element, Node};

/// For one edition. Blocks past either are shown plain.
const MAX_BYTES: usize = 128 << 10;
const MAX_TIME: Duration = Duration::from_millis(1200);
/// Grammars backtrack, and a line this long is minified or data.
const MAX_LINE_BYTES: usize = 2000;
const REMEMBERED_BYTES: u64 = 16 << 20;

/// The first of these that a scope begins with gives its class.
const CLASSES: [(&str, &str); 6] = [
    (
        "name",
        "entity.name.function entity.name.tag support.function support.type.property-name variable.function meta.mapping.key",
    ),
    (
        "type",
        "entity.name entity.other support.type support.class",
    ),
    ("comment", "comment"),
    (
        "keyword",
        "keyword.control keyword.other keyword.declaration storage markup.deleted markup.heading",
    ),
    ("constant", "constant support.constant variable.language"),
    ("string", "string markup.inserted"),
];
const ALIASES: [(&str, &str); 7] = [
    ("shell", "bash"),
    ("console", "bash"),
    ("jsx", "tsx"),
    ("jsonc", "json"),
    ("json5", "json"),
    ("golang", "go"),
    ("csharp", "cs"),
];

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static SCOPES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let scopes = |(class, scopes): (&'static str, &'static str)| {
        scopes
            .split(' ')
            .flat_map(Scope::new)
            .map(move |scope| (scope, class))
    };
    CLASSES.into_iter().flat_map(scopes).collect()
});
static REMEMBERED: LazyLock<moka::sync::Cache<Digest, Arc<str>>> = LazyLock::new(|| {
    let weigh = |_: &Digest, html: &Arc<str>| (html.len() + 300).try_into().unwrap_or(u32::MAX);
    moka::sync::Cache::builder()
        .max_capacity(REMEMBERED_BYTES)
        .weigher(weigh)
        .build()
});

pub fn highlight(root: &mut Element) {
    let mut budget = MAX_BYTES;
    let deadline = Instant::now() + MAX_TIME;
    root.walk(&mut |element| {
        let Some(language) = element
            .get("class")
            .and_then(|class| class.strip_prefix("language-"))
        else {
            return;
        };
        let [Node::Text(code)] = &element.children[..] else {
            return;
        };
        if code.len() > budget || code.lines().any(|line| line.len() > MAX_LINE_BYTES) {
            return;
        }
        let key = Digest::of(format!("{language} {code}").as_bytes());
        if let Some(html) =
            REMEMBERED.optionally_get_with(key, || colour(language, code, deadline).map(Arc::from))
        {
            budget -= code.len();
            element.children = vec![Node::Html(html.to_string())];
        }
    });
}

fn colour(language: &str, code: &str, deadline: Instant) -> Option<String> {
    let language = language.to_lowercase();
    let name = ALIASES
        .iter()
        .find(|(alias, _)| *alias == language)
        .map_or(&*language, |(_, name)| name);
    let mut parser = ParseState::new(SYNTAXES.find_syntax_by_token(name)?);
    let mut html = String::new();
    let mut scopes = ScopeStack::new();
    let mut open = None;
    for line in code.split_inclusive('\n') {
        (Instant::now() < deadline).then_some(())?;
        for (text, change) in
            ScopeRegionIterator::new(&parser.parse_line(line, &SYNTAXES).ok()?, line)
        {
            scopes.apply(change).ok()?;
            // Blanks go with whatever is open, which saves a span for every word.
            if !text.trim().is_empty() && class(&scopes) != open {
                html.extend(open.map(|_| "</span>"));
                open = class(&scopes);
                html.extend(
                    open.into_iter()
                        .flat_map(|class| ["<span class=\"hl-", class, "\">"]),
                );
            }
            escape_html_body_text(&mut html, text).ok()?;
        }
    }
    html.extend(open.map(|_| "</span>"));
    Some(html)
}

/// The innermost scope that has a class decides, except that a key is not shown as a string.
fn class(scopes: &ScopeStack) -> Option<&'static str> {
    let of = |scope: &Scope| {
        SCOPES
            .iter()
            .find(|(prefix, _)| prefix.is_prefix_of(*scope))
            .map(|(_, class)| *class)
    };
    let mut classes = scopes.as_slice().iter().rev().filter_map(of);
    match classes.next()? {
        "string" if classes.next() == Some("name") => Some("name"),
        class => Some(class),
    }
}
