//! The content version, and the pages shared under it. Nothing here needs to survive.
//!
//! A version is an epoch and a counter. A bump raises the counter and records it against the tags
//! that changed. Whenever the counter could have gone backwards there is a new epoch, which outdates
//! every page.

mod local;
mod redis;

use std::time::Duration;

use async_trait::async_trait;
use diptych_article::{CacheTag, Slug, launch::LastLaunch, transition::Event};
pub use local::LocalCache;

pub use self::redis::{RedisCache, examine as examine_redis};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CacheError(String);

pub type Result<T> = std::result::Result<T, CacheError>;

pub const PAGE_PREFIX: &str = "diptych:page:";

pub const ANNOUNCEMENT: Duration = Duration::from_secs(6);

/// How many bumps a gateway may miss and still learn which tags they changed.
const REMEMBERED_BUMPS: u64 = 1024;

/// An epoch ends once it has more records than this: one for each article that was read, and two more for each that
/// was published. A gateway holds far fewer pages, so filling it again is a small part of the misses that led there.
pub const MAX_RECORDS: usize = 250_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub epoch: u64,
    pub counter: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    pub version: Version,
    /// Each changed tag with the counter of its bump, oldest first. `None` if that is not known.
    pub tags: Option<Vec<(CacheTag, u64)>>,
}

/// Where one tag stood at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TagVersion {
    pub version: Version,
    /// The counter of the tag's last bump, or 0.
    pub changed_at: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fence {
    /// The revision is the newest known, so its page is good under this mark.
    Passed(TagVersion),
    /// This later revision is known.
    Behind { known: u32 },
    /// The epoch changed while the page was being read. A bump may have been lost with the old one, so
    /// the page is good only for the requests that were waiting for it.
    OtherEpoch,
}

/// What a gateway has read of an article.
#[derive(Clone, Debug, PartialEq)]
pub struct ArticleRead {
    pub slug: Slug,
    pub state_revision: u32,
    /// Empty if the store has none.
    pub store_id: String,
}

#[async_trait]
pub trait Cache: Send + Sync {
    /// Outdates the event's tags. Repeating it is harmless.
    async fn bump(&self, event: &Event) -> Result<()>;

    /// Outdates all of a launch's tags at once, and everything if the launch before it has not been bumped.
    /// Repeating it does nothing.
    async fn bump_launch(&self, launch: &LastLaunch) -> Result<()>;

    /// Outdates everything.
    async fn renew(&self) -> Result<()>;

    /// The version, if it lives in this process and so can be read without waiting.
    fn peek(&self) -> Option<Version> {
        None
    }

    /// What has happened since `seen`.
    async fn changes(&self, seen: Version) -> Result<Changes>;

    async fn mark(&self, tag: &CacheTag) -> Result<TagVersion>;

    /// Reports the state revision that a gateway is about to serve, having read it during `epoch`.
    /// If it is news, the article's pages are outdated at once: the other language must not be
    /// served from the cache while the publisher's bump is still on its way.
    ///
    /// A read from another store than the last starts a new epoch, since a restored one has lower revisions.
    async fn fence(&self, read: &ArticleRead, epoch: u64) -> Result<Fence>;

    /// Says that a gateway is making pages with these templates. It holds for [`ANNOUNCEMENT`].
    async fn announce(&self, bundle: &str) -> Result<()>;

    /// The templates that are in use, sorted.
    async fn bundles(&self) -> Result<Vec<String>>;

    async fn get_page(&self, _key: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Removes every page, outdated or not.
    async fn drop_pages(&self) -> Result<()> {
        Ok(())
    }

    /// `key` begins with [`PAGE_PREFIX`].
    async fn put_page(&self, _key: &str, _page: &[u8], _lifetime: Duration) -> Result<()> {
        Ok(())
    }
}
