//! `diptych rerender`.

use clap::Args;
use diptych_article::State;
use diptych_client::{Client, Exit, new_key, send};
use diptych_proto as pb;
use diptych_wire::Problem;
use serde_json::json;

#[derive(Args)]
pub struct Options {
    /// The articles [default: every one that is live]
    #[arg(value_name = "SLUG")]
    slugs: Vec<String>,
}

enum Rerendered {
    NewRelease,
    Unchanged,
}

/// One article that fails does not stop the others, unless they would all fail the same way.
pub async fn run(client: &Client, Options { mut slugs }: Options) -> anyhow::Result<Exit> {
    if slugs.is_empty() {
        let live = pb::ListArticlesRequest {
            state: State::Published.as_str().into(),
            page_size: u32::MAX,
            ..Default::default()
        };
        slugs.extend(
            client
                .articles(live)
                .await?
                .into_iter()
                .map(|article| article.slug),
        );
    }
    let mut changed = Vec::new();
    let mut unchanged = 0;
    let mut failed = Vec::new();
    let mut exit = Exit::Done;
    for slug in slugs {
        match rerender(client, &slug).await {
            Ok(Rerendered::NewRelease) => changed.push(slug),
            Ok(Rerendered::Unchanged) => unchanged += 1,
            Err(problem) if stops_everything(&problem) => return Err(problem.into()),
            Err(problem) => {
                eprintln!("error: {slug}: {problem}");
                exit = exit.max(Exit::of(&problem));
                failed.push(slug);
            }
        }
    }
    let summary = format!(
        "{} rendered again, {unchanged} unchanged, {} failed",
        changed.len(),
        failed.len()
    );
    client.answer(
        &json!({ "changed": changed, "unchanged": unchanged, "failed": failed }),
        [summary],
    )?;
    Ok(exit)
}

fn stops_everything(problem: &Problem) -> bool {
    problem.should_repeat()
        || Exit::of(problem) == Exit::Denied
        || problem.reason == "MIGRATION_PENDING"
}

async fn rerender(client: &Client, slug: &str) -> Result<Rerendered, Problem> {
    let article = send!(
        client,
        draft.get_article(pb::GetArticleRequest {
            slug: slug.into(),
            ..Default::default()
        })
    )?;
    let request = pb::RerenderRequest {
        slug: article.slug,
        expected_state_revision: Some(article.state_revision),
        idempotency_key: new_key(),
    };
    let done = send!(client, publish.rerender(request))?;
    Ok(if done.committed_state_revision == article.state_revision {
        Rerendered::Unchanged
    } else {
        Rerendered::NewRelease
    })
}
