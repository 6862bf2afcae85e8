//! The commands for one article. Each passes on the revisions that it was given, and never looks for newer ones.

use std::path::PathBuf;

use anyhow::Context;
use clap::Subcommand;
use diptych_client::{Client, Exit, describe, send};
use diptych_proto as pb;

use super::{
    flags::Attempt,
    save,
    text::{content, how_to_publish, scheduled, transition},
};

#[derive(Subcommand)]
pub enum Command {
    /// Save a draft, from JSON or from one Markdown file for each language
    Save(save::Options),
    /// Show an article's revisions and its draft
    Show { slug: String },
    /// List articles in any state
    List {
        /// draft, published or unpublished
        #[arg(long)]
        state: Option<String>,
        /// A topic's slug
        #[arg(long)]
        topic: Option<String>,
        /// changed, drifted, scheduled or pages
        #[arg(long)]
        only: Option<String>,
        /// Words of a title
        #[arg(long)]
        query: Option<String>,
    },
    /// Say what would stop a publish, and what deserves a look
    Check { slug: String },
    /// Make every edition of the draft live
    Publish {
        slug: String,
        /// The draft revision that you reviewed; `save`, `show` and `check` print it
        #[arg(long, value_name = "N", alias = "expected-draft-revision")]
        draft_revision: u32,
        #[command(flatten)]
        attempt: Attempt,
    },
    /// Withdraw every edition
    Unpublish {
        slug: String,
        /// The published revision that you saw; `show` prints it
        #[arg(long, value_name = "N", alias = "expected-published-revision")]
        published_revision: u32,
        #[command(flatten)]
        attempt: Attempt,
    },
    /// Upload an image or a PDF, and print the path for Markdown to refer to it by
    Upload { file: PathBuf },
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        match self {
            Self::Save(options) => save::run(client, options).await,
            Self::Show { slug } => show(client, slug).await,
            Self::List {
                state,
                topic,
                only,
                query,
            } => {
                let [state, topic, only, query] =
                    [state, topic, only, query].map(|text| text.unwrap_or_default().to_lowercase());
                list(
                    client,
                    pb::ListArticlesRequest {
                        state,
                        topic,
                        only,
                        query,
                        page_size: u32::MAX,
                        ..Default::default()
                    },
                )
                .await
            }
            Self::Check { slug } => check(client, slug).await,
            Self::Publish {
                slug,
                draft_revision,
                attempt:
                    Attempt {
                        state_revision,
                        idempotency_key,
                    },
            } => {
                let request = pb::PublishRequest {
                    slug: slug.clone(),
                    expected_draft_revision: Some(draft_revision),
                    expected_state_revision: Some(state_revision),
                    idempotency_key,
                };
                transition!(client, slug, send!(client, publish.publish(request))?)
            }
            Self::Unpublish {
                slug,
                published_revision,
                attempt:
                    Attempt {
                        state_revision,
                        idempotency_key,
                    },
            } => {
                let request = pb::UnpublishRequest {
                    slug: slug.clone(),
                    expected_published_revision: Some(published_revision),
                    expected_state_revision: Some(state_revision),
                    idempotency_key,
                };
                transition!(client, slug, send!(client, publish.unpublish(request))?)
            }
            Self::Upload { file } => {
                let content = std::fs::read(&file).with_context(|| file.display().to_string())?;
                let media = send!(
                    client,
                    draft.upload_media(pb::UploadMediaRequest {
                        content,
                        name: file
                            .file_name()
                            .unwrap_or_default()
                            .to_string_lossy()
                            .into(),
                        ..Default::default()
                    })
                )?;
                client.answer(&media, [media.path.clone()])
            }
        }
    }
}

async fn show(client: &Client, slug: String) -> anyhow::Result<Exit> {
    let article = send!(
        client,
        draft.get_article(pb::GetArticleRequest {
            slug,
            ..Default::default()
        })
    )?;
    let pb::GetArticleResponse {
        slug,
        state,
        draft_revision,
        published_revision,
        state_revision,
        draft,
        ..
    } = &article;
    let revisions = format!(
        "draft revision {draft_revision}, published revision {published_revision}, state revision {state_revision}"
    );
    let drift = article
        .stale_locales
        .iter()
        .map(|locale| format!("Translation drift: {locale} is behind"));
    let notes = drift.chain(
        article
            .schedule
            .iter()
            .map(|schedule| format!("Scheduled: {}", scheduled(schedule))),
    );
    client.answer(
        &article,
        [format!("{slug} ({state}): {revisions}")]
            .into_iter()
            .chain(notes)
            .chain(content(draft.as_ref())),
    )
}

async fn list(client: &Client, request: pb::ListArticlesRequest) -> anyhow::Result<Exit> {
    let articles = client.articles(request).await?;
    let width = articles
        .iter()
        .map(|article| article.slug.len())
        .max()
        .unwrap_or(0)
        .max("SLUG".len());
    let rows = articles.iter().map(|pb::ArticleSummary { slug, state, draft_revision, published_revision, state_revision, titles, .. }| {
        let titles = titles.values().map(String::as_str).collect::<Vec<_>>().join(" / ");
        format!("{slug:width$}  {state:11}  {draft_revision:5}  {published_revision:9}  {state_revision:5}  {titles}")
    });
    let lines: Vec<_> = [format!(
        "{:width$}  STATE        DRAFT  PUBLISHED  STATE  TITLES",
        "SLUG"
    )]
    .into_iter()
    .chain(rows)
    .collect();
    client.answer(
        &pb::ListArticlesResponse {
            articles,
            ..Default::default()
        },
        lines,
    )
}

async fn check(client: &Client, slug: String) -> anyhow::Result<Exit> {
    let found = send!(
        client,
        publish.check_draft(pb::CheckDraftRequest {
            slug: slug.clone(),
            ..Default::default()
        })
    )?;
    let violations = found
        .violations
        .iter()
        .map(|violation| format!("error: {}", describe(violation)));
    let warnings = found
        .warnings
        .iter()
        .map(|warning| format!("warning: {}", describe(warning)));
    let next = found
        .violations
        .is_empty()
        .then(|| how_to_publish(&slug, found.draft_revision, found.state_revision));
    client.answer(&found, violations.chain(warnings).chain(next))?;
    Ok(if found.violations.is_empty() {
        Exit::Done
    } else {
        Exit::Invalid
    })
}
