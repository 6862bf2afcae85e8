//! [Hugo](https://gohugo.io/documentation/).

mod cascade;
mod config;
mod urls;

use std::{cmp::Reverse, collections::BTreeSet};

use regex::{Regex, regex};
use serde_json::Value;

use self::config::{Mount, mounts, read_settings};
use super::{
    Entry, File, Found, Generator, GeneratorName, Module, OldSite, Stated, Survey, find_settings,
    folders::{self, Item, Placed},
};
use crate::{
    folder::{Listing, is_markdown},
    layout,
    page::Page,
    paths,
    settings::Data,
    syntax::{Anchors, Dialect, Feature},
    visibility::Visibility,
};

pub(super) const MODULE: Module = Module {
    name: GeneratorName::Hugo,
    recognise,
    open,
};

struct Hugo {
    site: OldSite,
    settings: Value,
    /// The most particular first.
    mounts: Vec<Mount>,
    /// In lower case.
    languages: Vec<String>,
    ignored: Vec<Regex>,
    /// The imported folder, since those patterns are held against absolute paths.
    absolute: String,
}

fn recognise(listing: &Listing) -> Option<Found> {
    let own = regex!(r"(?:^|/)(?:config/_default/(?:hugo|config)|hugo)\.(?:toml|ya?ml|json)$");
    let common = regex!(r"(?:^|/)config\.(?:toml|ya?ml|json)$");
    let has_content = |root: &str| listing.has_folder(&paths::inside(root, "content"));
    let is_site = |root: &str| !root.starts_with("themes/");
    let by_settings = find_settings(listing, own, is_site)
        .or_else(|| find_settings(listing, common, has_content));
    match by_settings {
        Some(found) if found.root.is_empty() || !has_content("") => Some(found),
        _ => has_content("").then(Found::default),
    }
}

fn open(survey: &Survey<'_>, found: Found) -> anyhow::Result<Box<dyn Generator>> {
    let settings = read_settings(survey, &found.root)?;
    let stated = Stated {
        title: settings.text("title"),
        url: settings.text("baseURL"),
        default_language: settings
            .text("defaultContentLanguage")
            .or(settings.at("languages").is_object().then_some("en")),
        time_zone: settings.text("timeZone"),
        ..Stated::default()
    };
    let mut site = OldSite {
        variables: settings.at("params").clone(),
        tags: super::tags(settings.at("languages"), &["locale", "languageCode"]),
        has_default_in_folder: settings.switch("defaultContentLanguageInSubdir") == Some(true),
        shows_future: settings.switch("buildFuture") == Some(true),
        titles_by_name: found.settings_file.is_some(),
        ..survey.site("Hugo", found, stated)
    };
    site.default_language.make_ascii_lowercase();
    Ok(Box::new(Hugo {
        mounts: mounts(survey, &settings, &site)?,
        absolute: survey.folder.root.to_string_lossy().into(),
        languages: settings
            .at("languages")
            .entries()
            .map(|(language, _)| language.to_lowercase())
            .collect(),
        ignored: settings
            .texts("ignoreFiles")
            .into_iter()
            .map(Regex::new)
            .collect::<Result<_, _>>()?,
        site,
        settings,
    }))
}

fn is_section(page: &Page) -> bool {
    paths::name(&page.file.name) == "_index" || page.file.name == "index"
}

fn kind(page: &Page) -> &'static str {
    match is_section(page) {
        true if logical_path(page).is_empty() => "home",
        true => "section",
        false => "page",
    }
}

/// Its path among the pages, in which a bundle is its folder.
fn logical_path(page: &Page) -> &str {
    let name = &page.file.name;
    if ["index", "_index"].contains(&paths::name(name)) {
        paths::parent(name)
    } else {
        name
    }
}

/// Hugo leaves that to themes. Posts have dates and no weights, or are in a folder that is named for them.
pub(super) fn looks_like_post(page: &Page) -> bool {
    let folders = paths::parent(logical_path(page)).to_lowercase();
    let is_in_blog = regex!(r"(?:^|/)(?:blogs?|_?posts?|news|articles?)(?:/|$)").is_match(&folders);
    let is_dated = page.date_text().is_some()
        && page.matter.text("weight").is_none()
        && !regex!("^(?:docs?|documentation)(?:/|$)").is_match(&folders);
    (is_in_blog || is_dated) && !is_section(page) && !page.file.name.is_empty()
}

