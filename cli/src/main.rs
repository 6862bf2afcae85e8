//! The one binary: it starts roles, and it is the client.

mod backup;
mod checks;
mod commands;
mod demo;
mod doctor;
mod export;

mod migrate;
mod serve;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use diptych_client::{Client, Exit};
use diptych_import as import;
use diptych_runtime::settings::{self, CommonSettings, Details, Role, Roles, ServerSettings};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Publishes the Chinese and English editions of an article together, or not at all
#[derive(Parser)]
#[command(name = "diptych", version, after_help = Exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print a client command's answer, or its problem, as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    common: CommonSettings,
}

#[derive(Subcommand)]
enum Command {
    /// Start some roles, or all of them
    Serve {
        #[arg(value_name = "ROLE", ignore_case = true, value_delimiter = ',')]
        roles: Vec<Role>,
        #[command(flatten)]
        settings: ServerSettings,
    },
    /// Start every role, with a few sample articles published
    Demo {
        #[command(flatten)]
        settings: ServerSettings,
    },
    #[command(flatten)]
    Article(commands::articles::Command),
    #[command(flatten)]
    Workflow(commands::workflow::Command),
    #[command(flatten)]
    Review(commands::reviews::Command),
    #[command(flatten)]
    Launch(commands::launches::Command),
    #[command(flatten)]
    Erasure(commands::erasures::Command),
    #[command(flatten)]
    Operate(commands::operate::Command),
    /// Print who did what, newest first; with --json, one object to a line
    Audit(commands::audit::Options),
    /// Bring in the Markdown of a static site, or of `export`
    Import(import::Options),
    /// Write every draft and its media to a folder
    Export(export::Options),
    /// Write the whole store to one file; servers may be running
    Backup {
        file: PathBuf,
        #[command(flatten)]
        settings: ServerSettings,
    },
    /// Write a backup into a store that has no articles
    Restore {
        file: PathBuf,
        #[command(flatten)]
        settings: ServerSettings,
    },
    /// Show and run the store's pending migrations, once no process of an earlier release uses it
    Migrate {
        #[command(flatten)]
        options: migrate::Options,
        #[command(flatten)]
        settings: ServerSettings,
    },
    /// Check the settings of some roles or all, their dependencies, and that every release has its archive
    Doctor {
        #[command(flatten)]
        options: doctor::Options,
        #[command(flatten)]
        settings: ServerSettings,
    },
}

fn main() -> ExitCode {
    let (cli, details) = match settings::parse::<Cli>() {
        Ok(parsed) => parsed,
        Err(error) => return Exit::report(&error, false).into(),
    };
    let json = cli.json;
    let common = cli.common.clone();
    // This fails only if a provider has been installed already.
    rustls::crypto::aws_lc_rs::default_provider()
        .install_default()
        .ok();
    let exit = tokio::runtime::Runtime::new()
        .map_err(Into::into)
        .and_then(|runtime| {
            let exit = runtime.block_on(run(cli, details));
            // Whatever had to finish has been waited for.
            runtime.shutdown_background();
            exit
        });
    let failed = |error| {
        let exit = Exit::report(&error, json);
        if let Some(advice) = diptych_client::advice(&error, &common).filter(|_| !json) {
            eprintln!("{advice}");
        }
        exit
    };
    exit.unwrap_or_else(failed).into()
}

async fn run(
    Cli {
        command,
        json,
        common,
    }: Cli,
    details: Details,
) -> anyhow::Result<Exit> {
    let client = || Client::new(&common, json);
    match command {
        Command::Serve { roles, settings } => {
            serve::start(Roles::new(&roles), common, settings, details)
                .await?
                .run()
                .await
        }
        Command::Demo { settings } => {
            let details = demo::with_menu(details, &settings)?;
            let server = serve::start(Roles::new(&[]), common, settings, details).await?;
            demo::publish_samples(&server.client()?).await?;
            diptych_client::say(server.how_to_sign_in());
            server.run().await
        }
        Command::Article(command) => command.run(&client()?).await,
        Command::Workflow(command) => command.run(&client()?).await,
        Command::Review(command) => command.run(&client()?).await,
        Command::Audit(options) => commands::audit::run(&client()?, options).await,
        Command::Launch(command) => command.run(&client()?).await,
        Command::Erasure(command) => command.run(&client()?).await,
        Command::Operate(command) => command.run(&client()?).await,
        Command::Backup { file, settings } => backup::write(&file, &common, &settings).await,
        Command::Restore { file, settings } => backup::restore(&file, &common, &settings).await,
        Command::Migrate { options, settings } => {
            migrate::run(&options, &common, &settings, json).await
        }
        Command::Doctor { options, settings } => {
            Ok(doctor::run(&options, &common, &settings, details, json).await)
        }
        Command::Import(options) => import::run(&client()?, &options).await,
        Command::Export(options) => export::run(&client()?, &options).await,
    }
}
