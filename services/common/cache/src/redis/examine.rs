//! What a Redis server, and its user's permissions, mean for the guarantees.

use std::collections::HashMap;

use redis::{AsyncCommands, FromRedisValue, RedisResult, Value};

use super::{
    Address, VERSION_KEY,
    connection::{Connection, connect},
    link::in_time,
    script, sweep,
};
use crate::{CacheError, PAGE_PREFIX, Result};

const WITHOUT_THE_VERSION: &str = "no page is cached, and publishes answer CACHE_INVALIDATION_PENDING rather than break Fresh on return";
const WITHOUT_A_SWEEP: &str =
    "Erased is gone cannot be kept, so no erasure finishes; the user needs SCAN and UNLINK";
const WITHOUT_PAGES: &str = "gateways cannot share pages; the user needs GET and SETEX";
const WITHOUT_INFO: &str = "INFO is refused, or does not tell a restart, so each new connection outdates every cached page; all guarantees hold";
const WITH_FAILOVER: &str = "Whole pair, Whole launch and Fresh on return can lapse while a failover leaves two primaries, because both take bumps";

/// The limits of this Redis. The error says what cannot work, and why. It outdates nothing.
pub async fn examine(url: &str) -> Result<Vec<&'static str>> {
    let address = Address::parse(url)?;
    let reach = async { connect(address.locate().await?).await };
    let mut connection = needed(reach, WITHOUT_THE_VERSION).await?;
    if !matches!(address, Address::Cluster { .. }) && is_in_a_cluster(&mut connection).await {
        return Err(CacheError(
            "it is a node of a Redis Cluster; begin the URL with redis+cluster:// or rediss+cluster://".into(),
        ));
    }
    let identify = script("identify");
    let server: String =
        needed(identify.invoke_async(&mut connection), WITHOUT_THE_VERSION).await?;

    // The braces put it in the version's slot.
    let key = format!("{PAGE_PREFIX}{{{VERSION_KEY}}}");
    needed(sweep::scan(&mut connection, 0), WITHOUT_A_SWEEP).await?;
    needed(connection.unlink::<_, ()>(&key), WITHOUT_A_SWEEP).await?;
    let limits = [
        (!can_share(&mut connection, &key).await, WITHOUT_PAGES),
        (server.is_empty(), WITHOUT_INFO),
        (!matches!(address, Address::Server(_)), WITH_FAILOVER),
    ];
    let limits = limits.into_iter().filter(|(applies, _)| *applies);
    Ok(limits.map(|(_, limit)| limit).collect())
}

async fn needed<T>(command: impl Future<Output = RedisResult<T>>, otherwise: &str) -> Result<T> {
    let explained = |cause| CacheError(format!("{cause}; {otherwise}"));
    in_time(command).await.map_err(explained)
}

/// A full Redis refuses a page too, but only until it has room. Redis refuses the lifetime of 0 after it has checked
/// the permission, so nothing is stored.
async fn can_share(connection: &mut Connection, key: &str) -> bool {
    let is_permitted = |answer: RedisResult<()>| {
        answer
            .err()
            .is_none_or(|error| error.code() != Some("NOPERM"))
    };
    let both = async {
        let read = connection.get(key).await;
        let written = connection.set_ex(key, "", 0).await;
        Ok(is_permitted(read) && is_permitted(written))
    };
    in_time(both).await.unwrap_or(true)
}

async fn is_in_a_cluster(connection: &mut Connection) -> bool {
    let hello = redis::cmd("HELLO");
    let about = in_time(hello.query_async::<HashMap<String, Value>>(connection)).await;
    let mode = about.ok().and_then(|mut about| about.remove("mode"));
    mode.is_some_and(|mode| String::from_redis_value(mode).is_ok_and(|mode| mode == "cluster"))
}
