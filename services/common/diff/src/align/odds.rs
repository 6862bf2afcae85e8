//! How much likelier two stretches of text are if one translates the other than if they met by chance. Odds are
//! natural logarithms, so they add up.

use std::{collections::HashMap, ops::Range};

use super::clues::Clues;
use crate::blocks::{Block, Kind};

/// How often a translation keeps a token that it would copy, if the other text has it anywhere, and if it has not.
const KEPT: f64 = 0.9;
const KEPT_IF_UNSEEN: f64 = 0.6;
/// The tokens of a block are far from independent, so each counts for this much.
const TOKEN_WEIGHT: f64 = 0.4;
const TOKEN_ODDS: Range<f64> = -5.0..9.0;
/// The spread of the logarithm of the ratio of two lengths: in a translation, and by chance.
const SPREAD: f64 = 0.16;
const SPREAD_BY_CHANCE: f64 = 1.0;
/// The share of translations that are free enough to have any length.
const FREE: f64 = 0.02;
const OTHER_KIND: f64 = -4.0;

/// One block, or two that follow each other.
struct Stretch {
    kind: Kind,
    log_length: f64,
    /// Short texts vary more.
    variance: f64,
    /// Those that both texts have, by number and in order.
    tokens: Vec<usize>,
    /// The odds if the other stretch has none of its tokens.
    unshared: f64,
}

#[derive(Default)]
struct Side {
    blocks: Vec<Stretch>,
    /// Each block with the next, if both are prose.
    pairs: Vec<Option<Stretch>>,
}

pub struct Odds {
    sides: [Side; 2],
    /// What a token adds by being in both stretches.
    shared: Vec<f64>,
    /// Two blocks of a rare kind are likelier to belong together.
    rarity: HashMap<Kind, f64>,
    log_ratio: f64,
    /// The blocks that share a token which no other has.
    pub anchors: Vec<[usize; 2]>,
}

#[derive(Default)]
struct Token {
    /// How many blocks of each text have it, and the last that does.
    counts: [f64; 2],
    places: [usize; 2],
}

impl Token {
    /// The odds that it gives in a stretch of this side: if the other has it too, and if not.
    fn odds(&self, side: usize, blocks: [usize; 2]) -> (f64, f64) {
        let other = self.counts[1 - side];
        let by_chance = other / (blocks[1 - side] as f64 + 4.0);
        let kept = (KEPT * (other / self.counts[side]).min(1.0)).max(by_chance);
        (
            (kept / by_chance).ln(),
            ((1.0 - kept) / (1.0 - by_chance)).ln(),
        )
    }

    fn is_in_both(&self) -> bool {
        self.counts.iter().all(|count| *count > 0.0)
    }
}

impl Odds {
    pub fn new(texts: [&[Block]; 2]) -> Self {
        let clues = texts.map(|blocks| Vec::from_iter(blocks.iter().map(Clues::of)));
        let sizes = texts.map(<[Block]>::len);
        let mut numbers = HashMap::<&str, usize>::new();
        let mut tokens = Vec::<Token>::new();
        for (side, clues) in clues.iter().enumerate() {
            for (place, text) in clues
                .iter()
                .enumerate()
                .flat_map(|(place, one)| one.tokens.keys().map(move |text| (place, text)))
            {
                let number = *numbers.entry(text).or_insert(tokens.len());
                tokens.resize_with(numbers.len(), Token::default);
                tokens[number].counts[side] += 1.0;
                tokens[number].places[side] = place;
            }
        }

        let stretch = |side: usize, places: Range<usize>| {
            let own = &clues[side][places.clone()];
            let length: f64 = own.iter().map(|one| one.length).sum();
            let all = own.iter().flat_map(|one| &one.tokens);
            let all = all.map(|(text, is_copied)| (numbers[text.as_str()], *is_copied));
            let (mut common, unseen): (Vec<_>, Vec<_>) =
                all.partition(|(number, _)| tokens[*number].is_in_both());
            common.sort_unstable();
            common.dedup_by_key(|(number, _)| *number);
            let missed: f64 = common
                .iter()
                .map(|(number, _)| tokens[*number].odds(side, sizes).1)
                .sum();
            let unseen = unseen.iter().filter(|(_, is_copied)| *is_copied).count();
            Stretch {
                kind: texts[side][places.start].kind,
                log_length: length.ln(),
                variance: SPREAD * SPREAD / 2.0 + 1.0 / length,
                tokens: common.into_iter().map(|(number, _)| number).collect(),
                unshared: missed + unseen as f64 * (1.0 - KEPT_IF_UNSEEN).ln(),
            }
        };
        let sides = [0, 1].map(|side| {
            let pair = |(place, two): (usize, &[Block])| {
                two.iter()
                    .all(Block::is_prose)
                    .then(|| stretch(side, place..place + 2))
            };
            Side {
                blocks: (0..sizes[side])
                    .map(|place| stretch(side, place..place + 1))
                    .collect(),
                pairs: texts[side].windows(2).enumerate().map(pair).collect(),
            }
        });
        let gain = |token: &Token| {
            let each = [0, 1].map(|side| token.odds(side, sizes));
            each.iter().map(|(shared, missed)| shared - missed).sum()
        };
        let unique = tokens.iter().filter(|token| token.counts == [1.0; 2]);
        Self {
            shared: tokens.iter().map(gain).collect(),
            rarity: rarity(texts),
            log_ratio: log_ratio(&sides),
            anchors: unique.map(|token| token.places).collect(),
            sides,
        }
    }

