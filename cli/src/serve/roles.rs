//! Hands each role the parts that it may use, and no others.

use anyhow::Context;
use axum::Router;
use diptych_draft::Drafts;
use diptych_gateway::{Public, PublicSettings, api};
use diptych_publish::Publisher;
use diptych_reader::Reader;
use diptych_renderer::Renderer;
use diptych_runtime::{
    grpc::Services,
    settings::{CommonSettings, Role, ServerSettings},
};
use diptych_store::Store;
use tokio_util::task::TaskTracker;

use super::Parts;

pub fn services(parts: &Parts, common: &CommonSettings, commits: &TaskTracker) -> anyhow::Result<Services> {
    let (mut services, site) = (Services::default(), || parts.site.clone());
    if let Some(Store { articles, blobs, .. }) = parts.store_for(Role::Draft) {
        Drafts { site: site(), articles, blobs }.register(&mut services, parts.tokens.clone());
    }
    if let Some(Store { articles, .. }) = parts.store_for(Role::Publish) {
        let renderer = parts
            .peer(Role::Renderer, common.renderer_url.as_ref())?
            .context("there is no renderer")?
            .renderer();
        let publisher = Publisher {
            site: site(),
            articles,
            cache: parts.cache.clone(),
            renderer,
            commits: commits.clone(),
        };
        publisher.register(&mut services, parts.tokens.clone());
    }
    if let Some(Store { published, blobs, .. }) = parts.store_for(Role::Reader) {
        Reader { site: site(), published, blobs }.register(&mut services);
    }
    if parts.roles.has(Role::Renderer) {
        Renderer { site: site() }.register(&mut services);
    }
    Ok(services)
}

pub fn gateway(
    parts: &Parts,
    common: &CommonSettings,
    settings: &ServerSettings,
) -> anyhow::Result<(Public, Router)> {
    let reader =
        parts.peer(Role::Reader, common.reader_url.as_ref())?.context("there is no reader")?.reader();
    let max_in_flight = settings.max_in_flight.into();
    let public = PublicSettings {
        cache_bytes: u64::from(settings.cache_mib) << 20,
        cache_max_age: settings.cache_max_age,
        max_in_flight,
        edge_ttl: settings.edge_ttl.unwrap_or_default(),
    };
    let backends = parts
        .peer(Role::Draft, common.draft_url.as_ref())?
        .zip(parts.peer(Role::Publish, common.publish_url.as_ref())?);
    if backends.is_none() {
        tracing::warn!("this gateway has no JSON API, which needs --draft-url and --publish-url");
    }
    let api = api::routes(backends.map(|(draft, publish)| api::Backends { draft, publish }), max_in_flight);
    Ok((Public::new(parts.site.clone(), reader, parts.cache.clone(), public)?, api))
}
