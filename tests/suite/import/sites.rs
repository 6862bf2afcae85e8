//! Whole real sites, one of each generator.

use std::{collections::HashSet, fs};

use diptych_tests::*;
use regex::regex;

use super::Moved;

async fn moves_in(name: &str, root: &str) {
    let Some(folder) = outside(&format!("sites/{name}")) else {
        return;
    };
    let moved = Moved::of(&folder.join(root), &[]).await;
    let problems = moved.report["problems"].as_array().unwrap();
    let files_with = |cause: &str| -> HashSet<_> {
        let notes = problems.iter().filter(|note| note["cause"] == cause);
        notes
            .map(|note| folder.join(root).join(note["file"].as_str().unwrap()))
            .collect()
    };
    let reported = files_with("shownSyntax");
    let pages = fs::read_to_string(folder.join("pages.tsv")).unwrap();
    let mut dead = Vec::new();
    let mut garbled = Vec::new();
    for row in pages.lines() {
        let [locale, path, file] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let page = moved.site.public.get(path).await;
        if page.status != 200 || !page.shows(&format!("<html lang=\"{locale}")) {
            dead.push(path);
        }
        let html = page.text();
        let prose = regex!(r"(?s)<head>.*?</head>|<nav class=.children.*?</nav>|<code[ >].*?</code>|<math.*?</math>")
            .replace_all(&html, "");
        let syntax = regex!(
            r#"\{\{|\{%|\{\*|\{/\*|%\{|\{: |\{ ?#|\[![A-Z]+\]|&lt;/?[A-Z][a-z]+\w* \w+=|\]\(|(?m:^|>)\s*(?::::|///|!!! |```|import \w+ from )"#
        );
        if let Some(found) = syntax.find(&prose) {
            assert!(
                reported.contains(&folder.join(file)),
                "{path} shows {:.80}",
                &prose[found.start()..]
            );
            garbled.push(path);
        }
    }
    let total = pages.lines().count();
    println!(
        "{name}: {total} pages, {dead:?} are dead, {garbled:?} show syntax; {}",
        moved.report["counts"]
    );
    assert!(dead.len() * 50 <= total && garbled.len() * 100 <= total);

    let names: HashSet<_> = walkdir::WalkDir::new(folder.join(root))
        .into_iter()
        .flatten()
        .map(|file| file.file_name().to_str().unwrap().to_owned())
        .collect();
    for note in problems
        .iter()
        .filter(|note| note["cause"] == "missingImage")
    {
        let named = captures(r"([^/ ]+), which", note["message"].as_str().unwrap());
        assert!(named.iter().all(|name| !names.contains(name)), "{note}");
    }

    let writes = async || {
        let mut count = 0.0;
        for method in [
            "DraftService/Save",
            "DraftService/Upload",
            "PublishService/Publish",
        ] {
            count += moved
                .site
                .metric(&format!("diptych_requests_total{{method=\"{method}"))
                .await;
        }
        count
    };
    let before = writes().await;
    let again = Moved::run(&moved.site, &folder.join(root), &[]).await;
    assert_eq!(
        (writes().await, &again["problems"], &again["oldUrls"]),
        (before, &moved.report["problems"], &moved.report["oldUrls"])
    );
}

#[tokio::test]
async fn hugo() {
    moves_in("hextra", "docs").await;
}

#[tokio::test]
async fn docusaurus() {
    moves_in("karmada", "").await;
}

#[tokio::test]
async fn vitepress() {
    moves_in("pinia", "packages/docs").await;
}

#[tokio::test]
async fn mkdocs() {
    moves_in("fastapi", "docs").await;
}

#[tokio::test]
async fn starlight() {
    moves_in("starlight", "docs").await;
}

#[tokio::test]
async fn hexo() {
    moves_in("hexo", "").await;
}
