//! The Redis of a fault run: two servers under three Sentinels, or a cluster with replicas.

use std::collections::HashMap;

use crate::{Process, Proxy, Redis, RedisCluster, eventually, free_port, until};

/// The Redis user by which a link tells the publishers from the gateways.
pub const PUBLISHERS_USER: &str = "the-publishers";

pub enum RedisSet {
    Watched {
        servers: Vec<Redis>,
        links: Vec<Proxy>,
        sentinels: Vec<Redis>,
    },
    Cluster(RedisCluster),
}

/// Of the servers that have the version.
pub struct Roles {
    pub primary: usize,
    pub replica: usize,
    /// It changes with each failover.
    pub epoch: u64,
}

fn publishers_user() -> String {
    format!("user {PUBLISHERS_USER} on >secret ~* &* +@all\n")
}

impl RedisSet {
    pub async fn cluster() -> Self {
        Self::Cluster(RedisCluster::start(true, &publishers_user()).await)
    }

    pub async fn watched() -> Self {
        let mut servers = Vec::new();
        let mut links = Vec::<Proxy>::new();
        let mut sentinels = Vec::new();
        for _ in 0..2 {
            let port = free_port();
            let follow = links
                .first()
                .map(|first| format!("replicaof 127.0.0.1 {}", first.port))
                .unwrap_or_default();
            links.push(Proxy::to(port).await);
            let settings = format!(
                "repl-diskless-sync-delay 0\nreplica-announce-port {}\n{}{follow}\n",
                links.last().unwrap().port,
                publishers_user()
            );
            servers.push(Redis::on(port, &settings, &[]).await);
        }
        until("the replica is in step", 30, async || {
            let replication: String = servers[1].run("INFO replication").await;
            replication.contains("link_status:up")
        })
        .await;
        let watching = format!(
            "sentinel monitor main 127.0.0.1 {} 2\nsentinel down-after-milliseconds main 1500\nsentinel failover-timeout main 3000\n",
            links[0].port
        );
        for _ in 0..3 {
            sentinels.push(Redis::configured(&watching, &["--sentinel"]).await);
        }
        Self::Watched {
            servers,
            links,
            sentinels,
        }
    }

    /// `credentials` are empty, or end in `@`.
    pub fn url(&self, credentials: &str) -> String {
        match self {
            Self::Cluster(cluster) => cluster.url(credentials),
            Self::Watched { sentinels, .. } => {
                let hosts = sentinels
                    .iter()
                    .map(|one| format!("127.0.0.1:{}", one.port));
                let hosts = Vec::from_iter(hosts).join(",");
                format!("redis+sentinel://{credentials}{hosts}/main")
            }
        }
    }

    pub fn servers(&self) -> &[Redis] {
        match self {
            Self::Watched { servers, .. } => servers,
            Self::Cluster(cluster) => &cluster.nodes,
        }
    }

    pub fn victim(&mut self, place: usize) -> (&mut Process, &Proxy) {
        let (Self::Watched { servers, links, .. }
        | Self::Cluster(RedisCluster {
            nodes: servers,
            links,
        })) = self;
        (&mut servers[place].process, &links[place])
    }

    /// Waits until there is one primary, which all agree on.
    pub async fn settled(&self) -> Roles {
        match self {
            Self::Cluster(cluster) => {
                let shard = cluster.settled().await;
                Roles {
                    primary: shard.primary,
                    replica: shard.replica.unwrap(),
                    epoch: shard.epoch,
                }
            }
            Self::Watched {
                servers,
                links,
                sentinels,
            } => {
                let look = async || agreed(servers, links, sentinels).await;
                eventually("Redis has one primary", 120, look).await
            }
        }
    }
}

async fn agreed(servers: &[Redis], links: &[Proxy], sentinels: &[Redis]) -> Option<Roles> {
    let mut named = Vec::new();
    let mut roles = Vec::new();
    for sentinel in sentinels {
        let about: HashMap<String, String> = sentinel.attempt("SENTINEL MASTER main").await.ok()?;
        named.push((
            about["port"].parse::<u16>().ok()?,
            about["config-epoch"].parse::<u64>().ok()?,
            about["flags"] == "master",
        ));
    }
    for server in servers {
        roles.push(server.attempt::<String>("INFO replication").await.ok()?);
    }
    let primary = links.iter().position(|link| link.port == named[0].0)?;
    let is_settled = named.iter().all(|one| *one == named[0] && one.2)
        && roles[primary].contains("role:master")
        && roles[1 - primary].contains("link_status:up");
    is_settled.then_some(Roles {
        primary,
        replica: 1 - primary,
        epoch: named[0].1,
    })
}
