//! The gRPC client that every command shares.

use std::{
    fmt::Display,
    io::IsTerminal,
    time::{Duration, Instant},
};

use diptych_article::{Failure, Locale};
use diptych_proto as pb;
use diptych_runtime::{
    client::{Peer, call, call_long},
    settings::CommonSettings,
};
use diptych_wire::{FromWire, Problem, Reply};

use serde::Serialize;
use url::Url;

use crate::{exit::Exit, output::say, token};

const DEFAULT_URL: &str = "http://127.0.0.1:50051";
/// How long a request is repeated for.
const RETRY_FOR: Duration = Duration::from_secs(15);
/// The same for a launch or an erasure, of which one attempt may take 30 s.
const RETRY_LONG_FOR: Duration = Duration::from_secs(60);

pub struct Client {
    pub draft: Peer,
    pub publish: Peer,
    pub json: bool,
}

/// Sends one request, and the very same again for as long as the answer says to.
#[macro_export]
macro_rules! send {
    (@role publish $client:expr) => {
        &$client.publish
    };
    (@role $of_draft_role:ident $client:expr) => {
        &$client.draft
    };
    ($client:expr, $service:ident . $method:ident ($request:expr)) => {
        $crate::send!($crate::with_retry, $client, $service.$method($request))
    };
    ($retry:path, $client:expr, $service:ident . $method:ident ($request:expr)) => {{
        let peer = $crate::send!(@role $service $client);
        let request = $request;
        $retry(|| {
            let request = Clone::clone(&request);
            async move { peer.$service().$method(request).await }
        })
        .await
    }};
}

/// The same for a launch or an erasure.
#[macro_export]
macro_rules! send_long {
    ($client:expr, $service:ident . $method:ident ($request:expr)) => {
        $crate::send!($crate::with_long_retry, $client, $service.$method($request))
    };
}

pub async fn with_retry<T, F: Future<Output = Reply<T>>>(
    attempt: impl Fn() -> F,
) -> Result<T, Problem> {
    retry_for(RETRY_FOR, || call(attempt())).await
}

pub async fn with_long_retry<T, F: Future<Output = Reply<T>>>(
    attempt: impl Fn() -> F,
) -> Result<T, Problem> {
    retry_for(RETRY_LONG_FOR, || call_long(attempt())).await
}

async fn retry_for<T, F: Future<Output = Result<T, Problem>>>(
    time: Duration,
    attempt: impl Fn() -> F,
) -> Result<T, Problem> {
    let started = Instant::now();
    let mut most_known = None::<Problem>;
    loop {
        let problem = match attempt().await {
            Err(problem) if problem.should_repeat() => problem,
            answer => return answer,
        };
        if most_known.is_none() && std::io::stderr().is_terminal() {
            eprintln!(
                "{problem}\nThe request is repeated for {} s.",
                time.as_secs()
            );
        }
        // A later attempt that changed nothing does not undo an earlier one that may have.
        let rank = |problem: &Problem| {
            problem
                .detail
                .state_committed
                .map_or(1, |committed| 2 * u8::from(committed))
        };
        let problem = most_known
            .take()
            .filter(|earlier| rank(earlier) > rank(&problem))
            .unwrap_or(problem);
        if started.elapsed() > time {
            return Err(problem);
        }
        most_known = Some(problem);
        tokio::time::sleep(Duration::from_secs(Problem::RETRY_AFTER_SECONDS.into())).await;
    }
}

impl Client {
    pub fn new(settings: &CommonSettings, json: bool) -> anyhow::Result<Self> {
        let Some(token) = settings
            .token
            .clone()
            .or_else(|| token::read(&settings.data_dir))
        else {
            let message = format!(
                "there is no --token or DIPTYCH_TOKEN, and no token in {}",
                settings.data_dir.display()
            );
            return Err(Problem {
                message,
                ..Failure::Unauthenticated.into()
            }
            .into());
        };
        // One address is enough for a server that has both roles.
        let peer = |own: &Option<Url>, other: &Option<Url>| {
            let url = own
                .clone()
                .or(other.clone())
                .map_or_else(|| DEFAULT_URL.parse(), Ok)?;
            anyhow::Ok(
                Peer::new(&url, &diptych_runtime::tls::client(settings)?)?
                    .with_token(token.reveal())
                    .map_err(Problem::from)?,
            )
        };
        let draft = &settings.draft_url;
        let publish = &settings.publish_url;
        Ok(Self {
            draft: peer(draft, publish)?,
            publish: peer(publish, draft)?,
            json,
        })
    }

    pub fn of(peer: Peer) -> Self {
        Self {
            draft: peer.clone(),
            publish: peer,
            json: false,
        }
    }

    pub async fn locales(&self) -> Result<Vec<Locale>, Problem> {
        Ok(send!(self, draft.list_locales(pb::ListLocalesRequest {}))?
            .locales
            .to_model())
    }

    pub async fn article(
        &self,
        slug: impl Display,
    ) -> Result<Option<pb::GetArticleResponse>, Problem> {
        match send!(
            self,
            draft.get_article(pb::GetArticleRequest {
                known_draft_revision: 0,
                slug: slug.to_string()
            })
        ) {
            Err(problem) if problem.code == tonic::Code::NotFound => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Every page of the list.
    pub async fn articles(
        &self,
        mut request: pb::ListArticlesRequest,
    ) -> Result<Vec<pb::ArticleSummary>, Problem> {
        let mut articles = Vec::new();
        loop {
            let page = send!(self, draft.list_articles(request.clone()))?;
            articles.extend(page.articles);
            if page.next_page_token.is_empty() {
                return Ok(articles);
            }
            request.page_token = page.next_page_token;
        }
    }

    /// Prints the answer as JSON, or else as these lines.
    pub fn answer(
        &self,
        answer: &impl Serialize,
        lines: impl IntoIterator<Item = String>,
    ) -> anyhow::Result<Exit> {
        if self.json {
            say(serde_json::to_string_pretty(answer)?);
        } else {
            lines.into_iter().for_each(say);
        }
        Ok(Exit::Done)
    }
}

/// Names the setting that a failure points to, which the user may never have given.
pub fn advice(error: &anyhow::Error, settings: &CommonSettings) -> Option<String> {
    let problem = error.downcast_ref::<Problem>()?;
    let is_about = |failure: Failure| problem.reason == Problem::from(failure).reason;
    if is_about(Failure::OutcomeUnknown) {
        let urls = [&settings.draft_url, &settings.publish_url]
            .into_iter()
            .flatten()
            .map(Url::as_str);
        let urls = Some(urls.collect::<Vec<_>>().join(" and ")).filter(|urls| !urls.is_empty());
        let urls = urls.as_deref().unwrap_or(DEFAULT_URL);
        return Some(format!(
            "Is Diptych serving gRPC at {urls}? --draft-url and --publish-url say where it is."
        ));
    }
    let is_from_folder = settings.token.is_none() && token::read(&settings.data_dir).is_some();
    (is_about(Failure::Unauthenticated) && is_from_folder).then(|| {
        format!(
            "The token came from {}. Give --token, or the server's --data-dir.",
            settings.data_dir.display()
        )
    })
}

/// A random idempotency key. A command keeps one, however often it is repeated.
pub fn new_key() -> String {
    format!("{:032x}", rand::random::<u128>())
}
