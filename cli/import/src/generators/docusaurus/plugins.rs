//! The plugins that make pages. Each version of the docs counts as one.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    generators::{OldSite, Survey, title_from_name},
    globs::Globs,
    paths,
    settings::{self, Data},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Docs,
    Blog,
    Pages,
}

pub struct Plugin {
    pub content: Content,
    pub options: Value,
    /// Its folder, from the site's root.
    pub name: String,
    pub folder: String,
    /// Each language that has a folder for it, and that folder.
    pub translations: Vec<(String, String)>,
    /// The translations of its labels, by language.
    pub messages: BTreeMap<String, Value>,
    pub route: String,
    /// If it is not the one that readers get by default.
    pub version: Option<String>,
    pub is_built: bool,
    pub included: Globs,
    pub excluded: Globs,
    /// Null if they follow the folders.
    pub sidebars: Value,
    /// Each `_category_` file, by its folder's name.
    pub categories: BTreeMap<String, Value>,
}

impl Plugin {
    /// What the site calls all of its pages.
    pub fn label(&self, language: &str) -> String {
        let is_chinese = language.starts_with("zh");
        let label = match (
            self.content,
            self.options.text("id").filter(|id| *id != "default"),
        ) {
            (_, Some(id)) => title_from_name(id),
            (Content::Blog, _) => if is_chinese { "博客" } else { "Blog" }.into(),
            _ => if is_chinese { "文档" } else { "Docs" }.into(),
        };
        self.version
            .as_ref()
            .map_or(label.clone(), |version| format!("{label} ({version})"))
    }
}

/// The plugins and presets whose names end like this, each with its options.
pub fn named<'a>(settings: &'a Value, ending: &str) -> Vec<(&'a str, &'a Value)> {
    let all = ["presets", "plugins"]
        .into_iter()
        .flat_map(|key| settings.at(key).items());
    let pairs = all.filter_map(|plugin| {
        Some((
            plugin.items().first()?.as_str()?,
            plugin.items().get(1).unwrap_or(&Value::Null),
        ))
    });
    pairs.filter(|(name, _)| name.ends_with(ending)).collect()
}

/// One folder of a plugin.
struct Version {
    name: String,
    /// Its folder among the plugin's translations.
    translated: String,
    route: String,
    label: Option<String>,
    is_built: bool,
    sidebars: Option<String>,
}

pub fn read(
    survey: &Survey<'_>,
    settings: &Value,
    site: &mut OldSite,
) -> anyhow::Result<Vec<Plugin>> {
    let preset = named(settings, "classic")
        .first()
        .map_or(&Value::Null, |(_, options)| options);
    let i18n = paths::inside(&site.root, settings.text("i18n.path").unwrap_or("i18n"));
    let languages = survey.listing.folders_in(&i18n);
    let mut plugins: Vec<Plugin> = Vec::new();
    for (content, word) in [
        (Content::Docs, "docs"),
        (Content::Blog, "blog"),
        (Content::Pages, "pages"),
    ] {
        let mut instances: Vec<_> = named(settings, &format!("content-{word}"))
            .into_iter()
            .map(|(_, options)| options.clone())
            .collect();
        if instances
            .iter()
            .all(|options| options.text("id").is_some_and(|id| id != "default"))
            && preset.switch(word) != Some(false)
        {
            instances.insert(0, preset.at(word).clone());
        }
        let translated = format!("docusaurus-plugin-content-{word}");
        // Settings that cannot be read leave a second plugin to be known by its translations.
        for folder in languages
            .iter()
            .flat_map(|language| survey.listing.folders_in(&format!("{i18n}/{language}")))
        {
            if let Some(id) = folder.strip_prefix(&format!("{translated}-"))
                && settings.at("plugins").items().iter().any(Value::is_null)
                    | site.settings_file.is_none()
                && instances
                    .iter()
                    .all(|options| options.text("id") != Some(id))
            {
                site.assumed.push(format!(
                    "The plugin \"{id}\" has the folder and the route {id}."
                ));
                instances.push(serde_json::json!({ "id": id, "path": id, "routeBasePath": id }));
            }
        }
        for options in instances {
            let suffix = options
                .text("id")
                .filter(|id| *id != "default")
                .map(|id| format!("-{id}"))
                .unwrap_or_default();
            for version in versions(survey, site, content, word, &options)? {
                let of_language = |language: &str| {
                    paths::inside(
                        &format!("{i18n}/{language}/{translated}{suffix}"),
                        &version.translated,
                    )
                };
                let mut messages = BTreeMap::new();
                for language in &languages {
                    messages.insert(
                        (*language).into(),
                        settings::read_any(survey.folder, &of_language(language), &["json"])?,
                    );
                }
                let folder = paths::join(&site.root, &version.name);
                plugins.push(Plugin {
                    content,
                    translations: languages
                        .iter()
                        .map(|language| ((*language).into(), of_language(language)))
                        .collect(),
                    messages,
                    included: site.globs(&options, "include")?,
                    excluded: site.globs(&options, "exclude")?,
                    sidebars: sidebars(survey, site, version.sidebars)?,
                    categories: categories(survey, &folder, &paths::join("", &version.name))?,
                    options: options.clone(),
                    name: paths::join("", &version.name),
                    folder,
                    route: version.route,
                    version: version.label,
                    is_built: version.is_built,
                });
            }
        }
    }
    Ok(plugins)
}

