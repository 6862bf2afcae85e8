//! The sample articles.

use diptych_client::{Client, Exit, say, send};
use diptych_import as import;
use diptych_proto as pb;
use diptych_wire::{Problem, ToWire};

macro_rules! sample {
    ($slug:literal) => {
        (
            $slug,
            [
                ("zh", include_str!(concat!("../samples/", $slug, ".zh.md"))),
                ("en", include_str!(concat!("../samples/", $slug, ".en.md"))),
            ],
        )
    };
}

const SAMPLES: [(&str, [(&str, &str); 2]); 3] = [
    sample!("green-tea"),
    sample!("markdown-tour"),
    sample!("welcome"),
];

/// The requests are the same on every run, so a second run repeats them harmlessly. A sample that
/// has been edited or withdrawn since is left as it is.
pub async fn publish_samples(client: &Client) -> anyhow::Result<()> {
    let mut urls = Vec::new();
    for (slug, editions) in SAMPLES {
        match publish(client, slug, import::from_text(slug, &editions)?.to_wire()).await {
            Ok(published) => urls = published.urls.into_values().rev().collect(),
            Err(problem) if Exit::of(&problem) == Exit::Conflict => {}
            Err(problem) => {
                return Err(anyhow::Error::from(problem).context("cannot publish the samples"));
            }
        }
    }
    say(format!(
        "\nThe demo is running. Stop it with Ctrl-C.{}",
        urls.iter()
            .map(|url| format!("\n  {url}"))
            .collect::<String>()
    ));
    Ok(())
}

async fn publish(
    client: &Client,
    slug: &str,
    draft: pb::Draft,
) -> Result<pb::PublishResponse, Problem> {
    let save = pb::SaveDraftRequest {
        slug: slug.into(),
        expected_draft_revision: Some(0),
        draft: Some(draft),
        ..Default::default()
    };
    send!(client, draft.save_draft(save))?;
    let publish = pb::PublishRequest {
        slug: slug.into(),
        expected_draft_revision: Some(1),
        expected_state_revision: Some(0),
        idempotency_key: format!("demo {slug}"),
    };
    send!(client, publish.publish(publish))
}
