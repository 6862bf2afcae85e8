//! Real text, from the outside corpus.

use std::{fs, path::Path};

use diptych_tests::Node;
use serde_json::Value;

/// The editions of each pair that has no images, by locale, as an import saves them.
pub async fn pairs(corpus: &Path) -> Vec<Value> {
    let node = Node::start(&[]).await;
    for folder in fs::read_dir(corpus)
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_dir())
    {
        node.cli(&["import", folder.path().to_str().unwrap()]).await;
    }
    let listed = node.get("articles?pageSize=200").await.ok();
    let mut pairs = Vec::new();
    for article in listed["articles"].as_array().unwrap() {
        let slug = article["slug"].as_str().unwrap();
        let editions = node.article(slug).await["draft"]["editions"].take();
        let is_plain = |locale: &str| {
            let markdown = editions[locale]["markdown"].as_str();
            markdown.is_some_and(|markdown| !markdown.contains("/media/"))
        };
        if is_plain("en") && is_plain("zh") {
            pairs.push(editions);
        }
    }
    pairs
}
