//! No lost edit: a change goes through only if its author saw whatever it replaces.

use std::collections::BTreeSet;

use crate::{
    Annotations, Article, Draft, Editing, Edition, Failure, Head, Site, State, Violation, limits,
    schedule::Schedules, validate,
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

pub fn decide(current: &Article, save: &Save, site: &Site) -> Result<Decision, Failure> {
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
            if !next.editing.stale.remove(locale) {
                return Ok(Decision::Replay);
            }
        }
        Change::MarkStale(locale) => {
            if !next.editing.stale.insert(locale.clone()) {
                return Ok(Decision::Replay);
            }
        }
        Change::Delete { .. } => next = deleted(current),
        change => record_revision(current, &mut next, change, site),
    }
    Ok(Decision::Write(Box::new(next)))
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
fn revision_seen(current: &Article, save: &Save) -> Result<u32, Failure> {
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
    let mut next = current.clone();
    match &save.change {
        Change::Draft(draft, annotations) => {
            next.draft = draft.clone();
            next.annotations = annotations.clone().unwrap_or(next.annotations);
        }
        Change::Released(draft) => next.draft = draft.clone(),
        Change::Edition(locale, edition) => {
            next.draft.editions.insert(locale.clone(), edition.clone());
        }
        Change::MarkCurrent(_) | Change::MarkStale(_) | Change::Delete { .. } => return Ok(next),
    }
    if save.omitted.of_article {
        next.draft.details = current.draft.details.clone();
    }
    for locale in &save.omitted.of_editions {
        if let Some((edition, stored)) = next
            .draft
            .editions
            .get_mut(locale)
            .zip(current.draft.editions.get(locale))
        {
            edition.details = stored.details.clone();
        }
    }
    limits::DRAFT.check("draft", next.draft.size())?;
    Ok(next)
}

/// What a deletion leaves: the counters, so that no late command fits a new article of this slug.
fn deleted(current: &Article) -> Article {
    let draft_revision = current.head.draft_revision.saturating_add(1);
    Article {
        head: Head {
            draft_revision,
            ..current.head
        },
        editing: Editing {
            deleted_in: draft_revision,
            ..Editing::default()
        },
        schedules: Schedules {
            pending: None,
            ..current.schedules.clone()
        },
        ..Article::blank(current.slug.clone(), current.public_id.clone())
    }
}

/// Gives `next` a new draft revision, and notes which editions changed in it and which fell behind.
fn record_revision(current: &Article, next: &mut Article, change: &Change, site: &Site) {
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
    next.editing.stale = drift(current, &next.draft, change, site);
}

/// An edition that is catching up with another puts none behind. Sources and aliases are not translated.
fn drift(current: &Article, next: &Draft, change: &Change, site: &Site) -> BTreeSet<String> {
    fn words<'a>(draft: &'a Draft, locale: &str) -> [&'a str; 3] {
        draft.editions.get(locale).map_or([""; 3], |edition| {
            [&edition.title, &edition.description, &edition.markdown]
        })
    }
    let was_stale = |locale: &&String| current.editing.stale.contains(*locale);
    let (changed, same): (Vec<_>, Vec<_>) = site
        .locales
        .iter()
        .map(|locale| &locale.code)
        .filter(|locale| next.details.needs(locale))
        .partition(|locale| words(&current.draft, locale) != words(next, locale));
    let leads = !changed.iter().all(was_stale);
    let is_saved = |locale: &str| {
        matches!(change, Change::Released(_))
            || matches!(change, Change::Edition(saved, _) if saved == locale)
    };
    same.into_iter()
        .filter(|locale| (leads || was_stale(locale)) && !is_saved(locale))
        .cloned()
        .collect()
}

pub fn drift_warning(locale: &str) -> Violation {
    Violation::new(
        format!("editions.{locale}"),
        "translation_drift",
        "has not been saved or marked as current since another edition changed",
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
            (0, edition("zh", "一"), Some((1, "en"))),
            (0, edition("en", "one"), Some((2, ""))),
            (0, edition("zh", "一"), Some((2, ""))),
            (0, edition("zh", "壹"), None),
            (1, edition("zh", "二"), Some((3, "en"))),
            (3, edition("zh", "三"), Some((4, "en"))),
            (3, Change::MarkCurrent("en".into()), None),
            (4, Change::MarkCurrent("en".into()), Some((4, ""))),
            (2, edition("en", "four"), Some((5, "zh"))),
            (5, edition("zh", "三"), Some((6, ""))),
            (7, edition("zh", "七"), None),
            (5, DELETE, None),
            (6, DELETE, Some((7, ""))),
            (6, DELETE, Some((7, ""))),
            (6, edition("en", "late"), None),
            (0, edition("en", "anew"), Some((8, "zh"))),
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
                &Site::default(),
            );
            let found = decided.ok().map(|decision| {
                if let Decision::Write(next) = decision {
                    article = *next;
                }
                (
                    article.head.draft_revision,
                    article.editing.stale.first().map_or("", String::as_str),
                )
            });
            assert_eq!(found, outcome, "step {step}");
        }
    }
}
