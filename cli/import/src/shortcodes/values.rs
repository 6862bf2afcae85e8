//! Shortcodes that stand for a piece of text, or for none.

use super::{
    shape::{Params, Shape},
    tags::{IMPORT, SHOWN, Tag},
};

pub fn shape(tag: &Tag<'_>, params: &Params<'_>) -> Option<Shape> {
    Some(match &*tag.name {
        "param" => {
            let name = tag.positional(0)?;
            let missing = || {
                Shape::Lost(format!(
                    "uses the parameter `{name:.60}`, which is not in its front matter"
                ))
            };
            params(name).map_or_else(missing, |value| Shape::Text(value.into()))
        }
        // The path is then rewritten like any other link to a file.
        "ref" | "relref" => Shape::Text(tag.argument(&["path"], 0)?.into()),
        SHOWN => Shape::Text(format!("`` {} ``", tag.positional(0)?)),
        "comment" | "toc" | IMPORT => Shape::Hidden,
        _ => return None,
    })
}
