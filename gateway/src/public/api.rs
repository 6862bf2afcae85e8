//! The routes of the public JSON. One table both routes requests and describes them.

use std::borrow::Cow;

use diptych_article::{Site, Slug, Term, TermKind, limits};

use super::route::Route;
use crate::{
    pages::{Form, Key, Search},
    query,
};

pub const DESCRIPTION_PATH: &str = "/api/v1/openapi.json";

pub struct Endpoint {
    pub name: &'static str,
    pub path: &'static str,
    pub about: &'static str,
    pub parameters: &'static [Parameter],
    /// The name of a message in public.proto.
    pub answer: &'static str,
    /// Fails with what is wrong with a parameter.
    route: fn(Asked<'_>) -> Result<Route, &'static str>,
}

pub struct Parameter {
    pub name: &'static str,
    pub takes: Takes,
    pub about: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Text,
    Count,
    Flag,
    /// The only kind that is required.
    Path,
}

const TOPIC: Parameter = Parameter {
    name: "topic",
    takes: Takes::Text,
    about: "Only articles of the topic that has this slug.",
};
const TAG: Parameter = Parameter {
    name: "tag",
    takes: Takes::Text,
    about: "Only articles with the tag that has this slug. It cannot be given with a topic.",
};
const PAGE_SIZE: Parameter = Parameter {
    name: "pageSize",
    takes: Takes::Count,
    about: "20 unless set; at most 200.",
};
const RESULTS: Parameter = Parameter {
    about: "10 unless set; at most 50. The first 1,000 results can be reached.",
    ..PAGE_SIZE
};
const PAGE_TOKEN: Parameter = Parameter {
    name: "pageToken",
    takes: Takes::Text,
    about: "The nextPageToken of the page before.",
};
const ABSOLUTE_URLS: Parameter = Parameter {
    name: "absoluteUrls",
    takes: Takes::Flag,
    about: "Makes the addresses in the HTML absolute, so that they work from another origin.",
};
const QUERY: Parameter = Parameter {
    name: "q",
    takes: Takes::Text,
    about: "Text, never syntax. At most 200 characters.",
};
const ROOT: Parameter = Parameter {
    name: "root",
    takes: Takes::Text,
    about: "Only the page that has this slug, and those below it.",
};
const PATH: Parameter = Parameter {
    name: "path",
    takes: Takes::Path,
    about: "An address on the site, percent-encoded or not. A query or fragment in it is ignored.",
};

pub const ENDPOINTS: [Endpoint; 8] = [
    Endpoint {
        name: "GetArticle",
        path: "/api/v1/{locale}/articles/{slug}",
        about: "One edition, with its text.",
        parameters: &[ABSOLUTE_URLS],
        answer: "PublicArticle",
        route: article,
    },
    Endpoint {
        name: "ListArticles",
        path: "/api/v1/{locale}/articles",
        about: "Articles, newest first.",
        parameters: &[TOPIC, TAG, PAGE_SIZE, PAGE_TOKEN],
        answer: "PublicArticles",
        route: articles,
    },
    Endpoint {
        name: "Search",
        path: "/api/v1/{locale}/search",
        about: "Articles and pages that match, best first.",
        parameters: &[QUERY, RESULTS, PAGE_TOKEN],
        answer: "PublicSearch",
        route: search,
    },
    Endpoint {
        name: "ListTopics",
        path: "/api/v1/{locale}/topics",
        about: "Topics that have an article, by slug.",
        parameters: &[PAGE_SIZE, PAGE_TOKEN],
        answer: "PublicTopics",
        route: |asked| terms(asked, TermKind::Topic),
    },
    Endpoint {
        name: "ListTags",
        path: "/api/v1/{locale}/tags",
        about: "Tags that have an article, by slug.",
        parameters: &[PAGE_SIZE, PAGE_TOKEN],
        answer: "PublicTags",
        route: |asked| terms(asked, TermKind::Tag),
    },
    Endpoint {
        name: "GetTree",
        path: "/api/v1/{locale}/tree",
        about: "Trees of pages, in reading order.",
        parameters: &[ROOT],
        answer: "PublicTree",
        route: tree,
    },
    Endpoint {
        name: "ResolveInLocale",
        path: "/api/v1/{locale}/resolve",
        about: "The edition that an address leads to. The locale decides only where the root leads.",
        parameters: &[PATH],
        answer: "PublicResolution",
        route: resolve,
    },
    Endpoint {
        name: "Resolve",
        path: "/api/v1/resolve",
        about: "The edition that an address leads to. The root leads to the site's first locale.",
        parameters: &[PATH],
        answer: "PublicResolution",
        route: resolve,
    },
];

/// A request whose path fits an endpoint.
struct Asked<'a> {
    /// The site's first, unless the path names one.
    locale: usize,
    slug: Option<Slug>,
    query: Option<&'a str>,
}

