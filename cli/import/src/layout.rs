//! Which files are editions of one article, from their paths alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use diptych_article::Locale;

use crate::folder::{Listing, is_markdown};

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
/// The languages that sites are often translated into, and whose codes are no common words or file types.
const LANGUAGES: [&str; 30] = [
    "ar", "bg", "bn", "cn", "da", "de", "el", "en", "es", "fa", "fi", "fr", "he", "hi", "hu", "ja",
    "jp", "ko", "nl", "pl", "pt", "ro", "ru", "sv", "th", "tr", "tw", "uk", "vi", "zh",
];

/// Where Docusaurus keeps the translations of each of its source folders, below `i18n/<locale>/`.
const DOCUSAURUS: [(&str, &str); 3] = [
    ("docusaurus-plugin-content-blog/", "blog/"),
    ("docusaurus-plugin-content-docs/current/", "docs/"),
    ("docusaurus-plugin-content-pages/", "src/pages/"),
];
const REPOSITORY_FILES: [&str; 6] = [
    "readme",
    "changelog",
    "contributing",
    "license",
    "code_of_conduct",
    "security",
];

#[derive(Debug, PartialEq)]
pub struct File {
    pub path: String,
    /// `None` for a file with no mark, which is the side that its counterpart is not.
    pub locale: Option<String>,
}

/// Keyed by the lower-case path without its locale, extension or `index`.
pub type Groups = BTreeMap<String, Vec<File>>;

/// `zh`, `zh-CN`, `zh_Hans` and `cn` are all simplified Chinese. `zh-TW` is not.
pub fn locale_named<'a>(locales: &'a [Locale], mark: &str) -> Option<&'a Locale> {
    let mark = mark.to_lowercase().replace('_', "-");
    let exact = locales
        .iter()
        .find(|locale| locale.code == mark || locale.tag.eq_ignore_ascii_case(&mark));
    let (language, region) = if mark == "cn" {
        ("zh", "")
    } else {
        mark.split_once('-').unwrap_or((&mark, ""))
    };
    let is_variant = looks_like_locale(&mark) && !["tw", "hk", "mo", "hant"].contains(&region);
    exact.or_else(|| {
        locales
            .iter()
            .find(|locale| is_variant && locale.language() == language)
    })
}

/// Whether this can hardly be anything but a language.
pub fn is_language(mark: &str) -> bool {
    looks_like_locale(mark) && LANGUAGES.contains(&&*mark[..2].to_lowercase())
}

/// In a folder that has `content`, only that counts.
pub fn markdown_files(listing: &Listing) -> Vec<String> {
    let has_content = listing.has_folder("content");
    let is_wanted = |path: &&String| {
        let top = path.split('/').next().unwrap_or_default();
        is_markdown(path)
            && !path.contains(".vitepress/")
            && if has_content {
                top == "content"
            } else {
                !NOT_CONTENT.contains(&top)
            }
    };
    listing.files.iter().filter(is_wanted).cloned().collect()
}

/// The key of each file. Slugs have been made from these since the first release.
pub fn keys(listing: &Listing, locales: &[Locale]) -> HashMap<String, String> {
    let (groups, _) = group(markdown_files(listing), locales);
    groups
        .into_iter()
        .flat_map(|(key, files)| files.into_iter().map(move |file| (file.path, key.clone())))
        .collect()
}

pub fn looks_like_locale(mark: &str) -> bool {
    let mut parts = mark.split(['-', '_']);
    let is_code = |part: &str| part.len() == 2 && part.chars().all(|c| c.is_ascii_alphabetic());
    parts.next().is_some_and(is_code)
        && parts.all(|part| is_code(part) || ["hans", "hant"].contains(&&*part.to_lowercase()))
}

