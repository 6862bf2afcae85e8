//! What someone may change who writes only in some locales.

use std::collections::BTreeSet;

use crate::{Article, Draft, Failure, Site, save::Change};

const REFUSAL: Failure =
    Failure::NotAllowed("you may change only the editions of your own locales");

/// The draft without all that belongs to these locales.
fn rest(draft: &Draft, own: &BTreeSet<String>, site: &Site) -> Draft {
    let is_anothers = |code: &String| !own.contains(code);
    let mut rest = draft.clone();
    rest.editions.retain(|code, _| is_anothers(code));
    rest.topic.names.retain(|code, _| is_anothers(code));
    for tag in &mut rest.details.tags {
        tag.names.retain(|code, _| is_anothers(code));
    }
    // A translator may add an edition to those that the article declares.
    let codes = site.locales.iter().map(|locale| locale.code.clone());
    rest.details.locales = codes
        .filter(|code| is_anothers(code) && draft.details.needs(code))
        .collect();
    rest
}

/// `own` is `None` for someone who writes in every locale.
pub fn check_locale(own: Option<&BTreeSet<String>>, locale: &str) -> Result<(), Failure> {
    let is_own = own.is_none_or(|own| own.contains(locale));
    is_own.then_some(()).ok_or(REFUSAL)
}

/// `next` is what the change makes of `current`.
pub fn check_change(
    own: Option<&BTreeSet<String>>,
    change: &Change,
    [current, next]: [&Article; 2],
    site: &Site,
) -> Result<(), Failure> {
    let Some(locales) = own else {
        return Ok(());
    };
    match change {
        Change::Delete { .. } => Err(REFUSAL),
        Change::MarkCurrent(locale) | Change::MarkStale(locale) | Change::Edition(locale, _) => {
            check_locale(own, locale)
        }
        Change::Draft(..) | Change::Released(_) => {
            let mut caught_up = current.editing.stale.difference(&next.editing.stale);
            let is_within = current.annotations == next.annotations
                && caught_up.all(|code| locales.contains(code))
                && rest(&current.draft, locales, site) == rest(&next.draft, locales, site);
            is_within.then_some(()).ok_or(REFUSAL)
        }
    }
}
