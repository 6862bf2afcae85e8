//! Navigation that follows the folders, for generators that make it so.

use std::collections::BTreeMap;

use super::Entry;
use crate::{page::Page, paths, syntax::capitalised};

/// A file, or a folder with the page that stands for it.
pub struct Item<'a> {
    /// From the top, without an extension.
    pub name: &'a str,
    pub page: Option<&'a Page>,
    pub is_folder: bool,
}

/// What a generator says of an item.
pub struct Placed<Rank> {
    pub rank: Rank,
    pub label: Option<String>,
    pub url: Option<String>,
}

/// `getting-started` is "Getting started".
pub fn title_from_name(name: &str) -> String {
    let words = paths::name(name).replace(['-', '_'], " ");
    if words == words.to_lowercase() {
        capitalised(words.trim())
    } else {
        words.trim().into()
    }
}

/// The first of these keys as a number that sorts. Pages without one come last.
pub fn position(page: Option<&Page>, keys: &[&str]) -> i64 {
    let stated = keys
        .iter()
        .find_map(|key| page?.matter.text(key)?.parse::<f64>().ok());
    stated.map_or(i64::MAX, |position| (position * 1000.0) as i64)
}

/// The entries for what is in `folder`. `is_index` tells the page that stands for its own folder.
pub fn entries<Rank: Ord>(
    pages: &[&Page],
    folder: &str,
    is_index: &impl Fn(&str) -> bool,
    place: &impl Fn(&Item<'_>) -> Placed<Rank>,
) -> Vec<Entry> {
    let prefix = paths::as_prefix(folder);
    let mut files = Vec::new();
    let mut folders = BTreeMap::<&str, Vec<&Page>>::new();
    for page in pages {
        match page
            .file
            .name
            .strip_prefix(&prefix)
            .map(|rest| rest.find('/'))
        {
            Some(Some(end)) => folders
                .entry(&page.file.name[..prefix.len() + end])
                .or_default()
                .push(page),
            Some(None) => files.push(*page),
            None => {}
        }
    }
    let mut ranked = Vec::new();
    for (name, mut inside) in folders {
        let is_own =
            |page: &&Page| paths::parent(&page.file.name) == name && is_index(&page.file.name);
        let page = inside
            .iter()
            .position(is_own)
            .map(|index| inside.remove(index));
        // Without an index, a page beside the folder that has its name stands for it.
        let page = page.or_else(|| files.extract_if(.., |page| page.file.name == name).next());
        let Placed { rank, label, url } = place(&Item {
            name,
            page,
            is_folder: true,
        });
        let entry = Entry {
            page: page.map(|page| page.file.path.clone()),
            label: label.or_else(|| page.is_none().then(|| title_from_name(name))),
            url,
            children: entries(&inside, name, is_index, place),
        };
        ranked.push((rank, name, entry));
    }
    for page in files {
        let name = page.file.name.as_str();
        let Placed { rank, label, .. } = place(&Item {
            name,
            page: Some(page),
            is_folder: false,
        });
        ranked.push((
            rank,
            name,
            Entry {
                label,
                ..Entry::of(page)
            },
        ));
    }
    ranked.sort_by(|(a, a_name, _), (b, b_name, _)| (a, a_name).cmp(&(b, b_name)));
    ranked.into_iter().map(|(.., entry)| entry).collect()
}

pub fn is_index(name: &str) -> bool {
    paths::indexed(name).is_some()
}

/// By `order` or `weight`, and then by name.
pub fn by_order(item: &Item<'_>) -> Placed<i64> {
    Placed {
        rank: position(item.page, &["order", "weight", "sidebar_position"]),
        label: None,
        url: None,
    }
}
