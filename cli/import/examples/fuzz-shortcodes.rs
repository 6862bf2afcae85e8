//! A libFuzzer target for every generator's syntax. `tests/fuzz` runs it.
#![no_main]
#![allow(
    dead_code,
    unused_imports,
    reason = "the module is compiled in here so that only it is instrumented"
)]

#[path = "../src/syntax/mod.rs"]
mod syntax;

use syntax::{Anchors, Context, Dialect, Feature, Surroundings};

const FEATURES: [Feature; 18] = [
    Feature::Shortcodes,
    Feature::Containers,
    Feature::Components,
    Feature::Mdx,
    Feature::StrictMdx,
    Feature::Vue,
    Feature::Templates,
    Feature::PyMdown,
    Feature::Attributes,
    Feature::BracketedTex,
    Feature::Emoji,
    Feature::Breaks,
    Feature::DefinitionLists,
    Feature::Subscripts,
    Feature::Superscripts,
    Feature::CrossReferences,
    Feature::ShortcodesInCode,
    Feature::BareTitles,
];

/// Every file that the body includes is the body again.
struct Mirror<'a>(&'a str);

impl Surroundings for Mirror<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        (name.len() == 1).then(|| "a value".into())
    }

    fn include(&self, _from: &str, typed: &str) -> Result<(String, String), String> {
        Ok((typed.into(), self.0.into()))
    }

    fn title_of(&self, _name: &str) -> Option<String> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|input: (u32, &str)| {
    let (chosen, body) = input;
    let features: Vec<_> = (0..)
        .zip(FEATURES)
        .filter(|(bit, _)| chosen >> bit & 1 == 1)
        .map(|(_, feature)| feature)
        .collect();
    let context = Context {
        dialect: &Dialect::new(&features, Anchors::VitePress),
        mappings: &Default::default(),
        surroundings: &Mirror(body),
    };
    let converted = syntax::convert(body, "a.md", 1, &context);
    assert_eq!(
        converted.lines.len(),
        converted.markdown.matches('\n').count()
    );
    assert!(converted.lines.iter().all(|line| *line >= 1));
});
