//! [VitePress](https://vitepress.dev/guide/what-is-vitepress).

use std::collections::HashMap;

use diptych_article::path;
use regex::{Regex, regex};
use serde_json::Value;

use super::{
    Entry, File, Found, Generator, GeneratorName, Module, OldSite, Stated, Survey, find_settings,
    folders, split_language,
};
use crate::{
    folder::Listing,
    globs::Globs,
    page::Page,
    paths,
    settings::Data,
    syntax::{Anchors, Dialect, Feature},
};

pub(super) const MODULE: Module = Module {
    name: GeneratorName::VitePress,
    recognise,
    open,
};

struct VitePress {
    site: OldSite,
    settings: Value,
    source: String,
    excluded: Globs,
    /// Each pattern for a file's path, and what it is served as.
    rewrites: Vec<(Regex, String)>,
    /// Those that have a prefix.
    languages: Vec<String>,
}

fn recognise(listing: &Listing) -> Option<Found> {
    find_settings(
        listing,
        regex!(r"(?:^|/)\.vitepress/config(?:/index)?\.[cm]?[jt]s$"),
        |_| true,
    )
}

fn rewrite(from: &str, to: &str) -> anyhow::Result<(Regex, String)> {
    let pattern = regex!(r":(\w+)(\*|\+|\(\.[*+]\))?|[^:]+").replace_all(
        from,
        |part: &regex::Captures<'_>| match part.get(1) {
            Some(name) => format!(
                "(?<{}>{})",
                name.as_str(),
                if part.get(2).is_some() { ".*" } else { "[^/]+" }
            ),
            None => regex::escape(&part[0]),
        },
    );
    let replacement = regex!(r":(\w+)[*+]?").replace_all(to, "$${$1}");
    Ok((Regex::new(&format!("^{pattern}$"))?, replacement.into()))
}

fn open(survey: &Survey<'_>, found: Found) -> anyhow::Result<Box<dyn Generator>> {
    let settings = survey.settings(&found)?;
    let source = paths::join(&found.root, settings.text("srcDir").unwrap_or_default());
    let stated = Stated {
        title: settings.text("title"),
        url: settings.text("sitemap.hostname"),
        base: settings.text("base"),
        default_language: settings.text("locales.root.lang").or(settings.text("lang")),
        ..Stated::default()
    };
    let mut site = OldSite {
        tags: super::tags(settings.at("locales"), &["lang"]),
        shows_future: true,
        titles_by_name: true,
        ..survey.site("VitePress", found, stated)
    };
    let mut languages: Vec<_> = settings
        .at("locales")
        .entries()
        .map(|(key, _)| key.clone())
        .filter(|key| key != "root")
        .collect();
    languages.extend(survey.language_folders(&source));
    let mut rewrites = Vec::new();
    for (from, to) in settings.at("rewrites").entries() {
        rewrites.extend(to.as_str().map(|to| rewrite(from, to)).transpose()?);
    }
    if settings.get("rewrites").is_some() && rewrites.is_empty() {
        site.assumed.push("`rewrites` is computed, and is taken to move the default language's folder to the root.".into());
        let folder = site.default_language.split('-').next().unwrap_or_default();
        rewrites.push(rewrite(&format!("{folder}/:rest*"), ":rest*")?);
    }
    Ok(Box::new(VitePress {
        excluded: site.globs(&settings, "srcExclude")?,
        site,
        settings,
        source,
        rewrites,
        languages,
    }))
}

impl VitePress {
    fn prefix<'a>(&self, language: &'a str) -> &'a str {
        if self.languages.iter().any(|own| own == language) {
            language
        } else {
            self.site.prefix(language)
        }
    }

    fn entries(&self, items: &Value, base: &str, pages: &HashMap<String, &Page>) -> Vec<Entry> {
        let entry = |item: &Value| {
            let base = item.text("base").unwrap_or(base);
            let link = item
                .text("link")
                .and_then(|link| link.split('#').next())
                .filter(|link| !link.is_empty() && !link.contains("://"));
            let address = link.map(|link| {
                // A base may end in the middle of a name.
                let path = format!("{base}{}", path::decode_lossily(link));
                paths::url(&[path.trim_end_matches(".md")])
            });
            let page = address.and_then(|address| pages.get(&served_as(&address)));
            Entry {
                page: page.map(|page| page.file.path.clone()),
                label: item
                    .text("text")
                    .map(|text| regex!("<[^<>]*>").replace_all(text, "").trim().into()),
                url: None,
                children: self.entries(item.at("items"), base, pages),
            }
        };
        let entries = items.items().iter().map(entry);
        entries
            .flat_map(|entry| {
                if entry.label.is_none() && entry.page.is_none() {
                    entry.children
                } else {
                    vec![entry]
                }
            })
            .collect()
    }
}

