//! `diptych migrate`, and the part of it that `serve` does by itself.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use clap::Args;
use diptych_client::{Exit, say};
use diptych_runtime::{
    client::Peer,
    settings::{CommonSettings, ServerSettings, duration},
    tls,
};
use diptych_store::{FORMAT, Migration, Schema, SchemaStatus, Store};
use serde_json::json;

use crate::serve::open_store;

/// A request's deadline, and then that of its commit.
const LONGEST_TRANSITION: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Options {
    /// Show what is pending, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The format to bring the store to; a lower one is the way back to an earlier release
    #[arg(long, value_name = "FORMAT", default_value_t = FORMAT, value_parser = clap::value_parser!(u32).range(1..=i64::from(FORMAT)))]
    to: u32,
    /// How long to wait for every process at the peers' URLs to be of this release [default: not at all]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    wait: Option<Duration>,
    /// How long that must then stay so, since a process that is stopping has left its name already
    #[arg(long, value_name = "TIME", value_parser = duration)]
    settle: Option<Duration>,
}

/// The name under which a process's health service says that it reads this format.
pub fn capability(format: u32) -> String {
    format!("diptych.format.{format}")
}

/// Runs the compatible migrations, for as long as it takes the store to come up.
pub async fn in_background(schema: Arc<dyn Schema>) {
    let mut is_reported = false;
    while let Err(error) = schema.migrate_compatibly().await {
        if !std::mem::replace(&mut is_reported, true) {
            tracing::warn!(%error, "cannot migrate the store yet");
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

pub async fn run(
    options: &Options,
    common: &CommonSettings,
    settings: &ServerSettings,
    as_json: bool,
) -> anyhow::Result<Exit> {
    // A data folder is only looked at until it is known to need a change, so a mistyped one is not created.
    let mut store = open_store(common, settings, Store::sqlite_beside).await?;
    let before = store.schema.status().await?;
    // The way back is always checked again, in case the last run was interrupted.
    let has_work = options.to < FORMAT || before.pending().next().is_some();
    if has_work && !options.dry_run {
        store = open_store(common, settings, Store::sqlite).await?;
        change(&store, options, common, settings).await?;
    }
    report(&before, &store.schema.status().await?, as_json);
    Ok(Exit::Done)
}

async fn change(
    store: &Store,
    options: &Options,
    common: &CommonSettings,
    settings: &ServerSettings,
) -> anyhow::Result<()> {
    store.schema.migrate_compatibly().await?;
    if store.schema.status().await?.format < options.to {
        wait_for_peers(options, common).await?;
    }
    ensure!(
        !store.restore_lock().is_held().await?,
        "a restore into this store has not finished; run it again first"
    );
    if options.to == FORMAT {
        store.schema.migrate_to(FORMAT).await?;
        return Ok(());
    }
    // No server can be using a data folder, since this process has its lock.
    let in_flight = if settings.mongo_url.is_some() {
        LONGEST_TRANSITION
    } else {
        Duration::ZERO
    };
    store.schema.return_to_format_1(in_flight).await
}

async fn wait_for_peers(options: &Options, common: &CommonSettings) -> anyhow::Result<()> {
    let give_up = Instant::now() + options.wait.unwrap_or_default();
    let mut ready_since = None;
    loop {
        match check_peers(options.to, common).await {
            Ok(()) => {
                let since: &Instant = ready_since.get_or_insert_with(Instant::now);
                if since.elapsed() >= options.settle.unwrap_or_default() {
                    return Ok(());
                }
            }
            Err(error) if Instant::now() >= give_up => {
                return Err(error.context("the format stays as it is"));
            }
            Err(_) => ready_since = None,
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

/// Every process that uses the store, as far as the settings name them, must read `format`.
async fn check_peers(format: u32, common: &CommonSettings) -> anyhow::Result<()> {
    let tls = tls::client(common)?;
    for url in [&common.draft_url, &common.publish_url, &common.reader_url]
        .into_iter()
        .flatten()
    {
        for (address, peer) in Peer::replicas(url, &tls)
            .await
            .with_context(|| url.to_string())?
        {
            let answer = peer.is_serving(&capability(format)).await;
            let is_earlier = answer
                .as_ref()
                .is_err_and(|status| status.code() == tonic::Code::NotFound);
            ensure!(
                !is_earlier,
                "{address} is of an earlier release; upgrade it first"
            );
            answer.with_context(|| format!("cannot tell the release of {address}"))?;
        }
    }
    Ok(())
}

fn report(before: &SchemaStatus, after: &SchemaStatus, as_json: bool) {
    let state = |step| match (before.has(step), after.has(step)) {
        (_, false) => "pending",
        (false, true) => "ran",
        (true, true) => "done",
    };
    if as_json {
        let steps = Migration::ALL.map(|step| json!({ "name": step.name(), "state": state(step) }));
        return say(format!(
            "{:#}",
            json!({ "format": after.format, "migrations": steps })
        ));
    }
    for step in Migration::ALL {
        say(format!(
            "{:7}  {}: {}",
            state(step),
            step.name(),
            step.purpose()
        ));
    }
    say(match after.format {
        0 => "The store is empty.".into(),
        format => format!("The store has format {format}."),
    });
}
