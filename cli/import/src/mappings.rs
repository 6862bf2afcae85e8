//! The file in which a site says what its own shortcodes and components mean.

use std::path::Path;

use anyhow::Context;
use serde::Deserialize;

use crate::{folder::Folder, syntax::Mappings};

const USUAL_NAME: &str = "diptych-import.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MappingsFile {
    #[serde(default)]
    syntax: Mappings,
}

pub fn read(folder: &Folder, named: Option<&Path>) -> anyhow::Result<Mappings> {
    let Some(path) = named.map(Path::to_owned).or(folder.locate(USUAL_NAME)) else {
        return Ok(Mappings::new());
    };
    let read = || {
        anyhow::Ok(toml::from_str::<MappingsFile>(&std::fs::read_to_string(
            &path,
        )?)?)
    };
    let file = read().with_context(|| format!("cannot read the mappings in {}", path.display()))?;
    Ok(file
        .syntax
        .into_iter()
        .map(|(name, markdown)| (name.to_lowercase(), markdown.replace("\r\n", "\n")))
        .collect())
}
