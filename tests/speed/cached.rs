//! One cached 16 KB article, against nginx serving the same bytes and against a Varnish hit.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use diptych_tests::{Collector, Http, Process, Site, Varnish, free_port};
use tempfile::TempDir;
use tokio_util::task::AbortOnDropHandle;

use crate::measure::{Load, ROUNDS, prose, report};

const PATH: &str = "/en/articles/tea";

async fn nginx(page: &[u8]) -> (Http, Process, TempDir) {
    let folder = TempDir::new().unwrap();
    let port = free_port();
    let mut command = Command::new("nginx");
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir_all(folder.path().join("html/en/articles")).unwrap();
    fs::write(folder.path().join(format!("html{PATH}")), page).unwrap();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path tmp;"))
        .concat();
    let settings = format!(
        "daemon off; pid pid; worker_processes 2; events {{ worker_connections 1024; }}
        http {{ {temporary} access_log off; sendfile on; tcp_nopush on; open_file_cache max=100; keepalive_requests 10000000;
            default_type text/html; server {{ listen 127.0.0.1:{port} reuseport; root html; }} }}"
    );
    fs::write(folder.path().join("nginx.conf"), settings).unwrap();
    command
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(folder.path());
    (Http::new(port), Process::start(command, port).await, folder)
}

pub async fn run() {
    let real = Site::real(&["--edge-ttl", "24h"]).await;
    let embedded = Site::embedded(&[]).await;
    let traced = Site::real(&[
        "--edge-ttl",
        "24h",
        "--otlp-url",
        &Collector::start().url,
        "--log-format",
        "json",
    ])
    .await;
    // Only this one has its metrics read.
    let scraped = traced.admin.clone();
    let _scraping = AbortOnDropHandle::new(tokio::spawn(async move {
        while scraped.get("/metrics").await.status == 200 {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }));
    for site in [&real, &traced, &embedded] {
        site.release("tea", prose("tea", 14_000)).await;
    }
    let page = real.public.get(PATH).await.bytes;
    println!("The page has {} bytes.", page.len());
    let (nginx, _process, _folder) = nginx(&page).await;
    let varnish = Varnish::before(real.public_port).await;
    let mut servers = [
        ("Diptych, MongoDB and Redis", &real.public),
        ("Diptych, with telemetry", &traced.public),
        ("Diptych, embedded", &embedded.public),
        ("nginx, static file", &nginx),
        ("Varnish, cache hit", &varnish.http),
    ]
    .map(|(name, http)| (name, http, Load::default()));
    for _ in 0..ROUNDS {
        for (_, http, load) in &mut servers {
            assert!(http.get(PATH).await.shows("Title tea"));
            load.round(&[&format!("{}{PATH}", http.base)]).await;
        }
    }
    servers.iter().for_each(|(name, _, load)| load.print(name));
    crate::plot::write(
        &servers
            .each_ref()
            .map(|(name, _, load)| (*name, load.rate.median())),
    );
    let [real, traced, embedded, nginx, varnish] = servers.map(|(.., load)| load);
    report("Against nginx", real.against(&nginx), 0.7..);
    report("Against Varnish", real.against(&varnish), 1.2..);
    report(
        "With telemetry against without",
        traced.against(&real),
        0.95..,
    );
    report("Embedded, against nginx", embedded.against(&nginx), 0.9..);
}