/// The groups, and the files that are in a language that the site does not have.
pub fn group(paths: Vec<String>, locales: &[Locale]) -> (Groups, Vec<String>) {
    let code = |mark: &str| locale_named(locales, mark).map(|locale| locale.code.clone());
    let folders = |path: &str| -> Vec<(String, String)> {
        let ends = path.match_indices('/').map(|(end, _)| &path[..end]);
        ends.map(|folder| folder.split_at(folder.rfind('/').map_or(0, |at| at + 1)))
            .map(|(a, b)| (a.into(), b.into()))
            .collect()
    };
    let present: BTreeSet<_> = paths
        .iter()
        .flat_map(|path| folders(path))
        .filter_map(|(parent, name)| Some((parent, code(&name)?)))
        .collect();
    let has_every_locale = |parent: &str| {
        locales
            .iter()
            .all(|locale| present.contains(&(parent.into(), locale.code.clone())))
    };

    let has_any_locale = |parent: &str| present.iter().any(|(own, _)| own == parent);

    let mut groups = Groups::new();
    let mut foreign = Vec::new();
    for path in paths {
        let lower = path.to_lowercase();
        let stem = lower.rsplit_once('.').map_or(&*lower, |(stem, _)| stem);
        let is_locale_folder = |(parent, name): &(String, String)| {
            code(name).is_some()
                || parent.ends_with("i18n/")
                || looks_like_locale(name)
                    && (has_every_locale(parent) || is_language(name) && has_any_locale(parent))
        };
        let (key, locale) = if let Some((key, locale)) = stem
            .rsplit_once('.')
            .and_then(|(key, mark)| Some((key, code(mark)?)))
        {
            (key.to_owned(), Some(locale))
        } else if let Some((parent, name)) = folders(&path).into_iter().find(is_locale_folder) {
            let rest = stem
                .splitn(parent.matches('/').count() + 2, '/')
                .last()
                .unwrap_or_default();
            let parent = parent.to_lowercase();
            let key = match parent.strip_suffix("i18n/") {
                Some(site) => DOCUSAURUS
                    .iter()
                    .find_map(|(from, to)| Some(format!("{site}{to}{}", rest.strip_prefix(from)?))),
                None => Some(format!("{parent}{rest}")),
            };
            let Some((key, locale)) = key.zip(code(&name)) else {
                foreign.push(path);
                continue;
            };
            (key, Some(locale))
        } else {
            (stem.to_owned(), None)
        };
        groups
            .entry(page_key(&key).into())
            .or_default()
            .push(File { path, locale });
    }
    // `x.ja.md` beside `x.md` is a translation, but `node.js.md` alone is not.
    let is_translation = |key: &String| {
        key.rsplit_once('.')
            .is_some_and(|(of, mark)| looks_like_locale(mark) && groups.contains_key(page_key(of)))
    };
    let translations: Vec<_> = groups
        .iter()
        .filter(|(key, files)| is_translation(key) && files[0].locale.is_none())
        .map(|(key, _)| key.clone())
        .collect();
    foreign.extend(
        translations
            .iter()
            .filter_map(|key| groups.remove(key))
            .flatten()
            .map(|file| file.path),
    );
    groups.retain(|key, files| {
        !REPOSITORY_FILES.contains(&key.as_str()) || files.iter().any(|file| file.locale.is_some())
    });
    (groups, foreign)
}

pub fn page_key(key: &str) -> &str {
    let key = key.strip_prefix("content/").unwrap_or(key);
    match key.rsplit_once('/').unwrap_or(("", key)) {
        (folder, "index" | "_index") => folder,
        _ => key,
    }
}

/// A name without the `2020-12-7-` that it may begin with, and that date.
pub fn split_date(name: &str) -> (&str, Option<&str>) {
    let mut parts = name.splitn(4, ['-', '_']);
    let mut number = |digits: std::ops::RangeInclusive<usize>| {
        parts.next().is_some_and(|part| {
            digits.contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
        })
    };
    match (
        number(4..=4) && number(1..=2) && number(1..=2),
        parts.next(),
    ) {
        (true, Some(rest)) => (rest, name.get(..name.len() - rest.len() - 1)),
        (true, None) => (name, Some(name)),
        _ => (name, None),
    }
}

/// Lower case, with one hyphen for each run of other characters. It may be empty, or too long.
pub fn slugify(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

pub fn slug_of(key: &str) -> String {
    if key.is_empty() {
        "index".into()
    } else {
        slugify(
            &key.split('/')
                .map(|name| split_date(name).0)
                .collect::<Vec<_>>()
                .join("/"),
        )
    }
}

#[cfg(test)]
mod tests {
    use diptych_article::Site;

    use super::*;

    /// Each group as `slug=locale+locale`, with `?` for a file that has no mark.
    fn grouped(paths: &str) -> (String, Vec<String>) {
        let (groups, foreign) = group(
            paths.split(' ').map(Into::into).collect(),
            &Site::default().locales,
        );
        let locales = |files: &[File]| {
            files
                .iter()
                .map(|file| file.locale.as_deref().unwrap_or("?"))
                .collect::<Vec<_>>()
                .join("+")
        };
        (
            groups
                .iter()
                .map(|(key, files)| format!("{}={}", slug_of(key), locales(files)))
                .collect::<Vec<_>>()
                .join(" "),
            foreign,
        )
    }

    #[test]
    fn the_three_layouts_pair() {
        let hugo = "content/en/docs/a/index.md content/ZH-cn/docs/a.MD content/ja/docs/a.md content/en/go/_index.md";
        assert_eq!(
            grouped(hugo),
            (
                "docs-a=en+zh go=en".into(),
                vec!["content/ja/docs/a.md".into()]
            )
        );
        let suffixes =
            "getBox.en-US.md getBox.zh_CN.md x.md x.zh.md x.zh-TW.md node.js.md README.md";
        assert_eq!(
            grouped(suffixes),
            (
                "getbox=en+zh node-js=? x=?+zh".into(),
                vec!["x.zh-TW.md".into()]
            )
        );
        let docusaurus = "blog/2020-12-7-v1.4.md i18n/zh/docusaurus-plugin-content-blog/2020-12-7-v1.4.md i18n/fr/x/y.md";
        assert_eq!(
            grouped(docusaurus),
            ("blog-v1-4=?+zh".into(), vec!["i18n/fr/x/y.md".into()])
        );
    }
}
