//! The folder that is being imported. Nothing outside it is ever read.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use diptych_article::limits;
use regex::regex;
use walkdir::{DirEntry, WalkDir};

use crate::{
    note::{Cause, Note},
    paths,
};

/// Room for front matter, and for CRLF line ends, around the longest body.
const MAX_TEXT_BYTES: usize = 4 * limits::MARKDOWN.maximum;

/// Paths are relative to it and use `/`.
pub struct Folder {
    /// Canonical.
    pub root: PathBuf,
}

/// Why a file gives no text, and on which line if one is to blame.
pub struct Unreadable(pub String, pub Option<usize>);

/// The files in a folder, without hidden ones and those of packages.
pub struct Listing {
    pub files: BTreeSet<String>,
}

pub fn is_markdown(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|extension| {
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

    /// The name that gives a topic to files which are in no folder of their own.
    pub fn topic(&self) -> String {
        let name = self.root.file_name().unwrap_or_default().to_string_lossy();
        if name == "content" || self.root.join("content").is_dir() {
            String::new()
        } else {
            name.into()
        }
    }

    pub fn name_of(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.root).unwrap_or(path);
        inside
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn list(&self, notes: &mut Vec<Note>) -> Listing {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_hidden = name.starts_with('.') && name != ".vitepress";
            entry.depth() == 0 || !(is_hidden || name == "node_modules")
        };
        let mut files = BTreeSet::new();
        for entry in WalkDir::new(&self.root).into_iter().filter_entry(is_wanted) {
            match entry {
                Err(error) => notes.push(Note::error(
                    &self.name_of(error.path().unwrap_or(&self.root)),
                    None,
                    error.to_string(),
                )),
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry)
                    if entry.file_type().is_file() || self.has(&self.name_of(entry.path())) =>
                {
                    files.insert(self.name_of(entry.path()));
                }
                Ok(entry) if is_markdown(entry.path()) || entry.path().is_dir() => {
                    let why = "is skipped: it is a link to a folder, or leads to no file inside the imported one";
                    notes.push(Note::new(
                        Cause::Skipped,
                        &self.name_of(entry.path()),
                        None,
                        why,
                    ));
                }
                Ok(_) => {}
            }
        }
        Listing { files }
    }

    /// The plain file that `path` leads to, after links and `..`, if that is inside the folder. What git keeps there,
    /// such as a CI job's credentials, is not.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        // Most places that are tried hold nothing, which is quicker to find out than where a path leads.
        let file =
            Some(self.root.join(path)).filter(|file| !path.ends_with('/') && file.is_file())?;
        let found = file.canonicalize().ok()?;
        let is_of_git = found
            .strip_prefix(&self.root)
            .ok()?
            .iter()
            .any(|name| name == ".git");
        (!is_of_git).then_some(found)
    }

    pub fn has(&self, path: &str) -> bool {
        self.locate(path).is_some()
    }

    /// A file's text, without a BOM and with `\n` for line ends.
    pub fn read_text(&self, path: &str) -> Result<String, Unreadable> {
        let file = self
            .locate(path)
            .ok_or(Unreadable("is not in the folder".into(), None))?;
        let bytes = read(&file, MAX_TEXT_BYTES)
            .map_err(|error| Unreadable(format!("cannot be read: {error}"), None))?;
        if bytes.len() > MAX_TEXT_BYTES {
            return Err(Unreadable(limits::MARKDOWN.describe(), None));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()]
                .split(|byte| *byte == b'\n')
                .count();
            Unreadable("is not UTF-8; save it as UTF-8".into(), Some(line))
        })?;
        let text = text.trim_start_matches('\u{feff}');
        Ok(regex!(r"\r\n?").replace_all(text, "\n").into())
    }

    /// The same, for a caller that names no line.
    pub fn text(&self, path: &str) -> Result<String, String> {
        self.read_text(path).map_err(|Unreadable(why, _)| why)
    }
}

impl Listing {
    /// Each file below a folder, with its path from there.
    pub fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let prefix = paths::as_prefix(folder);
        self.files
            .range(prefix.clone()..)
            .map_while(move |path| Some((path.as_str(), path.strip_prefix(&prefix)?)))
    }

    pub fn markdown_below<'a>(
        &'a self,
        folder: &str,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.below(folder).filter(|(path, _)| is_markdown(path))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        self.below(folder).next().is_some()
    }

    /// The names of the folders directly in this one.
    pub fn folders_in(&self, folder: &str) -> BTreeSet<&str> {
        self.below(folder)
            .filter_map(|(_, rest)| Some(rest.split_once('/')?.0))
            .collect()
    }
}

/// Reads one byte more than `limit` at most, so that a huge file is refused as quickly as a large one.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let most = limit as u64 + 1;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
