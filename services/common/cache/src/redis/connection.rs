//! A connection to one server, or to a whole cluster. Whoever uses it times each command.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionInfo, Pipeline, RedisFuture, RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
    io::tcp::TcpSettings,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub enum Connection {
    Server(MultiplexedConnection),
    Cluster(ClusterConnection),
}

pub async fn connect(server: ConnectionInfo) -> RedisResult<Connection> {
    let no_delay = server.tcp_settings().clone().set_nodelay(true);
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(CONNECT_TIMEOUT))
        .set_response_timeout(None);
    let client = Client::open(server.set_tcp_settings(no_delay))?;
    let connection = client.get_multiplexed_async_connection_with_config(&config);
    Ok(Connection::Server(connection.await?))
}

/// It moves between nodes unseen, so it is not for the version, which must notice another server.
pub async fn connect_to_cluster(seeds: &[ConnectionInfo]) -> RedisResult<Connection> {
    let client = ClusterClient::builder(seeds.to_vec())
        .retries(2)
        .connection_timeout(CONNECT_TIMEOUT)
        .tcp_settings(TcpSettings::default().set_nodelay(true))
        .build()?;
    Ok(Connection::Cluster(client.get_async_connection().await?))
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Server(server) => server.req_packed_command(command),
            Self::Cluster(cluster) => cluster.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Server(server) => server.req_packed_commands(pipeline, offset, count),
            Self::Cluster(cluster) => cluster.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Server(server) => server.get_db(),
            Self::Cluster(cluster) => cluster.get_db(),
        }
    }
}
