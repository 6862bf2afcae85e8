//! Real text, from the outside corpus.

use std::{fs, path::Path};

use diptych_tests::{Node, draft};
use serde_json::Value;

const LOCALES: [&str; 2] = ["en", "zh"];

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

/// The corpus's pairs.
pub struct Texts(Vec<Value>);

impl Texts {
    pub async fn of(corpus: &Path) -> Self {
        Self(pairs(corpus).await)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The mark keeps any two snapshots from being alike.
    pub fn draft(&self, number: usize, mark: &str) -> Value {
        let real = &self.0[number % self.0.len()];
        let mut made = draft(mark);
        for locale in LOCALES {
            let markdown = real[locale]["markdown"].as_str().unwrap();
            let edition = &mut made["editions"][locale];
            edition["title"] = real[locale]["title"].clone();
            edition["markdown"] = format!("{markdown}\n\n{mark} {number}\n").into();
        }
        made
    }

    /// On average, in the first `count` drafts.
    pub fn bytes_an_edition(&self, count: usize) -> usize {
        let pairs = self.0.iter().cycle().take(count);
        let bytes = pairs.flat_map(|pair| {
            LOCALES.map(|locale| pair[locale]["markdown"].as_str().unwrap().len())
        });
        bytes.sum::<usize>() / count / LOCALES.len()
    }
}
