//! Sanitizes a body a piece at a time. The sanitizer's own tree of one piece fits the processor's cache, so its
//! time grows in step with the text.
//!
//! A long paragraph, quote, list or table is given to it as several, which are joined again.

use tokio_util::sync::CancellationToken;

use super::{
    layout, sanitize,
    tree::{Element, Node},
};

/// The tags that end one part of a block and begin the next, as the sanitizer spells them.
type Seam = (&'static str, &'static str);

/// Between two blocks.
const NO_SEAM: Seam = ("", "");

fn seam(block: &str, before: &Node, after: &Node) -> Option<Seam> {
    let is_row = |node: &Node| matches!(node, Node::Element(element) if element.name == "tr");
    match block {
        "p" => Some(("</p>", "<p>")),
        "ul" => Some(("</ul>", "<ul>")),
        "ol" => Some(("</ol>", "<ol>")),
        "blockquote" => Some(("</blockquote>", "<blockquote>")),
        "table" if is_row(before) && is_row(after) => Some((
            "</tbody></table>\n</div>",
            "<div class=\"scroll\" tabindex=\"0\"><table><tbody>",
        )),
        _ => None,
    }
}

pub fn sanitized(root: &Element, cancellation: &CancellationToken) -> String {
    // Writing to a string cannot fail.
    in_pieces_of(16 << 10, root, cancellation).unwrap_or_default()
}

fn in_pieces_of(
    bytes: usize,
    root: &Element,
    cancellation: &CancellationToken,
) -> Result<String, std::fmt::Error> {
    let mut body = Joined::default();
    for node in root
        .children
        .iter()
        .take_while(|_| !cancellation.is_cancelled())
    {
        if let Node::Element(outer) = node {
            let scrolled = layout::scrolled_block(outer);
            if scrolled.is_some() {
                outer.write_start(&mut body.piece)?;
            }
            let block = scrolled.unwrap_or(outer);
            block.write_start(&mut body.piece)?;
            for (place, child) in block.children.iter().enumerate() {
                if place > 0
                    && body.piece.len() >= bytes
                    && let Some(seam) = seam(block.name, &block.children[place - 1], child)
                {
                    body.cut(seam);
                }
                child.write(&mut body.piece)?;
            }
            block.write_end(&mut body.piece);
            if scrolled.is_some() {
                outer.write_end(&mut body.piece);
            }
        } else {
            node.write(&mut body.piece)?;
        }
        if body.piece.len() >= bytes {
            body.cut(NO_SEAM);
        }
    }
    body.cut(NO_SEAM);
    Ok(body.clean)
}

#[derive(Default)]
struct Joined {
    clean: String,
    /// What stands between `clean` and `piece`.
    seam: Seam,
    piece: String,
}

impl Joined {
    fn cut(&mut self, next: Seam) {
        self.piece.push_str(next.0);
        let piece = sanitize::clean(&self.piece);
        // Both sides of a seam go or neither does, so the result is balanced whatever the sanitizer made.
        match self
            .clean
            .strip_suffix(self.seam.0)
            .map(str::len)
            .zip(piece.strip_prefix(self.seam.1))
        {
            Some((kept, rest)) => self.clean.replace_range(kept.., rest),
            None => self.clean.push_str(&piece),
        }
        self.piece.replace_range(.., next.1);
        self.seam = next;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{super::*, *};

    const PARTS: &str = "a¦中¦ ¦\n¦\n\n¦**b**¦`c`¦$x^2$¦[d](/e)¦![f](/g)¦&¦\n- ¦\n3. ¦\n> ¦\n# ¦\n---\n¦\n```\n¦[^1]¦\n\n[^1]: \
        ¦\n\n|a|b|\n|-|:-:|\n|1|2|\n¦|3|4|\n¦<p id=h>¦</p>¦<div>¦</div>¦<ul>¦<ol start=2>¦<li>¦<blockquote>¦<table>¦</table>\
        ¦<tr>¦</tr>¦<td>¦<tbody>¦<tfoot>¦<caption>¦<b>¦</b>¦<br>¦<pre>¦<ruby>¦<rt>";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_cut_at_every_place_changes_nothing(parts in prop::collection::vec(prop::sample::select(PARTS.split('¦').collect::<Vec<_>>()), 0..40)) {
            let source = prepare(&parts.concat());
            let site = Site::default();
            let context = Context { site: &site, locale: site.default_locale(), media: &BTreeMap::new() };
            let html = |write: fn(&mut Element) -> String| {
                let mut report = Report::new(String::new(), &source);
                build(&source, &context, &mut raw::Filter::new(&source, &[]), &mut report, &CancellationToken::new(), write).unwrap().html
            };
            let cut = html(|root| {
                layout::apply(root);
                in_pieces_of(0, root, &CancellationToken::new()).unwrap()
            });
            let whole = html(|root| {
                layout::apply(root);
                sanitize::clean(&root.inner_html())
            });
            prop_assert_eq!(cut, whole);
        }
    }
}
