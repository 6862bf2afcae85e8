//! The folder that is being imported. Nothing outside it is ever read.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use walkdir::{DirEntry, WalkDir};

use super::report::Note;

/// What a site's root holds besides its articles.
const NOT_CONTENT: [&str; 8] = [
    "archetypes",
    "build",
    "dist",
    "layouts",
    "public",
    "static",
    "themes",
    "versioned_docs",
];

pub struct Folder {
    /// Canonical.
    pub root: PathBuf,
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["md", "markdown", "mdx"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    })
}

impl Folder {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let root = path
            .canonicalize()
            .with_context(|| path.display().to_string())?;
        ensure!(root.is_dir(), "{} is not a folder", path.display());
        Ok(Self { root })
    }

    /// Paths are relative to the folder and use `/`. In a Hugo site's root, only `content` counts.
    pub fn markdown_files(&self, notes: &mut Vec<Note>) -> Vec<String> {
        let is_hugo = self.root.join("content").is_dir();
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_other = if is_hugo {
                name != "content"
            } else {
                NOT_CONTENT.contains(&&*name)
            };
            entry.depth() == 0
                || !(name.starts_with('.')
                    || name == "node_modules"
                    || entry.depth() == 1 && is_other)
        };
        let name = |path: &Path| {
            path.strip_prefix(&self.root)
                .unwrap_or(path)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/")
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(&self.root)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            match entry {
                Err(error) => notes.push(Note::error(
                    &name(error.path().unwrap_or(&self.root)),
                    None,
                    error.to_string(),
                )),
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry)
                    if is_markdown(entry.path()) && self.locate(&name(entry.path())).is_some() =>
                {
                    files.push(name(entry.path()))
                }
                Ok(entry) if is_markdown(entry.path()) || entry.path().is_dir() => {
                    let why = "is skipped: it is a link to a folder, or leads to no file inside the imported one";
                    notes.push(Note::warning(&name(entry.path()), None, why));
                }
                Ok(_) => {}
            }
        }
        files
    }

    /// The plain file that `path` leads to, after links and `..`, if that is inside the folder.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        self.root
            .join(path)
            .canonicalize()
            .ok()
            .filter(|found| found.starts_with(&self.root) && found.is_file())
    }
}

/// Reads one byte more than `limit` at most, so that a huge file is refused as quickly as a large one.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(
        &mut io::Read::take(fs::File::open(path)?, limit as u64 + 1),
        &mut bytes,
    )
    .map(|_| bytes)
}
