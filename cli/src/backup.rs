//! `diptych backup` and `diptych restore`. They use the store itself, so they take a server's settings.

use std::{fs, path::Path};

use anyhow::{Context, ensure};
use diptych_cache::{Cache, RedisCache};
use diptych_client::{Exit, say};
use diptych_runtime::settings::{CommonSettings, ServerSettings};
use diptych_store::{
    Store,
    backup::{self, Backup, TornLaunch},
};

use crate::serve::open_store;

/// A launch that goes live in the middle of one spoils it.
const MAX_ATTEMPTS: usize = 5;

fn finish(done: String, damage: &[String]) -> Exit {
    damage.iter().for_each(|fault| eprintln!("error: {fault}"));
    say(done);
    if damage.is_empty() {
        Exit::Done
    } else {
        Exit::Invalid
    }
}

/// The file gets its name only when it is whole. Only its owner can read it, since it holds the drafts.
pub async fn write(
    file: &Path,
    common: &CommonSettings,
    settings: &ServerSettings,
) -> anyhow::Result<Exit> {
    let store = open_store(common, settings, Store::sqlite_beside).await?;
    let unwritable = || format!("cannot write {}", file.display());
    ensure!(
        fs::metadata(file).ok().is_none_or(|found| found.is_file()),
        "{} is not a file",
        file.display()
    );
    let folder = std::path::absolute(file)?;
    let folder = folder.parent().with_context(unwritable)?;
    let mut attempts = 0;
    let (partial, (counts, damage)) = loop {
        let partial = tempfile::NamedTempFile::new_in(folder).with_context(unwritable)?;
        attempts += 1;
        match backup::write(&store, partial.as_file()).await {
            Err(error) if error.is::<TornLaunch>() && attempts < MAX_ATTEMPTS => {}
            written => break (partial, written.context("no backup was made")?),
        }
    };
    // The one that is there may be the last that has what is now missing.
    let file = if damage.is_empty() || !file.exists() {
        file.into()
    } else {
        file.with_added_extension("incomplete")
    };
    partial
        .as_file()
        .sync_all()
        .and_then(|()| Ok(partial.persist(&file)?))
        .with_context(unwritable)?;
    Ok(finish(
        format!("Wrote {counts} to {}.", file.display()),
        &damage,
    ))
}

pub async fn restore(
    file: &Path,
    common: &CommonSettings,
    settings: &ServerSettings,
) -> anyhow::Result<Exit> {
    let backup = Backup::verify(file)
        .with_context(|| format!("nothing was restored from {}", file.display()))?;
    ensure!(
        settings.mongo_url.is_none() || settings.redis_url.is_some(),
        "a restore into MongoDB needs --redis-url, or gateways would keep their old pages"
    );
    let drop_pages = async || match &settings.redis_url {
        Some(url) => RedisCache::connect(url.reveal()).await?.renew().await,
        None => Ok(()),
    };
    drop_pages()
        .await
        .context("nothing was restored: --redis-url")?;
    let damage =
        backup::restore(&open_store(common, settings, Store::sqlite).await?, &backup).await?;
    drop_pages().await.context(
        "it is restored, but old pages may be cached until a publish process reaches Redis",
    )?;
    Ok(finish(format!("Restored {}.", backup.counts), &damage))
}
