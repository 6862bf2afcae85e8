//! A three-way merge of Markdown by blocks.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{Choice, Sides, settled};
use crate::{
    blocks::{Block, Kind, cut},
    changes::correspond,
    hunks,
};

/// A block, with the number of blank lines before it.
#[derive(Clone, PartialEq)]
struct Chunk {
    /// `None` for a body's first block.
    gap: Option<usize>,
    kind: Kind,
    text: String,
}

fn chunks(markdown: &str) -> Vec<Chunk> {
    let mut end = None;
    let chunk = |block: Block| Chunk {
        gap: end
            .replace(block.lines.end)
            .map(|end| block.lines.start - end),
        kind: block.kind,
        text: block.text,
    };
    cut(markdown).into_iter().map(chunk).collect()
}

fn texts(chunks: &[Chunk]) -> Vec<&str> {
    chunks.iter().map(|chunk| chunk.text.as_str()).collect()
}

/// One side's replacement of some blocks of the base.
struct Edit {
    /// 0 for mine, and 1 for theirs.
    side: usize,
    old: Range<usize>,
    new: Range<usize>,
}

fn edits(side: usize, base: &[Chunk], own: &[Chunk]) -> Vec<Edit> {
    let [base, own] = [base, own].map(texts);
    let mut edits = Vec::new();
    for [old, new] in hunks(&base, &own) {
        // Neighbours that were each rewritten are edits of their own.
        if correspond(&base[old.clone()], &own[new.clone()]) {
            let one = |(old, new)| Edit {
                side,
                old: old..old + 1,
                new: new..new + 1,
            };
            edits.extend(old.zip(new).map(one));
        } else {
            edits.push(Edit { side, old, new });
        }
    }
    edits
}

struct Bodies {
    base: Vec<Chunk>,
    /// Mine, and theirs.
    own: [Vec<Chunk>; 2],
    /// The kinds that some body has directly below each other.
    tight: HashSet<[Kind; 2]>,
}

impl Bodies {
    fn new(sides: Sides<'_, str>) -> Self {
        let all = sides.map(chunks);
        let neighbours = all.iter().flat_map(|chunks| chunks.windows(2));
        let tight = neighbours.filter(|pair| pair[1].gap == Some(0));
        let tight = tight.map(|pair| [pair[0].kind, pair[1].kind]).collect();
        let [base, mine, theirs] = all;
        Self {
            base,
            own: [mine, theirs],
            tight,
        }
    }

    fn join(&self, chunks: &[Chunk]) -> String {
        let mut text = String::new();
        let mut above = None;
        for chunk in chunks {
            if let Some(above) = above.replace(chunk.kind) {
                let least = usize::from(!self.tight.contains(&[above, chunk.kind]));
                text += &"\n".repeat(chunk.gap.unwrap_or(1).max(least) + 1);
            }
            text += &chunk.text;
        }
        text
    }

    /// In the order of the base. If they would spoil each other, each side's are taken as one, and so conflict.
    fn edits(&self) -> Vec<Edit> {
        let of_side = |side| edits(side, &self.base, &self.own[side]);
        let mut all = Vec::from_iter([0, 1].into_iter().flat_map(of_side));
        all.sort_by_key(|edit| (edit.old.start, edit.old.end));
        if self.go_together(&all) {
            return all;
        }
        let start = all.first().map_or(0, |edit| edit.old.start);
        let end = all.iter().map(|edit| edit.old.end).max().unwrap_or(0);
        let whole = |side: usize| Edit {
            side,
            old: start..end,
            new: start..self.own[side].len() + end - self.base.len(),
        };
        vec![whole(0), whole(1)]
    }

