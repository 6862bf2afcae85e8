//! Indentation that made no code on the old site.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::{Dialect, Feature};

/// Each round takes one level away.
const MAX_ROUNDS: usize = 6;

/// MDX has no indented code, and elsewhere it is rarely meant when it begins with markup, unless a colon announces it.
/// Keeps every line where it was.
pub fn without_false_code(markdown: &str, dialect: &Dialect) -> String {
    let is_false = |before: &str, code: &str| {
        let is_announced = before.trim_end().ends_with([':', '：']) && code.starts_with('<');
        let is_markup = regex::regex!(
            r"^\s*(?:</?(?:a|img|div|p|span|td|tr|li|ul|br|small|i)\b|> \[!|```|!?\[.*\]\(<)"
        )
        .is_match(code);
        dialect.has(Feature::StrictMdx)
            || is_markup && !is_announced && !dialect.has(Feature::Templates)
            || code.starts_with("> [!")
    };
    let mut markdown = markdown.to_owned();
    for _ in 0..MAX_ROUNDS {
        let mut tidied = String::new();
        let mut copied = 0;
        for (event, block) in
            Parser::new_ext(&markdown, Options::ENABLE_FOOTNOTES).into_offset_iter()
        {
            if event != Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                || !is_false(&markdown[..block.start], &markdown[block.clone()])
            {
                continue;
            }
            let start = markdown[..block.start]
                .rfind('\n')
                .map_or(0, |at| at + 1)
                .max(copied);
            tidied.push_str(&markdown[copied..start]);
            let level = regex::regex!(r"(?m)^((?:[ \t]*> ?)*)(?:\t| {4})");
            tidied.push_str(&level.replace_all(&markdown[start..block.end], "$1"));
            copied = block.end;
        }
        if copied == 0 {
            break;
        }
        markdown = tidied + &markdown[copied..];
    }
    markdown
}
