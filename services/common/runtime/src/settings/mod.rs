//! Every setting is a flag, an environment variable and a key in a TOML file, in that order of rank.

mod access;
mod file;
mod flags;
mod kafka;
mod roles;
mod targets;
mod theme;

use std::path::{Path, PathBuf};

pub use access::AccessSources;
use anyhow::Context;
use clap::{Arg, Command, Parser};
pub use file::Details;
pub use flags::{CommonSettings, LogFormat, Secret, ServerSettings, duration};
pub use kafka::{KafkaSettings, SaslMechanism};
pub use roles::{Role, Roles};
pub use targets::{PurgeTarget, WebhookTarget};
pub use theme::{Link, Localised, ThemeSettings};

/// Reads the command line `C`. Only the flags of [`CommonSettings`] and [`ServerSettings`] are settings.
pub fn parse<C: Parser>() -> anyhow::Result<(C, Details)> {
    let first_pass = with_settings(C::command(), &file::Values::new())
        .ignore_errors(true)
        .try_get_matches();
    let path = first_pass
        .ok()
        .and_then(|matches| matches.get_one::<PathBuf>("config").cloned());
    let (values, details) = match path {
        Some(path) => file::read(&path, &names()).with_context(|| path.display().to_string())?,
        None => Default::default(),
    };
    Ok((
        C::from_arg_matches(&with_settings(C::command(), &values).get_matches())?,
        details,
    ))
}

fn details_in(path: &Path) -> anyhow::Result<Details> {
    Ok(file::read(path, &names())
        .with_context(|| path.display().to_string())?
        .1)
}

fn names() -> Vec<String> {
    use clap::Args;
    let all = ServerSettings::augment_args(CommonSettings::augment_args(Command::new("")));
    all.get_arguments()
        .map(|arg| arg.get_id().to_string())
        .collect()
}

/// A file's value becomes its flag's default, which is exactly the rank that it should have.
fn with_settings(command: Command, values: &file::Values) -> Command {
    let names = names();
    let configure = |arg: Arg| {
        let name = arg.get_id().to_string();
        if !names.contains(&name) {
            return arg;
        }
        // Help must not show the values: some are secrets.
        let arg = arg
            .env(format!("DIPTYCH_{}", name.to_uppercase()))
            .hide_env_values(true);
        match values.get(&name) {
            Some(value) => arg.default_value(value).hide_default_value(true),
            None => arg,
        }
    };
    command
        .mut_args(configure)
        .mut_subcommands(|command| with_settings(command, values))
}
