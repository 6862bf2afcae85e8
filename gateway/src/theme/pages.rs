//! Makes each kind of page from its template.

use diptych_article::{Locale, Site};
use diptych_proto as pb;
use diptych_renderer::markdown::with_layout;
use http::StatusCode;
use minijinja::{Value, context, value::Serde};

use super::{Theme, body, views};

impl Theme {
    pub(crate) fn article(
        &self,
        locale: usize,
        article: pb::GetPublishedResponse,
    ) -> anyhow::Result<String> {
        let has = |other: &Locale| article.locales.contains(&other.code);
        let editions = self.editions(locale, has, |code| Site::article_path(code, &article.slug));
        self.edition(locale, article, context! { editions })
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
        let pb::Edition {
            title,
            description,
            mut sources,
            ..
        } = draft.editions.remove(code).unwrap_or_default();
        // Only a publish refuses the others.
        sources.retain(|source| diptych_article::validate::is_web_url(&source.url));
        let slug = found.slug.clone();
        let body = found.bodies.remove(code);
        let editions = self.editions(
            locale,
            |_| true,
            |code| format!("/preview/{code}/{slug}{query}"),
        );
        let article = pb::GetPublishedResponse {
            slug,
            topic: draft.topic,
            title,
            description,
            body,
            sources,
            ..Default::default()
        };
        self.edition(
            locale,
            article,
            context! { editions, preview => true, root => self.site.base_url.as_str() },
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
        let page = context! {
            outline => Value::from(Serde(&outline)),
            has_lead => !body::repeats(&body.html, &article.description),
            image => body::first_image(&body.html).unwrap_or_default(),
            minutes => body.reading_minutes,
            html => Value::from_safe_string(with_layout(&body.html).into()),
            article => Value::from(Serde(views::Article::from(&article))),
            ..more
        };
        self.render("article.html", locale, page)
    }

    pub(crate) fn list(
        &self,
        locale: usize,
        after: &str,
        list: &pb::ListPublishedResponse,
        topics: &[pb::Topic],
    ) -> anyhow::Result<String> {
        let topic = list
            .topic
            .as_ref()
            .map(|topic| format!("topics/{}", topic.slug))
            .unwrap_or_default();
        let topics: Vec<_> = topics.iter().map(views::Topic::from).collect();
        let query = if after.is_empty() {
            String::new()
        } else {
            format!("?after={after}")
        };
        let editions = self.editions(locale, |_| true, |code| format!("/{code}/{topic}{query}"));
        self.render(
            "list.html",
            locale,
            context! { editions, list => self.list_view(locale, list), topics => Value::from(Serde(&topics)) },
        )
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

    pub(crate) fn feed(
        &self,
        locale: usize,
        list: &pb::ListPublishedResponse,
    ) -> anyhow::Result<String> {
        self.render(
            "feed.xml",
            locale,
            context! { list => self.list_view(locale, list) },
        )
    }

    /// `lists` has one for each locale.
    pub(crate) fn llms_txt(&self, lists: &[pb::ListPublishedResponse]) -> anyhow::Result<String> {
        let section = |(locale, list): (&Locale, &pb::ListPublishedResponse)| {
            context! { locale => locale.code.as_str(), name => locale.name.as_str(), list => Value::from(Serde(views::List::new(&locale.code, list))) }
        };
        self.render(
            "llms.txt",
            0,
            context! { sections => self.site.locales.iter().zip(lists).map(section).collect::<Value>() },
        )
    }

    pub(crate) fn error_page(&self, locale: usize, status: StatusCode) -> anyhow::Result<String> {
        let editions = self.editions(locale, |_| true, |code| format!("/{code}/"));
        self.render(
            "error.html",
            locale,
            context! { editions, status => status.as_str() },
        )
    }

    fn list_view(&self, locale: usize, list: &pb::ListPublishedResponse) -> Value {
        Value::from(Serde(views::List::new(
            &self.site.locales[locale].code,
            list,
        )))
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
        self.site
            .locales
            .iter()
            .enumerate()
            .filter(|(_, locale)| has(locale))
            .map(edition)
            .collect()
    }
}
