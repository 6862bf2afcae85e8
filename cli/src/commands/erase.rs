//! `diptych erase`: an article, or some of its releases.

use clap::Args;
use diptych_client::{Client, Exit, send_long};
use diptych_proto as pb;

use super::erasures::{announce, erased, named, numbers, unconfirmed};

#[derive(Args)]
pub struct Options {
    slug: String,
    /// Erase only this release, and the draft's earlier revisions; `history` lists them; may be repeated
    #[arg(long = "release", value_name = "N", value_delimiter = ',')]
    releases: Vec<u32>,
    /// The draft revision that you saw; the command prints it without --yes
    #[arg(long, value_name = "N", alias = "expected-draft-revision")]
    draft_revision: Option<u32>,
    /// The state revision that you saw
    #[arg(long, value_name = "N", alias = "expected-state-revision")]
    state_revision: Option<u32>,
    /// Erase it. That cannot be undone
    #[arg(long, requires_all = ["draft_revision", "state_revision"])]
    yes: bool,
}

pub async fn run(client: &Client, options: Options) -> anyhow::Result<Exit> {
    let request = pb::CheckArticleErasureRequest {
        slug: options.slug.clone(),
        expected_draft_revision: options.draft_revision,
        expected_state_revision: options.state_revision,
        state_revisions: options.releases.clone(),
    };
    let checked = send_long!(client, publish.check_article_erasure(request));
    if !options.yes {
        let found = checked?;
        let lines = consequences(&options.slug, &found);
        return unconfirmed(client, &found, lines, &arguments(&options, &found));
    }
    announce(
        client,
        checked.map(|found| consequences(&options.slug, &found)),
    )?;
    let request = pb::EraseArticleRequest {
        slug: options.slug,
        expected_draft_revision: options.draft_revision,
        expected_state_revision: options.state_revision,
        state_revisions: options.releases,
        ..Default::default()
    };
    let done = send_long!(client, publish.erase_article(request))?;
    client.answer(&done, erased(done.erasure.as_ref(), done.replayed))
}

/// The same command, for the article as it was found.
fn arguments(options: &Options, found: &pb::CheckArticleErasureResponse) -> String {
    let releases: String = options
        .releases
        .iter()
        .map(|release| format!(" --release {release}"))
        .collect();
    format!(
        "erase {}{releases} --draft-revision {} --state-revision {}",
        options.slug, found.draft_revision, found.state_revision
    )
}

fn consequences(slug: &str, found: &pb::CheckArticleErasureResponse) -> Vec<String> {
    let mut lines = vec![format!("Erasing from {slug}:")];
    lines.extend(named("Releases that go", &numbers(&found.state_revisions)));
    lines.push(format!(
        "  The draft {}. Earlier revisions of it that go: {}",
        if found.draft { "goes" } else { "stays" },
        found.earlier_drafts
    ));
    if found.withdraws {
        lines.push("  The live release goes, so the article is withdrawn.".into());
    }
    if found.schedule {
        lines.push("  Its schedule is cancelled.".into());
    }
    lines.extend(named("Launches that it blocks", &found.launches));
    lines.extend(named("Pages below it, which stay", &found.children));
    lines.extend(named(
        "Articles that have released the same text, and keep it",
        &found.shared_with,
    ));
    if !found.uploads.is_empty() {
        lines.push("  Uploads that it uses, which stay until `diptych erase-upload`:".into());
    }
    for upload in &found.uploads {
        lines.push(format!("    {}  {}", upload.sha256, upload.name));
    }
    lines
}
