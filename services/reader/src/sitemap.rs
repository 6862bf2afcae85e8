//! Splits the sitemap without counting the site.
//!
//! Public IDs are uniformly random, so equal ranges of them hold nearly equal numbers of articles,
//! and the size of the site can be told from how far the first few thousand reach.

use diptych_article::{Failure, PublicId};
use diptych_store::Located;

use crate::Reader;

/// The most articles that a part is planned to hold.
const PART: usize = 2000;

impl Reader {
    /// The number of parts, and the entries of `part` of `of`, or of the whole if that is one part.
    pub(crate) async fn sitemap(&self, part: u32, of: u32) -> Result<(u32, Vec<Located>), Failure> {
        let first = self.range(1, 1, PART + 1).await?;
        let parts = first
            .get(PART)
            .map_or(1, |last| parts_needed(last.public_id.number()));
        if (part, of) == (0, 0) {
            return Ok((parts, if parts == 1 { first } else { Vec::new() }));
        }
        // A crawler may hold an index from before the site grew or shrank past a boundary.
        if ![parts / 2, parts, parts.saturating_mul(2)].contains(&of) || !(1..=of).contains(&part) {
            return Err(Failure::NotFound("sitemap part"));
        }
        Ok((parts, self.range(part, of, 3 * PART).await?))
    }

    async fn range(&self, part: u32, of: u32, limit: usize) -> Result<Vec<Located>, Failure> {
        let width = PublicId::SPACE / u64::from(of);
        let start = width * u64::from(part - 1);
        let ids = PublicId::from_number(start)..=PublicId::from_number(start + width - 1);
        Ok(self.published.by_public_id(ids, limit).await?)
    }
}

/// A power of two, so that parts keep their addresses until the site has doubled.
fn parts_needed(reach_of_one_part: u64) -> u32 {
    const MAX_PARTS: u64 = 1 << 15;
    PublicId::SPACE
        .div_ceil(reach_of_one_part.max(1))
        .next_power_of_two()
        .clamp(2, MAX_PARTS) as u32
}
