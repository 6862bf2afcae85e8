//! The flags of `diptych import`.

use std::path::PathBuf;

use clap::Args;

use crate::article::{self, Defaults};

#[derive(Args)]
pub struct Options {
    /// A site's root, or any folder inside it
    pub(crate) dir: PathBuf,
    /// Publish each complete draft that equals its files
    #[arg(long)]
    pub(crate) publish: bool,
    #[command(flatten)]
    pub(crate) defaults: Defaults,
    /// The old site, for links to pages that are not being imported
    #[arg(long, value_name = "URL", value_parser = article::web_url)]
    pub(crate) old_base_url: Option<String>,
    /// Replace this article's draft even though it was edited on the server; may be repeated
    #[arg(long, value_name = "SLUG", value_delimiter = ',')]
    pub(crate) overwrite: Vec<String>,
    /// Say what would happen, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Exit with 1 if there are warnings
    #[arg(long)]
    pub(crate) strict: bool,
}
