//! The sitemap's XML. It holds only origins, locale codes, slugs and times, none of which needs escaping.

use diptych_article::{Locale, Site};
use diptych_proto as pb;

const OPENING: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const NAMESPACE: &str = r#"xmlns="http://www.sitemaps.org/schemas/sitemap/0.9""#;

/// Asked for the `whole` of a large sitemap, this is its index.
pub fn xml(site: &Site, found: &pb::GetSitemapResponse, whole: bool, with_home: bool) -> String {
    let base = &site.base_url;
    let parts = found.parts;
    if whole && parts > 1 {
        let part =
            |part| format!("<sitemap><loc>{base}/sitemap-{part}-of-{parts}.xml</loc></sitemap>\n");
        let parts: String = (1..=parts).map(part).collect();
        return format!("{OPENING}\n<sitemapindex {NAMESPACE}>\n{parts}</sitemapindex>\n");
    }
    let mut xml =
        format!("{OPENING}\n<urlset {NAMESPACE} xmlns:xhtml=\"http://www.w3.org/1999/xhtml\">\n");
    if with_home {
        add(
            &mut xml,
            None,
            site.locales
                .iter()
                .map(|locale| (locale, format!("{base}/{}/", locale.code)))
                .collect(),
        );
    }
    for pb::SitemapEntry {
        slug,
        locales,
        updated,
    } in &found.entries
    {
        let present = site
            .locales
            .iter()
            .filter(|locale| locales.contains(&locale.code));
        add(
            &mut xml,
            updated.as_deref(),
            present
                .map(|locale| {
                    (
                        locale,
                        format!("{base}{}", Site::article_path(&locale.code, slug)),
                    )
                })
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