impl Hugo {
    /// A language's own setting, or else the site's.
    fn setting(&self, language: &str, key: &str) -> &Value {
        let own = self.settings.at("languages").key(language).at(key);
        if own.is_null() {
            self.settings.at(key)
        } else {
            own
        }
    }

    /// The settings may take each date from keys of the site's own.
    fn rename_dates(&self, page: &mut Page) {
        for date in ["date", "publishdate", "expirydate"] {
            let keys = self.settings.at("frontmatter").texts(date);
            let typed = keys
                .iter()
                .find_map(|key| page.matter.text(&key.to_lowercase()));
            if let Some(typed) = typed.map(str::to_owned) {
                page.matter.inherit(date, &typed);
            }
        }
    }

    fn file(&self, path: &str, rest: &str, mount: &Mount) -> File {
        let stem = paths::without_extension(rest);
        let is_language = |mark: &str| match self.languages.is_empty() {
            true => layout::is_language(mark),
            false => self.languages.contains(&mark.to_lowercase()),
        };
        let (stem, language) = stem
            .rsplit_once('.')
            .filter(|(_, mark)| is_language(mark))
            .unwrap_or((stem, &mount.language));
        let mut names: Vec<_> = stem.split('/').collect();
        let folders = names.len() - 1;
        let marked = names[..folders]
            .iter()
            .position(|name| language.is_empty() && layout::is_language(name));
        let language = marked.map_or(language, |place| names.remove(place));
        File {
            path: path.into(),
            language: language.to_lowercase(),
            name: paths::inside(&mount.target, &names.join("/")),
        }
    }
}

