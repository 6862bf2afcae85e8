//! [Docusaurus](https://docusaurus.io/docs), with its plugins for docs, blogs and pages.

mod plugins;
mod sidebar;

use std::collections::{BTreeMap, HashSet};

use regex::regex;
use serde_json::Value;

use self::plugins::{Content, Plugin};
use super::{
    Entry, File, Found, Generator, GeneratorName, Module, OldSite, Stated, Survey, find_settings,
    has_underscore,
};
use crate::{
    folder::Listing,
    page::Page,
    paths,
    settings::{self, Data},
    syntax::{Anchors, Dialect, Feature},
    visibility::Visibility,
};

pub(super) const MODULE: Module = Module {
    name: GeneratorName::Docusaurus,
    recognise,
    open,
};

struct Docusaurus {
    site: OldSite,
    settings: Value,
    plugins: Vec<Plugin>,
}

fn recognise(listing: &Listing) -> Option<Found> {
    let has_translations = || {
        listing
            .below("i18n")
            .any(|(_, rest)| rest.contains("/docusaurus-plugin-content-"))
    };
    find_settings(
        listing,
        regex!(r"(?:^|/)docusaurus\.config\.[cm]?[jt]s$"),
        |_| true,
    )
    .or_else(|| has_translations().then(Found::default))
}

fn open(survey: &Survey<'_>, found: Found) -> anyhow::Result<Box<dyn Generator>> {
    let settings = survey.settings(&found)?;
    let stated = Stated {
        title: settings.text("title"),
        url: settings.text("url"),
        base: settings.text("baseUrl"),
        default_language: settings.text("i18n.defaultLocale"),
        ..Stated::default()
    };
    let mut site = OldSite {
        shows_future: true,
        titles_by_name: true,
        ..survey.site("Docusaurus", found, stated)
    };
    let plugins = plugins::read(survey, &settings, &mut site)?;
    for blog in plugins
        .iter()
        .filter(|plugin| plugin.content == Content::Blog)
    {
        let authors = settings::read_any(
            survey.folder,
            &format!("{}/authors", blog.folder),
            &["yml", "yaml", "json"],
        )?;
        settings::merge(&mut site.authors, authors);
    }
    for (_, options) in plugins::named(&settings, "client-redirects") {
        for redirect in options.at("redirects").items() {
            let to = paths::url(&[&site.base, redirect.text("to").unwrap_or_default()]);
            let from = redirect
                .texts("from")
                .into_iter()
                .map(|from| (paths::url(&[&site.base, from]), to.clone()));
            site.redirects.extend(from.collect::<Vec<_>>());
        }
    }
    Ok(Box::new(Docusaurus {
        site,
        settings,
        plugins,
    }))
}

/// A name without the `01-` that orders it, and that number. A date or a version is no such prefix.
fn split_number(name: &str) -> (&str, Option<i64>) {
    match regex!(r"^(\d+)\s*[-_.]+\s*([^-_.\s].*)$").captures(name) {
        Some(parts) if !regex!(r"^\d+[-_.]\d+").is_match(name) => {
            (&name[name.len() - parts[2].len()..], parts[1].parse().ok())
        }
        _ => (name, None),
    }
}

fn is_category_index(name: &str) -> bool {
    paths::indexed(name).is_some()
        || paths::name(name).eq_ignore_ascii_case(paths::name(paths::parent(name)))
}

impl Docusaurus {
    /// The plugin that has the page, and the page's name there.
    fn plugin<'a>(&self, page: &'a Page) -> Option<(&Plugin, &'a str)> {
        let found = self.plugins.iter().filter_map(|plugin| {
            Some((
                plugin,
                page.file
                    .name
                    .strip_prefix(&paths::as_prefix(&plugin.name))?,
            ))
        });
        found.min_by_key(|(_, name)| name.len())
    }
}

impl Plugin {
    /// What sidebars call a doc.
    fn id(&self, page: &Page, name: &str) -> String {
        let has_numbers = page.matter.switch("parse_number_prefixes") != Some(false)
            && self.options.switch("numberPrefixParser") != Some(false);
        let mut names: Vec<_> = name
            .split('/')
            .map(|name| {
                if has_numbers {
                    split_number(name).0
                } else {
                    name
                }
            })
            .collect();
        if let Some((last, id)) = names.last_mut().zip(page.matter.text("id")) {
            *last = id;
        }
        names.join("/")
    }

    /// The page's path below the plugin's route. That of a folder ends in a slash.
    fn slug(&self, page: &Page, name: &str) -> String {
        let id = self.id(page, name);
        let dated =
            regex!(r"^(.*?)(\d{4})[-/](\d{1,2})[-/](\d{1,2})[-/]?(.*?)(?:/index)?$").captures(name);
        match (self.content, page.matter.text("slug"), dated) {
            (Content::Docs, Some(slug), _) if !slug.starts_with('/') => {
                format!("{}/{slug}", paths::parent(&id))
            }
            (_, Some(slug), _) => slug.into(),
            (Content::Docs, ..) if is_category_index(name) => format!("{}/", paths::parent(&id)),
            (Content::Docs, ..) => id,
            (Content::Blog, _, Some(parts)) => format!(
                "{}/{}/{}/{}{}",
                &parts[2], &parts[3], &parts[4], &parts[1], &parts[5]
            ),
            _ if paths::name(name) == "index" => format!("{}/", paths::parent(name)),
            _ => name.into(),
        }
    }
}

