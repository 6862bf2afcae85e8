//! Hands each role the parts that it may use, and no others.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use axum::Router;
use diptych_draft::{Drafts, PassOffice, Trail};
use diptych_gateway::{Edge, Public, PublicSettings, Theme, admin};
use diptych_publish::{Outbox, OutboxSettings, Publisher, Targets};
use diptych_reader::{Reader, Search};
use diptych_renderer::Renderer;
use diptych_runtime::{
    auth::Authenticator,
    grpc::Services,
    settings::{AccessSources, PurgeTarget, Role, ServerSettings},
};
use diptych_store::{FORMAT, Store};
use tokio_util::task::TaskTracker;

use super::{Parts, Stage};
use crate::migrate;

const EDGE_TTL: Duration = Duration::from_secs(24 * 3600);

/// Background work joins `stage`.
pub fn services(
    parts: &Parts,
    stage: &mut Stage,
    commits: &TaskTracker,
) -> anyhow::Result<Services> {
    let mut services = Services::default();
    let site = || parts.site.clone();
    for format in 1..=FORMAT {
        services.advertise(migrate::capability(format));
    }
    // The reader may have no right to write.
    if let Some(store) = parts
        .store_for(Role::Draft)
        .or(parts.store_for(Role::Publish))
    {
        stage.keep_running(migrate::in_background(store.schema.clone()));
        let authenticator = authenticator(parts, &store, stage)?;
        if parts.roles.has(Role::Draft) {
            drafts(parts, store.clone(), stage).register(&mut services, authenticator.clone());
        }
        if parts.roles.has(Role::Publish) {
            let publisher = publisher(parts, store, stage, commits.clone())?;
            stage.keep_running(publisher.clone().fire_schedules());
            stage.keep_running(publisher.clone().fire_launches());
            stage.keep_running(publisher.clone().finish_erasures());
            publisher.register(&mut services, authenticator);
        }
    }
    if let Some(store) = parts.store_for(Role::Reader) {
        let media = store.media_bytes();
        let published = store.published;
        let search = Search::new(site(), store.searched);
        stage.keep_running(search.clone().follow(parts.search_dir()));
        Reader {
            site: site(),
            published,
            media,
            schema: store.schema,
            search,
            shared: Default::default(),
            sitemap: Default::default(),
        }
        .register(&mut services);
    }
    if parts.roles.has(Role::Renderer) {
        Renderer { site: site() }.register(&mut services);
    }
    Ok(services)
}

fn authenticator(parts: &Parts, store: &Store, stage: &mut Stage) -> anyhow::Result<Authenticator> {
    let sources = AccessSources::new(parts.token.clone(), &parts.common, &parts.settings);
    let passes = store.passes.clone();
    let authenticator = Authenticator {
        directory: sources.directory()?,
        issuers: sources.issuers()?.into(),
        find_pass: Arc::new(move |id| {
            let passes = passes.clone();
            Box::pin(async move { Ok(passes.pass(&id).await?) })
        }),
    };
    stage.keep_running(sources.keep_current(authenticator.directory.clone()));
    stage.keep_running(authenticator.clone().follow_keys());
    Ok(authenticator)
}

fn pass_office(store: &Store) -> PassOffice {
    PassOffice {
        passes: store.passes.clone(),
        audit: store.audit.clone(),
        schema: store.schema.clone(),
    }
}

fn drafts(parts: &Parts, store: Store, stage: &mut Stage) -> Drafts {
    let trail = Trail {
        audit: store.audit.clone(),
        log: store.log.clone(),
        passes: store.passes.clone(),
        restore_lock: store.restore_lock(),
    };
    stage.keep_running(trail.clone().keep_up());
    Drafts {
        site: parts.site.clone(),
        snapshot_media: store.snapshot_media(),
        office: pass_office(&store),
        trail,
        articles: store.articles,
        history: store.history,
        blobs: store.blobs,
        erasures: store.erasures,
        schema: store.schema,
    }
}

fn publisher(
    parts: &Parts,
    store: Store,
    stage: &mut Stage,
    commits: TaskTracker,
) -> anyhow::Result<Publisher> {
    let Parts {
        common,
        settings,
        details,
        site,
        cache,
        ..
    } = parts;
    let targets = Targets::new(site.clone(), cache.clone(), details, settings)?;
    let outbox = Outbox::new(
        store.log.clone(),
        store.audit.clone(),
        targets,
        OutboxSettings {
            retention: settings.event_retention,
            archive_grace: settings.archive_grace,
        },
        stage.stop.clone(),
    )?;
    stage.spawn(outbox.clone().run(store.archive(), store.restore_lock()));
    let renderer = parts
        .peer(Role::Renderer, common.renderer_url.as_ref())?
        .context("there is no renderer")?
        .renderer();
    let archive = store.archive();
    let office = pass_office(&store);
    let restore_lock = store.restore_lock();
    let Store {
        articles,
        others,
        claims,
        log,
        schema,
        history,
        launches,
        erasures,
        ..
    } = store;
    Ok(Publisher {
        site: site.clone(),
        articles,
        others,
        claims,
        drafts: history,
        launches,
        launch_slots: Default::default(),
        erasures,
        office,
        lookups: Default::default(),
        groups: Default::default(),
        archive,
        log,
        restore_lock,
        schema,
        cache: cache.clone(),
        renderer,
        outbox,
        commits,
    })
}

/// What each of a gateway's listeners serves.
pub struct Gateway {
    pub pages: Public,
    pub admin: Router,
    pub links: Router,
}

/// With `--edge-ttl`, only the publish role may know the purge targets.
fn edge(settings: &ServerSettings, targets: &[PurgeTarget]) -> Edge {
    let is_cloudflare = |target| matches!(target, &PurgeTarget::Cloudflare { .. });
    let by_default = (!targets.is_empty()).then_some(EDGE_TTL);
    Edge {
        ttl: settings
            .edge_ttl
            .or(by_default)
            .unwrap_or_default()
            .as_secs(),
        has_cloudflare: settings.edge_ttl.is_some() || targets.iter().any(is_cloudflare),
    }
}

pub fn gateway(parts: &Parts) -> anyhow::Result<Gateway> {
    let Parts {
        common,
        settings,
        details,
        ..
    } = parts;
    let reader = parts
        .peer(Role::Reader, common.reader_url.as_ref())?
        .context("there is no reader")?
        .reader();
    let max_in_flight = settings.max_in_flight.into();
    let public = PublicSettings {
        cache_bytes: u64::from(settings.cache_mib) << 20,
        cache_max_age: settings.cache_max_age,
        max_in_flight,
        edge: edge(settings, &details.purge_targets(settings)),
    };
    let backends = parts
        .peer(Role::Draft, common.draft_url.as_ref())?
        .zip(parts.peer(Role::Publish, common.publish_url.as_ref())?);
    if backends.is_none() {
        tracing::warn!("this gateway has no JSON API, which needs --draft-url and --publish-url");
    }
    let theme = Arc::new(Theme::new(
        parts.site.clone(),
        &details.theme,
        settings.theme_dir.as_deref(),
        settings.extend_csp.as_deref(),
    )?);
    let oidc = admin::OidcClient::of(settings)?.map(Arc::new);
    let backends = backends.map(|(draft, publish)| admin::Backends {
        draft,
        publish,
        reader: reader.clone(),
        theme: theme.clone(),
        oidc,
    });
    Ok(Gateway {
        pages: Public::new(theme, reader, parts.cache.clone(), public)?,
        admin: admin::routes(backends.clone(), max_in_flight)?,
        links: admin::link_routes(backends, max_in_flight),
    })
}
