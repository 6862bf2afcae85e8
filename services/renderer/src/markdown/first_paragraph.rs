//! What describes a page that has no description.

use super::{Report, cjk, parse, prepare, raw, tree::Element};

/// The text of the first paragraph of prose, as a reader would see it.
pub fn first_paragraph(markdown: &str) -> Option<String> {
    // Later text can change a paragraph only by closing an HTML element or by defining what stands in brackets.
    opening(markdown)
        .filter(|opening| !opening.contains('<'))
        .and_then(first_in)
        .filter(|paragraph| !paragraph.contains('['))
        .or_else(|| first_in(markdown))
}

/// Up to the empty line after the first line that begins with a word.
fn opening(markdown: &str) -> Option<&str> {
    let start = regex::regex!(r"(?m)^\w").find(markdown)?.start();
    let length = markdown[start..].find("\n\n")?;
    Some(&markdown[..=start + length])
}

fn first_in(markdown: &str) -> Option<String> {
    let source = prepare(markdown);
    let mut root = parse::parse(
        &source,
        &mut raw::Filter::new(&source, &[]),
        &mut Report::new(String::new(), &source),
    )
    .ok()?;
    cjk::join_wrapped_lines(&mut root);
    let words = |element: &mut Element| {
        element
            .text()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    root.elements()
        .filter(|element| element.name == "p")
        .map(words)
        .find(|text| text.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PARTS: &str = "a¦中¦ ¦\n¦\n\n¦\n\nb¦**¦`¦$¦[c]¦![c]¦[d](/e)¦\n\n[c]: /f\n¦[^1]¦\n\n[^1]: ¦\n- ¦\n> ¦\n# ¦\n===¦\n```\n\
        ¦\n|-|\n¦<!--¦-->¦<script>¦</script>¦<div>¦</div>";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn the_opening_gives_what_the_whole_text_does(parts in prop::collection::vec(prop::sample::select(PARTS.split('¦').collect::<Vec<_>>()), 0..16)) {
            let markdown = parts.concat();
            prop_assert_eq!(first_paragraph(&markdown), first_in(&markdown));
        }
    }
}
