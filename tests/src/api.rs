//! HTTP as the tests use it. Every request must be answered within the contract's five seconds.

use std::{collections::BTreeMap, time::Duration};

use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use crate::eventually;

/// A complete draft whose titles and bodies all hold `text`.
pub fn draft(text: &str) -> Value {
    let edition = |title: String, markdown: String| {
        let sources = json!([{ "title": "茶经", "url": "https://example.org/tea" }]);
        json!({ "title": title, "description": "A description.", "markdown": markdown, "sources": sources })
    };
    json!({
        "topic": { "slug": "tea", "names": { "zh": "茶", "en": "Tea" } },
        "editions": {
            "zh": edition(format!("标题 {text}"), format!("正文 **{text}**")),
            "en": edition(format!("Title {text}"), format!("Body **{text}**")),
        },
    })
}

/// The same, with these details.
pub fn draft_with(text: &str, details: Value) -> Value {
    let mut made = draft(text);
    made["details"] = details;
    made
}

/// The same, with a path for the English edition.
pub fn draft_at(text: &str, path: &str) -> Value {
    let mut made = draft_with(text, json!({}));
    made["editions"]["en"]["details"] = json!({ "path": path });
    made
}

/// A page in a tree.
pub fn page_below(text: &str, parent: &str, order: i64) -> Value {
    draft_with(
        text,
        json!({ "kind": "page", "parent": parent, "order": order }),
    )
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::attempt(request).await.unwrap()
    }

    /// Repeats the request after a 503 or a timeout, as a client does. For tests of what is answered, not how soon.
    pub async fn settled(request: RequestBuilder) -> Self {
        let what = format!("an answer other than 503 to {request:?}");
        eventually(&what, 30, async || {
            Self::attempt(request.try_clone().unwrap())
                .await
                .ok()
                .filter(|answer| answer.status != 503)
        })
        .await
    }

    pub async fn attempt(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        Ok(Self {
            status,
            headers,
            bytes: response.bytes().await?.into(),
        })
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes)
            .unwrap_or_else(|_| panic!("{}: {}", self.status, self.text()))
    }

    /// Empty if it is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// Those that it sets.
    pub fn cookies(&self) -> BTreeMap<String, String> {
        let set = self.headers.get_all("set-cookie").iter();
        set.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()?.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.status == 200 && self.text().contains(text)
    }

    /// The body of a success.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        self.json()
    }

    /// The problem document, which must have this status and reason, and tell the outcome as the contract does.
    #[track_caller]
    pub fn problem(&self, status: u16, reason: &str) -> Value {
        let problem = self.json();
        assert_eq!(
            (self.status, problem["reason"].as_str()),
            (status, Some(reason)),
            "{problem}"
        );
        assert_eq!(
            (
                self.header("content-type"),
                self.header("retry-after").is_empty()
            ),
            ("application/problem+json", status != 503)
        );
        let committed = (!["OUTCOME_UNKNOWN", "INTERNAL"].contains(&reason))
            .then(|| json!(reason == "CACHE_INVALIDATION_PENDING"));
        assert_eq!(
            problem.get("stateCommitted"),
            committed.as_ref(),
            "{problem}"
        );
        problem
    }
}

#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    pub base: String,
}

impl Http {
    pub fn new(port: u16) -> Self {
        rustls::crypto::aws_lc_rs::default_provider()
            .install_default()
            .ok();
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([]);
        Self {
            client: client.timeout(Duration::from_secs(5)).build().unwrap(),
            base: format!("http://127.0.0.1:{port}"),
        }
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(
            Method::from_bytes(method.as_bytes()).unwrap(),
            format!("{}{path}", self.base),
        )
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request("GET", path)).await
    }

    /// The status, and where it leads if it is a redirect: `301 /en/`.
    pub async fn outcome(&self, path: &str) -> String {
        let answer = self.get(path).await;
        format!("{} {}", answer.status, answer.header("location"))
            .trim()
            .into()
    }

    pub async fn page(&self, locale: &str, slug: &str) -> Answer {
        self.get(&format!("/{locale}/articles/{slug}")).await
    }
}
