//! `diptych export`: `<locale>/<slug>.md` for each edition, and `static/media/`. `import` reads it back unchanged.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::Args;
use diptych_article::{Digest, Draft, Edition, Media, Slug, media};
use diptych_client::{Client, Exit, send};
use diptych_import as import;
use diptych_proto as pb;
use diptych_wire::FromWire;
use serde_json::json;

#[derive(Args)]
pub struct Options {
    /// A new or empty folder
    dir: PathBuf,
    /// Write into a folder that has files already, replacing those of the same name
    #[arg(long)]
    force: bool,
}

pub async fn run(client: &Client, Options { dir, force }: &Options) -> anyhow::Result<Exit> {
    let is_empty = fs::read_dir(dir).map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        *force || is_empty,
        "{} is not empty; --force replaces the files in it",
        dir.display()
    );
    let locales = client.locales().await?;
    let mut mentioned = BTreeSet::new();
    let articles = client
        .articles(pb::ListArticlesRequest {
            page_size: u32::MAX,
            ..Default::default()
        })
        .await?;
    let progress = import::progress(articles.len(), client.json);
    for summary in progress.wrap_iter(articles.iter()) {
        let Some(article) = client.article(&summary.slug).await? else {
            continue;
        };
        // An import with --publish leaves such an article as a draft.
        let state = match article.state.as_str() {
            "published" => article.has_unpublished_changes.then_some("changed"),
            other => Some(other),
        };
        let draft: Draft = article.draft.unwrap_or_default().to_model();
        let editions = draft
            .editions
            .iter()
            .map(|(locale, edition)| (locale, Some(edition)));
        let stand_in = locales
            .first()
            .filter(|_| draft.editions.is_empty())
            .map(|locale| (&locale.code, None));
        for (locale, edition) in editions.chain(stand_in) {
            // Both become parts of a path.
            let (locale, slug) = Slug::new(locale)
                .zip(Slug::new(&article.slug))
                .context("the server sent a malformed name")?;
            write(
                &dir.join(format!("{locale}/{slug}.md")),
                file(&slug, &draft, edition, state).as_bytes(),
            )?;
        }
        mentioned.extend(draft.mentioned_media());
    }
    let mut files = 0;
    for digest in mentioned {
        files += usize::from(write_media(client, dir, digest).await?);
    }
    progress.finish_and_clear();
    let summary = format!(
        "Wrote {} articles and {files} media files to {}.",
        articles.len(),
        dir.display()
    );
    client.answer(
        &json!({ "articles": articles.len(), "media": files }),
        [summary],
    )
}

/// Writes one upload into the folder. False if the text mentions a file that was never uploaded.
async fn write_media(client: &Client, dir: &Path, digest: Digest) -> anyhow::Result<bool> {
    let found = match send!(
        client,
        draft.download_media(pb::DownloadMediaRequest {
            sha256: digest.to_string()
        })
    ) {
        Err(problem) if problem.code == tonic::Code::NotFound => return Ok(false),
        found => found?,
    };
    let media: Option<Media> = found.media.unwrap_or_default().to_model();
    // The extension becomes part of a path.
    let is_known = |media: &Media| {
        media::TYPES
            .iter()
            .any(|(known, _)| *known == media.extension)
    };
    let media = media
        .filter(is_known)
        .context("the server sent a file of an unknown kind")?;
    write(&dir.join(format!("static{}", media.path())), &found.content).map(|()| true)
}

fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Each value is JSON, which is also YAML.
fn file(slug: &Slug, draft: &Draft, edition: Option<&Edition>, state: Option<&str>) -> String {
    let mut fields = vec![
        ("slug", json!(slug)),
        ("topic", json!(draft.topic)),
        ("date", json!(draft.date)),
        ("state", json!(state)),
    ];
    let mut body = "";
    match edition {
        Some(Edition {
            title,
            description,
            markdown,
            sources,
            aliases,
            ..
        }) => {
            fields.splice(
                ..0,
                [("title", json!(title)), ("description", json!(description))],
            );
            fields.extend([("sources", json!(sources)), ("aliases", json!(aliases))]);
            // A file's line ends are not kept as they are, so they cannot carry the draft's own.
            match markdown.contains('\r') {
                true => fields.push(("markdown", json!(markdown))),
                false => body = markdown,
            }
        }
        None => fields.push(("absent", json!(true))),
    }
    let own = edition
        .map(|edition| edition.details.clone())
        .unwrap_or_default();
    fields.push((
        "diptych",
        import::details_front_matter(&draft.details, &own),
    ));
    fields.push(("exported", json!(import::digest(draft))));
    // JSON leaves a few characters bare that YAML does not allow.
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    let line = |(name, value): (&str, serde_json::Value)| {
        format!(
            "{name}: {}\n",
            value.to_string().chars().map(escape).collect::<String>()
        )
    };
    let lines: String = fields
        .into_iter()
        .filter(|(_, value)| !value.is_null() && *value != json!([]))
        .map(line)
        .collect();
    format!("---\n{lines}---\n{body}")
}
