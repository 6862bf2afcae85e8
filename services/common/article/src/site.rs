//! What every role must agree on about the site.

use std::collections::BTreeMap;

use crate::Slug;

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
    /// Whether the public is told when an article was published and revised.
    pub dates: bool,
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
            require_sources: true,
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

    /// The public address of each of these editions.
    pub fn urls(&self, slug: &Slug, locales: &[String]) -> BTreeMap<String, String> {
        let url = |locale: &str| format!("{}{}", self.base_url, Self::article_path(locale, slug));
        locales
            .iter()
            .map(|locale| (locale.clone(), url(locale)))
            .collect()
    }
}
