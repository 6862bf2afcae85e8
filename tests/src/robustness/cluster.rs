//! Everything that a fault run harms, and the harm. Each server is reached through a link that can be cut.

use std::time::Duration;

use mongodb::bson::doc;
use rand::{
    RngExt,
    rngs::StdRng,
    seq::{IndexedRandom, SliceRandom},
};

use super::history::{Fault, now};
use crate::{Answer, Fleet, Mongo, Process, Proxy, Redis, Webhook, eventually, free_port, until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Kill,
    Freeze,
    Cut,
    Slow,
    /// With SIGTERM.
    Restart,
    StepDown,
    Flush,
    /// A secondary falls behind, and the gateways use the reader that is connected straight to it.
    Lag,
    /// The primary is cut off together with the reader that the gateways use, and is replaced.
    Partition,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Service(usize),
    Mongo,
    Redis,
    /// Both publishers' way to Redis. That of the gateways works.
    PublishersLink,
}

pub type Card = (Harm, Target);

const READER: usize = 1;
const PUBLISH: usize = 3;
/// The Redis user by which a link tells the publishers from the gateways.
const PUBLISHERS_USER: &str = "the-publishers";
/// The `appName` of the reader that a partition leaves with the old primary.
const ISOLATED_READER: &str = "isolated-reader";

/// What every run begins with, however short it is.
pub fn opening() -> Vec<Vec<Card>> {
    let lag = (Harm::Lag, Target::Mongo);
    vec![
        vec![(Harm::Cut, Target::PublishersLink)],
        vec![lag],
        vec![(Harm::Partition, Target::Mongo)],
        vec![lag, (Harm::Flush, Target::Redis)],
    ]
}

/// Every kind of fault once, ten pairs of faults at once, and a publisher killed while its bump is slow, shuffled.
pub fn deck(random: &mut StdRng) -> Vec<Vec<Card>> {
    let targets = (0..5)
        .map(Target::Service)
        .chain([Target::Mongo, Target::Redis]);
    let common = targets.flat_map(|target| {
        [Harm::Kill, Harm::Freeze, Harm::Cut, Harm::Restart].map(|harm| (harm, target))
    });
    let of_mongo = [Harm::StepDown, Harm::Lag, Harm::Partition].map(|harm| (harm, Target::Mongo));
    let cards: Vec<Card> = common
        .chain(of_mongo)
        .chain([(Harm::Flush, Target::Redis)])
        .chain([Harm::Slow, Harm::Cut].map(|harm| (harm, Target::PublishersLink)))
        .collect();
    // These two work the readers' links themselves.
    let needs_readers = |(harm, target): &Card| {
        matches!(harm, Harm::Lag | Harm::Partition) || *target == Target::Service(READER)
    };
    let pairs = std::iter::repeat_with(|| [(); 2].map(|()| *cards.choose(random).unwrap()))
        .filter(|pair| pair[0].1 != pair[1].1 && !pair.iter().all(needs_readers));
    let mut deck: Vec<_> = pairs.take(10).map(Vec::from).collect();
    deck.extend(cards.iter().map(|card| vec![*card]));
    deck.push(vec![
        (Harm::Slow, Target::PublishersLink),
        (Harm::Kill, Target::Service(PUBLISH)),
    ]);
    deck.shuffle(random);
    deck
}

fn is_a_publisher(first_message: &str) -> bool {
    first_message.contains(PUBLISHERS_USER)
}

/// A fault in progress, and the replica, member or server that it befell.
struct Ongoing {
    harm: Harm,
    target: Target,
    victim: usize,
}

pub struct Cluster {
    pub fleet: Fleet,
    pub webhook: Webhook,
    mongo: Vec<Mongo>,
    mongo_links: Vec<Proxy>,
    /// The second reader's way to the one member that it uses.
    direct_link: Proxy,
    redis: Vec<Redis>,
    redis_links: Vec<Proxy>,
    sentinels: Vec<Redis>,
}

