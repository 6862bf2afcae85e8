//! [MkDocs](https://www.mkdocs.org/user-guide/), with Material's blog and the plugins for translations and redirects.
//!
//! MkDocs builds one language at a time. A site has its languages in folders or suffixes of one project, or a project for each.

mod project;

use std::collections::{BTreeMap, HashMap};

use regex::regex;
use serde_json::Value;

use self::project::{Project, meta_files, read_settings, sibling_projects};
use super::{
    Entry, File, Found, Generator, GeneratorName, Module, OldSite, Stated, Survey, find_settings,
    folders::{self, Item, Placed},
    split_language,
};
use crate::{
    folder::Listing,
    front_matter::FrontMatter,
    layout,
    page::Page,
    paths,
    settings::{self, Data},
    syntax::{Anchors, Dialect, Feature},
    visibility::Visibility,
};

pub(super) const MODULE: Module = Module {
    name: GeneratorName::MkDocs,
    recognise,
    open,
};

struct MkDocs {
    site: OldSite,
    /// The default language's comes first.
    projects: Vec<Project>,
    /// Those that the first project has in folders or suffixes.
    languages: Vec<String>,
    /// The front matter that a folder hands down, by the folder's path with a slash after it.
    handed_down: BTreeMap<String, FrontMatter>,
}

fn recognise(listing: &Listing) -> Option<Found> {
    find_settings(listing, regex!(r"(?:^|/)mkdocs\.ya?ml$"), |_| true)
}

fn open(survey: &Survey<'_>, found: Found) -> anyhow::Result<Box<dyn Generator>> {
    let mut projects = sibling_projects(survey, &found.root)?;
    let wanted = survey.hints.old_default_language.as_deref().unwrap_or("en");
    projects.sort_by_key(|project| (project.language != wanted, project.settings.is_null()));
    let has_siblings = !projects.is_empty();
    if !has_siblings {
        let settings = found
            .settings_file
            .as_ref()
            .map_or(Ok(Value::Null), |path| read_settings(survey, path, 0))?;
        projects.push(Project::new("", &found.root, settings)?);
    }
    let first = &projects[0];
    let i18n = first.plugin("i18n").unwrap_or(&Value::Null);
    let described = i18n.at("languages").items();
    let marked = described
        .iter()
        .find(|language| language.switch("default") == Some(true))
        .and_then(|language| language.text("locale"));
    let own = has_siblings.then_some(first.language.as_str());
    let stated = Stated {
        title: first.settings.text("site_name"),
        url: first.settings.text("site_url"),
        default_language: own
            .or(marked)
            .or(i18n.text("default_language"))
            .or(first.settings.text("theme.language")),
        ..Stated::default()
    };
    let mut site = OldSite {
        variables: first.settings.at("extra").clone(),
        shows_future: first
            .plugin("blog")
            .is_none_or(|blog| blog.switch("draft_if_future_date") != Some(true)),
        titles_by_name: true,
        ..survey.site("MkDocs", found, stated)
    };
    let blog = first
        .plugin("blog")
        .and_then(|blog| blog.text("blog_dir"))
        .unwrap_or("blog");
    site.authors = settings::read_any(
        survey.folder,
        &format!("{}/{blog}/.authors", first.docs),
        &["yml"],
    )?
    .at("authors")
    .clone();
    for (from, to) in first
        .plugin("redirects")
        .into_iter()
        .flat_map(|options| options.at("redirect_maps").entries())
    {
        let from = paths::without_extension(from);
        let to = to
            .as_str()
            .unwrap_or_default()
            .split('#')
            .next()
            .unwrap_or_default();
        site.redirects.push((
            paths::folder_url(&[&site.base, paths::indexed(from).unwrap_or(from)]),
            paths::inside(&first.docs, to),
        ));
    }
    let mut languages: Vec<String> = described
        .iter()
        .filter_map(|language| language.text("locale"))
        .map(Into::into)
        .collect();
    languages.extend(i18n.at("languages").entries().map(|(code, _)| code.clone()));
    if !has_siblings {
        languages.extend(survey.language_folders(&first.docs));
    }
    projects[0].language = site.default_language.clone();
    Ok(Box::new(MkDocs {
        handed_down: meta_files(survey, &projects)?,
        site,
        projects,
        languages,
    }))
}

impl MkDocs {
    fn project(&self, language: &str) -> &Project {
        self.projects
            .iter()
            .find(|project| project.language == language && !project.settings.is_null())
            .unwrap_or(&self.projects[0])
    }

    /// What the plugin for translations says of one language.
    fn described(&self, language: &str) -> &Value {
        let described = self.projects[0]
            .plugin("i18n")
            .map_or(&[][..], |i18n| i18n.at("languages").items());
        described
            .iter()
            .find(|own| own.text("locale") == Some(language))
            .unwrap_or(&Value::Null)
    }

