//! The MongoDB of a fault run: a replica set of three, or a cluster of two shards.

use crate::{Mongo, Process, Proxy, until};

/// The `appName` of the reader that a partition leaves with the old primary.
pub const ISOLATED_READER: &str = "isolated-reader";

pub struct ReplicaSet {
    pub members: Vec<Mongo>,
    pub links: Vec<Proxy>,
    /// The second reader's way to the one member that it uses.
    direct_link: Proxy,
    url: String,
}

impl ReplicaSet {
    /// The second reader's next connections go to this member.
    pub fn direct_to(&self, member: usize) {
        self.direct_link.route_to(vec![self.members[member].port]);
        self.direct_link.cut();
        self.direct_link.mend();
    }
}

pub enum MongoSet {
    Replicated(ReplicaSet),
    Sharded { router: Box<Mongo>, link: Proxy },
}

impl MongoSet {
    pub async fn replicated() -> Self {
        let (members, links, url) = Mongo::linked_replica_set().await;
        Self::Replicated(ReplicaSet {
            direct_link: Proxy::to(members[2].port).await,
            members,
            links,
            url,
        })
    }

    pub async fn sharded() -> Self {
        let router = Box::new(Mongo::sharded().await);
        let link = Proxy::to(router.port).await;
        Self::Sharded { router, link }
    }

    pub fn url(&self) -> String {
        match self {
            Self::Replicated(set) => set.url.clone(),
            Self::Sharded { link, .. } => format!("mongodb://127.0.0.1:{}", link.port),
        }
    }

    pub fn reader_urls(&self) -> [String; 2] {
        let Self::Replicated(set) = self else {
            return [self.url(), self.url()];
        };
        [
            format!("{}&appName={ISOLATED_READER}", set.url),
            format!(
                "mongodb://127.0.0.1:{}/?directConnection=true",
                set.direct_link.port
            ),
        ]
    }

    /// For the faults that only a replica set is dealt.
    pub fn replica_set(&self) -> &ReplicaSet {
        match self {
            Self::Replicated(set) => set,
            Self::Sharded { .. } => panic!("a sharded cluster is not dealt this fault"),
        }
    }

    pub fn members(&self) -> &[Mongo] {
        match self {
            Self::Replicated(set) => &set.members,
            Self::Sharded { router, .. } => &router.shards,
        }
    }

    /// Where the whole database can be read and written.
    pub async fn entrance(&self) -> &Mongo {
        match self {
            Self::Replicated(set) => &set.members[Mongo::primary(&set.members).await],
            Self::Sharded { router, .. } => router,
        }
    }

    /// The link of a shard is that of the `mongos`.
    pub fn victim(&mut self, place: usize) -> (&mut Process, &Proxy) {
        match self {
            Self::Replicated(set) => (&mut set.members[place].process, &set.links[place]),
            Self::Sharded { router, link } => (&mut router.shards[place].process, link),
        }
    }

    pub async fn settled(&self) {
        let has_secondaries = matches!(self, Self::Replicated(_));
        for member in self.members() {
            until("the member is back", 120, async || {
                member.is("isWritablePrimary").await
                    || (has_secondaries && member.is("secondary").await)
            })
            .await;
        }
    }
}