impl Cluster {
    pub async fn start() -> Self {
        let (mongo, mongo_links, mongo_url) = Mongo::linked_replica_set().await;
        let direct_link = Proxy::to(mongo[2].port).await;
        let mut redis = Vec::new();
        let mut redis_links = Vec::<Proxy>::new();
        let mut sentinels = Vec::new();

        for _ in 0..2 {
            let port = free_port();
            let follow = redis_links
                .first()
                .map(|first| format!("replicaof 127.0.0.1 {}", first.port))
                .unwrap_or_default();
            redis_links.push(Proxy::to(port).await);
            let settings = format!(
                "repl-diskless-sync-delay 0\nreplica-announce-port {}\nuser {PUBLISHERS_USER} on >secret ~* &* +@all\n{follow}\n",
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
        let reader_urls = [
            format!("{mongo_url}&appName={ISOLATED_READER}"),
            format!(
                "mongodb://127.0.0.1:{}/?directConnection=true",
                direct_link.port
            ),
        ];
        let fleet = Fleet::with_own_urls(
            [&reader_urls[0], &reader_urls[1]],
            &format!(
                "redis+sentinel://{PUBLISHERS_USER}:secret@{}/main",
                hosts.join(",")
            ),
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
            direct_link,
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
        super::pace::resting_if_slow(self.recovery()).await
    }

    async fn recovery(&self) -> u64 {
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

    /// One fault, or several at once, from their start until the system has recovered.
    pub async fn harm(&mut self, cards: &[Card], random: &mut StdRng) -> Vec<Fault> {
        let mongo_primary = Mongo::primary(&self.mongo).await;
        let (redis_primary, failovers) = self.redis_primary().await;
        let start = now();
        let mut ongoing = Vec::new();
        let mut lasts = Duration::ZERO;
        for &(harm, target) in cards {
            let one = random.random_range(0..2);
            let is_primary = random.random_ratio(2, 3);
            let secondary = (mongo_primary + 1 + one) % 3;
            let victim = match (harm, target) {
                (Harm::Lag, _) => secondary,
                (Harm::StepDown | Harm::Partition, _) => mongo_primary,
                (_, Target::Mongo) => {
                    if is_primary {
                        mongo_primary
                    } else {
                        secondary
                    }
                }
                (_, Target::Redis) if is_primary || harm == Harm::Flush => redis_primary,
                (_, Target::Redis) => 1 - redis_primary,
                (_, Target::PublishersLink) => redis_primary,
                (_, Target::Service(_)) => one,
            };
            let drawn = Duration::from_millis(random.random_range(200..3500));
            lasts = lasts.max(match (harm, target) {
                (Harm::Lag | Harm::Partition, _) | (_, Target::PublishersLink) => {
                    drawn.max(Duration::from_secs(2))
                }
                (Harm::StepDown, _) => Duration::ZERO,
                (Harm::Flush, _) => drawn / 4,
                (_, Target::Service(_)) => drawn / 2,
                _ => drawn,
            });
            let fault = Ongoing {
                harm,
                target,
                victim,
            };
            self.begin(&fault).await;
            ongoing.push(fault);
        }
        tokio::time::sleep(lasts).await;
        for fault in &ongoing {
            self.end(fault).await;
        }
        for node in self.fleet.0.iter().flat_map(|service| &service.replicas) {
            node.ready().await;
        }
        // A secondary that is behind fails its reader's reads, and on a slow machine one often is. That is a fault,
        // so between faults the direct reader has the primary.
        self.recovered().await;
        let primary = Mongo::primary(&self.mongo).await;
        self.direct_link.route_to(vec![self.mongo[primary].port]);
        self.direct_link.cut();
        self.direct_link.mend();
        let failed_over = self.recovered().await != failovers;
        if failed_over {
            // Each client asks the Sentinels once a second.
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        let record = |Ongoing {
                          harm,
                          target,
                          victim,
                      }| {
            let part = match target {
                Target::Service(role) => self.fleet.0[role].role,
                Target::Mongo => "MongoDB",
                Target::Redis => "Redis",
                Target::PublishersLink => "the publishers' link to Redis",
            };
            let name = format!("{harm:?} {part}");
            let delays_bumps = target == Target::PublishersLink;
            let is_of_redis = target == Target::Redis || delays_bumps;
            let stops_redis =
                target == Target::Redis && victim == redis_primary && harm != Harm::Flush;
            let parts_a_gateway = stops_redis || name == "Freeze gateway" || failed_over;
            Fault {
                name,
                start,
                end: now(),
                is_of_redis,
                parts_a_gateway,
                failed_over,
                delays_bumps,
            }
        };
        ongoing.into_iter().map(record).collect()
    }

    fn victim(&mut self, fault: &Ongoing) -> (&mut Process, &Proxy) {
        let victim = fault.victim;
        match fault.target {
            Target::Mongo => (&mut self.mongo[victim].process, &self.mongo_links[victim]),
            Target::Redis | Target::PublishersLink => {
                (&mut self.redis[victim].process, &self.redis_links[victim])
            }
            Target::Service(role) => {
                let service = &mut self.fleet.0[role];
                (
                    &mut service.replicas[victim].process,
                    &service.links[victim],
                )
            }
        }
    }

    async fn begin(&mut self, fault: &Ongoing) {
        let (process, link) = self.victim(fault);
        match fault.harm {
            Harm::Kill => process.kill(),
            Harm::Freeze => process.freeze(),
            Harm::Cut if fault.target == Target::PublishersLink => link.cut_those(is_a_publisher),
            Harm::Cut => link.cut(),
            Harm::Slow => link.slow_those(250, is_a_publisher),
            Harm::Restart => _ = process.terminate().await,
            Harm::StepDown => {
                let step_down =
                    doc! { "replSetStepDown": 3, "secondaryCatchUpPeriodSecs": 2, "force": true };
                self.mongo[fault.victim].admin(step_down).await;
            }
            Harm::Flush => self.redis[fault.victim].run::<()>("FLUSHALL").await,
            Harm::Lag => {
                self.direct_link
                    .route_to(vec![self.mongo[fault.victim].port]);
                self.direct_link.cut();
                self.fleet.0[READER].use_only(1).await;
                self.direct_link.mend();
                self.recovered().await;
                Mongo::make_lag(&self.mongo, &self.mongo_links, fault.victim);
            }
            Harm::Partition => {
                self.fleet.0[READER].use_only(0).await;
                Mongo::depose(
                    &self.mongo,
                    &self.mongo_links,
                    fault.victim,
                    ISOLATED_READER,
                )
                .await;
            }
        }
    }

    async fn end(&mut self, fault: &Ongoing) {
        let (process, link) = self.victim(fault);
        match fault.harm {
            Harm::Kill | Harm::Restart => process.restart().await,
            Harm::Freeze => process.thaw(),
            Harm::Cut | Harm::Slow => link.mend(),
            Harm::StepDown | Harm::Flush => {}
            Harm::Lag | Harm::Partition => {
                self.mongo_links.iter().for_each(Proxy::mend);
                self.fleet.0[READER].leave_out(None);
            }
        }
    }
}
