//! The results of a search, as a page or as JSON.

use diptych_article::limits;
use diptych_proto as pb;
use diptych_runtime::client::call;
use http::StatusCode;

use super::{Form, PageError, Pages, json};
use crate::page::{Content, HTML};

#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    pub locale: usize,
    pub query: String,
    /// How many results come before these.
    pub skipped: u16,
    pub size: u8,
    pub form: Form,
}

impl Search {
    pub const SIZE: u8 = 10;

    pub fn is_too_long(&self) -> bool {
        self.query.chars().count() > limits::QUERY.maximum
    }
}

impl Pages {
    pub async fn search(&self, search: Search) -> Result<Content, PageError> {
        let _turn = self.queues.searches.turn().await?;
        let locale = search.locale;
        let page = usize::from(search.skipped / u16::from(search.size.max(1))) + 1;
        if search.is_too_long() {
            return self
                .html(StatusCode::BAD_REQUEST, locale, move |theme| {
                    theme.search(locale, &search.query, page, None)
                })
                .await;
        }
        let found = self.results(&search).await?;
        self.work(locale, move |theme| match search.form {
            Form::Json => json::results(&theme.site, locale, found),
            Form::Html => {
                let html = theme.search(locale, &search.query, page, Some(&found))?;
                Ok(theme.with_policy(Content::for_one_answer(StatusCode::OK, HTML, html)))
            }
        })
        .await
    }

    async fn results(&self, search: &Search) -> Result<pb::SearchResponse, PageError> {
        if search.query.is_empty() {
            return Ok(Default::default());
        }
        let request = pb::SearchRequest {
            locale: self.code(search.locale).into(),
            query: search.query.clone(),
            page_size: search.size.into(),
            page_token: search.skipped.to_string(),
        };
        Ok(call(self.reader.clone().search(request)).await?)
    }
}
