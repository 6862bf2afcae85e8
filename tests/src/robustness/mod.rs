//! The fault run. Editors and readers work against two replicas of every role, MongoDB and Redis,
//! while a seeded schedule harms one or two parts at a time. Every request and answer is recorded,
//! and the record is then held against the guarantees.

pub mod addresses;
mod cards;
mod check;
mod cluster;
mod history;
mod launches;
mod mongo;
mod pace;
mod redis;
pub mod upgrade;
mod workload;

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use futures_util::future::join_all;
use rand::{SeedableRng, rngs::StdRng};

use self::{
    cluster::Cluster,
    history::{Fault, History, Outcome, Seen},
    workload::Workload,
};
use crate::{Http, Webhook, until};

const ARTICLES: usize = 8;
const EDITORS: u64 = 6;
const READERS: u64 = 3;
const MOVERS: u64 = 3;
const LAUNCHERS: u64 = 3;
const LAUNCH_READERS: u64 = 2;
/// A run means little for Whole launch unless, for so many faults, one launch is served before its bump.
const FAULTS_A_LATE_BUMP: usize = 40;
/// A run that is short of transitions goes on, up to this many times its faults. It then fails, once its record is judged.
const MAX_EXTENSION: usize = 3;

#[derive(Clone, Copy)]
pub enum Stores {
    /// A MongoDB replica set, and Redis under Sentinel.
    Replicated,
    /// A sharded MongoDB, and a Redis Cluster.
    Sharded,
}

