//! A libFuzzer target for front matter. `tests/fuzz` runs it.
#![no_main]
#![allow(
    dead_code,
    reason = "the module is compiled in here so that only it is instrumented"
)]

#[path = "../src/front_matter.rs"]
mod front_matter;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // As a page's text is by the time it gets here.
    let text = text.replace('\r', "\n");
    if let Ok((matter, body, line)) = front_matter::split(&text) {
        assert_eq!(
            text.split_inclusive('\n')
                .skip(line - 1)
                .collect::<String>(),
            body
        );
        assert!(
            matter
                .items("a")
                .iter()
                .all(|key| matter.line(key).is_some_and(|own| own <= line))
        );
    }
});
