//! A launch of 200 real articles against as many single publishes, and what launches cost those who make none.

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use diptych_tests::{Answer, Mongo, Node, Site, built, free_port, outside, until};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{
    corpus::Texts,
    measure::{ROUNDS, Samples, report, revise},
};

const MEMBERS: usize = 200;
const LAUNCH_ROUNDS: usize = 3;
const PAGES_A_ROUND: usize = 500;

#[derive(Clone, Copy, Debug)]
enum Store {
    ReplicaSet,
    Embedded,
}

impl Store {
    async fn site(self, binary: &Path) -> Site {
        if let Self::Embedded = self {
            return Site {
                node: Node::launch(Command::new(binary), free_port(), &[]).await,
                mongo: None,
                redis: None,
            };
        }
        Site::of(binary, Mongo::replica_set_of_one().await).await
    }
}

pub async fn run() {
    let Some(corpus) = outside("corpus") else {
        return;
    };
    let texts = Texts::of(&corpus).await;
    let stores = [Store::ReplicaSet, Store::Embedded];
    println!(
        "{MEMBERS} articles of {} bytes an edition",
        texts.bytes_an_edition(MEMBERS)
    );
    for store in stores {
        launches(store, &texts).await;
    }
    let Some(earlier) = std::env::var_os("DIPTYCH_EARLIER_BINARY") else {
        println!("Set DIPTYCH_EARLIER_BINARY to compare single publishes and uncached pages.");
        return;
    };
    for store in stores {
        let ours = store.site(&built("diptych")).await;
        let theirs = store.site(earlier.as_ref()).await;
        single_publishes(store, [&ours, &theirs], &texts).await;
        if let Store::ReplicaSet = store {
            uncached_pages([&ours, &theirs], &texts).await;
        }
    }
}

/// Waits for the effects of what came before, which are not the next measurement's work.
async fn rest(site: &Site) {
    tokio::time::sleep(Duration::from_secs(2)).await;
    until("the events are delivered", 60, async || {
        let found = site.get("consumers").await.ok();
        let consumers = found["consumers"].as_array().unwrap();
        consumers.iter().all(|consumer| consumer["backlog"] == 0)
    })
    .await;
}

/// Saves a revision of 200 articles, and answers the items that publish them.
async fn save_all(site: &Site, texts: &Texts, prefix: &str, revision: u64) -> Vec<Value> {
    let mark = format!("{prefix} {revision}");
    let mut items = Vec::new();
    for number in 0..MEMBERS {
        let slug = format!("{prefix}-{number}");
        let draft = texts.draft(number, &mark);
        site.save(&slug, revision - 1, draft).await.ok();
        items.push(json!({
            "slug": slug,
            "expectedDraftRevision": revision,
            "expectedStateRevision": revision - 1,
        }));
    }
    rest(site).await;
    items
}

/// Times a launch or a rollback, which must move every member on, and answers its ID.
async fn launch(site: &Site, path: &str, body: Value, times: &mut Samples) -> String {
    let request = site.request("POST", path).json(&body);
    let request = request.timeout(Duration::from_secs(60));
    let done = times.time(Answer::to(request)).await.ok();
    let items = done["items"].as_array().unwrap().iter();
    let moved = items.filter(|it| it["committedStateRevision"] != it["previousStateRevision"]);
    assert_eq!(moved.count(), MEMBERS);
    done["id"].as_str().unwrap().into()
}

/// Each round has a new site, so that its first launch finds nothing highlighted or rendered before.
async fn launches(store: Store, texts: &Texts) {
    let mut firsts = Samples::default();
    let mut revisions = Samples::default();
    let mut rollbacks = Samples::default();
    let mut singles = Samples::default();
    for _ in 0..LAUNCH_ROUNDS {
        let site = store.site(&built("diptych")).await;
        let items = save_all(&site, texts, "member", 1).await;
        launch(&site, "launches", json!({ "items": items }), &mut firsts).await;
        let items = save_all(&site, texts, "member", 2).await;
        let id = launch(&site, "launches", json!({ "items": items }), &mut revisions).await;
        rest(&site).await;
        let rollback = format!("launches/{id}/rollback");
        launch(&site, &rollback, json!({}), &mut rollbacks).await;
        drop(site);

        let site = store.site(&built("diptych")).await;
        let items = save_all(&site, texts, "single", 1).await;
        let one_by_one = async {
            for item in items {
                site.publish(item["slug"].as_str().unwrap(), 1, 0)
                    .await
                    .ok();
            }
        };
        singles.time(one_by_one).await;
    }
    for (name, times) in [
        ("first publishes", &firsts),
        ("revisions", &revisions),
        ("rollback", &rollbacks),
    ] {
        let worst = times.percentile(100) / 1000.0;
        let what = format!("{store:?}, a launch's {name}, s (worst {worst:.2})");
        report(&what, times.median() / 1000.0, ..=5.0);
    }
    println!(
        "{store:?}, {MEMBERS} single first publishes in turn: {:.2} s, {:.2} times the launch",
        singles.median() / 1000.0,
        singles.median() / firsts.median()
    );
}

/// The two builds' places, with the other one first in every second round.
fn turns(round: usize) -> [usize; 2] {
    [round % 2, 1 - round % 2]
}

/// In each round each build publishes a revision of every pair.
async fn single_publishes(store: Store, sites: [&Site; 2], texts: &Texts) {
    let mut times = [Samples::default(), Samples::default()];
    for round in 0..ROUNDS {
        for build in turns(round) {
            for number in 0..texts.count() {
                let slug = format!("single-{number}");
                let draft = texts.draft(number, &format!("round {round}"));
                revise(sites[build], &slug, draft, &mut times[build]).await;
                // The commit's effects are not the next publish's work.
                tokio::time::sleep(Duration::from_millis(30)).await;
            }
        }
    }
    let [ours, theirs] = times.each_ref().map(Samples::median);
    report(
        &format!("{store:?}, a publish, {ours:.1} ms against the earlier build's {theirs:.1} ms"),
        ours / theirs,
        ..=1.1,
    );
}

/// Each page is read once, 32 at a time.
async fn uncached_pages(sites: [&Site; 2], texts: &Texts) {
    // A store that has had a launch has a stamp to read.
    let items = save_all(sites[0], texts, "member", 1).await;
    let body = json!({ "items": items });
    launch(sites[0], "launches", body, &mut Samples::default()).await;
    for site in sites {
        site.release("original", texts.draft(0, "original")).await;
        let copies = 0..ROUNDS * PAGES_A_ROUND;
        site.mongo().copy_article("original", copies).await;
        site.mongo().admin(mongodb::bson::doc! { "fsync": 1 }).await;
        rest(site).await;
    }
    let mut rates = [Samples::default(), Samples::default()];
    for round in 0..ROUNDS {
        for build in turns(round) {
            let read = async |number| {
                let page = sites[build].public.page("en", &format!("s{number}")).await;
                assert_eq!(page.status, 200);
            };
            let numbers = round * PAGES_A_ROUND..(round + 1) * PAGES_A_ROUND;
            let started = Instant::now();
            stream::iter(numbers).for_each_concurrent(32, read).await;
            rates[build].add(PAGES_A_ROUND as f64 / started.elapsed().as_secs_f64());
        }
    }
    let [ours, theirs] = rates.each_ref().map(Samples::median);
    println!(
        "ReplicaSet, uncached pages a second: {ours:.0} against the earlier build's {theirs:.0}, {:.2} times",
        ours / theirs
    );
}
