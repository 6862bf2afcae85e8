//! Each kind of fault, wherever text can stand.

mod checks;

use diptych_renderer::markdown::{self, Rendered};
use proptest::prelude::*;

use crate::checks::{assert_safe, render};

fn html(markdown: &str) -> String {
    render(markdown)
        .body
        .html
        .replace(">\n\n", ">")
        .replace(">\n", ">")
}

fn warnings(markdown: &str) -> Vec<String> {
    render(markdown)
        .report
        .warnings
        .iter()
        .map(|warning| format!("{} {}", warning.line.unwrap(), warning.code))
        .collect()
}

#[test]
fn inline_rules_hold_in_every_container() {
    let containers = [
        "@",
        "> @",
        "- @",
        "1. > @",
        "| a |\n| - |\n| @ |",
        "[@](/x)",
        "## @",
        "> [!NOTE]\n> @",
        "a[^n]\n\n[^n]: @",
    ];
    for (markdown, expected) in [
        ("**时间：**周五", "<strong>时间：</strong>周五"),
        ("读*《茶经》*吧", "读<em>《茶经》</em>吧"),
        ("是***“很”***好", "是<em><strong>“很”</strong></em>好"),
        ("用**`code`**写", "用<strong><code>code</code></strong>写"),
        ("**注意：**Latin", "<strong>注意：</strong>Latin"),
        ("**Note:**中文", "<strong>Note:</strong>中文"),
        ("**テスト。**です", "<strong>テスト。</strong>です"),
        ("旧~~（删）~~新", "旧<del>（删）</del>新"),
        ("**Note:**text", "**Note:**text"),
        (
            "\\*\\*字：\\*\\*字 `**字：**字`",
            "**字：**字 <code>**字：**字</code>",
        ),
        ("2~4天，6~9人 ~a~", "2~4天，6~9人 ~a~"),
        (
            "$5 or $10, $5-$10, US$3/HK$4",
            "$5 or $10, $5-$10, US$3/HK$4",
        ),
        (
            "原价**$5**，现价**$3**或5$和6$",
            "原价<strong>$5</strong>，现价<strong>$3</strong>或5$和6$",
        ),
        ("$HOME/$USER `$a` $b", "$HOME/$USER <code>$a</code> $b"),
        (
            "花$5，得$x^2$个",
            "花$5，得<span><math display=\"inline\"><msup><mi>x</mi><mn>2</mn></msup></math></span>个",
        ),
        (
            "Vec<T>, List<B>, <Table />, a <div>, a <script> b",
            "Vec&lt;T&gt;, List&lt;B&gt;, &lt;Table /&gt;, a &lt;div&gt;, a &lt;script&gt; b",
        ),
        (
            "a<!-- x -->b<script>1<2</script>c<KBD>d</KBD>",
            "abc<kbd>d</kbd>",
        ),
    ] {
        for container in containers {
            let html = html(&container.replace('@', markdown));
            assert!(html.contains(expected), "{markdown} in {container}: {html}");
        }
    }
}

#[test]
fn wrapped_lines() {
    for (markdown, expected) in [
        ("春天，\n河水\n解冻", "<p>春天，河水解冻</p>"),
        (
            "> - 春天\n>   **河水**\n>   [解冻](/a)\n>   了",
            "春天<strong>河水</strong><a href=\"/a\">解冻</a>了",
        ),
        ("运行。\n`x` 和\n“引号”", "运行。<code>x</code> 和“引号”"),
        ("<div>\n  春天\n  河水\n</div>", "春天河水"),
        ("中文\nLatin\n한국\n어", "中文\nLatin\n한국\n어"),
        ("　　甲。\n　　乙。", "<p>　　甲。<br>　　乙。</p>"),
        ("```\n甲\n乙\n```", "甲\n乙\n"),
        ("\u{feff}## 甲\r乙\r\n丙", "</a></div><p>乙丙</p>"),
    ] {
        assert!(
            html(markdown).contains(expected),
            "{markdown}: {}",
            html(markdown)
        );
    }
}

#[test]
fn bare_urls_end_where_a_reader_would_end_them() {
    for (markdown, url) in [
        ("见https://a.org/b。下", "https://a.org/b"),
        ("（https://a.org/b?c=1&d）", "https://a.org/b?c=1&amp;d"),
        ("“https://a.org”即可", "https://a.org"),
        ("访问https://a.org/b即可", "https://a.org/b"),
        ("见https://a.org/wiki/第2章，再", "https://a.org/wiki/第2章"),
        ("(see http://a.org/b_(c)_d).", "http://a.org/b_(c)_d"),
        (
            "| a |\n| - |\n| https://a.org/b、https://c.org |",
            "https://c.org",
        ),
    ] {
        assert!(
            html(markdown).contains(&format!("\">{url}</a>")),
            "{markdown}: {}",
            html(markdown)
        );
    }
    assert_eq!(
        html("[https://a.org](/b) `https://a.org` <a href=/c>https://a.org</a>")
            .matches("<a ")
            .count(),
        2
    );
}

