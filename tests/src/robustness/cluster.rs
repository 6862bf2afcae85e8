//! Everything that a fault run harms, and the harm. Each server is reached through a link that can be cut.

use std::time::Duration;

use mongodb::bson::doc;
use rand::{RngExt, rngs::StdRng};

use super::history::{Fault, now};
use crate::{Answer, Fleet, Mongo, Process, Proxy, Redis, Webhook, eventually, free_port, until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Kill,
    Freeze,
    Cut,
    /// With SIGTERM.
    Restart,
    StepDown,
    Flush,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Service(usize),
    Mongo,
    Redis,
}

/// Every kind of fault, once.
pub fn deck() -> Vec<(Harm, Target)> {
    let targets = (0..5)
        .map(Target::Service)
        .chain([Target::Mongo, Target::Redis]);
    let common = targets.flat_map(|target| {
        [Harm::Kill, Harm::Freeze, Harm::Cut, Harm::Restart].map(|harm| (harm, target))
    });
    common
        .chain([
            (Harm::StepDown, Target::Mongo),
            (Harm::Flush, Target::Redis),
        ])
        .collect()
}

pub struct Cluster {
    pub fleet: Fleet,
    pub webhook: Webhook,
    mongo: Vec<Mongo>,
    mongo_links: Vec<Proxy>,
    redis: Vec<Redis>,
    redis_links: Vec<Proxy>,
    sentinels: Vec<Redis>,
}

impl Cluster {
    pub async fn start() -> Self {
        let mongo = Mongo::members().await;
        let mut mongo_links = Vec::new();
        let mut redis = Vec::new();
        let mut redis_links = Vec::<Proxy>::new();
        let mut sentinels = Vec::new();
        for member in &mongo {
            mongo_links.push(Proxy::to(member.port).await);
        }
        let mongo_url = Mongo::initiate(&mongo, mongo_links.iter().map(|link| link.port)).await;
        for _ in 0..2 {
            let port = free_port();
            let follow = redis_links
                .first()
                .map(|first| format!("replicaof 127.0.0.1 {}", first.port))
                .unwrap_or_default();
            redis_links.push(Proxy::to(port).await);
            let settings = format!(
                "repl-diskless-sync-delay 0\nreplica-announce-port {}\n{follow}\n",
                redis_links.last().unwrap().port
            );
            redis.push(Redis::on(port, &settings, &[]).await);
        }
        until("the replica is in step", 30, async || {
            redis[1]
                .run::<String>("INFO replication")
                .await
                .contains("link_status:up")
        })
        .await;
        let watching = format!(
            "sentinel monitor main 127.0.0.1 {} 2\nsentinel down-after-milliseconds main 1500\nsentinel failover-timeout main 3000\n",
            redis_links[0].port
        );
        for _ in 0..3 {
            sentinels.push(Redis::configured(&watching, &["--sentinel"]).await);
        }
        let hosts: Vec<_> = sentinels
            .iter()
            .map(|sentinel| format!("127.0.0.1:{}", sentinel.port))
            .collect();
        let webhook = Webhook::start().await;
        let fleet = Fleet::start(
            &mongo_url,
            &format!("redis+sentinel://{}/main", hosts.join(",")),
            &webhook.flags(),
        )
        .await;
        mongo[Mongo::primary(&mongo).await].prepared().await;
        let cluster = Self {
            fleet,
            webhook,
            mongo,
            mongo_links,
            redis,
            redis_links,
            sentinels,
        };
        cluster.recovered().await;
        cluster
    }

    /// Which server is the one primary that every Sentinel names, and how often that has changed.
    async fn redis_primary(&self) -> (usize, u64) {
        eventually("Redis has one primary", 120, async || {
            let mut named = Vec::new();
            let mut roles = Vec::new();
            for sentinel in &self.sentinels {
                let about: std::collections::HashMap<String, String> =
                    sentinel.attempt("SENTINEL MASTER main").await.ok()?;
                named.push((
                    about["port"].parse::<u16>().ok()?,
                    about["config-epoch"].parse::<u64>().ok()?,
                    about["flags"] == "master",
                ));
            }
            for server in &self.redis {
                roles.push(server.attempt::<String>("INFO replication").await.ok()?);
            }
            let primary = self
                .redis_links
                .iter()
                .position(|link| link.port == named[0].0)?;
            let is_settled = named.iter().all(|one| *one == named[0] && one.2)
                && roles[primary].contains("role:master")
                && roles[1 - primary].contains("link_status:up");
            is_settled.then_some((primary, named[0].1))
        })
        .await
    }

