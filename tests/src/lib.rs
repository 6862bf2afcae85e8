//! Runs Diptych and its real dependencies as processes on loopback, for the tests and the benchmarks.
//! Everything that is started here is killed when its value is dropped.

mod api;
mod browser;
mod collector;
mod fleet;
mod flood;
mod issuer;
pub mod pairs;
mod process;
mod provider;
mod proxy;
mod receivers;
pub mod robustness;
mod servers;
mod site;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

pub use api::{Answer, Http, draft, draft_at, draft_with, page_below};
pub use browser::{Browser, web_tool};
pub use collector::{Collector, Span};
pub use fleet::{Fleet, Service};
pub use flood::{Flood, FloodKind, large_site};
pub use issuer::{MockIssuer, SigningKey};
pub use process::{Process, finished, free_port};
pub use provider::{Provider, SignIn};
pub use proxy::Proxy;
pub use receivers::{S3, Varnish, Webhook, serve};
pub use servers::{Mongo, Redis, RedisCluster};
pub use site::{Node, Site, TOKEN, binary, binary_after, built};

/// Waits until `look` finds something, and panics if it has not within `seconds`.
pub async fn eventually<T>(
    what: &str,
    seconds: u64,
    mut look: impl AsyncFnMut() -> Option<T>,
) -> T {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "not within {seconds} s: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub async fn until(what: &str, seconds: u64, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, seconds, async || holds().await.then_some(())).await;
}

/// A time for a schedule.
pub fn in_seconds(seconds: i64) -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds)).to_string()
}

/// A folder with an authority (`ca.crt`), a certificate for 127.0.0.1 (`tls.crt`, `tls.key`), and those two as `both.pem`.
pub fn certificates() -> tempfile::TempDir {
    let script = "key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'
        openssl req -x509 $key -subj /CN=test-ca -keyout ca.key -out ca.crt
        openssl req -x509 $key -subj /CN=server -CA ca.crt -CAkey ca.key -keyout tls.key -out tls.crt \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false
        cat tls.crt tls.key > both.pem";
    let folder = tempfile::tempdir().unwrap();
    assert!(
        std::process::Command::new("sh")
            .current_dir(&folder)
            .args(["-ec", script])
            .output()
            .unwrap()
            .status
            .success()
    );
    folder
}

/// A file that lasts as long as its value.
pub fn file_with(text: &str) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, text).unwrap();
    path
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A program of tests/python/requirements.txt.
pub fn python_tool(name: &str) -> PathBuf {
    let path = repository().join(".tools/python/bin").join(name);
    assert!(path.exists(), "{name} is missing; tests/run installs it");
    path
}

/// Runs a program to its end while the test's own servers go on. Answers whether it succeeded, and all that it printed.
pub async fn run(command: &mut tokio::process::Command) -> (bool, String) {
    let running = command.kill_on_drop(true).output();
    let output = tokio::time::timeout(Duration::from_secs(300), running);
    let output = output.await.unwrap().unwrap();
    let said = [output.stdout, output.stderr].concat();
    (
        output.status.success(),
        String::from_utf8_lossy(&said).into(),
    )
}

/// Third-party test data, which is kept beside the repository. Without it a test says that it is skipped, or
/// fails if `CI` is set.
pub fn outside(name: &str) -> Option<PathBuf> {
    let path = repository().join("../shared").join(name);
    if !path.exists() {
        assert!(
            std::env::var_os("CI").is_none(),
            "../shared/{name} is missing"
        );
        // Past the test runner's capture, so that the skip is seen.
        let note = format!("SKIPPED: ../shared/{name} is missing\n");
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
    path.canonicalize().ok()
}

/// The first group of each match.
pub fn captures(pattern: &str, text: &str) -> Vec<String> {
    regex::Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

/// Makes one test for each store out of an `async fn(Site)`.
#[macro_export]
macro_rules! on_both_stores {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test($crate::Site::embedded(&[]).await).await;
            }

            #[tokio::test]
            async fn mongodb() {
                super::$test($crate::Site::real(&[]).await).await;
            }
        }
    )+};
}
