//! `diptych save`.

use std::{fs, io::Read, path::Path};

use anyhow::{Context, bail};
use clap::Args;
use diptych_article::{Failure, Violation};
use diptych_client::{Client, Exit, send};
use diptych_import::{self as import, Defaults};
use diptych_proto as pb;
use diptych_wire::{Problem, from_json};

use super::text::how_to_publish;

#[derive(Args)]
pub struct Options {
    slug: String,
    /// A JSON file (`-` for standard input), or Markdown files such as `zh=tea.zh.md en=tea.en.md`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// The draft revision that you started from [default: the JSON's, or 0 for a new article]
    #[arg(long, value_name = "N", alias = "expected-draft-revision")]
    draft_revision: Option<u32>,
    /// Save this edition alone, which does not conflict with a colleague's save of another
    #[arg(long, value_name = "LOCALE")]
    edition: Option<String>,
    /// If someone has saved since, merge with that, unless both changed the same field or paragraph
    #[arg(long)]
    merge: bool,
    /// Put the other editions behind, even if this one is not the lead
    #[arg(long)]
    flag_others: bool,
    #[command(flatten)]
    defaults: Defaults,
}

pub async fn run(
    client: &Client,
    Options {
        slug,
        files,
        draft_revision,
        edition,
        merge,
        flag_others,
        defaults,
    }: Options,
) -> anyhow::Result<Exit> {
    let editions: Option<Vec<_>> = files
        .iter()
        .map(|file| {
            file.split_once('=')
                .map(|(locale, path)| (locale, Path::new(path)))
        })
        .collect();
    let mut request = match (editions, &files[..]) {
        (Some(editions), _) => match import::one(client, &slug, &editions, &defaults).await? {
            Some(draft) => pb::SaveDraftRequest {
                draft: Some(draft),
                ..Default::default()
            },
            None => return Ok(Exit::Invalid),
        },
        (None, [file]) if !import::is_markdown(Path::new(file)) => {
            request(&read(file)?).map_err(|wrong| Problem::from(Failure::from(wrong)))?
        }
        _ => bail!(
            "give one JSON file, or each Markdown file with its locale, as in zh=tea.zh.md en=tea.en.md"
        ),
    };
    if !request.slug.is_empty() && request.slug != slug {
        bail!(
            "the JSON is for the article \"{}\", not \"{slug}\"",
            request.slug
        );
    }
    request.slug = slug;
    request.merge |= merge;
    request.flag_others |= flag_others;
    request.expected_draft_revision = draft_revision
        .or(request.expected_draft_revision)
        .or(Some(0));
    macro_rules! answer {
        ($saved:expr) => {{
            let saved = $saved;
            let next = how_to_publish(&saved.slug, saved.draft_revision, saved.state_revision);
            client.answer(
                &saved,
                [
                    format!(
                        "Saved {} as draft revision {}.",
                        saved.slug, saved.draft_revision
                    ),
                    next,
                ],
            )
        }};
    }
    let Some(locale) = edition else {
        return answer!(send!(client, draft.save_draft(request))?);
    };
    let pb::SaveDraftRequest {
        slug,
        expected_draft_revision,
        draft,
        merge,
        flag_others,
        ..
    } = request;
    let edition = Some(
        draft
            .and_then(|mut draft| draft.editions.remove(&locale))
            .with_context(|| format!("there is no edition \"{locale}\" in what you gave"))?,
    );
    answer!(send!(
        client,
        draft.save_edition(pb::SaveEditionRequest {
            slug,
            locale,
            expected_draft_revision,
            edition,
            merge,
            flag_others,
            follows: Vec::new(),
        })
    )?)
}

fn read(file: &str) -> anyhow::Result<Vec<u8>> {
    let mut json = Vec::new();
    let read = if file == "-" {
        std::io::stdin().read_to_end(&mut json).map(|_| json)
    } else {
        fs::read(file)
    };
    read.with_context(|| file.to_owned())
}

/// The JSON is a draft, a whole request, or what `show --json` printed.
fn request(json: &[u8]) -> Result<pb::SaveDraftRequest, Violation> {
    let fields: serde_json::Map<_, _> = from_json(json)?;
    if fields.contains_key("draftRevision") {
        let pb::GetArticleResponse {
            slug,
            draft,
            draft_revision,
            annotations,
            ..
        } = from_json(json)?;
        return Ok(pb::SaveDraftRequest {
            slug,
            draft,
            annotations,
            expected_draft_revision: Some(draft_revision),
            ..Default::default()
        });
    }
    match fields.contains_key("editions") || fields.contains_key("topic") {
        true => Ok(pb::SaveDraftRequest {
            draft: Some(from_json(json)?),
            ..Default::default()
        }),
        false => from_json(json),
    }
}
