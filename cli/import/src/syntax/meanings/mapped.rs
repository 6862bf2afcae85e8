//! A site's own shortcodes and components, from its mappings.

use regex::regex;

use super::Use;
use crate::syntax::{escape, shape::Shape, tag::Kind};

const INNER: &str = "{inner}";

pub fn shape(Use { tag, context, .. }: &Use<'_>) -> Option<Shape> {
    let template = context
        .mappings
        .get(&tag.name.to_lowercase())
        .filter(|_| tag.kind != Kind::Html)?;
    // `{a|b}` is the first of those arguments that the tag has. One that is used as an address keeps its marks.
    let fill = |text: &str| -> String {
        let filled = regex!(r"(\]\([^()\s{]*|`)?\{([\w|-]+)\}").replace_all(
            text,
            |found: &regex::Captures<'_>| {
                let argument = |name: &str| {
                    name.parse()
                        .map_or_else(|_| tag.named(&[name]), |place| tag.positional(place))
                };
                let value = found[2].split('|').find_map(argument).unwrap_or_default();
                match found.get(1).map(|before| before.as_str()) {
                    Some("`") => format!("`{}", value.replace(['`', '\n'], " ")),
                    Some(before) => format!(
                        "{before}{}",
                        value
                            .replace(' ', "%20")
                            .replace('(', "%28")
                            .replace(')', "%29")
                            .replace('\n', "")
                    ),
                    None => escape(value),
                }
            },
        );
        filled.into()
    };
    let template = template.trim_end();
    Some(
        match (template.split_once(INNER), template.contains('\n')) {
            (None, false) => Shape::Inline(fill(template)),
            (None, true) => Shape::Lines(fill(template)),
            (Some(("", "")), _) => Shape::Contents,
            (Some((before, after)), false) => Shape::Around(fill(before), fill(after)),
            (Some((before, after)), true) => {
                let (before, margin) = before.rsplit_once('\n').unwrap_or(("", before));
                Shape::Block {
                    before: fill(before),
                    prefix: ["> ", "  "]
                        .into_iter()
                        .find(|prefix| margin.starts_with(prefix))
                        .unwrap_or_default(),
                    after: fill(after.strip_prefix('\n').unwrap_or(after)),
                }
            }
        },
    )
}