    /// The language that a path in a project's docs is marked with, and its name.
    fn split<'a>(&self, rest: &'a str) -> (Option<&'a str>, &'a str) {
        let stem = paths::without_extension(rest);
        let is_language =
            |mark: &str| self.languages.iter().any(|own| own == mark) || layout::is_language(mark);
        let by_suffix = stem
            .rsplit_once('.')
            .filter(|(_, mark)| is_language(mark))
            .map(|(name, mark)| (mark, name));
        by_suffix
            .or(split_language(&self.languages, stem))
            .map_or((None, stem), |(language, name)| (Some(language), name))
    }

    fn entries(&self, items: &Value, pages: &HashMap<&str, &Page>, language: &str) -> Vec<Entry> {
        let entry = |item: &Value| {
            let (label, target) = item
                .entries()
                .next()
                .map_or(("", item), |(label, target)| (label, target));
            let translated = self
                .described(language)
                .at("nav_translations")
                .key(label)
                .as_str();
            // A project that borrows another's navigation has its own words only in its pages.
            let is_own = self.project(language).language == language
                || !self.described(language).at("nav").is_null();
            let label = translated
                .or(Some(label).filter(|label| !label.is_empty() && (is_own || target.is_array())))
                .map(Into::into);
            let Some(file) = target.as_str() else {
                let mut children = self.entries(target, pages, language);
                let is_index = |entry: &Entry| {
                    entry.children.is_empty()
                        && entry
                            .page
                            .as_ref()
                            .is_some_and(|path| folders::is_index(self.split(path).1))
                };
                let page = children
                    .first()
                    .is_some_and(is_index)
                    .then(|| children.remove(0))
                    .and_then(|index| index.page);
                let label = label.filter(|_| is_own || translated.is_some() || page.is_none());
                return Some(Entry {
                    page,
                    label,
                    url: None,
                    children,
                });
            };
            Some(Entry {
                label,
                ..Entry::of(pages.get(self.split(&paths::join("", file)).1)?)
            })
        };
        items.items().iter().filter_map(entry).collect()
    }
}

impl Generator for MkDocs {
    fn site(&self) -> &OldSite {
        &self.site
    }

    fn files(&self, listing: &Listing) -> Vec<File> {
        let mut files = Vec::new();
        for project in &self.projects {
            for (path, rest) in listing.markdown_below(&project.docs) {
                let is_shadowed = paths::name(rest) == "README.md"
                    && listing
                        .files
                        .contains(&path.replace("README.md", "index.md"));
                if !is_shadowed && !self.project(&project.language).excludes(rest) {
                    let (language, name) = self.split(rest);
                    files.push(File {
                        path: path.into(),
                        language: language.unwrap_or(&project.language).into(),
                        name: name.into(),
                    });
                }
            }
        }
        files
    }

    fn url(&self, page: &Page, language: &str) -> Option<String> {
        let project = self.project(language);
        let has_fallback = project
            .plugin("i18n")
            .map_or(self.projects.len() > 1, |i18n| {
                i18n.switch("fallback_to_default") != Some(false)
            });
        if page.file.language != language
            && !(has_fallback && page.file.language == self.site.default_language)
        {
            return None;
        }
        // Without the plugin, a language's folder is a part of the path like any other.
        let is_in_folder = project.plugin("i18n").is_none()
            && page
                .file
                .path
                .starts_with(&paths::as_prefix(&paths::inside(&project.docs, language)));
        let prefix = if is_in_folder {
            language
        } else {
            self.site.prefix(language)
        };
        let name = project
            .blog_of(page)
            .map_or(page.file.name.clone(), |(blog, folder)| {
                format!("{folder}/{}", post_path(blog, page))
            });
        Some(match paths::indexed(&name) {
            Some(folder) => paths::folder_url(&[&self.site.base, prefix, folder]),
            None if project.settings.switch("use_directory_urls") == Some(false) => {
                paths::url(&[&self.site.base, prefix, &name]) + ".html"
            }
            None => paths::folder_url(&[&self.site.base, prefix, &name]),
        })
    }

    fn settle(&self, pages: &mut [Page], _unreadable: &[&File]) {
        // The nearest folder comes first.
        for (folder, matter) in self.handed_down.iter().rev() {
            for page in pages
                .iter_mut()
                .filter(|page| page.file.path.starts_with(folder))
            {
                matter
                    .entries()
                    .for_each(|(key, value)| page.matter.inherit(key, value));
            }
        }
    }

    fn visibility(&self, page: &Page) -> Visibility {
        let language = &page.file.language;
        let in_docs = self.projects.iter().find_map(|project| {
            page.file
                .path
                .strip_prefix(&paths::as_prefix(&project.docs))
        });
        if in_docs.is_some_and(|path| self.project(language).drafts.cover(path)) {
            Visibility::hidden("is among the settings' `draft_docs`")
        } else if self.described(language).switch("build") == Some(false) {
            Visibility::hidden("is in a language that the settings do not build")
        } else if self
            .project(language)
            .plugin("encryptcontent")
            .is_some_and(|plugin| {
                plugin.get("global_password").is_some() || page.matter.text("level").is_some()
            })
        {
            Visibility::hidden("was behind a password")
        } else {
            Visibility::Public
        }
    }

