//! A page that is ready to send: its headers are written and its body is compressed, once.

use std::{io::Write, sync::Arc};

use bytes::Bytes;
use diptych_article::{CacheTag, Digest, Locale};
use flate2::{Compression, write::GzEncoder};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};

pub const HTML: &str = "text/html; charset=utf-8";
pub const JSON: &str = "application/json";
pub const TEXT: &str = "text/plain; charset=utf-8";

/// An SVG that is opened on its own is a document, and could otherwise run script on this origin.
const SVG_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox";

/// What browsers and CDNs may do with a page.
#[derive(Default)]
pub enum Caching {
    /// Failures, and any route that made no choice.
    #[default]
    Never,
    /// Browsers always ask again. A CDN keeps it for `edge_ttl` seconds, or until one of the tags is purged.
    UntilPurged { tags: Vec<CacheTag>, edge_ttl: u64 },
    /// The URL holds a hash of the bytes.
    Forever,
    /// The same, but a CDN drops it when this tag is purged.
    UntilErased(CacheTag),
}

/// The part of a page that takes work to make, in the form in which Redis shares it.
#[derive(Clone, prost::Message)]
pub struct Content {
    #[prost(uint32, tag = "1")]
    pub status: u32,
    #[prost(string, tag = "2")]
    pub media_type: String,
    #[prost(string, optional, tag = "3")]
    pub language: Option<String>,
    #[prost(string, optional, tag = "4")]
    pub location: Option<String>,
    #[prost(string, tag = "5")]
    digest: String,
    #[prost(bytes = "vec", tag = "6")]
    plain: Vec<u8>,
    /// Empty where compression is no use.
    #[prost(bytes = "vec", tag = "7")]
    gzip: Vec<u8>,
    #[prost(bytes = "vec", tag = "8")]
    brotli: Vec<u8>,
    /// When it must be read again, in milliseconds since 1970. It does not restart in a second cache.
    #[prost(int64, tag = "9")]
    pub expires: i64,
    /// The Content-Security-Policy of an HTML page.
    #[prost(string, optional, tag = "10")]
    pub policy: Option<String>,
    /// What outdates it. The first is its key's own cache tag.
    #[prost(message, repeated, tag = "11")]
    pub dependencies: Vec<Dependency>,
    /// Whether `?after=` leads to more of it.
    #[prost(bool, tag = "12")]
    pub is_paged: bool,
}

#[derive(Clone, prost::Message)]
pub struct Dependency {
    #[prost(string, tag = "1")]
    pub tag: String,
    /// The page has every bump of the tag up to this counter.
    #[prost(uint64, tag = "2")]
    pub counter: u64,
}

impl Content {
    pub fn new(status: StatusCode, media_type: &str, plain: impl Into<Vec<u8>>) -> Self {
        Self::compressed(status, media_type, plain.into(), compress_well)
    }

    /// For what no cache keeps. Compressing it well would take longer than sending the difference.
    pub fn for_one_answer(status: StatusCode, media_type: &str, plain: impl Into<Vec<u8>>) -> Self {
        Self::compressed(status, media_type, plain.into(), compress_quickly)
    }

    fn compressed(
        status: StatusCode,
        media_type: &str,
        plain: Vec<u8>,
        compress: fn(&[u8]) -> std::io::Result<Compressed>,
    ) -> Self {
        const WORTH_COMPRESSING: usize = 256;
        let is_text = media_type.starts_with("text/")
            || media_type.contains("xml")
            || media_type.ends_with("json");
        let compressed = (is_text && plain.len() >= WORTH_COMPRESSING).then(|| compress(&plain));
        let (gzip, brotli) = compressed.and_then(Result::ok).unwrap_or_default();
        let status = status.as_u16().into();
        let digest = Digest::of(&plain).to_string();
        Self {
            status,
            media_type: media_type.into(),
            digest,
            plain,
            gzip,
            brotli,
            ..Self::default()
        }
    }

    pub fn has_status(&self, status: StatusCode) -> bool {
        self.status == u32::from(status.as_u16())
    }

    pub fn plain(&self) -> &[u8] {
        &self.plain
    }

    pub fn in_language(self, locale: &Locale) -> Self {
        Self {
            language: Some(locale.tag.clone()),
            ..self
        }
    }

    /// `path` is decoded.
    pub fn redirect(status: StatusCode, path: &str) -> Self {
        Self {
            location: Some(diptych_article::path::encode(path)),
            ..Self::new(status, TEXT, "")
        }
    }
}

/// With gzip, and with Brotli.
type Compressed = (Vec<u8>, Vec<u8>);

fn gzip(plain: &[u8], level: Compression) -> std::io::Result<Vec<u8>> {
    let mut gzip = GzEncoder::new(Vec::new(), level);
    gzip.write_all(plain)?;
    gzip.finish()
}

