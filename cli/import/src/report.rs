//! What an import tells its user.

use diptych_client::{Client, Exit};
use serde::Serialize;

use crate::{
    note::{Cause, Note},
    plan::Step,
};

/// Of the notes of a cause that changes nothing for readers, this many are printed.
const SAMPLE: usize = 3;

/// What became of one article's draft.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Created,
    Updated,
    Unchanged,
    /// Only the server's draft has changed.
    Kept,
    Conflict,
    Failed,
    /// It has no files any more.
    Gone,
}

#[derive(Serialize)]
pub struct ArticleReport {
    pub slug: String,
    pub action: Action,
    /// Whether this run saved the draft. It may then have failed to publish it.
    pub saved: bool,
    /// Whether this run published the draft.
    pub published: bool,
    pub scheduled: bool,
    pub withdrawn: bool,
}

impl ArticleReport {
    pub fn new(slug: &str, action: Action) -> Self {
        Self {
            slug: slug.into(),
            action,
            saved: false,
            published: false,
            scheduled: false,
            withdrawn: false,
        }
    }

    pub fn took(&mut self, step: &Step) {
        self.published = *step == Step::Publish;
        self.withdrawn = *step == Step::Withdraw;
        self.scheduled = matches!(step, Step::Schedule(_));
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum LaunchStatus {
    Released,
    /// A dry run has found nothing that stops it.
    Ready,
    Stopped,
    /// There is nothing to publish or withdraw.
    Empty,
}

/// What became of the launch of an atomic import.
#[derive(Serialize)]
pub struct LaunchReport {
    pub status: LaunchStatus,
    /// Only one that is released has an ID.
    pub id: Option<String>,
    pub members: usize,
}

impl LaunchReport {
    fn line(&self) -> String {
        let id = self.id.as_deref().unwrap_or_default();
        let members = self.members;
        match self.status {
            LaunchStatus::Released => format!("Launch {id} is released. Members: {members}."),
            LaunchStatus::Ready => format!("It would be one launch. Members: {members}."),
            LaunchStatus::Stopped => {
                format!(
                    "The launch is stopped, so nothing goes live. Members that wait: {members}."
                )
            }
            LaunchStatus::Empty => {
                "Nothing is to be published or withdrawn, so there is no launch.".into()
            }
        }
    }
}

/// The addresses of the pages that the old site showed.
#[derive(Default, Serialize)]
pub struct OldUrls {
    pub total: usize,
    pub answering: usize,
    pub missing: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub dry_run: bool,
    pub generator: &'static str,
    /// What the folder could not tell.
    pub assumed: Vec<String>,
    pub articles: Vec<ArticleReport>,
    /// Files with no body, in another format, or in a language that the site does not have.
    pub skipped: Vec<String>,
    /// How many of those are in such a language.
    pub in_other_languages: usize,
    /// Articles that never got as far as a draft.
    pub unreadable: usize,
    pub problems: Vec<Note>,
    pub old_urls: OldUrls,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<LaunchReport>,
}

impl Report {
    /// Gives up on one article.
    pub fn fail(&mut self, faults: impl IntoIterator<Item = Note>) {
        self.unreadable += 1;
        self.problems.extend(faults);
    }

    pub fn skip_foreign(&mut self, path: String) {
        self.in_other_languages += 1;
        self.skipped.push(path);
    }

    fn count(&self, is_counted: impl Fn(&ArticleReport) -> bool) -> usize {
        self.articles
            .iter()
            .filter(|article| is_counted(article))
            .count()
    }

    fn counts(&self) -> [(&'static str, usize); 11] {
        let with = |action| self.count(|article| article.action == action);
        [
            ("created", with(Action::Created)),
            ("updated", with(Action::Updated)),
            ("unchanged", with(Action::Unchanged)),
            ("kept", with(Action::Kept)),
            ("published", self.count(|article| article.published)),
            ("conflicts", with(Action::Conflict)),
            ("failed", with(Action::Failed) + self.unreadable),
            ("skipped", self.skipped.len()),
            (
                "warnings",
                self.problems
                    .iter()
                    .filter(|note| note.exit == Exit::Done)
                    .count(),
            ),
            ("scheduled", self.count(|article| article.scheduled)),
            ("withdrawn", self.count(|article| article.withdrawn)),
        ]
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for notes in self.problems.chunk_by(|a, b| a.cause == b.cause) {
            let cause = notes[0].cause;
            let shown = if cause == Cause::RemovedAttribute {
                SAMPLE
            } else {
                notes.len()
            };
            lines.push(format!("{} ({})", cause.heading(), notes.len()));
            lines.extend(notes.iter().take(shown).map(Note::to_string));
            lines.extend((notes.len() > shown).then(|| "--json lists the rest.".into()));
            lines.push(String::new());
        }
        lines.push(
            format!("Read as {}. {}", self.generator, self.assumed.join(" "))
                .trim_end()
                .into(),
        );
        if self.in_other_languages > 0 {
            lines.push(format!(
                "Files in languages that the site does not have are skipped: {}.",
                self.in_other_languages
            ));
        }
        let summary = self
            .counts()
            .map(|(name, count)| format!("{count} {name}"))
            .join(", ");
        lines.push(
            match self.count(|article| {
                article.saved && matches!(article.action, Action::Failed | Action::Conflict)
            }) {
                _ if self.dry_run => {
                    format!("Dry run, so nothing was written. It would be: {summary}")
                }
                0 => summary,
                saved => format!(
                    "{summary}. Of those that did not go through, {saved} were saved as drafts."
                ),
            },
        );
        let OldUrls {
            total, answering, ..
        } = self.old_urls;
        let verb = if self.dry_run { "would" } else { "now" };
        lines
            .extend((total > 0).then(|| format!("{answering} of {total} old URLs {verb} answer.")));
        lines.extend(self.launch.as_ref().map(LaunchReport::line));
        lines
    }

    pub fn finish(mut self, client: &Client, strict: bool) -> anyhow::Result<Exit> {
        self.articles.sort_by(|a, b| a.slug.cmp(&b.slug));
        self.problems.sort_by(|a, b| {
            (a.cause, &a.file, a.line, &a.message).cmp(&(b.cause, &b.file, b.line, &b.message))
        });
        self.problems
            .dedup_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
        let mut json = serde_json::to_value(&self)?;
        json["counts"] = self.counts().into_iter().collect();
        client.answer(&json, self.lines())?;
        let least = if strict { Exit::Invalid } else { Exit::Done };
        Ok(self
            .problems
            .iter()
            .map(|note| note.exit.max(least))
            .max()
            .unwrap_or_default())
    }
}
