//! Rendering against bare pulldown-cmark and ammonia, and its growth with the input.

use std::{collections::BTreeMap, hint::black_box, path::Path, time::Instant};

use cap::Cap;
use diptych_article::Site;
use diptych_renderer::markdown::{Context, render};
use mimalloc::MiMalloc;
use pulldown_cmark::{Options, Parser, html};

/// The product's own allocator, counted.
#[global_allocator]
static MEMORY: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

fn bare(markdown: &str) {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    let mut written = String::new();
    html::push_html(&mut written, Parser::new_ext(markdown, options));
    black_box(ammonia::clean(&written));
}

fn ours(markdown: &str) {
    let site = Site::default();
    let rendered = render(
        markdown,
        &Context {
            site: &site,
            locale: &site.locales[0],
            media: &BTreeMap::new(),
        },
    );
    assert!(!black_box(rendered).body.html.is_empty());
}

/// How many times as long the second job takes as the first. The machine's speed drifts, so this is the median
/// of the rounds' own ratios.
fn race(jobs: [&dyn Fn(); 2]) -> f64 {
    const ROUNDS: usize = 41;
    let mut ratios = [(); ROUNDS].map(|()| {
        let [first, second] = jobs.map(|job| {
            let started = Instant::now();
            job();
            started.elapsed()
        });
        second.div_duration_f64(first)
    });
    *ratios.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1
}

fn peak(markdown: &str) -> f64 {
    // The counter cannot be reset, so memory is filled up to its record first.
    let _ballast = black_box(Vec::<u8>::with_capacity(
        MEMORY.max_allocated() - MEMORY.allocated(),
    ));
    let before = MEMORY.allocated();
    ours(markdown);
    (MEMORY.max_allocated() - before) as f64
}

/// Code fences lose their language, so that nothing is highlighted.
fn unhighlighted(markdown: &str) -> String {
    let line = |line: &str| match line.find("```") {
        Some(at) if line[..at].trim_matches([' ', '>']).is_empty() => {
            line[..line.rfind('`').unwrap() + 1].to_owned() + "\n"
        }
        _ => format!("{line}\n"),
    };
    markdown.lines().map(line).collect()
}

fn main() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let found = walkdir::WalkDir::new(corpus)
        .sort_by_file_name()
        .min_depth(2)
        .into_iter()
        .map(|entry| entry.expect("the corpus"));
    let files = found.filter(|entry| {
        entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "md")
    });
    let texts: Vec<_> = files
        .map(|file| unhighlighted(&std::fs::read_to_string(file.path()).unwrap()))
        .collect();
    let all = |render: fn(&str)| texts.iter().for_each(|text| render(text));
    let ratio = race([&|| all(bare), &|| all(ours)]);
    println!(
        "## render\n{} files, against bare: {ratio:.2} (target ..=2)",
        texts.len()
    );

    let whole = texts.concat();
    let line = "**注意：**见https://example.org/a，$5 与 $x$。\n";
    // What comes once, and what is repeated.
    let kinds = [
        (
            "The corpus",
            "",
            whole[..whole.floor_char_boundary(90_000)].to_owned() + "\n\n",
        ),
        ("Equal headings", "", "## 标题\n\n".repeat(8000)),
        ("Ampersands", "", "a && b ".repeat(14_000)),
        ("A fence of ampersands", "```\n", "a && b\n".repeat(14_000)),
        ("No-break spaces", "a", "\u{a0}".repeat(50_000)),
        (
            "Nested braces",
            "",
            format!("${}x{}$\n\n", "{".repeat(30), "}".repeat(30)).repeat(1500),
        ),
        ("One paragraph", "", line.repeat(1500)),
        ("One list", "", format!("- {line}").repeat(1500)),
        (
            "One table",
            "|名|值|\n|-|-|\n",
            format!("|a|{line}").repeat(1500),
        ),
        (
            "Raw HTML",
            "",
            "<details><summary>a</summary><script>b</script></details>\n\n".repeat(1500),
        ),
    ];
    for (name, head, rest) in kinds {
        let [small, large] = [1, 10].map(|times| head.to_owned() + &rest.repeat(times));
        println!(
            "{name}, ten times the input: {:.1} times the time ({:.1} bare), {:.1} times the memory (target ..=12)",
            race([&|| ours(&small), &|| ours(&large)]),
            race([&|| bare(&small), &|| bare(&large)]),
            peak(&large) / peak(&small)
        );
    }
}
