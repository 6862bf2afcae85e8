//! The commands for history, consumers and purging.

use clap::Subcommand;
use diptych_client::{Client, Exit, send};
use diptych_proto as pb;

use super::{rerender, text::content};

#[derive(Subcommand)]
pub enum Command {
    /// List an article's transitions, newest first, or show the content of one
    #[command(alias = "releases")]
    History {
        slug: String,
        state_revision: Option<u32>,
    },
    /// Render live articles again from the Markdown that was released, and publish no draft
    Rerender(rerender::Options),
    /// Show each event consumer's backlog and last error
    Consumers,
    /// Have a consumer try again now, or go on from another place in the log
    Redeliver {
        /// As `consumers` names it
        consumer: String,
        /// Send everything since this day or RFC 3339 time
        #[arg(long, value_name = "TIME")]
        since: Option<String>,
        /// Go on after this event, such as the next one that `consumers` shows
        #[arg(long, value_name = "CURSOR", conflicts_with = "since")]
        after: Option<String>,
    },
    /// Drop cached pages, at the origin and at each CDN
    Purge {
        /// Every page
        #[arg(long, required = true)]
        all: bool,
    },
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        match self {
            Self::History {
                slug,
                state_revision: None,
            } => history(client, slug).await,
            Self::History {
                slug,
                state_revision,
            } => {
                let found = send!(
                    client,
                    publish.get_release(pb::GetReleaseRequest {
                        slug,
                        state_revision
                    })
                )?;
                client.answer(
                    &found,
                    found
                        .release
                        .iter()
                        .map(release)
                        .chain(content(found.draft.as_ref())),
                )
            }
            Self::Rerender(options) => rerender::run(client, options).await,
            Self::Consumers => {
                let found = send!(client, publish.list_consumers(pb::ListConsumersRequest {}))?;
                client.answer(&found, found.consumers.iter().map(consumer))
            }
            Self::Redeliver {
                consumer: name,
                since,
                after,
            } => {
                let request = pb::RedeliverRequest {
                    consumer: name,
                    cursor: after.unwrap_or_default(),
                    since: since.unwrap_or_default(),
                };
                let done = send!(client, publish.redeliver(request))?;
                client.answer(&done, done.consumer.iter().map(consumer))
            }
            Self::Purge { .. } => {
                let done = send!(client, publish.purge_all(pb::PurgeAllRequest {}))?;
                let origin = if done.cache_invalidated {
                    "The origin's cache is empty."
                } else {
                    "Redis cannot be reached just now."
                };
                client.answer(
                    &done,
                    [origin.into()].into_iter().chain(
                        done.consumers
                            .iter()
                            .map(|name| format!("Queued for {name}")),
                    ),
                )
            }
        }
    }
}

async fn history(client: &Client, slug: String) -> anyhow::Result<Exit> {
    let mut all = pb::ListReleasesResponse::default();
    loop {
        let request = pb::ListReleasesRequest {
            slug: slug.clone(),
            page_size: u32::MAX,
            page_token: all.next_page_token,
        };
        let page = send!(client, publish.list_releases(request))?;
        all.releases.extend(page.releases);
        all.next_page_token = page.next_page_token;
        if all.next_page_token.is_empty() {
            return client.answer(&all, all.releases.iter().map(release));
        }
    }
}

fn release(
    pb::Release {
        r#type,
        state_revision,
        published_revision,
        snapshot_hash,
        time,
        token_name,
        rolled_back_to,
        rerendered,
        launch_id,
        erased,
        erasure,
        ..
    }: &pb::Release,
) -> String {
    let what = match rolled_back_to {
        Some(to) => format!("rollback to {to}"),
        None if *erasure => "erasure".into(),
        None if *rerendered => "rendered again".into(),
        None => r#type.trim_start_matches("article.").replace('_', " "),
    };
    let snapshot = if *erased { "erased" } else { snapshot_hash };
    let launch = match launch_id.as_str() {
        "" => String::new(),
        id => format!(", in launch {id}"),
    };
    format!(
        "{state_revision:3}  {time:.19}Z  {what:15}  revision {published_revision:<3}  {snapshot:12.12}  by {token_name}{launch}"
    )
}

fn consumer(found: &pb::Consumer) -> String {
    let pb::Consumer {
        name,
        backlog,
        backlog_seconds,
        next_cursor,
        failures,
        last_error,
        last_error_time,
        missed,
        ..
    } = found;
    let facts = [
        (*backlog == 0, "up to date".into()),
        (
            *backlog > 0,
            format!(
                "backlog {backlog}, the oldest {backlog_seconds} s old, at cursor {next_cursor}"
            ),
        ),
        (found.purge_pending, "has yet to drop every page".into()),
        (found.disabled, "disabled until `redeliver`".into()),
        (*missed > 0, format!("missed {missed}")),
        (*failures > 0, format!("failed {failures} times in a row")),
        (
            !last_error.is_empty(),
            format!("last error at {last_error_time:.19}Z: {last_error}"),
        ),
    ];
    format!(
        "{name}: {}",
        facts
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, fact)| fact)
            .collect::<Vec<String>>()
            .join("; ")
    )
}
