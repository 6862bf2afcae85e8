//! Diptych itself: one process, or a whole site with its dependencies.

use std::{
    ops::{Deref, DerefMut},
    path::PathBuf,
    process::{Command, Output},
};

use diptych_runtime::client::Peer;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Answer, Http, Mongo, Process, Redis, captures, draft, free_port, until};

pub const TOKEN: &str = "a-token-for-the-tests";

/// The `diptych` that was built with the running test or benchmark, with no settings from outside and the usual
/// soft limit on open files. `DIPTYCH_TEST_BINARY` names another, such as an earlier release's.
pub fn binary() -> Command {
    binary_after("ulimit -Sn 1024")
}

/// A program that was built with the running test or benchmark.
pub fn built(name: &str) -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .join(name)
}

/// As [`binary`], started by a shell that first runs `script`.
pub fn binary_after(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command
        .env_clear()
        .args(["-ec", &format!("{script}\nexec \"$0\" \"$@\"")]);
    command.arg(std::env::var_os("DIPTYCH_TEST_BINARY").unwrap_or(built("diptych").into()));
    command
}

pub struct Node {
    pub process: Process,
    pub public: Http,
    pub admin: Http,
    pub public_port: u16,
    pub grpc_port: u16,
    pub folder: TempDir,
}

impl Node {
    /// `diptych serve` with these roles and flags.
    pub async fn start(arguments: &[&str]) -> Self {
        Self::on(free_port(), arguments, &[]).await
    }

    pub async fn on(public_port: u16, arguments: &[&str], environment: &[(&str, &str)]) -> Self {
        let mut command = binary();
        command.envs(environment.iter().copied());
        Self::launch(command, public_port, arguments).await
    }

    pub async fn launch(mut command: Command, public_port: u16, arguments: &[&str]) -> Self {
        let admin_port = free_port();
        let grpc_port = free_port();
        let folder = TempDir::new().unwrap();
        for (name, port) in [
            ("LISTEN", public_port),
            ("ADMIN_LISTEN", admin_port),
            ("GRPC_LISTEN", grpc_port),
        ] {
            command.env(format!("DIPTYCH_{name}"), format!("127.0.0.1:{port}"));
        }
        command
            .current_dir(folder.path())
            .env("DIPTYCH_TOKEN", TOKEN)
            .arg("serve")
            .args(arguments);
        let process = Process::start(command, admin_port).await;
        let node = Self {
            process,
            public: Http::new(public_port),
            admin: Http::new(admin_port),
            public_port,
            grpc_port,
            folder,
        };
        node.ready().await;
        node
    }

    pub async fn ready(&self) {
        until("Diptych is ready", 300, async || {
            Answer::attempt(self.admin.request("GET", "/readyz"))
                .await
                .is_ok_and(|answer| answer.status != 503)
        })
        .await;
    }

    /// After `kill -9`, if it is still running.
    pub async fn restart(&mut self) {
        self.process.restart().await;
        self.ready().await;
    }

