//! One cached 16 KB article, against nginx serving the same bytes and against a Varnish hit.

use diptych_tests::{Collector, Site, Varnish};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    measure::{Load, ROUNDS, prose, report},
    nginx::{self, PATH},
};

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
    let nginx = nginx::serving(&page).await;
    let varnish = Varnish::before(nginx.port).await;
    // It keeps a page of Diptych's in gzip, and unpacks it for each client that takes no gzip, as these do not.
    let unpacking = Varnish::before(real.public_port).await;
    let mut servers = [
        ("Diptych, MongoDB and Redis", &real.public),
        ("Diptych, with telemetry", &traced.public),
        ("Diptych, embedded", &embedded.public),
        ("nginx, static file", &nginx.http),
        ("Varnish, cache hit", &varnish.http),
        ("Varnish, unpacking gzip", &unpacking.http),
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
    let [real, traced, embedded, nginx, varnish, _] = servers.map(|(.., load)| load);
    report("Against nginx", real.against(&nginx), 0.95..);
    report("Against Varnish", real.against(&varnish), 1.2..);
    report(
        "With telemetry against without",
        traced.against(&real),
        0.95..,
    );
    report("Embedded, against nginx", embedded.against(&nginx), 1.05..);
}
