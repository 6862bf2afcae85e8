//! Typos are fixed in an article while it is read through two Varnish edges, 5,000 times a second.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use diptych_tests::{Answer, Mongo, Node, Redis, Varnish, Webhook, free_port, until};
use tokio::task::JoinSet;

use crate::measure::{Samples, keep_publishing, prose, report, revise};

const READERS: u32 = 100;
const VIEWS_A_SECOND: u32 = 5000;
const FIXES: usize = 20;

pub async fn run() {
    let port = free_port();
    let webhook = Webhook::start().await;
    let mongo = Mongo::start(&[]).await;
    let redis = Redis::start(&[]).await;
    let edges = [Varnish::before(port).await, Varnish::before(port).await];
    let purged = edges
        .each_ref()
        .map(|edge| edge.http.base.as_str())
        .join(",");
    let flags = [
        "--varnish-url",
        &purged,
        "--mongo-url",
        &mongo.url(),
        "--redis-url",
        &redis.url(),
    ];
    let origin = Node::on(port, &[&flags[..], &webhook.flags()].concat(), &[]).await;
    mongo.prepared().await;
    origin.release("hot", prose("start", 14_000)).await;

    for (name, status) in [
        ("a working webhook receiver", Some(204)),
        ("a frozen webhook receiver", None),
    ] {
        println!("With {name}:");
        webhook.answer_with(status);
        let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
        let mut readers = JoinSet::new();
        for reader in 0..READERS as usize {
            let http = edges[reader % 2].http.clone();
            let counts = counts.clone();
            readers.spawn(async move {
                let mut pace =
                    tokio::time::interval(Duration::from_secs(1) * READERS / VIEWS_A_SECOND);
                loop {
                    pace.tick().await;
                    let view = http
                        .request("GET", "/en/articles/hot")
                        .header("accept-encoding", "gzip");
                    let failed = !Answer::attempt(view)
                        .await
                        .is_ok_and(|answer| answer.status == 200);
                    counts[usize::from(failed)].fetch_add(1, Relaxed);
                }
            });
        }
        let started = Instant::now();
        let fetched = origin.metric("diptych_pages_total").await;
        let [mut others, mut fixes, mut delays] = [(); 3].map(|()| Samples::default());
        let fixing = async {
            for fix in 0..FIXES {
                let mark = format!("fix {fix} with {name}");
                // From before the save, so never less than the time since the commit.
                let spread = delays.time(async {
                    revise(&origin, "hot", prose(&mark, 14_000), &mut fixes).await;
                    for edge in &edges {
                        until("the edge has it", 60, async || {
                            edge.http.page("en", "hot").await.shows(&mark)
                        })
                        .await;
                    }
                });
                spread.await;
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        tokio::select! {
            () = fixing => {}
            () = keep_publishing(&origin, &mut others, || format!("other-{}", rand::random::<u8>() % 8)) => {}
        }
        let [views, failures] = counts.each_ref().map(|count| count.load(Relaxed) as f64);
        report(
            "Views a second",
            views / started.elapsed().as_secs_f64(),
            4950.0..,
        );
        report("Failed views", failures, ..=0.0);
        report(
            "Requests at the origin for each fix",
            (origin.metric("diptych_pages_total").await - fetched) / FIXES as f64,
            ..10.0,
        );
        report(
            "From commit to every edge, p95, ms",
            delays.percentile(95),
            ..2000.0,
        );
        report(
            "From commit to every edge, worst, ms",
            delays.percentile(100),
            ..60_000.0,
        );
        report(
            "Publish p95, ms",
            others.percentile(95).max(fixes.percentile(95)),
            ..1000.0,
        );
    }
}
