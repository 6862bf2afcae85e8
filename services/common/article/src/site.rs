//! What every role must agree on about the site.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use crate::{Paths, Slug, path};

/// Stands between the locale and the slug in an article's path.
const ARTICLES: &str = "/articles/";

#[derive(Clone, Debug, PartialEq)]
pub struct Locale {
    /// The locale's name in URLs and as the key of an edition: `zh`.
    pub code: String,
    /// The BCP 47 tag: `zh-CN`.
    pub tag: String,
    /// What the language calls itself.
    pub name: String,
    /// `ltr` or `rtl`.
    pub direction: String,
}

impl Locale {
    /// The tag without its script or region.
    pub fn language(&self) -> &str {
        self.tag.split('-').next().unwrap_or_default()
    }

    pub fn is_chinese(&self) -> bool {
        self.language() == "zh"
    }
}

#[derive(Clone, Debug)]
pub struct Site {
    /// An origin, without a trailing slash.
    pub base_url: String,
    /// Never empty. The first is the default.
    pub locales: Vec<Locale>,
    pub require_sources: bool,
    /// Whether a draft goes live only once a second person has approved it.
    pub require_approval: bool,
    /// The origin of preview links. Empty if that is the admin listener.
    pub preview_url: String,
    /// Whether the public is told when an article was published and revised.
    pub dates: bool,
    /// Whether feeds carry the text of articles, beside their descriptions.
    pub full_feeds: bool,
    /// Dates are shown in it, and a draft's time without an offset is read in it.
    pub time_zone: TimeZone,
    /// Whether an article may declare that it has only some of the editions.
    pub allow_untranslated: bool,
    /// The hosts whose pages a body may hold in a frame.
    pub embed_hosts: Vec<String>,
    /// The site's own words for what the renderer writes into bodies, by locale and key.
    pub labels: BTreeMap<String, BTreeMap<String, String>>,
}

impl Default for Site {
    fn default() -> Self {
        let locale = |code: &str, tag: &str, name: &str| Locale {
            code: code.into(),
            tag: tag.into(),
            name: name.into(),
            direction: "ltr".into(),
        };
        Self {
            base_url: "http://127.0.0.1:8080".into(),
            locales: vec![locale("zh", "zh-CN", "中文"), locale("en", "en", "English")],
            dates: false,
            full_feeds: false,
            time_zone: TimeZone::UTC,
            allow_untranslated: false,
            embed_hosts: Vec::new(),
            labels: BTreeMap::new(),
            require_sources: true,
            require_approval: false,
            preview_url: String::new(),
        }
    }
}

impl Site {
    pub fn locale(&self, code: &str) -> Option<&Locale> {
        self.locales.iter().find(|locale| locale.code == code)
    }

    /// Where the locale stands in the list.
    pub fn place(&self, code: &str) -> Option<usize> {
        self.locales.iter().position(|locale| locale.code == code)
    }

    pub fn default_locale(&self) -> &Locale {
        &self.locales[0]
    }

    pub fn article_path(locale: &str, slug: impl std::fmt::Display) -> String {
        format!("/{locale}{ARTICLES}{slug}")
    }

    /// The locale's code and the slug in a path that has the form of [`Self::article_path`].
    pub fn parse_article_path(path: &str) -> Option<(&str, Slug)> {
        let (locale, slug) = path.strip_prefix('/')?.split_once(ARTICLES)?;
        Some((locale, Slug::new(slug)?))
    }

    /// The place of the locale, and the slug, if this is any spelling of the address that a slug gives.
    pub fn article_at(&self, decoded_path: &str) -> Option<(usize, Slug)> {
        let normalised = path::normalise(decoded_path);
        let (locale, slug) = Self::parse_article_path(&normalised)?;
        Some((self.place(locale)?, slug))
    }

    pub fn url(&self, decoded_path: &str) -> String {
        format!("{}{}", self.base_url, path::encode(decoded_path))
    }

    /// The public address of each of these editions.
    pub fn urls(&self, slug: &Slug, locales: &[String], paths: &Paths) -> BTreeMap<String, String> {
        locales
            .iter()
            .map(|locale| (locale.clone(), self.url(&paths.of(locale, slug))))
            .collect()
    }
}
