//! Exports the audit trail.

use clap::Args;
use diptych_client::{Client, Exit, say, send};
use diptych_proto as pb;

#[derive(Args)]
pub struct Options {
    /// Only what the person or token with this ID did
    #[arg(long, value_name = "ID")]
    actor_id: Option<String>,
    /// Only what was done to this article
    #[arg(long)]
    slug: Option<String>,
}

/// Prints each page as it arrives, since the whole may be large.
pub async fn run(client: &Client, options: Options) -> anyhow::Result<Exit> {
    let mut request = pb::ListAuditRequest {
        actor_id: options.actor_id.unwrap_or_default(),
        slug: options.slug.unwrap_or_default(),
        page_size: u32::MAX,
        page_token: String::new(),
    };
    loop {
        let page = send!(client, access.list_audit(request.clone()))?;
        for entry in &page.entries {
            say(match client.json {
                true => serde_json::to_string(entry)?,
                false => line(entry),
            });
        }
        if page.next_page_token.is_empty() {
            return Ok(Exit::Done);
        }
        request.page_token = page.next_page_token;
    }
}

fn line(entry: &pb::AuditEntry) -> String {
    let target = match entry.draft_revision {
        0 => entry.slug.clone(),
        revision => format!("{} revision {revision}", entry.slug),
    };
    let line = format!(
        "{:.19}Z  {:19}  {}  {target} {}",
        entry.time, entry.action, entry.actor, entry.subject
    );
    line.trim_end().into()
}
