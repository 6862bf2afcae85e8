//! `diptych doctor`: checks what `serve` would start with, and what it would depend on. It changes no content.

use std::sync::Arc;

use anyhow::{Context, ensure};
use diptych_article::Site;
use diptych_cache::{LocalCache, examine_redis};
use diptych_client::{Exit, say};
use diptych_gateway::Theme;
use diptych_publish::{Source, Targets};
use diptych_runtime::{
    client::Peer,
    settings::{AccessSources, CommonSettings, Details, Role, Roles, ServerSettings},
    tls,
};
use diptych_store::{Store, backup};
use serde_json::json;
use url::Url;

use crate::serve::open_store;

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_name = "ROLE", ignore_case = true, value_delimiter = ',')]
    roles: Vec<Role>,
    /// Leave out the checks that read every article: of the archive, and of paths and trees
    #[arg(long)]
    quick: bool,
}

pub async fn run(
    options: &Options,
    common: &CommonSettings,
    settings: &ServerSettings,
    details: Details,
    as_json: bool,
) -> Exit {
    let roles = Roles::new(&options.roles);
    let site = details.site(format!("http://{}", settings.listen), settings);
    let consumers = check_settings(&roles, common, settings, details);
    let names = consumers.as_ref().cloned().unwrap_or_default();
    let mut checks = vec![("settings".to_owned(), consumers.map(|_| String::new()))];
    // The check of the settings has told of any that is malformed.
    for issuer in AccessSources::new(None, common, settings)
        .issuers()
        .unwrap_or_default()
    {
        let keys = issuer.refresh().await.map(|()| String::new());
        checks.push((format!("issuer {}", issuer.url()), keys));
    }
    if let Some(url) = &settings.redis_url {
        let limits = examine_redis(url.reveal()).await;
        let limits = limits.map(|limits| limits.join("\n      "));
        checks.push(("Redis".into(), limits.map_err(Into::into)));
    }
    for (service, url) in [
        ("Draft", &common.draft_url),
        ("Publish", &common.publish_url),
        ("Renderer", &common.renderer_url),
        ("Reader", &common.reader_url),
    ] {
        if let Some(url) = url {
            checks.push((
                format!("{service} service"),
                check_peer(common, url, service).await,
            ));
        }
    }
    if roles.use_store() {
        match open_store(common, settings, Store::sqlite_beside).await {
            Ok(store) => {
                let head = store.log.head().await;
                let is_reachable = head.is_ok();
                checks.push(match options.quick {
                    true => (
                        "store".into(),
                        head.map(|_| String::new()).map_err(Into::into),
                    ),
                    false => ("store and archive".into(), check_archive(&store).await),
                });
                if is_reachable {
                    checks.push(("disk".into(), check_disk(&store).await));
                    checks.push(("format".into(), check_format(&store).await));
                    if !options.quick {
                        let structure = crate::checks::structure(&store).await;
                        checks.push(("paths and trees".into(), structure));
                    }
                    if let Ok(site) = &site {
                        checks.push((
                            "locales".into(),
                            check_locales(&store, site, settings).await,
                        ));
                    }
                }
                for (name, source) in names.into_iter().filter(|_| is_reachable) {
                    checks.push((
                        format!("consumer {name}"),
                        check_consumer(&store, &name, source).await,
                    ));
                }
            }
            Err(error) => checks.push(("store".into(), Err(error))),
        }
    }
    let found = checks.into_iter().map(|(name, result)| {
        (
            name,
            result.is_ok(),
            result.unwrap_or_else(|error| format!("{error:#}")),
        )
    });
    let found: Vec<_> = found.collect();
    if as_json {
        say(format!(
            "{:#}",
            json!({ "checks": found.iter().map(|(name, ok, detail)| json!({ "name": name, "ok": ok, "detail": detail })).collect::<Vec<_>>() })
        ));
    } else {
        for (name, ok, detail) in &found {
            say(
                format!("{}  {name}: {detail}", if *ok { "ok  " } else { "FAIL" })
                    .trim_end_matches([':', ' ']),
            );
        }
    }
    if found.iter().all(|(_, ok, _)| *ok) {
        Exit::Done
    } else {
        Exit::Invalid
    }
}

