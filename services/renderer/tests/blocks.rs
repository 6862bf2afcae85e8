//! Diagrams, tabs, titles on code and embeds.

mod checks;

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use diptych_article::Site;
use diptych_renderer::markdown::{self, Context};
use regex::Regex;

use crate::checks::{assert_safe, render};

fn all(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].into())
        .collect()
}

fn fence(source: &str) -> String {
    format!("```mermaid\n{source}\n```\n")
}

fn svg(source: &str) -> String {
    let rendered = render(&fence(source));
    assert_eq!(rendered.report.warnings, [], "{source}");
    assert_safe(&rendered.body.html);
    String::from_utf8(
        STANDARD
            .decode(&all("base64,([^\"]+)", &rendered.body.html)[0])
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn each_kind_of_diagram_is_drawn_with_its_chinese_labels() {
    for source in [
        "graph LR\nA[乌龙茶] --> B",
        "sequenceDiagram\nA->>B: 乌龙茶",
        "classDiagram\nclass A[\"乌龙茶\"]\nA <|-- B",
        "stateDiagram-v2\n[*] --> A: 乌龙茶",
        "erDiagram\nA ||--o{ B : \"乌龙茶\"",
        "pie\n\"乌龙茶\" : 3\n\"b\" : 1",
        "gantt\ndateFormat YYYY-MM-DD\n乌龙茶 : 2024-01-01, 3d",
    ] {
        let drawn = svg(source);
        assert!(
            drawn.contains("乌龙茶") && !drawn.contains("foreignObject"),
            "{source}"
        );
        assert!(all("alt=\"([^\"]+)", &render(&fence(source)).body.html)[0].contains("乌龙茶"));
    }
}

#[test]
fn a_chinese_label_gets_a_full_em_for_each_character() {
    let width = |characters: usize| {
        let html = render(&fence(&format!("graph LR\nA[{}]", "茶".repeat(characters))))
            .body
            .html;
        all("width=\"(\\d+)", &html)[0].parse::<f64>().unwrap()
    };
    let em: f64 = all(r"font-size:\s*(\d+)px", &svg("graph LR\nA"))[0]
        .parse()
        .unwrap();
    assert!(width(13) - width(10) >= 3.0 * em * 0.95);
}

#[test]
fn a_diagram_brings_no_script_and_an_author_no_data_address() {
    let hostile = "%%{init: {'securityLevel': 'loose'}}%%\ngraph LR\nA[\"<script>run()</script><img src=x onerror=run()>\"]\nclick A \"javascript:run()\"";
    let drawn = svg(hostile);
    assert!(
        !drawn.contains("<script") && !drawn.contains("javascript:"),
        "{drawn}"
    );
    let html = render("![a](data:image/svg+xml;base64,AAAA) [b](data:text/html,x) <img src=' DATA:image/svg+xml;base64,AAAA'>").body.html;
    assert!(!html.to_lowercase().contains("data:"), "{html}");
}

#[test]
fn a_diagram_that_is_wrong_or_too_large_stays_code_with_a_warning() {
    let tangle: String = (0..60)
        .flat_map(|from| {
            (0..8).map(move |step| format!("n{from}-->n{}\n", (from * 7 + step * 11) % 60))
        })
        .collect();
    let openings: String = (0..300)
        .map(|level| format!("subgraph s{level}\n"))
        .collect();
    let deep = format!("graph LR\n{openings}a\n{}", "end\n".repeat(300));
    for source in [
        "graph LR\nA -->",
        "nonsense",
        &"%% a\n".repeat(2000),
        &format!("graph LR\n{tangle}"),
        &deep,
    ] {
        let rendered = render(&fence(source));
        assert_eq!(
            rendered
                .report
                .warnings
                .first()
                .map(|warning| &*warning.code),
            Some("plain_diagram"),
            "{source:.40}"
        );
        assert!(
            rendered
                .body
                .html
                .contains("<code class=\"language-mermaid\">")
        );
    }
    let many = render(&fence("graph LR\nA --> B").repeat(100));
    let drawn = many.body.html.matches("<img").count();
    assert!((50..100).contains(&drawn) && many.report.warnings.len() == 100 - drawn);
}

#[test]
fn tabs_that_follow_each_other_are_one_group() {
    let tab = |title: &str| format!("> [!tab] {title}\n> Text of {title}\n\n");
    let html = render(&["npm", "`<yarn>`", "npm", "pnpm"].map(tab).concat())
        .body
        .html;
    assert_safe(&html);
    assert_eq!(
        all("name=\"([^\"]+)", &html),
        ["tabs", "tabs", "tabs-1", "tabs-1"]
    );
    assert_eq!(
        all("for=\"([^\"]+)", &html),
        all("<input[^>]* id=\"([^\"]+)", &html)
    );
    assert_eq!(
        all(">([^<]+)</label>", &html),
        ["npm", "&lt;yarn&gt;", "npm", "pnpm"]
    );
    assert_eq!(html.matches("checked").count(), 2);
    assert!(
        !render("<input type=radio><label for=a>b</label>")
            .body
            .html
            .contains("<input")
    );
}

#[test]
fn a_fence_may_have_a_title() {
    for (info, title) in [
        ("js title=\"a <b>.js\"", "a &lt;b&gt;.js"),
        ("js {title='a.js'}", "a.js"),
        ("js{2} title=a.js", "a.js"),
        ("sh [npm]", "npm"),
        ("title=\"a.txt\"", "a.txt"),
        ("js subtitle=a", ""),
    ] {
        let html = render(&format!("```{info}\nlet a;\n```")).body.html;
        assert_eq!(all("<figcaption>(.*?)<", &html).concat(), title, "{info}");
    }
}

#[test]
fn only_frames_of_allowed_hosts_are_kept() {
    let site = Site {
        embed_hosts: vec!["video.example".into()],
        ..Site::default()
    };
    let context = Context {
        site: &site,
        locale: site.default_locale(),
        media: &BTreeMap::new(),
    };
    let html = |address: &str| {
        markdown::render(&format!("<iframe src=\"{address}\" srcdoc=a sandbox=allow-top-navigation onload=run()>b</iframe>\n\nText"), &context).body.html
    };
    for address in ["https://video.example/1?a=b", "//VIDEO.example/1"] {
        let kept = html(address);
        assert!(
            kept.contains("<iframe src=\"https://video.example/1")
                && kept.contains("sandbox=\"allow-scripts")
                && kept.contains("title="),
            "{kept}"
        );
        assert!(
            !kept.contains("srcdoc") && !kept.contains("top-navigation") && !kept.contains("run()"),
            "{kept}"
        );
    }
    for address in [
        "http://video.example/",
        "https://video.example.org/",
        "https://video.example@other.example/",
        "https://video.example:8443/",
        "/en/",
        "javascript:run()",
    ] {
        assert!(!html(address).contains("<iframe"), "{address}");
    }
}
