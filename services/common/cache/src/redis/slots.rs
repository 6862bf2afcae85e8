//! Which primary of a Redis Cluster has which keys.

use futures_util::{FutureExt, future::select_ok};
use redis::{
    ConnectionAddr, ConnectionInfo, ErrorKind, FromRedisValue, RedisResult, Value,
    cluster_routing::Slot,
};

use super::connection::connect;

/// Some slots, and their primary.
pub struct Range {
    first: u16,
    last: u16,
    pub host: String,
    pub port: u16,
}

impl Range {
    pub fn holds(&self, key: &str) -> bool {
        let slot = Some(Slot::for_key(key));
        (self.first..=self.last).any(|number| Slot::new(number) == slot)
    }

    /// An entry of `CLUSTER SLOTS`. A node that names no host is on that of the one that was asked.
    fn read(entry: &[Value], asked: &str) -> Option<Self> {
        let [first, last, primary, ..] = entry else {
            return None;
        };
        let [host, port, ..] = primary.as_sequence()? else {
            return None;
        };
        let host = Option::<String>::from_redis_value_ref(host).ok()?;
        let number = |value| u16::from_redis_value_ref(value).ok();
        Some(Self {
            first: number(first)?,
            last: number(last)?,
            host: host.filter(|host| !host.is_empty()).unwrap_or(asked.into()),
            port: number(port)?,
        })
    }
}

/// All are asked at once, so that a frozen node delays nothing.
pub async fn ranges(seeds: &[ConnectionInfo]) -> RedisResult<Vec<Range>> {
    let answers = seeds.iter().map(|seed| ask(seed).boxed());
    Ok(select_ok(answers).await?.0)
}

async fn ask(seed: &ConnectionInfo) -> RedisResult<Vec<Range>> {
    let asked = match seed.addr() {
        ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. } => host.as_str(),
        _ => "",
    };
    let mut connection = connect(seed.clone()).await?;
    let mut command = redis::cmd("CLUSTER");
    let entries: Vec<Value> = command.arg("SLOTS").query_async(&mut connection).await?;
    let read = |entry: &Value| Range::read(entry.as_sequence()?, asked);
    let ranges: Option<Vec<_>> = entries.iter().map(read).collect();
    ranges
        .filter(|ranges| !ranges.is_empty())
        .ok_or((ErrorKind::Client, "the node knows of no slots").into())
}
