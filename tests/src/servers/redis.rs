//! One Redis server.

use std::{path::Path, process::Command, sync::LazyLock};

use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::RedisCluster;
use crate::{Process, free_port, repository, until};

pub struct Redis {
    pub process: Process,
    pub port: u16,
    pub data: TempDir,
    /// If this node holds a cluster's version: the cluster's URL, and the rest of it.
    pub(super) cluster: Option<(String, RedisCluster)>,
}

impl Redis {
    pub async fn start(arguments: &[&str]) -> Self {
        Self::configured("", arguments).await
    }

    /// For a test that needs no particular kind.
    pub async fn usual() -> Self {
        /// Carries the cluster's links, which must work while a test blocks its own thread.
        static LINKS: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
        if !super::on_clusters() {
            return Self::start(&[]).await;
        }
        let start = async || RedisCluster::start(false, "").await.into_one().await;
        let started = tokio::task::spawn_blocking(move || LINKS.block_on(start()));
        started.await.unwrap()
    }

    /// The oldest version that is supported.
    pub async fn oldest(settings: &str) -> Self {
        let program = repository().join(".tools/redis-6.2/bin/redis-server");
        Self::of(&program, free_port(), settings, &[]).await
    }

    /// With a settings file, which a Sentinel must have.
    pub async fn configured(settings: &str, arguments: &[&str]) -> Self {
        Self::on(free_port(), settings, arguments).await
    }

    pub async fn on(port: u16, settings: &str, arguments: &[&str]) -> Self {
        Self::of("redis-server".as_ref(), port, settings, arguments).await
    }

    async fn of(program: &Path, port: u16, settings: &str, arguments: &[&str]) -> Self {
        let data = TempDir::new().unwrap();
        let mut command = Command::new(program);
        std::fs::write(
            data.path().join("redis.conf"),
            format!("port {port}\nbind 127.0.0.1\nsave \"\"\n{settings}"),
        )
        .unwrap();
        command
            .current_dir(data.path())
            .arg("./redis.conf")
            .args(arguments);
        Self {
            process: Process::start(command, port).await,
            port,
            data,
            cluster: None,
        }
    }

    pub fn url(&self) -> String {
        match &self.cluster {
            Some((url, _)) => url.clone(),
            None => self.own_url(),
        }
    }

    /// This one, and the rest of its cluster.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let others = self.cluster.iter().flat_map(|(_, rest)| &rest.nodes);
        std::iter::once(self).chain(others)
    }

    /// Of this node alone.
    pub fn own_url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// `words` are separated by spaces.
    pub async fn run<T: redis::FromRedisValue>(&self, words: &str) -> T {
        self.attempt(words).await.unwrap()
    }

    pub async fn attempt<T: redis::FromRedisValue>(&self, words: &str) -> redis::RedisResult<T> {
        let mut command = redis::Cmd::new();
        command.arg(words.split(' ').collect::<Vec<_>>());
        let client = redis::Client::open(self.own_url()).unwrap();
        command
            .query_async(&mut client.get_multiplexed_async_connection().await?)
            .await
    }

    /// Waits until this replica has taken the place of its primary.
    pub async fn promoted(&self) {
        until("the replica is promoted", 60, async || {
            let replication: String = self.run("INFO replication").await;
            replication.contains("role:master")
        })
        .await;
    }

    /// Waits until this many other clients are connected.
    pub async fn connected(&self, clients: usize) {
        until("Redis has its clients", 20, async || {
            self.run::<String>("CLIENT LIST TYPE normal")
                .await
                .lines()
                .count()
                > clients
        })
        .await;
    }
}
