//! The commands that saves and publishes share when they run together, as in an import.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use diptych_article::Slug;
use mongodb::{ServerType, bson::RawDocumentBuf};

use super::{Db, Mongo, inserts::Inserts, swaps::Swaps};
use crate::Batcher;

pub struct SharedCommands {
    pub loads: Batcher<Slug, BTreeMap<String, RawDocumentBuf>>,
    /// Answers the public IDs that are taken.
    pub public_ids: Batcher<String, BTreeSet<String>>,
    pub restore_lock: Batcher<(), Option<String>>,
    pub articles: Inserts,
    pub pins: Inserts,
    pub blobs: Inserts,
    pub claims: Inserts,
    pub saves: Swaps,
    pub commits: Swaps,
}

impl Default for SharedCommands {
    fn default() -> Self {
        Self {
            loads: Batcher::default(),
            public_ids: Batcher::default(),
            restore_lock: Batcher::default(),
            articles: Inserts::new("create", Db::articles),
            pins: Inserts::new("pin", Db::pins),
            blobs: Inserts::new("put blob", Db::blobs),
            claims: Inserts::new("claim", Db::claims),
            saves: Swaps::new("save"),
            commits: Swaps::new("commit"),
        }
    }
}

impl Mongo {
    /// On a sharded cluster each call has commands of its own, or a shard that is down would fail the others' articles.
    pub(super) fn shared(&self) -> Arc<SharedCommands> {
        if self.kind.is(ServerType::Mongos) {
            return Arc::default();
        }
        self.shared.clone()
    }
}
