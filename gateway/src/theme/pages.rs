//! Makes articles, searches and errors from their templates.

use diptych_article::{
    Draft, Locale, Paths, ReleasedDetails, Site, body, path, validate::is_web_url,
};
use diptych_proto as pb;
use diptych_renderer::markdown::with_layout;
use diptych_wire::{FromWire, published_details};
use http::StatusCode;
use minijinja::{Value, context, value::Serde};

use super::{
    Theme,
    previews::{Previews, preview_path},
    views,
};
use crate::pages::absolute_unless;

impl Theme {
    /// `locale` is the reader's. The article is in another if it is the original of an untranslated one.
    pub(crate) fn article(
        &self,
        locale: usize,
        article: pb::GetPublishedResponse,
    ) -> anyhow::Result<String> {
        let written_in = self.site.place(&article.locale).unwrap_or(locale);
        let paths = Paths(article.paths.clone());
        let has = |other: &Locale| article.locales.contains(&other.code);
        let editions = self.editions(written_in, has, |code| {
            path::encode(&paths.of(code, &article.slug))
        });
        let own = &self.site.locales[written_in];
        let original = (written_in != locale).then(|| context! { tag => own.tag.as_str(), direction => own.direction.as_str(), name => own.name.as_str() });
        let is_home = paths
            .0
            .get(&own.code)
            .is_some_and(|chosen| path::is_home(&own.code, &path::normalise(chosen)));
        self.edition(locale, article, context! { editions, original, is_home })
    }

    /// Takes the draft out of `found`.
    pub(crate) fn preview(
        &self,
        locale: usize,
        found: &mut pb::PreviewResponse,
        query: &str,
    ) -> anyhow::Result<String> {
        let code = &self.site.locales[locale].code;
        let mut draft = found.draft.take().unwrap_or_default();
        let details = preview_details(&draft, code);
        let pb::Edition {
            title,
            description,
            mut sources,
            ..
        } = draft.editions.remove(code).unwrap_or_default();
        // Only a publish refuses the others.
        sources.retain(|source| is_web_url(&source.url));
        let slug = found.slug.clone();
        // The listener of previews has no pages, so links lead to the site. It does have the uploads.
        let page = self.site.url(&Site::article_path(code, &slug));
        let previews = Previews::new(&self.site, &found.launch, query);
        let body = found.bodies.remove(code).map(|body| {
            let html = absolute_unless(&body.html, &page, |address| address.starts_with("/media/"));
            pb::Body {
                html: body::with_addresses(&html, |address| previews.link(address)),
                ..body
            }
        });
        let launch = Vec::from_iter(found.launch.iter().map(|member| {
            context! {
                slug => member.slug.as_str(),
                withdraw => member.withdraw,
                current => member.slug == slug,
                path => preview_path(code, &member.slug, query),
            }
        }));
        let editions = self.editions(locale, |_| true, |code| preview_path(code, &slug, query));
        let article = pb::GetPublishedResponse {
            slug,
            topic: draft.topic,
            title,
            description,
            body,
            sources,
            details,
            ..Default::default()
        };
        self.edition(
            locale,
            article,
            context! { editions, launch, preview => true, root => self.site.base_url.as_str() },
        )
    }

    fn edition(
        &self,
        locale: usize,
        mut article: pb::GetPublishedResponse,
        more: Value,
    ) -> anyhow::Result<String> {
        let body = article.body.take().unwrap_or_default();

        let outline: Vec<_> = body
            .headings
            .iter()
            .filter(|heading| heading.level <= 3)
            .map(views::Heading::from)
            .collect();
        let cover = article
            .details
            .as_ref()
            .map(|details| details.cover.as_str())
            .filter(|cover| !cover.is_empty());
        let page = context! {
            outline => Value::from(Serde(&outline)),
            has_lead => article.description != article.title && !body::repeats(&body.html, &article.description),
            image => cover.or(body::first_image(&body.html)).unwrap_or_default(),
            minutes => body.reading_minutes,
            html => Value::from_safe_string(with_layout(&body.html).into()),
            article => Value::from(Serde(views::Article::from(&article))),
            tree => Value::from(Serde(article.navigation.as_ref().and_then(views::Tree::new))),
            ..more
        };
        self.render("article.html", locale, page)
    }

    /// The search page. `found` is `None` if the query was too long.
    pub(crate) fn search(
        &self,
        locale: usize,
        query: &str,
        page: usize,
        found: Option<&pb::SearchResponse>,
    ) -> anyhow::Result<String> {
        let encoded: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
        let asked = if query.is_empty() || found.is_none() {
            String::new()
        } else {
            format!("?q={encoded}")
        };
        let editions = self.editions(locale, |_| true, |code| format!("/{code}/search{asked}"));
        let code = &self.site.locales[locale].code;
        let found = found.map(|found| views::SearchResults::new(code, found));
        self.render(
            "search.html",
            locale,
            context! { editions, query, asked, page, found => Value::from(Serde(&found)) },
        )
    }

    /// Its language switch leads to the same explanation.
    pub(crate) fn error_page(&self, locale: usize, status: StatusCode) -> anyhow::Result<String> {
        let path = |code: &str| match status {
            StatusCode::NOT_FOUND | StatusCode::GONE => format!("/{code}/{}", status.as_str()),
            _ => path::home(code),
        };
        let editions = self.editions(locale, |_| true, path);
        self.render(
            "error.html",
            locale,
            context! { editions, status => status.as_str() },
        )
    }

    /// The same page in each language that has it.
    pub(super) fn editions(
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
        self.site
            .locales
            .iter()
            .enumerate()
            .filter(|(_, locale)| has(locale))
            .map(edition)
            .collect()
    }
}

/// A draft's details, without the addresses that only a publish refuses.
fn preview_details(draft: &pb::Draft, locale: &str) -> Option<pb::PublishedDetails> {
    let draft: Draft = draft.clone().to_model();
    let mut article = draft.details;
    for author in article
        .authors
        .iter_mut()
        .filter(|author| !is_web_url(&author.url))
    {
        author.url.clear();
    }
    if !is_web_url(&article.cover) && diptych_article::media::digest_in(&article.cover).is_none() {
        article.cover.clear();
    }
    let editions = draft
        .editions
        .into_iter()
        .map(|(code, edition)| (code, edition.details))
        .collect();
    published_details(ReleasedDetails { article, editions }, locale)
}
