//! The public listener. It only reads, and only what is published.

mod answer;
mod api;
mod errors;
mod metrics;
mod negotiate;
mod route;

use std::{convert::Infallible, sync::Arc, time::Duration};

use diptych_article::{CacheTag, Site};
use diptych_cache::{ANNOUNCEMENT, Cache};
use diptych_runtime::{
    client::{CALL_DEADLINE, ReaderClient},
    listener,
};
use http::{Response, StatusCode, request::Parts};
use tokio::{net::TcpListener, time::Instant};

pub use self::{
    api::{Endpoint, Parameter, Takes},
    negotiate::respond,
};
use self::{errors::ErrorPages, metrics::Metrics};
use crate::{
    Theme,
    cache::PageCache,
    caching::{Caching, Edge},
    openapi,
    page::{Content, JSON, Page, TEXT},
    pages::{Pages, Queues},
    transfer::{self, Kept, PageBody},
};

type Answer = Response<PageBody>;

#[derive(Clone, Copy)]
pub struct PublicSettings {
    pub cache_bytes: u64,
    pub cache_max_age: Duration,
    /// The most misses, or lookups, that are ever at work at once.
    pub max_in_flight: usize,
    pub edge: Edge,
}

impl PublicSettings {
    pub(crate) fn until_purged(&self, tags: Vec<CacheTag>) -> Caching {
        Caching::UntilPurged {
            tags,
            edge: self.edge,
        }
    }

    /// A purge can reach a CDN before the release reaches the index, so results are kept only briefly.
    fn for_results(&self) -> Caching {
        const MAX_TTL: u64 = 10;
        Caching::UntilPurged {
            tags: vec![CacheTag::lists()],
            edge: Edge {
                ttl: self.edge.ttl.min(MAX_TTL),
                ..self.edge
            },
        }
    }
}

pub struct Public {
    site: Arc<Site>,
    settings: PublicSettings,
    pages: Arc<Pages>,
    cache: Arc<PageCache>,
    shared: Arc<dyn Cache>,
    metrics: Metrics,
    robots: Page,
    description: Page,
    errors: ErrorPages,
}

impl Public {
    pub fn new(
        theme: Arc<Theme>,
        reader: ReaderClient,
        cache: Arc<dyn Cache>,
        settings: PublicSettings,
    ) -> anyhow::Result<Self> {
        let site = theme.site.clone();
        let robots = format!(
            "User-agent: *\nAllow: /\n\nSitemap: {}/sitemap.xml\n",
            site.base_url
        );
        let description = openapi::public::describe(&site, &api::ENDPOINTS)?;
        let pages = Arc::new(Pages {
            site: site.clone(),
            theme: theme.clone(),
            reader,
            queues: Queues::new(settings.max_in_flight),
        });
        Ok(Self {
            robots: Page::new(
                Content::new(StatusCode::OK, TEXT, robots).in_every_coding(),
                settings.until_purged(Vec::new()),
            ),
            description: Page::new(
                Content::new(StatusCode::OK, JSON, description.to_string()).in_every_coding(),
                settings.until_purged(Vec::new()),
            ),
            errors: ErrorPages::new(&theme)?,
            cache: PageCache::new(pages.clone(), cache.clone(), settings),
            shared: cache,
            metrics: Metrics::register(),
            pages,
            site,
            settings,
        })
    }

    pub async fn serve(
        self,
        listener: TcpListener,
        limits: listener::Limits,
        stop: impl Future<Output = ()>,
    ) {
        let shared = self.shared.clone();
        let bundle = self.pages.theme.bundle.clone();
        let cache = self.cache.clone();
        let this = Arc::new(self);
        let cache_up = this.metrics.cache_up.clone();
        // From this the publish role learns when to purge the CDNs of pages with the old look.
        let announce = async {
            loop {
                cache_up.set(shared.announce(&bundle).await.is_ok().into());
                cache.tidy().await;
                tokio::time::sleep(ANNOUNCEMENT / 6).await;
            }
        };
        let service = hyper::service::service_fn(move |request: http::Request<_>| {
            let this = this.clone();
            let (request, _) = request.into_parts();
            async move {
                let arrived = Instant::now();
                let answer = this.answer(&request, arrived + CALL_DEADLINE).await;
                let answer = answer.unwrap_or_else(|| this.unavailable(&request));
                this.metrics.record(answer.status(), arrived.elapsed());
                Ok::<_, Infallible>(answer)
            }
        });
        tokio::select! {
            () = listener::serve(listener, limits, service, stop) => {}
            () = announce => {}
        }
    }

    fn unavailable(&self, request: &Parts) -> Answer {
        let page = self.errors.unavailable(&self.site, request);
        respond(page, Kept::Elsewhere, &request.headers)
            .unwrap_or_else(|| Response::new(transfer::empty()))
    }
}
