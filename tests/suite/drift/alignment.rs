//! How often the right counterpart is named, on real translations. Every paragraph counts as changed in turn.

use diptych_diff::{
    align::Alignment,
    blocks::{Block, Kind},
};
use diptych_tests::pairs::{SITES, corresponding_pairs};
use rand::{RngExt, SeedableRng, rngs::StdRng};

const ROUNDS: usize = 4;

/// A block, with the places of the original blocks that it has text of.
type Known = (Block, Vec<usize>);

#[derive(Default)]
struct Tally {
    paragraphs: usize,
    with_counterpart: usize,
    right: usize,
    wrong: usize,
}

impl Tally {
    /// Right is exactly the blocks that have the paragraph's text, and wrong is any block that has none of it.
    fn add(&mut self, source: &[Known], translation: &[Known], counts: impl Fn(&[usize]) -> bool) {
        let [own, other] = [source, translation]
            .map(|text| Vec::from_iter(text.iter().map(|(block, _)| block.clone())));
        let alignment = Alignment::new(&own, &other);
        for (place, (block, origins)) in source.iter().enumerate() {
            if block.kind != Kind::Paragraph || !counts(origins) {
                continue;
            }
            let shares_text = |at: &usize| {
                translation[*at]
                    .1
                    .iter()
                    .any(|origin| origins.contains(origin))
            };
            let truth = Vec::from_iter((0..translation.len()).filter(shares_text));
            let named = Vec::from_iter(alignment.counterpart(place).unwrap_or_default());
            self.paragraphs += 1;
            self.with_counterpart += usize::from(!truth.is_empty());
            self.right += usize::from(!truth.is_empty() && named == truth);
            self.wrong += usize::from(!named.iter().all(shares_text));
        }
    }

    /// Right, of those that have a counterpart; and wrong, of all.
    fn percentages(&self, what: &str) -> (f64, f64) {
        let right = 100.0 * self.right as f64 / self.with_counterpart as f64;
        let wrong = 100.0 * self.wrong as f64 / self.paragraphs as f64;
        println!(
            "{what}: {} paragraphs, {right:.1}% right, {wrong:.2}% wrong",
            self.paragraphs
        );
        (right, wrong)
    }
}

fn known(blocks: &[Block]) -> Vec<Known> {
    blocks
        .iter()
        .enumerate()
        .map(|(place, block)| (block.clone(), vec![place]))
        .collect()
}

/// A tenth of the paragraphs that follow another are joined to it.
fn joined(blocks: &[Block], random: &mut StdRng) -> Vec<Known> {
    let mut all: Vec<Known> = Vec::new();
    for (block, origins) in known(blocks) {
        match all.last_mut() {
            Some((last, own))
                if own.len() == 1
                    && [last.kind, block.kind] == [Kind::Paragraph; 2]
                    && random.random_ratio(1, 10) =>
            {
                last.text = format!("{} {}", last.text, block.text);
                own.extend(origins);
            }
            _ => all.push((block, origins)),
        }
    }
    all
}

#[test]
fn counterparts_are_found_in_real_translations() {
    let random = &mut StdRng::seed_from_u64(1);
    let [mut dropped, mut merged, mut split, mut unrelated] = [(); 4].map(|()| Tally::default());
    for site in SITES {
        let Some(pairs) = corresponding_pairs(site) else {
            return;
        };
        let mut own = Tally::default();
        for (number, [en, zh]) in pairs.iter().cycle().take(ROUNDS * pairs.len()).enumerate() {
            let [source, translation] = [en, zh].map(|text| {
                let mut kept = known(text);
                kept.retain(|_| random.random_ratio(9, 10));
                kept
            });
            own.add(&source, &translation, |_| true);

            let translation = joined(zh, random);
            let is_joined = |origins: &[usize]| {
                translation
                    .iter()
                    .any(|(_, all)| all.len() > 1 && all.contains(&origins[0]))
            };
            merged.add(&known(en), &translation, is_joined);
            split.add(&joined(en, random), &known(zh), |origins| origins.len() > 1);

            let [_, other] = &pairs[(number + 1 + number / pairs.len()) % pairs.len()];
            let strangers = Vec::from_iter(other.iter().map(|block| (block.clone(), Vec::new())));
            unrelated.add(&known(en), &strangers, |_| true);
        }
        own.percentages(&format!("{site}, {} pairs", pairs.len()));
        dropped.paragraphs += own.paragraphs;
        dropped.with_counterpart += own.with_counterpart;
        dropped.right += own.right;
        dropped.wrong += own.wrong;
    }
    let (right, wrong) = dropped.percentages("A tenth of each side dropped");
    let others = [merged.percentages("Merged"), split.percentages("Split")];
    let (_, named) = unrelated.percentages("Unrelated");
    assert!(right >= 97.0 && wrong <= 1.0 && named <= 10.0);
    assert!(
        others
            .iter()
            .all(|(right, wrong)| *right >= 60.0 && *wrong <= 5.0)
    );
}
