//! [Starlight](https://starlight.astro.build/), Astro's theme for docs.

use std::collections::HashMap;

use diptych_renderer::markdown::id_for;
use regex::regex;
use serde_json::Value;

use super::{
    Entry, File, Found, Generator, GeneratorName, Module, OldSite, Stated, Survey, find_settings,
    folders::{self, Item, Placed},
    split_language,
};
use crate::{
    folder::{Listing, is_markdown},
    globs::Globs,
    page::Page,
    paths,
    settings::{self, Data},
    syntax::{Anchors, Dialect, Feature},
};

pub(super) const MODULE: Module = Module {
    name: GeneratorName::Starlight,
    recognise,
    open,
};

struct Starlight {
    site: OldSite,
    astro: Value,
    settings: Value,
    docs: String,
    /// What the collection of docs is loaded from.
    loaded: Globs,
    /// Those that have a folder.
    languages: Vec<String>,
}

fn recognise(listing: &Listing) -> Option<Found> {
    let has_docs = |root: &str| listing.has_folder(&paths::inside(root, "src/content/docs"));
    find_settings(
        listing,
        regex!(r"(?:^|/)astro\.config\.[cm]?[jt]s$"),
        has_docs,
    )
    .or_else(|| has_docs("").then(Found::default))
}

/// The collections of content that are defined in the folder of sources.
fn collections(survey: &Survey<'_>, sources: &str) -> Value {
    let name = regex!(r"^content[./]config\.m?[jt]s$");
    let mut files = survey.listing.below(sources);
    let file = files.find(|(_, rest)| name.is_match(rest));
    file.map(|(path, _)| settings::named_export(survey.folder, path, "collections"))
        .unwrap_or_default()
}

fn open(survey: &Survey<'_>, found: Found) -> anyhow::Result<Box<dyn Generator>> {
    let astro = survey.settings(&found)?;
    // Of Astro's integrations, Starlight is the one that must have a title.
    let settings = astro
        .at("integrations")
        .items()
        .iter()
        .find(|options| options.get("title").is_some())
        .cloned()
        .unwrap_or_default();
    let docs = paths::join(
        &found.root,
        &format!("{}/content/docs", astro.text("srcDir").unwrap_or("src")),
    );
    let stated = Stated {
        title: settings.text("title"),
        url: astro.text("site"),
        base: astro.text("base"),
        default_language: settings.text("locales.root.lang").or(settings
            .text("defaultLocale")
            .filter(|locale| *locale != "root")),
        ..Stated::default()
    };
    let mut site = OldSite {
        tags: super::tags(settings.at("locales"), &["lang"]),
        shows_future: true,
        ..survey.site("Starlight", found, stated)
    };
    for (from, to) in astro.at("redirects").entries() {
        let to = to.as_str().or(to.text("destination")).unwrap_or_default();
        site.redirects
            .push((paths::url(&[&site.base, from]), to.into()));
    }
    let mut languages: Vec<_> = settings
        .at("locales")
        .entries()
        .map(|(key, _)| key.clone())
        .filter(|key| key != "root")
        .collect();
    languages.extend(survey.language_folders(&docs));
    let collections = collections(survey, paths::parent(paths::parent(&docs)));
    Ok(Box::new(Starlight {
        loaded: site.globs(collections.at("docs.loader"), "pattern")?,
        site,
        astro,
        settings,
        docs,
        languages,
    }))
}

impl Starlight {
    /// The page's path in its language, as sidebars name it.
    fn slug(&self, page: &Page) -> String {
        if let Some(stated) = page.matter.text("slug") {
            let stated = format!("{}/", paths::join("", stated));
            return paths::join(
                "",
                split_language(&self.languages, &stated).map_or(&stated, |(_, rest)| rest),
            );
        }
        let names: Vec<_> = page.file.name.split('/').map(id_for).collect();
        names
            .strip_suffix(&["index".to_owned()])
            .unwrap_or(&names)
            .join("/")
    }

