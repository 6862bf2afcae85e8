//! Approved is what goes live. An approval is of one draft revision, and a revision's text never changes.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Article, Failure, Site, Violation,
    audit::{AuditEntry, action},
    limits,
    transition::Command,
};

/// The most recent authors of an article are remembered, and its most recent approvals.
const REMEMBERED: usize = 200;
/// Stands for whoever saved with a release of format 1, which records nobody.
const UNKNOWN: &str = "";
const QUOTED_CHARACTERS: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Writer {
    /// An [`Actor::id`].
    pub id: String,
    /// The last draft revision in which they changed anything.
    pub revision: u32,
}

/// An article's latest submission, and what is left of those before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub revision: u32,
    pub status: Status,
    pub submitted: Signature,
    pub decided: Option<Signature>,
    /// Every revision that stands approved. A schedule may pin an earlier one than the draft.
    approved: BTreeSet<u32>,
    /// Oldest first. They stay until a submission follows the release of their revision.
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    #[serde(flatten)]
    pub actor: Actor,
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Waiting,
    Approved,
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub by: Signature,
    pub revision: u32,
    pub text: String,
    /// `None` for a comment on the whole.
    pub place: Option<Place>,
    /// How that line began, since it may move or go.
    pub quote: String,
}

/// A line of an edition's body, from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub locale: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    Submit,
    Comment(Option<Place>),
    Approve,
    Reject,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub verb: Verb,
    /// The draft revision that the actor saw.
    pub revision: u32,
    /// May be empty, unless it is all that the step does.
    pub comment: String,
    pub by: Signature,
}

/// The rule, for whatever would make a draft revision live. One that was the last to be live needs no approval.
pub fn check_revision(site: &Site, article: &Article, revision: u32) -> Result<(), Failure> {
    let review = article.editing.review.as_ref();
    let may_go_live = !site.require_approval
        || revision == article.head.published_revision
        || review.is_some_and(|review| review.approved.contains(&revision));
    may_go_live
        .then_some(())
        .ok_or(Failure::ApprovalRequired(revision))
}

/// The same for a command.
pub fn check_command(site: &Site, article: &Article, command: Command) -> Result<(), Failure> {
    match command {
        Command::Publish { draft_revision, .. } => check_revision(site, article, draft_revision),
        Command::Scheduled { .. } => (article.schedules.pending.iter())
            .try_for_each(|pending| check_revision(site, article, pending.request.draft_revision)),
        // None of these makes text live that has not been.
        Command::Unpublish { .. }
        | Command::Rollback { .. }
        | Command::Rerender { .. }
        | Command::Erase { .. } => Ok(()),
    }
}

/// The same for a dry run, whose findings are about the text.
pub fn warning(site: &Site, article: &Article) -> Option<Violation> {
    let refusal = check_revision(site, article, article.head.draft_revision).err();
    refusal.map(|_| Violation::new("draft", "approval_required", "has not been approved"))
}

/// Notes that this actor has made `next` of `current`.
pub fn note_change(current: &Article, next: &mut Article, actor: &Actor) {
    let has_changes = current.exists() && current.head.has_unpublished_changes();
    if has_changes && writers_of_changes(current).next().is_none() {
        note_writer(next, UNKNOWN.into());
    }
    note_writer(next, actor.id());
}

/// Of the article's current revision.
fn note_writer(article: &mut Article, id: String) {
    let revision = article.head.draft_revision;
    let writers = &mut article.editing.writers;
    writers.retain(|writer| writer.id != id);
    writers.insert(0, Writer { id, revision });
    writers.truncate(REMEMBERED);
}

/// Those who changed the draft after the revision that was last live.
fn writers_of_changes(article: &Article) -> impl Iterator<Item = &Writer> {
    let all = article.editing.writers.iter();
    all.filter(|writer| writer.revision > article.head.published_revision)
}

pub fn wrote_a_change(article: &Article, actor: &Actor) -> bool {
    let id = actor.id();
    writers_of_changes(article).any(|writer| writer.id == id)
}

/// How the current revision stands. `None` if it has not been submitted.
pub fn status(article: &Article) -> Option<Status> {
    let review = article.editing.review.as_ref()?;
    (review.revision == article.head.draft_revision).then_some(review.status)
}

/// The same as the API spells it. A review that a later edit has overtaken is `outdated`.
pub fn status_name(article: &Article) -> &'static str {
    let review = article.editing.review.as_ref();
    match status(article) {
        Some(Status::Waiting) => "waiting",
        Some(Status::Approved) => "approved",
        Some(Status::Rejected) => "rejected",
        None if review.is_some_and(|one| one.revision > article.head.published_revision) => {
            "outdated"
        }
        None => "",
    }
}

