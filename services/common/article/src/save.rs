//! No lost edit: a change goes through only if its author saw whatever it replaces.

use std::collections::BTreeSet;

use crate::{
    Annotations, Article, Draft, DraftPlace, Editing, Edition, Failure, Head, Site, State,
    Violation, limits, schedule::Schedules, validate,
};

#[derive(Clone, Debug)]
pub struct Save {
    pub expected_draft_revision: u32,
    pub change: Change,
    pub omitted: OmittedDetails,
}

/// The details that a save says nothing of. The stored ones are kept, so that an older client strips none.
#[derive(Clone, Debug, Default)]
pub struct OmittedDetails {
    pub of_article: bool,
    /// By locale.
    pub of_editions: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// Replaces the whole draft. With no annotations, the stored ones are kept.
    Draft(Draft, Option<Annotations>),
    /// The text of a release, whose editions were reviewed together.
    Released(Draft),
    Edition(String, Edition),
    MarkCurrent(String),
    MarkStale(String),
    /// Deletes the draft. That drops a pending schedule, which not everyone who writes may do.
    Delete {
        may_unschedule: bool,
    },
}

impl Change {
    /// Only a store of format 2 can hold a change that has details.
    pub fn has_details(&self) -> bool {
        match self {
            Self::Draft(draft, _) | Self::Released(draft) => draft.has_details(),
            Self::Edition(_, edition) => !edition.details.is_empty(),
            Self::MarkCurrent(_) | Self::MarkStale(_) | Self::Delete { .. } => false,
        }
    }

