//! What a source has changed since its translation last matched it. Spacing, wrapping and moves are no changes.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use diptych_article::{Digest, Draft, text::pieces};
use serde::{Deserialize, Serialize};

use crate::{
    blocks::{Block, Kind, meaningful, without_spacing},
    hunks, id_of,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Field {
    Title,
    Description,
    Markdown,
}

impl Field {
    pub const ALL: [Self; 3] = [Self::Title, Self::Description, Self::Markdown];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Description => "description",
            Self::Markdown => "markdown",
        }
    }
}

/// The translated fields of an edition, as blocks. A title or description is one block, or none while it is empty.
/// The serde form is how a basis is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text([Vec<Block>; 3]);

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// It names the two texts. So it outlasts other changes, unless moves or repeats then pair the blocks otherwise.
    pub id: String,
    pub field: Field,
    /// The place in the basis of the block that it was. For an addition, of the block that it comes before.
    pub place: usize,
    pub was: Option<Block>,
    pub now: Option<Block>,
}

impl Change {
    pub fn kind(&self) -> &'static str {
        match (&self.was, &self.now) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }
}

impl Text {
    /// Empty if the draft lacks the edition.
    pub fn of(draft: &Draft, locale: &str) -> Self {
        let whole = |text: &str| {
            let block = Block {
                kind: Kind::Paragraph,
                text: text.into(),
                lines: 0..1,
            };
            Vec::from_iter((!text.trim().is_empty()).then_some(block))
        };
        let fields = draft.editions.get(locale).map(|edition| {
            [
                whole(&edition.title),
                whole(&edition.description),
                meaningful(&edition.markdown),
            ]
        });
        Self(fields.unwrap_or_default())
    }

    pub fn blocks(&self, field: Field) -> &[Block] {
        &self.0[field as usize]
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default())
    }

    /// From this basis to `now`, in reading order.
    pub fn changes_to(&self, now: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut twins = HashMap::<_, usize>::new();
        for field in Field::ALL {
            let [old, new] = [self.blocks(field), now.blocks(field)];
            for Difference { place, was, now } in differences(old, new) {
                let [was, now] = [was.map(|at| old[at].clone()), now.map(|at| new[at].clone())];
                let name = id_of(&(
                    field,
                    [&was, &now].map(|it| it.as_ref().map(Block::meaning)),
                ));
                // Equal changes are told apart by where they are.
                *twins.entry(name.clone()).or_default() += 1;
                changes.push(Change {
                    id: name,
                    field,
                    place,
                    was,
                    now,
                });
            }
        }
        let mut at_one_place = HashMap::<_, usize>::new();
        for change in changes.iter_mut().filter(|change| twins[&change.id] > 1) {
            let earlier = at_one_place
                .entry((change.id.clone(), change.place))
                .or_default();
            change.id = id_of(&(&change.id, change.place, *earlier));
            *earlier += 1;
        }
        changes
    }

    /// The basis once these of its changes are closed.
    pub fn with<'a>(&self, closed: impl Iterator<Item = &'a Change>) -> Self {
        let mut added = HashMap::<_, Vec<&Block>>::new();
        let mut replaced = HashMap::new();
        for change in closed {
            let at = (change.field, change.place);
            match change.was {
                Some(_) => drop(replaced.insert(at, change.now.as_ref())),
                None => added.entry(at).or_default().extend(&change.now),
            }
        }
        Self(Field::ALL.map(|field| {
            let old = self.blocks(field);
            let at = |place: usize| {
                let before = added.get(&(field, place)).into_iter().flatten().copied();
                before.chain(
                    replaced
                        .get(&(field, place))
                        .copied()
                        .unwrap_or(old.get(place)),
                )
            };
            (0..=old.len()).flat_map(at).cloned().collect()
        }))
    }
}

/// A [`Change`], by the places of its blocks.
struct Difference {
    place: usize,
    was: Option<usize>,
    now: Option<usize>,
}

fn differences(old: &[Block], new: &[Block]) -> Vec<Difference> {
    let meanings = [old, new].map(|blocks| Vec::from_iter(blocks.iter().map(Block::meaning)));
    let mut hunks = hunks(&meanings[0], &meanings[1]);
    hunks
        .iter_mut()
        .for_each(|hunk| leave_out_joins(hunk, &meanings));

    // A block that went at one place and came at another has moved.
    let mut moves = HashMap::<&str, [usize; 2]>::new();
    for side in [0, 1] {
        for place in hunks.iter().flat_map(|ranges| ranges[side].clone()) {
            moves.entry(&meanings[side][place]).or_default()[side] += 1;
        }
    }
    moves
        .values_mut()
        .for_each(|counts| *counts = [counts[0].min(counts[1]); 2]);

    let mut found = Vec::new();
    for ranges in hunks {
        let [gone, come] = [0, 1].map(|side| {
            let has_not_moved = |place: &usize| {
                let left = &mut moves.entry(&meanings[side][*place]).or_default()[side];
                std::mem::replace(left, left.saturating_sub(1)) == 0
            };
            Vec::from_iter(ranges[side].clone().filter(has_not_moved))
        });
        let mut place = ranges[0].start;
        for (was, now) in pair_up(&gone, &come, &meanings) {
            place = was.unwrap_or(place);
            found.push(Difference { place, was, now });
            place += usize::from(was.is_some());
        }
    }
    found
}