fn compress_quickly(plain: &[u8]) -> std::io::Result<Compressed> {
    Ok((gzip(plain, Compression::fast())?, Vec::new()))
}

fn compress_well(plain: &[u8]) -> std::io::Result<Compressed> {
    // The encoder clears memory in proportion to its window, so a small page gets a small one. Below 17 bits
    // it falls back to a table of 32 MiB, which takes ten times as long as the rest of a miss.
    let lgwin = (plain.len().next_power_of_two().ilog2() as i32).clamp(17, 22);
    let options = brotli::enc::BrotliEncoderParams {
        quality: 5,
        lgwin,
        size_hint: plain.len(),
        ..Default::default()
    };
    let mut brotli = Vec::new();
    brotli::BrotliCompress(&mut &*plain, &mut brotli, &options)?;
    Ok((gzip(plain, Compression::default())?, brotli))
}

pub struct Page {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub is_paged: bool,
    pub plain: Arc<Bytes>,
    pub gzip: Arc<Bytes>,
    pub brotli: Arc<Bytes>,
}

impl Page {
    pub fn new(content: Content, caching: Caching) -> Self {
        let status = u16::try_from(content.status)
            .ok()
            .and_then(|status| status.try_into().ok());
        // Boxed, so that the page holds no spare capacity that the cache's budget would miss.
        let [plain, gzip, brotli] = [content.plain, content.gzip, content.brotli]
            .map(|body| Arc::new(Bytes::from(body.into_boxed_slice())));
        let mut page = Self {
            status: status.unwrap_or_default(),
            headers: HeaderMap::new(),
            is_paged: content.is_paged,
            plain,
            gzip,
            brotli,
        };
        page.set(header::CONTENT_TYPE, &content.media_type);
        page.set(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        match content.media_type.as_str() {
            HTML => page.set(
                header::CONTENT_SECURITY_POLICY,
                content.policy.as_deref().unwrap_or("default-src 'none'"),
            ),
            "image/svg+xml" => page.set(header::CONTENT_SECURITY_POLICY, SVG_POLICY),
            media_type if media_type.ends_with("json") => {
                page.set(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*");
                page.set(header::ACCESS_CONTROL_EXPOSE_HEADERS, "ETag");
            }
            _ => {}
        }
        if page.status == StatusCode::OK {
            page.set(header::ETAG, &format!("W/\"{}\"", content.digest));
        }
        if !page.gzip.is_empty() {
            page.set(header::VARY, "Accept-Encoding");
        } else if matches!(caching, Caching::Forever | Caching::UntilErased(_)) {
            page.set(header::ACCEPT_RANGES, "bytes");
        }
        if let Some(language) = &content.language {
            page.set(header::CONTENT_LANGUAGE, language);
        }
        if let Some(location) = &content.location {
            page.set(header::LOCATION, location);
        }
        page.set_caching(caching);
        page
    }

    fn set_caching(&mut self, caching: Caching) {
        match caching {
            Caching::Never => self.set(header::CACHE_CONTROL, "no-store"),
            Caching::Forever => {
                self.set(header::CACHE_CONTROL, "public, max-age=31536000, immutable")
            }
            Caching::UntilErased(tag) => {
                self.set_cache_tags(&[tag]);
                self.set_caching(Caching::Forever);
            }
            Caching::UntilPurged { mut tags, edge_ttl } => {
                tags.retain(|tag| *tag != CacheTag::site());
                tags.push(CacheTag::site());
                self.set_cache_tags(&tags);
                if edge_ttl == 0 {
                    return self.set(header::CACHE_CONTROL, "public, max-age=0, must-revalidate");
                }
                self.set(
                    header::CACHE_CONTROL,
                    &format!("public, max-age=0, s-maxage={edge_ttl}"),
                );
                self.set(
                    HeaderName::from_static("surrogate-control"),
                    &format!("max-age={edge_ttl}"),
                );
            }
        }
    }

    fn set_cache_tags(&mut self, tags: &[CacheTag]) {
        let tags: Vec<_> = tags.iter().map(CacheTag::as_str).collect();
        self.set(HeaderName::from_static("surrogate-key"), &tags.join(" "));
        self.set(HeaderName::from_static("cache-tag"), &tags.join(","));
    }

    /// Every value is ours or made of identifiers, so none is ever refused.
    pub fn set(&mut self, name: HeaderName, value: &str) {
        if let Ok(value) = HeaderValue::from_str(value) {
            self.headers.insert(name, value);
        }
    }

    /// The memory that it takes in a cache, with its headers and bookkeeping. The allocator rounds each size up,
    /// by as much as a quarter.
    pub fn weight(&self) -> usize {
        const OVERHEAD: usize = 3000;
        (OVERHEAD + self.plain.len() + self.gzip.len() + self.brotli.len()) * 5 / 4
    }
}