/// The spelling in which links and files are compared.
fn served_as(address: &str) -> String {
    path::normalise(address).trim_end_matches("/index").into()
}

impl Generator for VitePress {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        // A name in brackets is a template for pages that code lists.
        let is_page = |rest: &str| {
            !self.excluded.exclude(rest)
                && !regex!(r"^(?:\.vitepress|public|dist)/|\[\w+\]").is_match(rest)
        };
        let file = |(path, rest): (&str, &str)| {
            let rewritten = self
                .rewrites
                .iter()
                .find(|(from, _)| from.is_match(rest))
                .map(|(from, to)| from.replace(rest, to));
            let served = rewritten.as_deref().unwrap_or(rest);
            let (language, name) = split_language(&self.languages, served)
                .unwrap_or((&self.site.default_language, served));
            File::new(path, language, name)
        };
        listing
            .markdown_below(&self.source)
            .filter(|(_, rest)| is_page(rest))
            .map(file)
            .collect()
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        let name = &page.file.name;
        let start = [&*self.site.base, self.prefix(language)].join("/");
        let extension = if self.settings.switch("cleanUrls") == Some(true) {
            ""
        } else {
            ".html"
        };
        (page.file.language == language).then(|| match paths::name(name) {
            "index" => paths::folder_url(&[&start, paths::parent(name)]),
            _ => paths::url(&[&start, name]) + extension,
        })
    }

    fn is_post(&self, page: &Page) -> bool {
        page.date.is_some() && super::hugo::looks_like_post(page)
    }

    fn navigation(&self, pages: &[&Page], language: &str) -> Vec<Entry> {
        let prefix = self.prefix(language);
        let own = self
            .settings
            .at("locales")
            .key(if prefix.is_empty() { "root" } else { prefix })
            .at("themeConfig.sidebar");
        let sidebar = if own.is_null() {
            self.settings.at("themeConfig.sidebar")
        } else {
            own
        };
        let by_address = pages
            .iter()
            .map(|page| (served_as(&paths::url(&[prefix, &page.file.name])), *page))
            .collect();
        let mut sidebars: Vec<_> = sidebar
            .entries()
            .map(|(path, sidebar)| (path.as_str(), sidebar))
            .collect();
        // Settings have the sidebar for all other paths last, but it is the main one.
        sidebars.sort_by_key(|(path, _)| paths::join("", path) != prefix);
        if sidebar.is_array() {
            sidebars.push(("/", sidebar));
        }
        let entries = sidebars
            .into_iter()
            .flat_map(|(_, sidebar)| match sidebar.at("items") {
                Value::Null => self.entries(sidebar, "", &by_address),
                items => self.entries(items, sidebar.text("base").unwrap_or_default(), &by_address),
            });
        let entries: Vec<_> = entries.collect();
        let has_any = |settings: &Value| {
            settings
                .at("themeConfig.sidebar")
                .items()
                .iter()
                .any(|sidebar| !sidebar.is_null())
        };
        if has_any(&self.settings)
            || self
                .settings
                .at("locales")
                .entries()
                .any(|(_, locale)| has_any(locale))
        {
            entries
        } else {
            folders::entries(pages, "", &folders::is_index, &folders::by_order)
        }
    }

    fn asset_folders(&self, _page: &Page) -> Vec<String> {
        vec![
            paths::inside(&self.source, "public"),
            self.source.clone(),
            self.site.root.clone(),
        ]
    }

    fn dialect(&self, _page: &Page) -> Dialect {
        let features = [
            Feature::Containers,
            Feature::Components,
            Feature::Vue,
            Feature::Attributes,
            Feature::Emoji,
        ];
        let mark = |key: &str| {
            self.settings
                .at("markdown.attrs")
                .text(key)
                .filter(|mark| !mark.is_empty())
                .map(str::to_owned)
        };
        let mut dialect = Dialect::new(&features, Anchors::VitePress);
        dialect.attribute_marks = mark("leftDelimiter").zip(mark("rightDelimiter"));
        dialect
    }
}
