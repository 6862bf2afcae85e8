//! What differs between the programs that build sites. Each has a module, which is written from its own manual.

mod docusaurus;
mod folders;
mod hexo;
mod hugo;
mod mkdocs;
mod plain;
mod starlight;
mod vitepress;

use std::collections::BTreeMap;

use anyhow::Context;
use clap::ValueEnum;
use diptych_article::{Locale, date, script};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;

pub use self::{folders::title_from_name, plain::Plain};
use crate::{
    folder::{Folder, Listing},
    globs::Globs,
    layout,
    options::Hints,
    page::Page,
    paths,
    settings::Data,
    syntax::Dialect,
    visibility::Visibility,
};

/// What is said of a folder that is no generator's.
pub const PLAIN: &str = "plain Markdown";

pub trait Generator: Sync {
    fn site(&self) -> &OldSite;

    /// The files that it makes pages of, in any language.
    fn files(&self, listing: &Listing) -> Vec<File>;

    /// The name of a file that is at this path among its language's pages.
    fn name_of(&self, path: &str) -> String {
        paths::without_extension(path).into()
    }

    /// What the editions of one page have in common.
    fn key(&self, page: &Page) -> String {
        page.file.name.clone()
    }

    /// The decoded path at which it served the page in this language. If that is not the page's own, only a generator
    /// that shows the original for want of a translation has one.
    fn url(&self, page: &Page, language: &str) -> Option<String>;

    /// The other paths that led to the page.
    fn redirects(&self, _page: &Page) -> Vec<String> {
        Vec::new()
    }

    /// Gives pages what depends on other pages, such as the front matter that they inherit.
    fn settle(&self, _pages: &mut [Page], _unreadable: &[&File]) {}

    /// By its own rules. [`crate::visibility`] has those that hold for all.
    fn visibility(&self, _page: &Page) -> Visibility {
        Visibility::Public
    }

    /// Whether it belongs in lists and feeds.
    fn is_post(&self, _page: &Page) -> bool {
        false
    }

    /// The top of the navigation that readers of this language saw. `pages` has one edition of each page.
    fn navigation(&self, pages: &[&Page], language: &str) -> Vec<Entry>;

    /// The folders in which a file that the page refers to may be, apart from its own.
    fn asset_folders(&self, page: &Page) -> Vec<String>;

    fn dialect(&self, page: &Page) -> Dialect;
}

#[derive(Clone, Debug, Default)]
pub struct File {
    pub path: String,
    /// As the old site spelt it. Empty if only the text can tell.
    pub language: String,
    /// Its path among its language's pages, without an extension.
    pub name: String,
}

impl File {
    fn new(path: &str, language: &str, name: &str) -> Self {
        Self {
            path: path.into(),
            language: language.into(),
            name: paths::without_extension(name).into(),
        }
    }
}

/// A page, a heading above others, or both.
#[derive(Debug, Default)]
pub struct Entry {
    /// The path of the page's file.
    pub page: Option<String>,
    pub label: Option<String>,
    /// Where the old site had a page of its own making for this heading.
    pub url: Option<String>,
    pub children: Vec<Entry>,
}

impl Entry {
    fn of(page: &Page) -> Self {
        Self {
            page: Some(page.file.path.clone()),
            ..Self::default()
        }
    }
}

/// What its settings say of a site as a whole.
#[derive(Default)]
pub struct OldSite {
    pub generator: &'static str,
    /// Without one, nothing says that the folder is a whole site.
    pub settings_file: Option<String>,
    /// The folder that the site's own paths start from.
    pub root: String,
    pub title: Option<String>,
    /// Such as `https://example.org`.
    pub origin: Option<String>,
    /// What every path began with, without a slash at either end.
    pub base: String,
    pub default_language: String,
    /// Whether the default language's home page had a prefix, as the others have.
    pub has_default_in_folder: bool,
    /// The language tag of each language whose name may not be one.
    pub tags: BTreeMap<String, String>,
    pub time_zone: Option<TimeZone>,
    /// What pages may use as values.
    pub variables: Value,
    /// Descriptions of authors, by the key that front matter gives.
    pub authors: Value,
    /// Each old path that its settings redirect, with the path or file that it leads to.
    pub redirects: Vec<(String, String)>,
    /// Whether a page with a date in the future was public.
    pub shows_future: bool,
    /// Whether a page without a title was served. It is then called by its file's name.
    pub titles_by_name: bool,
    pub assumed: Vec<String>,
}

