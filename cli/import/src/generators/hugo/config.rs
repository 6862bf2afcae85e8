//! Hugo's settings, which may be spread over many files, and the folders of content that they name.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::{
    generators::{OldSite, Survey},
    globs::Globs,
    paths,
    settings::{self, Data},
};

const FORMATS: [&str; 4] = ["toml", "yaml", "yml", "json"];

/// A folder of content.
pub struct Mount {
    pub folder: String,
    pub language: String,
    /// Where its files appear among the pages.
    pub target: String,
    pub included: Globs,
    pub excluded: Globs,
}

pub fn read_settings(survey: &Survey<'_>, root: &str) -> anyhow::Result<Value> {
    let mut all = Value::Null;
    for stem in ["config", "hugo"] {
        settings::merge(
            &mut all,
            settings::read_any(survey.folder, &paths::inside(root, stem), &FORMATS)?,
        );
    }
    for environment in ["config/_default", "config/production"] {
        for (path, name) in survey.listing.below(&paths::inside(root, environment)) {
            if !FORMATS
                .iter()
                .any(|format| name.ends_with(&format!(".{format}")))
            {
                continue;
            }
            let read = settings::read(survey.folder, path)?;
            // A file is named for its part of the settings, and then perhaps for a language.
            let stem = paths::without_extension(name);
            let (part, language) = stem.split_once('.').unwrap_or((stem, ""));
            let more = match (part, language) {
                ("hugo" | "config", "") => read,
                (part, "") if read.entries().count() == 1 && !read.key(part).is_null() => read,
                (part, "") => json!({ part: read }),
                ("hugo" | "config" | "languages", language) => {
                    json!({ "languages": { language: read } })
                }
                (part, language) => json!({ "languages": { language: { part: read } } }),
            };
            settings::merge(&mut all, more);
        }
    }
    Ok(all)
}

pub fn mounts(survey: &Survey<'_>, settings: &Value, site: &OldSite) -> anyhow::Result<Vec<Mount>> {
    let mount = |folder: &str, language: &str, target: &str| Mount {
        folder: paths::inside(&site.root, folder),
        language: language.to_lowercase(),
        target: paths::join("", target),
        included: Globs::default(),
        excluded: Globs::default(),
    };
    let mut mounts = Vec::new();
    for one in settings.at("module.mounts").items() {
        let target = one
            .text("target")
            .and_then(|target| target.strip_prefix("content"));
        let Some((source, target)) = one.text("source").zip(target) else {
            continue;
        };
        let language = one
            .text("lang")
            .or(one.texts("sites.matrix.languages").first().copied());
        mounts.push(Mount {
            included: Globs::new([one.texts("files"), one.texts("includeFiles")].concat())?,
            excluded: Globs::new(one.texts("excludeFiles"))?,
            ..mount(source, language.unwrap_or(&site.default_language), target)
        });
    }
    let content = settings.text("contentDir").unwrap_or("content");
    if mounts.is_empty() {
        let own = settings
            .at("languages")
            .entries()
            .filter_map(|(language, own)| Some(mount(own.text("contentDir")?, language, "")));
        mounts.extend(own);
        if mounts.is_empty() && settings.at("languages").is_null() {
            let folders = survey.language_folders(&paths::inside(&site.root, content));
            mounts.extend(
                folders
                    .iter()
                    .map(|name| mount(&format!("{content}/{name}"), name, "")),
            );
        }
        let has_default = mounts
            .iter()
            .any(|mount| mount.language.eq_ignore_ascii_case(&site.default_language));
        if site.settings_file.is_none() {
            // Its text will tell the language of a file that has no mark.
            mounts.push(mount(content, "", ""));
        } else if !has_default {
            mounts.push(mount(content, &site.default_language, ""));
        }
    }
    // Where several languages have one folder, its files are the default one's.
    mounts.sort_by_key(|mount| {
        (
            Reverse(mount.folder.len()),
            !site.prefix(&mount.language).is_empty(),
        )
    });
    Ok(mounts)
}
