//! Templates, static files and interface strings. Everything that a template prints is escaped, except a
//! body, which the renderer has sanitized.

mod files;
mod lists;
mod pages;
mod policy;
mod previews;
mod trial;
mod views;

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, anyhow, ensure};
use bytes::Bytes;
use diptych_article::{Digest, Locale, Site};
use diptych_renderer::markdown::LABELS;
use diptych_runtime::settings::ThemeSettings;
pub use files::media_type;
use http::{StatusCode, Uri};
use jiff::{Timestamp, tz::TimeZone};
pub(crate) use lists::ListPage;
use minijinja::{Environment, Value, context, value::Serde};
use pulldown_cmark_escape::{FmtWriter, escape_html};

use crate::{
    caching::Caching,
    page::{Content, HTML, Page},
};

type Strings = BTreeMap<String, BTreeMap<String, String>>;

pub struct Theme {
    pub site: Arc<Site>,
    /// Changes with anything, other than content, that could change a page.
    pub bundle: String,
    /// The Content-Security-Policy of public pages.
    policy: String,
    /// That of previews. They are on the origin of the console, where no script of the site's may run.
    pub(crate) preview_policy: String,
    templates: Environment<'static>,
    /// What every page of a locale is given.
    shared: Vec<Value>,
    /// Each static file by path, as it is served at any address and at the one with this bundle's
    /// hash.
    assets: HashMap<String, [Page; 2]>,
}

impl Theme {
    /// Every kind of page is made once, so that a broken theme stops start-up and not a reader.
    pub fn new(
        site: Arc<Site>,
        settings: &ThemeSettings,
        folder: Option<&Path>,
        extend_csp: Option<&str>,
    ) -> anyhow::Result<Self> {
        let build = || {
            let theme = Self::build(
                site,
                settings,
                folder.map(files::read).transpose()?.unwrap_or_default(),
                extend_csp.unwrap_or_default(),
            )?;
            trial::every_page(&theme).map(|()| theme)
        };
        let name = folder.map_or("the built-in theme".into(), |folder| {
            format!("the theme {}", folder.display())
        });
        build().map_err(|error| anyhow!("{name}: {}", explain(&error)))
    }

    fn build(
        site: Arc<Site>,
        settings: &ThemeSettings,
        own: BTreeMap<String, Bytes>,
        extend_csp: &str,
    ) -> anyhow::Result<Self> {
        let built_in = files::BUILT_IN
            .map(|(name, text)| (name.to_owned(), Bytes::from_static(text.as_bytes())));
        let all = || {
            built_in
                .iter()
                .map(|(name, bytes)| (name, bytes))
                .chain(&own)
        };
        let digests: Vec<_> = all()
            .map(|(name, bytes)| (name, Digest::of(bytes)))
            .collect();
        let policy = policy::policy(&site.embed_hosts, extend_csp);
        let inputs = (
            env!("CARGO_PKG_VERSION"),
            digests,
            settings,
            &site.base_url,
            &site.locales,
            site.dates,
            site.full_feeds,
            site.time_zone.iana_name(),
            &policy,
        );
        let bundle = Digest::of(format!("{inputs:?}").as_bytes()).as_str()[..16].to_owned();

        let mut templates = environment(site.time_zone.clone());
        let mut assets = HashMap::new();
        let mut strings = Vec::<Strings>::new();
        for (name, bytes) in all() {
            if let Some(template) = name.strip_prefix("templates/") {
                let source = files::text(name, bytes)?;
                templates.add_template_owned(template.to_owned(), source.clone())?;
                // The built-in one comes first, and stays there to be extended.
                if templates
                    .get_template(&format!("default/{template}"))
                    .is_err()
                {
                    templates.add_template_owned(format!("default/{template}"), source)?;
                }
            } else if name == "strings.toml" {
                strings.push(toml::from_str(&files::text(name, bytes)?).context("strings.toml")?);
            } else {
                let content = Content::new(StatusCode::OK, &media_type(name), bytes.to_vec())
                    .in_every_coding();
                let revalidated = Caching::UntilPurged {
                    tags: Vec::new(),
                    edge: Default::default(),
                };
                assets.insert(
                    format!("/{name}"),
                    [revalidated, Caching::Forever]
                        .map(|caching| Page::new(content.clone(), caching)),
                );
            }
        }
        let is_known = |key: &&String| {
            LABELS.iter().any(|(label, ..)| label == key)
                || strings
                    .iter()
                    .flat_map(Strings::values)
                    .any(|text| text.contains_key(*key))
        };
        for key in settings
            .strings
            .values()
            .flat_map(BTreeMap::keys)
            .filter(|key| !is_known(key))
        {
            tracing::warn!("site.strings has \"{key}\", which no strings.toml has");
        }
        strings.push(settings.strings.clone());
        let shared = |locale: &Locale| {
            let code = locale.code.as_str();
            let logo = settings.logo.get(&locale.code);
            let mut text = BTreeMap::new();
            for language in ["en", locale.language(), code] {
                text.extend(
                    strings
                        .iter()
                        .filter_map(|strings| strings.get(language))
                        .flatten(),
                );
            }
            ensure!(
                logo.is_none_or(|logo| !logo.starts_with("/static/") || assets.contains_key(logo)),
                "it lacks {}, which site.logo names; put that file in a --theme-dir",
                logo.map_or("", |logo| logo.trim_start_matches('/'))
            );
            Ok(context! {
                text => Value::from(Serde(&text)),
                locale => code,
                tag => locale.tag.as_str(),
                direction => locale.direction.as_str(),
                base_url => site.base_url.as_str(),
                site_name => settings.name.get(code).map_or("Diptych", String::as_str),
                site_description => settings.description.get(code).map_or("", String::as_str),
                logo => logo.map_or("", String::as_str),
                navigation => Value::from(Serde(&settings.navigation.get(code).cloned().unwrap_or_default())),
                files => Value::from(Serde(&assets.keys().collect::<Vec<_>>())),
                bundle => bundle.as_str(),
            })
        };
        let shared = site.locales.iter().map(shared).collect::<Result<_, _>>()?;
        Ok(Self {
            policy,
            preview_policy: policy::policy(&site.embed_hosts, ""),
            site,
            bundle,
            templates,
            shared,
            assets,
        })
    }