    /// Whether every block is still read as it was, and no text is repeated or dropped beyond what a side wanted.
    fn go_together(&self, edits: &[Edit]) -> bool {
        let mut disputed = HashSet::new();
        let merged = self.apply(edits, |_, sides| {
            disputed.extend(sides.into_iter().flat_map(texts));
            Choice::Mine
        });
        let read = chunks(&self.join(&merged));
        let is_same = |(a, b): (&Chunk, &Chunk)| a.kind == b.kind && a.text == b.text;
        let is_read_alike = read.len() == merged.len() && read.iter().zip(&merged).all(is_same);

        let mut counts = HashMap::<&str, [usize; 4]>::new();
        for (body, chunks) in [&self.base, &self.own[0], &self.own[1], &merged]
            .iter()
            .enumerate()
        {
            for chunk in chunks
                .iter()
                .filter(|it| it.text.contains(char::is_alphanumeric))
            {
                counts.entry(&chunk.text).or_default()[body] += 1;
            }
        }
        counts.retain(|text, _| !disputed.contains(text));
        let is_wanted =
            |&[base, mine, theirs, merged]: &[usize; 4]| match settled([&base, &mine, &theirs]) {
                Some(wanted) => merged == *wanted,
                None => merged + base == mine + theirs,
            };
        is_read_alike && counts.values().all(is_wanted)
    }

