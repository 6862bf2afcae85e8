//! What a translator is shown of each open change.

use std::{ops::Range, time::Instant};

use diptych_article::Draft;

use crate::{
    align::Alignment,
    changes::{Change, Field, Text},
    compare::{BUDGET, Spans, spans},
};

pub struct OpenChange {
    pub change: Change,
    /// From what it was to what it is.
    pub spans: Spans,
    pub counterpart: Option<Counterpart>,
    /// For an addition whose place is known: how many lines of the translation come before it.
    pub after_line: Option<usize>,
}

pub struct Counterpart {
    pub text: String,
    /// Counted from 0.
    pub lines: Range<usize>,
}

/// `locale` is the edition that is behind `source`.
pub fn open_changes(draft: &Draft, locale: &str, source: &str, basis: &Text) -> Vec<OpenChange> {
    let own = Text::of(draft, locale);
    let blocks = own.blocks(Field::Markdown);
    let alignment = Alignment::new(basis.blocks(Field::Markdown), blocks);
    let markdown = draft
        .editions
        .get(locale)
        .map_or("", |edition| &edition.markdown);
    let lines = Vec::from_iter(markdown.lines());
    let deadline = Instant::now() + BUDGET / 4;

    let counterpart = |change: &Change| {
        if change.field != Field::Markdown {
            let whole = own.blocks(change.field).first()?.clone();
            return Some(Counterpart {
                text: whole.text,
                lines: whole.lines,
            });
        }
        let places = change
            .was
            .as_ref()
            .and(alignment.counterpart(change.place))?;
        let range = blocks[places.start].lines.start..blocks[places.end - 1].lines.end;
        Some(Counterpart {
            text: lines[range.clone()].join("\n"),
            lines: range,
        })
    };
    let after_line = |change: &Change| {
        let is_an_addition = change.field == Field::Markdown && change.was.is_none();
        let gap = alignment.gap_before(change.place);
        // Next to a block whose counterpart is known, or to either end of the text.
        let place = match change.place.checked_sub(1) {
            _ if !is_an_addition => None,
            None if basis.blocks(Field::Markdown).is_empty() => Some(blocks.len()),
            None => Some(0),
            Some(before) if alignment.counterpart(before).is_some() => Some(gap.start),
            Some(_) if change.place == basis.blocks(Field::Markdown).len() => Some(blocks.len()),
            Some(_) => alignment.counterpart(change.place).map(|_| gap.end),
        };
        Some(blocks[..place?].last().map_or(0, |block| block.lines.end))
    };
    let describe = |change: Change| {
        let [was, now] =
            [&change.was, &change.now].map(|it| it.as_ref().map_or("", |block| &block.text));
        OpenChange {
            spans: spans(was, now, deadline),
            counterpart: counterpart(&change),
            after_line: after_line(&change),
            change,
        }
    };
    basis
        .changes_to(&Text::of(draft, source))
        .into_iter()
        .map(describe)
        .collect()
}

/// For each line of a body, the line of the file that it was converted from. Both are counted from 0.
pub fn lines_in(body: &str, file: &str) -> Vec<usize> {
    let [body, file] = [body, file].map(|text| Vec::from_iter(text.lines().map(str::trim)));
    let mut lines = Vec::new();
    let mut done = 0;
    let end = [body.len()..body.len(), file.len()..file.len()];
    for [converted, original] in crate::hunks(&body, &file).into_iter().chain([end]) {
        lines.extend(done..original.start);
        // Front matter comes before the lines that were converted, so these are counted from the end.
        let from_the_end = |line: usize| {
            original
                .end
                .saturating_sub(converted.end - line)
                .max(original.start)
        };
        lines.extend(converted.clone().map(from_the_end));
        done = original.end;
    }
    lines
}
