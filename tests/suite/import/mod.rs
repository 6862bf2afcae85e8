//! `diptych import` and `diptych export`.

mod atomic;
mod cases;
mod folders;
mod generators;
mod git;
mod hidden;
mod hugo;
mod sites;
mod uploads;

use std::{collections::BTreeMap, fs, path::Path};

use diptych_tests::*;
use serde_json::Value;

use crate::media::GIF;

fn write(root: &Path, files: &[(&str, &[u8])]) {
    for (path, content) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), content).unwrap();
    }
}

fn copy(from: &Path, to: &Path) {
    for file in walkdir::WalkDir::new(from)
        .into_iter()
        .flatten()
        .filter(|file| file.path().is_file())
    {
        write(
            to,
            &[(
                file.path().strip_prefix(from).unwrap().to_str().unwrap(),
                &fs::read(file.path()).unwrap(),
            )],
        );
    }
}

/// A site that has been moved in with the one command, on a server that has the default settings otherwise.
struct Moved {
    site: Site,
    report: Value,
}

impl Moved {
    /// A file whose text is `GIF` is one.
    async fn new(files: &[(&str, &str)], flags: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            write(
                root.path(),
                &[(path, if *text == "GIF" { GIF } else { text.as_bytes() })],
            );
        }
        Self::of(root.path(), flags).await
    }

    async fn of(root: &Path, flags: &[&str]) -> Self {
        let site = Site::embedded(&["--allow-untranslated", "true"]).await;
        Self {
            report: Self::run(&site, root, flags).await,
            site,
        }
    }

    async fn run(site: &Site, root: &Path, flags: &[&str]) -> Value {
        let command = [
            "import",
            root.to_str().unwrap(),
            "--keep-urls",
            "--allow-untranslated",
            "--publish",
            "--json",
        ];
        let (code, said) = site.cli(&[&command, flags].concat()).await;
        assert_eq!(code, 0, "{said:.6000}");
        serde_json::from_str(&said).unwrap()
    }

    async fn answers(&self, expected: &[(&str, &str)]) {
        for (path, outcome) in expected {
            assert_eq!(
                self.site.public.outcome(path).await,
                *outcome,
                "{path} after {}",
                self.report
            );
        }
    }
}

async fn sidebar(site: &Site, path: &str) -> String {
    crate::structure::links(&site.public, path, "sidebar")
        .await
        .join(" ")
}

/// Imports the folder `site` in the node's own folder.
async fn import(site: &Site, flags: &[&str]) -> (i32, String) {
    site.cli(
        &[
            &["import", "site", "--source", "https://example.org/{path}"],
            flags,
        ]
        .concat(),
    )
    .await
}

async fn drafts(site: &Site) -> BTreeMap<String, Value> {
    let mut drafts = BTreeMap::new();
    for article in site.get("articles?pageSize=200").await.ok()["articles"]
        .as_array()
        .unwrap()
    {
        let slug = article["slug"].as_str().unwrap();
        drafts.insert(slug.into(), site.article(slug).await["draft"].clone());
    }
    drafts
}
