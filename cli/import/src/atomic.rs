//! `--atomic`: every publish and withdrawal of a run is one launch.
//!
//! Everything is checked before the first write. Then the members' drafts are saved and launched. Other drafts and
//! schedules follow only after that, so a run that is stopped has changed nothing that is or will be public.

use std::collections::BTreeSet;

use diptych_article::limits;
use diptych_client::{Exit, send_long};
use diptych_proto as pb;
use diptych_wire::Problem;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{
    AT_ONCE,
    change::Change,
    options::Options,
    report::{LaunchReport, LaunchStatus, Report},
    sync::{Outcome, Session},
};

pub async fn synchronise(
    session: &Session<'_>,
    options: &Options,
    changes: Vec<Change<'_>>,
    report: &mut Report,
) -> Result<Vec<Outcome>, Problem> {
    let (members, others) = changes.into_iter().partition(Change::is_member);
    let mut run = Run {
        session,
        options,
        members,
        others,
        has_bad_files: report
            .problems
            .iter()
            .any(|note| note.fails(options.strict)),
    };
    let launch = run.launch().await?;
    if launch.status != LaunchStatus::Stopped {
        run.finish_others().await;
    }
    report.launch = Some(launch);
    let changes = run.members.into_iter().chain(run.others);
    let outcomes = stream::iter(changes).map(|change| change.conclude(session));
    Ok(outcomes.buffer_unordered(AT_ONCE).collect().await)
}

struct Run<'a> {
    session: &'a Session<'a>,
    options: &'a Options,
    members: Vec<Change<'a>>,
    /// Those that stay as they are, are only saved, or are scheduled.
    others: Vec<Change<'a>>,
    /// Whether reading the folder has found something that stops the launch.
    has_bad_files: bool,
}

impl Run<'_> {
    /// An error is a failure that lies with no one article.
    async fn launch(&mut self) -> Result<LaunchReport, Problem> {
        refuse_too_many(self.members.len())?;
        self.check_unsaved().await?;
        if self.is_stopped() {
            return Ok(self.report(LaunchStatus::Stopped, None));
        }
        if self.members.is_empty() {
            return Ok(self.report(LaunchStatus::Empty, None));
        }
        if !self.options.dry_run {
            let saves = stream::iter(&mut self.members).map(|member| member.save(self.session));
            saves.buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        }
        if !self.is_stopped() && self.members.iter().all(Change::is_saved) {
            self.check_together().await?;
        }
        let id = if self.options.dry_run || self.is_stopped() {
            None
        } else {
            self.release().await?
        };
        if self.is_stopped() {
            return Ok(self.report(LaunchStatus::Stopped, None));
        }
        self.members.iter_mut().for_each(Change::count_as_done);
        Ok(match id {
            Some(_) => self.report(LaunchStatus::Released, id),
            None => self.report(LaunchStatus::Ready, None),
        })
    }

    fn is_stopped(&self) -> bool {
        let mut changes = self.members.iter().chain(&self.others);
        self.has_bad_files || changes.any(|change| change.fails(self.options.strict))
    }

    fn report(&self, status: LaunchStatus, id: Option<String>) -> LaunchReport {
        LaunchReport {
            status,
            id,
            members: self.members.len(),
        }
    }

    /// Judges each article alone, against the site as it is.
    async fn check_unsaved(&mut self) -> Result<(), Problem> {
        let slugs: BTreeSet<_> = self.members.iter().map(Change::slug).collect();
        let changes = self.members.iter_mut().chain(&mut self.others);
        let checks = stream::iter(changes).map(|change| change.check(self.session, &slugs));
        checks.buffer_unordered(AT_ONCE).try_collect().await
    }

    /// Judges the members' saved drafts as if all of them were live.
    async fn check_together(&mut self) -> Result<(), Problem> {
        let request = pb::CheckLaunchRequest {
            items: self.members.iter().map(Change::item).collect(),
            name: self.options.launch_name.clone(),
            ..Default::default()
        };
        let found = send_long!(self.session.client, publish.check_launch(request))?;
        for (member, item) in self.members.iter_mut().zip(found.items) {
            member.take_verdict(item);
        }
        Ok(())
    }

    /// Answers the launch's ID, unless members were refused. It needs no key: its items tell a repeat.
    async fn release(&mut self) -> Result<Option<String>, Problem> {
        let request = pb::LaunchRequest {
            items: self.members.iter().map(Change::item).collect(),
            name: self.options.launch_name.clone(),
            refusal_in_response: true,
            ..Default::default()
        };
        let done = send_long!(self.session.client, publish.launch(request))?;
        let Some(refusal) = done.refusal.map(Problem::from) else {
            return Ok(Some(done.id));
        };
        for refused in &refusal.detail.members {
            let mut members = self.members.iter_mut();
            if let Some(member) = members.find(|member| member.slug() == refused.slug) {
                member.refuse(&refused.reason, refused.violations.clone());
            }
        }
        if self.is_stopped() {
            Ok(None)
        } else {
            Err(refusal)
        }
    }

    /// The launch may be live by now, so a failure goes into the report, which says so.
    async fn finish_others(&mut self) {
        let session = self.session;
        let writes = stream::iter(&mut self.others).map(|other| other.finish_alone(session));
        // Without a server or a token, every further article would fail the same slow way.
        writes
            .buffer_unordered(AT_ONCE)
            .any(async |exit| exit >= Exit::Denied)
            .await;
    }
}

fn refuse_too_many(members: usize) -> Result<(), Problem> {
    let limit = limits::LAUNCH_ITEMS;
    limit.check("items", members).map_err(|failure| {
        let mut problem = Problem::from(failure);
        problem.message = format!(
            "this import would publish or withdraw {members} articles, and one launch takes at most {}. \
             Nothing was written. Import without --atomic, or in parts with --exclude",
            limit.maximum
        );
        // They would be printed in the place of the message.
        problem.detail.violations.clear();
        problem
    })
}