impl Docusaurus {
    fn address(&self, language: &str, plugin: &Plugin, slug: &str) -> String {
        let parts = [
            &*self.site.base,
            self.site.prefix(language),
            &plugin.route,
            slug,
        ];
        let is_home = paths::join(&plugin.route, slug.trim_start_matches('/')).is_empty();
        if is_home || self.settings.switch("trailingSlash") == Some(true) {
            paths::folder_url(&parts)
        } else {
            paths::url(&parts)
        }
    }
}

impl Generator for Docusaurus {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        let mut files = BTreeMap::new();
        for plugin in &self.plugins {
            let translations = plugin
                .translations
                .iter()
                .map(|(language, folder)| (language, folder));
            for (language, folder) in [(&self.site.default_language, &plugin.folder)]
                .into_iter()
                .chain(translations)
            {
                let is_page = |rest: &str| {
                    !has_underscore(rest)
                        && !plugin.excluded.exclude(rest)
                        && plugin.included.include(rest)
                };
                for (path, rest) in listing
                    .markdown_below(folder)
                    .filter(|(_, rest)| is_page(rest))
                {
                    // A translation into the default language takes the place of its source.
                    let file = File::new(path, language, &paths::inside(&plugin.name, rest));
                    files.insert((file.name.clone(), language), file);
                }
            }
        }
        files.into_values().collect()
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        let (plugin, name) = self.plugin(page)?;
        Some(self.address(language, plugin, &plugin.slug(page, name)))
    }

    fn settle(&self, pages: &mut [Page], unreadable: &[&File]) {
        // Docusaurus looks for the translations of its sources, and so never sees one whose source is gone.
        let files = pages
            .iter()
            .map(|page| &page.file)
            .chain(unreadable.iter().copied());
        let sources: HashSet<_> = files
            .filter(|file| file.language == self.site.default_language)
            .map(|file| file.name.clone())
            .collect();
        if sources.is_empty() || self.site.settings_file.is_none() {
            return;
        }
        for page in pages
            .iter_mut()
            .filter(|page| !sources.contains(&page.file.name))
        {
            page.visibility = Visibility::hidden(
                "has no source in the default language, so Docusaurus did not build it",
            );
        }
    }

    fn visibility(&self, page: &Page) -> Visibility {
        let languages = self.settings.texts("i18n.locales");
        if self
            .plugin(page)
            .is_some_and(|(plugin, _)| !plugin.is_built)
        {
            Visibility::hidden("is of a version that the settings leave out")
        } else if !languages.is_empty() && !languages.contains(&page.file.language.as_str()) {
            Visibility::hidden("is in a language that the settings do not list")
        } else {
            Visibility::Public
        }
    }

    fn is_post(&self, page: &Page) -> bool {
        self.plugin(page)
            .is_some_and(|(plugin, _)| plugin.content == Content::Blog)
    }

    fn navigation(&self, pages: &[&Page], language: &str) -> Vec<Entry> {
        let of_plugin = |plugin: &Plugin| {
            let is_own = |page: &&Page| {
                self.plugin(page)
                    .is_some_and(|(own, _)| own.name == plugin.name)
            };
            let pages: Vec<_> = pages.iter().copied().filter(is_own).collect();
            match plugin.content {
                Content::Docs => sidebar::entries(self, plugin, &pages, language),
                Content::Pages => pages.into_iter().map(Entry::of).collect(),
                Content::Blog => vec![Entry {
                    label: Some(plugin.label(language)),
                    url: Some(self.address(language, plugin, "")),
                    children: pages.into_iter().map(Entry::of).collect(),
                    ..Entry::default()
                }],
            }
        };
        self.plugins.iter().flat_map(of_plugin).collect()
    }

    fn asset_folders(&self, page: &Page) -> Vec<String> {
        let stated = self.settings.texts("staticDirectories");
        let mut folders: Vec<_> = stated
            .into_iter()
            .chain(["static", ""])
            .map(|folder| paths::inside(&self.site.root, folder))
            .collect();
        folders.extend(self.plugin(page).map(|(plugin, _)| plugin.folder.clone()));
        folders
    }

    fn dialect(&self, page: &Page) -> Dialect {
        let features = [
            Feature::Containers,
            Feature::Components,
            Feature::Mdx,
            Feature::Emoji,
        ];
        Dialect::new(&features, Anchors::GitHub).with(Feature::StrictMdx, page.is_mdx())
    }
}
