//! Where links and images lead: active schemes go, uploaded images get their size, and dead ends are reported.

use diptych_article::{Media, Site, media};
use percent_encoding::percent_decode_str;

use super::{
    Context,
    headings::{Ids, id_for},
    report::Report,
    sanitize::SCHEMES,
    tree::Element,
};

pub fn apply(root: &mut Element, ids: &Ids, context: &Context<'_>, report: &mut Report) {
    root.walk(&mut |element| {
        let attribute = match element.name {
            "a" => "href",
            "img" => "src",
            _ => return,
        };
        if let Some(url) = element
            .take(attribute)
            .and_then(|url| check(url, element, ids, context, report))
        {
            element.attributes.insert(0, (attribute, url));
        }
        if element.name == "img" {
            element.set("alt", element.get("alt").unwrap_or_default().to_owned());
            element.set("loading", "lazy");
        }
    });
}

/// The URL to keep, if any.
fn check(
    url: String,
    element: &mut Element,
    ids: &Ids,
    context: &Context<'_>,
    report: &mut Report,
) -> Option<String> {
    let at = element.at;
    if let Some(fragment) = url.strip_prefix('#') {
        let id = percent_decode_str(fragment).decode_utf8_lossy();
        let target = [id.to_string(), id_for(&id)]
            .into_iter()
            .find(|id| ids.has(id));
        if target.is_none() && !matches!(&*id, "" | "top") {
            report.warn(
                at,
                "broken_fragment",
                format!("links to #{id:.100}, which is not on the page"),
            );
        }
        return Some(target.map_or(url.clone(), |id| format!("#{id}")));
    }
    let scheme = match url::Url::parse(&url) {
        Ok(url) => Some(url.scheme().to_owned()),
        Err(url::ParseError::RelativeUrlWithoutBase) => None,
        Err(why) => {
            report.warn(
                at,
                "removed_attribute",
                format!("has the address {url:.100}, which is removed: {why}"),
            );
            return None;
        }
    };
    if let Some(scheme) = scheme.as_deref().filter(|scheme| !SCHEMES.contains(scheme)) {
        report.warn(
            at,
            "removed_attribute",
            format!("has a {scheme:.20}: address, which is removed"),
        );
        return None;
    }
    let path = url.strip_prefix(&context.site.base_url).unwrap_or(&url);
    let (path, suffix) = path.split_at(path.find(['?', '#']).unwrap_or(path.len()));
    if let Some(digest) = media::digest_in(path) {
        let Some(media) = context.media.get(&digest) else {
            report.refuse(
                at,
                "unknown_media",
                format!("refers to {path:.80}, which has not been uploaded"),
            );
            return None;
        };
        if element.name == "img" {
            set_size(element, media);
            set_sources(element, media);
        }
        report.media.insert(digest);
        return Some(media.path() + suffix);
    }
    if element.name == "img" && scheme.is_none() && !url.starts_with("//") {
        report.warn(
            at,
            "missing_image",
            format!("shows {url:.100}, which is neither uploaded nor a full URL"),
        );
    }
    if let Some((locale, slug)) = Site::parse_article_path(path.trim_end_matches('/'))
        && context.site.locale(locale).is_some()
    {
        report.link(at, locale, slug);
    } else if element.name == "a"
        && !path.is_empty()
        && !path.starts_with("//")
        && (scheme.is_none() || path.starts_with('/'))
    {
        report.path_link(at, path);
    }
    Some(url)
}

/// Gives an image both dimensions, so that a browser keeps the room for it and the page does not
/// jump.
fn set_size(image: &mut Element, media: &Media) {
    let stated = |name| {
        image
            .get(name)
            .and_then(|size| size.trim_end_matches("px").parse::<u32>().ok())
            .map(u64::from)
    };
    let (width, height) = match (
        u64::from(media.width),
        u64::from(media.height),
        stated("width"),
        stated("height"),
    ) {
        (0, ..) | (_, 0, ..) | (.., Some(_), Some(_)) => return,
        (width, height, Some(shown), None) => (shown, shown * height / width),
        (width, height, None, Some(shown)) => (shown * width / height, shown),
        (width, height, None, None) => (width, height),
    };
    image.set("width", width.to_string());
    image.set("height", height.to_string());
}

/// Lets a browser fetch the narrowest copy that fills the room which the image takes.
fn set_sources(image: &mut Element, media: &Media) {
    let Some(sources) = media.source_set() else {
        return;
    };
    let shown = image
        .get("width")
        .and_then(|width| width.parse().ok())
        .unwrap_or(media.width);
    let shown = shown.min(media::TEXT_WIDTH);
    image.set("srcset", sources);
    image.set("sizes", format!("(max-width: {shown}px) 100vw, {shown}px"));
}
