//! TeX becomes MathML. A formula that cannot be converted is shown as it was typed, with a warning.

use diptych_article::limits;
use html5gum::{Token, Tokenizer};
use pulldown_latex::{Parser, RenderConfig, Storage, config::DisplayMode, push_mathml};
use tokio_util::sync::CancellationToken;

use super::{
    report::Report,
    sanitize::MATH_ELEMENTS,
    tree::{Element, Node, TEX},
};

const MAX_BYTES: usize = 4096;
/// The converter reads a group again at each level around it.
const MAX_DEPTH: usize = 32;
/// Macros can expand without end.
const DEFINITIONS: [&str; 9] = [
    "\\def",
    "\\edef",
    "\\gdef",
    "\\xdef",
    "\\let",
    "\\futurelet",
    "\\newcommand",
    "\\renewcommand",
    "\\providecommand",
];

pub fn apply(root: &mut Element, report: &mut Report, cancellation: &CancellationToken) {
    root.walk(&mut |element| {
        if element.name != TEX || cancellation.is_cancelled() {
            return;
        }
        let tex = element.text();
        let is_block = element.take("display").is_some();
        (element.name, element.children) = match convert(&tex, is_block) {
            Ok(mathml) => ("span", vec![Node::Html(mathml)]),
            Err(why) => {
                report.warn(
                    element.at,
                    "bad_formula",
                    format!("has a formula that is shown as typed: {why:.200}"),
                );
                let fence = if is_block { "$$" } else { "$" };
                ("span", vec![format!("{fence}{tex}{fence}").into()])
            }
        };
    });
}

fn convert(tex: &str, is_block: bool) -> Result<String, String> {
    if tex.len() > MAX_BYTES {
        return Err(format!("it is longer than {MAX_BYTES} bytes"));
    }
    if DEFINITIONS
        .iter()
        .any(|definition| tex.contains(definition))
    {
        return Err("it defines a macro".into());
    }
    if group_depth(tex) > MAX_DEPTH {
        return Err(format!("its groups are nested more than {MAX_DEPTH} deep"));
    }
    let storage = Storage::new();
    let events: Result<Vec<_>, _> = Parser::new(tex, &storage).collect();
    let events = events.map_err(|error| {
        error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned()
    })?;
    let display_mode = if is_block {
        DisplayMode::Block
    } else {
        DisplayMode::Inline
    };
    let mut mathml = String::new();
    let config = RenderConfig {
        display_mode,
        ..RenderConfig::default()
    };
    let events = events.into_iter().map(Ok::<_, std::convert::Infallible>);
    push_mathml(&mut mathml, events, config).map_err(|error| error.to_string())?;
    is_sound(&mathml)
        .then_some(mathml)
        .ok_or_else(|| "it is malformed, or nested too deeply".into())
}

/// The most braces, `\left`s and environments that are open at once.
fn group_depth(tex: &str) -> usize {
    let mut depth: usize = 0;
    let mut deepest = 0;
    let mut bytes = tex.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        let is_command =
            |names: [&str; 2]| names.iter().any(|name| is_command_at(&tex[at..], name));
        match byte {
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            b'\\' if is_command(["\\left", "\\begin"]) => depth += 1,
            b'\\' if is_command(["\\right", "\\end"]) => depth = depth.saturating_sub(1),
            // An escaped brace is only a character.
            b'\\' => _ = bytes.next(),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// `\leftarrow` is not `\left`.
fn is_command_at(tex: &str, name: &str) -> bool {
    let rest = tex.strip_prefix(name);
    rest.is_some_and(|rest| rest.starts_with("group") || !rest.starts_with(char::is_alphabetic))
}

/// Whether it is balanced MathML and nothing else, within the limit on nesting.
fn is_sound(mathml: &str) -> bool {
    let mut open = Vec::new();
    let fits = |token| match token {
        Token::StartTag(tag) => {
            let is_known = MATH_ELEMENTS
                .split(' ')
                .any(|name| name.as_bytes() == tag.name.as_slice());
            open.extend((!tag.self_closing).then_some(tag.name));
            is_known && open.len() <= limits::NESTING.maximum
        }
        Token::EndTag(tag) => open.pop() == Some(tag.name),
        Token::String(_) | Token::Error(_) => true,
        _ => false,
    };
    Tokenizer::new(mathml).flatten().all(fits) && open.is_empty()
}
