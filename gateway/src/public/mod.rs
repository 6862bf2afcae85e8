//! The public listener. It only reads, and only what is published.

mod metrics;
mod negotiate;
mod route;

use std::{convert::Infallible, sync::Arc, time::Duration};

use diptych_article::{CacheTag, Locale, Site, limits};
use diptych_cache::{ANNOUNCEMENT, Cache};
use diptych_proto::resolve_request::By;
use diptych_runtime::{
    client::{CALL_DEADLINE, ReaderClient},
    listener,
};
use diptych_wire::Problem;
use futures_util::future::BoxFuture;
use http::{HeaderMap, Method, Response, StatusCode, header, request::Parts};

use tokio::{net::TcpListener, time::Instant};

pub use self::negotiate::respond;
use self::{metrics::Metrics, route::Route};
use crate::{
    Theme,
    cache::PageCache,
    page::{Caching, Content, JSON, Page, TEXT},
    pages::{self, Form, Key, PageError, Pages, Queues},
    transfer::{self, Kept, PageBody},
};

type Answer = Response<PageBody>;

#[derive(Clone, Copy)]
pub struct PublicSettings {
    pub cache_bytes: u64,
    pub cache_max_age: Duration,
    /// The most misses, or lookups, that are ever at work at once.
    pub max_in_flight: usize,
    /// Zero unless something purges the CDN.
    pub edge_ttl: Duration,
}

