//! The kinds of fault, and the order in which they are dealt.

use rand::{
    rngs::StdRng,
    seq::{IndexedRandom, SliceRandom},
};

use super::Stores;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Kill,
    Freeze,
    Cut,
    Slow,
    /// With SIGTERM.
    Restart,
    StepDown,
    Flush,
    /// A secondary falls behind, and the gateways use the reader that is connected straight to it.
    Lag,
    /// The primary is cut off together with the reader that the gateways use, and is replaced.
    Partition,
    /// A chunk of the articles goes to the other shard.
    MoveChunk,
    /// The primary is killed, and stays away until its replica has taken over.
    FailOver,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Service(usize),
    Mongo,
    Redis,
    /// Both publishers' way to Redis. That of the gateways works.
    PublishersLink,
}

pub type Card = (Harm, Target);

pub const READER: usize = 1;
const PUBLISH: usize = 3;

const LAG: Card = (Harm::Lag, Target::Mongo);
const PARTITION: Card = (Harm::Partition, Target::Mongo);
const MOVE_CHUNK: Card = (Harm::MoveChunk, Target::Mongo);
const FAIL_OVER: Card = (Harm::FailOver, Target::Redis);
const FLUSH: Card = (Harm::Flush, Target::Redis);

/// What every run begins with, however short it is.
pub fn opening(stores: Stores) -> Vec<Vec<Card>> {
    let late_bumps = vec![(Harm::Cut, Target::PublishersLink)];
    match stores {
        Stores::Replicated => vec![late_bumps, vec![LAG], vec![PARTITION], vec![LAG, FLUSH]],
        Stores::Sharded => vec![
            late_bumps,
            vec![FAIL_OVER],
            vec![MOVE_CHUNK],
            vec![MOVE_CHUNK, FLUSH],
        ],
    }
}

/// Every kind of fault once, ten pairs of faults at once, and a publisher killed while its bump is slow, shuffled.
pub fn deck(stores: Stores, random: &mut StdRng) -> Vec<Vec<Card>> {
    let targets = (0..5)
        .map(Target::Service)
        .chain([Target::Mongo, Target::Redis]);
    let common = targets.flat_map(|target| {
        [Harm::Kill, Harm::Freeze, Harm::Cut, Harm::Restart].map(|harm| (harm, target))
    });
    let of_these_stores = match stores {
        Stores::Replicated => [(Harm::StepDown, Target::Mongo), LAG, PARTITION],
        Stores::Sharded => [MOVE_CHUNK, MOVE_CHUNK, FAIL_OVER],
    };
    let cards: Vec<Card> = common
        .chain(of_these_stores)
        .chain([FLUSH])
        .chain([Harm::Slow, Harm::Cut].map(|harm| (harm, Target::PublishersLink)))
        .collect();
    // These two work the readers' links themselves.
    let needs_readers = |(harm, target): &Card| {
        matches!(harm, Harm::Lag | Harm::Partition) || *target == Target::Service(READER)
    };
    let pairs = std::iter::repeat_with(|| [(); 2].map(|()| *cards.choose(random).unwrap()))
        .filter(|pair| pair[0].1 != pair[1].1 && !pair.iter().all(needs_readers));
    let mut deck: Vec<_> = pairs.take(10).map(Vec::from).collect();
    for pair in &mut deck {
        // A lag begins by waiting until every part works, so it must come before the other harm.
        pair.sort_by_key(|card| *card != LAG);
    }
    deck.extend(cards.iter().map(|card| vec![*card]));
    deck.push(vec![
        (Harm::Slow, Target::PublishersLink),
        (Harm::Kill, Target::Service(PUBLISH)),
    ]);
    deck.shuffle(random);
    deck
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_lag_is_dealt_in_pairs_but_never_second() {
        let decks = (0..50).map(|seed| deck(Stores::Replicated, &mut StdRng::seed_from_u64(seed)));
        let pairs: Vec<_> = decks.flatten().filter(|cards| cards.len() == 2).collect();
        assert!(pairs.iter().any(|pair| pair[0] == LAG));
        assert!(pairs.iter().all(|pair| pair[1] != LAG));
    }
}
