//! A libFuzzer target for the whole renderer, the CJK pass included. `tests/fuzz` runs it.
#![no_main]
#![allow(
    dead_code,
    unused_imports,
    reason = "the modules are compiled in here so that only they are instrumented"
)]

#[path = "../tests/checks/mod.rs"]
mod checks;
#[path = "../src/markdown/mod.rs"]
mod markdown;

libfuzzer_sys::fuzz_target!(|source: &str| checks::assert_safe(&checks::render(source).body.html));
