//! What a public URL asks for. A query string counts only in a list and a search.

use std::borrow::Cow;

use diptych_article::{PublicId, Site, Slug, media};

use crate::pages::{Form, Key};

#[derive(Debug, PartialEq)]
pub enum Route {
    Page(Key),
    Root,
    Robots,
    Asset,
    Search {
        locale: usize,
        query: String,
        page: u8,
    },
    /// A parameter of the JSON API, with what is wrong with it.
    Malformed(&'static str),
    ShortLink(PublicId),
    /// The same page, with or without a final slash.
    Moved(String),
    /// Nothing, unless it is an article's old path.
    Other,
}

/// The language in which to answer: the URL's, or else the site's first.
pub fn locale(site: &Site, path: &str) -> usize {
    site.place(path.split('/').nth(1).unwrap_or_default())
        .unwrap_or(0)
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
    let other = path
        .strip_suffix('/')
        .map_or_else(|| format!("{path}/"), str::to_owned);
    match exact(site, &other, None) {
        Some(Route::Page(Key::Article { .. } | Key::List { .. }))
            if parameter(query, "after").is_none() =>
        {
            Route::Moved(other)
        }
        _ => Route::Other,
    }
}

fn parameter<'a>(query: Option<&'a str>, name: &str) -> Option<Cow<'a, str>> {
    url::form_urlencoded::parse(query?.as_bytes())
        .find(|(found, value)| found == name && !value.is_empty())
        .map(|(_, value)| value)
}

/// `Some(None)` if it is not given.
fn slug_in(query: Option<&str>, name: &str) -> Option<Option<Slug>> {
    parameter(query, name).map_or(Some(None), |text| Slug::new(&text).map(Some))
}

/// `rest` follows `/api/v1/`.
fn api(site: &Site, rest: &str, query: Option<&str>) -> Option<Route> {
    const MAX_SIZE: u32 = 200;
    let (code, rest) = rest.split_once("/articles")?;
    let locale = site.place(code)?;
    let form = Form::Json;
    if !rest.is_empty() {
        return Some(Route::Page(Key::Article {
            locale,
            slug: Slug::new(rest.strip_prefix('/')?)?,
            form,
        }));
    }
    let size = parameter(query, "pageSize").map_or(Some(0), |text| {
        text.parse::<u32>().ok()?.min(MAX_SIZE).try_into().ok()
    });
    Some(
        match (slug_in(query, "topic"), slug_in(query, "pageToken"), size) {
            (Some(topic), Some(after), Some(size)) => Route::Page(Key::List {
                locale,
                topic,
                after,
                size: if size == 0 { Key::LIST_SIZE } else { size },
                form,
            }),
            (None, ..) => Route::Malformed("topic must be a slug"),
            (_, None, _) => Route::Malformed("pageToken is not one of ours"),
            (.., None) => Route::Malformed("pageSize must be a whole number"),
        },
    )
}

fn exact(site: &Site, path: &str, query: Option<&str>) -> Option<Route> {
    if let Some((code, slug)) = Site::parse_article_path(path)
        && let Some(locale) = site.place(code)
    {
        return Some(Route::Page(Key::Article {
            locale,
            slug,
            form: Form::Html,
        }));
    }
    let mut segments = path.strip_prefix('/')?.splitn(3, '/');
    let list = |locale, topic| {
        Some(Key::List {
            locale: site.place(locale)?,
            topic,
            after: slug_in(query, "after")?,
            size: Key::LIST_SIZE,
            form: Form::Html,
        })
    };
    let key = match (segments.next()?, segments.next(), segments.next()) {
        (locale, Some("topics"), Some(topic)) => list(locale, Some(Slug::new(topic)?))?,
        (locale, Some(""), None) => list(locale, None)?,
        ("", None, _) => return Some(Route::Root),
        ("robots.txt", None, _) => return Some(Route::Robots),
        ("llms.txt", None, _) => Key::LlmsTxt,
        ("static", Some(_), _) => return Some(Route::Asset),
        ("api", Some("v1"), Some(rest)) => return api(site, rest, query),
        (locale, Some("feed.xml"), None) => Key::Feed {
            locale: site.place(locale)?,
        },
        (locale, Some("search"), None) => {
            let page = parameter(query, "page")
                .and_then(|text| text.parse::<u64>().ok())
                .map_or(1, |page| page.try_into().unwrap_or(u8::MAX).max(1));
            return Some(Route::Search {
                locale: site.place(locale)?,
                query: parameter(query, "q").unwrap_or_default().trim().into(),
                page,
            });
        }
        ("p", Some(id), None) => return PublicId::new(id).map(Route::ShortLink),
        ("media", Some(name), None) => {
            let (extension, _) = media::TYPES.iter().find(|(extension, _)| {
                name.get(64..).and_then(|end| end.strip_prefix('.')) == Some(extension)
            })?;
            Key::Media {
                digest: media::digest_in(path)?,
                extension,
            }
        }
        ("sitemap.xml", None, _) => Key::Sitemap { part: 0, of: 0 },
        (name, None, _) => {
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
    use super::*;

    #[test]
    fn routes() {
        let at = |path, query| route(&Site::default(), path, query);
        let tea = || Slug::new("tea");
        assert_eq!(
            at("/en/articles/tea", Some("utm=1")),
            Route::Page(Key::Article {
                locale: 1,
                slug: tea().unwrap(),
                form: Form::Html
            })
        );
        assert_eq!(
            at("/zh/", Some("x=1&after=tea")),
            Route::Page(Key::List {
                locale: 0,
                topic: None,
                after: tea(),
                size: 20,
                form: Form::Html
            })
        );
        assert_eq!(
            at("/sitemap-2-of-4.xml", None),
            Route::Page(Key::Sitemap { part: 2, of: 4 })
        );
        assert_eq!(at("/en", None), Route::Moved("/en/".into()));
        assert_eq!(
            at("/en/articles/tea/", None),
            Route::Moved("/en/articles/tea".into())
        );
        for path in [
            "/fr/",
            "/en/articles/Tea",
            "/en/articles/a/b",
            "//",
            "//example.org/",
            "*",
            "/media/茶.png",
            "/p/1",
        ] {
            assert_eq!(at(path, None), Route::Other, "{path}");
        }
        assert_eq!(at("/zh/", Some("after=%00")), Route::Other);
    }
}
