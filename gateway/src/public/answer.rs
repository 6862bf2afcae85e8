//! From a route to its answer. Every function here answers `None` if the page is unavailable.

use diptych_article::{CacheTag, Locale, Paths, PublicId, State, TermKind};
use diptych_proto::{self as pb, resolve_request::By};
use futures_util::future::BoxFuture;
use http::{HeaderValue, Method, StatusCode, header, request::Parts};
use tokio::time::Instant;

use super::{
    Answer, Public, negotiate, respond,
    route::{self, Route},
};
use crate::{
    caching::{self, Caching},
    page::{Content, JSON, Page, TEXT},
    pages::{self, Form, Key, PageError},
    transfer::Kept,
};

impl Public {
    pub(super) async fn answer(&self, request: &Parts, deadline: Instant) -> Option<Answer> {
        if request.method != Method::GET && request.method != Method::HEAD {
            return send(&other_method(&request.method, request.uri.path()), request);
        }
        let mut answer = match route::route(&self.site, request.uri.path(), request.uri.query()) {
            Route::Page(key) => self.page(&key, request).await?,
            // Boxed, so that a cached page does not pay for the size of this future.
            other => Box::pin(self.uncached(other, request, deadline)).await?,
        };
        if let Some(query) = request.uri.query().filter(|query| !query.is_empty())
            && let Some(location) = answer.headers_mut().get_mut(header::LOCATION)
        {
            *location =
                HeaderValue::from_bytes(&[location.as_bytes(), b"?", query.as_bytes()].concat())
                    .ok()?;
        }
        Some(answer)
    }

    async fn page(&self, key: &Key, request: &Parts) -> Option<Answer> {
        // Few pages have later ones. For the rest, a query must not get past the cache.
        if let Some(first) = key.first_page()
            && !self
                .cache
                .get(&first)
                .await
                .is_ok_and(|entry| entry.page.is_paged)
        {
            return Box::pin(self.page(&first, request)).await;
        }
        let entry = match self.cache.get(key).await {
            Ok(entry) => entry,
            Err(error) => return Box::pin(self.without_page(key, error, request)).await,
        };
        match (key, entry.page.status) {
            (Key::Address { .. }, StatusCode::FOUND) => {
                self.enter(&pages::entrances_in(&entry.page.plain), request)
            }
            (_, StatusCode::GONE) if entry.page.plain.is_empty() => {
                self.error(StatusCode::GONE, None, request)
            }
            _ => {
                if let Some(coding) = negotiate::missing_coding(&entry.page, &request.headers) {
                    Box::pin(self.cache.compress(key, &entry, coding)).await;
                }
                respond(&entry.page, self.cache.keeps(key, &entry), &request.headers)
            }
        }
    }

    async fn without_page(&self, key: &Key, error: PageError, request: &Parts) -> Option<Answer> {
        let is_of_tags = |key: &Key| match key {
            Key::List {
                term: Some(term),
                form: Form::Html,
                ..
            }
            | Key::Feed {
                term: Some(term), ..
            } => term.kind == TermKind::Tag,
            Key::Terms { .. } => true,
            _ => false,
        };
        match (key, error) {
            // Too many images wait to be resized. The whole one will do, this once.
            (
                Key::Media {
                    digest,
                    extension,
                    width: Some(_),
                },
                PageError::Unavailable,
            ) => {
                let whole = Key::Media {
                    digest: digest.clone(),
                    extension,
                    width: None,
                };
                let mut answer = self.page(&whole, request).await?;
                answer.headers_mut().insert(
                    header::CACHE_CONTROL,
                    HeaderValue::from_static(caching::NEVER),
                );
                Some(answer)
            }
            (Key::Address { path, .. }, PageError::Unavailable) if path == "/" => {
                self.enter(&Default::default(), request)
            }
            (_, PageError::Unavailable) => None,
            (key, PageError::NotFound) if is_of_tags(key) => self.alias(request).await,
            (Key::Address { path, .. }, PageError::NotFound) if path == "/feed.xml" => {
                by_language(&Vec::from_iter(&self.site.locales), request, |code| {
                    format!("/{code}/feed.xml")
                })
            }
            (_, PageError::NotFound) => {
                match route::other_spelling(&self.site, request.uri.path()) {
                    Some(other) if matches!(key, Key::Address { .. }) => {
                        self.moved(&other, request)
                    }
                    _ => self.error(
                        StatusCode::NOT_FOUND,
                        Some(key.tag()).filter(|_| {
                            matches!(key, Key::Article { .. } | Key::ArticleJson { .. })
                        }),
                        request,
                    ),
                }
            }
        }
    }

