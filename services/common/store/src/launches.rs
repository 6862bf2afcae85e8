//! Launches: their records, and the one transaction that commits every member.

use std::time::Duration;

use async_trait::async_trait;
use diptych_article::{
    LaunchId, Slug,
    launch::{LastLaunch, Launch, Status},
    transition::Commit,
};
use jiff::Timestamp;

use crate::{Result, Written};

#[async_trait]
pub trait Launches: Send + Sync {
    /// False for a standalone MongoDB.
    async fn has_transactions(&self) -> Result<bool>;

    async fn launch(&self, id: &LaunchId) -> Result<Option<Launch>>;

    /// Newest first.
    async fn launches(&self, filter: LaunchFilter) -> Result<Vec<Launch>>;

    /// Those that have this status, each with the time at which it is due. It reads no members.
    async fn launch_ids(
        &self,
        status: Status,
        limit: usize,
    ) -> Result<Vec<(LaunchId, Option<Timestamp>)>>;

    /// A conflict unless the stored version is the one below.
    async fn put_launch(&self, launch: &Launch) -> Result<Written>;

    /// Removes the records of the preview links that expired before this time.
    async fn drop_previews(&self, expired_before: Timestamp) -> Result<()>;

    /// Writes all of it or none, and answers the fence as it was stored. `None` is a conflict.
    async fn commit_launch(&self, launch: LaunchCommit) -> Result<Option<LastLaunch>>;

    /// Aborts the transactions that have passed their deadline. One whose process has died would otherwise keep its
    /// members locked until the database gives up on it.
    async fn abort_overdue(&self) -> Result<()>;
}

#[derive(Clone, Debug, Default)]
pub struct LaunchFilter {
    /// With none, every status but that of a preview.
    pub status: Option<Status>,
    pub member: Option<Slug>,
    /// A sort key.
    pub below: Option<String>,
    pub limit: usize,
}

pub struct LaunchCommit {
    pub commits: Vec<Commit>,
    /// Members without a commit, each with the state revision that it must still have.
    pub unchanged: Vec<(Slug, u32)>,
    /// Each is written as by [`Launches::put_launch`].
    pub records: Vec<Launch>,
    pub fence: LastLaunch,
}

impl LaunchCommit {
    /// That of any operation, and more for each member and each MiB.
    pub(crate) fn deadline(&self) -> Duration {
        let snapshots = self.commits.iter().flat_map(|one| &one.live_snapshot);
        let bytes: usize = snapshots.map(|live| live.snapshot.size()).sum();
        let more = 30 * self.commits.len() + 150 * (bytes >> 20);
        crate::operation::DEADLINE + Duration::from_millis(more as u64)
    }
}
