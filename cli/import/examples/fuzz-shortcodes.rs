//! A libFuzzer target for shortcodes. `tests/fuzz` runs it.
#![no_main]
#![allow(
    dead_code,
    unused_imports,
    reason = "the module is compiled in here so that only it is instrumented"
)]

#[path = "../src/shortcodes/mod.rs"]
mod shortcodes;

libfuzzer_sys::fuzz_target!(|body: &str| {
    let converted = shortcodes::convert(body, 1, &|name| (name.len() == 1).then_some("a\nvalue"));
    assert_eq!(
        converted.lines.len(),
        converted.markdown.matches('\n').count()
    );
    assert!(
        converted
            .lines
            .iter()
            .all(|line| (1..=body.split('\n').count()).contains(line))
    );
});