#[test]
fn headings_ids_and_the_outline() {
    let Rendered { body, report } = render(
        "# A *b*!\n## 甲，乙\n### A b\n<h1>Raw</h1>\n\n## x {#a-b .c}\n## {y}\n## Diptych main\n[1](#甲，乙) [2](#%E7%94%B2%E4%B9%99)",
    );
    let outline: Vec<_> = body
        .headings
        .iter()
        .map(|heading| format!("{} {} {}", heading.level, heading.id, heading.text))
        .collect();
    assert_eq!(
        outline,
        [
            "2 a-b-1 A b!",
            "2 甲乙 甲，乙",
            "3 a-b-2 A b",
            "2 raw Raw",
            "2 a-b x",
            "2 y {y}",
            "2 diptych-main-1 Diptych main"
        ]
    );
    assert_eq!(
        (
            body.html.matches("<a href=\"#甲乙\"").count(),
            report.warnings
        ),
        (2, vec![])
    );
}

#[test]
fn blocks() {
    for (markdown, expected) in [
        (
            "> [!warning] 标题 `a`\n> 正文",
            "<div class=\"callout callout-warning\"><p class=\"callout-title\">标题 <code>a</code></p><p>正文</p></div>",
        ),
        (
            "> [!NOTE]\n>\n> x",
            "<p class=\"callout-title\">说明</p><p>x</p>",
        ),
        (
            "b[^b] a[^A] b[^b]\n\n[^a]: one\n[^b]: two",
            "<li id=\"fn-1\"><p>two <a href=\"#fnref-1\"",
        ),
        (
            "```JS title=x\nlet a = '<b>'\n```",
            "<code class=\"language-JS\"><span class=\"hl-keyword\">let </span>a = <span class=\"hl-string\">'&lt;b&gt;'",
        ),
        ("$$\n\\frac{a}{b}\n$$", "<math display=\"block\"><mfrac>"),
        (
            "<details>\n<summary>a</summary>\n\n*b*\n\n</details>\n\nc",
            "<p><em>b</em></p></details><p>c</p>",
        ),
        (
            "<table><tr><td align=center>a<td>b<tfoot><tr><td>c</table>",
            "<td class=\"align-center\">a</td><td>b</td></tr></tbody><tfoot>",
        ),
        (
            "> <div><b>a\n\nb </div></article></blockquote>",
            "</b></div></blockquote><p>b </p>",
        ),
        (
            "<iframe src=\"//v.org/1\"></iframe>",
            "<a href=\"https://v.org/1\">",
        ),
        ("<textarea>\n\nrest", "rest"),
    ] {
        assert!(
            html(markdown).contains(expected),
            "{markdown}: {}",
            html(markdown)
        );
    }
}

#[test]
fn a_body_has_its_layout_once_whether_it_was_stored_with_it_or_not() {
    let stored = "<h2 id=\"a\">A</h2>\n<pre><code>&lt;pre&gt;\n</code></pre>\n";
    let rendered = render("## A\n\n```\n<pre>\n```").body.html;
    assert!(rendered.contains("<div class=\"scroll\" tabindex=\"0\"><pre>"));
    assert!(rendered.contains("<a class=\"anchor\" href=\"#a\" aria-labelledby=\"a\">"));
    assert_eq!(
        markdown::with_layout(stored).replace('\n', ""),
        rendered.replace('\n', "")
    );
    assert_eq!(markdown::with_layout(&rendered), rendered);
    assert_eq!(html("<div class=scroll tabindex=0>a</div>"), "<div>a</div>");
}

#[test]
fn every_budget_counts_the_text_and_passing_it_is_a_warning() {
    let fence = |n: usize| {
        format!(
            "```json\n{}```\n",
            format!("[{n}, \"{}\"]\n", "a".repeat(90)).repeat(300)
        )
    };
    let markdown: String = (0..5).map(fence).collect();
    // The second time, the first three blocks are remembered and cost no time.
    for _ in 0..2 {
        assert_eq!(warnings(&markdown), ["907 plain_code", "1209 plain_code"]);
        assert_eq!(html(&markdown).matches("hl-string").count(), 900);
    }
    assert_eq!(
        warnings(&format!("```js\n{}\n```", "a".repeat(2001))),
        ["1 plain_code"]
    );
    assert_eq!(
        warnings(&format!("```text\n{}\n```", "a".repeat(2001))),
        [""; 0]
    );
    assert_eq!(
        warnings(&format!("[a](/{})", "&".repeat(20_000))),
        ["1 removed_attribute"]
    );
    for (open, close) in [("{", "}"), ("\\left(", "\\right)")] {
        let formula = |depth| format!("$${}x{}$$", open.repeat(depth), close.repeat(depth));
        assert_eq!(warnings(&formula(20)), [""; 0]);
        assert_eq!(warnings(&formula(33)), ["1 bad_formula"]);
    }
    assert_eq!(
        warnings(&format!("$${}$$", "\\{ \\leftarrow ".repeat(40))),
        [""; 0]
    );
}

