//! Which blocks of a translation stand for which blocks of its source.
//!
//! An alignment is a path of steps through both texts, each of which takes a few blocks of either. Summing over all
//! paths, forwards and backwards, gives each step its probability, and a counterpart is named only if it is likely.

mod band;
mod clues;
mod odds;

use std::ops::Range;

use self::{band::Band, odds::Odds};
use crate::blocks::Block;

/// How many blocks each kind of step takes of the source and of the translation, and how often translators take it.
const STEPS: [([usize; 2], f64); 5] = [
    ([1, 1], 0.82),
    ([1, 0], 0.08),
    ([0, 1], 0.08),
    ([2, 1], 0.01),
    ([1, 2], 0.01),
];
const LIKELY: f64 = 0.75;
/// Of both texts together. Longer ones are not aligned.
const MAX_BLOCKS: usize = 60_000;

/// For each block of the source, its counterpart among those of the translation.
pub struct Alignment {
    /// Empty if the texts are no pair.
    counterparts: Vec<Option<Range<usize>>>,
    /// Of the translation.
    blocks: usize,
}

type StepOdds = [f64; STEPS.len()];

fn sum(odds: impl Iterator<Item = f64> + Clone) -> f64 {
    /// What is this much less likely adds nothing.
    const NEGLIGIBLE: f64 = -16.0;
    let most = odds.clone().fold(f64::NEG_INFINITY, f64::max);
    let shares = odds
        .map(|one| one - most)
        .filter(|share| *share > NEGLIGIBLE);
    most + shares.map(f64::exp).sum::<f64>().ln()
}

fn past(point: [usize; 2], step: [usize; 2]) -> [usize; 2] {
    [point[0] + step[0], point[1] + step[1]]
}

/// For each cell, the odds of all paths from it to the far corner.
fn backwards(band: &Band, steps_from: impl Fn(usize) -> StepOdds) -> Vec<f64> {
    let mut odds = vec![0.0; band.cells];
    for (cell, point) in (0..band.cells).rev().zip(band.points().rev()).skip(1) {
        let mut onwards = steps_from(cell);
        for ((step, _), own) in STEPS.iter().zip(&mut onwards) {
            *own += band
                .cell(past(point, *step))
                .map_or(f64::NEG_INFINITY, |next| odds[next]);
        }
        odds[cell] = sum(onwards.into_iter());
    }
    odds
}

impl Alignment {
    pub fn new(source: &[Block], translation: &[Block]) -> Self {
        let sizes = [source.len(), translation.len()];
        let no_pair = Self {
            counterparts: Vec::new(),
            blocks: translation.len(),
        };
        if sizes.contains(&0) || sizes[0] + sizes[1] > MAX_BLOCKS {
            return no_pair;
        }
        let odds = Odds::new([source, translation]);
        let band = Band::new(sizes, &odds.anchors);
        let priors = STEPS.map(|(_, share)| share.ln());
        let steps_from = |point: [usize; 2]| {
            let mut all = priors;
            for ((step, _), own) in STEPS
                .iter()
                .zip(&mut all)
                .filter(|((step, _), _)| !step.contains(&0))
            {
                *own += odds.of([0, 1].map(|side| point[side]..point[side] + step[side]));
            }
            all
        };
        let steps = Vec::from_iter(band.points().map(steps_from));
        let onwards = backwards(&band, |cell| steps[cell]);

        // Texts that say nothing for being a pair are none, unless they are too short to say anything.
        let by_chance = backwards(&band, |_| priors)[0];
        if onwards[0] < by_chance && !is_short_and_alike(source, translation) {
            return no_pair;
        }
        let mut best = vec![None; sizes[0]];
        let mut reached = vec![0.0; band.cells];
        reached[0] = 1.0;
        for (cell, point) in band.points().enumerate() {
            let here: f64 = reached[cell];
            for ((step, _), own) in STEPS
                .iter()
                .zip(steps[cell])
                .filter(|_| here > f64::EPSILON)
            {
                let end = past(point, *step);
                let Some(next) = band.cell(end) else { continue };
                let probability = here * (own + onwards[next] - onwards[cell]).exp();
                reached[next] += probability;
                for candidates in best[point[0]..end[0]].iter_mut().filter(|_| step[1] > 0) {
                    Candidates::add(
                        candidates.get_or_insert_default(),
                        point[1]..end[1],
                        probability,
                    );
                }
            }
        }
        Self {
            counterparts: best.into_iter().map(|found| found?.likely()).collect(),
            ..no_pair
        }
    }

    /// Whether one text translates the other at all, by and large block for block.
    pub fn is_a_pair(&self) -> bool {
        !self.counterparts.is_empty()
    }

    pub fn counterpart(&self, block: usize) -> Option<Range<usize>> {
        self.counterparts.get(block)?.clone()
    }

    /// The blocks of the translation between the nearest counterparts before this block and after it.
    pub fn gap(&self, block: usize) -> Range<usize> {
        self.between(block, block + 1)
    }

    /// The same, for the place before this block.
    pub fn gap_before(&self, block: usize) -> Range<usize> {
        self.between(block, block)
    }

    fn between(&self, before: usize, from: usize) -> Range<usize> {
        let earlier = self.counterparts.iter().take(before).rev().flatten().next();
        let later = self.counterparts.iter().skip(from).flatten().next();
        let start = earlier.map_or(0, |range| range.end);
        start..later.map_or(self.blocks, |range| range.start).max(start)
    }
}

fn is_short_and_alike(source: &[Block], translation: &[Block]) -> bool {
    const SHORT: usize = 4;
    let kind = |block: &Block| block.kind;
    source.len() <= SHORT && source.iter().map(kind).eq(translation.iter().map(kind))
}

/// What one block's counterpart may be, with the probabilities.
#[derive(Clone, Default)]
struct Candidates(Vec<(Range<usize>, f64)>);

impl Candidates {
    fn add(&mut self, range: Range<usize>, probability: f64) {
        const UNLIKELY: f64 = 0.01;
        if probability > UNLIKELY {
            self.0.push((range, probability));
        }
    }

    /// The blocks that are each likely to be in it.
    fn likely(&self) -> Option<Range<usize>> {
        let is_likely = |block: &usize| {
            let having = self.0.iter().filter(|(range, _)| range.contains(block));
            having.map(|(_, probability)| probability).sum::<f64>() > LIKELY
        };
        let blocks = self
            .0
            .iter()
            .flat_map(|(range, _)| range.clone())
            .filter(is_likely);
        Some(blocks.clone().min()?..blocks.max()? + 1)
    }
}