impl OldSite {
    /// What a language's paths began with, after [`Self::base`], in most generators.
    fn prefix<'a>(&self, language: &'a str) -> &'a str {
        if language.eq_ignore_ascii_case(&self.default_language) {
            ""
        } else {
            language
        }
    }

    /// The patterns under this key of a program's settings. The report says if some of them are computed.
    fn globs(&mut self, settings: &Value, key: &str) -> anyhow::Result<Globs> {
        let is_computed = settings
            .get(key)
            .is_some_and(|list| list.is_null() || list.items().iter().any(Value::is_null));
        let assumption =
            format!("`{key}` is computed, so it may have left out more pages (--exclude).");
        if is_computed && !self.assumed.contains(&assumption) {
            self.assumed.push(assumption);
        }
        Globs::new(settings.texts(key))
    }

    pub fn tag<'a>(&'a self, language: &'a str) -> &'a str {
        self.tags
            .get(&language.to_lowercase())
            .map_or(language, String::as_str)
    }

    /// A time without an offset is in the site's zone, if its settings name one.
    pub fn moment(&self, text: &str) -> Result<Timestamp, &'static str> {
        let in_utc = date::parse(text)?;
        Ok(self
            .time_zone
            .as_ref()
            .and_then(|zone| date::to_store(text, zone))
            .unwrap_or(in_utc))
    }

    pub fn home(&self, language: &str) -> String {
        let prefix = if self.has_default_in_folder {
            language
        } else {
            self.prefix(language)
        };
        paths::folder_url(&[&self.base, prefix])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "lower")]
pub enum GeneratorName {
    Hugo,
    Docusaurus,
    VitePress,
    MkDocs,
    Starlight,
    Hexo,
    /// Any other folder of Markdown, such as dumi's or an export
    #[value(alias = "dumi", alias = "export")]
    Plain,
}

/// What a generator's module is given.
pub struct Survey<'a> {
    pub folder: &'a Folder,
    pub listing: &'a Listing,
    pub locales: &'a [Locale],
    pub hints: &'a Hints,
}

/// Where a generator finds a site of its own.
#[derive(Default)]
struct Found {
    root: String,
    settings_file: Option<String>,
}

struct Module {
    name: GeneratorName,
    recognise: fn(&Listing) -> Option<Found>,
    open: fn(&Survey<'_>, Found) -> anyhow::Result<Box<dyn Generator>>,
}

const MODULES: [Module; 6] = [
    hugo::MODULE,
    docusaurus::MODULE,
    vitepress::MODULE,
    mkdocs::MODULE,
    starlight::MODULE,
    hexo::MODULE,
];
/// A site may be this many folders down, as in `packages/docs`.
const MAX_SITE_DEPTH: usize = 2;

/// The generator that is named, or else the one whose site is nearest the top of the folder.
pub fn open(survey: &Survey<'_>) -> anyhow::Result<Box<dyn Generator>> {
    let named = survey.hints.generator;
    let modules = MODULES
        .iter()
        .filter(|module| named.is_none_or(|name| name == module.name));
    let candidates = modules.filter_map(|module| {
        let found = (module.recognise)(survey.listing).or(named.map(|_| Found::default()))?;
        Some((module, found))
    });
    match candidates.min_by_key(|(_, found)| {
        (
            paths::as_prefix(&found.root).matches('/').count(),
            found.settings_file.is_none(),
        )
    }) {
        Some((module, found)) => (module.open)(survey, found)
            .context("the old site's settings are unusable; --generator plain ignores them"),
        None => Ok(Box::new(Plain::new(survey))),
    }
}

/// The shallowest folder that has one of these files, and that passes.
fn find_settings(
    listing: &Listing,
    name: &regex::Regex,
    passes: impl Fn(&str) -> bool,
) -> Option<Found> {
    let found = listing.files.iter().filter_map(|path| {
        let root = path[..name.find(path)?.start()].trim_end_matches('/');
        let depth = paths::as_prefix(root).matches('/').count();
        (depth <= MAX_SITE_DEPTH && passes(root)).then_some((depth, root, path))
    });
    let (_, root, path) = found.min()?;
    Some(Found {
        root: root.into(),
        settings_file: Some(path.clone()),
    })
}

/// What a generator's settings say, where the user has said nothing else.
#[derive(Default)]
struct Stated<'a> {
    title: Option<&'a str>,
    url: Option<&'a str>,
    /// If it is not the path of `url`.
    base: Option<&'a str>,
    default_language: Option<&'a str>,
    time_zone: Option<&'a str>,
}

