//! Turns a page into the answer that one request asked for (RFC 9110, sections 12 and 13).

use std::sync::Arc;

use bytes::Bytes;
use diptych_article::Locale;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header};

use crate::{
    page::Page,
    transfer::{self, Kept, PageBody},
};

fn values(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    headers
        .get_all(name)
        .into_iter()
        .filter_map(|value| value.to_str().ok())
}

/// Each item of a list such as `gzip;q=0.8, br`, with its weight.
fn weighted(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = (&str, f32)> {
    values(headers, name)
        .flat_map(|list| list.split(','))
        .map(|item| {
            let (item, parameter) = item.split_once(';').unwrap_or((item, ""));
            let weight = parameter
                .trim()
                .strip_prefix(['q', 'Q'])
                .and_then(|rest| rest.strip_prefix('=')?.parse().ok());
            (item.trim(), weight.unwrap_or(1.0))
        })
}

/// A HEAD request gets the same answer. The server leaves out the body. `None` if there is no room to send a large one.
pub fn respond(page: &Page, kept: Kept, request: &HeaderMap) -> Option<Response<PageBody>> {
    let mut response = Response::new(transfer::empty());
    *response.headers_mut() = page.headers.clone();
    if is_unchanged(page, request) {
        *response.status_mut() = StatusCode::NOT_MODIFIED;
        response.headers_mut().remove(header::CONTENT_TYPE);
        return Some(response);
    }
    let (coding, body) = encoded(page, request);
    if let Some(coding) = coding {
        response
            .headers_mut()
            .insert(header::CONTENT_ENCODING, HeaderValue::from_static(coding));
    }
    *response.status_mut() = page.status;
    *response.body_mut() = transfer::PUBLIC.send(body, kept)?;
    Some(response)
}

fn is_unchanged(page: &Page, request: &HeaderMap) -> bool {
    let mut held = values(request, header::IF_NONE_MATCH)
        .flat_map(|list| list.split(','))
        .map(str::trim);
    held.any(|held| {
        let current = values(&page.headers, header::ETAG).next();
        current.is_some_and(|current| {
            held == "*" || held.trim_start_matches("W/") == current.trim_start_matches("W/")
        })
    })
}

fn encoded<'a>(page: &'a Page, request: &HeaderMap) -> (Option<&'static str>, &'a Arc<Bytes>) {
    let stated = |coding: &str| {
        weighted(request, header::ACCEPT_ENCODING)
            .find(|(item, _)| item.eq_ignore_ascii_case(coding))
    };
    if page.gzip.is_empty() || !request.contains_key(header::ACCEPT_ENCODING) {
        return (None, &page.plain);
    }
    let [brotli, gzip] = ["br", "gzip"].map(|coding| {
        stated(coding)
            .or_else(|| stated("*"))
            .map_or(0.0, |(_, weight)| weight)
    });
    match (brotli, gzip) {
        _ if brotli > 0.0 && brotli >= gzip => (Some("br"), &page.brotli),
        _ if gzip > 0.0 => (Some("gzip"), &page.gzip),
        _ => (None, &page.plain),
    }
}

/// The reader's favourite, by whole tag and then by language; or else the first.
pub fn preferred<'a>(offered: &[&'a Locale], request: &HeaderMap) -> Option<&'a Locale> {
    let language = |tag: &str| tag.split('-').next().unwrap_or_default().to_lowercase();
    let mut wanted: Vec<_> = weighted(request, header::ACCEPT_LANGUAGE)
        .filter(|(_, weight)| *weight > 0.0)
        .collect();
    wanted.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let matching = |(tag, _): (&str, f32)| {
        let exact = offered
            .iter()
            .find(|locale| locale.tag.eq_ignore_ascii_case(tag));
        exact.or_else(|| {
            offered
                .iter()
                .find(|locale| language(&locale.tag) == language(tag))
        })
    };
    wanted
        .into_iter()
        .find_map(matching)
        .or(offered.first())
        .copied()
}
