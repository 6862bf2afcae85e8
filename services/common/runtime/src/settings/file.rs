//! The TOML file: settings under their flags' names, and the site details that have no flag.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, anyhow, bail, ensure};
use diptych_article::{Locale, Site, Slug};
use serde::Deserialize;
use toml::{Table, Value};

use super::{
    PurgeTarget, ServerSettings, ThemeSettings, WebhookTarget,
    access::{IssuerDetails, RuleDetails, TokenDetails},
};

pub type Values = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Details {
    #[serde(rename = "site")]
    pub theme: ThemeSettings,
    locales: Vec<LocaleDetails>,
    pub(super) tokens: Vec<TokenDetails>,
    pub(super) access: Vec<RuleDetails>,
    pub(super) issuers: Vec<IssuerDetails>,
    pub(super) purge: Vec<PurgeTarget>,
    pub(super) webhooks: Vec<WebhookTarget>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LocaleDetails {
    code: String,
    tag: Option<String>,
    name: String,
    direction: Option<String>,
}

/// Errors give a line or a key. The parser's own would quote the line, which may hold a secret.
pub fn read(path: &Path, settings: &[String]) -> anyhow::Result<(Values, Details)> {
    let text = fs::read_to_string(path)?;
    let table: Table = text.parse().map_err(|error: toml::de::Error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        anyhow!(
            "line {}: {}",
            before.matches('\n').count() + 1,
            error.message()
        )
    })?;
    let mut values = Values::new();
    let mut rest = Table::new();
    for (key, value) in table {
        let name = key.to_lowercase().replace('-', "_");
        let repeated = if settings.contains(&name) {
            values
                .insert(name, flag_text(value).with_context(|| key.clone())?)
                .is_some()
        } else {
            ensure!(
                value.is_table() || value.is_array(),
                "there is no setting \"{key}\""
            );
            rest.insert(name, lower_keys(value)).is_some()
        };
        ensure!(!repeated, "\"{key}\" is set twice");
    }
    let details = serde_path_to_error::deserialize(rest);
    Ok((
        values,
        details.map_err(|error| anyhow!("{}: {}", error.path(), error.inner().message()))?,
    ))
}

fn flag_text(value: Value) -> anyhow::Result<String> {
    Ok(match value {
        Value::String(text) => text,
        Value::Array(items) => items
            .into_iter()
            .map(flag_text)
            .collect::<Result<Vec<_>, _>>()?
            .join(","),
        Value::Table(_) => bail!("must be a value, not a table"),
        other => other.to_string(),
    })
}

fn lower_keys(value: Value) -> Value {
    match value {
        Value::Table(table) => Value::Table(
            table
                .into_iter()
                .map(|(k, v)| (k.to_lowercase(), lower_keys(v)))
                .collect(),
        ),
        Value::Array(items) => Value::Array(items.into_iter().map(lower_keys).collect()),
        other => other,
    }
}

impl Details {
    pub fn site(&self, base_url: String, settings: &ServerSettings) -> anyhow::Result<Site> {
        const MAX_LOCALES: usize = 12;
        const RIGHT_TO_LEFT: [&str; 10] =
            ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"];
        let preview_url = settings
            .preview_url
            .as_ref()
            .map(|url| url.origin().ascii_serialization());
        let preview_listener = settings
            .preview_listen
            .map(|address| format!("http://{address}"));
        let mut site = Site {
            base_url,
            preview_url: preview_url.or(preview_listener).unwrap_or_default(),
            require_approval: settings.require_approval,
            require_sources: settings.require_sources,
            dates: settings.dates,
            full_feeds: settings.full_feeds,
            time_zone: settings.time_zone.clone(),
            allow_untranslated: settings.allow_untranslated,
            embed_hosts: settings.embed_hosts.clone(),
            labels: self.theme.strings.clone(),
            ..Site::default()
        };
        ensure!(
            self.locales.len() <= MAX_LOCALES,
            "a site can have at most {MAX_LOCALES} locales"
        );
        if !self.locales.is_empty() {
            site.locales.clear();
        }
        for LocaleDetails {
            code,
            tag,
            name,
            direction,
        } in &self.locales
        {
            let tag = tag.as_ref().unwrap_or(code);
            // Both end up in paths, headers and database field names.
            let is_word = |text: &str| text.len() <= 35 && Slug::new(text).is_some();
            ensure!(
                is_word(code),
                "the locale code \"{code}\" must be lower-case, like zh or pt-br"
            );
            ensure!(
                is_word(&tag.to_lowercase()),
                "\"{tag}\" is not a language tag like zh-CN"
            );
            ensure!(
                site.locale(code).is_none(),
                "the locale \"{code}\" is listed twice"
            );
            let mut locale = Locale {
                code: code.clone(),
                tag: tag.clone(),
                name: name.clone(),
                direction: String::new(),
            };
            let usual = if RIGHT_TO_LEFT.contains(&locale.language()) {
                "rtl"
            } else {
                "ltr"
            };
            locale.direction = direction.as_deref().unwrap_or(usual).to_lowercase();
            ensure!(
                ["ltr", "rtl"].contains(&&*locale.direction),
                "the direction of \"{code}\" must be ltr or rtl"
            );
            site.locales.push(locale);
        }
        let own_host = url::Url::parse(&site.base_url)
            .ok()
            .and_then(|url| url.host_str().map(String::from));
        // A frame of the site's own origin could lift its sandbox.
        ensure!(
            own_host.is_none_or(|host| !site.embed_hosts.contains(&host)),
            "--embed-hosts cannot have the site's own host"
        );
        self.theme.check(&site)?;
        Ok(site)
    }
}