impl Survey<'_> {
    fn settings(&self, found: &Found) -> anyhow::Result<Value> {
        found
            .settings_file
            .as_ref()
            .map_or(Ok(Value::Null), |path| {
                crate::settings::read(self.folder, path)
            })
    }

    fn site(&self, generator: &'static str, found: Found, stated: Stated<'_>) -> OldSite {
        let url = stated
            .url
            .and_then(|url| url::Url::parse(url).ok())
            .filter(url::Url::has_host);
        let in_url = url
            .as_ref()
            .map(|url| diptych_article::path::decode_lossily(url.path()));
        let base = self
            .hints
            .old_base_path
            .as_deref()
            .or(stated.base)
            .or(in_url.as_deref());
        let default_language = self
            .hints
            .old_default_language
            .as_deref()
            .or(stated.default_language);
        let is_script = found
            .settings_file
            .as_ref()
            .is_some_and(|path| regex::regex!(r"\.[cm]?[jt]s$").is_match(path));
        let language = default_language.map_or_else(|| self.unmarked_language(), Into::into);
        let mut assumed = Vec::new();
        if found.settings_file.is_none() {
            assumed.push(format!(
                "There is no settings file, so {generator}'s defaults hold."
            ));
        } else if is_script {
            assumed.push("The settings are a program, which is not run. What is not written out in it has its default.".into());
        }
        if !assumed.is_empty() {
            assumed.extend(
                base.is_none()
                    .then(|| "Paths began at / (--old-base-path).".into()),
            );
            assumed.extend(default_language.is_none().then(|| {
                format!("The language without a prefix was {language} (--old-default-language).")
            }));
        }
        OldSite {
            generator,
            settings_file: found.settings_file,
            root: found.root,
            title: stated.title.map(Into::into),
            origin: url.map(|url| url.origin().ascii_serialization()),
            base: paths::join("", base.unwrap_or_default()),
            default_language: language,
            time_zone: stated.time_zone.and_then(|name| TimeZone::get(name).ok()),
            assumed,
            ..OldSite::default()
        }
    }

    /// The language of the files that have no mark: English, unless only English is marked or they are in Chinese.
    fn unmarked_language(&self) -> String {
        const SAMPLE: usize = 20;
        let pages: Vec<_> = self
            .listing
            .markdown_below("")
            .map(|(path, _)| path)
            .collect();
        let is_marked = |locale: &Locale| {
            pages.iter().any(|path| {
                path.split(['/', '.'])
                    .any(|mark| layout::locale_named(self.locales, mark) == Some(locale))
            })
        };
        let Some(chinese) = self
            .locales
            .iter()
            .find(|locale| locale.is_chinese() && !is_marked(locale))
        else {
            return "en".into();
        };
        let sample: Vec<_> = pages
            .iter()
            .step_by(pages.len() / SAMPLE + 1)
            .filter_map(|path| self.folder.text(path).ok())
            .collect();
        let is_chinese = 3 * sample
            .iter()
            .filter(|text| script::is_chinese(text))
            .count()
            > sample.len();
        if is_chinese {
            chinese.code.clone()
        } else {
            "en".into()
        }
    }

    /// The folders in `parent` that hold a language each, by their names alone. `id` or `go` may also be a topic, so a
    /// language that the site does not have counts only if it mirrors pages that are elsewhere.
    fn language_folders(&self, parent: &str) -> Vec<String> {
        let folders = self.listing.folders_in(parent);
        let is_ours = |name: &str| layout::locale_named(self.locales, name).is_some();
        let ours: Vec<_> = folders
            .iter()
            .copied()
            .filter(|name| is_ours(name))
            .chain([""])
            .collect();
        let mirrors = |name: &str| {
            let pages: Vec<_> = self
                .listing
                .markdown_below(&paths::inside(parent, name))
                .map(|(_, rest)| rest)
                .collect();
            let is_elsewhere = |rest: &&&str| {
                ours.iter().any(|other| {
                    self.listing
                        .files
                        .contains(&paths::join(parent, &format!("./{other}/{rest}")))
                })
            };
            2 * pages.iter().filter(is_elsewhere).count() > pages.len()
        };
        let is_language = |name: &&str| {
            is_ours(name)
                || layout::looks_like_locale(name) && (layout::is_language(name) || mirrors(name))
        };
        folders
            .iter()
            .copied()
            .filter(is_language)
            .map(Into::into)
            .collect()
    }
}

/// The language and the rest of a path, if it begins with one of these languages' folders.
fn split_language<'a>(languages: &[String], path: &'a str) -> Option<(&'a str, &'a str)> {
    path.split_once('/').filter(|(first, _)| {
        languages
            .iter()
            .any(|language| language.eq_ignore_ascii_case(first))
    })
}

fn has_underscore(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('_'))
}

/// The tags that a table of languages gives under one of these keys.
fn tags(languages: &Value, keys: &[&str]) -> BTreeMap<String, String> {
    let tag = |(name, language): (&String, &Value)| {
        Some((
            name.to_lowercase(),
            keys.iter().find_map(|key| language.text(key))?.to_owned(),
        ))
    };
    languages.entries().filter_map(tag).collect()
}
