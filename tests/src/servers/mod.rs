//! MongoDB and Redis.

mod mongo;
mod redis;
mod redis_cluster;
mod shards;

pub use self::{mongo::Mongo, redis::Redis, redis_cluster::RedisCluster};

/// Whether the sites of the tests are to be on a sharded MongoDB and a Redis Cluster.
fn on_clusters() -> bool {
    std::env::var_os("DIPTYCH_TEST_CLUSTERS").is_some()
}