    pub fn grpc_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.grpc_port)
    }

    pub fn grpc(&self) -> Peer {
        Peer::new(&self.grpc_url().parse().unwrap(), &Default::default())
            .unwrap()
            .with_token(TOKEN)
            .unwrap()
    }

    /// A client command that talks to this process.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = binary();
        command
            .current_dir(self.folder.path())
            .env("DIPTYCH_TOKEN", TOKEN)
            .env("DIPTYCH_DRAFT_URL", self.grpc_url())
            .args(arguments);
        command
    }

    /// The exit code, and all that it printed.
    pub async fn cli(&self, arguments: &[&str]) -> (i32, String) {
        let Output {
            status,
            stdout,
            stderr,
        } = tokio::process::Command::from(self.command(arguments))
            .output()
            .await
            .unwrap();
        (
            status.code().unwrap(),
            String::from_utf8([stdout, stderr].concat()).unwrap(),
        )
    }

    /// Imports and publishes a folder, which must go through, and answers the import's counts.
    pub async fn move_in(&self, folder: &std::path::Path) -> Value {
        let source = "https://example.org/{path}";
        let (code, said) = self
            .cli(&[
                "import",
                folder.to_str().unwrap(),
                "--publish",
                "--source",
                source,
                "--json",
            ])
            .await;
        assert_eq!(code, 0, "{said}");
        serde_json::from_str::<Value>(&said).unwrap()["counts"].take()
    }

    /// A request to the JSON API.
    pub fn request(&self, method: &str, path: &str) -> reqwest::RequestBuilder {
        self.admin
            .request(method, &format!("/v1/{path}"))
            .bearer_auth(TOKEN)
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request("GET", path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request("POST", path).json(&body)).await
    }

    pub async fn article(&self, slug: &str) -> Value {
        self.get(&format!("articles/{slug}")).await.ok()
    }

    pub async fn save(&self, slug: &str, expected: u64, draft: Value) -> Answer {
        let body = json!({ "expectedDraftRevision": expected, "draft": draft });
        Answer::to(
            self.request("PUT", &format!("articles/{slug}/draft"))
                .json(&body),
        )
        .await
    }

    pub fn publishing(&self, slug: &str, draft: u64, state: u64) -> reqwest::RequestBuilder {
        let body = json!({ "expectedDraftRevision": draft, "expectedStateRevision": state });
        self.request("POST", &format!("articles/{slug}/publish"))
            .json(&body)
    }

    pub async fn publish(&self, slug: &str, draft: u64, state: u64) -> Answer {
        Answer::to(self.publishing(slug, draft, state)).await
    }

    pub async fn unpublish(&self, slug: &str, published: u64, state: u64) -> Answer {
        let body =
            json!({ "expectedPublishedRevision": published, "expectedStateRevision": state });
        self.post(&format!("articles/{slug}/unpublish"), body).await
    }

    pub async fn save_edition(
        &self,
        slug: &str,
        locale: &str,
        expected: u64,
        edition: &Value,
    ) -> Answer {
        let body = json!({ "expectedDraftRevision": expected, "edition": edition });
        Answer::to(
            self.request("PUT", &format!("articles/{slug}/draft/{locale}"))
                .json(&body),
        )
        .await
    }

    pub async fn rollback(&self, slug: &str, to: u64, state: u64) -> Answer {
        self.post(
            &format!("articles/{slug}/rollback"),
            json!({ "toStateRevision": to, "expectedStateRevision": state }),
        )
        .await
    }

    pub fn scheduling(
        &self,
        slug: &str,
        draft: u64,
        state: u64,
        at: &str,
    ) -> reqwest::RequestBuilder {
        let body =
            json!({ "expectedDraftRevision": draft, "expectedStateRevision": state, "at": at });
        self.request("POST", &format!("articles/{slug}/schedule"))
            .json(&body)
    }

    pub async fn schedule(&self, slug: &str, draft: u64, state: u64, at: &str) -> Answer {
        Answer::to(self.scheduling(slug, draft, state, at)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::to(self.request("DELETE", path)).await
    }

    /// Saves this draft over the article's current one, and publishes it.
    pub async fn release(&self, slug: &str, draft: Value) -> Value {
        self.try_release(slug, draft).await.ok()
    }

    /// The same, with whatever the publish answers.
    pub async fn try_release(&self, slug: &str, draft: Value) -> Answer {
        let current = self.get(&format!("articles/{slug}")).await.json()["draftRevision"]
            .as_u64()
            .unwrap_or(0);
        let saved = self.save(slug, current, draft).await.ok();
        let revision = |name: &str| saved[name].as_u64().unwrap();
        self.publish(slug, revision("draftRevision"), revision("stateRevision"))
            .await
    }

    /// The field and code of each violation that refuses this draft's publish.
    pub async fn refusal(&self, slug: &str, draft: Value) -> Vec<String> {
        fields_and_codes(
            &self
                .try_release(slug, draft)
                .await
                .problem(422, "DRAFT_INVALID")["violations"],
        )
    }

    /// The field and code of each warning of the saved draft's dry run.
    pub async fn warnings(&self, slug: &str) -> Vec<String> {
        fields_and_codes(
            &self
                .post(&format!("articles/{slug}/check"), json!({}))
                .await
                .ok()["warnings"],
        )
    }

    /// Unpublishes whatever is live.
    pub async fn withdraw(&self, slug: &str) {
        let article = self.article(slug).await;
        let [published, state] =
            ["publishedRevision", "stateRevision"].map(|name| article[name].as_u64().unwrap());
        self.unpublish(slug, published, state).await.ok();
    }

    pub async fn release_text(&self, slug: &str, text: &str) -> Value {
        self.release(slug, draft(text)).await
    }

    /// The sum of the series whose name and labels begin with this.
    pub async fn metric(&self, series: &str) -> f64 {
        let values = captures(
            &format!(r"(?m)^{}.* (\S+)$", regex::escape(series)),
            &self.admin.get("/metrics").await.text(),
        );
        values
            .iter()
            .map(|value| value.parse::<f64>().unwrap())
            .sum()
    }

    /// How many calls this process's reader has answered.
    pub async fn reader_calls(&self) -> f64 {
        self.metric("diptych_requests_total{method=\"ReaderService/")
            .await
    }
}