impl PublicSettings {
    pub(crate) fn until_purged(&self, tags: Vec<CacheTag>) -> Caching {
        Caching::UntilPurged {
            tags,
            edge_ttl: self.edge_ttl.as_secs(),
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
    // Made at start-up, so that they need nothing when everything is down. Errors are by locale,
    // and then one in JSON.
    robots: Page,
    not_found: Vec<Content>,
    unavailable: Vec<Page>,
}

impl Public {
    pub fn new(
        theme: Arc<Theme>,
        reader: ReaderClient,
        cache: Arc<dyn Cache>,
        settings: PublicSettings,
    ) -> anyhow::Result<Self> {
        let site = theme.site.clone();
        let errors = |status| {
            let kinds = (0..site.locales.len())
                .map(|locale| (locale, Form::Html))
                .chain([(0, Form::Json)]);
            kinds
                .map(|(locale, form)| pages::error(&theme, locale, form, status))
                .collect::<Result<Vec<_>, _>>()
        };
        let unavailable = errors(StatusCode::SERVICE_UNAVAILABLE)?
            .into_iter()
            .map(|content| {
                let mut page = Page::new(content, Caching::Never);
                page.set(
                    header::RETRY_AFTER,
                    &Problem::RETRY_AFTER_SECONDS.to_string(),
                );
                page
            });
        let robots = format!(
            "User-agent: *\nAllow: /\n\nSitemap: {}/sitemap.xml\n",
            site.base_url
        );
        let pages = Arc::new(Pages {
            site: site.clone(),
            theme: theme.clone(),
            reader,
            queues: Queues::new(settings.max_in_flight),
        });
        Ok(Self {
            robots: Page::new(
                Content::new(StatusCode::OK, TEXT, robots),
                settings.until_purged(Vec::new()),
            ),
            not_found: errors(StatusCode::NOT_FOUND)?,
            unavailable: unavailable.collect(),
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
        max_connections: usize,
        stop: impl Future<Output = ()>,
    ) {
        let shared = self.shared.clone();
        let bundle = self.pages.theme.bundle.clone();
        let this = Arc::new(self);
        let cache_up = this.metrics.cache_up.clone();
        // From this the publish role learns when to purge the CDNs of pages with the old look.
        let announce = async {
            loop {
                cache_up.set(shared.announce(&bundle).await.is_ok().into());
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
            () = listener::serve(listener, max_connections, service, stop) => {}
            () = announce => {}
        }
    }

    /// Which of the error pages an address gets.
    fn error_locale(&self, path: &str) -> usize {
        if route::form(path) == Form::Json {
            self.site.locales.len()
        } else {
            route::locale(&self.site, path)
        }
    }

    fn unavailable(&self, request: &Parts) -> Answer {
        let page = &self.unavailable[self.error_locale(request.uri.path())];
        respond(page, Kept::Elsewhere, &request.headers)
            .unwrap_or_else(|| Response::new(transfer::empty()))
    }

    /// `None` if the page is unavailable.
    async fn answer(&self, request: &Parts, deadline: Instant) -> Option<Answer> {
        let Parts {
            method,
            uri,
            headers,
            ..
        } = request;
        if method != Method::GET && method != Method::HEAD {
            return respond(&other_method(method, uri.path()), Kept::Nowhere, headers);
        }
        let path = uri.path();

        let mut tags = Vec::new();
        let made = match route::route(&self.site, path, uri.query()) {
            Route::Page(key) => match self.cache.get(&key).await {
                Ok(entry) => return respond(&entry.page, self.cache.keeps(&key, &entry), headers),
                Err(PageError::NotFound) if matches!(key, Key::Article { .. }) => {
                    tags.extend(key.tag());
                    self.alias(path, deadline).await
                }
                Err(error) => Err(error),
            },
            Route::Robots => return respond(&self.robots, Kept::Elsewhere, headers),
            Route::Asset => match self.pages.theme.asset(uri) {
                Some(page) => return respond(page, Kept::Elsewhere, headers),
                None => self.alias(path, deadline).await,
            },
            Route::Search {
                locale,
                query,
                page,
            } => {
                let found =
                    before(Box::pin(self.pages.search(locale, query, page)), deadline).await;
                found.map(|content| {
                    Page::new(content, self.settings.until_purged(vec![CacheTag::lists()]))
                })
            }
            Route::Malformed(why) => Ok(Page::new(
                pages::json::problem(StatusCode::BAD_REQUEST, why),
                Caching::Never,
            )),
            Route::Root => by_language(
                &self.site.locales.iter().collect::<Vec<_>>(),
                headers,
                |code| format!("/{code}/"),
            ),
            Route::ShortLink(id) => self
                .resolve(By::PublicId(id.to_string()), deadline)
                .await
                .and_then(|(slug, locales)| {
                    by_language(&locales, headers, |code| Site::article_path(code, &slug))
                }),
            Route::Moved(to) => Ok(self.moved(to, Vec::new())),
            Route::Other => self.alias(path, deadline).await,
        };
        match made {
            Ok(page) => respond(&page, Kept::Nowhere, headers),
            Err(PageError::Unavailable) => None,
            Err(PageError::NotFound) => {
                // Any publish can make something of this address, if only an alias.
                tags.push(CacheTag::lists());
                respond(
                    &Page::new(
                        self.not_found[self.error_locale(path)].clone(),
                        self.settings.until_purged(tags),
                    ),
                    Kept::Nowhere,
                    headers,
                )
            }
        }
    }

    /// When several editions claim one old path, the one in the path's own language has it.
    async fn alias(&self, path: &str, deadline: Instant) -> Result<Page, PageError> {
        let decoded = percent_encoding::percent_decode_str(path)
            .decode_utf8()
            .map_err(|_| PageError::NotFound)?;
        limits::URL
            .check("path", decoded.len())
            .map_err(|_| PageError::NotFound)?;
        let (slug, locales) = self.resolve(By::Alias(decoded.into()), deadline).await?;
        let own = &self.site.locales[route::locale(&self.site, path)];
        let locale = locales
            .iter()
            .find(|locale| **locale == own)
            .or(locales.first())
            .ok_or(PageError::NotFound)?;
        Ok(self.moved(
            Site::article_path(&locale.code, slug),
            vec![CacheTag::lists()],
        ))
    }

    fn moved(&self, to: String, tags: Vec<CacheTag>) -> Page {
        Page::new(
            Content::redirect(StatusCode::MOVED_PERMANENTLY, to),
            self.settings.until_purged(tags),
        )
    }

    async fn resolve(
        &self,
        by: By,
        deadline: Instant,
    ) -> Result<(String, Vec<&Locale>), PageError> {
        let found = before(Box::pin(self.pages.resolve(by)), deadline).await?;
        Ok((
            found.slug,
            self.site
                .locales
                .iter()
                .filter(|locale| found.locales.contains(&locale.code))
                .collect(),
        ))
    }
}

fn by_language(
    offered: &[&Locale],
    request: &HeaderMap,
    path: impl Fn(&str) -> String,
) -> Result<Page, PageError> {
    let locale = negotiate::preferred(offered, request).ok_or(PageError::NotFound)?;
    let mut page = Page::new(
        Content::redirect(StatusCode::FOUND, path(&locale.code)),
        Caching::Never,
    );
    page.set(header::VARY, "Accept-Language");
    Ok(page)
}

/// A browser asks first before a script of another origin may send `If-None-Match` to the JSON.
fn other_method(method: &Method, path: &str) -> Page {
    let (content, headers) = match (method, route::form(path)) {
        (&Method::OPTIONS, Form::Json) => (
            Content::new(StatusCode::NO_CONTENT, JSON, ""),
            vec![
                (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, HEAD"),
                (header::ACCESS_CONTROL_ALLOW_HEADERS, "If-None-Match, *"),
                (header::ACCESS_CONTROL_MAX_AGE, "86400"),
            ],
        ),
        _ => (
            Content::new(
                StatusCode::METHOD_NOT_ALLOWED,
                TEXT,
                "This site is read-only.\n",
            ),
            vec![(header::ALLOW, "GET, HEAD")],
        ),
    };
    let mut page = Page::new(content, Caching::Never);
    headers
        .into_iter()
        .for_each(|(name, value)| page.set(name, value));
    page
}

async fn before<T>(
    work: BoxFuture<'_, Result<T, PageError>>,
    deadline: Instant,
) -> Result<T, PageError> {
    tokio::time::timeout_at(deadline, work)
        .await
        .unwrap_or(Err(PageError::Unavailable))
}
