//! Carries out the plan for one article.

use std::{borrow::Cow, collections::HashMap, path::Path};

use diptych_article::{Digest, Draft, Failure, State, Violation, limits};
use diptych_client::{Client, Exit, new_key, send};
use diptych_proto as pb;
use diptych_wire::{FromWire, Problem, ToWire, with_all_details};
use futures_util::future::join_all;
use tokio::sync::{OnceCell, Semaphore};

use crate::{
    article::Article,
    folder,
    note::{Cause, Note},
    plan::{LocalCopy, Plan, Step},
    record::Record,
    report::{Action, ArticleReport},
    server::ServerCopy,
};

/// Each file is held in memory, and must cross the link within one request's deadline.
const UPLOADS_AT_ONCE: usize = 8;

/// The importer has looked at these itself, and knows of the pages that are yet to come.
const KNOWN_WARNINGS: [&str; 5] = [
    "unpublished_link",
    "unpublished_parent",
    "missing_image",
    "translation_drift",
    "renames",
];

/// Whether a warning of the server's is worth a note.
pub fn is_news(warning: &pb::Violation) -> bool {
    !KNOWN_WARNINGS.contains(&&*warning.code)
}

pub async fn upload(client: &Client, digest: &Digest, file: &Path) -> Result<(), Problem> {
    let unreadable = |error| {
        Failure::from(Violation::new(
            file.display().to_string(),
            "unreadable",
            format!("cannot be read: {error}"),
        ))
    };
    let content = folder::read(file, limits::MEDIA.maximum).map_err(unreadable)?;
    send!(
        client,
        draft.upload_media(pb::UploadMediaRequest {
            name: file
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            content,
            sha256: digest.to_string()
        })
    )
    .map(drop)
}

/// What every article of a run shares.
pub struct Session<'a> {
    pub client: &'a Client,
    pub is_dry_run: bool,
    /// Each file is uploaded once, by the first article that needs it.
    uploads: HashMap<Digest, OnceCell<()>>,
    upload_turns: Semaphore,
}