fn versions(
    survey: &Survey<'_>,
    site: &OldSite,
    content: Content,
    word: &str,
    options: &Value,
) -> anyhow::Result<Vec<Version>> {
    let (folder, route) = if content == Content::Pages {
        ("src/pages", "")
    } else {
        (word, word)
    };
    let route = options.text("routeBasePath").unwrap_or(route);
    let mut current = Version {
        name: options.text("path").unwrap_or(folder).into(),
        translated: String::new(),
        route: paths::join("", route),
        label: None,
        is_built: true,
        sidebars: None,
    };
    if content != Content::Docs {
        return Ok(vec![current]);
    }
    let owner = options
        .text("id")
        .filter(|id| *id != "default")
        .map(|id| format!("{id}_"))
        .unwrap_or_default();
    let listed = settings::read_any(
        survey.folder,
        &paths::inside(&site.root, &format!("{owner}versions")),
        &["json"],
    )?;
    let released: Vec<_> = listed
        .items()
        .iter()
        .filter_map(Value::as_str)
        .filter(|_| options.switch("disableVersioning") != Some(true))
        .collect();
    let only = options.texts("onlyIncludeVersions");
    let is_built = |version: &str| only.is_empty() || only.contains(&version);
    let last = options
        .text("lastVersion")
        .or(released.iter().copied().find(|version| is_built(version)))
        .unwrap_or("current");
    let route_of = |version: &str, usual: &str| {
        let stated = options.at("versions").key(version).text("path");
        paths::inside(
            route,
            stated.unwrap_or(if version == last { "" } else { usual }),
        )
    };
    let usual = ["sidebars.js", "sidebars.ts", "sidebars.json"]
        .into_iter()
        .find(|name| survey.folder.has(&paths::inside(&site.root, name)));
    current.sidebars = options
        .text("sidebarPath")
        .or(usual.filter(|_| owner.is_empty()))
        .map(Into::into);
    current.translated = "current".into();
    current.route = route_of("current", "next");
    current.label = (last != "current").then(|| "next".into());
    current.is_built =
        is_built("current") && options.switch("includeCurrentVersion") != Some(false);
    let versioned = released.iter().map(|version| Version {
        name: format!("{owner}versioned_docs/version-{version}"),
        translated: format!("version-{version}"),
        route: route_of(version, version),
        label: (*version != last).then(|| (*version).into()),
        is_built: is_built(version),
        sidebars: Some(format!(
            "{owner}versioned_sidebars/version-{version}-sidebars.json"
        )),
    });
    let mut all: Vec<_> = [current].into_iter().chain(versioned).collect();
    all.sort_by_key(|version| version.label.is_some());
    Ok(all)
}

fn sidebars(
    survey: &Survey<'_>,
    site: &mut OldSite,
    file: Option<String>,
) -> anyhow::Result<Value> {
    let Some(path) = file.map(|file| paths::join(&site.root, &file)) else {
        return Ok(Value::Null);
    };
    let read = if survey.folder.has(&path) {
        settings::read(survey.folder, &path)?
    } else {
        Value::Null
    };
    if read.entries().all(|(_, sidebar)| sidebar.is_null()) {
        site.assumed.push(format!(
            "{path} cannot be read as data, so the sidebar follows the folders."
        ));
        return Ok(Value::Null);
    }
    Ok(read)
}

fn categories(
    survey: &Survey<'_>,
    folder: &str,
    name: &str,
) -> anyhow::Result<BTreeMap<String, Value>> {
    let files = survey
        .listing
        .below(folder)
        .filter(|(path, _)| regex::regex!(r"/_category_\.(?:json|ya?ml)$").is_match(path));
    files
        .map(|(path, rest)| {
            Ok((
                paths::inside(name, paths::parent(rest)),
                settings::read(survey.folder, path)?,
            ))
        })
        .collect()
}
