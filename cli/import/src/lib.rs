//! `diptych import`: a site's Markdown becomes drafts, and with `--publish` a live site.
//!
//! [`generators`] know where a site keeps its pages, and [`syntax`] what is written in them. [`prepare`] makes drafts of
//! them, [`plan`] decides what becomes of each, and [`sync`] tells the server. [`atomic`] makes one launch of that.

mod addresses;
mod article;
mod atomic;
mod change;
mod details;
mod folder;
mod front_matter;
mod generators;
mod globs;
mod hero;
mod identity;
mod layout;
mod links;
mod mappings;
mod merge;
mod note;
mod options;
mod page;
mod paths;
mod plan;
mod prepare;
mod read;
mod record;
mod report;
mod server;
mod settings;
mod single;
mod surroundings;
mod sync;
mod syntax;
mod taxonomy;
mod topic;
mod tree;
mod visibility;
mod waves;

use std::{cell::Cell, collections::HashSet, time::Instant};

pub use article::Defaults;
pub use details::front_matter as details_front_matter;
use diptych_article::{State, path};
use diptych_client::{Client, Exit};
pub use folder::is_markdown;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
pub use options::Options;
pub use plan::digest;
pub use record::imported_files;
pub use single::{from_text, one};

use self::{
    article::Article,
    change::Change,
    plan::{Plan, Rules},
    prepare::Prepared,
    report::{OldUrls, Report},
    server::{Server, ServerCopy},
    sync::{Outcome, Session},
    waves::{WAVES_AT_ONCE, Waves},
};

/// How many articles are checked, loaded or saved for a launch at a time. Editors keep most of their capacity.
const AT_ONCE: usize = 16;

/// On standard error, and only if that is a terminal.
pub fn progress(articles: usize, hidden: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {eta} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    if hidden {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(articles as u64).with_style(style)
    }
}

pub async fn run(client: &Client, options: &Options) -> anyhow::Result<Exit> {
    folder::Folder::open(&options.dir)?;
    let server = Server::ask(client).await?;
    let mut report = Report {
        dry_run: options.dry_run,
        ..Report::default()
    };
    let prepared = prepare::prepare(client, options, &server, &mut report).await?;
    let rules = Rules {
        options,
        locales: &server.site.locales,
        origin: &prepared.origin,
        allows_untranslated: options.untranslated,
        unread: &prepared.unread,
    };
    let session = Session::new(client, options.dry_run, &prepared.locals);
    let gone = if options.prune {
        gone(&prepared)
    } else {
        Vec::new()
    };
    let absent = ServerCopy::default();
    let outcomes = if options.atomic {
        let changes = changes(&rules, &prepared, &gone, &absent);
        atomic::synchronise(&session, options, changes, &mut report).await?
    } else {
        synchronise(&session, &rules, &prepared, &gone).await
    };
    let mut answering = HashSet::new();
    for outcome in outcomes {
        answering.extend(
            outcome
                .answering
                .iter()
                .filter(|url| !url.is_empty())
                .map(|url| path::normalise(url)),
        );
        report.articles.push(outcome.report);
        report.problems.extend(outcome.notes);
    }
    let total = prepared.old_urls.len();
    let missing: Vec<_> = prepared
        .old_urls
        .into_iter()
        .filter(|url| !answering.remove(&path::normalise(url)))
        .collect();
    report.old_urls = OldUrls {
        total,
        answering: total - missing.len(),
        missing,
    };
    report.finish(client, options.strict)
}

/// Every article of the run, with its plan. `absent` stands for each one that the server does not have.
fn changes<'a>(
    rules: &Rules<'_>,
    prepared: &'a Prepared,
    gone: &'a [(Article, &ServerCopy)],
    absent: &'a ServerCopy,
) -> Vec<Change<'a>> {
    let copies = &prepared.inventory.copies;
    let present = prepared.locals.iter().map(|local| {
        let server = copies.get(&local.article.slug).unwrap_or(absent);
        Change::new(&local.article, server, rules.plan(local, server))
    });
    let gone = gone
        .iter()
        .map(|(article, server)| Change::new(article, server, Plan::gone(server)));
    present.chain(gone).collect()
}

/// Each article goes live, or fails, by itself.
async fn synchronise(
    session: &Session<'_>,
    rules: &Rules<'_>,
    prepared: &Prepared,
    gone: &[(Article, &ServerCopy)],
) -> Vec<Outcome> {
    let Prepared {
        locals, inventory, ..
    } = prepared;
    let progress = progress(locals.len() + gone.len(), session.client.json);
    // Without a server or a token, every further article would fail the same slow way.
    let is_aborted = Cell::new(false);
    let mut outcomes = Vec::new();
    let mut keep = |outcome: Outcome| {
        is_aborted
            .set(is_aborted.get() || outcome.notes.iter().any(|note| note.exit >= Exit::Denied));
        progress.set_message(outcome.report.slug.clone());
        progress.inc(1);
        outcomes.push(outcome);
    };
    let absent = ServerCopy::default();
    let waves = Waves::default();
    // A child that was published while its parent is would make the server outdate every cached page.
    for level in locals.chunk_by(|a, b| a.article.depth == b.article.depth) {
        let of_level = waves.of(level, |local| local.draft.size());
        let bringing = stream::iter(of_level.take_while(|_| !is_aborted.get())).map(async |wave| {
            let started = Instant::now();
            let planned = wave.iter().map(|local| {
                let server = inventory.copies.get(&local.article.slug).unwrap_or(&absent);
                (&local.article, server, rules.plan(local, server))
            });
            let outcomes = session.bring(planned.collect()).await;
            waves.took(started.elapsed());
            outcomes
        });
        bringing
            .buffer_unordered(WAVES_AT_ONCE)
            .flat_map(stream::iter)
            .map(&mut keep)
            .collect::<()>()
            .await;
    }
    for (article, server) in gone.iter().take_while(|_| !is_aborted.get()) {
        let alone = vec![(article, *server, Plan::gone(server))];
        session.bring(alone).await.into_iter().for_each(&mut keep);
    }
    progress.finish_and_clear();
    outcomes
}

/// The live or scheduled articles of this folder that have no files any more.
fn gone(prepared: &Prepared) -> Vec<(Article, &ServerCopy)> {
    let present: HashSet<_> = prepared
        .locals
        .iter()
        .map(|local| &local.article.slug)
        .collect();
    let public = prepared.inventory.copies.iter().filter(|(slug, copy)| {
        !present.contains(slug) && (copy.head.state == State::Published || copy.schedule.is_some())
    });
    let recorded =
        public.filter_map(|(slug, copy)| Some((slug.as_str(), copy, copy.record.as_ref()?)));
    recorded
        .filter(|(.., record)| {
            record.origin == prepared.origin
                && !record.paths().any(|path| prepared.unread.contains(path))
        })
        .map(|(slug, copy, _)| {
            let article = Article {
                slug: slug.into(),
                ..Article::default()
            };
            (article, copy)
        })
        .collect()
}
