//! Taking and printing figures.

use std::{
    ops::RangeBounds,
    path::PathBuf,
    time::{Duration, Instant},
};

use diptych_tests::{Node, built, captures, draft};
use serde_json::Value;

pub const ROUNDS: usize = 9;

#[derive(Default)]
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn add(&mut self, sample: f64) {
        self.0
            .insert(self.0.partition_point(|other| *other < sample), sample);
    }

    /// Adds the milliseconds that `work` takes.
    pub async fn time<T>(&mut self, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let answer = work.await;
        self.add(started.elapsed().as_secs_f64() * 1000.0);
        answer
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

pub fn report(what: &str, figure: f64, target: impl RangeBounds<f64> + std::fmt::Debug) {
    let verdict = if target.contains(&figure) {
        "met"
    } else {
        "MISSED"
    };
    println!("{what}: {figure:.2} (target {target:?}, {verdict})");
}

/// This build, and then the one that `DIPTYCH_PEER_BINARY` names, if any.
pub fn builds() -> Vec<(&'static str, PathBuf)> {
    let peer = std::env::var_os("DIPTYCH_PEER_BINARY");
    let peer = peer.map(|path| ("DIPTYCH_PEER_BINARY", path.into()));
    Vec::from_iter([("This build", built("diptych"))].into_iter().chain(peer))
}

/// Rounds of `wrk -t1 -c64` against one server.
#[derive(Default)]
pub struct Load {
    pub rate: Samples,
    p50: Samples,
    p99: Samples,
}

impl Load {
    pub async fn round(&mut self, arguments: &[&str]) {
        let mut wrk = tokio::process::Command::new("wrk");
        let output = wrk
            .args(["-t1", "-c64", "-d2s", "--latency"])
            .args(arguments)
            .output()
            .await
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(
            !text.contains("Non-2xx") && !text.contains("Socket errors"),
            "{text}"
        );
        let milliseconds = |percent: u8| {
            let time = captures(&format!(r"(?m)^ +{percent}% +(\S+)"), &text).remove(0);
            let (number, unit) = time.split_at(time.find(char::is_alphabetic).unwrap());
            number.parse::<f64>().unwrap()
                * [("us", 1e-3), ("ms", 1.0), ("s", 1e3)]
                    .iter()
                    .find(|(name, _)| *name == unit)
                    .unwrap()
                    .1
        };
        self.rate
            .add(captures(r"Requests/sec: +(\S+)", &text)[0].parse().unwrap());
        self.p50.add(milliseconds(50));
        self.p99.add(milliseconds(99));
    }

    pub fn print(&self, name: &str) {
        let rate = self.rate.median();
        let p50 = self.p50.median();
        let p99 = self.p99.median();
        println!("{name}: {rate:.0} requests/s, p50 {p50:.2} ms, p99 {p99:.2} ms");
    }

    pub fn against(&self, peer: &Self) -> f64 {
        self.rate.median() / peer.rate.median()
    }
}

/// A draft with about `bytes` of prose in each edition. Its words do not repeat in any order that compresses well.
pub fn prose(mark: &str, bytes: usize) -> Value {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    let mut random = StdRng::seed_from_u64(mark.bytes().map(u64::from).sum());
    let mut draft = draft(mark);
    for (locale, letters, gap) in [("zh", '一'..='凞', ""), ("en", 'a'..='z', " ")] {
        let mut text = format!("{mark}\n\n");
        while text.len() < bytes {
            text.extend(
                (0..random.random_range(2..8)).map(|_| random.random_range(letters.clone())),
            );
            text += if random.random_ratio(1, 40) {
                "\n\n"
            } else {
                gap
            };
        }
        draft["editions"][locale]["markdown"] = text.into();
    }
    draft
}

/// Revises one of the articles `slug()` 1.2 times a second, for ever. Each publish is timed.
pub async fn keep_publishing(node: &Node, times: &mut Samples, mut slug: impl FnMut() -> String) {
    let mut pace = tokio::time::interval(Duration::from_secs_f64(1.0 / 1.2));
    loop {
        pace.tick().await;
        revise(
            node,
            &slug(),
            prose(&rand::random::<u32>().to_string(), 2000),
            times,
        )
        .await;
    }
}

/// Saves and publishes, and times the publish alone.
pub async fn revise(node: &Node, slug: &str, draft: Value, times: &mut Samples) {
    let revision = node.get(&format!("articles/{slug}")).await.json()["draftRevision"]
        .as_u64()
        .unwrap_or(0);
    let state = node.save(slug, revision, draft).await.ok()["stateRevision"]
        .as_u64()
        .unwrap();
    times
        .time(node.publish(slug, revision + 1, state))
        .await
        .ok();
}