    /// Each range has one block or two.
    pub fn of(&self, ranges: [Range<usize>; 2]) -> f64 {
        let stretch = |side: usize| match &ranges[side] {
            one if one.len() == 1 => self.sides[side].blocks.get(one.start),
            two => self.sides[side].pairs.get(two.start)?.as_ref(),
        };
        let Some((source, target)) = stretch(0).zip(stretch(1)) else {
            return f64::NEG_INFINITY;
        };
        let of_kind = match (source.kind, target.kind) {
            (own, other) if own == other => self.rarity[&own],
            (Kind::Heading(_), Kind::Heading(_)) => 0.0,
            (Kind::Paragraph | Kind::Item, Kind::Paragraph | Kind::Item) => OTHER_KIND / 2.0,
            _ => OTHER_KIND,
        };
        of_kind + self.of_lengths(source, target) + self.of_tokens(source, target)
    }

    fn of_lengths(&self, source: &Stretch, target: &Stretch) -> f64 {
        let expected = if source.kind == Kind::Code {
            0.0
        } else {
            self.log_ratio
        };
        let square = (target.log_length - source.log_length - expected).powi(2);
        let density = |variance: f64| (-square / variance / 2.0).exp() / variance.sqrt();
        let by_chance = density(SPREAD_BY_CHANCE.powi(2)).max(FREE);
        ((1.0 - FREE) * density(source.variance + target.variance) / by_chance + FREE).ln()
    }

    fn of_tokens(&self, source: &Stretch, target: &Stretch) -> f64 {
        let is_shared = |number: &&usize| source.tokens.binary_search(number).is_ok();
        let shared: f64 = target
            .tokens
            .iter()
            .filter(is_shared)
            .map(|number| self.shared[*number])
            .sum();
        (TOKEN_WEIGHT * (source.unshared + target.unshared + shared))
            .clamp(TOKEN_ODDS.start, TOKEN_ODDS.end)
    }
}

fn rarity(texts: [&[Block]; 2]) -> HashMap<Kind, f64> {
    let mut counts = HashMap::<Kind, f64>::new();
    for block in texts.iter().copied().flatten() {
        *counts.entry(block.kind).or_default() += 1.0;
    }
    let total: f64 = counts.values().sum();
    counts
        .into_iter()
        .map(|(kind, count)| (kind, (total / count).ln()))
        .collect()
}

/// How much longer this translator's paragraphs are. Few paragraphs say little of that.
fn log_ratio(sides: &[Side; 2]) -> f64 {
    const PARAGRAPHS_FOR_HALF: f64 = 40.0;
    let [(source, _), (target, count)] = sides.each_ref().map(|side| {
        let prose = side
            .blocks
            .iter()
            .filter(|block| block.kind == Kind::Paragraph);
        let count = prose.clone().count() as f64;
        (
            prose.map(|block| block.log_length).sum::<f64>() / count.max(1.0),
            count,
        )
    });
    (target - source) * count / (count + PARAGRAPHS_FOR_HALF)
}
