//! The commands for erasure, and the wording that they share. Nothing is erased without `--yes`.

use clap::Subcommand;
use diptych_client::{Client, Exit, say, send};
use diptych_proto as pb;
use diptych_wire::Problem;
use serde::Serialize;

use super::{erase, erase_upload, text::by_whom};

#[derive(Subcommand)]
pub enum Command {
    /// Say what erasing an article or some of its releases would destroy, and with --yes destroy it
    Erase(erase::Options),
    /// Say who uses an upload, and with --yes destroy it
    EraseUpload(erase_upload::Options),
    /// List who erased what, newest first
    Erasures,
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        match self {
            Self::Erase(options) => erase::run(client, options).await,
            Self::EraseUpload(options) => erase_upload::run(client, options).await,
            Self::Erasures => list(client).await,
        }
    }
}

async fn list(client: &Client) -> anyhow::Result<Exit> {
    let mut all = pb::ListErasuresResponse::default();
    loop {
        let request = pb::ListErasuresRequest {
            page_size: u32::MAX,
            page_token: all.next_page_token,
        };
        let page = send!(client, publish.list_erasures(request))?;
        all.erasures.extend(page.erasures);
        all.next_page_token = page.next_page_token;
        if all.next_page_token.is_empty() {
            return client.answer(&all, all.erasures.iter().map(record));
        }
    }
}

/// Prints what would go. It is no success, so that a script which lacks `--yes` cannot take it for an erasure.
pub(super) fn unconfirmed(
    client: &Client,
    found: &impl Serialize,
    mut consequences: Vec<String>,
    arguments: &str,
) -> anyhow::Result<Exit> {
    consequences.push("Nothing has been erased.".into());
    consequences.push(format!("To erase it for good: diptych {arguments} --yes"));
    client.answer(found, consequences)?;
    Ok(Exit::Usage)
}

/// Prints what is about to go. A check also fails for what an earlier attempt has erased,
/// and only the erasure itself can tell that from a mistake.
pub(super) fn announce(
    client: &Client,
    consequences: Result<Vec<String>, Problem>,
) -> Result<(), Problem> {
    match consequences {
        Ok(lines) if !client.json => lines.into_iter().for_each(say),
        Err(problem) if Exit::of(&problem) >= Exit::Denied => return Err(problem),
        _ => {}
    }
    Ok(())
}

pub(super) fn erased(erasure: Option<&pb::Erasure>, replayed: bool) -> Option<String> {
    Some(format!("Erased{}: {}", by_whom(replayed), target(erasure?)))
}

/// A line that lists these, unless there are none.
pub(super) fn named(heading: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("  {heading}: {}", names.join(", ")))
}

pub(super) fn numbers(releases: &[u32]) -> Vec<String> {
    releases.iter().map(u32::to_string).collect()
}

fn record(erasure: &pb::Erasure) -> String {
    let progress = if erasure.finished {
        "finished"
    } else {
        "unfinished"
    };
    format!(
        "{:.19}Z  {progress:10}  {}  by {}",
        erasure.time,
        target(erasure),
        erasure.actor
    )
}

fn target(erasure: &pb::Erasure) -> String {
    let slug = &erasure.slug;
    match &erasure.state_revisions[..] {
        _ if slug.is_empty() => format!("upload {}", erasure.sha256),
        [] => format!("article {slug}"),
        [release] => format!("release {release} of {slug}"),
        releases => format!("releases {} of {slug}", numbers(releases).join(", ")),
    }
}
