//! What an import leaves in an article's annotations, by which the next one knows the article and what has changed.

use std::collections::{BTreeMap, BTreeSet};

use diptych_article::{Annotations, Digest};
use serde::{Deserialize, Serialize};

use crate::{article::Article, page::Page};

const KEY: &str = "import.record";
/// The first release left the digests of the whole draft, as it read it and as it saved it.
const WHOLE_READ: &str = "import.files";
const WHOLE_SAVED: &str = "import.draft";
const MAX_FORMER_URLS: usize = 20;

/// The digest of each part of a draft. A part that is empty has none.
pub type Digests = BTreeMap<String, String>;
/// By locale.
pub type Files = BTreeMap<String, FileRecord>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// Which folder the article came from.
    pub origin: String,
    pub files: Files,
    /// As the files gave them when they were last imported.
    pub parts: Digests,
    /// The locales whose files say that they are behind.
    pub drifted: BTreeSet<String>,
    /// The state revision in which `--prune` withdrew it. Only such a withdrawal is undone.
    pub pruned_in: Option<u32>,
    /// A draft revision in which all that was edited on the server had been published before.
    pub reviewed_in: Option<u32>,
    /// The time for which an import scheduled it.
    pub scheduled_for: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileRecord {
    pub path: String,
    /// Of its title and body, before their links were rewritten.
    pub text: String,
    /// Of its title and its name without the folder, which an edited file keeps when it moves.
    pub title: String,
    pub url: Option<String>,
    /// The addresses that it had before it moved.
    pub former: Vec<String>,
}

/// The file that each edition came from, below the imported folder. Empty if the article was not imported.
pub fn imported_files(annotations: &Annotations) -> BTreeMap<String, String> {
    let files = Record::read(annotations).unwrap_or_default().files;
    files
        .into_iter()
        .map(|(locale, file)| (locale, file.path))
        .collect()
}

pub fn short_digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).unwrap_or_default();
    format!("{:.24}", Digest::of(&json).to_string())
}

impl FileRecord {
    fn of(page: &Page) -> Self {
        Self {
            path: page.file.path.clone(),
            text: short_digest(&(&page.title, &page.body)),
            title: short_digest(&(&page.title, crate::paths::name(&page.file.path))),
            url: page.url.clone(),
            former: Vec::new(),
        }
    }

    /// Takes over the addresses that the file had.
    pub fn follow(&mut self, earlier: &Self) {
        let urls = earlier.url.iter().chain(&earlier.former);
        let former = urls.filter(|url| Some(*url) != self.url.as_ref());
        self.former = former.take(MAX_FORMER_URLS).cloned().collect();
    }
}

impl Record {
    pub fn read(annotations: &Annotations) -> Option<Self> {
        serde_json::from_str(annotations.get(KEY)?).ok()
    }

    /// The annotations with this in the place of any earlier record.
    pub fn write(&self, annotations: &Annotations) -> Annotations {
        let mut annotations = annotations.clone();
        annotations.retain(|key, _| ![WHOLE_READ, WHOLE_SAVED].contains(&key.as_str()));
        annotations.insert(KEY.into(), serde_json::to_string(self).unwrap_or_default());
        annotations
    }

    /// The digest of the draft that the first release's import saved, if it was the last to import the article.
    pub fn whole_saved(annotations: &Annotations) -> Option<&str> {
        annotations.get(WHOLE_SAVED).map(String::as_str)
    }

    /// Whether it is worth a save although the draft is the same. A file's digests alone are not.
    pub fn differs_from(&self, earlier: &Self) -> bool {
        (&self.origin, &self.parts, &self.drifted)
            != (&earlier.origin, &earlier.parts, &earlier.drifted)
            || self.paths().ne(earlier.paths())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.values().map(|file| file.path.as_str())
    }

    /// The files of an article as they are now.
    pub fn files_of(article: &Article) -> Files {
        let file = |(locale, page): (&String, &Page)| (locale.clone(), FileRecord::of(page));
        article.pages.iter().map(file).collect()
    }
}