/// The article after the step. `None` if there is nothing to write, as for a repeat.
pub fn decide(current: &Article, step: &Step) -> Result<Option<Article>, Failure> {
    limits::COMMENT.check("comment", step.comment.chars().count())?;
    if step.revision != current.head.draft_revision {
        return Err(Failure::DraftRevisionStale(current.head));
    }
    if step.verb == Verb::Approve && wrote_a_change(current, &step.by.actor) {
        return Err(Failure::NotAllowed(
            "you wrote some of these changes, so someone else must approve them",
        ));
    }
    let mut next = current.clone();
    let change = match (&step.verb, status(current)) {
        (Verb::Submit, None | Some(Status::Rejected)) => Some(submit(&mut next, step)),
        (Verb::Approve, Some(Status::Waiting)) => Some(conclude(&mut next, step, Status::Approved)),
        (Verb::Reject, Some(Status::Waiting | Status::Approved)) => {
            Some(conclude(&mut next, step, Status::Rejected))
        }
        (Verb::Approve, Some(Status::Rejected)) | (_, None) => return Err(Failure::NotSubmitted),
        _ => None,
    };
    add_comment(&mut next, step)?;
    if next.editing == current.editing {
        return Ok(None);
    }
    let action = change.unwrap_or(action::COMMENTED);
    let entry = AuditEntry::new(action, &step.by.actor, step.by.time);
    next.unaudited = Some(entry.about(&next.slug, next.head.draft_revision));
    next.editing.marks = current.editing.marks.wrapping_add(1);
    Ok(Some(next))
}

/// Answers the action.
fn submit(article: &mut Article, step: &Step) -> &'static str {
    // A change whose writer is not known may be the submitter's own.
    let writers = Vec::from_iter(writers_of_changes(article));
    if writers.is_empty() || writers.iter().any(|writer| writer.id == UNKNOWN) {
        note_writer(article, step.by.actor.id());
    }
    let earlier = article.editing.review.take();
    let (approved, mut comments) = earlier
        .map(|review| (review.approved, review.comments))
        .unwrap_or_default();
    comments.retain(|comment| comment.revision > article.head.published_revision);
    article.editing.review = Some(Review {
        revision: step.revision,
        status: Status::Waiting,
        submitted: step.by.clone(),
        decided: None,
        approved,
        comments,
    });
    action::SUBMITTED
}

/// Answers the action. Taking an approval back also cancels the schedule that relied on it.
fn conclude(article: &mut Article, step: &Step, status: Status) -> &'static str {
    let is_approval = status == Status::Approved;
    if let Some(review) = &mut article.editing.review {
        review.status = status;
        review.decided = Some(step.by.clone());
        review.approved.remove(&step.revision);
        review.approved.extend(is_approval.then_some(step.revision));
        if review.approved.len() > REMEMBERED {
            review.approved.pop_first();
        }
    }
    if is_approval {
        return action::APPROVED;
    }
    let pending = article.schedules.pending.as_ref();
    if pending.is_some_and(|pending| pending.request.draft_revision == step.revision)
        && let Some(schedules) = article.schedules.without(None)
    {
        article.schedules = schedules;
    }
    action::REJECTED
}

fn add_comment(article: &mut Article, step: &Step) -> Result<(), Failure> {
    let text = step.comment.trim();
    let place = match &step.verb {
        Verb::Comment(_) if text.is_empty() => return Err(Violation::required("comment").into()),
        Verb::Comment(place) => place.clone(),
        _ if text.is_empty() => return Ok(()),
        _ => None,
    };
    let quote = place.as_ref().map(|place| quote(article, place));
    let comment = Comment {
        by: step.by.clone(),
        revision: step.revision,
        text: text.into(),
        quote: quote.transpose()?.unwrap_or_default(),
        place,
    };
    let review = article.editing.review.as_mut();
    let comments = &mut review.ok_or(Failure::NotSubmitted)?.comments;
    if !comments.iter().any(|other| other.repeats(&comment)) {
        comments.push(comment);
    }
    limits::COMMENTS.check("comment", comments.iter().map(Comment::size).sum())
}

fn quote(article: &Article, Place { locale, line }: &Place) -> Result<String, Violation> {
    let edition = article.draft.editions.get(locale);
    let edition = edition
        .ok_or_else(|| Violation::new("locale", "malformed", "is no edition of the draft"))?;
    let before = (*line as usize).checked_sub(1);
    let found = before.and_then(|before| edition.markdown.lines().nth(before));
    let found = found.ok_or_else(|| Violation::new("line", "malformed", "is not in the body"))?;
    Ok(found.chars().take(QUOTED_CHARACTERS).collect())
}

impl Comment {
    fn repeats(&self, other: &Self) -> bool {
        self.by.actor.id() == other.by.actor.id()
            && (self.revision, &self.place, &self.text)
                == (other.revision, &other.place, &other.text)
    }

    /// Roughly as it is stored.
    fn size(&self) -> usize {
        const FRAME: usize = 160;
        let Signature { actor, .. } = &self.by;
        FRAME + self.text.len() + self.quote.len() + actor.name.len() + actor.id().len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PublicId, Slug};

    #[test]
    fn whoever_submits_text_of_an_unknown_writer_cannot_approve_it() {
        let [ann, translator] = ["ann", "translator"].map(Actor::of_token);
        let mut upgraded = Article::blank(Slug::new("a").unwrap(), PublicId::from_number(0));
        upgraded.head.draft_revision = 3;
        let mut translated = upgraded.clone();
        translated.head.draft_revision = 4;
        note_change(&upgraded, &mut translated, &translator);
        for article in [upgraded, translated] {
            let by_ann = |verb| Step {
                verb,
                revision: article.head.draft_revision,
                comment: String::new(),
                by: Signature {
                    actor: ann.clone(),
                    time: Timestamp::MIN,
                },
            };
            let submitted = decide(&article, &by_ann(Verb::Submit)).unwrap().unwrap();
            let approval = decide(&submitted, &by_ann(Verb::Approve));
            assert!(matches!(approval, Err(Failure::NotAllowed(_))));
        }
    }
}
