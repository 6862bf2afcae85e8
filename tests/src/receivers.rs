//! What events are delivered to: a webhook receiver, Varnish, and an S3 server for the archive.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::Command,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{net::TcpListener, sync::watch};
use tokio_util::task::AbortOnDropHandle;

use crate::{Answer, Http, Process, free_port, repository, until};

/// Serves `routes` on a new port, until the handle is dropped.
pub async fn serve(routes: Router) -> (String, AbortOnDropHandle<()>) {
    let address = format!("127.0.0.1:{}", free_port());
    let listener = TcpListener::bind(&address).await.unwrap();
    (
        format!("http://{address}"),
        AbortOnDropHandle::new(tokio::spawn(async {
            axum::serve(listener, routes).await.unwrap()
        })),
    )
}

#[derive(Clone)]
struct Inbox {
    /// `None` while it is frozen.
    status: watch::Sender<Option<u16>>,
    accepted: Arc<Mutex<Vec<(String, Value)>>>,
    attempts: watch::Sender<usize>,
}

/// Takes only what the Standard Webhooks project's own library verifies.
pub struct Webhook {
    pub url: String,
    inbox: Inbox,
    _server: AbortOnDropHandle<()>,
}

impl Webhook {
    pub const SECRET: &str = "whsec_YSBzZWNyZXQgZm9yIHRoZSB0ZXN0cyBvbmx5";

    pub async fn start() -> Self {
        let inbox = Inbox {
            status: watch::Sender::new(Some(204)),
            accepted: Arc::default(),
            attempts: watch::Sender::new(0),
        };
        let receive = async |State(inbox): State<Inbox>, headers: HeaderMap, body: Bytes| {
            standardwebhooks::Webhook::new(Self::SECRET)
                .unwrap()
                .verify(&body, &headers)
                .unwrap();
            inbox.attempts.send_modify(|attempts| *attempts += 1);
            let status = inbox
                .status
                .subscribe()
                .wait_for(Option::is_some)
                .await
                .unwrap()
                .unwrap();
            if status < 300 {
                inbox.accepted.lock().unwrap().push((
                    headers["webhook-id"].to_str().unwrap().into(),
                    serde_json::from_slice(&body).unwrap(),
                ));
            }
            StatusCode::from_u16(status).unwrap()
        };
        let (url, server) = serve(Router::new().fallback(receive).with_state(inbox.clone())).await;
        Self {
            url: url + "/private-path",
            inbox,
            _server: server,
        }
    }

    pub fn flags(&self) -> [&str; 4] {
        ["--webhook-url", &self.url, "--webhook-secret", Self::SECRET]
    }

    /// `None` holds every request.
    pub fn answer_with(&self, status: Option<u16>) {
        self.inbox.status.send_replace(status);
    }

    pub fn attempts(&self) -> usize {
        *self.inbox.attempts.borrow()
    }

    /// Each ID and body, repeats included.
    pub fn accepted(&self) -> Vec<(String, Value)> {
        self.inbox.accepted.lock().unwrap().clone()
    }
}

/// With the configuration in `deploy/`.
pub struct Varnish {
    pub process: Process,
    pub http: Http,
    pub port: u16,
    _folder: TempDir,
}

impl Varnish {
    pub async fn before(gateway_port: u16) -> Self {
        let folder = TempDir::new().unwrap();
        let port = free_port();
        let mut command = Command::new("varnishd");
        // As root it hands its work to another user.
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        let shipped = fs::read_to_string(repository().join("deploy/varnish/default.vcl")).unwrap();
        fs::write(
            folder.path().join("default.vcl"),
            shipped.replace("8080", &gateway_port.to_string()),
        )
        .unwrap();
        command.args([
            "-F",
            "-a",
            &format!("127.0.0.1:{port}"),
            "-T",
            "none",
            "-s",
            "malloc,64m",
            "-p",
            "vsl_space=2m",
        ]);
        command
            .arg("-f")
            .arg(folder.path().join("default.vcl"))
            .arg("-n")
            .arg(folder.path().join("work"));
        let process = Process::start(command, port).await;
        let http = Http::new(port);
        until("Varnish answers", 30, async || {
            Answer::attempt(http.request("PURGE", "/")).await.is_ok()
        })
        .await;
        Self {
            process,
            http,
            port,
            _folder: folder,
        }
    }
}

/// SeaweedFS, with the bucket `site`.
pub struct S3 {
    pub process: Process,
    pub endpoint: String,
    _folder: TempDir,
}

impl S3 {
    pub async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let port = free_port();
        let mut command = Command::new("weed");
        command
            .current_dir(&folder)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.args(
            "server -s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3.port.iceberg=0"
                .split(' '),
        );
        command.args([
            "-master.volumeSizeLimitMB=64",
            "-volume.max=20",
            "-volume.minFreeSpace=0",
            &format!("-s3.port={port}"),
        ]);
        let others = [
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc",
        ];
        command.args(others.map(|name| format!("-{name}={}", free_port())));
        let identity = r#"{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin"]},
            {"name": "anonymous", "actions": ["Admin"]}]}"#;
        fs::write(folder.path().join("s3.json"), identity).unwrap();
        command.arg("-s3.config=s3.json");
        let process = Process::start(command, port).await;
        let http = Http::new(port);
        let put = async |path: &str, body: Vec<u8>| {
            Answer::attempt(http.request("PUT", path).body(body))
                .await
                .is_ok_and(|answer| answer.status == 200)
        };
        until("the bucket is made", 60, async || {
            put("/site", Vec::new()).await
        })
        .await;
        until("the bucket takes objects", 60, async || {
            put("/site/first", vec![1; 1 << 20]).await
        })
        .await;
        Self {
            process,
            endpoint: http.base,
            _folder: folder,
        }
    }

    /// With these, no client looks for credentials anywhere else.
    pub fn environment(&self) -> [(&str, &str); 4] {
        [
            ("AWS_ENDPOINT", &self.endpoint),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_ACCESS_KEY_ID", "key"),
            ("AWS_SECRET_ACCESS_KEY", "secret"),
        ]
    }
}
