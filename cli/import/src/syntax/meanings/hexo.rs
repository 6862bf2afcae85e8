//! Hexo's tag plugins, whose arguments are words, and the statements of templates.

use super::Use;
use crate::syntax::{
    Loss,
    shape::{Shape, escape, link},
    tag::Kind,
};

/// What these hold depends on data or code. It may never have been shown.
const STATEMENTS: [&str; 10] = [
    "if", "for", "set", "macro", "call", "import", "from", "with", "filter", "block",
];

fn is_address(word: &str) -> bool {
    word.contains('/') || word.contains('.')
}

pub fn shape(
    Use {
        tag, word, context, ..
    }: &Use<'_>,
) -> Option<Shape> {
    if tag.kind != Kind::Template {
        return None;
    }
    let words: Vec<_> = tag.positionals().collect();
    Some(match word.as_str() {
        _ if STATEMENTS.contains(&word.as_str()) => {
            let why = format!(
                "has the template statement `{word}`, which is left out with all that it holds"
            );
            Shape::nothing().losing(Loss::Missing, why)
        }
        "blockquote" | "quote" | "cq" | "centerquote" => {
            let (author, rest) = words.split_at(
                words
                    .iter()
                    .position(|word| word.contains("://"))
                    .unwrap_or(words.len()),
            );
            let source = rest.split_first().map(|(address, title)| {
                link(
                    Some(&*title.join(" "))
                        .filter(|title| !title.is_empty())
                        .unwrap_or(address),
                    address,
                )
            });
            let credit = format!(
                "{} {}",
                escape(&author.join(" ")),
                source.unwrap_or_default()
            );
            Shape::Block {
                before: String::new(),
                prefix: "> ",
                after: if words.is_empty() {
                    String::new()
                } else {
                    format!(">\n> — {}", credit.trim())
                },
            }
        }
        "img" | "assetimg" => {
            let place = words.iter().position(|word| is_address(word))?;
            let rest = &words[place + 1..];
            let is_size = |word: &&&str| word.parse::<u32>().is_ok();
            let sizes = rest.iter().take(2).take_while(is_size).count();
            let text = rest[sizes..].join(" ").replace('"', "");
            Shape::Inline(format!("!{}", link(&text, words[place])))
        }
        "link" => {
            let place = words.iter().position(|word| word.contains('/'))?;
            Shape::Inline(link(&words[..place].join(" "), words[place]))
        }
        "btn" | "button" => {
            let typed = words.join(" ");
            let mut parts = typed.split(',').map(|part| part.trim().trim_matches('\''));
            let address = parts.next().filter(|address| !address.is_empty())?;
            let text = parts.next().filter(|text| !text.is_empty());
            Shape::Inline(link(text.unwrap_or(address), address))
        }
        // It is `colour@text` in some themes, and `text colour` in others.
        "label" => {
            let typed = words.join(" ");
            let text = typed
                .split_once('@')
                .map_or(*words.first()?, |(_, text)| text);
            Shape::Inline(format!("<mark>{}</mark>", escape(text)))
        }
        "postlink" | "assetlink" => {
            let (name, text) = words.split_first()?;
            // A last `true` or `false` says whether the text is escaped.
            let ([text @ .., "true" | "false"] | text) = text;
            let stated = Some(text.join(" ")).filter(|text| !text.is_empty());
            let title = stated.or_else(|| context.surroundings.title_of(name.split('#').next()?));
            Shape::Inline(link(title.as_deref().unwrap_or(name), name))
        }
        "urlfor" | "fullurlfor" => Shape::Inline(link(words.first()?, words.get(1)?)),
        "postpath" | "assetpath" => Shape::Text((*words.first()?).into()),
        _ => return None,
    })
}
