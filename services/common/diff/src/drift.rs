//! Honest drift: an edition is behind for as long as its source has a change that nobody has followed or dismissed.
//!
//! An edition that is behind has a basis: its source's text as the edition last matched it. The open changes are the
//! difference from that to the source's draft, and closing one writes it into the basis.

use std::collections::{BTreeMap, HashSet};

use diptych_article::{Article, Draft, Drift, Editing, Site};

use crate::{
    align::Alignment,
    blocks::Block,
    changes::{Change, Field, Text},
};

/// By the locale that is behind. One that has been lost is missing.
pub type Bases = BTreeMap<String, Text>;

/// What a save says beside its text.
#[derive(Clone, Debug, Default)]
pub struct Intent {
    /// The IDs of the changes that it follows. With none, its edits tell.
    pub follows: Vec<String>,
    /// Whether its edits put the other editions behind, although it is not the lead.
    pub flags_others: bool,
}

/// A save that has been decided on.
pub struct Edit<'a> {
    pub current: &'a Article,
    pub next: &'a Draft,
    /// The draft as its author had it, with her edits. `None` if that is no longer known.
    pub seen: Option<&'a Draft>,
    pub bases: &'a Bases,
    pub intent: &'a Intent,
}

/// How far one edition is behind.
#[derive(Default)]
struct Lag {
    /// A source's locale, and the basis.
    tracked: Option<(String, Text)>,
    /// It is behind in a way that nobody has recorded.
    is_untracked: bool,
}

impl Lag {
    fn of(editing: &Editing, bases: &Bases, locale: &str) -> Self {
        let recorded = editing.drift.get(locale).zip(bases.get(locale));
        Self {
            tracked: recorded.map(|(drift, basis)| (drift.source.clone(), basis.clone())),
            is_untracked: editing.stale.contains(locale)
                && recorded.is_none_or(|(drift, _)| drift.untracked),
        }
    }

    /// Writes it into `editing`, and answers the basis that must then be stored.
    fn record(self, editing: &mut Editing, locale: &str, draft: &Draft) -> Option<Text> {
        editing.stale.remove(locale);
        editing.drift.remove(locale);
        if self.is_untracked {
            editing.stale.insert(locale.into());
        }
        let (source, basis) = self.tracked?;
        let open = basis.changes_to(&Text::of(draft, &source)).len();
        let drift = Drift {
            source,
            basis: basis.digest(),
            open: open.try_into().ok().filter(|open| *open > 0)?,
            untracked: self.is_untracked,
        };
        editing.stale.insert(locale.into());
        editing.drift.insert(locale.into(), drift);
        Some(basis)
    }
}

/// What the edit of a source catches up with.
#[derive(PartialEq)]
enum Followed {
    Nothing,
    /// These, of the edition in this locale.
    Changes(String, Vec<Change>),
    Unrecorded,
}

fn words<'a>(draft: &'a Draft, locale: &str) -> [&'a str; 3] {
    let edition = draft.editions.get(locale);
    edition.map_or([""; 3], |it| [&it.title, &it.description, &it.markdown])
}

