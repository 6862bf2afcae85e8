//! Turns a page into the answer that one request asked for (RFC 9110, sections 12 to 14).

use std::ops::Range;

use diptych_article::Locale;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header};

use crate::{
    caching,
    compress::Coding,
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
    if let Some(range) = wanted_range(page, request) {
        return part(response, page, kept, range);
    }
    let mut body = &page.plain;
    if let Some(coding) = coding(page, request)
        && let Some(compressed) = page.body_in(coding)
    {
        body = compressed;
        let name = HeaderValue::from_static(coding.name());
        response
            .headers_mut()
            .insert(header::CONTENT_ENCODING, name);
    }
    *response.status_mut() = page.status;
    *response.body_mut() = transfer::PUBLIC.send(body, 0..body.len(), kept)?;
    Some(response)
}

/// The bytes that the request asks for, if it asks for one range of a file. The range may be empty.
fn wanted_range(page: &Page, request: &HeaderMap) -> Option<Range<usize>> {
    let asked = request
        .get(header::RANGE)
        .filter(|_| page.headers.contains_key(header::ACCEPT_RANGES))?;
    if request
        .get(header::IF_RANGE)
        .is_some_and(|held| Some(held) != page.headers.get(header::ETAG))
    {
        return None;
    }
    let (first, last) = asked
        .to_str()
        .ok()?
        .strip_prefix("bytes=")?
        .trim()
        .split_once('-')?;
    let length = page.plain.len();
    let (start, end) = match (first.parse::<usize>(), last.parse::<usize>()) {
        (Ok(first), Ok(last)) if first <= last => (first, last.saturating_add(1)),
        (Ok(first), _) if last.is_empty() => (first, length),
        (_, Ok(suffix)) if first.is_empty() => (length.saturating_sub(suffix), length),
        _ => return None,
    };
    Some(start..end.min(length))
}

fn part(
    mut response: Response<PageBody>,
    page: &Page,
    kept: Kept,
    range: Range<usize>,
) -> Option<Response<PageBody>> {
    let length = page.plain.len();
    let stated = if range.is_empty() {
        *response.status_mut() = StatusCode::RANGE_NOT_SATISFIABLE;
        response.headers_mut().insert(
            header::CACHE_CONTROL,
            HeaderValue::from_static(caching::NEVER),
        );
        format!("bytes */{length}")
    } else {
        *response.status_mut() = StatusCode::PARTIAL_CONTENT;
        *response.body_mut() = transfer::PUBLIC.send(&page.plain, range.clone(), kept)?;
        format!("bytes {}-{}/{length}", range.start, range.end - 1)
    };
    response
        .headers_mut()
        .insert(header::CONTENT_RANGE, stated.try_into().ok()?);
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

/// The coding that the answer's body needs and the page does not have yet.
pub fn missing_coding(page: &Page, request: &HeaderMap) -> Option<Coding> {
    coding(page, request)
        .filter(|coding| page.body_in(*coding).is_none() && !is_unchanged(page, request))
}

fn coding(page: &Page, request: &HeaderMap) -> Option<Coding> {
    let stated = |name: &str| {
        weighted(request, header::ACCEPT_ENCODING).find(|(item, _)| item.eq_ignore_ascii_case(name))
    };
    if !page.offers(Coding::Gzip) || !request.contains_key(header::ACCEPT_ENCODING) {
        return None;
    }
    let [brotli, gzip] = [Coding::Brotli, Coding::Gzip].map(|coding| {
        stated(coding.name())
            .or_else(|| stated("*"))
            .map_or(0.0, |(_, weight)| weight)
    });
    if brotli > 0.0 && brotli >= gzip && page.offers(Coding::Brotli) {
        Some(Coding::Brotli)
    } else {
        (gzip > 0.0).then_some(Coding::Gzip)
    }
}

fn language(tag: &str) -> String {
    tag.split('-').next().unwrap_or_default().to_lowercase()
}

/// Whether the tag is of Chinese in Traditional characters. A script that it names counts before its region.
fn is_traditional(tag: &str) -> bool {
    let has = |names: &[&str]| {
        tag.split('-')
            .any(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
    };
    language(tag) == "zh" && !has(&["hans"]) && has(&["hant", "tw", "hk", "mo"])
}

/// The reader's favourite: by whole tag, then by language and script, then by language. Else the first that the
/// reader has not ruled out.
pub fn preferred<'a>(offered: &[&'a Locale], request: &HeaderMap) -> Option<&'a Locale> {
    let (mut wanted, refused): (Vec<_>, Vec<_>) =
        weighted(request, header::ACCEPT_LANGUAGE).partition(|(_, weight)| *weight > 0.0);
    wanted.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let is_refused = |locale: &Locale| {
        refused.iter().any(|(tag, _)| {
            locale.tag.eq_ignore_ascii_case(tag) || language(&locale.tag).eq_ignore_ascii_case(tag)
        })
    };
    let allowed = || offered.iter().filter(|locale| !is_refused(locale));
    let matching = |(tag, _): (&str, f32)| {
        let of_language = || allowed().filter(|locale| language(&locale.tag) == language(tag));
        let exact = offered
            .iter()
            .find(|locale| locale.tag.eq_ignore_ascii_case(tag));
        exact
            .or_else(|| {
                of_language().find(|locale| is_traditional(&locale.tag) == is_traditional(tag))
            })
            .or_else(|| of_language().next())
    };
    wanted
        .into_iter()
        .find_map(matching)
        .or_else(|| allowed().next())
        .or(offered.first())
        .copied()
}
