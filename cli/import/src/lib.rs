//! `diptych import`: a folder of Markdown becomes drafts, and with `--publish` a live site.

mod article;
mod details;
mod folder;
mod front_matter;
mod layout;
mod links;
mod options;
mod page;
mod paths;
mod plan;
mod prettier;
mod read;
mod report;
mod shortcodes;
mod sync;
mod topic;

use std::{cell::Cell, collections::BTreeMap, path::Path};

use anyhow::{Context, anyhow, ensure};
pub use article::Defaults;
use diptych_client::{Client, Exit};

pub use details::front_matter as details_front_matter;
use diptych_article::{Draft, Failure, Slug};
use diptych_wire::Problem;
pub use folder::is_markdown;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
pub use options::Options;
pub use plan::digest;

use self::{
    article::Article, folder::Folder, links::Links, page::Page, report::Report, sync::Sync,
};

const AT_ONCE: usize = 2;

/// On standard error, and only if that is a terminal.
pub fn progress(articles: usize, hidden: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    if hidden {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(articles as u64).with_style(style)
    }
}

pub async fn run(client: &Client, options: &Options) -> anyhow::Result<Exit> {
    let folder = Folder::open(&options.dir)?;
    let locales = client.locales().await?;
    let mut report = Report {
        dry_run: options.dry_run,
        ..Report::default()
    };
    let mut articles = read::articles(&folder, &locales, &mut report);
    ensure!(
        articles.len() + report.skipped.len() + report.problems.len() > 0,
        "there is no Markdown in {}",
        options.dir.display()
    );
    let links = Links::new(
        &folder,
        &locales,
        options.old_base_url.as_deref(),
        &articles,
    );
    articles
        .iter_mut()
        .for_each(|article| links.rewrite(article, &mut report.problems));

    let mut drafts = Vec::new();
    for article in &articles {
        match article.draft(
            &options.defaults,
            &top_folder(&folder.root),
            &mut report.problems,
        ) {
            Ok(draft) => drafts.push((article, draft)),
            Err(fault) => report.fail([fault]),
        }
    }
    // Those that name their topic go first, so that the others find the names on the server.
    drafts.sort_by_key(|(_, draft)| draft.topic.names.is_empty());

    // Without a server or a token, every further article would fail the same slow way.
    let progress = progress(drafts.len(), client.json);
    let is_aborted = Cell::new(false);
    let mut results = stream::iter(drafts.into_iter().take_while(|_| !is_aborted.get()))
        .map(|(article, draft)| {
            Sync {
                client,
                options,
                locales: &locales,
                article,
                notes: Vec::new(),
            }
            .run(draft)
        })
        .buffer_unordered(AT_ONCE);
    while let Some((result, notes)) = results.next().await {
        is_aborted.set(is_aborted.get() || notes.iter().any(|note| note.exit >= Exit::Denied));
        progress.set_message(result.slug.clone());
        progress.inc(1);
        report.articles.push(result);
        report.problems.extend(notes);
    }
    progress.finish_and_clear();
    report.finish(client, options.strict)
}

/// The folder name that gives a topic to files which are in no folder of their own.
fn top_folder(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    if name == "content" || root.join("content").is_dir() {
        String::new()
    } else {
        name.into()
    }
}

/// The draft of one article, for `diptych save`, with its images uploaded. `None` if a file has a fault,
/// which has then been printed.
pub async fn one(
    client: &Client,
    slug: &str,
    editions: &[(&str, &Path)],
    defaults: &Defaults,
) -> anyhow::Result<Option<diptych_proto::Draft>> {
    let slug = Slug::parse("slug", slug).map_err(|wrong| Problem::from(Failure::from(wrong)))?;
    let locales = client.locales().await?;
    let mut notes = Vec::new();
    let files = editions.iter().map(|(_, file)| {
        file.canonicalize()
            .with_context(|| file.display().to_string())
    });
    let files = files.collect::<anyhow::Result<Vec<_>>>()?;
    let shared = files.first().and_then(|first| {
        first
            .ancestors()
            .skip(1)
            .find(|folder| files.iter().all(|file| file.starts_with(folder)))
    });
    let folder = Folder::open(shared.context("the files share no folder")?)?;
    let pages = editions.iter().zip(&files).map(|((mark, _), file)| {
        let locale = layout::locale_named(&locales, mark).map_or(*mark, |locale| &locale.code);
        Ok((
            locale.into(),
            Page::read(
                file,
                &file
                    .strip_prefix(&folder.root)
                    .unwrap_or(file)
                    .to_string_lossy(),
                &mut notes,
            )?,
        ))
    });
    let made = pages.collect::<Result<_, _>>().and_then(|pages| {
        let key = editions[0]
            .1
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        let mut article = Article {
            slug,
            key,
            pages,
            media: BTreeMap::new(),
        };
        Links::new(&folder, &locales, None, &[]).rewrite(&mut article, &mut notes);
        Ok((
            article.draft(defaults, &top_folder(&folder.root), &mut notes)?,
            article,
        ))
    });
    notes
        .iter()
        .chain(made.as_ref().err())
        .for_each(|note| eprintln!("{note}"));
    let Ok((mut draft, article)) = made else {
        return Ok(None);
    };
    let own = client
        .article(&article.slug)
        .await?
        .and_then(|found| plan::ServerCopy::from(found).draft);
    if !draft.topic.slug.is_empty() {
        topic::name_topic(client, &mut draft, own.as_ref(), &locales).await?;
    }
    sync::upload(client, &article).await?;
    Ok(Some(article.to_save(draft)))
}

/// The draft of files that are compiled in, by locale.
pub fn from_text(slug: &str, editions: &[(&str, &str)]) -> anyhow::Result<Draft> {
    let slug = Slug::new(slug).context("a sample's slug is malformed")?;
    let mut notes = Vec::new();
    let pages = editions
        .iter()
        .map(|(locale, text)| Ok(((*locale).into(), Page::parse(text, locale, &mut notes)?)));
    let article = |pages| Article {
        slug,
        key: String::new(),
        pages,
        media: BTreeMap::new(),
    };
    let draft = pages
        .collect::<Result<_, _>>()
        .and_then(|pages| article(pages).draft(&Defaults::default(), "", &mut notes));
    draft.map_err(|fault| anyhow!("{fault}"))
}
