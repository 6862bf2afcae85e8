//! What a public URL asks for. A query string counts only where it names a page of a list.

use diptych_article::{PublicId, Site, Slug, media};

use crate::pages::Key;

#[derive(Debug, PartialEq)]
pub enum Route {
    Page(Key),
    Root,
    Robots,
    Styles,
    ShortLink(PublicId),
    /// The same page, with or without a final slash.
    Moved(String),
    /// Nothing, unless it is an article's old path.
    Other,
}

/// The language in which to answer: the URL's, or else the site's first.
pub fn locale(site: &Site, path: &str) -> usize {
    place(site, path.split('/').nth(1).unwrap_or_default()).unwrap_or(0)
}

fn place(site: &Site, code: &str) -> Option<usize> {
    site.locales.iter().position(|locale| locale.code == code)
}

pub fn route(site: &Site, path: &str, query: Option<&str>) -> Route {
    if let Some(route) = exact(site, path, query) {
        return route;
    }
    let other = path.strip_suffix('/').map_or_else(|| format!("{path}/"), str::to_owned);
    match exact(site, &other, None) {
        Some(Route::Page(Key::Article { .. } | Key::List { .. })) if query.and_then(after).is_none() => {
            Route::Moved(other)
        }
        _ => Route::Other,
    }
}

fn after(query: &str) -> Option<&str> {
    query.split('&').find_map(|pair| pair.strip_prefix("after="))
}

fn exact(site: &Site, path: &str, query: Option<&str>) -> Option<Route> {
    let mut segments = path.strip_prefix('/')?.splitn(3, '/');
    let list = |locale, topic| {
        let after = query.and_then(after).map(Slug::new).map_or(Some(None), |slug| slug.map(Some))?;
        Some(Key::List { locale: place(site, locale)?, topic, after })
    };
    let key = match (segments.next()?, segments.next(), segments.next()) {
        (locale, Some("articles"), Some(slug)) => {
            Key::Article { locale: place(site, locale)?, slug: Slug::new(slug)? }
        }
        (locale, Some("topics"), Some(topic)) => list(locale, Some(Slug::new(topic)?))?,
        (locale, Some(""), None) => list(locale, None)?,
        ("", None, _) => return Some(Route::Root),
        ("robots.txt", None, _) => return Some(Route::Robots),
        ("static", Some("site.css"), None) => return Some(Route::Styles),
        ("p", Some(id), None) => return PublicId::new(id).map(Route::ShortLink),
        ("media", Some(name), None) => {
            let (extension, _) = media::TYPES.iter().find(|(extension, _)| {
                name.get(64..).and_then(|end| end.strip_prefix('.')) == Some(extension)
            })?;
            Key::Media { digest: media::digest_in(path)?, extension }
        }
        ("sitemap.xml", None, _) => Key::Sitemap { part: 0, of: 0 },
        (name, None, _) => {
            let (part, of) = name.strip_prefix("sitemap-")?.strip_suffix(".xml")?.split_once("-of-")?;
            Key::Sitemap { part: part.parse().ok()?, of: of.parse().ok().filter(|of| *of > 1)? }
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
            Route::Page(Key::Article { locale: 1, slug: tea().unwrap() })
        );
        assert_eq!(
            at("/zh/", Some("x=1&after=tea")),
            Route::Page(Key::List { locale: 0, topic: None, after: tea() })
        );
        assert_eq!(at("/sitemap-2-of-4.xml", None), Route::Page(Key::Sitemap { part: 2, of: 4 }));
        assert_eq!(at("/en", None), Route::Moved("/en/".into()));
        assert_eq!(at("/en/articles/tea/", None), Route::Moved("/en/articles/tea".into()));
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
