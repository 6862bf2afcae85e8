//! Removes every page from every primary.

use redis::RedisResult;

use super::{
    Address,
    connection::{Connection, connect},
    link::in_time,
};
use crate::{PAGE_PREFIX, Result};

const KEYS_A_STEP: usize = 1000;

pub async fn drop_pages(address: &Address) -> Result<()> {
    for primary in in_time(address.primaries()).await? {
        let mut connection = in_time(connect(primary)).await?;
        let mut cursor = in_time(step(&mut connection, 0)).await?;
        while cursor != 0 {
            cursor = in_time(step(&mut connection, cursor)).await?;
        }
    }
    Ok(())
}

/// The next cursor, and some pages' keys.
pub async fn scan(connection: &mut Connection, cursor: u64) -> RedisResult<(u64, Vec<String>)> {
    let mut scan = redis::cmd("SCAN");
    scan.arg(cursor).arg("MATCH").arg(format!("{PAGE_PREFIX}*"));
    scan.arg("COUNT").arg(KEYS_A_STEP);
    scan.query_async(connection).await
}

async fn step(connection: &mut Connection, cursor: u64) -> RedisResult<u64> {
    let (next, keys) = scan(connection, cursor).await?;
    // A command for each, because a cluster refuses one with keys of several slots.
    let mut removals = redis::pipe();
    for key in &keys {
        removals.unlink(key);
    }
    if !keys.is_empty() {
        removals.exec_async(connection).await?;
    }
    Ok(next)
}