    /// Refuses what is wrong with it whatever the article.
    pub fn validate(&self, site: &Site) -> Result<(), Failure> {
        match self {
            Self::Draft(draft, annotations) => validate::savable(draft, site)
                .and_then(|()| annotations.iter().try_for_each(validate::annotations)),
            Self::Edition(locale, _) | Self::MarkCurrent(locale) | Self::MarkStale(locale)
                if site.locale(locale).is_none() =>
            {
                Err(validate::unknown_locale("locale", site).into())
            }
            Self::Edition(_, edition) => validate::savable_edition(edition),
            Self::Released(_) | Self::MarkCurrent(_) | Self::MarkStale(_) | Self::Delete { .. } => {
                Ok(())
            }
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// An earlier attempt at this save went through, so there is nothing to write.
    Replay,
    /// The article after the save.
    Write(Box<Article>),
}

/// Of drift it changes only flags. What an edit does to it is decided from the texts, afterwards.
pub fn decide(current: &Article, save: &Save) -> Result<Decision, Failure> {
    if is_repeated_deletion(current, save) {
        return Ok(Decision::Replay);
    }
    check_allowed(current, &save.change)?;
    let seen = revision_seen(current, save)?;
    let mut next = with_change(current, save)?;
    if seen != current.head.draft_revision {
        // Someone has saved since. That may have been this very save, or one of another edition.
        let is_unchanged = next == *current;
        match &save.change {
            Change::Edition(..) if is_unchanged => return Ok(Decision::Replay),
            Change::Edition(locale, _) if !current.editing.was_edited_after(locale, seen) => {}
            Change::Draft(..) | Change::Released(_)
                if is_unchanged && seen + 1 == current.head.draft_revision =>
            {
                return Ok(Decision::Replay);
            }
            _ => return Err(conflict(current)),
        }
    }
    match &save.change {
        Change::MarkCurrent(locale) => {
            next.editing.stale.remove(locale);
            next.editing.drift.remove(locale);
            return Ok(marked(current, next));
        }
        Change::MarkStale(locale) => {
            next.editing.stale.insert(locale.clone());
            return Ok(marked(current, next));
        }
        Change::Delete { .. } => next = deleted(current),
        change => record_revision(current, &mut next, change),
    }
    Ok(Decision::Write(Box::new(next)))
}

/// A write that changes only drift.
pub fn marked(current: &Article, mut next: Article) -> Decision {
    if next.editing == current.editing {
        return Decision::Replay;
    }
    next.editing.marks = current.editing.marks.wrapping_add(1);
    Decision::Write(Box::new(next))
}

fn conflict(current: &Article) -> Failure {
    Failure::DraftRevisionStale(if current.exists() {
        current.head
    } else {
        Head::default()
    })
}

fn is_repeated_deletion(current: &Article, save: &Save) -> bool {
    matches!(save.change, Change::Delete { .. })
        && !current.exists()
        && current.head.draft_revision.checked_sub(1) == Some(save.expected_draft_revision)
}

/// Refuses a change that the article's state rules out, whatever its author saw.
fn check_allowed(current: &Article, change: &Change) -> Result<(), Failure> {
    match change {
        Change::Delete { .. } | Change::MarkCurrent(_) | Change::MarkStale(_)
            if !current.exists() =>
        {
            Err(Failure::NotFound("article"))
        }
        Change::Delete { .. } if current.head.state != State::Draft => {
            Err(Failure::AlreadyPublished)
        }
        Change::Delete {
            may_unschedule: false,
        } if current.schedules.pending.is_some() => Err(Failure::Forbidden("publish")),
        _ => Ok(()),
    }
}

/// The revision of this article that the author saw. Expecting 0 means its start, or its last deletion.
pub fn revision_seen(current: &Article, save: &Save) -> Result<u32, Failure> {
    let deleted_in = current.editing.deleted_in;
    match save.expected_draft_revision {
        0 => Ok(deleted_in),
        expected if expected > deleted_in && expected <= current.head.draft_revision => {
            Ok(expected)
        }
        _ => Err(conflict(current)),
    }
}

/// The article with the change's text, and its revisions as they were.
fn with_change(current: &Article, save: &Save) -> Result<Article, Failure> {
    let mut next = Article {
        draft: save.applied_to(&current.draft),
        ..current.clone()
    };
    if let Change::Draft(_, Some(annotations)) = &save.change {
        next.annotations = annotations.clone();
    }
    limits::DRAFT.check("draft", next.draft.size())?;
    Ok(next)
}

impl Save {
    /// The draft that it makes of `stored`.
    pub fn applied_to(&self, stored: &Draft) -> Draft {
        let mut next = match &self.change {
            Change::Draft(draft, _) | Change::Released(draft) => draft.clone(),
            _ => stored.clone(),
        };
        if let Change::Edition(locale, edition) = &self.change {
            next.editions.insert(locale.clone(), edition.clone());
        }
        if self.omitted.of_article {
            next.details = stored.details.clone();
        }
        for locale in &self.omitted.of_editions {
            if let Some((edition, stored)) = next
                .editions
                .get_mut(locale)
                .zip(stored.editions.get(locale))
            {
                edition.details = stored.details.clone();
            }
        }
        next
    }
}

/// What a deletion leaves: the counters, so that no late command fits a new article of this slug.
pub(crate) fn deleted(current: &Article) -> Article {
    let draft_revision = current.head.draft_revision.saturating_add(1);
    Article {
        head: Head {
            draft_revision,
            ..current.head
        },
        editing: Editing {
            deleted_in: draft_revision,
            erased: current.editing.erased.clone(),
            ..Editing::default()
        },
        schedules: Schedules {
            pending: None,
            ..current.schedules.clone()
        },
        ..Article::blank(current.slug.clone(), current.public_id.clone())
    }
}

/// Gives `next` a new draft revision, and notes which editions changed in it.
fn record_revision(current: &Article, next: &mut Article, change: &Change) {
    let revision = current.head.draft_revision.saturating_add(1);
    next.head.draft_revision = revision;
    for locale in current
        .draft
        .editions
        .keys()
        .chain(next.draft.editions.keys())
    {
        if current.draft.editions.get(locale) != next.draft.editions.get(locale) {
            next.editing.edited.insert(locale.clone(), revision);
        }
    }
    next.editing.has_had_details |= next.draft.has_details();
    next.editing.place = DraftPlace::of(&next.draft);
    if matches!(change, Change::Released(_)) {
        next.editing.stale.clear();
        next.editing.drift.clear();
    }
}

pub fn drift_warning(locale: &str) -> Violation {
    Violation::new(
        format!("editions.{locale}"),
        "translation_drift",
        "has not followed every change to another edition",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PublicId, Slug};

    const DELETE: Change = Change::Delete {
        may_unschedule: false,
    };

    fn edition(locale: &str, title: &str) -> Change {
        Change::Edition(
            locale.into(),
            Edition {
                title: title.into(),
                ..Edition::default()
            },
        )
    }

    #[test]
    fn two_editors_and_a_deletion() {
        let mut article = Article::blank(Slug::new("a").unwrap(), PublicId::from_number(1));
        for (step, (expected_draft_revision, change, outcome)) in [
            (0, edition("zh", "一"), Some(1)),
            (0, edition("en", "one"), Some(2)),
            (0, edition("zh", "一"), Some(2)),
            (0, edition("zh", "壹"), None),
            (1, edition("zh", "二"), Some(3)),
            (3, edition("zh", "三"), Some(4)),
            (3, Change::MarkCurrent("en".into()), None),
            (4, Change::MarkCurrent("en".into()), Some(4)),
            (2, edition("en", "four"), Some(5)),
            (5, edition("zh", "三"), Some(6)),
            (7, edition("zh", "七"), None),
            (5, DELETE, None),
            (6, DELETE, Some(7)),
            (6, DELETE, Some(7)),
            (6, edition("en", "late"), None),
            (0, edition("en", "anew"), Some(8)),
            (6, edition("zh", "迟"), None),
            (6, DELETE, None),
        ]
        .into_iter()
        .enumerate()
        {
            let decided = decide(
                &article,
                &Save {
                    omitted: Default::default(),
                    expected_draft_revision,
                    change,
                },
            );
            let found = decided.ok().map(|decision| {
                if let Decision::Write(next) = decision {
                    article = *next;
                }
                article.head.draft_revision
            });
            assert_eq!(found, outcome, "step {step}");
        }
    }
}
