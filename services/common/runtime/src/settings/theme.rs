//! The `[site]` table: what the gateway shows of the site itself.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use diptych_article::{Site, validate::is_web_url};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThemeSettings {
    pub name: Localised<String>,
    pub description: Localised<String>,
    /// A path or a URL.
    pub logo: Localised<String>,
    pub navigation: Localised<Vec<Link>>,
    /// Interface text by locale, which replaces the theme's own.
    pub strings: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub label: String,
    pub url: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "must be one value, or a table of one for each locale; a link has a label and a url"
)]
pub enum Localised<T> {
    Shared(T),
    Each(BTreeMap<String, T>),
}

impl<T> Default for Localised<T> {
    fn default() -> Self {
        Self::Each(BTreeMap::new())
    }
}

impl<T> Localised<T> {
    pub fn get(&self, locale: &str) -> Option<&T> {
        match self {
            Self::Shared(value) => Some(value),
            Self::Each(values) => values.get(locale),
        }
    }

    fn locales(&self) -> Vec<&String> {
        if let Self::Each(values) = self {
            values.keys().collect()
        } else {
            Vec::new()
        }
    }
}

impl ThemeSettings {
    pub(super) fn check(&self, site: &Site) -> anyhow::Result<()> {
        for (key, locales) in [
            ("name", self.name.locales()),
            ("description", self.description.locales()),
            ("logo", self.logo.locales()),
            ("navigation", self.navigation.locales()),
            ("strings", self.strings.keys().collect()),
        ] {
            if let Some(code) = locales.iter().find(|code| site.locale(code).is_none()) {
                bail!("site.{key} has \"{code}\", which is not one of the locales");
            }
        }
        for locale in &site.locales {
            let links = self
                .navigation
                .get(&locale.code)
                .into_iter()
                .flatten()
                .map(|link| &link.url);
            for url in links.chain(self.logo.get(&locale.code)) {
                ensure!(
                    url.starts_with('/') || url.starts_with("mailto:") || is_web_url(url),
                    "\"{url}\" must be a path like /static/logo.svg, or an http(s) URL"
                );
            }
        }
        Ok(())
    }
}
