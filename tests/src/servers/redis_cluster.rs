//! A Redis Cluster of three primaries. Clients and replicas know each node by a link that can be cut.

use std::collections::BTreeSet;

use super::Redis;
use crate::{Proxy, captures, eventually, free_port, until};

const PRIMARIES: usize = 3;
const SLOTS: usize = 16_384;

pub struct RedisCluster {
    pub nodes: Vec<Redis>,
    pub links: Vec<Proxy>,
}

/// A line of `CLUSTER NODES`.
struct Member {
    id: String,
    port: u16,
    is_failing: bool,
    /// `-` for a primary.
    follows: String,
    epoch: u64,
    slots: Option<std::ops::RangeInclusive<usize>>,
}

impl Member {
    fn read(line: &str) -> Self {
        let fields = Vec::from_iter(line.split(' '));
        let slots = fields.get(8).and_then(|range| range.split_once('-'));
        Self {
            id: fields[0].into(),
            port: captures(r":(\d+)@", fields[1])[0].parse().unwrap(),
            is_failing: fields[2].contains("fail") || fields[2].contains("handshake"),
            follows: fields[3].into(),
            epoch: fields[6].parse().unwrap(),
            slots: slots.map(|(first, last)| first.parse().unwrap()..=last.parse().unwrap()),
        }
    }
}

/// The nodes that have the version.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct VersionShard {
    pub primary: usize,
    pub replica: Option<usize>,
    /// It rises with each of their failovers.
    pub epoch: u64,
}

impl RedisCluster {
    /// `settings` go to every node.
    pub async fn start(with_replicas: bool, settings: &str) -> Self {
        let mut nodes = Vec::new();
        let mut links = Vec::<Proxy>::new();
        let mut buses = Vec::new();
        for place in 0..PRIMARIES * (1 + usize::from(with_replicas)) {
            let [port, bus] = [(); 2].map(|()| free_port());
            let link = Proxy::to(port).await;
            let own = format!(
                "cluster-enabled yes\ncluster-port {bus}\ncluster-announce-ip 127.0.0.1\ncluster-announce-port {}
                cluster-announce-bus-port {bus}\ncluster-node-timeout 2000\ncluster-require-full-coverage no
                cluster-replica-validity-factor 0\nrepl-diskless-sync-delay 0\n{settings}",
                link.port
            );
            let node = Redis::on(port, &own, &[]).await;
            let mut commands = vec![format!("CLUSTER SET-CONFIG-EPOCH {}", place + 1)];
            if place < PRIMARIES {
                let [first, end] = [place, place + 1].map(|n| n * SLOTS / PRIMARIES);
                commands.push(format!("CLUSTER ADDSLOTSRANGE {first} {}", end - 1));
            }
            let earlier = links.iter().zip(&buses);
            commands.extend(
                earlier.map(|(link, bus)| format!("CLUSTER MEET 127.0.0.1 {} {bus}", link.port)),
            );
            for command in commands {
                node.run::<()>(&command).await;
            }
            nodes.push(node);
            links.push(link);
            buses.push(bus);
        }
        for (primary, replica) in nodes.iter().zip(&nodes[PRIMARIES..]) {
            let follow = format!(
                "CLUSTER REPLICATE {}",
                primary.run::<String>("CLUSTER MYID").await
            );
            until("the replica knows its primary", 30, async || {
                replica.attempt::<()>(&follow).await.is_ok()
            })
            .await;
        }
        let cluster = Self { nodes, links };
        cluster.settled().await;
        cluster
    }

    /// `credentials` are empty, or end in `@`.
    pub fn url(&self, credentials: &str) -> String {
        let seeds = self
            .links
            .iter()
            .map(|link| format!("127.0.0.1:{}", link.port));
        format!(
            "redis+cluster://{credentials}{}",
            Vec::from_iter(seeds).join(",")
        )
    }

    /// Waits until every node is in use, and all agree.
    pub async fn settled(&self) -> VersionShard {
        eventually("the Redis Cluster has settled", 120, async || {
            let mut views = BTreeSet::new();
            for node in &self.nodes {
                views.insert(self.view_of(node).await?);
            }
            views.pop_first().filter(|_| views.is_empty())
        })
        .await
    }

    /// `None` while the node knows of anything amiss.
    async fn view_of(&self, node: &Redis) -> Option<VersionShard> {
        let state: String = node.attempt("CLUSTER INFO").await.ok()?;
        let replication: String = node.attempt("INFO replication").await.ok()?;
        let slot = node.attempt("CLUSTER KEYSLOT diptych:version").await.ok()?;
        let lines: String = node.attempt("CLUSTER NODES").await.ok()?;
        let members = Vec::from_iter(lines.lines().map(Member::read));
        let replicas = members.iter().filter(|member| member.follows != "-");
        let is_well = state.contains("cluster_state:ok")
            && !replication.contains("link_status:down")
            && members
                .iter()
                .filter(|member| member.slots.is_some())
                .count()
                == PRIMARIES
            && replicas.count() == self.nodes.len() - PRIMARIES
            && !members.iter().any(|member| member.is_failing);
        let has_slot = |one: &&Member| one.slots.as_ref().is_some_and(|own| own.contains(&slot));
        let primary = members.iter().find(has_slot).filter(|_| is_well)?;
        let replica = members.iter().find(|member| member.follows == primary.id);
        let place = |member: &Member| self.links.iter().position(|link| link.port == member.port);
        Some(VersionShard {
            primary: place(primary)?,
            replica: replica.and_then(place),
            epoch: primary.epoch,
        })
    }

    /// The node that holds the version, standing for all.
    pub async fn into_one(mut self) -> Redis {
        let url = self.url("");
        let place = self.settled().await.primary;
        let mut primary = self.nodes.remove(place);
        primary.cluster = Some((url, self));
        primary
    }
}
