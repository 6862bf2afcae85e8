//! What to do with one imported article, decided from its files and the server's copy. Nothing here does it.

use std::collections::BTreeSet;

use diptych_article::{Draft, Locale, State};
use jiff::Timestamp;

use crate::{
    article::Article,
    merge::{Base, Merged, Overwrite, merge},
    note::{Cause, Note},
    options::Options,
    record::{Digests, Files, Record},
    report::Action,
    server::ServerCopy,
    visibility::{self, Visibility},
};

pub fn digest(draft: &Draft) -> String {
    draft.digest().to_string()
}

/// What an article's files come to.
pub struct LocalCopy {
    pub article: Article,
    pub draft: Draft,
    pub files: Files,
}

pub struct Rules<'a> {
    pub options: &'a Options,
    pub locales: &'a [Locale],
    pub origin: &'a str,
    pub allows_untranslated: bool,
    /// The files of which this run knows nothing.
    pub unread: &'a BTreeSet<String>,
}

/// What becomes of the public article.
#[derive(Debug, Default, PartialEq)]
pub enum Step {
    #[default]
    Nothing,
    Publish,
    Schedule(Timestamp),
    Withdraw,
}

pub struct Plan {
    pub action: Action,
    /// What the server's draft is to be.
    pub draft: Draft,
    /// The record to save with it. Without one, nothing is saved.
    pub record: Option<Record>,
    /// The locales to flag as behind.
    pub drifted: Vec<String>,
    /// Whether to cancel the schedule that an earlier import made.
    pub unschedules: bool,
    pub step: Step,
    /// Whether the files have a change that would go live, but for a person's edits or schedule on the server.
    pub waits_for_editor: bool,
    pub notes: Vec<Note>,
}

impl Plan {
    /// For an article whose files are gone.
    pub fn gone(server: &ServerCopy) -> Self {
        let is_live = server.head.state == State::Published;
        let pruned = |record| Record {
            pruned_in: Some(server.head.state_revision + 1),
            ..record
        };
        Self {
            action: Action::Gone,
            draft: server.draft.clone().unwrap_or_default(),
            record: server.record.clone().filter(|_| is_live).map(pruned),
            drifted: Vec::new(),
            unschedules: server.schedule.is_some(),
            step: if is_live {
                Step::Withdraw
            } else {
                Step::Nothing
            },
            waits_for_editor: false,
            notes: Vec::new(),
        }
    }

    /// Whether it has text for the server to judge.
    pub fn needs_check(&self) -> bool {
        self.step != Step::Withdraw && !matches!(self.action, Action::Conflict | Action::Gone)
    }
}

/// Why a draft that the old site showed is not published.
struct HeldBack {
    why: String,
    /// Whether it waits for a person's edits or schedule to go live.
    is_for_editor: bool,
}

impl HeldBack {
    fn because(why: impl Into<String>) -> Option<Self> {
        Some(Self {
            why: why.into(),
            is_for_editor: false,
        })
    }

    fn for_editor(why: &str) -> Option<Self> {
        Some(Self {
            why: why.into(),
            is_for_editor: true,
        })
    }
}

