//! A site of 100,000 articles, or of a million, against one of 10,000.

use std::time::Instant;

use diptych_tests::{Mongo, Node, Site};
use futures_util::{StreamExt, stream};

use crate::measure::{Load, ROUNDS, Samples, keep_publishing, prose, report, revise};

pub const SIZES: [usize; 2] = [10_000, 100_000];

/// Draws an article's number with a chance in inverse proportion to it.
const ZIPF: &str = r#"
local requests = {}
function init() for n = 1, 10000 do requests[n] = wrk.format("GET", "/en/articles/s" .. n - 1) end end
function request() return requests[math.floor(10001 ^ math.random())] end
"#;

async fn site(articles: usize, bytes: usize) -> Site {
    let site = Site::on(Mongo::start(&["--wiredTigerCacheSizeGB", "3"]).await, &[]).await;
    site.release("original", prose("original", bytes)).await;
    site.mongo().copy_article("original", 0..articles).await;
    site.mongo().admin(mongodb::bson::doc! { "fsync": 1 }).await;
    site
}

/// Reads each article once, and says how many a second.
async fn read_all(gateway: &Node, articles: usize) -> f64 {
    let started = Instant::now();
    let read = async |n| {
        assert_eq!(
            gateway.public.page("en", &format!("s{n}")).await.status,
            200
        )
    };
    stream::iter(0..articles)
        .for_each_concurrent(32, read)
        .await;
    articles as f64 / started.elapsed().as_secs_f64()
}

pub async fn run() {
    let small = site(SIZES[0], 2000).await;
    zipf(&small).await;
    let large = site(SIZES[1], 2000).await;
    for (name, times) in growth([&small, &large], SIZES).await {
        compare(name, times.each_ref());
    }
    crate::editors::list([&small, &large]).await;

    let gateway = large.another_gateway(&["--cache-mib", "256"]).await;
    println!(
        "Uncached pages a second: {:.0}",
        read_all(&gateway, SIZES[1]).await
    );
    report(
        "Gateway resident past its budget of 256 MiB, MiB",
        gateway.process.resident_mib() - 256.0,
        ..=100.0,
    );
}

pub async fn million() {
    const SHORT: usize = 200;
    let sizes = [10_000, 1_000_000];
    let small = site(sizes[0], SHORT).await;
    let large = site(sizes[1], SHORT).await;
    for (name, times) in growth([&small, &large], sizes).await {
        let [small, large] = times.each_ref().map(Samples::median);
        let what = format!("{name}, {large:.1} ms at a million against {small:.1} ms at 10,000");
        report(&what, large / small, ..=1.3);
    }
    let database = large.mongo().client().await.database("diptych");
    let stats = database.run_command(mongodb::bson::doc! { "dbStats": 1, "scale": 1 << 20 });
    let stats = stats.await.unwrap();
    for name in ["dataSize", "storageSize", "indexSize"] {
        println!("{name} at a million, MiB: {}", stats.get(name).unwrap());
    }
}

async fn zipf(site: &Site) {
    let script = site.folder.path().join("zipf.lua");
    std::fs::write(&script, ZIPF).unwrap();
    let arguments = ["-s", script.to_str().unwrap(), &site.public.base];
    read_all(site, SIZES[0]).await;
    let mut quiet = Load::default();
    let mut busy = Load::default();
    let mut times = Samples::default();
    for _ in 0..2 * ROUNDS - 1 {
        quiet.round(&arguments).await;
        // What is read most is also revised most.
        let popular = || format!("s{}", 10_001f64.powf(rand::random()) as usize - 1);
        tokio::select! {
            () = busy.round(&arguments) => {}
            () = keep_publishing(site, &mut times, popular) => {}
        }
    }
    quiet.print("Zipf, no publishes");
    busy.print("Zipf, 1.2 publishes a second");
    report(
        "With publishes against without",
        busy.against(&quiet),
        0.9..,
    );
}

/// The times of each measure, on each site.
async fn growth(sites: [&Site; 2], sizes: [usize; 2]) -> Vec<(&'static str, [Samples; 2])> {
    const NAMES: [&str; 4] = [
        "Publish",
        "Uncached article",
        "First list page",
        "Last list page",
    ];
    let mut times = [(); 2].map(|()| NAMES.map(|_| Samples::default()));
    for turn in 0..150 {
        for ((site, size), [publish, article, first, last]) in
            sites.iter().zip(sizes).zip(&mut times)
        {
            // A publish outdates every list. No page in Chinese has been read yet.
            let number = size / 200 * turn + 30;
            revise(
                site,
                &format!("s{number}"),
                prose(&format!("turn {turn}"), 2000),
                publish,
            )
            .await;
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            assert!(
                article
                    .time(site.public.page("zh", &format!("s{}", number + 1)))
                    .await
                    .shows("标题")
            );
            assert!(first.time(site.public.get("/zh/")).await.shows("?after="));
            assert!(
                last.time(site.public.get("/zh/?after=s20"))
                    .await
                    .shows("/articles/s19")
            );
        }
    }
    let [small, large] = times;
    let both = small.into_iter().zip(large).map(<[Samples; 2]>::from);
    NAMES.into_iter().zip(both).collect()
}

pub fn compare(name: &str, times: [&Samples; 2]) {
    let [small, large] = times.map(Samples::median);
    report(
        &format!("{name}, {large:.1} ms at 100,000 against {small:.1} ms at 10,000"),
        large / small,
        ..=1.5,
    );
}
