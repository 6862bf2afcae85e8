//! Two replicas of every role, each pair behind one address.

use std::process::Command;

use crate::{Node, Proxy, binary, free_port, until};

pub struct Service {
    pub role: &'static str,
    pub replicas: Vec<Node>,
    /// The way to each replica: to its gRPC listener, or a gateway's public one.
    pub links: Vec<Proxy>,
    pub front: Proxy,
}

impl Service {
    async fn start(
        program: &impl Fn() -> Command,
        role: &'static str,
        arguments: [Vec<&str>; 2],
    ) -> Self {
        let mut replicas = Vec::new();
        let mut links = Vec::new();
        for arguments in arguments {
            let arguments = [&[role], &arguments[..]].concat();
            let node = Node::launch(program(), free_port(), &arguments).await;
            links.push(
                Proxy::to(if role == "gateway" {
                    node.public_port
                } else {
                    node.grpc_port
                })
                .await,
            );
            replicas.push(node);
        }
        let service = Self {
            role,
            replicas,
            front: Proxy::to(links[0].port).await,
            links,
        };
        service.leave_out(None);
        service
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.front.port)
    }

    /// Has every caller use this replica, until `leave_out(None)` and its next connection.
    pub async fn use_only(&self, replica: usize) {
        self.leave_out(Some(1 - replica));
        self.links[1 - replica].cut();
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        self.links[1 - replica].mend();
    }

    /// As Kubernetes does it: a replica that says it is unready gets no new connections, until it is back.
    pub async fn restart_gracefully(&mut self, replica: usize) {
        let node = &self.replicas[replica];
        node.process.interrupt();
        until("it is unready, and still answers", 5, async || {
            node.admin.get("/readyz").await.status == 503
        })
        .await;
        self.leave_out(Some(replica));
        let node = &mut self.replicas[replica];
        assert!(node.process.terminate().await.success());
        node.restart().await;
        self.leave_out(None);
    }

    /// New connections go to every replica but this one.
    pub fn leave_out(&self, replica: Option<usize>) {
        self.front.route_to(
            (0..2)
                .filter(|other| Some(*other) != replica)
                .map(|other| self.links[other].port)
                .collect(),
        );
    }
}

/// The gateway is last.
pub struct Fleet(pub [Service; 5]);

impl Fleet {
    pub async fn start(mongo_url: &str, redis_url: &str, arguments: &[&str]) -> Self {
        Self::of(binary, mongo_url, redis_url, arguments).await
    }

    pub async fn of(
        program: impl Fn() -> Command,
        mongo_url: &str,
        redis_url: &str,
        arguments: &[&str],
    ) -> Self {
        Self::with_own_urls(
            program,
            [mongo_url; 2],
            redis_url,
            mongo_url,
            redis_url,
            arguments,
        )
        .await
    }

    /// Each reader has a MongoDB URL of its own, and the publishers have a Redis URL.
    pub async fn with_own_urls(
        program: impl Fn() -> Command,
        reader_urls: [&str; 2],
        publishers_redis_url: &str,
        mongo_url: &str,
        redis_url: &str,
        arguments: &[&str],
    ) -> Self {
        let common = [&["--base-url", "https://example.org"], arguments].concat();
        let start = async |role, own: &[&str]| {
            Service::start(&program, role, [(); 2].map(|()| [own, &common].concat())).await
        };
        let mongo = ["--mongo-url", mongo_url];
        let redis = ["--redis-url", redis_url];
        let draft = start("draft", &mongo).await;
        let reader = Service::start(
            &program,
            "reader",
            reader_urls.map(|url| [&["--mongo-url", url], &common[..]].concat()),
        )
        .await;
        let renderer = start("renderer", &[]).await;
        let publish = start(
            "publish",
            &[
                mongo,
                ["--redis-url", publishers_redis_url],
                ["--renderer-url", &renderer.url()],
            ]
            .concat(),
        )
        .await;
        let gateway = start(
            "gateway",
            &[
                redis,
                ["--draft-url", &draft.url()],
                ["--publish-url", &publish.url()],
                ["--reader-url", &reader.url()],
            ]
            .concat(),
        )
        .await;
        Self([draft, reader, renderer, publish, gateway])
    }

    pub fn gateways(&self) -> &[Node] {
        &self.0[4].replicas
    }
}
