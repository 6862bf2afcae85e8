//! `diptych erase-upload`.

use clap::Args;
use diptych_client::{Client, Exit, send_long};
use diptych_proto as pb;

use super::erasures::{announce, erased, named, unconfirmed};

#[derive(Args)]
pub struct Options {
    /// Its SHA-256, or its path or address, which has that
    #[arg(value_name = "UPLOAD")]
    upload: String,
    /// Erase it. That cannot be undone, and the same bytes cannot be uploaded again
    #[arg(long)]
    yes: bool,
}

pub async fn run(client: &Client, options: Options) -> anyhow::Result<Exit> {
    let sha256 = hash_in(&options.upload);
    let request = pb::CheckMediaErasureRequest {
        sha256: sha256.into(),
    };
    let checked = send_long!(client, publish.check_media_erasure(request));
    if !options.yes {
        let found = checked?;
        let lines = consequences(sha256, &found);
        return unconfirmed(client, &found, lines, &format!("erase-upload {sha256}"));
    }
    announce(client, checked.map(|found| consequences(sha256, &found)))?;
    let request = pb::EraseMediaRequest {
        sha256: sha256.into(),
        ..Default::default()
    };
    let done = send_long!(client, publish.erase_media(request))?;
    client.answer(&done, erased(done.erasure.as_ref(), done.replayed))
}

/// The first word that has the length of a SHA-256. Without one, all of it, for the server to refuse.
fn hash_in(upload: &str) -> &str {
    const DIGITS: usize = 64;
    let mut words = upload.split(|c: char| !c.is_ascii_alphanumeric());
    words.find(|word| word.len() == DIGITS).unwrap_or(upload)
}

fn consequences(sha256: &str, found: &pb::CheckMediaErasureResponse) -> Vec<String> {
    let mut lines = vec![
        format!("Erasing the upload {sha256}:"),
        format!("  {} bytes  {}", found.size, found.name),
    ];
    lines.extend(named("Live articles that will lack it", &found.live));
    lines.extend(named(
        "Drafts that cannot be published until it is taken out",
        &found.drafts,
    ));
    if found.live.is_empty() && found.drafts.is_empty() {
        lines.push("  No live article and no draft uses it.".into());
    }
    lines
}
