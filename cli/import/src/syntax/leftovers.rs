//! Syntax that is still there after conversion, where readers would see it.

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::regex;

/// Each with its line, counted from 0. A line is named once.
pub fn find(markdown: &str) -> Vec<(usize, String)> {
    let syntax = regex!(
        r#"(?mx)
          \{\{ | \{[%!*] | \{/\* | %\{ | \{:[\x20.\#] | --8<-- | \]\([^\n)]*\) | \[!code | \{(?:--|\+\+|~~|>>)
        | ^[\x20\t>]* (?: :::+ | /{3,} | !!!\x20 | \?\?\?\+?\x20 | ===\x20" | <<<\x20 | import\x20.*\x20from\x20['"] | export\x20(?:const|default)\x20 | :\x20{3} )
        | \\\*\\\*[^\\\n]*\n?[^\\\n]*\\\*\\\*"#
    );
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    // Only what readers see is left, and every line where it was.
    let mut visible: Vec<u8> = markdown.bytes().collect();
    let mut blank = |range: std::ops::Range<usize>| {
        visible[range]
            .iter_mut()
            .filter(|byte| **byte != b'\n')
            .for_each(|byte| *byte = b'_')
    };
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            Event::Start(Tag::HtmlBlock) => {
                let unseen = regex!(
                    r"(?s)<!--.*?-->|<(?:script|style|pre|code)\b.*?</(?:script|style|pre|code)>"
                );
                unseen
                    .find_iter(&markdown[range.clone()])
                    .for_each(|part| blank(range.start + part.start()..range.start + part.end()));
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => blank(range),
            // What is left of a link's marks is one that Markdown could not read.
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                let marks = markdown[range.clone()]
                    .rfind("](")
                    .map(|at| range.start + at);
                marks.into_iter().for_each(|at| blank(at..at + 2));
            }
            Event::Start(Tag::CodeBlock(_))
            | Event::Code(_)
            | Event::InlineMath(_)
            | Event::DisplayMath(_) => blank(range),
            _ => {}
        }
    }
    let visible = String::from_utf8_lossy(&visible);
    let mut found: Vec<(usize, String)> = Vec::new();
    let mut line = 0;
    let mut counted = 0;
    for leftover in syntax.find_iter(&visible) {
        line += visible[counted..leftover.start()].matches('\n').count();
        counted = leftover.start();
        if found.last().is_some_and(|(last, _)| *last == line) {
            continue;
        }
        let shown = markdown[leftover.start()..]
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches([' ', '\t', '>']);
        found.push(match shown.starts_with("\\*") {
            true => (
                line,
                "shows escaped asterisks; if a formatter put the backslashes there, take them out"
                    .into(),
            ),
            false => (line, format!("shows the syntax `{shown:.40}`")),
        });
    }
    found
}
