//! Templates, styles and interface strings. Everything that a template prints is escaped, except a
//! body, which the renderer has sanitized.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Context;
use diptych_article::{Digest, Locale, Site};
use diptych_proto as pb;
use http::StatusCode;
use minijinja::{Environment, Value, context, value::Serde};
use pulldown_cmark_escape::{FmtWriter, escape_html};

use crate::page::{Content, HTML};

pub const STYLES: &str = include_str!("../../theme/site.css");
const STRINGS: &str = include_str!("../../theme/strings.toml");
const TEMPLATES: [(&str, &str); 4] = [
    ("layout.html", include_str!("../../theme/layout.html")),
    ("article.html", include_str!("../../theme/article.html")),
    ("list.html", include_str!("../../theme/list.html")),
    ("error.html", include_str!("../../theme/error.html")),
];

/// Changes with anything, other than content, that could change a page.
pub fn bundle(site: &Site) -> String {
    let looks =
        (env!("CARGO_PKG_VERSION"), TEMPLATES, STYLES, STRINGS, &site.base_url, &site.locales, &site.names);
    Digest::of(format!("{looks:?}").as_bytes()).as_str()[..16].into()
}

pub struct Theme {
    site: Arc<Site>,
    templates: Environment<'static>,
    /// What every page of a locale is given.
    shared: Vec<Value>,
    pub bundle: String,
}

impl Theme {
    pub fn new(site: Arc<Site>) -> anyhow::Result<Self> {
        let mut templates = Environment::new();
        for (name, source) in TEMPLATES {
            templates.add_template(name, source)?;
        }
        // The library's own escaping also hides every slash, which makes addresses unreadable.
        templates.set_formatter(|out, _, value| {
            let text = value.to_string();
            Ok(if value.is_safe() { out.write_str(&text) } else { escape_html(FmtWriter(out), &text) }?)
        });
        let bundle = bundle(&site);
        let strings: BTreeMap<String, BTreeMap<String, String>> = toml::from_str(STRINGS)?;
        let shared = |locale: &Locale| {
            let text =
                strings.get(locale.language()).or(strings.get("en")).context("the theme has no strings")?;
            anyhow::Ok(context! {
                text => Value::from(Serde(text)),
                locale => locale.code.as_str(),
                tag => locale.tag.as_str(),
                site_name => site.names.get(&locale.code).map_or("Diptych", String::as_str),
                bundle => bundle.as_str(),
            })
        };
        let shared = site.locales.iter().map(shared).collect::<Result<_, _>>()?;
        Ok(Self { site, templates, shared, bundle })
    }

    pub fn article(&self, locale: usize, mut article: pb::GetPublishedResponse) -> anyhow::Result<Content> {
        let body = article.body.take().unwrap_or_default();
        let outline: Vec<_> = body.headings.iter().filter(|heading| heading.level <= 3).collect();
        let has = |other: &Locale| article.locales.contains(&other.code);
        let page = context! {
            editions => self.editions(locale, has, |code| Site::article_path(code, &article.slug)),
            outline => Value::from(Serde(&outline)),
            has_lead => !repeats(&body.html, &article.description),
            minutes => body.reading_minutes,
            html => Value::from_safe_string(body.html),
            article => Value::from(Serde(&article)),
        };
        self.render("article.html", locale, StatusCode::OK, page)
    }

    pub fn list(
        &self,
        locale: usize,
        after: &str,
        list: pb::ListPublishedResponse,
        topics: Vec<pb::Topic>,
    ) -> anyhow::Result<Content> {
        let topic = list.topic.as_ref().map(|topic| format!("topics/{}", topic.slug)).unwrap_or_default();
        let query = if after.is_empty() { String::new() } else { format!("?after={after}") };
        let page = context! {
            editions => self.editions(locale, |_| true, |code| format!("/{code}/{topic}{query}")),
            list => Value::from(Serde(&list)),
            topics => Value::from(Serde(&topics)),
        };
        self.render("list.html", locale, StatusCode::OK, page)
    }

    pub fn error(&self, locale: usize, status: StatusCode) -> anyhow::Result<Content> {
        let editions = self.editions(locale, |_| true, |code| format!("/{code}/"));
        self.render("error.html", locale, status, context! { editions, status => status.as_str() })
    }

    /// The same page in each language that has it.
    fn editions(
        &self,
        current: usize,
        has: impl Fn(&Locale) -> bool,
        path: impl Fn(&str) -> String,
    ) -> Value {
        let edition = |(i, locale): (usize, &Locale)| {
            let path = path(&locale.code);
            context! {
                tag => locale.tag.as_str(),
                name => locale.name.as_str(),
                url => format!("{}{path}", self.site.base_url),
                path => path,
                current => i == current,
            }
        };
        self.site.locales.iter().enumerate().filter(|(_, locale)| has(locale)).map(edition).collect()
    }

    fn render(
        &self,
        template: &str,
        locale: usize,
        status: StatusCode,
        page: Value,
    ) -> anyhow::Result<Content> {
        let html = self
            .templates
            .get_template(template)?
            .render(context! { ..page, ..self.shared[locale].clone() })?;
        let mut content = Content::new(status, HTML, html);
        content.language = Some(self.site.locales[locale].tag.clone());
        Ok(content)
    }
}

/// Whether the description is only the opening of the body, as an imported one often is.
fn repeats(html: &str, description: &str) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let opening = &html[..html.floor_char_boundary(4096)];
    let text: String = opening.split('<').filter_map(|part| Some(letters(part.split_once('>')?.1))).collect();
    description.len() > 40 && text.contains(&letters(description))
}
