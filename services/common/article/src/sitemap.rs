//! A part of a large sitemap is a range of public IDs. A transition does not know how many parts there are, so it
//! outdates its ID's first digit, its first two and its first three. A part depends on whichever fit its range.

use std::ops::RangeInclusive;

use crate::{CacheTag, PublicId};

/// Past 4,096 parts, neighbours share a cache tag.
const MAX_DIGITS: usize = 3;

/// One of `of` equal ranges, counted from 1.
#[derive(Clone, Copy)]
pub struct Part {
    number: u32,
    of: u32,
}

impl Part {
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    /// `of` must be a power of two.
    pub fn new(number: u32, of: u32) -> Option<Self> {
        (of.is_power_of_two() && (1..=of).contains(&number)).then_some(Self { number, of })
    }

    fn numbers(self) -> RangeInclusive<u64> {
        let width = PublicId::SPACE / u64::from(self.of);
        let start = width * u64::from(self.number - 1);
        start..=start + width - 1
    }

    pub fn ids(self) -> RangeInclusive<PublicId> {
        let (first, last) = self.numbers().into_inner();
        PublicId::from_number(first)..=PublicId::from_number(last)
    }

    /// Eight at most, unless it is the whole.
    pub fn cache_tags(self) -> Vec<CacheTag> {
        let digits = (self.of.ilog2().div_ceil(4) as usize).clamp(1, MAX_DIGITS);
        let width = PublicId::SPACE >> (4 * digits);
        let (first, last) = self.numbers().into_inner();
        (first / width..=last / width)
            .map(|prefix| CacheTag::sitemap(&PublicId::from_number(prefix * width), digits))
            .collect()
    }
}

/// What a transition of this article outdates of the sitemap's parts.
pub fn outdated_by(id: &PublicId) -> impl Iterator<Item = CacheTag> {
    (1..=MAX_DIGITS).map(|digits| CacheTag::sitemap(id, digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transition_outdates_the_part_that_has_its_article_and_no_other() {
        for number in [0, 0x0fff_ffff_ffff, 0x5f1c_09ab_77e2, PublicId::SPACE - 1] {
            let id = PublicId::from_number(number);
            let outdated = Vec::from_iter(outdated_by(&id));
            for of in (1..=13).map(|power| 1 << power) {
                let parts = (1..=of).map(|number| Part::new(number, of).unwrap());
                let is_outdated =
                    |part: &Part| part.cache_tags().iter().any(|tag| outdated.contains(tag));
                let hit = Vec::from_iter(parts.filter(is_outdated));
                assert_eq!(hit.len(), if of > 4096 { 2 } else { 1 }, "{id} in {of}");
                assert!(hit.iter().any(|part| part.ids().contains(&id)));
                assert!(hit[0].cache_tags().len() <= 8);
            }
        }
    }
}