    /// `choose` is given each conflict's place in the base, and its two sides.
    fn apply<'a>(
        &'a self,
        edits: &[Edit],
        mut choose: impl FnMut(usize, [&'a [Chunk]; 2]) -> Choice,
    ) -> Vec<Chunk> {
        let Self { base, own, .. } = self;
        let mut all = edits.iter().peekable();
        let mut merged = Vec::new();
        let mut place = 0;
        // Where each side is at that place of the base.
        let mut places = [0, 0];
        loop {
            let unedited = all.peek().map_or(base.len(), |edit| edit.old.start) - place;
            for ahead in 0..unedited {
                let sides = [
                    &base[place + ahead],
                    &own[0][places[0] + ahead],
                    &own[1][places[1] + ahead],
                ];
                merged.push(settled(sides).unwrap_or(sides[1]).clone());
            }
            place += unedited;
            places = places.map(|own| own + unedited);
            let Some(first) = all.next() else {
                return merged;
            };

            // The edits that overlap, or add something at the same place.
            let mut end = first.old.end;
            let mut group = vec![first];
            while let Some(next) =
                all.next_if(|next| next.old.start < end || next.old == (place..end))
            {
                end = end.max(next.old.end);
                group.push(next);
            }
            let [mine, theirs] = [0, 1].map(|side| {
                let edits = group.iter().filter(|edit| edit.side == side);
                let length = edits.fold(end - place, |length, edit| {
                    length + edit.new.len() - edit.old.len()
                });
                places[side] += length;
                &own[side][places[side] - length..places[side]]
            });
            let [was, ours, others] = [&base[place..end], mine, theirs].map(texts);
            let choice = match settled([&was, &ours, &others]) {
                Some(kept) if *kept == ours => Choice::Mine,
                Some(_) => Choice::Theirs,
                None => choose(place, [mine, theirs]),
            };
            if choice != Choice::Mine {
                merged.extend_from_slice(theirs);
            }
            if choice != Choice::Theirs {
                merged.extend_from_slice(mine);
            }
            place = end;
        }
    }
}

/// `choose` is given each conflict's place in the base, and its two texts.
pub fn merge(
    sides: Sides<'_, str>,
    mut choose: impl FnMut(usize, [String; 2]) -> Choice,
) -> String {
    if let Some(whole) = settled(sides) {
        return whole.into();
    }
    let bodies = Bodies::new(sides);
    let merged = bodies.apply(&bodies.edits(), |place, sides| {
        choose(place, sides.map(|chunks| bodies.join(chunks)))
    });
    let holds = |test: fn(&str) -> bool| settled(sides.map(test).each_ref()) == Some(&true);
    let mut text = bodies.join(&merged);
    if holds(|side| side.ends_with('\n')) {
        text.push('\n');
    }
    if holds(|side| side.contains("\r\n")) {
        text = text.replace('\n', "\r\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_never_sets_unrelated_blocks_against_each_other() {
        let sides = [
            "Intro.\n\nWater at 80.",
            "Water at 85.\n\nWarm the pot.",
            "Intro.\n\nWater at 90.",
        ];
        let mut shown = Vec::new();
        merge(sides, |_, texts| {
            shown.push(texts);
            Choice::Mine
        });
        assert_eq!(shown, [[sides[1], sides[2]]]);
    }

    #[test]
    fn blocks_merge_unless_both_sides_changed_them() {
        // A space stands for a blank line, and a slash for the end of a line.
        for (base, mine, theirs, choice, expected, conflicts) in [
            ("a b c", "A b c", "a B c", Choice::Mine, "A B c", 0),
            ("a b", "a B", "a b c", Choice::Mine, "a B c", 0),
            ("a b", "n a b", "A b", Choice::Mine, "n A b", 0),
            ("a b c", "a c", "a b C/", Choice::Mine, "a C/", 0),
            (
                "-\ta/-\tb",
                "-\tA/-\tb",
                "-\ta/-\tB",
                Choice::Mine,
                "-\tA/-\tB",
                0,
            ),
            ("a\r/\r/b", "A b", "a\r/\r/B", Choice::Mine, "A B", 0),
            ("a b c", "X b c", "X b C", Choice::Mine, "X b C", 0),
            ("a/b c", "A/b c", "a/B C", Choice::Mine, "A/b C", 1),
            ("a b c", "A B c", "X Y c", Choice::Theirs, "X Y c", 2),
            ("a b c", "a c", "a B c", Choice::Theirs, "a B c", 1),
            ("a", "a m", "a t", Choice::Both, "a t m", 1),
            ("", "m", "t", Choice::Both, "t m", 1),
            ("a b c d", "a X d", "a b n c d", Choice::Mine, "a X d", 1),
            (
                "a\r/\r/b",
                "A\r/\r/b",
                "a\r/\r/B",
                Choice::Mine,
                "A\r/\r/B",
                0,
            ),
            (
                "a \u{3000} b",
                "A \u{3000} b",
                "a \u{3000} B",
                Choice::Mine,
                "A \u{3000} B",
                0,
            ),
            // A block that stood directly below a heading joins no other.
            ("#\th/t", "#\th/n t", "#\th/T", Choice::Mine, "#\th/n T", 0),
            ("i #\th/t", "i t", "i #\th/T", Choice::Mine, "i T", 0),
            ("#\th/t", "#\th/m", "#\th/o", Choice::Both, "#\th/o m", 1),
            (
                "|h|/|-|/|a|",
                "|h|/|-|/|n|/|a|",
                "|h|/|-|/|A|",
                Choice::Mine,
                "|h|/|-|/|n|/|A|",
                0,
            ),
            (
                "i |h|/|-|/|a|",
                "i",
                "i |h|/|-|/|a|/|b|",
                Choice::Mine,
                "i",
                1,
            ),
            // Nothing is repeated, dropped or brought back behind both backs.
            ("a z", "A n z", "a n z", Choice::Mine, "A n z", 1),
            ("a x x b", "A x b", "a x b", Choice::Mine, "A x b", 1),
            (
                "a b c d e",
                "c a b d e",
                "a b d e c",
                Choice::Mine,
                "c a b d e",
                1,
            ),
            ("a b c d", "c a b d", "a b d", Choice::Theirs, "a b d", 1),
            (
                "i at\t80 e",
                "at\t85 n e",
                "i at\t90 e",
                Choice::Mine,
                "at\t85 n e",
                1,
            ),
        ] {
            let [base, mine, theirs, expected] =
                [base, mine, theirs, expected].map(|it| it.replace(' ', "\n\n").replace('/', "\n"));
            let mut count = 0;
            let merged = merge([&base, &mine, &theirs], |_, _| {
                count += 1;
                choice
            });
            assert_eq!(
                (merged, count),
                (expected, conflicts),
                "{mine:?} {theirs:?}"
            );
        }
    }
}
