//! One MkDocs project's settings, and what they say of its files.

use std::collections::{BTreeMap, BTreeSet};

use regex::RegexSet;
use serde_json::Value;

use crate::{
    front_matter::FrontMatter,
    generators::Survey,
    page::Page,
    paths::{self, Patterns},
    settings::{self, Data},
};

const MAX_INHERITED: usize = 8;

pub struct Project {
    pub language: String,
    pub settings: Value,
    /// The folder of its settings.
    pub root: String,
    pub docs: String,
    excluded: Patterns,
    excluded_by_regex: RegexSet,
    pub drafts: Patterns,
}

pub fn read_settings(survey: &Survey<'_>, path: &str, depth: usize) -> anyhow::Result<Value> {
    let own = settings::read(survey.folder, path)?;
    let parent = own
        .text("INHERIT")
        .map(|parent| paths::join(paths::parent(path), parent));
    let mut all = match parent.filter(|parent| depth < MAX_INHERITED && survey.folder.has(parent)) {
        Some(parent) => read_settings(survey, &parent, depth + 1)?,
        None => Value::Null,
    };
    settings::merge(&mut all, own);
    Ok(all)
}

/// The options of a plugin or extension, which are listed as names, as tables of one, or in one table.
fn listed<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    let is_it = |own: &str| {
        own == name || own.ends_with(&format!("/{name}")) || own.ends_with(&format!(".{name}"))
    };
    list.items().iter().find_map(|item| match item.as_str() {
        Some(own) => is_it(own).then_some(&Value::Null),
        None => item
            .entries()
            .find(|(own, _)| is_it(own))
            .map(|(_, options)| options),
    })
}

impl Project {
    pub fn new(language: &str, root: &str, settings: Value) -> anyhow::Result<Self> {
        let patterns = |key: &str| {
            settings
                .text(key)
                .unwrap_or_default()
                .lines()
                .filter_map(|line| line.split(" #").next())
        };
        let by_plugin = listed(settings.at("plugins"), "exclude").unwrap_or(&Value::Null);
        let from_the_start = |pattern: &str| format!("^(?:{pattern})");
        Ok(Self {
            language: language.into(),
            root: root.into(),
            docs: paths::join(root, settings.text("docs_dir").unwrap_or("docs")),
            excluded: Patterns::new(
                ["/templates/"]
                    .into_iter()
                    .chain(patterns("exclude_docs"))
                    .chain(by_plugin.texts("glob")),
            )?,
            excluded_by_regex: RegexSet::new(
                by_plugin.texts("regex").into_iter().map(from_the_start),
            )?,
            drafts: Patterns::new(patterns("draft_docs"))?,
            settings,
        })
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.excluded.cover(path) || self.excluded_by_regex.is_match(path)
    }

    pub fn plugin(&self, name: &str) -> Option<&Value> {
        listed(self.settings.at("plugins"), name)
    }

    pub fn extension(&self, name: &str) -> Option<&Value> {
        listed(self.settings.at("markdown_extensions"), name)
    }

    /// The blog's options and folder, if the page is one of its posts.
    pub fn blog_of(&self, page: &Page) -> Option<(&Value, &str)> {
        let blog = self.plugin("blog")?;
        let folder = blog.text("blog_dir").unwrap_or("blog");
        let posts = paths::join(
            "",
            &blog
                .text("post_dir")
                .unwrap_or("{blog}/posts")
                .replace("{blog}", folder),
        );
        page.file
            .name
            .starts_with(&paths::as_prefix(&posts))
            .then_some((blog, folder))
    }
}

/// The projects in the folders beside this one, if those are named for languages.
pub fn sibling_projects(survey: &Survey<'_>, root: &str) -> anyhow::Result<Vec<Project>> {
    let parent = paths::parent(root);
    let languages = survey.language_folders(parent);
    let mut projects = Vec::new();
    for language in languages
        .iter()
        .filter(|_| languages.iter().any(|own| own == paths::name(root)))
    {
        let root = paths::inside(parent, language);
        let file = ["mkdocs.yml", "mkdocs.yaml"]
            .map(|name| format!("{root}/{name}"))
            .into_iter()
            .find(|path| survey.folder.has(path));
        let settings = file.map_or(Ok(Value::Null), |path| read_settings(survey, &path, 0))?;
        projects.push(Project::new(language, &root, settings)?);
    }
    Ok(projects)
}

/// What Material's `meta` plugin finds in each folder.
pub fn meta_files(
    survey: &Survey<'_>,
    projects: &[Project],
) -> anyhow::Result<BTreeMap<String, FrontMatter>> {
    let mut found = BTreeMap::new();
    let Some(options) = projects[0].plugin("meta") else {
        return Ok(found);
    };
    let name = options.text("meta_file").unwrap_or(".meta.yml");
    let pages = projects
        .iter()
        .flat_map(|project| survey.listing.markdown_below(&project.docs));
    let folders = pages.flat_map(|(path, _)| path.match_indices('/').map(|(end, _)| &path[..=end]));
    for folder in BTreeSet::from_iter(folders) {
        let path = format!("{folder}{name}");
        if survey.folder.has(&path) {
            let matter = FrontMatter::of_json(&settings::read(survey.folder, &path)?, 1);
            let matter = matter.map_err(|fault| anyhow::anyhow!("{path}: {}", fault.cause))?;
            found.insert(folder.into(), matter);
        }
    }
    Ok(found)
}
