//! Hugo shortcodes, `:::` containers and MDX tabs become plain Markdown. Code samples stay as written.
//!
//! To support another shortcode, add a row to its family's table, or a family to [`FAMILIES`].

mod callouts;
mod embeds;
mod lines;
mod shape;
mod tabs;
mod tags;
mod values;

use std::ops::Range;

pub use self::tags::Code;
use self::{
    lines::Lines,
    shape::{Params, Shape},
    tags::Tag,
};

/// A family answers `None` for a shortcode that is not one of its own.
const FAMILIES: [fn(&Tag<'_>, &Params<'_>) -> Option<Shape>; 4] =
    [callouts::shape, tabs::shape, embeds::shape, values::shape];
const MAX_DEPTH: usize = 32;
/// A long value that is used many times must not fill the memory. This is past any body's limit.
const MAX_INSERTED_BYTES: usize = 2 << 20;

pub struct Converted {
    pub markdown: String,
    /// The file's line for each line of the Markdown.
    pub lines: Vec<usize>,
    pub warnings: Vec<(usize, String)>,
}

pub fn convert(body: &str, first_line: usize, params: &Params<'_>) -> Converted {
    let line_ends = body.match_indices('\n').map(|(at, _)| at).collect();
    let tags = tags::find(body);
    let warnings = Vec::new();
    let mut converter = Converter {
        body,
        tags: &tags,
        params,
        first_line,
        line_ends,
        warnings,
        inserted: 0,
    };
    let (markdown, lines) = converter.convert(0..body.len(), 0..tags.len(), 0).finish();
    Converted {
        markdown,
        lines,
        warnings: converter.warnings,
    }
}

struct Converter<'a, 'p> {
    body: &'a str,
    tags: &'a [Tag<'a>],
    params: &'a Params<'p>,
    first_line: usize,
    line_ends: Vec<usize>,
    warnings: Vec<(usize, String)>,
    inserted: usize,
}

impl Converter<'_, '_> {
    fn line(&self, at: usize) -> usize {
        self.first_line + self.line_ends.partition_point(|end| *end < at)
    }

    /// Converts a part of the body, in which these of the tags lie.
    fn convert(&mut self, part: Range<usize>, tags: Range<usize>, depth: usize) -> Lines {
        let mut out = Lines::new(self.line(part.start));
        let mut copied = part.start;
        let mut next = tags.start;
        while let Some(tag) = self.tags[..tags.end].get(next) {
            out.text(&self.body[copied..tag.span.start], self.line(copied));
            copied = tag.span.end;
            next += 1;
            let line = self.line(tag.span.start);
            let shape = match FAMILIES.iter().find_map(|family| family(tag, self.params)) {
                _ if tag.is_closing => continue,
                _ if depth == MAX_DEPTH => Shape::Lost(
                    "has shortcodes that are nested too deeply; only their text is kept".into(),
                ),
                Some(shape) => shape,
                None => Shape::Lost(format!(
                    "has the unknown shortcode `{:.60}`; only the text inside it is kept",
                    tag.name
                )),
            };
            let closing = tag
                .closed_by
                .and_then(|place| Some((place, self.tags[..tags.end].get(place)?)));
            let (inside, held) = closing
                .map_or((copied..copied, next..next), |(place, closing)| {
                    (copied..closing.span.start, next..place)
                });
            match shape {
                Shape::Text(text) if self.inserted < MAX_INSERTED_BYTES => {
                    self.inserted += text.len();
                    out.insert(&text);
                    continue;
                }
                Shape::Text(_) => continue,
                Shape::Lost(why) => {
                    self.warnings.push((line, why));
                    continue;
                }
                Shape::Hidden => {}
                Shape::Block {
                    before,
                    prefix,
                    after,
                } => {
                    let inner = self.convert(inside.clone(), held.clone(), depth + 1);
                    out.block(inner, tag.indent, &before, prefix, &after);
                }
            }
            copied = inside.end;
            next = held.end;
        }
        out.text(&self.body[copied..part.end], self.line(copied));
        out
    }
}

#[cfg(test)]
mod tests;
