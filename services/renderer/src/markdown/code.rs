//! Syntax highlighting, as a few CSS classes. It is slow beside everything else, so it has a budget,
//! and a block that was highlighted before is remembered. The budget counts what the text holds and never time,
//! so a busy renderer and an idle one give the same body.

use std::{
    collections::HashSet,
    sync::{Arc, LazyLock},
};

use diptych_article::Digest;
use pulldown_cmark_escape::escape_html_body_text;
use syntect::{
    easy::ScopeRegionIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet},
};
use tokio_util::sync::CancellationToken;

use super::{
    report::Report,
    tree::{Element, Node},
};

/// The bytes of ordinary code that one edition may have highlighted. A block that does not fit is
/// shown plain.
const BUDGET: usize = 128 << 10;
/// What each language costs once, because its grammar is compiled when it is first used.
const LANGUAGE_COST: usize = 6 << 10;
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

pub fn highlight(root: &mut Element, report: &mut Report, cancellation: &CancellationToken) {
    let mut budget = BUDGET;
    let mut languages = HashSet::new();
    root.walk(&mut |element| {
        let language = element
            .get("class")
            .and_then(|class| class.strip_prefix("language-"));
        let Some(syntax) = language.and_then(syntax) else {
            return;
        };
        let [Node::Text(code)] = &element.children[..] else {
            return;
        };
        let cost = cost(code)
            + if languages.contains(&syntax.name) {
                0
            } else {
                LANGUAGE_COST
            };
        let obstacle = if code.lines().any(|line| line.len() > MAX_LINE_BYTES) {
            format!("it has a line of more than {MAX_LINE_BYTES} bytes")
        } else if cost > budget {
            format!(
                "the edition is past the budget of about {} KiB of highlighted code",
                BUDGET >> 10
            )
        } else {
            budget -= cost;
            languages.insert(&syntax.name);
            if let Some(html) = remembered(syntax, code, cancellation) {
                element.children = vec![Node::Html(html.to_string())];
            }
            return;
        };
        report.warn(
            element.at,
            "plain_code",
            format!("has code that is not highlighted: {obstacle}"),
        );
    });
}

/// A grammar looks through the rest of the line for each token, so a long line costs more than its bytes.
fn cost(code: &str) -> usize {
    let of_line = |line: &str| line.len() + line.len().saturating_mul(line.len()) / 500;
    code.split_inclusive('\n').map(of_line).sum()
}

/// `None` for plain text too.
fn syntax(language: &str) -> Option<&'static SyntaxReference> {
    let language = language.to_lowercase();
    let alias = ALIASES.iter().find(|(alias, _)| *alias == language);
    let syntax = SYNTAXES.find_syntax_by_token(alias.map_or(&*language, |(_, name)| name))?;
    (syntax.name != "Plain Text").then_some(syntax)
}

/// Two renders never wait for one result: one of them may be cancelled, and the other must not then get none.
fn remembered(
    syntax: &SyntaxReference,
    code: &str,
    cancellation: &CancellationToken,
) -> Option<Arc<str>> {
    let key = Digest::of(format!("{}\n{code}", syntax.name).as_bytes());
    if let Some(html) = REMEMBERED.get(&key) {
        return Some(html);
    }
    let html: Arc<str> = colour(syntax, code, cancellation)?.into();
    REMEMBERED.insert(key, html.clone());
    Some(html)
}

fn colour(
    syntax: &SyntaxReference,
    code: &str,
    cancellation: &CancellationToken,
) -> Option<String> {
    let mut parser = ParseState::new(syntax);
    let mut html = String::new();
    let mut scopes = ScopeStack::new();
    let mut open = None;
    for line in code.split_inclusive('\n') {
        if cancellation.is_cancelled() {
            return None;
        }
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