/// Brings `editing` up to date with the edit, and answers the bases that it now names and did not before.
pub fn after_edit(edit: &Edit<'_>, editing: &mut Editing, site: &Site) -> Vec<Text> {
    let before = &edit.current.draft;
    let locales = site.locales.iter().map(|locale| locale.code.as_str());
    let locales = Vec::from_iter(locales.filter(|locale| edit.next.details.needs(locale)));
    editing
        .stale
        .retain(|locale| locales.contains(&locale.as_str()));
    editing
        .drift
        .retain(|locale, _| editing.stale.contains(locale));
    let edited = Vec::from_iter(
        locales
            .iter()
            .copied()
            .filter(|it| words(before, it) != words(edit.next, it)),
    );
    if edited.is_empty() {
        return Vec::new();
    }
    if !locales.contains(&editing.lead_of(edit.next)) {
        editing.lead = first_to_lead(edit, &locales, &edited).into();
    }
    let lead = editing.lead_of(edit.next).to_owned();
    let puts_others_behind = |locale: &&str| *locale == lead || edit.intent.flags_others;
    let source = edited.iter().copied().find(puts_others_behind);

    // A source that is catching up with another edition does not put that one behind.
    let mut lags = BTreeMap::new();
    let mut followed = Followed::Nothing;
    for locale in source
        .into_iter()
        .chain(locales.iter().copied().filter(|it| Some(*it) != source))
    {
        let mut lag = Lag::of(editing, edit.bases, locale);
        let puts_it_behind = |source: &&str| *source != locale && followed != Followed::Unrecorded;
        if let Some(source) = source.filter(puts_it_behind) {
            match (&lag.tracked, &followed) {
                (Some((own, _)), _) if own == source => {}
                (Some(_), _) => lag.is_untracked = true,
                (None, Followed::Changes(of, closed)) if of == locale => {
                    lag.tracked = Some((source.into(), with_echoes(edit, source, locale, closed)));
                }
                (None, _) => lag.tracked = Some((source.into(), Text::of(before, source))),
            }
        }
        if edited.contains(&locale) {
            // The change that it names may have been taken back since, which then leaves it behind.
            if lag.tracked.is_none() && !edit.intent.follows.is_empty() && locale != lead {
                lag.tracked = Some((lead.clone(), Text::of(before, &lead)));
            }
            let was_untracked = lag.is_untracked;
            let closed = catch_up(edit, locale, &mut lag, &locales);
            match &lag.tracked {
                _ if Some(locale) != source => {}
                Some((of, _)) if !closed.is_empty() => {
                    followed = Followed::Changes(of.clone(), closed)
                }
                _ if was_untracked && !edit.intent.flags_others => followed = Followed::Unrecorded,
                _ => {}
            }
        }
        lags.insert(locale, lag);
    }
    let is_new = |(locale, basis): &(&str, Text)| edit.bases.get(*locale) != Some(basis);
    let recorded = lags
        .into_iter()
        .filter_map(|(locale, lag)| Some((locale, lag.record(editing, locale, edit.next)?)));
    recorded.filter(is_new).map(|(_, basis)| basis).collect()
}

/// The source's earlier text, with those of its edits that only follow these changes of the other edition.
fn with_echoes(edit: &Edit<'_>, source: &str, other: &str, closed: &[Change]) -> Text {
    let old = Text::of(&edit.current.draft, source);
    let new = Text::of(edit.next, source);
    let other = Text::of(edit.next, other);
    let edits = old.changes_to(&new);
    let [own_blocks, other_blocks] = [&new, &other].map(|text| text.blocks(Field::Markdown));
    let alignment = Alignment::new(own_blocks, other_blocks);
    let followed =
        HashSet::<&str>::from_iter(closed.iter().flat_map(|it| &it.now).map(|it| &*it.text));
    let has_followed_a_removal = closed.iter().any(|change| change.now.is_none());
    let count = |all: &[Change], field| all.iter().filter(|it| it.field == field).count();
    let has_more_edits = Field::ALL.map(|field| count(&edits, field) > count(closed, field));
    let is_an_echo = |change: &&Change| match &change.now {
        _ if !has_more_edits[change.field as usize] => true,
        _ if change.field != Field::Markdown => false,
        None => has_followed_a_removal,
        Some(block) => {
            let place = own_blocks.partition_point(|it| it.lines.start < block.lines.start);
            let counterpart = &other_blocks[alignment.counterpart(place).unwrap_or_default()];
            counterpart.iter().any(|it| followed.contains(&*it.text))
        }
    };
    old.with(edits.iter().filter(is_an_echo))
}

/// The edition that first changes alone, unless it is flagged: then it is following the one that is not.
fn first_to_lead<'a>(edit: &Edit<'_>, locales: &[&'a str], edited: &[&'a str]) -> &'a str {
    let is_current = |locale: &&str| !edit.current.editing.stale.contains(*locale);
    match edited {
        [alone] if is_current(alone) => alone,
        [_] => locales.iter().copied().find(is_current).unwrap_or_default(),
        _ => "",
    }
}