    fn generated(&self, pages: &[&Page], folder: &str) -> Vec<Entry> {
        let shown: Vec<_> = pages
            .iter()
            .copied()
            .filter(|page| !page.matter.is_set("sidebar.hidden"))
            .collect();
        let place = |item: &Item<'_>| {
            // A folder ranks as the first of its pages.
            let is_in = |page: &&&Page| {
                page.file.name == item.name
                    || page.file.name.starts_with(&paths::as_prefix(item.name))
            };
            let order = |page: Option<&Page>| folders::position(page, &["sidebar.order"]);
            let rank = if item.is_folder {
                shown
                    .iter()
                    .filter(is_in)
                    .map(|page| order(Some(page)))
                    .min()
            } else {
                None
            };
            Placed {
                rank: (
                    rank.unwrap_or(order(item.page)),
                    !folders::is_index(item.name),
                ),
                label: item
                    .page
                    .and_then(|page| page.matter.text("sidebar.label"))
                    .map(Into::into),
                url: None,
            }
        };
        folders::entries(&shown, &paths::join("", folder), &folders::is_index, &place)
    }

    fn entries(
        &self,
        items: &Value,
        pages: &[&Page],
        by_slug: &HashMap<String, &Page>,
        tag: &str,
    ) -> Vec<Entry> {
        let entries = |item: &Value| {
            let label = item
                .at("translations")
                .key(tag)
                .as_str()
                .or(item.text("label"))
                .map(str::to_owned);
            let slug = item.as_str().or(item.text("slug")).or(item.text("link"));
            if let Some(slug) = slug {
                let page = by_slug.get(
                    paths::join("", slug)
                        .trim_end_matches("index")
                        .trim_end_matches('/'),
                );
                let label = label.or(page
                    .and_then(|page| page.matter.text("sidebar.label"))
                    .map(Into::into));
                return Vec::from_iter(page.map(|page| Entry {
                    label,
                    ..Entry::of(page)
                }));
            }
            let children = match item.text("autogenerate.directory") {
                Some(folder) => self.generated(pages, folder),
                None => self.entries(item.at("items"), pages, by_slug, tag),
            };
            if label.is_some() {
                vec![Entry {
                    label,
                    children,
                    ..Entry::default()
                }]
            } else {
                children
            }
        };
        items.items().iter().flat_map(entries).collect()
    }
}

impl Generator for Starlight {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        let is_page = |rest: &str| {
            (is_markdown(rest) || rest.ends_with(".mdoc"))
                && self.loaded.include(rest)
                && !regex!(r"(?:^|/)(?:_[^/]*|404\.\w+)$").is_match(rest)
        };
        let file = |(path, rest): (&str, &str)| {
            let (language, name) = split_language(&self.languages, rest)
                .unwrap_or((&self.site.default_language, rest));
            File::new(path, language, name)
        };
        listing
            .below(&self.docs)
            .filter(|(_, rest)| is_page(rest))
            .map(file)
            .collect()
    }

    fn key(&self, page: &Page) -> String {
        self.slug(page)
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        let prefix = self
            .languages
            .iter()
            .find(|own| own.eq_ignore_ascii_case(language))
            .map_or(String::new(), |own| own.to_lowercase());
        let slug = self.slug(page);
        let parts = [&*self.site.base, &prefix, &slug];
        let is_shown =
            page.file.language == language || page.file.language == self.site.default_language;
        is_shown.then(|| {
            match (
                self.astro.text("build.format"),
                self.astro.text("trailingSlash"),
            ) {
                _ if slug.is_empty() => paths::folder_url(&parts),
                (_, Some("never")) => paths::url(&parts),
                (Some("file"), _) => paths::url(&parts) + ".html",
                _ => paths::folder_url(&parts),
            }
        })
    }

    fn is_post(&self, page: &Page) -> bool {
        page.date.is_some() && page.file.name.starts_with("blog/")
    }

    fn navigation(&self, pages: &[&Page], language: &str) -> Vec<Entry> {
        let by_slug = pages.iter().map(|page| (self.slug(page), *page)).collect();
        let tag = self
            .settings
            .at("locales")
            .key(language)
            .text("lang")
            .unwrap_or(language);
        match self.settings.at("sidebar") {
            Value::Null => self.generated(pages, ""),
            sidebar => self.entries(sidebar, pages, &by_slug, tag),
        }
    }

    fn asset_folders(&self, _page: &Page) -> Vec<String> {
        let folders = [
            self.astro.text("publicDir").unwrap_or("public"),
            self.astro.text("srcDir").unwrap_or("src"),
            "",
        ];
        folders
            .map(|folder| paths::join(&self.site.root, folder))
            .to_vec()
    }

    fn dialect(&self, page: &Page) -> Dialect {
        let features = [
            Feature::Containers,
            Feature::Components,
            Feature::Mdx,
            Feature::StrictMdx,
        ];
        Dialect::new(
            if page.is_mdx() {
                &features
            } else {
                &features[..1]
            },
            Anchors::GitHub,
        )
    }
}
