//! What some generators make of a paragraph's lines. Every line stays where it was.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{Dialect, Feature};

/// Lines get their breaks, and a term is set in bold above a list of its definitions.
pub fn spell_out(markdown: &str, dialect: &Dialect) -> String {
    let has_breaks = dialect.has(Feature::Breaks);
    let has_definitions = dialect.has(Feature::DefinitionLists)
        && regex::regex!(r"\n[ \t>]*:[ \t]").is_match(markdown);
    if !has_breaks && !has_definitions {
        return markdown.into();
    }
    let mut options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    options.set(Options::ENABLE_DEFINITION_LIST, has_definitions);
    let mut changes: Vec<(Range<usize>, &str)> = Vec::new();
    let mut term = None;
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        let Range { start, .. } = range;
        match event {
            Event::SoftBreak if has_breaks => changes.push((start..start, "  ")),
            Event::Start(Tag::DefinitionListTitle) => {
                term = Some(start..start + markdown[range].trim_end().len());
            }
            Event::Start(Tag::DefinitionListDefinition) => {
                let Some(mark) = regex::regex!(r"^ *:[ \t]").find(&markdown[range]) else {
                    continue;
                };
                if let Some(Range { start, end }) = term.take() {
                    changes.extend([(start..start, "<strong>"), (end..end, "</strong>")]);
                }
                let colon = start + mark.len() - 2;
                changes.push((colon..colon + 1, "-"));
            }
            _ => {}
        }
    }
    changes.sort_by_key(|(range, _)| range.start);
    let mut spelt = String::new();
    let mut copied = 0;
    for (range, text) in changes {
        spelt.extend([markdown.get(copied..range.start).unwrap_or_default(), text]);
        copied = copied.max(range.end);
    }
    spelt + &markdown[copied..]
}
