//! What each tag means. The tables go by [`Tag::word`], so one row serves every notation.

mod callouts;
mod cards;
mod code;
mod embeds;
mod hexo;
mod html;
mod mapped;
mod sections;
mod values;

use regex::regex;

use super::{
    Context, Loss,
    shape::Shape,
    tag::{Kind, Tag},
};

/// A tag where it stands.
pub struct Use<'a> {
    pub tag: &'a Tag,
    pub word: String,
    /// What it holds, as it was typed.
    pub inner: &'a str,
    pub context: &'a Context<'a>,
}

/// A family answers `None` for a tag that is not one of its own.
const FAMILIES: [fn(&Use<'_>) -> Option<Shape>; 9] = [
    mapped::shape,
    html::shape,
    hexo::shape,
    values::shape,
    code::shape,
    sections::shape,
    embeds::shape,
    cards::shape,
    callouts::shape,
];

pub fn shape(used: &Use<'_>) -> Shape {
    FAMILIES
        .iter()
        .find_map(|family| family(used))
        .unwrap_or_else(|| {
            let noun = if used.tag.kind == Kind::Component {
                "component"
            } else {
                "shortcode"
            };
            let why = format!(
                "has the unknown {noun} `{:.60}`; only its text and link are kept",
                used.tag.name
            );
            cards::guess(used).losing(Loss::Unknown, why)
        })
}

/// Whether its name, or a condition that never holds, says that it kept what it holds from some readers.
pub fn is_lock(used: &Use<'_>) -> bool {
    let name = regex!("encrypt|password|passwd|protect|secret|private|paywall|membersonly");
    (name.is_match(&used.word) || used.tag.named(&["v-if"]) == Some("false"))
        && used.tag.kind != Kind::Expression
        && !used.inner.trim().is_empty()
        && !used
            .context
            .mappings
            .contains_key(&used.tag.name.to_lowercase())
}
