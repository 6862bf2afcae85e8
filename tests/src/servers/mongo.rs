//! A MongoDB server, or a replica set.

use std::process::Command;

use mongodb::{
    Client, Collection,
    bson::{Document, doc},
};
use tempfile::TempDir;

use crate::{Process, Proxy, eventually, free_port, repository, until};

pub struct Mongo {
    pub process: Process,
    pub port: u16,
    /// If this is a `mongos`, its shards.
    pub shards: Vec<Mongo>,
    pub(super) _data: TempDir,
}

impl Mongo {
    pub async fn start(arguments: &[&str]) -> Self {
        Self::run(Command::new("mongod"), arguments).await
    }

    /// The last version without the `bulkWrite` command.
    pub async fn version_7() -> Self {
        let program = repository().join(".tools/mongodb-7.0/bin/mongod");
        Self::run(Command::new(program), &[]).await
    }

    async fn run(mut command: Command, arguments: &[&str]) -> Self {
        let data = TempDir::new().unwrap();
        let port = free_port();
        command
            .args([
                "--bind_ip",
                "127.0.0.1",
                "--port",
                &port.to_string(),
                "--nounixsocket",
                "--dbpath",
            ])
            .arg(data.path());
        command
            .args(["--setParameter", "enableTestCommands=1"])
            .args(arguments);
        if !arguments.contains(&"--wiredTigerCacheSizeGB") {
            command.args(["--wiredTigerCacheSizeGB", "0.25"]);
        }
        Self {
            process: Process::start(command, port).await,
            port,
            shards: Vec::new(),
            _data: data,
        }
    }

    /// For a test that needs no particular kind.
    pub async fn usual() -> Self {
        if super::on_clusters() {
            return Self::sharded().await;
        }
        Self::start(&[]).await
    }

    /// For a test that needs transactions.
    pub async fn with_transactions() -> Self {
        if super::on_clusters() {
            return Self::sharded().await;
        }
        Self::replica_set_of_one().await
    }

    pub async fn replica_set_of_one() -> Self {
        let member = Self::start(&["--replSet", "rs"]).await;
        Self::initiate(std::slice::from_ref(&member), [member.port].into_iter()).await;
        member
    }

    /// Three members, and their URL.
    pub async fn replica_set() -> (Vec<Self>, String) {
        let members = Self::members().await;
        let url = Self::initiate(&members, members.iter().map(|member| member.port)).await;
        (members, url)
    }

    pub async fn members() -> Vec<Self> {
        futures_util::future::join_all([(); 3].map(|()| {
            Self::start(&[
                "--replSet",
                "rs",
                "--setParameter",
                "shutdownTimeoutMillisForSignaledShutdown=1000",
            ])
        }))
        .await
    }

    /// What is in the first message of each connection that this member makes to another.
    pub fn signature(&self) -> String {
        format!(":{}\0", self.port)
    }

    /// Stops one member from fetching the others' writes. It goes on answering, with what it has.
    pub fn make_lag(members: &[Self], links: &[Proxy], lagging: usize) {
        for (_, link) in links
            .iter()
            .enumerate()
            .filter(|(member, _)| *member != lagging)
        {
            let signature = members[lagging].signature();
            link.cut_those(move |first| first.contains(&signature));
        }
    }

    /// Cuts the primary off from everything but the client with this `appName`, and that client from the other
    /// members, which elect a new primary at once. The old one takes two seconds to notice.
    pub async fn depose(members: &[Self], links: &[Proxy], primary: usize, client: &'static str) {
        for (member, link) in links.iter().enumerate() {
            let signature = members[primary].signature();
            link.cut_those(move |first| {
                (first.contains(&signature) || first.contains(client)) != (member == primary)
            });
        }
        // Only the one with the newer data can win.
        for other in [1, 2].map(|step| &members[(primary + step) % 3]) {
            let admin = other.client().await.database("admin");
            if admin.run_command(doc! { "replSetStepUp": 1 }).await.is_ok() {
                return;
            }
        }
    }

    /// Three members that are known by their links, and the set's URL.
    pub async fn linked_replica_set() -> (Vec<Self>, Vec<Proxy>, String) {
        let members = Self::members().await;
        let mut links = Vec::new();
        for member in &members {
            links.push(Proxy::to(member.port).await);
        }
        let url = Self::initiate(&members, links.iter().map(|link| link.port)).await;
        (members, links, url)
    }

