//! Splits the sitemap without counting the site.
//!
//! Public IDs are uniformly random, so equal ranges of them hold nearly equal numbers of articles,
//! and the size of the site can be told from how far the first few thousand reach.

use std::time::{Duration, Instant};

use diptych_article::{CacheTag, Failure, PublicId, sitemap::Part};
use diptych_store::Located;
use tokio::sync::Mutex;

use crate::Reader;

/// The most articles that a part is planned to hold.
const PART: usize = 2000;

/// How long the number of parts is trusted. Half and twice that number are answered too, so it need not be exact.
const COUNT_LIFETIME: Duration = Duration::from_secs(1);

/// The number of parts, and when that was counted. With it, refusing a part that does not exist reads nothing.
#[derive(Default)]
pub struct PartCount(Mutex<Option<(u32, Instant)>>);

#[derive(Default)]
pub(crate) struct Sitemap {
    pub parts: u32,
    pub entries: Vec<Located>,
    /// Empty if any transition may outdate it.
    pub cache_tags: Vec<CacheTag>,
}

impl Reader {
    /// The entries of `part` of `of`. Asked for 0 of 0, those of the whole if that is one part, and else none.
    pub(crate) async fn sitemap(&self, part: u32, of: u32) -> Result<Sitemap, Failure> {
        if (part, of) == (0, 0) {
            let whole = self.whole_sitemap().await?;
            *self.sitemap.0.lock().await = Some((whole.parts, Instant::now()));
            return Ok(whole);
        }
        let no_such_part = Failure::NotFound("sitemap part");
        let range = Part::new(part.max(1), of).ok_or(no_such_part.clone())?;
        let parts = self.recent_part_count().await?;
        // A crawler may hold an index from before the site grew or shrank past a boundary.
        if ![parts / 2, parts, parts.saturating_mul(2)].contains(&of) {
            return Err(no_such_part);
        }
        let mut sitemap = Sitemap {
            parts,
            ..Sitemap::default()
        };
        if part > 0 {
            sitemap.entries = self.range(range, 3 * PART).await?;
            // Until then a publisher of format 1 may be running, and it bumps no part's cache tag.
            if self.schema.format().await? >= 2 {
                sitemap.cache_tags = range.cache_tags();
            }
        }
        Ok(sitemap)
    }

    async fn whole_sitemap(&self) -> Result<Sitemap, Failure> {
        let first = self.range(Part::WHOLE, PART + 1).await?;
        Ok(match first.get(PART) {
            Some(last) => Sitemap {
                parts: parts_needed(last.public_id.number()),
                ..Sitemap::default()
            },
            None => Sitemap {
                parts: 1,
                entries: first,
                ..Sitemap::default()
            },
        })
    }

    /// All who ask while it is being counted share that count.
    async fn recent_part_count(&self) -> Result<u32, Failure> {
        let mut known = self.sitemap.0.lock().await;
        if let Some((parts, counted)) = *known
            && counted.elapsed() < COUNT_LIFETIME
        {
            return Ok(parts);
        }
        let parts = self.whole_sitemap().await?.parts;
        *known = Some((parts, Instant::now()));
        Ok(parts)
    }

    async fn range(&self, part: Part, limit: usize) -> Result<Vec<Located>, Failure> {
        Ok(self.published.by_public_id(part.ids(), limit).await?)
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
