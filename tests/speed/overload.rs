//! Floods of anonymous requests, and many schedules that fall due together.

use std::time::Duration;

use diptych_tests::{Flood, FloodKind, Site, draft, large_site, until};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use crate::measure::{Samples, keep_publishing, report};

const STORES: [(&str, bool); 2] = [("SQLite", false), ("MongoDB", true)];

pub async fn floods() {
    for (store, on_mongodb) in STORES {
        let site = large_site(10_000, on_mongodb).await;
        for kind in FloodKind::ALL {
            let mut publishes = Samples::default();
            let mut rates = [Samples::default(), Samples::default()];
            for _ in 0..3 {
                for (rates, (connections, seconds)) in rates.iter_mut().zip([(32, 3), (2000, 8)]) {
                    let flood =
                        Flood::start(&site, kind, connections, Duration::from_secs(seconds));
                    let mut unloaded = Samples::default();
                    let times = if connections == 32 {
                        &mut unloaded
                    } else {
                        &mut publishes
                    };
                    // An edit that fails ends the benchmark.
                    tokio::select! {
                        rate = flood.real_answers_a_second() => rates.add(rate),
                        () = keep_publishing(&site, times, || format!("e{}", rand::random::<u32>())) => {}
                    }
                    // Whatever is still queued has been answered or shed by then.
                    tokio::time::sleep(Duration::from_secs(2)).await;
                }
            }
            let [usual, flooded] = rates.each_ref().map(Samples::median);
            let slowest = publishes.percentile(100);
            let what = format!(
                "{store}, {kind:?}: {flooded:.0} real answers a second against {usual:.0}; slowest publish {slowest:.0} ms"
            );
            report(&what, flooded / usual, 0.7..);
        }
    }
}

pub async fn schedules() {
    const SCHEDULES: usize = 1180;
    for (store, on_mongodb) in STORES {
        let site = if on_mongodb {
            Site::real(&[]).await
        } else {
            Site::embedded(&[]).await
        };
        let due = Timestamp::now() + Duration::from_secs(25);
        let schedule = async |n| {
            let slug = format!("s{n}");
            site.save(&slug, 0, draft(&slug)).await.ok();
            site.schedule(&slug, 1, 0, &due.to_string()).await.ok();
        };
        stream::iter(0..SCHEDULES)
            .for_each_concurrent(8, schedule)
            .await;
        tokio::time::sleep(due.duration_since(Timestamp::now()).unsigned_abs()).await;
        until("every schedule has fired", 60, async || {
            site.get("schedules?pageSize=1").await.ok()["schedules"][0].is_null()
        })
        .await;
        let seconds = Timestamp::now().duration_since(due).as_secs_f64();
        report(
            &format!("{store}, until {SCHEDULES} schedules have fired, s"),
            seconds,
            ..=5.0,
        );
    }
}