impl Rules<'_> {
    /// The locales to declare, if not all. An edition that only the server has stays as released as it is.
    fn declared(&self, local: &LocalCopy, server: &ServerCopy) -> Vec<String> {
        let is_released = |code: &&String| match local.article.pages.get(*code) {
            Some(page) => {
                page.visibility.is_served()
                    || local
                        .article
                        .pages
                        .values()
                        .all(|page| !page.visibility.is_served())
            }
            None => {
                let is_pruned = self.options.prune
                    && server
                        .record
                        .as_ref()
                        .is_some_and(|record| record.files.contains_key(*code))
                    && !self.is_unread(server, code);
                !is_pruned
                    && server.draft.as_ref().is_some_and(|draft| {
                        draft.editions.contains_key(*code) && draft.details.needs(code)
                    })
            }
        };
        let released: Vec<_> = self
            .locales
            .iter()
            .map(|locale| &locale.code)
            .filter(is_released)
            .cloned()
            .collect();
        if released.len() == self.locales.len() {
            Vec::new()
        } else {
            released
        }
    }

    fn merged(&self, local: &LocalCopy, server: &ServerCopy) -> Merged {
        let mut files = local.draft.clone();
        let Some(theirs) = &server.draft else {
            if self.allows_untranslated
                && files.details.locales.is_empty()
                && !local.article.is_exported()
            {
                files.details.locales = self.declared(local, server);
            }
            return merge(&files, &Draft::default(), Base::Server, Overwrite::Nothing);
        };
        if files.details.locales.is_empty() && !local.article.is_exported() {
            files.details.locales = if self.allows_untranslated {
                self.declared(local, server)
            } else {
                theirs.details.locales.clone()
            };
        }
        let exported = local.article.stated("exported").map(|(_, digest)| digest);
        let of_server = digest(theirs);
        let unknown = Digests::new();
        let base = match &server.record {
            _ if [exported, Record::whole_saved(&server.annotations)]
                .contains(&Some(&of_server)) =>
            {
                Base::Server
            }
            Some(record) => Base::Recorded(&record.parts),
            None if exported == Some(&digest(&local.draft)) => Base::Files,
            None => Base::Recorded(&unknown),
        };
        let merged = merge(&files, theirs, base, Overwrite::Nothing);
        if !self.options.overwrite.contains(&local.article.slug) {
            return merged;
        }
        let files_are_unchanged = merged.conflicts.is_empty() && merged.draft == *theirs;
        merge(
            &files,
            theirs,
            base,
            if files_are_unchanged {
                Overwrite::AllText
            } else {
                Overwrite::Conflicts
            },
        )
    }

    pub fn plan(&self, local: &LocalCopy, server: &ServerCopy) -> Plan {
        let article = &local.article;
        let merged = self.merged(local, server);
        let is_same = server.draft.as_ref() == Some(&merged.draft);
        // What an earlier import left out is no reason to undo a rollback.
        let is_rolled_back = server.is_rolled_back && merged.changed.is_empty();
        let mut plan = Plan {
            action: match () {
                () if !merged.conflicts.is_empty() => Action::Conflict,
                () if server.draft.is_none() => Action::Created,
                () if !is_same && !is_rolled_back => Action::Updated,
                () if is_same && merged.kept.is_empty() => Action::Unchanged,
                () => Action::Kept,
            },
            draft: merged.draft.clone(),
            record: None,
            drifted: Vec::new(),
            unschedules: false,
            step: Step::Nothing,
            waits_for_editor: false,
            notes: Vec::new(),
        };
        for part in &merged.conflicts {
            let (file, what) = article.pages.get(part).map_or(
                (
                    article.path(),
                    format!("its {}", part.trim_start_matches("the ")),
                ),
                |page| (&page.file.path, "this edition".into()),
            );
            let why = format!(
                "has changed, and so has {what} on the server; --overwrite {} replaces that",
                article.slug
            );
            plan.notes.push(Note::new(Cause::Conflict, file, None, why));
        }
        if plan.action == Action::Conflict {
            // What must not be public goes all the same.
            self.withhold(local, server, &mut plan);
            return plan;
        }

        let earlier = server.record.clone().unwrap_or_default();
        let is_reviewed = !server.head.has_unpublished_changes()
            || earlier.reviewed_in == Some(server.head.draft_revision);
        let has_unreviewed_edits = !is_reviewed
            && merged
                .kept
                .iter()
                .any(|part| !self.is_locale(part) || merged.draft.details.needs(part));
        let mut record = Record {
            origin: self.origin.into(),
            files: earlier
                .files
                .clone()
                .into_iter()
                .chain(local.files.clone())
                .collect(),
            parts: merged.parts.clone(),
            drifted: article
                .pages
                .iter()
                .filter(|(_, page)| page.matter.is_set("drifted_from_default"))
                .map(|(locale, _)| locale.clone())
                .collect(),
            ..earlier.clone()
        };
        let will_save = !is_rolled_back && (!is_same || record.differs_from(&earlier));
        if !self.withhold(local, server, &mut plan) {
            match self.held_back(local, server, &merged, is_rolled_back, has_unreviewed_edits) {
                Some(HeldBack { why, is_for_editor }) => {
                    plan.waits_for_editor = is_for_editor && plan.action == Action::Updated;
                    plan.notes
                        .push(Note::new(Cause::NotPublished, article.path(), None, why))
                }
                None if self.options.publish
                    && (will_save
                        || server.head.has_unpublished_changes()
                        || server.head.state != State::Published) =>
                {
                    plan.step = Step::Publish
                }
                None => {}
            }
        }
        if let Step::Schedule(time) = plan.step {
            let is_scheduled =
                server.schedule.is_some() && earlier.scheduled_for == Some(time.to_string());
            record.scheduled_for = Some(time.to_string());
            let is_blocked = has_unreviewed_edits
                || server.head.state != State::Draft
                || server.schedule.is_some() && earlier.scheduled_for.is_none();
            if is_blocked || is_scheduled && !will_save {
                plan.step = Step::Nothing;
                record.scheduled_for = earlier.scheduled_for.clone();
            }
        }
        if plan.step == Step::Withdraw {
            record.pruned_in = Some(server.head.state_revision + 1);
        }
        if will_save
            || (&record.scheduled_for, record.pruned_in)
                != (&earlier.scheduled_for, earlier.pruned_in)
        {
            record.reviewed_in =
                (is_reviewed && !merged.kept.is_empty()).then_some(server.head.draft_revision + 1);
            let is_new = |locale: &&String| {
                !earlier.drifted.contains(*locale) || merged.changed.contains(*locale)
            };
            plan.drifted = record.drifted.iter().filter(is_new).cloned().collect();
            plan.record = Some(record);
        }
        if will_save && !merged.changed.is_empty() {
            plan.notes.extend(self.replacement(article, &earlier));
        }
        plan.notes.extend(self.drift(local, &plan, &merged.changed));
        plan
    }

    /// A slug names one article, whichever folder it comes from. Two sites may both have an `about`.
    fn replacement(&self, article: &Article, earlier: &Record) -> Option<Note> {
        let theirs = earlier
            .paths()
            .next()
            .filter(|_| earlier.origin != self.origin)?;
        let why = format!(
            "replaces the text of \"{}\", which came from {theirs} in another folder; to keep both, give one a `slug`",
            article.slug
        );
        Some(Note::new(Cause::Replaced, article.path(), None, why))
    }

    /// Whether the edition came from a file that this run has not read.
    fn is_unread(&self, server: &ServerCopy, locale: &str) -> bool {
        let file = server
            .record
            .as_ref()
            .and_then(|record| record.files.get(locale));
        file.is_some_and(|file| self.unread.contains(&file.path))
    }

    fn is_locale(&self, part: &str) -> bool {
        self.locales.iter().any(|locale| locale.code == part)
    }

    /// Deals with the editions that the old site did not show. True if one of them would be released.
    fn withhold(&self, local: &LocalCopy, server: &ServerCopy, plan: &mut Plan) -> bool {
        let pages = &local.article.pages;
        let is_needed = |locale: &str| plan.draft.details.needs(locale);
        let least_public = pages
            .iter()
            .filter(|(locale, _)| is_needed(locale))
            .map(|(_, page)| &page.visibility)
            .max();
        let least_public = least_public.cloned().unwrap_or_default();
        let is_live =
            server.head.state == State::Published && !matches!(least_public, Visibility::Unsure(_));
        let is_complete = self
            .locales
            .iter()
            .all(|locale| !is_needed(&locale.code) || pages.contains_key(&locale.code));
        let (cause, outcome) = match least_public {
            Visibility::Public | Visibility::Unlisted => {
                (Cause::Hidden, "so this edition is not published")
            }
            _ if is_live && self.options.prune => {
                plan.step = Step::Withdraw;
                (Cause::Hidden, "so it is withdrawn")
            }
            _ if is_live => (
                Cause::StillLive,
                "but it is live on the server; --prune withdraws it",
            ),
            Visibility::From(time)
                if self.options.schedule_future
                    && is_complete
                    && plan.action != Action::Conflict =>
            {
                plan.step = Step::Schedule(time);
                (Cause::Hidden, "so it waits for that time")
            }
            Visibility::From(_) => (
                Cause::Hidden,
                "so it is not published; --schedule-future schedules it",
            ),
            _ => (Cause::Hidden, "so it is not published"),
        };
        let was_scheduled = server.schedule.is_some()
            && server
                .record
                .as_ref()
                .is_some_and(|record| record.scheduled_for.is_some());
        let is_still_due = matches!(least_public, Visibility::From(time) if server.record.as_ref().is_some_and(|record| record.scheduled_for == Some(time.to_string())));
        plan.unschedules = was_scheduled && !is_still_due;
        for page in pages.values() {
            let note = |cause, why| Note::new(cause, &page.file.path, None, why);
            plan.notes.extend(
                page.visibility
                    .cause()
                    .map(|why| note(cause, format!("{why}, {outcome}"))),
            );
            let expiry = visibility::expiry(page).filter(|_| page.visibility.is_served());
            plan.notes.extend(expiry.map(|time| {
                note(
                    Cause::Detail,
                    format!(
                        "expires on {time:.40}; an import with --prune after that withdraws it"
                    ),
                )
            }));
        }
        !least_public.is_served()
    }

    fn held_back(
        &self,
        local: &LocalCopy,
        server: &ServerCopy,
        merged: &Merged,
        is_rolled_back: bool,
        has_unreviewed_edits: bool,
    ) -> Option<HeldBack> {
        let record = server.record.as_ref();
        let is_missing = |locale: &&Locale| {
            merged.draft.details.needs(&locale.code)
                && !local.article.pages.contains_key(&locale.code)
                && !merged.kept.contains(&locale.code)
        };
        if let Some(Locale { code, .. }) = self.locales.iter().find(is_missing) {
            if self.is_unread(server, code) {
                return HeldBack::because(format!(
                    "has a counterpart in \"{code}\" that is excluded, so it is not published now"
                ));
            }
            let flag = if self.allows_untranslated {
                "--prune"
            } else {
                "--allow-untranslated"
            };
            return HeldBack::because(format!(
                "has no counterpart in \"{code}\", so it is only a draft; {flag} lets it go live alone"
            ));
        }
        let was_pruned =
            record.is_some_and(|record| record.pruned_in == Some(server.head.state_revision));
        let is_own_schedule = record.is_some_and(|record| record.scheduled_for.is_some());
        match () {
            () if !self.options.publish => None,
            () if server.head.state == State::Unpublished && !was_pruned => {
                HeldBack::because("was withdrawn on the server, so it is not published again")
            }
            () if is_rolled_back => HeldBack::because(
                "was rolled back on the server, so it is not published again until it changes",
            ),
            () if server.schedule.is_some() && !is_own_schedule => {
                HeldBack::for_editor("is scheduled on the server, so it is not published now")
            }
            () if has_unreviewed_edits => HeldBack::for_editor(
                "has edits on the server that are not published yet; they are kept, for whoever made them to publish",
            ),
            () => None,
        }
    }

    fn drift(&self, local: &LocalCopy, plan: &Plan, changed: &BTreeSet<String>) -> Vec<Note> {
        let note = |(locale, page): (&String, &crate::page::Page)| {
            let is_left_behind = plan.action == Action::Updated
                && !changed.is_empty()
                && !changed.contains(locale)
                && plan.draft.details.needs(locale);
            let why = match () {
                () if plan.drifted.contains(locale) => {
                    "says that it has drifted from its source, and is flagged"
                }
                () if is_left_behind => "has not changed, though its counterpart has",
                () => return None,
            };
            Some(Note::new(Cause::Drift, &page.file.path, None, why))
        };
        local.article.pages.iter().filter_map(note).collect()
    }
}