/// Paragraphs that were only joined or split say what they said. They are found as a whole hunk, and at its edges.
fn leave_out_joins(hunk: &mut [Range<usize>; 2], meanings: &[Vec<String>; 2]) {
    const COUNTS: [[usize; 2]; 4] = [[1, 2], [2, 1], [1, 3], [3, 1]];
    let is_a_join = |ranges: [Range<usize>; 2]| {
        let joined = |side: usize| without_spacing(&meanings[side][ranges[side].clone()].join(" "));
        ranges[0].len() != ranges[1].len() && joined(0) == joined(1)
    };
    if is_a_join(hunk.clone()) {
        *hunk = hunk.clone().map(|range| range.start..range.start);
    }
    loop {
        let [old, new] = hunk.clone();
        let mut counts = COUNTS
            .into_iter()
            .filter(|[was, now]| *was <= old.len() && *now <= new.len());
        let rest = counts.find_map(|[was, now]| {
            if is_a_join([old.start..old.start + was, new.start..new.start + now]) {
                return Some([old.start + was..old.end, new.start + now..new.end]);
            }
            is_a_join([old.end - was..old.end, new.end - now..new.end])
                .then(|| [old.start..old.end - was, new.start..new.end - now])
        });
        let Some(rest) = rest else { return };
        *hunk = rest;
    }
}

/// Whether each of these texts became the one at its own place.
pub(crate) fn correspond(old: &[&str], new: &[&str]) -> bool {
    let places = Vec::from_iter(0..old.len());
    let texts = [old, new].map(|texts| Vec::from_iter(texts.iter().map(|text| text.to_string())));
    old.len() == new.len() && pair_up(&places, &places, &texts).len() == old.len()
}

/// Which of the blocks that went became which of those that came. All are named, in order.
fn pair_up(
    gone: &[usize],
    come: &[usize],
    meanings: &[Vec<String>; 2],
) -> Vec<(Option<usize>, Option<usize>)> {
    /// How far ahead a block's new form is looked for.
    const REACH: usize = 8;
    const ALIKE: f64 = 0.4;
    let [old, new] = [(0, gone), (1, come)].map(|(side, places)| {
        Vec::from_iter(places.iter().map(|place| words(&meanings[side][*place])))
    });
    let likeness = |(was, now): (usize, usize)| {
        let shared = old[was].intersection(&new[now]).count();
        2.0 * shared as f64 / (old[was].len() + new[now].len()).max(1) as f64
    };
    let mut pairs = Vec::new();
    let mut was = 0;
    let mut now = 0;
    while was < gone.len() && now < come.len() {
        let later_new = (now + 1..come.len()).take(REACH).map(|later| (was, later));
        let later_old = (was + 1..gone.len()).take(REACH).map(|later| (later, now));
        let to_beat = likeness((was, now)).max(ALIKE);
        let better = later_new
            .chain(later_old)
            .map(|pair| (likeness(pair), pair));
        match better
            .filter(|(own, _)| *own > to_beat)
            .max_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((_, (own, _))) if own == was => pairs.push((None, Some(come[now]))),
            Some(_) => pairs.push((Some(gone[was]), None)),
            None => pairs.push((Some(gone[was]), Some(come[now]))),
        }
        was += usize::from(pairs[pairs.len() - 1].0.is_some());
        now += usize::from(pairs[pairs.len() - 1].1.is_some());
    }
    pairs.extend(gone[was..].iter().map(|place| (Some(*place), None)));
    pairs.extend(come[now..].iter().map(|place| (None, Some(*place))));
    pairs
}

fn words(meaning: &str) -> HashSet<&str> {
    let all = pieces(meaning).map(|(_, piece)| piece);
    all.filter(|piece| piece.starts_with(char::is_alphanumeric))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(markdown: &str) -> Text {
        Text([Vec::new(), Vec::new(), meaningful(markdown)])
    }

    #[test]
    fn only_meaning_changes() {
        for (old, new, expected) in [
            (
                "One two\nthree.\n\n水温\n八十",
                "One  two three. \r\n\r\n\r\n水温八十\r\n",
                "",
            ),
            ("A.\n\nB.\n\nC.", "C.\n\nA.\n\nB.", ""),
            ("A. B.", "A.\n\nB.", ""),
            ("A.\n\nB.\n\nC at 80.", "A. B.\n\nC at 85.", "changed"),
            ("C at 80.\n\nA. B.", "C at 85.\n\nA.\n\nB.", "changed"),
            ("Run `rm ./a` , now.", "Run `rm . /a`, now.", "changed"),
            ("Run `rm\n./a` , now.", "Run `rm ./a`, now.\n\n\u{3000}", ""),
            ("1. a\n2. b", "1. new\n2. a\n3. b", "added"),
            (
                "|a|b|\n|-|-|\n|c|d|",
                "| a | b |\n|---|---|\n| c | e |",
                "changed",
            ),
            ("```\nif a:\n  b\n```", "```\nif a:\nb\n```", "changed"),
            ("now here", "nowhere", "changed"),
            (
                "Use water at 80.\n\nEnd.",
                "Warm the pot.\n\nUse water at 85.\n\nEnd.",
                "added changed",
            ),
            (
                "Warm the pot.\n\nUse water at 80.",
                "Use water at 85.",
                "removed changed",
            ),
            ("[a]\n\n[a]: /old", "[a]\n\n[a]: /new", "changed"),
            ("x\n\nA\n\nx", "y\n\nA\n\ny\n\ny", "changed changed added"),
        ] {
            let [old, new] = [old, new].map(body);
            let changes = old.changes_to(&new);
            assert_eq!(
                Vec::from_iter(changes.iter().map(Change::kind)).join(" "),
                expected,
                "{new:?}"
            );
            assert_eq!(old.with(changes.iter()).changes_to(&new), []);
            assert_eq!(
                HashSet::<&str>::from_iter(changes.iter().map(|it| &*it.id)).len(),
                changes.len()
            );
            for closed in &changes {
                assert_eq!(
                    old.with([closed].into_iter()).changes_to(&new).len(),
                    changes.len() - 1,
                    "{closed:?}"
                );
            }
        }
    }
}
