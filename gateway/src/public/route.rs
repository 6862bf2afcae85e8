//! What a public URL asks for. Of a query string, only what pages, searches or sizes counts.

use diptych_article::{PublicId, Site, Slug, Term, TermKind, limits, media};
use http::StatusCode;

use super::api;
use crate::{
    pages::{Form, Key, Search},
    query::{parameter, slug_in},
};

#[derive(Debug, PartialEq)]
pub enum Route {
    Page(Key),
    Robots,
    Asset,
    /// The OpenAPI description of the JSON.
    Description,
    Search(Search),
    /// A parameter of the JSON API, with what is wrong with it.
    Malformed(&'static str),
    ShortLink(PublicId),
    /// The same page, with or without a final slash.
    Moved(String),
    Error(StatusCode),
}

/// The language that the URL names, if any.
pub fn locale(site: &Site, path: &str) -> Option<usize> {
    site.place(path.split('/').nth(1)?)
}

pub fn form(path: &str) -> Form {
    if path.starts_with("/api/v1/") {
        Form::Json
    } else {
        Form::Html
    }
}

pub fn route(site: &Site, path: &str, query: Option<&str>) -> Route {
    if let Some(route) = exact(site, path, query) {
        return route;
    }
    let other = with_or_without_slash(path);
    match exact(site, &other, None) {
        Some(Route::Page(Key::List {
            term:
                Some(Term {
                    kind: TermKind::Topic,
                    ..
                }),
            ..
        })) => Route::Moved(other),
        Some(_) if form(path) == Form::Json => Route::Moved(other),
        // Old sites have aliases at the other addresses that are nearly the site's own, so the store is asked first.
        _ => address(path, query),
    }
}

fn with_or_without_slash(path: &str) -> String {
    path.strip_suffix('/')
        .map_or_else(|| format!("{path}/"), str::to_owned)
}

/// The path as one that an article may have.
pub fn address(path: &str, query: Option<&str>) -> Route {
    match percent_encoding::percent_decode_str(path).decode_utf8() {
        Ok(path) if path.len() <= limits::URL.maximum && path.starts_with('/') => {
            Route::Page(Key::Address {
                path: path.into(),
                after: slug_in(query, "after").flatten(),
            })
        }
        _ => Route::Error(StatusCode::NOT_FOUND),
    }
}

/// The site's own page that differs from this path only by a final slash.
pub fn other_spelling(site: &Site, path: &str) -> Option<String> {
    let other = with_or_without_slash(path);
    matches!(
        exact(site, &other, None)?,
        Route::Page(Key::List { .. } | Key::Terms { .. }) | Route::Search(_)
    )
    .then_some(other)
}

/// `rest` follows `/{locale}/`.
fn in_locale(locale: usize, rest: &str, query: Option<&str>) -> Option<Route> {
    let after = slug_in(query, "after");
    let list = |term| {
        let key = after.clone().map(|after| Key::List {
            locale,
            term,
            after,
            size: Key::LIST_SIZE,
            form: Form::Html,
        });
        key.map_or(Route::Error(StatusCode::NOT_FOUND), Route::Page)
    };
    let mut segments = rest.splitn(3, '/');
    let first = segments.next()?;
    let kind = if first == "tags" {
        TermKind::Tag
    } else {
        TermKind::Topic
    };
    let term = |slug: &str| Slug::new(slug).map(|slug| Term { kind, slug });
    Some(match (first, segments.next(), segments.next()) {
        ("articles", Some(""), None) => list(None),
        ("articles", Some(slug), None) => Route::Page(Key::Article {
            locale,
            slug: Slug::new(slug)?,
            after: after.flatten(),
        }),
        ("topics" | "tags", Some(""), None) => Route::Page(Key::Terms {
            locale,
            kind,
            after: after.flatten(),
        }),
        ("topics" | "tags", Some(slug), None) => list(Some(term(slug)?)),
        ("topics" | "tags", Some(slug), Some("feed.xml")) => Route::Page(Key::Feed {
            locale,
            term: Some(term(slug)?),
        }),
        ("feed.xml", None, _) => Route::Page(Key::Feed { locale, term: None }),
        ("search", None, _) => {
            let page = parameter(query, "page").and_then(|text| text.parse::<u64>().ok());
            let page = page.map_or(1, |page| page.try_into().unwrap_or(u8::MAX).max(1));
            Route::Search(Search {
                locale,
                query: parameter(query, "q").unwrap_or_default().trim().into(),
                skipped: u16::from(page - 1) * u16::from(Search::SIZE),
                size: Search::SIZE,
                form: Form::Html,
            })
        }
        ("410", None, _) => Route::Error(StatusCode::GONE),
        ("", None, _) if after.is_none() => Route::Error(StatusCode::NOT_FOUND),
        _ => return None,
    })
}

fn upload(path: &str, name: &str, query: Option<&str>) -> Option<Key> {
    let (extension, _) = media::TYPES.iter().find(|(extension, _)| {
        name.get(64..).and_then(|end| end.strip_prefix('.')) == Some(extension)
    })?;
    let width = parameter(query, "w").and_then(|text| text.parse().ok());
    let width =
        width.filter(|width| media::WIDTHS.contains(width) && media::is_resizable(extension));
    Some(Key::Media {
        digest: media::digest_in(path)?,
        extension,
        width,
    })
}

/// The site's own routes. `path::is_reserved` keeps articles away from them.
fn exact(site: &Site, path: &str, query: Option<&str>) -> Option<Route> {
    let path_below_root = path.strip_prefix('/')?;
    let (first, rest) = path_below_root
        .split_once('/')
        .map_or((path_below_root, None), |(first, rest)| (first, Some(rest)));
    let key = match (first, rest) {
        (code, Some(rest)) if let Some(locale) = site.place(code) => {
            return in_locale(locale, rest, query);
        }
        ("robots.txt", None) => return Some(Route::Robots),
        ("llms.txt", None) => Key::LlmsTxt,
        ("static", Some(_)) => return Some(Route::Asset),
        ("api", Some(_)) => return api::route(site, path, query),
        ("p", Some(id)) => return PublicId::new(id).map(Route::ShortLink),
        ("media", Some(name)) => upload(path, name, query)?,
        ("sitemap.xml", None) => Key::Sitemap { part: 0, of: 0 },
        (name, None) => {
            let (part, of) = name
                .strip_prefix("sitemap-")?
                .strip_suffix(".xml")?
                .split_once("-of-")?;
            Key::Sitemap {
                part: part.parse().ok()?,
                of: of.parse().ok().filter(|of| *of > 1)?,
            }
        }
        _ => return None,
    };
    Some(Route::Page(key))
}

#[cfg(test)]
mod tests {
    use diptych_article::path;