/// Runs until there have been this many transitions and faults, or more. Panics, naming the guarantee, if one broke.
pub async fn run(stores: Stores, seed: u64, transitions: u64, faults: usize) {
    let mut cluster = Cluster::start(stores).await;
    let started = std::time::Instant::now();
    let is_over = AtomicBool::new(false);
    let gateways = cluster
        .fleet
        .gateways()
        .iter()
        .zip(&cluster.fleet.0[4].links)
        .map(|(node, link)| [node.admin.clone(), Http::new(link.port)]);
    let workload = Workload::new(gateways.collect());
    let movers = addresses::Movers::new(workload.gateways.clone());
    let launchers = launches::Launchers::new(workload.gateways.clone());

    let harming = async {
        let mut random = StdRng::seed_from_u64(seed);
        let mut deck = cards::opening(stores);
        let mut made = Vec::new();
        let is_enough = || {
            workload.transitions.load(Relaxed) >= transitions
                && launchers.has_done_enough_for(faults)
        };
        while made.len() < faults || !is_enough() && made.len() < MAX_EXTENSION * faults {
            if deck.is_empty() {
                deck = cards::deck(stores, &mut random);
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
            made.extend(cluster.harm(&deck.pop().unwrap(), &mut random).await);
        }
        is_over.store(true, Relaxed);
        (made, is_enough())
    };
    let editors =
        join_all((0..EDITORS).map(|n| workload.edit(seed * 100 + n, || is_over.load(Relaxed))));
    let readers = join_all(
        (0..READERS).map(|n| workload.read(seed * 100 + 50 + n, || is_over.load(Relaxed))),
    );
    let pause = Duration::from_millis(50);
    let moving = join_all(
        (0..MOVERS).map(|n| movers.edit(seed * 100 + 70 + n, pause, || is_over.load(Relaxed))),
    );
    let following = movers.read(seed * 100 + 90, pause / 5, || is_over.load(Relaxed));
    let launching = join_all(
        (0..LAUNCHERS).map(|n| launchers.launch(seed * 100 + 20 + n, || is_over.load(Relaxed))),
    );
    let watching = join_all(
        (0..LAUNCH_READERS).map(|n| launchers.read(seed * 100 + 30 + n, || is_over.load(Relaxed))),
    );
    let ((faults, is_enough), ..) = tokio::join!(
        harming, editors, readers, moving, following, launching, watching
    );

    let history = conclude(workload, &cluster.webhook, faults).await;
    println!(
        "Seed {seed}, {} s: {}",
        started.elapsed().as_secs(),
        summary(&history)
    );
    let moves = movers.conclude().await;
    println!(
        "{} transitions of articles with paths, {} takeovers of a path, and {} reads of one",
        moves.releases.len(),
        moves.takeovers(),
        moves.reads.len()
    );
    let mut verdict = check::check(&history);
    let launched = launchers.conclude(&cluster.webhook).await;
    let ahead_of_their_bump = launches::check(&launched, &history.faults, &mut verdict);
    println!(
        "{:?}, {ahead_of_their_bump} served while a fault held their bump up; {} transitions of their members, and {} reads of them",
        launched.tally(),
        launched.releases.values().map(Vec::len).sum::<usize>(),
        launched.reads.len()
    );
    let in_failover = |start, end| {
        history
            .faults
            .iter()
            .any(|fault| fault.failed_over && fault.start <= end && start <= fault.end)
    };
    verdict.0.extend(
        addresses::check(&moves, in_failover)
            .err()
            .map(|sign| ("No dead link", sign)),
    );
    if !verdict.0.is_empty() {
        let path = std::env::temp_dir().join(format!("diptych-history-{seed}.json"));
        std::fs::write(
            &path,
            serde_json::to_vec(&(&history, &moves, &launched)).unwrap(),
        )
        .unwrap();
        panic!(
            "broken: {:#?}\nThe history is in {}",
            verdict.0,
            path.display()
        );
    }
    assert!(is_enough, "too few commands went through");
    assert!(
        history
            .articles
            .iter()
            .flat_map(|article| &article.releases)
            .any(|release| release.is_scheduled),
        "no schedule fired"
    );
    assert!(moves.takeovers() > 0, "no path changed hands");
    assert!(
        ahead_of_their_bump >= history.faults.len() / FAULTS_A_LATE_BUMP,
        "too few launches were served ahead of their bump"
    );
    println!("No guarantee was broken.");
}

/// The record, once every schedule has fired and every effect has been delivered.
async fn conclude(workload: Workload, webhook: &Webhook, faults: Vec<Fault>) -> History {
    until("every schedule has fired", 60, async || {
        workload.get("schedules").await["schedules"] == serde_json::json!([])
    })
    .await;
    // An event that is still in its article's outbox is in no consumer's backlog yet.
    for article in 0..ARTICLES {
        let last = workload.get(&format!("articles/a{article}")).await["stateRevision"].take();
        let is_delivered = async || {
            let found = workload
                .get(&format!("articles/a{article}/releases/{last}/deliveries"))
                .await;
            found["deliveries"]
                .as_array()
                .unwrap()
                .iter()
                .all(|delivery| delivery["status"] == "delivered")
        };
        until("Effects follow commits", 120, is_delivered).await;
    }
    let delivered = webhook.accepted();
    join_all((0..ARTICLES).map(|article| workload.conclude(article, &delivered))).await;
    History {
        articles: workload
            .articles
            .into_iter()
            .map(|article| article.into_inner().unwrap())
            .collect(),
        faults,
    }
}

fn summary(History { articles, faults }: &History) -> String {
    let writes = articles.iter().flat_map(|article| &article.writes);
    let reads = articles.iter().flat_map(|article| &article.reads);
    format!(
        "{} transitions, {} by a schedule; {} faults of {} kinds, {} times two at once, {} with a Redis failover; {} writes, {} with an unknown outcome; {} reads, {} failed",
        articles
            .iter()
            .map(|article| article.releases.len())
            .sum::<usize>(),
        articles
            .iter()
            .flat_map(|article| &article.releases)
            .filter(|release| release.is_scheduled)
            .count(),
        faults.len(),
        faults
            .iter()
            .map(|fault| &fault.name)
            .collect::<BTreeSet<_>>()
            .len(),
        faults
            .windows(2)
            .filter(|pair| pair[0].start == pair[1].start)
            .count(),
        faults.iter().filter(|fault| fault.failed_over).count(),
        writes.clone().count(),
        writes
            .filter(|write| write.outcome == Outcome::Unknown)
            .count(),
        reads.clone().count(),
        reads.filter(|read| read.seen == Seen::Failed).count(),
    )
}
