//! Everything that a fault run harms, and the harm. Each server is reached through a link that can be cut.

use std::time::Duration;

use mongodb::bson::doc;
use rand::{RngExt, rngs::StdRng};

use super::{
    Stores,
    cards::{Card, Harm, READER, Target},
    history::{Fault, now},
    mongo::{ISOLATED_READER, MongoSet},
    redis::{PUBLISHERS_USER, RedisSet},
};
use crate::{Answer, Fleet, Mongo, Process, Proxy, Webhook, until};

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
    mongo: MongoSet,
    redis: RedisSet,
}

impl Cluster {
    pub async fn start(stores: Stores) -> Self {
        let (mongo, redis) = match stores {
            Stores::Replicated => (MongoSet::replicated().await, RedisSet::watched().await),
            Stores::Sharded => (MongoSet::sharded().await, RedisSet::cluster().await),
        };
        let webhook = Webhook::start().await;
        let reader_urls = mongo.reader_urls();
        let fleet = Fleet::with_own_urls(
            crate::binary,
            [&reader_urls[0], &reader_urls[1]],
            &redis.url(&format!("{PUBLISHERS_USER}:secret@")),
            &mongo.url(),
            &redis.url(""),
            &webhook.flags(),
        )
        .await;
        mongo.entrance().await.prepared().await;
        let cluster = Self {
            fleet,
            webhook,
            mongo,
            redis,
        };
        cluster.recovered().await;
        cluster
    }

    /// Waits until every part is in use again.
    pub async fn recovered(&self) -> u64 {
        super::pace::resting_if_slow(self.recovery()).await
    }

    async fn recovery(&self) -> u64 {
        self.mongo.settled().await;
        let failovers = self.redis.settled().await.epoch;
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
        let mongo_primary = Mongo::primary(self.mongo.members()).await;
        let redis = self.redis.settled().await;
        let redis_primary = redis.primary;
        let start = now();
        let mut ongoing = Vec::new();
        let mut lasts = Duration::ZERO;
        for &(harm, target) in cards {
            let one = random.random_range(0..2);
            let is_primary = random.random_ratio(2, 3);
            // Of a sharded cluster, the first shard counts as the primary.
            let members = self.mongo.members().len();
            let secondary = (mongo_primary + 1 + one % (members - 1)) % members;
            let victim = match (harm, target) {
                (Harm::Lag, _) => secondary,
                (Harm::StepDown | Harm::Partition, _) => mongo_primary,
                (Harm::MoveChunk, _) => one,
                (Harm::Flush | Harm::FailOver, _) => redis_primary,
                (_, Target::Mongo) => {
                    if is_primary {
                        mongo_primary
                    } else {
                        secondary
                    }
                }
                (_, Target::Redis) if is_primary => redis_primary,
                (_, Target::Redis) => {
                    let servers = self.redis.servers().len();
                    (redis_primary + random.random_range(1..servers)) % servers
                }
                (_, Target::PublishersLink) => redis_primary,
                (_, Target::Service(_)) => one,
            };
            let drawn = Duration::from_millis(random.random_range(200..3500));
            lasts = lasts.max(match (harm, target) {
                (Harm::Lag | Harm::Partition, _) | (_, Target::PublishersLink) => {
                    drawn.max(Duration::from_secs(2))
                }
                (Harm::StepDown | Harm::MoveChunk, _) => Duration::ZERO,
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
        if let MongoSet::Replicated(set) = &self.mongo {
            set.direct_to(Mongo::primary(&set.members).await);
        }
        let failed_over = self.recovered().await != redis.epoch;
        if failed_over {
            // Each client asks for the primary once a second.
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
            Target::Mongo => self.mongo.victim(victim),
            Target::Redis | Target::PublishersLink => self.redis.victim(victim),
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
                self.mongo.members()[fault.victim].admin(step_down).await;
            }
            Harm::Flush => {
                self.redis.servers()[fault.victim]
                    .run::<()>("FLUSHALL")
                    .await
            }
            Harm::Lag => {
                let set = self.mongo.replica_set();
                set.direct_to(fault.victim);
                self.fleet.0[READER].use_only(1).await;
                self.recovered().await;
                Mongo::make_lag(&set.members, &set.links, fault.victim);
            }
            Harm::Partition => {
                let set = self.mongo.replica_set();
                self.fleet.0[READER].use_only(0).await;
                Mongo::depose(&set.members, &set.links, fault.victim, ISOLATED_READER).await;
            }
            Harm::MoveChunk => self.mongo.entrance().await.move_chunk(fault.victim).await,
            Harm::FailOver => {
                let replica = self.redis.settled().await.replica;
                self.redis.victim(fault.victim).0.kill();
                self.redis.servers()[replica].promoted().await;
            }
        }
    }

    async fn end(&mut self, fault: &Ongoing) {
        let (process, link) = self.victim(fault);
        match fault.harm {
            Harm::Kill | Harm::Restart | Harm::FailOver => process.restart().await,
            Harm::Freeze => process.thaw(),
            Harm::Cut | Harm::Slow => link.mend(),
            Harm::StepDown | Harm::Flush | Harm::MoveChunk => {}
            Harm::Lag | Harm::Partition => {
                self.mongo.replica_set().links.iter().for_each(Proxy::mend);
                self.fleet.0[READER].leave_out(None);
            }
        }
    }
}