/// A process with the gateway role, and what it depends on.
pub struct Site {
    pub node: Node,
    pub mongo: Option<Mongo>,
    pub redis: Option<Redis>,
}

impl Site {
    pub async fn embedded(arguments: &[&str]) -> Self {
        Self {
            node: Node::start(arguments).await,
            mongo: None,
            redis: None,
        }
    }

    /// Every role in one process, on MongoDB and Redis.
    pub async fn real(arguments: &[&str]) -> Self {
        Self::on(Mongo::usual().await, arguments).await
    }

    pub async fn on(mongo: Mongo, arguments: &[&str]) -> Self {
        let redis = Redis::usual().await;
        let node = Node::start(
            &[
                &["--mongo-url", &mongo.url(), "--redis-url", &redis.url()],
                arguments,
            ]
            .concat(),
        )
        .await;
        mongo.prepared().await;
        Self {
            node,
            mongo: Some(mongo),
            redis: Some(redis),
        }
    }

    /// Every role in one process of this build.
    pub async fn of(binary: &std::path::Path, mongo: Mongo) -> Self {
        let redis = Redis::start(&[]).await;
        let flags = ["--mongo-url", &mongo.url(), "--redis-url", &redis.url()];
        let node = Node::launch(Command::new(binary), free_port(), &flags).await;
        mongo.prepared().await;
        Self {
            node,
            mongo: Some(mongo),
            redis: Some(redis),
        }
    }

    /// Five processes: the gateway, and the draft, publish, renderer and reader services.
    pub async fn split(arguments: &[&str]) -> (Self, [Node; 4]) {
        let (mongo, redis) = tokio::join!(Mongo::usual(), Redis::usual());
        let mongo_url = mongo.url();
        let redis_url = redis.url();
        let role = async |own: &[&str]| Node::start(&[own, arguments].concat()).await;
        let draft = role(&["draft", "--mongo-url", &mongo_url]).await;
        let reader = role(&["reader", "--mongo-url", &mongo_url]).await;
        let renderer = role(&["renderer"]).await;
        let publish = role(&[
            "publish",
            "--mongo-url",
            &mongo_url,
            "--redis-url",
            &redis_url,
            "--renderer-url",
            &renderer.grpc_url(),
        ])
        .await;
        let urls = [draft.grpc_url(), publish.grpc_url(), reader.grpc_url()];
        let node = role(&[
            "gateway",
            "--redis-url",
            &redis_url,
            "--draft-url",
            &urls[0],
            "--publish-url",
            &urls[1],
            "--reader-url",
            &urls[2],
        ])
        .await;
        mongo.prepared().await;
        (
            Self {
                node,
                mongo: Some(mongo),
                redis: Some(redis),
            },
            [draft, publish, renderer, reader],
        )
    }

    /// Another gateway, which uses this process's reader.
    pub async fn another_gateway(&self, arguments: &[&str]) -> Node {
        let shared = [
            "gateway",
            "--redis-url",
            &self.redis().url(),
            "--reader-url",
            &self.grpc_url(),
            "--base-url",
            &self.public.base,
        ];
        Node::start(&[&shared, arguments].concat()).await
    }

    pub fn mongo(&self) -> &Mongo {
        self.mongo.as_ref().unwrap()
    }

    pub fn redis(&self) -> &Redis {
        self.redis.as_ref().unwrap()
    }
}

impl Deref for Site {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl DerefMut for Site {
    fn deref_mut(&mut self) -> &mut Node {
        &mut self.node
    }
}

fn fields_and_codes(findings: &Value) -> Vec<String> {
    let both = |found: &Value| {
        format!(
            "{} {}",
            found["field"].as_str().unwrap(),
            found["code"].as_str().unwrap()
        )
    };
    findings.as_array().unwrap().iter().map(both).collect()
}