/// Answers the names of the consumers.
fn check_settings(
    roles: &Roles,
    common: &CommonSettings,
    settings: &ServerSettings,
    details: Details,
) -> anyhow::Result<Vec<(String, Source)>> {
    roles.check(common, settings)?;
    tls::server(common, settings)?;
    let site = Arc::new(details.site(format!("http://{}", settings.listen), settings)?);
    if roles.has(Role::Gateway) {
        Theme::new(
            site.clone(),
            &details.theme,
            settings.theme_dir.as_deref(),
            settings.extend_csp.as_deref(),
        )?;
    }
    if roles.has(Role::Draft) || roles.has(Role::Publish) {
        let kept = || {
            diptych_client::token::read(&common.data_dir).filter(|_| settings.mongo_url.is_none())
        };
        let sources = AccessSources::new(common.token.clone().or_else(kept), common, settings);
        sources.directory()?;
        sources.issuers()?;
    }
    if !roles.has(Role::Publish) {
        return Ok(Vec::new());
    }
    Targets::new(
        site,
        Arc::new(LocalCache::default()),
        &details.with_targets(settings)?,
        settings,
    )?
    .names()
}

async fn check_peer(common: &CommonSettings, url: &Url, service: &str) -> anyhow::Result<String> {
    let is_serving = Peer::new(url, &tls::client(common)?)?
        .is_serving(&format!("diptych.v1.{service}Service"))
        .await;
    ensure!(
        is_serving.with_context(|| url.to_string())?,
        "{url} is stopping"
    );
    Ok(url.to_string())
}

async fn check_archive(store: &Store) -> anyhow::Result<String> {
    const NAMED: usize = 20;
    let (counts, damage) = backup::audit(store).await?;
    ensure!(
        damage.is_empty(),
        "{} missing or damaged\n      {}",
        damage.len(),
        damage[..damage.len().min(NAMED)].join("\n      ")
    );
    Ok(counts.to_string())
}

async fn check_disk(store: &Store) -> anyhow::Result<String> {
    // The largest upload is written twice: to the database's journal, and then to its place.
    const NEEDED_MIB: u64 = 32;
    let disks = [store.schema.free_bytes().await?, store.blobs.free_bytes()];
    let Some(free_mib) = disks.into_iter().flatten().min().map(|bytes| bytes >> 20) else {
        return Ok("the store does not say how full it is".into());
    };
    ensure!(
        free_mib >= NEEDED_MIB,
        "it is full, or nearly: {free_mib} MiB are free, and a write may need {NEEDED_MIB}"
    );
    Ok(format!("{free_mib} MiB free"))
}

async fn check_locales(
    store: &Store,
    site: &Site,
    settings: &ServerSettings,
) -> anyhow::Result<String> {
    crate::checks::locales(
        store.others.locales().await?,
        site,
        &settings.retired_locales,
    )?;
    Ok(String::new())
}

async fn check_format(store: &Store) -> anyhow::Result<String> {
    let status = store.schema.status().await?;
    Ok(match status.format {
        0 => "the store is empty".into(),
        format if status.pending().next().is_some() => {
            format!("{format}; `diptych migrate --dry-run` shows what is pending")
        }
        format => format.to_string(),
    })
}

async fn check_consumer(store: &Store, name: &str, source: Source) -> anyhow::Result<String> {
    let Some(progress) = store.log.progress(name).await? else {
        return Ok("not started yet".into());
    };
    ensure!(
        progress.failures == 0,
        "failing: {}",
        progress.last_error.unwrap_or_default().1
    );
    let head = match source {
        Source::Transitions => store.log.head().await?,
        Source::Audit => store.audit.audit_head().await?,
    };
    Ok(format!(
        "backlog {}",
        head.saturating_sub(progress.position)
    ))
}
