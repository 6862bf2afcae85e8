//! One article on its way through an atomic import.

use std::collections::BTreeSet;

use diptych_article::Failure;
use diptych_client::Exit;
use diptych_proto as pb;
use diptych_wire::{FromWire, Problem};

use crate::{
    article::Article,
    note::{Cause, Note},
    plan::{Plan, Step},
    report::ArticleReport,
    server::ServerCopy,
    sync::{Outcome, Session, is_news},
};

pub struct Change<'a> {
    article: &'a Article,
    server: &'a ServerCopy,
    plan: Plan,
    report: ArticleReport,
    /// That of the draft on the server, as far as this run knows.
    draft_revision: u32,
    /// The server's warnings, or why it refuses the article.
    verdict: Result<Vec<pb::Violation>, Problem>,
    /// What is wrong on the site as it is, but may not be once the other members are live.
    doubts: Vec<pb::Violation>,
}

impl<'a> Change<'a> {
    pub fn new(article: &'a Article, server: &'a ServerCopy, mut plan: Plan) -> Self {
        if plan.waits_for_editor {
            let why = "cannot go live with the rest; settle that on the server, or import without --atomic";
            let note = Note::new(Cause::Conflict, article.path(), None, why);
            plan.notes.push(note);
        }
        Self {
            article,
            server,
            report: ArticleReport::new(&article.slug, plan.action),
            plan,
            draft_revision: server.head.draft_revision,
            verdict: Ok(Vec::new()),
            doubts: Vec::new(),
        }
    }

    pub fn slug(&self) -> &'a str {
        &self.article.slug
    }

    pub fn is_member(&self) -> bool {
        matches!(self.plan.step, Step::Publish | Step::Withdraw)
    }

    /// Whether the server has the text that is to go live.
    pub fn is_saved(&self) -> bool {
        self.report.saved
            || self.plan.step == Step::Withdraw
            || self.server.draft.as_ref() == Some(&self.plan.draft)
    }

    /// Whether it makes the command fail.
    pub fn fails(&self, is_strict: bool) -> bool {
        let Ok(warnings) = &self.verdict else {
            return true;
        };
        is_strict && warnings.iter().any(is_news)
            || self.plan.notes.iter().any(|note| note.fails(is_strict))
    }

    pub fn item(&self) -> pb::LaunchItem {
        let withdraw = self.plan.step == Step::Withdraw;
        pb::LaunchItem {
            slug: self.article.slug.clone(),
            withdraw,
            expected_draft_revision: (!withdraw).then_some(self.draft_revision),
            expected_published_revision: withdraw.then_some(self.server.head.published_revision),
            expected_state_revision: Some(self.server.head.state_revision),
        }
    }

    /// Writes nothing. `members` has the slugs of the launch.
    pub async fn check(
        &mut self,
        session: &Session<'_>,
        members: &BTreeSet<&str>,
    ) -> Result<(), Problem> {
        if !self.plan.needs_check() {
            return Ok(());
        }
        let mut found = match session.findings(self.article, &self.plan).await {
            Ok(found) => found,
            Err(problem) => return self.fail(problem),
        };
        let slug = self.slug();
        let may_be_settled = |finding: &pb::Violation| depends_on(finding, slug, members);
        found.warnings.retain(|warning| !may_be_settled(warning));
        let (doubts, violations): (_, Vec<_>) =
            found.violations.into_iter().partition(may_be_settled);
        self.doubts = doubts;
        self.verdict = if violations.is_empty() {
            Ok(found.warnings)
        } else {
            Err(Failure::DraftInvalid(violations.to_model()).into())
        };
        Ok(())
    }

    /// Its schedule needs no cancelling: the launch ends that.
    pub async fn save(&mut self, session: &Session<'_>) -> Result<(), Problem> {
        let Some(record) = &self.plan.record else {
            return Ok(());
        };
        match session
            .save(self.article, self.server, &self.plan, record)
            .await
        {
            Ok(revision) => {
                self.draft_revision = revision;
                self.report.saved = true;
                Ok(())
            }
            Err(problem) => self.fail(problem),
        }
    }

    /// Keeps a refusal of this article. Any other failure would be that of every article, and ends the run.
    fn fail(&mut self, problem: Problem) -> Result<(), Problem> {
        if Exit::of(&problem) >= Exit::Denied {
            return Err(problem);
        }
        self.verdict = Err(problem);
        Ok(())
    }

    /// What the dry run of the whole launch says takes the place of what was said of this article alone.
    pub fn take_verdict(&mut self, item: pb::CheckedItem) {
        self.doubts.clear();
        self.verdict = Ok(item.warnings);
        if !item.reason.is_empty() {
            self.refuse(&item.reason, item.violations);
        }
    }

    /// Without violations, a draft that has just passed its check is refused only for what someone else has done.
    pub fn refuse(&mut self, reason: &str, violations: Vec<pb::Violation>) {
        let mut problem = Problem::from(match Exit::of_member(reason) {
            Exit::Conflict => Failure::StateRevisionStale(self.server.head),
            _ => Failure::DraftInvalid(violations.to_model()),
        });
        problem.reason = reason.into();
        problem.message = format!("\"{}\" has changed on the server meanwhile", self.slug());
        self.verdict = Err(problem);
    }

    pub fn count_as_done(&mut self) {
        self.report.took(&self.plan.step);
    }

    /// Carries out the plan of an article that is no member, as any other import does.
    pub async fn finish_alone(&mut self, session: &Session<'_>) -> Exit {
        let plan = &self.plan;
        let writes = plan.record.is_some() || plan.unschedules || plan.step != Step::Nothing;
        if session.is_dry_run || !writes {
            self.count_as_done();
            return Exit::Done;
        }
        self.verdict = session
            .apply(self.article, self.server, plan, &mut self.report)
            .await;
        self.verdict.as_ref().err().map_or(Exit::Done, Exit::of)
    }

    pub async fn conclude(mut self, session: &Session<'_>) -> Outcome {
        for doubt in self.doubts.iter().filter(|_| session.is_dry_run) {
            let why = format!(
                "{} {}. The launch may settle that, which a dry run cannot tell before the drafts are saved",
                doubt.field, doubt.description
            );
            let note = Note::new(Cause::Undecided, self.article.path(), None, why);
            self.plan.notes.push(note);
        }
        session
            .conclude(
                self.article,
                self.server,
                self.plan,
                self.report,
                self.verdict,
            )
            .await
    }
}

/// Whether a finding about the article `slug` may no longer hold once the other members are live.
fn depends_on(finding: &pb::Violation, slug: &str, members: &BTreeSet<&str>) -> bool {
    let mut others = members.iter().filter(|member| **member != slug);
    match (finding.field.as_str(), finding.code.as_str()) {
        // These name the article that has the address.
        (_, "path_taken" | "alias_taken") => {
            others.any(|member| finding.description.contains(&format!("\"{member}\"")))
        }
        ("details.parent", "cycle" | "too_large") => others.next().is_some(),
        _ => false,
    }
}