impl Generator for Hugo {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        let mut seen = BTreeSet::new();
        let mut files = Vec::new();
        for mount in &self.mounts {
            let is_content = |path: &str| {
                is_markdown(path)
                    || regex!(r"(?i)\.(?:html?|adoc|asciidoc|org|rst|pandoc)$").is_match(path)
            };
            let is_ignored = |path: &str| {
                let absolute = format!("{}/{path}", self.absolute);
                // Text editors leave such files behind.
                paths::name(path).starts_with('#')
                    || self
                        .ignored
                        .iter()
                        .any(|pattern| pattern.is_match(&absolute))
            };
            let found = listing
                .below(&mount.folder)
                .filter(|(_, rest)| mount.included.include(rest) && !mount.excluded.exclude(rest))
                .filter(|(path, _)| is_content(path) && seen.insert(*path) && !is_ignored(path));
            files.extend(found.map(|(path, rest)| self.file(path, rest, mount)));
        }
        // All else in a leaf bundle is a resource of its page.
        let bundles: BTreeSet<_> = files
            .iter()
            .filter_map(|file| file.name.strip_suffix("/index"))
            .map(str::to_owned)
            .collect();
        files.retain(|file| {
            let mut folders = file
                .name
                .match_indices('/')
                .map(|(end, _)| file.name.split_at(end));
            !folders.any(|(folder, rest)| rest != "/index" && bundles.contains(folder))
        });
        files
    }

    fn key(&self, page: &Page) -> String {
        match page.matter.text("translationkey") {
            Some(key) => format!("translation key {key}"),
            None => logical_path(page).to_lowercase(),
        }
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        (page.file.language == language).then(|| self.page_url(page))
    }

    fn redirects(&self, page: &Page) -> Vec<String> {
        self.aliases(page)
    }

    fn settle(&self, pages: &mut [Page], unreadable: &[&File]) {
        for section in unreadable
            .iter()
            .filter(|file| paths::name(&file.name) == "_index")
        {
            let folder = paths::as_prefix(paths::parent(&section.name));
            for page in pages
                .iter_mut()
                .filter(|page| page.file.name.starts_with(&folder))
            {
                page.visibility = Visibility::Unsure(format!(
                    "is below {}, which cannot be read and may hide it",
                    section.path
                ));
            }
        }
        cascade::apply(pages, |language| self.setting(language, "cascade"));
        pages.iter_mut().for_each(|page| self.rename_dates(page));
        self.name_sections(pages);
    }

    fn visibility(&self, page: &Page) -> Visibility {
        let matter = &page.matter;
        let build = |key: &str| {
            matter
                .text(&format!("build.{key}"))
                .or(matter.text(&format!("_build.{key}")))
                .map(str::to_lowercase)
        };
        let language = &page.file.language;
        let is_disabled = self
            .settings
            .at("languages")
            .key(language)
            .switch("disabled")
            == Some(true)
            || self
                .settings
                .texts("disableLanguages")
                .iter()
                .any(|disabled| disabled.eq_ignore_ascii_case(language));
        let disabled_kinds = self.setting(language, "disableKinds").items();
        if is_disabled {
            Visibility::hidden("is in a language that the settings disable")
        } else if disabled_kinds.iter().any(|disabled| disabled == kind(page)) {
            Visibility::hidden("is of a kind that the settings disable")
        } else if matches!(build("render").as_deref(), Some("never" | "link" | "false")) {
            Visibility::hidden("is never rendered, by its `build` options")
        } else if matches!(build("list").as_deref(), Some("never" | "false")) {
            Visibility::Unlisted
        } else {
            Visibility::Public
        }
    }

    fn is_post(&self, page: &Page) -> bool {
        let section = logical_path(page)
            .split_once('/')
            .map(|(section, _)| section);
        let is_main =
            |key: &str| section.is_some_and(|section| self.settings.texts(key).contains(&section));
        looks_like_post(page)
            || !is_section(page) && (is_main("mainSections") || is_main("params.mainSections"))
    }

    fn navigation(&self, pages: &[&Page], language: &str) -> Vec<Entry> {
        let place = |item: &Item<'_>| {
            let weight =
                Some(folders::position(item.page, &["weight"])).filter(|weight| *weight != 0);
            let label = item.page.and_then(|page| page.matter.text("linktitle"));
            let title = label
                .or(item.page.map(|page| page.title.as_str()))
                .unwrap_or(paths::name(item.name));
            Placed {
                rank: (
                    weight.unwrap_or(i64::MAX),
                    Reverse(item.page.and_then(|page| page.date)),
                    title.to_lowercase(),
                ),
                label: label.map(Into::into),
                url: (!item.name.contains('/')).then(|| self.section_url(item.name, language)),
            }
        };
        let mut entries = folders::entries(
            pages,
            "",
            &|name| ["index", "_index"].contains(&paths::name(name)),
            &place,
        );
        entries.iter_mut().for_each(dissolve_folders);
        entries
    }

    fn asset_folders(&self, page: &Page) -> Vec<String> {
        let mut folders = self
            .setting(&page.file.language, "staticDir")
            .items()
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>();
        folders.extend([
            "static",
            self.settings.text("assetDir").unwrap_or("assets"),
            "",
        ]);
        let own = folders
            .into_iter()
            .map(|folder| paths::inside(&self.site.root, folder));
        own.chain(self.mounts.iter().map(|mount| mount.folder.clone()))
            .collect()
    }

    fn dialect(&self, _page: &Page) -> Dialect {
        // Hugo has no containers, but its authors often bring them from elsewhere.
        Dialect::new(
            &[
                Feature::Shortcodes,
                Feature::ShortcodesInCode,
                Feature::Containers,
                Feature::Attributes,
            ],
            Anchors::GitHub,
        )
        .with(
            Feature::Breaks,
            self.settings.switch("markup.goldmark.renderer.hardWraps") == Some(true),
        )
        .with(
            Feature::DefinitionLists,
            self.settings
                .switch("markup.goldmark.extensions.definitionList")
                != Some(false),
        )
        .with(
            Feature::Emoji,
            self.settings.switch("enableEmoji") == Some(true),
        )
        .with(
            Feature::BracketedTex,
            self.settings
                .switch("markup.goldmark.extensions.passthrough.enable")
                == Some(true),
        )
    }
}

/// Below the top, a folder is a section only if it has an `_index`.
fn dissolve_folders(section: &mut Entry) {
    for mut child in std::mem::take(&mut section.children) {
        dissolve_folders(&mut child);
        match child.page {
            Some(_) => section.children.push(child),
            None => section.children.append(&mut child.children),
        }
    }
}