#[test]
fn a_long_text_is_unchanged_by_the_way_it_is_sanitized() {
    for (typed, written) in [("a && b ", "a &amp;&amp; b "), ("\u{a0}°茶", "&nbsp;°茶")] {
        let expected = format!("<p>{}x</p>", written.repeat(5000));
        assert!(html(&(typed.repeat(5000) + "x")) == expected, "{typed}");
    }
}

#[test]
fn a_cancelled_render_gives_nothing_and_spoils_no_other() {
    let site = diptych_article::Site::default();
    let context = markdown::Context {
        site: &site,
        locale: site.default_locale(),
        media: &Default::default(),
    };
    let cancellation = tokio_util::sync::CancellationToken::new();
    cancellation.cancel();
    let markdown = "```rust\nlet cancelled = 1;\n```";
    assert!(markdown::render_unless_cancelled(markdown, &context, &cancellation).is_none());
    assert!(html(markdown).contains("hl-keyword"));
}

/// If this fails, raise `RENDERER_VERSION` and write the new pair here.
#[test]
fn the_version_changes_with_the_output() {
    let tour = include_str!("../../../cli/samples/markdown-tour.zh.md");
    let mixed = PIECES.split('|').flat_map(|first| {
        PIECES
            .split('|')
            .map(move |second| format!("{first}a{second}b"))
    });
    let all: String = mixed
        .chain([tour.into()])
        .map(|markdown| render(&markdown).body.html)
        .collect();
    let digest = diptych_article::Digest::of(all.as_bytes());
    assert_eq!(
        (diptych_article::RENDERER_VERSION, &digest.as_str()[..16]),
        (2, "4f9bcf18f917b1c7")
    );
}

#[test]
fn nothing_disappears_silently() {
    let markdown = "a\n\n> <div onclick=x>\n> <style>p{}</style>\n> </div>\n\n[a](javascript:x) $\\nope$\n![](a.png)\n\n[^x]: y\n\n<details>\n\n<!-- never";
    let expected = [
        "3 removed_attribute",
        "4 removed_element",
        "14 removed_element",
        "12 unclosed_element",
        "10 unused_footnote",
        "7 removed_attribute",
        "8 missing_image",
        "7 bad_formula",
    ];
    assert_eq!(warnings(markdown), expected);
    assert_eq!(
        render("<!-- only a note -->").report.violations[0].code,
        "required"
    );
}

#[test]
fn nesting_is_limited_for_markdown_and_raw_html_together() {
    let is_refused = |markdown: String| {
        render(&markdown)
            .report
            .violations
            .iter()
            .any(|violation| violation.description.contains("nesting"))
    };
    for (levels, expected) in [(100, false), (101, true), (20_000, true)] {
        assert_eq!(is_refused(">".repeat(levels) + "x"), expected);
        assert_eq!(is_refused("- ".repeat(levels) + "x"), expected);
        assert_eq!(is_refused("<div>".repeat(levels) + "x"), expected);
        assert_eq!(
            is_refused(format!(
                "x{}x{}",
                "<b>".repeat(levels),
                "</b>".repeat(levels)
            )),
            expected
        );
        assert_eq!(
            is_refused(">".repeat(50) + &"<div>".repeat(levels - 50) + "x"),
            expected
        );
    }
    assert!(!is_refused(format!("<ul>{}</ul>", "<li><p>x".repeat(500))));
}

#[test]
fn reading_time_counts_characters_and_words() {
    let minutes = |markdown: String| render(&markdown).body.reading_minutes;
    assert_eq!(
        [
            minutes("字".into()),
            minutes("字，".repeat(1200)),
            minutes("it's ".repeat(600)),
            minutes("汉字word".repeat(300))
        ],
        [1, 3, 3, 3]
    );
}

const PIECES: &str = "\n|\n\n| |a|中|，|*|**|~~|`|```|$|$$|\\|> |- |# |{#a}|[|]|(|)|[^a]|[^a]: |![|https://a.org/|javascript:x|&#106;|\"|'|<|>|/|\
    <!--|-->|<b id=a>|</b>|<p>|<div id=a>|</div>|<a name=a href=|</a>|<table>|<td>|<li>|<h1>|<script>|</script>|<svg>|<math>|<style>|<title>|\
    </article>|<img src=x onerror=x |<plaintext>|\\text{|\\frac|\\begin{matrix}|\\end{matrix}|{|}|^|&|[!NOTE]|\u{fdd0}|\0|\r";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_markdown_panics_stays_active_or_repeats_an_id(parts in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..60)) {
        assert_safe(&render(&parts.concat()).body.html);
    }
}