    pub(crate) fn html(&self, status: StatusCode, locale: usize, html: String) -> Content {
        self.with_policy(Content::new(status, HTML, html))
            .in_language(&self.site.locales[locale])
    }

    pub(crate) fn with_policy(&self, mut page: Content) -> Content {
        page.policy = Some(self.policy.clone());
        page
    }

    pub(crate) fn asset(&self, address: &Uri) -> Option<&Page> {
        let path = percent_encoding::percent_decode_str(address.path())
            .decode_utf8()
            .ok()?;
        let is_current =
            address.query().and_then(|query| query.strip_prefix("v=")) == Some(&self.bundle);
        Some(&self.assets.get(&*path)?[usize::from(is_current)])
    }

    fn render(&self, template: &str, locale: usize, page: Value) -> anyhow::Result<String> {
        Ok(self
            .templates
            .get_template(template)?
            .render(context! { ..page, ..self.shared[locale].clone() })?)
    }
}

fn environment(zone: TimeZone) -> Environment<'static> {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| minijinja::AutoEscape::Html);
    // The library's own escaping also hides every slash, which makes addresses unreadable.
    templates.set_formatter(|out, _, value| {
        // XML cannot hold these at all.
        let is_control = |c: char| {
            c.is_control() && !c.is_ascii_whitespace()
                || matches!(c, '\u{c}' | '\u{fffe}' | '\u{ffff}')
        };
        Ok(match value.as_str().filter(|_| value.is_safe()) {
            Some(safe) => out.write_str(safe),
            None => escape_html(FmtWriter(out), &value.to_string().replace(is_control, "")),
        }?)
    });
    // For a script element, which `</` or `<!--` would end or confuse.
    templates.add_filter("json", |value: Value| {
        Value::from_safe_string(
            serde_json::to_string(&value)
                .unwrap_or_default()
                .replace('<', "\\u003c"),
        )
    });
    // For one line of Markdown.
    templates.add_filter("markdown", |text: &str| {
        let escape = |c: char| {
            if "\\[]<>`*".contains(c) {
                format!("\\{c}")
            } else if c.is_control() {
                " ".into()
            } else {
                c.to_string()
            }
        };
        Value::from_safe_string(text.chars().map(escape).collect())
    });
    templates.add_filter("date", move |time: &str, format: &str| {
        // A format that names its own zone, as that of RSS does, gets the time in that one.
        let says_utc = format.contains("GMT") || format.contains("UTC") || format.ends_with("SZ");
        let zone = if says_utc {
            TimeZone::UTC
        } else {
            zone.clone()
        };
        time.parse::<Timestamp>()
            .and_then(|time| jiff::fmt::strtime::format(format, &time.to_zoned_datetime(zone)))
            .unwrap_or_default()
    });
    templates
}

/// An error inside an included template is wrapped in one for each template around it.
fn explain(error: &anyhow::Error) -> String {
    let innermost = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<minijinja::Error>())
        .last();
    match innermost.and_then(|found| Some((found.name()?, found.line()?, found))) {
        Some((name, line, found)) => format!(
            "templates/{name}:{line}: {} on line {line}: {}",
            found.kind(),
            found.detail().unwrap_or_default()
        ),
        None => format!("{error:#}"),
    }
}
