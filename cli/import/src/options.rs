//! The flags of `diptych import`.

use std::path::PathBuf;

use clap::Args;

use crate::{
    article::{self, Defaults},
    generators::GeneratorName,
};

#[derive(Args)]
pub struct Options {
    /// A site's root, or a folder of Markdown. What is outside it, and so may hide its pages, is not read
    pub(crate) dir: PathBuf,
    /// Publish each complete draft that the old site showed
    #[arg(long)]
    pub(crate) publish: bool,
    /// With --publish, make every publish and withdrawal one launch; if any article fails, nothing goes live
    #[arg(long, requires = "publish")]
    pub(crate) atomic: bool,
    /// What `launches` and the console call that launch
    #[arg(
        long,
        value_name = "NAME",
        default_value = "Import",
        requires = "atomic"
    )]
    pub(crate) launch_name: String,
    /// Serve each page at its old address [default: that address redirects]
    #[arg(long)]
    pub(crate) keep_urls: bool,
    /// Let a page without a counterpart go live by itself; the server must allow that too
    // The field has another name, so that the server's setting of this name does not set it.
    #[arg(long = "allow-untranslated")]
    pub(crate) untranslated: bool,
    /// Withdraw what an earlier import of this folder brought, and is now gone or hidden
    #[arg(long)]
    pub(crate) prune: bool,
    /// With --publish, schedule each page that the old site held back until a date
    #[arg(long, requires = "publish")]
    pub(crate) schedule_future: bool,
    #[command(flatten)]
    pub(crate) hints: Hints,
    /// Leave out the files that this pattern matches, as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub(crate) exclude: Vec<String>,
    /// Make this front-matter key a public field; may be repeated
    #[arg(long = "field", value_name = "KEY", value_delimiter = ',')]
    pub(crate) fields: Vec<String>,
    /// What the site's own shortcodes and components mean [default: diptych-import.toml in the folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) mappings: Option<PathBuf>,
    /// What --prune knows this folder by, wherever it is checked out [default: its path and its files]
    #[arg(long, value_name = "NAME")]
    pub(crate) origin: Option<String>,
    #[command(flatten)]
    pub(crate) defaults: Defaults,
    /// The old site, for links to pages that are not being imported
    #[arg(long, value_name = "URL", value_parser = article::web_url)]
    pub(crate) old_base_url: Option<String>,
    /// Replace what is in conflict in this article's draft on the server; may be repeated
    #[arg(long, value_name = "SLUG", value_delimiter = ',')]
    pub(crate) overwrite: Vec<String>,
    /// Say what would happen, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Exit with 1 if there are warnings
    #[arg(long)]
    pub(crate) strict: bool,
}

/// What the folder cannot tell of the old site.
#[derive(Args, Default)]
pub struct Hints {
    /// What built the old site [default: told by its settings file]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub(crate) generator: Option<GeneratorName>,
    /// The folder that has this locale's pages; may be repeated
    #[arg(long = "locale-dir", value_name = "CODE=DIR", value_parser = locale_dir)]
    pub(crate) locale_dirs: Vec<(String, String)>,
    /// The old site's language that had no prefix in its addresses [default: by its settings, else en]
    #[arg(long, value_name = "CODE")]
    pub(crate) old_default_language: Option<String>,
    /// What all of the old site's paths began with, such as /docs/ [default: by its settings]
    #[arg(long, value_name = "PATH")]
    pub(crate) old_base_path: Option<String>,
}

fn locale_dir(text: &str) -> Result<(String, String), &'static str> {
    let (code, folder) = text
        .split_once('=')
        .ok_or("must be CODE=DIR, such as zh=content/chinese")?;
    Ok((
        code.into(),
        crate::paths::join("", &folder.replace('\\', "/")),
    ))
}