    /// Makes a set of members that are known by these ports.
    pub async fn initiate(members: &[Self], ports: impl Iterator<Item = u16>) -> String {
        let hosts: Vec<_> = ports.map(|port| format!("127.0.0.1:{port}")).collect();
        let listed: Vec<_> = hosts
            .iter()
            .zip(0..)
            .map(|(host, id)| doc! { "_id": id, "host": host })
            .collect();
        let settings = doc! { "electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 500 };
        members[0]
            .admin(doc! { "replSetInitiate": { "_id": "rs", "members": listed, "settings": settings } })
            .await;
        Self::primary(members).await;
        format!("mongodb://{}/?replicaSet=rs", hosts.join(","))
    }

    pub async fn primary(members: &[Self]) -> usize {
        eventually("a primary is elected", 60, async || {
            for (place, member) in members.iter().enumerate() {
                if member.is("isWritablePrimary").await {
                    return Some(place);
                }
            }
            None
        })
        .await
    }

    /// What `hello` says. False also while it cannot answer.
    pub async fn is(&self, role: &str) -> bool {
        let hello = self
            .client()
            .await
            .database("admin")
            .run_command(doc! { "hello": 1 })
            .await;
        hello.is_ok_and(|hello| hello.get_bool(role).unwrap_or(false))
    }

    pub fn url(&self) -> String {
        format!("mongodb://127.0.0.1:{}/diptych", self.port)
    }

    pub async fn client(&self) -> Client {
        Client::with_uri_str(format!("{}?directConnection=true&appName=test", self.url()))
            .await
            .unwrap()
    }

    pub async fn collection(&self, name: &str) -> Collection<Document> {
        self.client().await.database("diptych").collection(name)
    }

    pub async fn admin(&self, command: Document) -> Document {
        self.client()
            .await
            .database("admin")
            .run_command(command)
            .await
            .unwrap()
    }

    /// Every query of `articles` that Diptych makes during `work`. A `mongos` has no profiler, so its shards are asked.
    pub async fn profile(&self, work: impl Future<Output = ()>) -> Vec<Document> {
        let servers = match &self.shards[..] {
            [] => std::slice::from_ref(self),
            shards => shards,
        };
        let mut databases = Vec::new();
        for server in servers {
            let database = server.client().await.database("diptych");
            database.run_command(doc! { "profile": 2 }).await.unwrap();
            databases.push(database);
        }
        work.await;
        let mut queries = Vec::new();
        for database in databases {
            database.run_command(doc! { "profile": 0 }).await.unwrap();
            let profile = database.collection("system.profile");
            let found = profile.find(doc! { "ns": "diptych.articles", "appName": "diptych" });
            let found = futures_util::TryStreamExt::try_collect::<Vec<_>>(found.await.unwrap());
            queries.extend(found.await.unwrap());
        }
        queries
    }

    /// Waits until Diptych has made its indexes, which on a busy machine outlasts a request's deadline.
    pub async fn prepared(&self) {
        let meta = self.collection("meta").await;
        until("the indexes are made", 60, async || {
            meta.find_one(doc! {}).await.unwrap().is_some()
        })
        .await;
    }

    /// Makes a large site quickly: `s<n>` is a stored copy of a live article, newer as `n` rises, in the topic
    /// `t<n mod 10>`. Copies have no aliases and no history.
    pub async fn copy_article(&self, slug: &str, numbers: std::ops::Range<usize>) {
        self.vary_article(slug, numbers, |_| ()).await;
    }

    /// As [`Self::copy_article`], with a change to each copy.
    pub async fn vary_article(
        &self,
        slug: &str,
        numbers: std::ops::Range<usize>,
        mut vary: impl FnMut(&mut Document),
    ) {
        let articles = self.collection("articles").await;
        let original = articles
            .find_one(doc! { "_id": slug })
            .await
            .unwrap()
            .unwrap();
        let mut copy = |n: &usize| {
            let mut copy = original.clone();
            // It is worked out again from `live`, as for an article of format 1.
            copy.remove("placement");
            let slug = format!("s{n}");
            let topic = format!("t{}", n % 10);
            let public_id = &diptych_article::Digest::of(slug.as_bytes()).to_string()[..12];
            copy.extend(doc! { "_id": &slug, "publicId": public_id, "position": format!("2000 {n:09}"), "outbox": [], "unaudited": [] });
            copy.get_document_mut("live")
                .unwrap()
                .extend(doc! { "topic": &topic, "aliases": [] });
            for part in ["draft", "published"] {
                copy.get_document_mut(part)
                    .unwrap()
                    .get_document_mut("topic")
                    .unwrap()
                    .insert("slug", &topic);
            }
            vary(&mut copy);
            copy
        };
        for chunk in numbers.collect::<Vec<_>>().chunks(500) {
            articles
                .insert_many(chunk.iter().map(&mut copy).collect::<Vec<_>>())
                .await
                .unwrap();
        }
    }

    /// While `refuse` holds, nothing can be written to this collection.
    pub async fn refuse_writes(&self, collection: &str, refuse: bool) {
        let validator = if refuse {
            doc! { "_id": { "$exists": false } }
        } else {
            doc! {}
        };
        let database = self.client().await.database("diptych");
        database.create_collection(collection).await.ok();
        database
            .run_command(doc! { "collMod": collection, "validator": validator })
            .await
            .unwrap();
    }

    /// From now on, fails or delays the commands that `data` names, as MongoDB's `failCommand` does.
    pub async fn fail_commands(&self, data: Document) {
        self.admin(doc! { "configureFailPoint": "failCommand", "mode": "alwaysOn", "data": data })
            .await;
    }

    /// Delays Diptych's next `command` on `collection`. The future ends once that command has arrived.
    pub async fn stall(
        &self,
        command: &str,
        collection: &str,
        milliseconds: i32,
    ) -> impl Future<Output = ()> + use<> {
        let data = doc! {
            "failCommands": [command],
            "namespace": format!("diptych.{collection}"),
            "appName": "diptych",
            "blockConnection": true,
            "blockTimeMS": milliseconds,
        };
        let set = self
            .admin(
                doc! { "configureFailPoint": "failCommand", "mode": { "times": 1 }, "data": data },
            )
            .await;
        let before = set
            .get("count")
            .and_then(|count| count.as_i64().or(count.as_i32().map(i64::from)))
            .unwrap();
        let admin = self.client().await.database("admin");
        async move {
            let wait = doc! { "waitForFailPoint": "failCommand", "timesEntered": before + 1, "maxTimeMS": 20_000 };
            admin.run_command(wait).await.unwrap();
        }
    }
}
