//! A MongoDB cluster of two shards, each a replica set of one member. The first is also the config server.

use std::process::Command;

use futures_util::TryStreamExt;
use mongodb::bson::{Document, doc};
use tempfile::TempDir;

use super::Mongo;
use crate::{Process, free_port, until};

const SHARDS: [&str; 2] = ["config", "second"];

async fn shard(name: &str, role: &str) -> Mongo {
    let at_once = "orphanCleanupDelaySecs=0";
    let quickly = "shutdownTimeoutMillisForSignaledShutdown=1000";
    let flags = [
        role,
        "--replSet",
        name,
        "--setParameter",
        at_once,
        "--setParameter",
        quickly,
        // Secondaries sync each write at once. A shard without any would keep every fresh read waiting for 100 ms.
        "--journalCommitInterval",
        "10",
    ];
    let member = Mongo::start(&flags).await;
    let set = doc! {
        "_id": name,
        "configsvr": role == "--configsvr",
        "members": [{ "_id": 0, "host": format!("127.0.0.1:{}", member.port) }],
    };
    member.admin(doc! { "replSetInitiate": set }).await;
    Mongo::primary(std::slice::from_ref(&member)).await;
    member
}

impl Mongo {
    /// The `mongos`. The collections are sharded as the manual says, and chunks move only when a test moves one.
    pub async fn sharded() -> Self {
        let (config, second) = tokio::join!(
            shard(SHARDS[0], "--configsvr"),
            shard(SHARDS[1], "--shardsvr")
        );
        let port = free_port();
        let mut command = Command::new("mongos");
        command
            .args(["--bind_ip", "127.0.0.1", "--nounixsocket"])
            .args(["--port", &port.to_string()])
            .args(["--configdb", &format!("config/127.0.0.1:{}", config.port)])
            .args(["--setParameter", "enableTestCommands=1"]);
        let second_set = format!("second/127.0.0.1:{}", second.port);
        let router = Self {
            process: Process::start(command, port).await,
            port,
            shards: vec![config, second],
            _data: TempDir::new().unwrap(),
        };
        for command in [
            doc! { "transitionFromDedicatedConfigServer": 1 },
            doc! { "addShard": second_set, "name": SHARDS[1] },
            doc! { "balancerStop": 1 },
        ] {
            router.admin(command).await;
        }
        for name in ["articles", "blobs", "claims", "history"] {
            let key = match name {
                "history" => doc! { "_id": 1 },
                _ => doc! { "_id": "hashed" },
            };
            let collection = format!("diptych.{name}");
            router
                .admin(doc! { "shardCollection": collection, "key": key })
                .await;
        }
        router
    }

    async fn chunks_of_articles(&self) -> Vec<Document> {
        let config = self.client().await.database("config");
        let collections = config.collection::<Document>("collections");
        let articles = collections.find_one(doc! { "_id": "diptych.articles" });
        let articles = articles.await.unwrap().unwrap();
        let chunks = config.collection("chunks");
        let found = chunks.find(doc! { "uuid": articles.get("uuid") });
        let found = found.sort(doc! { "min": 1 }).await.unwrap();
        found.try_collect().await.unwrap()
    }

    /// Moves one of the two chunks of `articles` to the other shard.
    pub async fn move_chunk(&self, which: usize) {
        let chunk = self.chunks_of_articles().await.swap_remove(which);
        let other = SHARDS
            .into_iter()
            .find(|name| chunk.get_str("shard").unwrap() != *name);
        let command = doc! {
            "moveRange": "diptych.articles",
            "min": chunk.get("min"),
            "max": chunk.get("max"),
            "toShard": other,
            "waitForDelete": true,
        };
        let admin = self.client().await.database("admin");
        // It gives up when it cannot catch up with the writes, or meets a transaction.
        until("the chunk has moved", 120, async || {
            admin.run_command(command.clone()).await.is_ok()
        })
        .await;
    }
}
