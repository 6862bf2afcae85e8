//! The error pages. They are made at start-up, so that they need nothing when everything is down.

use diptych_article::Site;
use diptych_wire::Problem;
use http::{HeaderValue, StatusCode, header, request::Parts};

use super::{negotiate, route};
use crate::{
    Theme,
    caching::{self, Caching},
    page::{Content, Page},
    pages::{self, Form},
};

/// Each has one page for each locale, and then one in JSON.
pub struct ErrorPages {
    not_found: Vec<Content>,
    gone: Vec<Content>,
    unavailable: Vec<Page>,
}

/// Which of them an address gets.
enum Choice {
    ByAddress(usize),
    ByReader(usize),
}

fn choose(site: &Site, request: &Parts) -> Choice {
    let path = request.uri.path();
    if route::form(path) == Form::Json {
        return Choice::ByAddress(site.locales.len());
    }
    route::locale(site, path).map_or_else(
        || {
            let preferred = negotiate::preferred(&Vec::from_iter(&site.locales), &request.headers);
            Choice::ByReader(
                preferred
                    .and_then(|locale| site.place(&locale.code))
                    .unwrap_or(0),
            )
        },
        Choice::ByAddress,
    )
}

impl ErrorPages {
    pub fn new(theme: &Theme) -> anyhow::Result<Self> {
        let all = |status| {
            let kinds = (0..theme.site.locales.len())
                .map(|locale| (locale, Form::Html))
                .chain([(0, Form::Json)]);
            kinds
                .map(|(locale, form)| {
                    pages::error(theme, locale, form, status).map(Content::in_every_coding)
                })
                .collect::<Result<Vec<_>, _>>()
        };
        let unavailable = all(StatusCode::SERVICE_UNAVAILABLE)?
            .into_iter()
            .map(|content| {
                let mut page = Page::new(content, Caching::Never);
                page.set(
                    header::RETRY_AFTER,
                    &Problem::RETRY_AFTER_SECONDS.to_string(),
                );
                page
            });
        Ok(Self {
            not_found: all(StatusCode::NOT_FOUND)?,
            gone: all(StatusCode::GONE)?,
            unavailable: unavailable.collect(),
        })
    }

    pub fn unavailable(&self, site: &Site, request: &Parts) -> &Page {
        let (Choice::ByAddress(place) | Choice::ByReader(place)) = choose(site, request);
        &self.unavailable[place]
    }

    /// A 410, or else a 404.
    pub fn page(&self, status: StatusCode, site: &Site, request: &Parts, caching: Caching) -> Page {
        let pages = if status == StatusCode::GONE {
            &self.gone
        } else {
            &self.not_found
        };
        match choose(site, request) {
            Choice::ByAddress(place) => Page::new(pages[place].clone(), caching),
            Choice::ByReader(place) => {
                let mut page = Page::new(pages[place].clone(), caching);
                page.headers.insert(
                    header::VARY,
                    HeaderValue::from_static("Accept-Encoding, Accept-Language"),
                );
                // It ignores `Vary`, and would give every reader the first one's language.
                page.set(caching::CLOUDFLARE, caching::NOT_AT_CLOUDFLARE);
                page
            }
        }
    }
}
