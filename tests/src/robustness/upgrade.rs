//! Safe upgrade: the editors and readers of the fault run work on, while an earlier release is replaced one process at
//! a time and the format is raised.

use std::{
    os::unix::fs::symlink,
    path::Path,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use futures_util::future::join_all;
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};
use tempfile::TempDir;

use super::{EDITORS, READERS, check, conclude, history::Seen, summary, workload::Workload};
use crate::{Fleet, Http, Mongo, Redis, Webhook, built, until};

/// With each mix of the two releases.
const TRANSITIONS_A_STEP: u64 = 100;

/// The seed fixes the order of the processes. Panics if a read fails or a guarantee breaks.
pub async fn run(earlier: &Path, seed: u64) {
    let folder = TempDir::new().unwrap();
    let program = folder.path().join("diptych");
    symlink(earlier.canonicalize().unwrap(), &program).unwrap();
    let (mongo, redis, webhook) = tokio::join!(
        Mongo::replica_set_of_one(),
        Redis::start(&[]),
        Webhook::start()
    );
    let mongo_url = mongo.url();
    let flags = [&webhook.flags()[..], &["--shutdown-delay", "1s"]].concat();
    let mut fleet = Fleet::of(|| Command::new(&program), &mongo_url, &redis.url(), &flags).await;
    mongo.prepared().await;
    let public = Http::new(fleet.0[4].front.port);
    let gateways = fleet.gateways().iter();
    let workload = Workload::new(Vec::from_iter(
        gateways.map(|node| [node.admin.clone(), public.clone()]),
    ));

    let is_over = AtomicBool::new(false);
    let work_goes_on = async || {
        let goal = workload.transitions.load(Relaxed) + TRANSITIONS_A_STEP;
        until("commands go through", 60, async || {
            workload.transitions.load(Relaxed) >= goal
        })
        .await;
    };
    let upgrading = async {
        work_goes_on().await;
        std::fs::remove_file(&program).unwrap();
        symlink(built("diptych"), &program).unwrap();
        let services = 0..fleet.0.len();
        let mut order = Vec::from_iter(services.flat_map(|service| [(service, 0), (service, 1)]));
        order.shuffle(&mut StdRng::seed_from_u64(seed));
        for (service, replica) in order {
            fleet.0[service].restart_gracefully(replica).await;
            work_goes_on().await;
        }
        let migrate = ["migrate", "--mongo-url", &mongo_url];
        let (code, said) = fleet.0[0].replicas[0].cli(&migrate).await;
        assert_eq!(code, 0, "{said}");
        println!("{}", said.trim());
        work_goes_on().await;
        is_over.store(true, Relaxed);
    };
    let editors = (0..EDITORS).map(|n| workload.edit(seed * 100 + n, || is_over.load(Relaxed)));
    let readers =
        (0..READERS).map(|n| workload.read(seed * 100 + 50 + n, || is_over.load(Relaxed)));
    tokio::join!(upgrading, join_all(editors), join_all(readers));

    let history = conclude(workload, &webhook, Vec::new()).await;
    println!("Seed {seed}: {}", summary(&history));
    let verdict = check::check(&history);
    assert!(verdict.0.is_empty(), "broken: {:#?}", verdict.0);
    let mut reads = history.articles.iter().flat_map(|article| &article.reads);
    assert!(reads.all(|read| read.seen != Seen::Failed), "a read failed");
    println!("No read failed, and no guarantee was broken.");
}
