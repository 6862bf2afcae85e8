//! The sitemap's XML. It holds only origins, locale codes, encoded paths and times, none of which needs escaping.

use diptych_article::{Locale, Paths, Site};
use diptych_proto as pb;

use super::list_path;

const OPENING: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const NAMESPACE: &str = r#"xmlns="http://www.sitemaps.org/schemas/sitemap/0.9""#;

/// Asked for the `whole` of a large sitemap, this is its index. With the `state` of the site, it also has the lists.
pub fn xml(
    site: &Site,
    found: &pb::GetSitemapResponse,
    whole: bool,
    state: Option<&pb::GetSiteResponse>,
) -> String {
    let base = &site.base_url;
    let parts = found.parts;
    if whole && parts > 1 {
        let part =
            |part| format!("<sitemap><loc>{base}/sitemap-{part}-of-{parts}.xml</loc></sitemap>\n");
        let parts: String = (0..=parts).map(part).collect();
        return format!("{OPENING}\n<sitemapindex {NAMESPACE}>\n{parts}</sitemapindex>\n");
    }
    let mut xml =
        format!("{OPENING}\n<urlset {NAMESPACE} xmlns:xhtml=\"http://www.w3.org/1999/xhtml\">\n");
    if let Some(state) = state {
        let readable = site
            .locales
            .iter()
            .filter(|locale| state.locales.is_empty() || state.locales.contains(&locale.code));
        add(
            &mut xml,
            None,
            readable
                .map(|locale| (locale, site.url(&list_path(state, &locale.code))))
                .collect(),
        );
    }
    for pb::SitemapEntry {
        slug,
        locales,
        updated,
        paths,
    } in &found.entries
    {
        let paths = Paths(paths.clone());
        let present = site
            .locales
            .iter()
            .filter(|locale| locales.contains(&locale.code));
        add(
            &mut xml,
            updated.as_deref(),
            present
                .map(|locale| (locale, site.url(&paths.of(&locale.code, slug))))
                .collect(),
        );
    }
    xml + "</urlset>\n"
}

/// Each edition names all of them, and the first as the default.
fn add(xml: &mut String, updated: Option<&str>, editions: Vec<(&Locale, String)>) {
    let updated = updated
        .map(|time| format!("<lastmod>{time}</lastmod>"))
        .unwrap_or_default();
    let default = editions.first().map(|(_, url)| ("x-default", url));
    let alternates: String = (editions
        .iter()
        .map(|(locale, url)| (locale.tag.as_str(), url))
        .chain(default))
    .map(|(tag, url)| format!(r#"<xhtml:link rel="alternate" hreflang="{tag}" href="{url}"/>"#))
    .collect();
    xml.extend(
        editions
            .iter()
            .map(|(_, url)| format!("<url><loc>{url}</loc>{updated}{alternates}</url>\n")),
    );
}
