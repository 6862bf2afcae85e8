//! `diptych drift`: open changes by file and line, as a compiler prints its errors.

use std::{collections::BTreeMap, fs, path::PathBuf};

use clap::Args;
use diptych_client::{Client, Exit, send};
use diptych_proto as pb;
use serde::Serialize;

#[derive(Args)]
pub struct Options {
    /// Only these articles [default: all that are behind]
    #[arg(value_name = "SLUG")]
    slugs: Vec<String>,
    /// The folder that was imported, in which the files and their lines are looked up
    #[arg(long, value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Exit with 1 if any translation is behind
    #[arg(long)]
    check: bool,
}

/// An open change, or an edition that is only flagged.
#[derive(Serialize)]
struct Finding {
    slug: String,
    locale: String,
    /// Below the folder. `None` for an edition that was not imported.
    file: Option<String>,
    /// In the file if that could be read, and else in the body.
    line: u32,
    change: Option<pb::OpenChange>,
}

pub async fn run(client: &Client, mut options: Options) -> anyhow::Result<Exit> {
    if options.slugs.is_empty() {
        let behind = pb::ListArticlesRequest {
            only: "drifted".into(),
            page_size: u32::MAX,
            ..Default::default()
        };
        options.slugs.extend(
            client
                .articles(behind)
                .await?
                .into_iter()
                .map(|article| article.slug),
        );
    }
    let mut findings = Vec::new();
    for slug in &options.slugs {
        let request = pb::GetArticleRequest {
            slug: slug.clone(),
            ..Default::default()
        };
        let article = send!(client, draft.get_article(request))?;
        let mut files = diptych_import::imported_files(&article.annotations);
        for locale in article.stale_locales {
            let request = pb::GetDriftRequest {
                slug: slug.clone(),
                locale: locale.clone(),
            };
            let drift = send!(client, draft.get_drift(request))?;
            let file = files.remove(&locale);
            let text = file
                .as_ref()
                .and_then(|file| fs::read_to_string(options.folder.join(file)).ok());
            let body = drift.edition.unwrap_or_default().markdown;
            let in_file = text.map(|text| diptych_diff::report::lines_in(&body, &text));
            let changes = drift
                .changes
                .into_iter()
                .map(Some)
                .chain(drift.untracked.then_some(None));
            findings.extend(changes.map(|change| {
                Finding {
                    slug: slug.clone(),
                    locale: locale.clone(),
                    file: file.clone(),
                    line: change
                        .as_ref()
                        .map_or(1, |change| line_of(change, in_file.as_deref())),
                    change,
                }
            }));
        }
    }
    let summary = match findings.len() {
        0 => "No translation is behind.".into(),
        count => format!("{count} open."),
    };
    let lines = findings
        .iter()
        .map(|finding| describe(finding, &options))
        .chain([summary]);
    client.answer(&BTreeMap::from([("findings", &findings)]), lines)?;
    Ok(if options.check && !findings.is_empty() {
        Exit::Invalid
    } else {
        Exit::Done
    })
}

/// `in_file` has the file's line for each line of the body.
fn line_of(change: &pb::OpenChange, in_file: Option<&[usize]>) -> u32 {
    let counterpart = change.counterpart.as_ref().map(|it| it.start_line);
    let Some(line) = counterpart
        .or(change.after_line)
        .filter(|_| change.field == "markdown")
    else {
        return 1;
    };
    let in_file = in_file.and_then(|lines| lines.get(line.saturating_sub(1) as usize));
    in_file.map_or(line.max(1), |line| *line as u32 + 1)
}

fn describe(finding: &Finding, options: &Options) -> String {
    let place = match &finding.file {
        Some(file) => options.folder.join(file).display().to_string(),
        None => format!("{} ({})", finding.slug, finding.locale),
    };
    let place = format!("{}:{}", place.trim_start_matches("./"), finding.line);
    let Some(change) = &finding.change else {
        return format!("{place}: is flagged as behind; what changed is not known");
    };
    let what = if change.field == "markdown" {
        "a block"
    } else {
        &format!("its {}", change.field)
    };
    let mut text = format!(
        "{place}: {} {} {what} [{} {}]",
        change.source_locale, change.kind, finding.slug, change.id
    );
    for (sign, side) in [('-', &change.was), ('+', &change.now)] {
        text.extend(side.lines().map(|line| format!("\n  {sign} {line}")));
    }
    text
}