pub struct Outcome {
    pub report: ArticleReport,
    pub notes: Vec<Note>,
    /// The old addresses that lead to it now.
    pub answering: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, is_dry_run: bool, locals: &[LocalCopy]) -> Self {
        let digests = locals.iter().flat_map(|local| local.article.media.keys());
        Self {
            client,
            is_dry_run,
            uploads: digests
                .map(|digest| (digest.clone(), OnceCell::new()))
                .collect(),
            upload_turns: Semaphore::new(UPLOADS_AT_ONCE),
        }
    }

    /// All are saved at once, and then all take their step at once, so that the server can write them together.
    pub async fn bring(&self, wave: Vec<(&Article, &ServerCopy, Plan)>) -> Vec<Outcome> {
        let saves = wave.into_iter().map(async |(article, server, plan)| {
            let mut report = ArticleReport::new(&article.slug, plan.action);
            let saved = self.before_step(article, server, &plan, &mut report).await;
            (article, server, plan, report, saved)
        });
        let saved = join_all(saves).await.into_iter();
        let steps = saved.map(async |(article, server, plan, mut report, saved)| {
            let step = async { self.step(article, server, &plan, saved?, &mut report).await };
            let verdict = step.await;
            self.conclude(article, server, plan, report, verdict).await
        });
        join_all(steps).await
    }

    /// What the user is told of an article. `verdict` has the server's warnings, or its refusal.
    pub async fn conclude(
        &self,
        article: &Article,
        server: &ServerCopy,
        mut plan: Plan,
        mut report: ArticleReport,
        verdict: Result<Vec<pb::Violation>, Problem>,
    ) -> Outcome {
        let mut notes = std::mem::take(&mut plan.notes);
        let mut lost = Vec::new();
        match verdict {
            Ok(warnings) => {
                for warning in warnings.iter().filter(|warning| is_news(warning)) {
                    lost.extend(alias_in(&plan.draft, &warning.field));
                    notes.push(note(article, warning, None));
                }
            }
            Err(problem) => fail(&problem, article, &mut report, &mut notes),
        }
        if plan.action == Action::Gone {
            let former_file = server.record.iter().flat_map(Record::paths).next();
            for note in &mut notes {
                note.file = former_file.unwrap_or(&article.slug).into();
            }
        }
        let released = match () {
            () if report.published => Some(Cow::Borrowed(&plan.draft)),
            () if report.withdrawn || plan.action == Action::Gone => None,
            () => self
                .live_text(&article.slug, server)
                .await
                .unwrap_or_else(|problem| {
                    fail(&problem, article, &mut report, &mut notes);
                    None
                })
                .map(Cow::Owned),
        };
        notes.extend(
            released
                .iter()
                .flat_map(|live| still_live(article, live, &plan.draft)),
        );
        let editions = released.iter().flat_map(|draft| {
            draft
                .editions
                .iter()
                .filter(|(locale, _)| draft.details.needs(locale))
        });
        let addresses =
            editions.flat_map(|(_, edition)| edition.aliases.iter().chain([&edition.details.path]));
        Outcome {
            answering: addresses
                .filter(|address| !lost.contains(address))
                .cloned()
                .collect(),
            report,
            notes,
        }
    }

    /// What was live when the run began.
    async fn live_text(&self, slug: &str, server: &ServerCopy) -> Result<Option<Draft>, Problem> {
        if server.head.state != State::Published {
            return Ok(None);
        }
        if !server.head.has_unpublished_changes() {
            return Ok(server.draft.clone());
        }
        let request = pb::GetReleaseRequest {
            slug: slug.into(),
            state_revision: Some(server.head.state_revision),
        };
        let release = send!(self.client, publish.get_release(request))?;
        Ok(release.draft.map(FromWire::to_model))
    }

    /// Answers the server's warnings. A dry run asks for the same verdict, and writes nothing.
    pub async fn apply(
        &self,
        article: &Article,
        server: &ServerCopy,
        plan: &Plan,
        report: &mut ArticleReport,
    ) -> Result<Vec<pb::Violation>, Problem> {
        let draft_revision = self.before_step(article, server, plan, report).await?;
        self.step(article, server, plan, draft_revision, report)
            .await
    }

    /// Cancels the schedule and saves the draft, if the plan says so. Answers the draft revision.
    async fn before_step(
        &self,
        article: &Article,
        server: &ServerCopy,
        plan: &Plan,
        report: &mut ArticleReport,
    ) -> Result<u32, Problem> {
        let mut draft_revision = server.head.draft_revision;
        if plan.unschedules && !self.is_dry_run {
            let request = pb::CancelScheduleRequest {
                slug: article.slug.clone(),
                id: server.schedule.as_ref().map(|schedule| schedule.id),
                expected_schedule_version: None,
            };
            send!(self.client, publish.cancel_schedule(request))?;
        }
        if let Some(record) = plan.record.as_ref().filter(|_| !self.is_dry_run) {
            draft_revision = self.save(article, server, plan, record).await?;
            report.saved = true;
        }
        Ok(draft_revision)
    }

    /// Checks the draft or takes the plan's step, and answers the server's warnings.
    async fn step(
        &self,
        article: &Article,
        server: &ServerCopy,
        plan: &Plan,
        draft_revision: u32,
        report: &mut ArticleReport,
    ) -> Result<Vec<pb::Violation>, Problem> {
        let is_published_now = plan.step == Step::Publish && !self.is_dry_run;
        let mut warnings = if !is_published_now && plan.needs_check() {
            self.check(article, plan).await?
        } else {
            Vec::new()
        };
        if !self.is_dry_run {
            warnings.extend(
                self.take_step(&article.slug, server, plan, draft_revision)
                    .await?,
            );
        }
        report.took(&plan.step);
        Ok(warnings)
    }

    /// Answers the new draft revision.
    pub async fn save(
        &self,
        article: &Article,
        server: &ServerCopy,
        plan: &Plan,
        record: &Record,
    ) -> Result<u32, Problem> {
        for (digest, (_, file)) in &article.media {
            if let Some(once) = self.uploads.get(digest) {
                let in_turn = async || {
                    let _turn = self.upload_turns.acquire().await;
                    upload(self.client, digest, file).await
                };
                once.get_or_try_init(in_turn).await?;
            }
        }
        let request = pb::SaveDraftRequest {
            slug: article.slug.clone(),
            expected_draft_revision: Some(server.head.draft_revision),
            annotations: record.write(&server.annotations),
            draft: Some(with_all_details(plan.draft.clone().to_wire())),
            ..Default::default()
        };
        let revision = send!(self.client, draft.save_draft(request))?.draft_revision;
        for locale in &plan.drifted {
            let request = pb::MarkStaleRequest {
                slug: article.slug.clone(),
                locale: locale.clone(),
                expected_draft_revision: Some(revision),
            };
            send!(self.client, draft.mark_stale(request))?;
        }
        Ok(revision)
    }

    async fn take_step(
        &self,
        slug: &str,
        server: &ServerCopy,
        plan: &Plan,
        draft_revision: u32,
    ) -> Result<Vec<pb::Violation>, Problem> {
        let slug = slug.to_owned();
        let expected_draft_revision = Some(draft_revision);
        let expected_state_revision = Some(server.head.state_revision);
        let idempotency_key = new_key();
        match plan.step {
            Step::Nothing => {}
            Step::Publish => {
                let request = pb::PublishRequest {
                    slug,
                    expected_draft_revision,
                    expected_state_revision,
                    idempotency_key,
                };
                return Ok(send!(self.client, publish.publish(request))?.warnings);
            }
            Step::Schedule(time) => {
                let expected_schedule_version =
                    server.schedule_version.filter(|_| !plan.unschedules);
                let request = pb::ScheduleRequest {
                    keep_text: false,
                    slug,
                    expected_draft_revision,
                    expected_state_revision,
                    at: time.to_string(),
                    idempotency_key,
                    expected_schedule_version,
                };
                send!(self.client, publish.schedule(request))?;
            }
            Step::Withdraw => {
                let expected_published_revision = Some(server.head.published_revision);
                let request = pb::UnpublishRequest {
                    slug,
                    expected_published_revision,
                    expected_state_revision,
                    idempotency_key,
                };
                send!(self.client, publish.unpublish(request))?;
            }
        }
        Ok(Vec::new())
    }

    async fn check(&self, article: &Article, plan: &Plan) -> Result<Vec<pb::Violation>, Problem> {
        let found = self.findings(article, plan).await?;
        if found.violations.is_empty() {
            Ok(found.warnings)
        } else {
            Err(Failure::DraftInvalid(found.violations.to_model()).into())
        }
    }

    /// A draft that is not to go live may be incomplete, so then only what is wrong in its text counts.
    pub async fn findings(
        &self,
        article: &Article,
        plan: &Plan,
    ) -> Result<pb::CheckUnsavedResponse, Problem> {
        let request = pb::CheckUnsavedRequest {
            slug: article.slug.clone(),
            draft: Some(plan.draft.clone().to_wire()),
            media: article
                .media
                .values()
                .map(|(media, _)| media.clone().to_wire())
                .collect(),
        };
        let mut found = send!(self.client, publish.check_unsaved(request))?;
        found
            .violations
            .retain(|violation| plan.step != Step::Nothing || violation.line.is_some());
        Ok(found)
    }
}