    use super::*;

    fn at(path: &str, query: Option<&str>) -> Route {
        route(&Site::default(), path, query)
    }

    #[test]
    fn routes() {
        let tea = || Slug::new("tea");
        let address = |path: &str, after| {
            Route::Page(Key::Address {
                path: path.into(),
                after,
            })
        };
        assert_eq!(
            at("/en/articles/tea", Some("utm=1")),
            Route::Page(Key::Article {
                locale: 1,
                slug: tea().unwrap(),
                after: None,
            })
        );
        assert_eq!(at("/zh/", Some("x=1&after=tea")), address("/zh/", tea()));
        assert_eq!(at("/%E8%8C%b6/", None), address("/茶/", None));
        assert_eq!(
            at("/sitemap-2-of-4.xml", None),
            Route::Page(Key::Sitemap { part: 2, of: 4 })
        );
        assert_eq!(
            at("/zh/topics/tea/", None),
            Route::Moved("/zh/topics/tea".into())
        );
        for (path, query) in [("*", None), ("/%ff", None), ("/zh/", Some("after=%00"))] {
            assert_eq!(
                at(path, query),
                Route::Error(StatusCode::NOT_FOUND),
                "{path}"
            );
        }
    }

    #[test]
    fn no_route_hides_a_path_that_an_article_may_have() {
        let words = [
            "",
            "en",
            "fr",
            "articles",
            "topics",
            "tags",
            "search",
            "feed.xml",
            "tea",
            "Tea",
            "static",
            "media",
            "api",
            "v1",
            "p",
            "0123456789ab",
            "410",
            "robots.txt",
            "llms.txt",
            "sitemap.xml",
            "sitemap-1-of-2.xml",
        ];
        let mut paths = vec![String::new()];
        for _ in 0..4 {
            paths = paths
                .iter()
                .flat_map(|start| words.map(|word| format!("{start}/{word}")))
                .collect();
            for free in paths.iter().filter(|one| {
                path::fault(one).is_none()
                    && !path::is_reserved(&Site::default(), &path::normalise(one))
            }) {
                let is_for_articles = matches!(
                    at(free, None),
                    Route::Page(Key::Address { .. } | Key::Article { .. }) | Route::Asset
                );
                assert!(is_for_articles, "{free}");
            }
        }
    }
}
