//! What an import tells its user.

use std::fmt;

use diptych_client::{Client, Exit};
use serde::Serialize;

/// Something about one file.
#[derive(Debug, Serialize)]
pub struct Note {
    pub file: String,
    pub line: Option<usize>,
    severity: &'static str,
    pub message: String,
    #[serde(skip)]
    pub exit: Exit,
}

impl Note {
    pub fn new(exit: Exit, file: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        let severity = match exit {
            Exit::Done => "warning",
            Exit::Conflict => "conflict",
            _ => "error",
        };
        Self {
            file: file.into(),
            line,
            severity,
            message: message.into(),
            exit,
        }
    }

    pub fn warning(file: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        Self::new(Exit::Done, file, line, message)
    }

    pub fn error(file: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        Self::new(Exit::Invalid, file, line, message)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(
            f,
            "{}{line}: {}: {}",
            self.file, self.severity, self.message
        )
    }
}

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
}

#[derive(Serialize)]
pub struct ArticleReport {
    pub slug: String,
    pub action: Action,
    /// Whether this run saved the draft. It may then have failed to publish it.
    pub saved: bool,
    /// Whether this run published the draft.
    pub published: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub dry_run: bool,
    pub articles: Vec<ArticleReport>,
    /// Files with no body, or in a language that the site does not have.
    pub skipped: Vec<String>,
    /// Articles that never got as far as a draft.
    pub unreadable: usize,
    pub problems: Vec<Note>,
}

impl Report {
    /// Gives up on one article.
    pub fn fail(&mut self, faults: impl IntoIterator<Item = Note>) {
        self.unreadable += 1;
        self.problems.extend(faults);
    }

    pub fn finish(mut self, client: &Client, strict: bool) -> anyhow::Result<Exit> {
        self.articles.sort_by(|a, b| a.slug.cmp(&b.slug));
        // The worst come last, where the eye is when the command ends.
        self.problems
            .sort_by(|a, b| (a.exit, &a.file, a.line).cmp(&(b.exit, &b.file, b.line)));
        let count = |action| {
            self.articles
                .iter()
                .filter(|article| article.action == action)
                .count()
        };
        let counts = [
            ("created", count(Action::Created)),
            ("updated", count(Action::Updated)),
            ("unchanged", count(Action::Unchanged)),
            ("kept", count(Action::Kept)),
            (
                "published",
                self.articles
                    .iter()
                    .filter(|article| article.published)
                    .count(),
            ),
            ("conflicts", count(Action::Conflict)),
            ("failed", count(Action::Failed) + self.unreadable),
            ("skipped", self.skipped.len()),
            (
                "warnings",
                self.problems
                    .iter()
                    .filter(|note| note.exit == Exit::Done)
                    .count(),
            ),
        ];
        let summary = counts
            .map(|(name, count)| format!("{count} {name}"))
            .join(", ");
        let is_stranded = |article: &&ArticleReport| {
            article.saved && matches!(article.action, Action::Failed | Action::Conflict)
        };
        let summary = match self.articles.iter().filter(is_stranded).count() {
            _ if self.dry_run => format!("Dry run, so nothing was written. It would be: {summary}"),
            0 => summary,
            saved => format!(
                "{summary}. Of those that did not go through, {saved} were saved as drafts."
            ),
        };
        let mut json = serde_json::to_value(&self)?;
        json["counts"] = counts.into_iter().collect();
        client.answer(
            &json,
            self.problems.iter().map(Note::to_string).chain([summary]),
        )?;
        let least = if strict { Exit::Invalid } else { Exit::Done };
        Ok(self
            .problems
            .iter()
            .map(|note| note.exit.max(least))
            .max()
            .unwrap_or_default())
    }
}