    /// The site has nothing at one of its own addresses just now, so an article may have it as an alias.
    async fn alias(&self, request: &Parts) -> Option<Answer> {
        match route::address(request.uri.path(), None) {
            Route::Page(key) => self.page(&key, request).await,
            _ => self.error(StatusCode::NOT_FOUND, None, request),
        }
    }

    async fn uncached(&self, route: Route, request: &Parts, deadline: Instant) -> Option<Answer> {
        match route {
            Route::Page(key) => self.page(&key, request).await,
            Route::Robots => respond(&self.robots, Kept::Elsewhere, &request.headers),
            Route::Asset => match self.pages.theme.asset(&request.uri) {
                Some(page) => respond(page, Kept::Elsewhere, &request.headers),
                None => self.alias(request).await,
            },
            Route::Description => respond(&self.description, Kept::Elsewhere, &request.headers),
            Route::Search(search) => {
                let content = self
                    .cache
                    .read_through(|| self.pages.search(search.clone()));
                let content = before(Box::pin(content), deadline).await;
                send(
                    &Page::new(content.ok()?, self.settings.for_results()),
                    request,
                )
            }
            Route::Malformed(why) => send(
                &Page::new(
                    pages::json::problem(StatusCode::BAD_REQUEST, why),
                    Caching::Never,
                ),
                request,
            ),
            Route::ShortLink(id) => self.short_link(id, request, deadline).await,
            Route::Moved(to) => self.moved(&to, request),
            Route::Error(status) => self.error(status, None, request),
        }
    }

    /// From the root to the reader's language, among those that have anything to read.
    fn enter(&self, site: &pb::GetSiteResponse, request: &Parts) -> Option<Answer> {
        let mut offered = self.pages.offered(&site.locales);
        if offered.is_empty() {
            offered.extend(&self.site.locales);
        }
        by_language(&offered, request, |code| pages::entrance(site, code))
    }

    async fn short_link(&self, id: PublicId, request: &Parts, deadline: Instant) -> Option<Answer> {
        let resolve = || self.pages.resolve(By::PublicId(id.to_string()));
        let found = match before(Box::pin(self.cache.read_through(resolve)), deadline).await {
            Err(PageError::NotFound) => return self.error(StatusCode::NOT_FOUND, None, request),
            found => found.ok()?,
        };
        let offered = self.pages.offered(&found.locales);
        if offered.is_empty() {
            let is_withdrawn = found.state == State::Unpublished.as_str();
            return self.error(
                if is_withdrawn {
                    StatusCode::GONE
                } else {
                    StatusCode::NOT_FOUND
                },
                None,
                request,
            );
        }
        let paths = Paths(found.paths);
        by_language(&offered, request, |code| paths.of(code, &found.slug))
    }

    fn moved(&self, to: &str, request: &Parts) -> Option<Answer> {
        // An article may come to have the address as an alias.
        let caching = self.settings.until_purged(vec![CacheTag::lists()]);
        send(
            &Page::new(
                Content::redirect(StatusCode::MOVED_PERMANENTLY, to),
                caching,
            ),
            request,
        )
    }

    fn error(&self, status: StatusCode, own: Option<CacheTag>, request: &Parts) -> Option<Answer> {
        // Any publish can make something of this address, if only an alias.
        let caching = self
            .settings
            .until_purged(own.into_iter().chain([CacheTag::lists()]).collect());
        send(
            &self.errors.page(status, &self.site, request, caching),
            request,
        )
    }
}

/// Sends a page that was made for this request.
fn send(page: &Page, request: &Parts) -> Option<Answer> {
    respond(page, Kept::Nowhere, &request.headers)
}

fn by_language(
    offered: &[&Locale],
    request: &Parts,
    path: impl Fn(&str) -> String,
) -> Option<Answer> {
    let locale = negotiate::preferred(offered, &request.headers)?;
    let mut page = Page::new(
        Content::redirect(StatusCode::FOUND, &path(&locale.code)),
        Caching::Never,
    );
    page.set(header::VARY, "Accept-Language");
    send(&page, request)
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
