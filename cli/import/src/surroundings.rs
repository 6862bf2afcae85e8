//! The files and values that a page refers to.

use std::collections::HashMap;

use itertools::Itertools;

use crate::{
    folder::Folder,
    front_matter,
    generators::OldSite,
    page::Page,
    paths,
    settings::{self, Data},
    syntax::Surroundings,
};

/// How bundlers spell the site's own folders.
const ALIASES: [&str; 3] = ["@site/", "@/", "~/"];

/// The path in the folder of what is typed in a file. It is looked for in each of `beside`, unless it is absolute, and
/// then in each of the generator's folders.
pub fn find_file(
    folder: &Folder,
    typed: &str,
    beside: &[&str],
    asset_folders: &[String],
) -> Option<String> {
    let aliased = ALIASES.iter().find_map(|alias| typed.strip_prefix(alias));
    let is_absolute = aliased.is_some() || typed.starts_with('/');
    let folders = beside
        .iter()
        .copied()
        .filter(|_| !is_absolute)
        .chain(asset_folders.iter().map(String::as_str));
    let path = aliased.unwrap_or(typed);
    folders
        .unique()
        .filter_map(|start| folder.locate(&format!("./{start}/{path}")))
        .map(|found| folder.name_of(&found))
        .next()
}

pub struct OfPage<'a> {
    pub folder: &'a Folder,
    pub site: &'a OldSite,
    pub page: &'a Page,
    pub asset_folders: Vec<String>,
    /// By the name of the file.
    pub titles: &'a HashMap<String, String>,
}

impl Surroundings for OfPage<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        let key = name.to_lowercase();
        let own = self
            .page
            .matter
            .text(&key)
            .or(self.page.matter.text(&format!("params.{key}")));
        own.map(Into::into)
            .or_else(|| settings::scalar(self.site.variables.at(name)))
    }

    fn include(&self, from: &str, typed: &str) -> Result<(String, String), String> {
        let beside = [paths::parent(from)];
        let spellings = [typed.to_owned(), format!("{typed}.md")];
        let found = spellings
            .iter()
            .find_map(|typed| find_file(self.folder, typed, &beside, &self.asset_folders));
        let path = found.ok_or(if typed.starts_with("../") {
            "is not in the folder; if it is outside, import a folder above that holds both"
        } else {
            "is not in the folder"
        })?;
        let text = self.folder.text(&path)?;
        // A partial's front matter was never shown, but its lines count in a range.
        let body = front_matter::split(&text)
            .ok()
            .filter(|_| crate::folder::is_markdown(&path))
            .map(|(_, body, first_line)| "\n".repeat(first_line - 1) + body);
        Ok((path, body.unwrap_or(text)))
    }

    fn title_of(&self, name: &str) -> Option<String> {
        self.titles.get(name).cloned()
    }
}
