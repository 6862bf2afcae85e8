//! A theme's files: the built-in ones, and those of a folder that replace or add to them.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, ensure};
use bytes::Bytes;
use walkdir::WalkDir;

/// All of a theme is kept in memory.
const MAX_BYTES: u64 = 64 << 20;

macro_rules! built_in {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../theme/", $name)))),+] };
}

pub const BUILT_IN: [(&str, &str); 13] = built_in!(
    "static/site.css",
    "strings.toml",
    "templates/article.html",
    "templates/error.html",
    "templates/feed.xml",
    "templates/head.html",
    "templates/layout.html",
    "templates/list.html",
    "templates/llms.txt",
    "templates/parts.html",
    "templates/search.html",
    "templates/terms.html",
    "templates/tree.html"
);

/// The folder's files by path, with `/` between its parts. Hidden files are left out.
pub fn read(folder: &Path) -> anyhow::Result<BTreeMap<String, Bytes>> {
    ensure!(folder.is_dir(), "it is not a folder");
    let mut files = BTreeMap::new();
    let mut size = 0;
    let mut misplaced = None;
    // Kubernetes mounts a ConfigMap's files as links.
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .min_depth(1)
        .into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry?;
        let name = entry
            .path()
            .strip_prefix(folder)?
            .to_string_lossy()
            .replace('\\', "/");
        let is_used =
            name == "strings.toml" || name.starts_with("static/") || name.starts_with("templates/");
        let place = ["templates", "static"].iter().find(|place| {
            BUILT_IN
                .iter()
                .any(|(known, _)| *known == format!("{place}/{name}"))
        });
        ensure!(
            place.is_none(),
            "{name} belongs in {}/",
            place.unwrap_or(&"")
        );
        if name.to_lowercase().ends_with("custom.css") && name != "static/custom.css" {
            misplaced = Some(name.clone());
        }
        if is_used && entry.file_type().is_file() {
            size += entry.metadata()?.len();
            ensure!(
                size <= MAX_BYTES,
                "it is past the limit of {} MiB",
                MAX_BYTES >> 20
            );
            files.insert(name.clone(), fs::read(entry.path()).context(name)?.into());
        }
    }
    if let Some(name) = misplaced.filter(|_| !files.contains_key("static/custom.css")) {
        let why = format!("{name} is not loaded; it must be static/custom.css");
        ensure!(!files.is_empty(), why);
        tracing::warn!("the theme's {why}");
    }
    ensure!(
        !files.is_empty(),
        "it has no templates/, static/ or strings.toml"
    );
    Ok(files)
}

/// The same text, whichever editor saved it.
pub fn text(name: &str, bytes: &[u8]) -> anyhow::Result<String> {
    let text = str::from_utf8(bytes).with_context(|| format!("{name} must be saved as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub fn media_type(name: &str) -> String {
    let guessed = mime_guess::from_path(name).first_or_octet_stream();
    if guessed.type_() == "text" {
        format!("{guessed}; charset=utf-8")
    } else {
        guessed.to_string()
    }
}
