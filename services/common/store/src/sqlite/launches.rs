//! Launches in SQLite.

use async_trait::async_trait;
use diptych_article::{
    LaunchId,
    launch::{LastLaunch, Launch, Status},
};
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{Json, Sqlite, articles, json, row, rows, word, written};
use crate::{
    LaunchCommit, LaunchFilter, Launches, Result, Written, operation::with_deadline, signed, time,
};

fn put(db: &Connection, launch: &Launch) -> rusqlite::Result<Written> {
    let sql = match launch.version {
        1 => "INSERT OR IGNORE INTO launches VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        _ => {
            "UPDATE launches SET version = ?2, status = ?3, sort_key = ?4, due = ?5, launch = ?6
            WHERE id = ?1 AND version = ?2 - 1"
        }
    };
    let values = params![
        launch.id.as_str(),
        launch.version,
        launch.status.as_str(),
        launch.sort_key(),
        launch.due().map(Timestamp::as_microsecond),
        Json(launch),
    ];
    db.execute(sql, values).map(written)
}

/// `None` while its ID is `known`.
pub(super) fn fence(db: &Connection, known: &str) -> rusqlite::Result<Option<LastLaunch>> {
    let id = "SELECT value FROM meta WHERE key = 'launch id'";
    let id: Option<String> = row(db, id, [], |row| row.get(0))?;
    if id.unwrap_or_default() == known {
        return Ok(None);
    }
    let whole = "SELECT value FROM meta WHERE key = 'launch'";
    let whole = row(db, whole, [], |row| json(row, "value"))?;
    Ok(Some(whole.unwrap_or_default()))
}

/// It may have written some of the launch when it finds a conflict.
fn apply(db: &Connection, launch: LaunchCommit) -> rusqlite::Result<Option<LastLaunch>> {
    for record in &launch.records {
        if !put(db, record)?.is_applied() {
            return Ok(None);
        }
    }
    for commit in &launch.commits {
        if !articles::commit(db, commit)?.is_applied() {
            return Ok(None);
        }
    }
    for (slug, state_revision) in &launch.unchanged {
        let sql = "SELECT 1 FROM articles WHERE slug = ? AND state_revision = ?";
        if row(db, sql, params![slug.as_str(), state_revision], |_| Ok(()))?.is_none() {
            return Ok(None);
        }
    }
    let next = LastLaunch {
        previous: fence(db, "")?.unwrap_or_default().id,
        ..launch.fence
    };
    // The ID stands apart too, because every page that is not cached asks for it.
    let sql = "INSERT OR REPLACE INTO meta VALUES ('launch id', ?), ('launch', ?)";
    db.execute(sql, params![next.id, Json(&next)])?;
    Ok(Some(next))
}

#[async_trait]
impl Launches for Sqlite {
    async fn has_transactions(&self) -> Result<bool> {
        Ok(true)
    }

    async fn launch(&self, id: &LaunchId) -> Result<Option<Launch>> {
        let id = id.to_string();
        let sql = "SELECT launch FROM launches WHERE id = ?";
        self.read("launch", move |db| {
            row(db, sql, [id], |row| json(row, "launch"))
        })
        .await
    }

    async fn launches(&self, filter: LaunchFilter) -> Result<Vec<Launch>> {
        let (comparison, status) = match filter.status {
            Some(status) => ("=", status),
            None => ("!=", Status::Preview),
        };
        let sql = format!(
            "SELECT launch FROM launches WHERE status {comparison} ?1 AND sort_key < coalesce(?2, '~')
                AND (?3 IS NULL OR EXISTS (SELECT 1 FROM json_each(launch, '$.members') WHERE value ->> 'slug' = ?3))
            ORDER BY sort_key DESC LIMIT ?4"
        );
        let member = filter.member.map(|slug| slug.to_string());
        let values = (status.as_str(), filter.below, member, signed(filter.limit));
        self.read("launches", move |db| {
            rows(db, &sql, values, |row| json(row, "launch"))
        })
        .await
    }

    async fn launch_ids(
        &self,
        status: Status,
        limit: usize,
    ) -> Result<Vec<(LaunchId, Option<Timestamp>)>> {
        let sql = "SELECT id, due FROM launches WHERE status = ? LIMIT ?";
        self.read("launch ids", move |db| {
            rows(db, sql, (status.as_str(), signed(limit)), |row| {
                let due: Option<i64> = row.get("due")?;
                Ok((word(row, "id")?, due.map(time)))
            })
        })
        .await
    }

    async fn put_launch(&self, launch: &Launch) -> Result<Written> {
        let launch = launch.clone();
        self.write("put launch", move |db| put(db, &launch)).await
    }

    async fn drop_previews(&self, expired_before: Timestamp) -> Result<()> {
        let sql = "DELETE FROM launches WHERE status = ? AND due < ?";
        let values = (Status::Preview.as_str(), expired_before.as_microsecond());
        self.write("drop previews", move |db| db.execute(sql, values).map(drop))
            .await
    }

    async fn commit_launch(&self, launch: LaunchCommit) -> Result<Option<LastLaunch>> {
        let deadline = launch.deadline();
        let commit = self.write("commit launch", move |db| {
            db.execute_batch("SAVEPOINT launch")?;
            let fence = apply(db, launch)?;
            if fence.is_none() {
                db.execute_batch("ROLLBACK TO launch")?;
            }
            Ok(fence)
        });
        with_deadline(deadline, commit).await
    }

    /// A transaction ends with its process.
    async fn abort_overdue(&self) -> Result<()> {
        Ok(())
    }
}
