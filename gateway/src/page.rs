//! A page that is ready to send: its headers are written once, and its body is compressed at most once in each coding.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use diptych_article::{Digest, Locale};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};

use crate::{
    caching::Caching,
    compress::{self, Coding},
};

pub const HTML: &str = "text/html; charset=utf-8";
pub const JSON: &str = "application/json";
pub const TEXT: &str = "text/plain; charset=utf-8";

/// An SVG that is opened on its own is a document, and could otherwise run script on this origin.
const SVG_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox";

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
    /// Empty unless it has been compressed beforehand.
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
        let plain = plain.into();
        Self {
            status: status.as_u16().into(),
            media_type: media_type.into(),
            digest: Digest::of(&plain).to_string(),
            plain,
            ..Self::default()
        }
    }

    /// For what no cache keeps.
    pub fn for_one_answer(status: StatusCode, media_type: &str, plain: impl Into<Vec<u8>>) -> Self {
        let mut content = Self::new(status, media_type, plain);
        if content.is_worth_compressing() {
            content.gzip = compress::gzip_quickly(&content.plain);
        }
        content
    }

    /// For what is made at start-up.
    pub fn in_every_coding(mut self) -> Self {
        if self.is_worth_compressing() {
            self.gzip = Coding::Gzip.compress(&self.plain);
            self.brotli = Coding::Brotli.compress(&self.plain);
        }
        self
    }

    fn is_worth_compressing(&self) -> bool {
        compress::is_worth_it(&self.media_type, &self.plain)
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

/// Boxed, so that the page holds no spare capacity that the cache's budget would miss.
fn shared(body: Vec<u8>) -> Arc<Bytes> {
    Arc::new(Bytes::from(body.into_boxed_slice()))
}

pub struct Page {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub is_paged: bool,
    pub plain: Arc<Bytes>,
    /// By coding. Unset until a client asks for it, and empty if the page is not to be had in it.
    compressed: [OnceLock<Arc<Bytes>>; 2],
}

impl Page {
    /// In the codings that the content has.
    pub fn new(mut content: Content, caching: Caching) -> Self {
        let compressed = [&mut content.gzip, &mut content.brotli].map(std::mem::take);
        Self::with(content, caching, compressed.map(|body| shared(body).into()))
    }

    /// For a cache, which calls [`Self::compress`] when a coding is first asked for.
    pub fn compressed_on_demand(content: Content, caching: Caching) -> Self {
        if content.is_worth_compressing() {
            Self::with(content, caching, Default::default())
        } else {
            Self::new(content, caching)
        }
    }

    fn with(content: Content, caching: Caching, compressed: [OnceLock<Arc<Bytes>>; 2]) -> Self {
        let status = u16::try_from(content.status)
            .ok()
            .and_then(|status| status.try_into().ok());
        let mut page = Self {
            status: status.unwrap_or_default(),
            headers: HeaderMap::new(),
            is_paged: content.is_paged,
            plain: shared(content.plain),
            compressed,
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
        if page.offers(Coding::Gzip) {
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
        for (name, value) in caching.headers(content.media_type == HTML) {
            page.set(name, &value);
        }
        page
    }

    pub fn offers(&self, coding: Coding) -> bool {
        let made = self.compressed[coding as usize].get();
        made.is_none_or(|body| !body.is_empty())
    }

    /// `None` until it has been compressed.
    pub fn body_in(&self, coding: Coding) -> Option<&Arc<Bytes>> {
        let made = self.compressed[coding as usize].get();
        made.filter(|body| !body.is_empty())
    }

    /// It keeps a core busy, or waits for the thread that is doing the same.
    pub fn compress(&self, coding: Coding) {
        self.compressed[coding as usize].get_or_init(|| shared(coding.compress(&self.plain)));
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
        let compressed = self.compressed.iter().filter_map(OnceLock::get);
        let bytes: usize = compressed.chain([&self.plain]).map(|body| body.len()).sum();
        (OVERHEAD + bytes) * 5 / 4
    }
}