/// Closes what the edit of this edition follows, and answers those changes.
fn catch_up(edit: &Edit<'_>, locale: &str, lag: &mut Lag, locales: &[&str]) -> Vec<Change> {
    let Some(seen) = edit.seen else {
        return Vec::new();
    };
    let has_seen = |other: &&str| *other == locale || words(seen, other) == words(edit.next, other);
    lag.is_untracked &= !(edit.intent.follows.is_empty() && locales.iter().all(has_seen));
    let Some((source, basis)) = &mut lag.tracked else {
        return Vec::new();
    };
    let seen_source = Text::of(seen, source);
    let current_source = Text::of(edit.next, source);
    if edit.intent.follows.is_empty() {
        let own = [&edit.current.draft, edit.next].map(|draft| Text::of(draft, locale));
        let followed = followed_by(&own, basis, &seen_source);
        return close(basis, &current_source, |id| followed.contains(id));
    }
    // What it names has been translated, even if the source has gone on since.
    let is_named = |id: &String| edit.intent.follows.contains(id);
    let mut closed = close(basis, &seen_source, is_named);
    if seen_source != current_source {
        closed.extend(close(basis, &current_source, is_named));
    }
    closed
}

/// Writes some of the changes from the basis to the source into the basis, and answers them.
fn close(basis: &mut Text, source: &Text, is_closed: impl Fn(&String) -> bool) -> Vec<Change> {
    let mut closed = basis.changes_to(source);
    closed.retain(|change| is_closed(&change.id));
    *basis = basis.with(closed.iter());
    closed
}

/// The IDs of the changes from `basis` to `source` that a translation follows by going from `old` to `new`.
fn followed_by([old, new]: &[Text; 2], basis: &Text, source: &Text) -> HashSet<String> {
    let changes = basis.changes_to(source);
    let edits = old.changes_to(new);
    let is_edited = |field: Field| edits.iter().any(|edit| edit.field == field);
    let is_in_body = |change: &&Change| change.field == Field::Markdown;
    let align = |source: &Text, translation: &Text, is_addition: bool| {
        let is_needed = is_edited(Field::Markdown)
            && changes
                .iter()
                .filter(is_in_body)
                .any(|it| it.was.is_none() == is_addition);
        let source = if is_needed {
            source.blocks(Field::Markdown)
        } else {
            &[]
        };
        Alignment::new(source, translation.blocks(Field::Markdown))
    };
    let before = align(basis, old, false);
    let after = align(source, new, true);

    let first_line = |block: &Block| block.lines.start;
    let body_edits = edits.iter().filter(is_in_body);
    let rewritten = HashSet::<usize>::from_iter(
        body_edits
            .clone()
            .filter_map(|edit| edit.was.as_ref().map(first_line)),
    );
    let written = HashSet::<usize>::from_iter(
        body_edits.filter_map(|edit| edit.now.as_ref().map(first_line)),
    );
    let any_of = |lines: &HashSet<usize>, blocks: &[Block]| {
        blocks.iter().any(|it| lines.contains(&first_line(it)))
    };
    let is_followed = |change: &&Change| match (&change.was, &change.now) {
        _ if !is_edited(change.field) => false,
        _ if change.field != Field::Markdown => true,
        (None, Some(added)) if after.is_a_pair() => {
            let place = source
                .blocks(Field::Markdown)
                .partition_point(|it| first_line(it) < first_line(added));
            let translated = after.counterpart(place).unwrap_or_else(|| after.gap(place));
            any_of(&written, &new.blocks(Field::Markdown)[translated])
        }
        (None, _) => true,
        (Some(_), _) => {
            let counterpart = before.counterpart(change.place);
            counterpart
                .is_none_or(|places| any_of(&rewritten, &old.blocks(Field::Markdown)[places]))
        }
    };
    changes
        .iter()
        .filter(is_followed)
        .map(|change| change.id.clone())
        .collect()
}

/// Closes those of the edition's open changes that have these IDs. Answers the basis that must then be stored.
pub fn dismiss(article: &mut Article, bases: &Bases, locale: &str, ids: &[String]) -> Option<Text> {
    let mut lag = Lag::of(&article.editing, bases, locale);
    let (source, basis) = lag.tracked.as_mut()?;
    close(basis, &Text::of(&article.draft, source), |id| {
        ids.contains(id)
    });
    lag.record(&mut article.editing, locale, &article.draft)
}
