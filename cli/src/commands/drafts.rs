//! `diptych drafts`.

use clap::Args;
use diptych_client::{Client, Exit, send};
use diptych_proto as pb;
use diptych_wire::with_all_details;

use super::text::content;

#[derive(Args)]
pub struct Options {
    slug: String,
    /// Show this revision
    revision: Option<u32>,
    /// Save it as the draft, over the revision N that you saw
    #[arg(long, value_name = "N", requires = "revision")]
    bring_back_over: Option<u32>,
}

pub async fn run(client: &Client, options: Options) -> anyhow::Result<Exit> {
    let slug = options.slug;
    if options.revision.is_none() {
        return list(client, slug).await;
    }
    let request = pb::GetDraftRequest {
        slug: slug.clone(),
        draft_revision: options.revision,
    };
    let found = send!(client, draft.get_draft(request))?;
    if options.bring_back_over.is_none() {
        return client.answer(&found, content(found.draft.as_ref()));
    }
    let request = pb::SaveDraftRequest {
        slug,
        expected_draft_revision: options.bring_back_over,
        draft: found.draft.map(with_all_details),
        ..Default::default()
    };
    let saved = send!(client, draft.save_draft(request))?;
    let line = format!(
        "Saved {} as draft revision {}.",
        saved.slug, saved.draft_revision
    );
    client.answer(&saved, [line])
}

async fn list(client: &Client, slug: String) -> anyhow::Result<Exit> {
    let mut all = pb::ListDraftsResponse::default();
    loop {
        let request = pb::ListDraftsRequest {
            slug: slug.clone(),
            page_size: u32::MAX,
            page_token: all.next_page_token,
        };
        let page = send!(client, draft.list_drafts(request))?;
        all.drafts.extend(page.drafts);
        all.next_page_token = page.next_page_token;
        if all.next_page_token.is_empty() {
            break;
        }
    }
    let line = |one: &pb::DraftRevision| {
        format!("{:>4}  {}  {}", one.draft_revision, one.time, one.author)
    };
    client.answer(&all, all.drafts.iter().map(line))
}