/// The editions that are live, though the draft has given them up. Only a publish takes one away.
fn still_live(article: &Article, live: &Draft, draft: &Draft) -> Vec<Note> {
    let is_given_up = |locale: &&String| live.details.needs(locale) && !draft.details.needs(locale);
    let note = |locale: &String| {
        let page = article.pages.get(locale);
        let file = page.map_or(article.path(), |page| &page.file.path);
        let why = format!(
            "is not to be shown in \"{locale}\", but stays live there until \"{}\" is published or withdrawn",
            article.slug
        );
        Note::new(Cause::StillLive, file, None, why)
    };
    live.editions.keys().filter(is_given_up).map(note).collect()
}

fn fail(problem: &Problem, article: &Article, report: &mut ArticleReport, notes: &mut Vec<Note>) {
    if problem.reason == "APPROVAL_REQUIRED" {
        report.action = Action::Failed;
        let why = format!(
            "needs approval before it goes live: diptych submit {}",
            article.slug
        );
        return notes.push(Note::new(Cause::Unapproved, article.path(), None, why));
    }
    let exit = Exit::of(problem);
    report.action = if exit == Exit::Conflict {
        Action::Conflict
    } else {
        Action::Failed
    };
    match &problem.detail.violations[..] {
        [] => notes.push(Note::failure(
            exit,
            article.path(),
            None,
            problem.to_string(),
        )),
        violations => notes.extend(
            violations
                .iter()
                .map(|violation| note(article, violation, Some(exit))),
        ),
    }
}

/// The alias that a field such as `editions.en.aliases[0]` names.
fn alias_in<'a>(draft: &'a Draft, field: &str) -> Option<&'a String> {
    let (_, [locale, place]) = regex::regex!(r"editions\.([^.]+)\.aliases\[(\d+)\]")
        .captures(field)?
        .extract();
    draft
        .editions
        .get(locale)?
        .aliases
        .get(place.parse::<usize>().ok()?)
}

/// What the server says of a field, said of a file. Without `exit` it is a warning.
fn note(article: &Article, violation: &pb::Violation, exit: Option<Exit>) -> Note {
    let pb::Violation {
        field,
        code,
        description,
        line,
    } = violation;
    let edition = field
        .trim_start_matches("draft.")
        .strip_prefix("editions.")
        .and_then(|rest| rest.split_once('.'));
    let (page, name) = edition.map_or((None, &**field), |(locale, name)| {
        (article.pages.get(locale), name)
    });
    let (line, message) = match line {
        Some(line) => (
            page.and_then(|page| page.line(*line as usize)),
            description.clone(),
        ),
        None if name == "sources" => (
            None,
            format!("{description}; add `sources` to the front matter, or use --source"),
        ),
        None => (
            page.and_then(|page| page.matter.line(name)),
            format!("{name} {description}"),
        ),
    };
    let file = page.map_or(article.path(), |page| &page.file.path);
    let cause = match code.as_str() {
        "removed_attribute" => Cause::RemovedAttribute,
        "broken_fragment" => Cause::DeadLink,
        _ if name.starts_with("aliases") => Cause::Address,
        _ => Cause::Rendering,
    };
    match exit {
        Some(exit) => Note::failure(exit, file, line, message),
        None => Note::new(cause, file, line, message),
    }
}
