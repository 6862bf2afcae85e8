//! What browsers and CDNs may do with a page, in the headers that each of them reads.

use diptych_article::CacheTag;
use http::{HeaderName, header::CACHE_CONTROL};

/// Fastly may keep what is only `no-store`.
pub const NEVER: &str = "private, no-store";
const FOREVER: &str = "public, max-age=31536000, immutable";

/// Cloudflare ignores `Cache-Control` beside `Surrogate-Control`. It also has browsers keep for four hours whatever it
/// caches, unless it is set up not to. So it is told in its own header, and by default to stay out.
pub const CLOUDFLARE: HeaderName = HeaderName::from_static("cloudflare-cdn-cache-control");
pub const NOT_AT_CLOUDFLARE: &str = "no-store";

/// What is known of the CDNs in front.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    /// In seconds. Zero unless something purges them.
    pub ttl: u64,
    /// Whether Cloudflare may be among those that are purged.
    pub has_cloudflare: bool,
}

#[derive(Default)]
pub enum Caching {
    /// Failures, and any route that made no choice.
    #[default]
    Never,
    /// Browsers always ask again. A CDN keeps it for the edge's TTL, or until one of the tags is purged.
    UntilPurged { tags: Vec<CacheTag>, edge: Edge },
    /// The URL holds a hash of the bytes.
    Forever,
    /// The same, but a CDN drops it when this tag is purged.
    UntilErased(CacheTag),
}

impl Caching {
    pub fn headers(self, is_html: bool) -> Vec<(HeaderName, String)> {
        match self {
            Self::Never => vec![(CACHE_CONTROL, NEVER.into())],
            Self::Forever => vec![(CACHE_CONTROL, FOREVER.into())],
            Self::UntilErased(tag) => [tagged(&[tag]), Self::Forever.headers(is_html)].concat(),
            Self::UntilPurged { mut tags, edge } => {
                tags.retain(|tag| *tag != CacheTag::site());
                tags.push(CacheTag::site());
                [tagged(&tags), until_purged(edge, is_html)].concat()
            }
        }
    }
}

fn tagged(tags: &[CacheTag]) -> Vec<(HeaderName, String)> {
    let tags = Vec::from_iter(tags.iter().map(CacheTag::as_str));
    vec![
        (HeaderName::from_static("surrogate-key"), tags.join(" ")),
        (HeaderName::from_static("cache-tag"), tags.join(",")),
    ]
}

fn until_purged(edge: Edge, is_html: bool) -> Vec<(HeaderName, String)> {
    // Cloudflare would hide email addresses behind a script that the page's policy blocks.
    let unchanged = if is_html { ", no-transform" } else { "" };
    if edge.ttl == 0 {
        let control = format!("public, max-age=0, must-revalidate{unchanged}");
        return vec![
            (CACHE_CONTROL, control),
            (CLOUDFLARE, NOT_AT_CLOUDFLARE.into()),
        ];
    }
    let control = format!("public, max-age=0, s-maxage={}{unchanged}", edge.ttl);
    let at_edges = format!("max-age={}", edge.ttl);
    let at_cloudflare = match edge.has_cloudflare {
        true => at_edges.clone(),
        false => NOT_AT_CLOUDFLARE.into(),
    };
    vec![
        (CACHE_CONTROL, control),
        (HeaderName::from_static("surrogate-control"), at_edges),
        (CLOUDFLARE, at_cloudflare),
    ]
}