    /// Waits until every part is in use again.
    pub async fn recovered(&self) -> u64 {
        for member in &self.mongo {
            until("the member is back", 120, async || {
                member.is("secondary").await || member.is("isWritablePrimary").await
            })
            .await;
        }
        let (_, failovers) = self.redis_primary().await;
        for reader in &self.fleet.0[1].replicas {
            let topics = async || {
                reader
                    .grpc()
                    .reader()
                    .list_topics(diptych_proto::ListTopicsRequest::default())
                    .await
                    .is_ok()
            };
            until("the reader reads", 120, topics).await;
        }
        for gateway in self.fleet.gateways() {
            let reads = async || {
                Answer::attempt(gateway.public.request("GET", "/en/articles/none"))
                    .await
                    .is_ok_and(|page| page.status == 404)
            };
            until("the gateway reads", 120, async || {
                reads().await && gateway.metric("diptych_cache_up").await == 1.0
            })
            .await;
        }
        failovers
    }

    /// One fault, from its start until the system has recovered.
    pub async fn harm(&mut self, (harm, target): (Harm, Target), random: &mut StdRng) -> Fault {
        let lasts = Duration::from_millis(random.random_range(200..3500));
        let one = random.random_range(0..2);
        let is_primary = random.random_ratio(2, 3);
        let mongo_primary = Mongo::primary(&self.mongo).await;
        let (redis_primary, failovers) = self.redis_primary().await;
        let start = now();
        match (harm, target) {
            (Harm::StepDown, _) => {
                let step_down =
                    doc! { "replSetStepDown": 3, "secondaryCatchUpPeriodSecs": 2, "force": true };
                self.mongo[mongo_primary].admin(step_down).await;
            }
            (Harm::Flush, _) => {
                self.redis[redis_primary].run::<()>("FLUSHALL").await;
                tokio::time::sleep(lasts / 4).await;
            }
            (_, Target::Mongo) => {
                let member = if is_primary {
                    mongo_primary
                } else {
                    (mongo_primary + 1 + one) % 3
                };
                apply(
                    harm,
                    &mut self.mongo[member].process,
                    &self.mongo_links[member],
                    lasts,
                )
                .await;
            }
            (_, Target::Redis) => {
                let server = if is_primary {
                    redis_primary
                } else {
                    1 - redis_primary
                };
                apply(
                    harm,
                    &mut self.redis[server].process,
                    &self.redis_links[server],
                    lasts,
                )
                .await;
            }
            (_, Target::Service(role)) => {
                let service = &mut self.fleet.0[role];
                apply(
                    harm,
                    &mut service.replicas[one].process,
                    &service.links[one],
                    lasts / 2,
                )
                .await;
                service.replicas[one].ready().await;
            }
        }
        let failed_over = self.recovered().await != failovers;
        let is_of_redis = matches!(target, Target::Redis);
        if failed_over {
            // Each client asks the Sentinels once a second.
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        let name = format!(
            "{harm:?} {}",
            match target {
                Target::Service(role) => self.fleet.0[role].role,
                Target::Mongo => "MongoDB",
                Target::Redis => "Redis",
            }
        );
        let parts_a_gateway = is_of_redis && is_primary && harm != Harm::Flush
            || name == "Freeze gateway"
            || failed_over;
        Fault {
            name,
            start,
            end: now(),
            is_of_redis,
            parts_a_gateway,
            failed_over,
        }
    }
}

async fn apply(harm: Harm, process: &mut Process, link: &Proxy, lasts: Duration) {
    match harm {
        Harm::Kill => process.kill(),
        Harm::Freeze => process.freeze(),
        Harm::Cut => link.cut(),
        _ => _ = process.terminate().await,
    }
    tokio::time::sleep(lasts).await;
    match harm {
        Harm::Freeze => process.thaw(),
        Harm::Cut => link.mend(),
        _ => process.restart().await,
    }
}
