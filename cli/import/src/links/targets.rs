//! Which imported page a link means. It may name the file, or the page that the old site made of it.

use std::collections::{BTreeMap, HashMap};

use diptych_article::{Locale, Site, path};

use super::Place;
use crate::{
    article::Article,
    folder::{Folder, is_markdown},
    layout::{locale_named, split_date},
    paths::{self, join, parent},
};

struct Target {
    slug: String,
    /// By locale.
    paths: BTreeMap<String, String>,
}

/// Each table has the target's place in the list, by a lower-case spelling.
#[derive(Default)]
pub struct Targets {
    all: Vec<Target>,
    by_file: HashMap<String, usize>,
    /// Also has the edition's locale.
    by_url: HashMap<String, (usize, String)>,
    /// The spellings that generators are known for, for a folder whose addresses are not.
    by_key: HashMap<String, usize>,
    /// `None` if several pages have that name.
    by_name: HashMap<String, Option<usize>>,
}

fn url_key(url: &str) -> String {
    path::normalise(url)
        .trim_end_matches("/index")
        .to_lowercase()
}

impl Targets {
    pub fn new(articles: &[Article]) -> Self {
        let mut targets = Self::default();
        for (
            place,
            Article {
                slug,
                key,
                pages,
                is_heading,
                ..
            },
        ) in articles.iter().enumerate()
        {
            let paths = pages
                .iter()
                .map(|(locale, page)| (locale.clone(), crate::details::of_edition(page).path));
            targets.all.push(Target {
                slug: slug.clone(),
                paths: paths.filter(|(_, path)| !path.is_empty()).collect(),
            });
            for (locale, page) in pages {
                targets.by_file.insert(page.file.path.to_lowercase(), place);
                for url in page.url.iter().chain(&page.aliases) {
                    targets
                        .by_url
                        .entry(url_key(url))
                        .or_insert((place, locale.clone()));
                }
            }
            if *is_heading {
                continue;
            }
            let (folder, name) = key.rsplit_once('/').unwrap_or(("", key));
            let (undated, date) = split_date(name);
            let day = date
                .into_iter()
                .flat_map(|date| date.split(['-', '_']))
                .map(|part| format!("{part:0>2}/"));
            // How Docusaurus spells a post's address, and dumi a Chinese page's.
            let spellings = [
                format!("{}{undated}", day.collect::<String>()),
                undated.into(),
                format!("{name}-cn"),
            ];
            let stated = pages
                .values()
                .flat_map(|page| ["aliases", "slug", "url"].map(|key| page.matter.texts(key)))
                .flatten();
            for other in spellings.into_iter().chain(stated.map(str::to_lowercase)) {
                targets.by_key.entry(join(folder, &other)).or_insert(place);
            }
            targets.by_key.insert(key.clone(), place);
            for name in std::collections::BTreeSet::from([name, undated]) {
                targets
                    .by_name
                    .entry(name.into())
                    .and_modify(|known| *known = None)
                    .or_insert(Some(place));
            }
        }
        targets
    }

    /// The new address of the page that `typed`, a decoded path, leads to. It is in the language of the page that links.
    pub fn address(
        &self,
        typed: &str,
        from: &Place<'_>,
        folder: &Folder,
        locales: &[Locale],
    ) -> Option<String> {
        let typed = typed.to_lowercase();
        let by_url = self.by_url(&typed, from).filter(|_| !is_markdown(&typed));
        let place = by_url
            .map(|(place, _)| *place)
            .or_else(|| self.by_file(&typed, from))
            .or_else(|| self.by_key(&typed, from, folder, locales))?;
        let target = &self.all[place];
        // A link from a page to its own translation is meant so.
        let is_translation = target.slug == from.slug && typed.starts_with('/');
        let locale = by_url
            .filter(|_| is_translation)
            .map_or(from.locale, |(_, locale)| locale);
        Some(target.paths.get(locale).map_or_else(
            || Site::article_path(locale, &target.slug),
            |own| path::encode(own),
        ))
    }

    fn by_url(&self, typed: &str, from: &Place<'_>) -> Option<&(usize, String)> {
        let candidates = match &from.page.url {
            _ if typed.starts_with('/') => vec![
                typed.into(),
                paths::url(&[from.base, typed]),
                paths::url(&[&from.home, typed]),
            ],
            // Hosts add a final slash to the address of a folder's page.
            Some(url) => vec![paths::url(&[parent(url), typed]), paths::url(&[url, typed])],
            None => Vec::new(),
        };
        candidates
            .iter()
            .find_map(|url| self.by_url.get(&url_key(url)))
    }

    fn by_file(&self, typed: &str, from: &Place<'_>) -> Option<usize> {
        let beside = from
            .beside
            .iter()
            .copied()
            .filter(|_| !typed.starts_with('/'));
        let path = typed.trim_start_matches("@site");
        let mut candidates = beside
            .chain(from.asset_folders.iter().map(String::as_str))
            .map(|start| paths::inside(&start.to_lowercase(), path));
        candidates.find_map(|file| {
            ["", ".md", ".mdx", "/index.md"]
                .iter()
                .find_map(|ending| self.by_file.get(&format!("{file}{ending}")).copied())
        })
    }

    fn by_key(
        &self,
        typed: &str,
        from: &Place<'_>,
        folder: &Folder,
        locales: &[Locale],
    ) -> Option<usize> {
        let page = [".md", ".mdx", ".markdown", ".html"]
            .iter()
            .find_map(|extension| typed.strip_suffix(extension))
            .unwrap_or(typed);
        let page = page
            .rsplit_once('.')
            .filter(|(_, mark)| locale_named(locales, mark).is_some())
            .map_or(page, |(page, _)| page);
        let page = ["/index", "/_index"]
            .iter()
            .find_map(|index| page.strip_suffix(index))
            .unwrap_or(page);
        let mut candidates = vec![join(from.key, page), join(parent(from.key), page)];
        match page.strip_prefix('/') {
            Some(absolute) => {
                let unprefixed = absolute
                    .split_once('/')
                    .filter(|(first, _)| locale_named(locales, first).is_some());
                let absolute = unprefixed
                    .map_or(absolute, |(_, rest)| rest)
                    .trim_end_matches('/');
                // The folder may be a part of the old site, whose addresses then begin with its name.
                let inside = absolute
                    .match_indices('/')
                    .filter(|(at, _)| folder.root.ends_with(&absolute[..*at]));
                candidates.extend(
                    inside
                        .map(|(at, _)| absolute[at + 1..].into())
                        .chain([absolute.into()]),
                );
            }
            // Hugo also looks from the top.
            None if !page.starts_with('.') => candidates.push(join("", page)),
            None => {}
        }
        let by_name = || *self.by_name.get(page)?;
        candidates
            .iter()
            .find_map(|candidate| self.by_key.get(candidate).copied())
            .or_else(by_name)
    }
}
