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
}

#[derive(Clone, Debug)]
pub enum Change {
    /// With no annotations, the stored ones are kept.
    Draft(Draft, Option<Annotations>),
    /// The text of a release, whose editions were reviewed together.
    Released(Draft),
    Edition(String, Edition),
    MarkCurrent(String),
    /// It drops a pending schedule, which not everyone who writes may do.
    Delete {
        may_unschedule: bool,
    },
}

impl Change {
    /// Refuses what is wrong with it whatever the article.
    pub fn validate(&self, site: &Site) -> Result<(), Failure> {
        match self {
            Self::Draft(draft, annotations) => validate::savable(draft, site)
                .and_then(|()| annotations.iter().try_for_each(validate::annotations)),
            Self::Edition(locale, _) | Self::MarkCurrent(locale)
                if site.locale(locale).is_none() =>
            {
                Err(validate::unknown_locale("locale", site).into())
            }
            Self::Edition(_, edition) => validate::savable_edition(edition),
            Self::Released(_) | Self::MarkCurrent(_) | Self::Delete { .. } => Ok(()),
        }
    }
}

/// The article after the save. `None` if an earlier attempt at it went through.
pub fn apply(current: &Article, save: &Save, site: &Site) -> Result<Option<Article>, Failure> {
    let revision = current.head.draft_revision;
    let deleted_in = current.editing.deleted_in;
    let conflict = || {
        Failure::DraftRevisionStale(if current.exists() {
            current.head
        } else {
            Head::default()
        })
    };
    let seen = match (save.expected_draft_revision, &save.change) {
        (expected, Change::Delete { .. })
            if !current.exists() && revision.checked_sub(1) == Some(expected) =>
        {
            return Ok(None);
        }
        (_, Change::Delete { .. } | Change::MarkCurrent(_)) if !current.exists() => {
            return Err(Failure::NotFound("article"));
        }
        (_, Change::Delete { .. }) if current.head.state != State::Draft => {
            return Err(Failure::AlreadyPublished);
        }
        (
            _,
            Change::Delete {
                may_unschedule: false,
            },
        ) if current.schedules.pending.is_some() => {
            return Err(Failure::Forbidden("publish"));
        }
        (0, _) => deleted_in,
        (expected, _) if expected > deleted_in && expected <= revision => expected,
        _ => return Err(conflict()),
    };
    let mut next = current.clone();
    match &save.change {
        Change::Draft(draft, annotations) => {
            next.draft = draft.clone();
            next.annotations = annotations.clone().unwrap_or(next.annotations);
        }
        Change::Released(draft) => next.draft = draft.clone(),
        Change::Edition(locale, edition) => {
            next.draft.editions.insert(locale.clone(), edition.clone());
            limits::DRAFT.check("draft", next.draft.size())?;
        }
        Change::MarkCurrent(_) | Change::Delete { .. } => {}
    }
    let is_unchanged = next == *current;
    match &save.change {
        _ if seen == revision => {}
        Change::Edition(..) if is_unchanged => return Ok(None),
        Change::Edition(locale, _)
            if current
                .editing
                .edited
                .get(locale)
                .is_none_or(|edited| *edited <= seen) => {}
        Change::Draft(..) | Change::Released(_) if is_unchanged && seen + 1 == revision => {
            return Ok(None);
        }
        _ => return Err(conflict()),
    }
    if let Change::MarkCurrent(locale) = &save.change {
        return Ok(next.editing.stale.remove(locale).then_some(next));
    }
    next.head.draft_revision = revision.saturating_add(1);
    if let Change::Delete { .. } = save.change {
        let editing = Editing {
            deleted_in: next.head.draft_revision,
            ..Editing::default()
        };
        let schedules = Schedules {
            pending: None,
            ..next.schedules
        };
        return Ok(Some(Article {
            head: next.head,
            editing,
            schedules,
            ..Article::blank(next.slug, next.public_id)
        }));
    }
    for locale in current
        .draft
        .editions
        .keys()
        .chain(next.draft.editions.keys())
    {
        if current.draft.editions.get(locale) != next.draft.editions.get(locale) {
            next.editing
                .edited
                .insert(locale.clone(), next.head.draft_revision);
        }
    }
    next.editing.stale = drift(current, &next.draft, &save.change, site);
    Ok(Some(next))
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
            let applied = apply(
                &article,
                &Save {
                    expected_draft_revision,
                    change,
                },
                &Site::default(),
            );
            let found = applied.ok().map(|next| {
                article = next.unwrap_or(article.clone());
                (
                    article.head.draft_revision,
                    article.editing.stale.first().map_or("", String::as_str),
                )
            });
            assert_eq!(found, outcome, "step {step}");
        }
    }
}
