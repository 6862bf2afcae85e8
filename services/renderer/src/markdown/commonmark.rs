//! The examples of the CommonMark specification, against the HTML as it is before sanitizing.

use regex::Regex;

use super::{nesting::Nesting, parse::Chunk, tree::Node, *};

/// Examples whose meaning differs on purpose. docs/markdown.md gives the reasons.
const DIFFERENT: [(&str, &[u64]); 3] = [
    ("bare URLs are links", &[602, 608, 611]),
    ("unknown schemes are removed", &[596, 598, 599, 601]),
    ("a fence's class is a language", &[144]),
];

/// Raw HTML is filtered as a part of sanitizing.
struct Unfiltered;

impl RawHtml for Unfiltered {
    fn read(&mut self, chunk: &Chunk, tree: &mut Nesting, _: &mut Report) -> Result<(), TooDeep> {
        tree.push(Node::Html(chunk.html.clone()));
        Ok(())
    }
}

/// Takes away what is added on purpose, and differences of spelling that no browser sees.
fn normalise(html: &str) -> String {
    static RULES: std::sync::LazyLock<Vec<(Regex, &str)>> = std::sync::LazyLock::new(|| {
        let rules = [
            (r#"(<h\d) id="[^"]*""#, "$1"),
            ("(</?)h1>", "${1}h2>"),
            (r#" loading="lazy""#, ""),
            (r#"<span class="hl-\w+">([^<]*)</span>"#, "$1"),
            (
                r#"(<img src="[^"]*")( title="[^"]*")( alt="[^"]*")"#,
                "$1$3$2",
            ),
            (r"\s*(</?(?:blockquote|div|ul|ol|li|p|h\d|hr|pre)\b)", "$1"),
            (" />", ">"),
            ("&quot;", "\""),
        ];
        rules
            .map(|(pattern, to)| (Regex::new(pattern).unwrap(), to))
            .into()
    });
    RULES
        .iter()
        .fold(html.trim().to_owned(), |html, (pattern, to)| {
            pattern.replace_all(&html, *to).into()
        })
}

#[test]
fn the_examples_pass() {
    let Ok(json) = std::fs::read(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/commonmark/spec.json"
    )) else {
        assert!(
            std::env::var_os("CI").is_none(),
            "../shared/commonmark is missing"
        );
        return std::io::Write::write_all(
            &mut std::io::stderr(),
            b"SKIPPED: ../shared/commonmark is missing\n",
        )
        .unwrap();
    };
    let examples = serde_json::from_slice::<Vec<serde_json::Value>>(&json).unwrap();
    let site = Site::default();
    let context = Context {
        site: &site,
        locale: site.default_locale(),
        media: &BTreeMap::new(),
    };
    let mut surprises = Vec::new();
    for example in &examples {
        let source = prepare(example["markdown"].as_str().unwrap());
        let html = build(
            &source,
            &context,
            &mut Unfiltered,
            &mut Report::new(String::new(), &source),
            &CancellationToken::new(),
            |root| root.inner_html(),
        )
        .unwrap()
        .html;
        let ours = normalise(&html);
        let theirs = normalise(example["html"].as_str().unwrap());
        let number = example["example"].as_u64().unwrap();
        if (ours != theirs)
            != DIFFERENT
                .iter()
                .any(|(_, numbers)| numbers.contains(&number))
        {
            surprises.push(format!(
                "{number}: {source:?}\n  ours   {ours:?}\n  theirs {theirs:?}"
            ));
        }
    }
    assert!(
        examples.len() == 652 && surprises.is_empty(),
        "{}",
        surprises.join("\n")
    );
}