    fn is_post(&self, page: &Page) -> bool {
        self.project(&page.file.language).blog_of(page).is_some()
    }

    fn navigation(&self, pages: &[&Page], language: &str) -> Vec<Entry> {
        let own = self.described(language).at("nav");
        let nav = if own.is_null() {
            self.project(language).settings.at("nav")
        } else {
            own
        };
        if nav.is_null() {
            // Files come before folders.
            let place = |item: &Item<'_>| Placed {
                rank: item.is_folder,
                label: None,
                url: None,
            };
            return folders::entries(pages, "", &folders::is_index, &place);
        }
        let by_name: HashMap<_, _> = pages
            .iter()
            .map(|page| (page.file.name.as_str(), *page))
            .collect();
        let mut entries = self.entries(nav, &by_name, language);
        // The plugin lists the posts below the blog's own page.
        for post in pages {
            let blog = self
                .project(language)
                .blog_of(post)
                .and_then(|(_, folder)| by_name.get(&*paths::inside(folder, "index")));
            entries.extend(blog.map(|blog| Entry {
                children: vec![Entry::of(post)],
                ..Entry::of(blog)
            }));
        }
        entries
    }

    fn asset_folders(&self, page: &Page) -> Vec<String> {
        let first = &self.projects[0];
        let snippets = first
            .extension("snippets")
            .map(|options| options.texts("base_path"))
            .unwrap_or_default();
        let mut folders: Vec<_> = snippets
            .into_iter()
            .map(|folder| paths::join(&first.root, folder))
            .collect();
        let own = self
            .projects
            .iter()
            .filter(|project| project.language == page.file.language);
        for project in own.chain([first]) {
            folders.extend([
                project.docs.clone(),
                paths::inside(&project.docs, paths::parent(&page.file.name)),
                project.root.clone(),
            ]);
        }
        folders.push(paths::inside(&first.docs, &self.site.default_language));
        folders
    }

    fn dialect(&self, page: &Page) -> Dialect {
        let project = self.project(&page.file.language);
        let keeps_unicode = project
            .extension("toc")
            .is_some_and(|toc| toc.get("slugify").is_some());
        let has_macros = project
            .plugin("macros")
            .or(project.extension("macros"))
            .or(project.plugin("markdownextradata"))
            .is_some();
        // Without these, the old site too showed an undefined reference as it was typed.
        let has_cross_references = project
            .plugin("autorefs")
            .or(project.plugin("mkdocstrings"))
            .or(project.settings.get("hooks"))
            .is_some();
        let snippets = project.extension("snippets").unwrap_or(&Value::Null);
        let appended = snippets.texts("auto_append").into_iter().map(Into::into);
        let mut dialect = Dialect::new(
            &[Feature::PyMdown, Feature::Attributes],
            if keeps_unicode {
                Anchors::PythonUnicode
            } else {
                Anchors::PythonAscii
            },
        )
        .with(
            Feature::Templates,
            has_macros && page.matter.switch("render_macros") != Some(false),
        )
        .with(
            Feature::BracketedTex,
            project.extension("arithmatex").is_some(),
        )
        .with(Feature::Breaks, project.extension("nl2br").is_some())
        .with(
            Feature::DefinitionLists,
            project
                .extension("def_list")
                .or(project.extension("extra"))
                .is_some(),
        )
        .with(Feature::Subscripts, project.extension("tilde").is_some())
        .with(Feature::Superscripts, project.extension("caret").is_some())
        .with(Feature::Emoji, project.extension("emoji").is_some())
        .with(Feature::CrossReferences, has_cross_references);
        dialect.appended = appended.collect();
        dialect
    }
}

/// Where Material's blog puts a post, below its own folder.
fn post_path(blog: &Value, page: &Page) -> String {
    let slugify = |text: &str| {
        regex!(r"[^\w\- ]")
            .replace_all(text.trim(), "")
            .to_lowercase()
            .replace(' ', "-")
    };
    let format = blog
        .text("post_url_date_format")
        .unwrap_or("yyyy/MM/dd")
        .replace("yyyy", "%Y")
        .replace("MM", "%m")
        .replace("dd", "%d");
    let date = page
        .day
        .and_then(|day| jiff::fmt::strtime::format(&format, day).ok());
    blog.text("post_url_format")
        .unwrap_or("{date}/{slug}")
        .replace("{date}", &date.unwrap_or_default())
        .replace(
            "{slug}",
            &page
                .matter
                .text("slug")
                .map_or_else(|| slugify(&page.title), Into::into),
        )
        .replace("{file}", paths::name(&page.file.name))
        .replace(
            "{categories}",
            &page
                .matter
                .texts("categories")
                .first()
                .map(|category| slugify(category))
                .unwrap_or_default(),
        )
}
