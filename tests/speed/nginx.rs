//! nginx, serving one file.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use diptych_tests::{Http, Process, free_port};
use tempfile::TempDir;

pub const PATH: &str = "/en/articles/tea";

pub struct Nginx {
    pub http: Http,
    pub port: u16,
    _process: Process,
    _folder: TempDir,
}

pub async fn serving(page: &[u8]) -> Nginx {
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
    Nginx {
        http: Http::new(port),
        port,
        _process: Process::start(command, port).await,
        _folder: folder,
    }
}