pub fn route(site: &Site, path: &str, query: Option<&str>) -> Option<Route> {
    if path == DESCRIPTION_PATH {
        return Some(Route::Description);
    }
    ENDPOINTS.iter().find_map(|endpoint| {
        let asked = Asked::new(site, endpoint.path, path, query)?;
        Some((endpoint.route)(asked).unwrap_or_else(Route::Malformed))
    })
}

impl<'a> Asked<'a> {
    fn new(site: &Site, template: &str, path: &str, query: Option<&'a str>) -> Option<Self> {
        let mut asked = Self {
            locale: 0,
            slug: None,
            query,
        };
        let mut segments = path.split('/');
        for expected in template.split('/') {
            match (expected, segments.next()?) {
                ("{locale}", code) => asked.locale = site.place(code)?,
                ("{slug}", slug) => asked.slug = Some(Slug::new(slug)?),
                (_, segment) if segment == expected => {}
                _ => return None,
            }
        }
        segments.next().is_none().then_some(asked)
    }

    fn text(&self, parameter: &Parameter) -> Option<Cow<'a, str>> {
        query::parameter(self.query, parameter.name)
    }

    fn slug(
        &self,
        parameter: &Parameter,
        fault: &'static str,
    ) -> Result<Option<Slug>, &'static str> {
        query::slug_in(self.query, parameter.name).ok_or(fault)
    }

    fn after(&self) -> Result<Option<Slug>, &'static str> {
        self.slug(&PAGE_TOKEN, NOT_OUR_TOKEN)
    }

    fn size(&self, default: u8, maximum: u8) -> Result<u8, &'static str> {
        match self.text(&PAGE_SIZE).map(|text| text.parse::<u32>()) {
            None | Some(Ok(0)) => Ok(default),
            Some(Ok(size)) => Ok(size.try_into().unwrap_or(maximum).min(maximum)),
            Some(Err(_)) => Err("pageSize must be a whole number"),
        }
    }
}

const NOT_OUR_TOKEN: &str = "pageToken is not one of ours";
const MAX_LIST_SIZE: u8 = 200;

fn article(asked: Asked<'_>) -> Result<Route, &'static str> {
    let flag = asked.text(&ABSOLUTE_URLS).unwrap_or("false".into());
    let has_absolute_urls = flag.to_lowercase().parse();
    Ok(Route::Page(Key::ArticleJson {
        locale: asked.locale,
        slug: asked.slug.ok_or("slug is missing")?,
        has_absolute_urls: has_absolute_urls.map_err(|_| "absoluteUrls must be true or false")?,
    }))
}

fn articles(asked: Asked<'_>) -> Result<Route, &'static str> {
    let topic = asked.slug(&TOPIC, "topic must be a slug")?;
    let tag = asked.slug(&TAG, "tag must be a slug")?;
    let term = |kind| move |slug| Term { kind, slug };
    let term = match (topic, tag) {
        (Some(_), Some(_)) => return Err("tag cannot be given with a topic"),
        (topic, None) => topic.map(term(TermKind::Topic)),
        (None, tag) => tag.map(term(TermKind::Tag)),
    };
    Ok(Route::Page(Key::List {
        locale: asked.locale,
        term,
        after: asked.after()?,
        size: asked.size(Key::LIST_SIZE, MAX_LIST_SIZE)?,
        form: Form::Json,
    }))
}

fn search(asked: Asked<'_>) -> Result<Route, &'static str> {
    const MAX_RESULTS: u8 = 50;
    let skipped = asked.text(&PAGE_TOKEN).map_or(Ok(0), |text| text.parse());
    let search = Search {
        locale: asked.locale,
        query: asked.text(&QUERY).unwrap_or_default().trim().into(),
        skipped: skipped.map_err(|_| NOT_OUR_TOKEN)?,
        size: asked.size(Search::SIZE, MAX_RESULTS)?,
        form: Form::Json,
    };
    if search.is_too_long() {
        return Err("q may have at most 200 characters");
    }
    Ok(Route::Search(search))
}

fn terms(asked: Asked<'_>, kind: TermKind) -> Result<Route, &'static str> {
    Ok(Route::Page(Key::TermsJson {
        locale: asked.locale,
        kind,
        after: asked.after()?,
        size: asked.size(Key::LIST_SIZE, MAX_LIST_SIZE)?,
    }))
}

fn tree(asked: Asked<'_>) -> Result<Route, &'static str> {
    Ok(Route::Page(Key::Tree {
        locale: asked.locale,
        root: asked.slug(&ROOT, "root must be a slug")?,
    }))
}

fn resolve(asked: Asked<'_>) -> Result<Route, &'static str> {
    let address = asked.text(&PATH).unwrap_or_default();
    let encoded = address.split(['?', '#']).next().unwrap_or_default();
    let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    if !path.starts_with('/') {
        return Err("path must begin with a slash");
    }
    if path.len() > limits::URL.maximum {
        return Err("path is longer than any address");
    }
    Ok(Route::Page(Key::Resolution {
        locale: asked.locale,
        path: path.into(),
    }))
}
