//! Where a body's links and images lead.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use regex::{Regex, regex};

/// Where each destination is typed, in order, and whether it is an image's. Code has none.
pub fn destinations(markdown: &str) -> Vec<(Range<usize>, bool)> {
    let after_label = regex!(r"\][(:]\s*(?:<([^<>\n]*)>|((?:[^\s()\\]|\\.|\([^\s()]*\))+))");
    let attribute = regex!(
        r#"(?i)<(?:a|img)\s(?:[^<>]*?\s)?(?:src|href)\s*=\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'<>]+))"#
    );
    let spans = |pattern: &Regex, within: &Range<usize>| -> Vec<(Range<usize>, bool)> {
        let span = |found: regex::Captures<'_>| {
            let is_img = found[0]
                .get(..4)
                .is_some_and(|start| start.eq_ignore_ascii_case("<img"));
            let value = found.iter().skip(1).flatten().next()?;
            Some((
                within.start + value.start()..within.start + value.end(),
                is_img,
            ))
        };
        pattern
            .captures_iter(&markdown[within.clone()])
            .filter_map(span)
            .collect()
    };
    let mut parser = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
        .into_offset_iter();
    let mut found = Vec::new();
    let mut image_labels = std::collections::HashSet::new();
    for (event, range) in parser.by_ref() {
        let mut inline = |is_image: bool| {
            // An empty destination must not be taken for that of an image inside the link.
            let own = spans(after_label, &range)
                .pop()
                .filter(|(span, _)| !markdown[span.end..range.end].contains("]("));
            found.extend(own.map(|(span, _)| (span, is_image)));
        };
        match event {
            Event::Start(Tag::Link {
                link_type: LinkType::Inline,
                ..
            }) => inline(false),
            Event::Start(Tag::Image {
                link_type: LinkType::Inline,
                ..
            }) => inline(true),
            Event::Start(Tag::Image { id, .. }) => drop(image_labels.insert(id.to_lowercase())),
            Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => {
                found.extend(spans(attribute, &range))
            }
            _ => {}
        }
    }
    for (label, definition) in parser.reference_definitions().iter() {
        let first = spans(after_label, &definition.span).into_iter().next();
        found.extend(first.map(|(span, _)| (span, image_labels.contains(&label.to_lowercase()))));
    }
    found.sort_by_key(|(span, _)| span.start);
    found
}
