//! Whole pair, Fresh on return and Disposable cache, across gateways.

use std::{
    cell::Cell,
    io::{Read, Write},
};

use diptych_tests::*;
use futures_util::future::join_all;
use mongodb::bson::doc;

/// The number of the release that a page shows.
fn release(page: &Answer) -> u32 {
    captures(r"(?:Title|标题) v(\d+)", &page.text())
        .first()
        .unwrap_or_else(|| panic!("{} {}", page.status, page.text()))
        .parse()
        .unwrap()
}

#[tokio::test]
async fn no_reader_steps_back_and_none_is_behind_a_success() {
    let (mongo, redis) = tokio::join!(Mongo::start(&[]), Redis::start(&[]));
    let link = Proxy::to(redis.port).await;
    let origin = Node::start(&[
        "--mongo-url",
        &mongo.url(),
        "--redis-url",
        &format!("redis://127.0.0.1:{}", link.port),
    ])
    .await;
    let gateway = [
        "gateway",
        "--redis-url",
        &redis.url(),
        "--reader-url",
        &origin.grpc_url(),
    ];
    let gateways = [Node::start(&gateway).await, Node::start(&gateway).await];
    mongo.prepared().await;
    origin.release_text("a", "v0").await;
    link.slow(40);

    // The newest release that any request has been answered with, and that any publish has returned from.
    let served = Cell::new(0);
    let returned = Cell::new(0);
    let is_over = Cell::new(false);
    let ahead_of_the_bump = Cell::new(0);
    let read = async |gateway: usize, locale: &str| {
        let floor = served.get();
        let acknowledged = returned.get();
        let seen = release(&gateways[gateway].public.page(locale, "a").await);
        assert!(
            seen >= floor,
            "Whole pair: {locale} shows {seen} after {floor} was served"
        );
        assert!(
            seen >= acknowledged,
            "Fresh on return: {locale} shows {seen} after {acknowledged} was published"
        );
        served.set(served.get().max(seen));
        ahead_of_the_bump.set(ahead_of_the_bump.get() + u32::from(seen > returned.get()));
    };
    // Until a release has been seen, these read one language only. So the other is a miss between the
    // next commit and its bump, while this one would be a hit.
    let readers = join_all((0..2).map(async |first| {
        for turn in (first..).take_while(|_| !is_over.get()) {
            let is_ahead = served.get() > returned.get();
            read(
                turn % 2,
                ["zh", "en"][(returned.get() as usize + if is_ahead { turn / 2 } else { 0 }) % 2],
            )
            .await;
        }
    }));
    let publisher = async {
        for n in 1..=200 {
            origin.save("a", n, draft(&format!("v{n}"))).await.ok();
            let other_language = async {
                until("the commit is made", 10, async || {
                    origin.article("a").await["stateRevision"] == n + 1
                })
                .await;
                read(n as usize % 2, ["zh", "en"][n as usize % 2]).await;
            };
            tokio::join!(origin.publish("a", n + 1, n), other_language)
                .0
                .ok();
            returned.set(n as u32);
            assert_eq!(
                release(&gateways[n as usize % 2].public.get("/en/topics/tea").await),
                n as u32,
                "Fresh on return"
            );
        }
        is_over.set(true);
    };
    tokio::join!(readers, publisher);
    assert!(
        ahead_of_the_bump.get() > 0,
        "no read fell between a commit and its bump"
    );
}

/// Both a running gateway and a new one have the live article and not the withdrawn one.
async fn nothing_has_come_back(site: &Site, redis_url: &str, running: &Node) {
    let new = Node::start(&[
        "gateway",
        "--redis-url",
        redis_url,
        "--reader-url",
        &site.grpc_url(),
        "--base-url",
        &site.public.base,
    ])
    .await;
    for gateway in [&new, running, site] {
        let hits = async || gateway.metric("diptych_pages_total{tier=\"memory\"").await;
        let before = hits().await;
        until("pages are cached again", 30, async || {
            assert_eq!(
                [
                    gateway.public.page("zh", "gone").await.status,
                    gateway.public.page("en", "gone").await.status
                ],
                [410, 410]
            );
            let list = gateway.public.get("/en/").await;
            assert!(
                list.shows("/live")
                    && !list.shows("/gone")
                    && gateway.public.page("en", "live").await.shows("Title")
            );
            hits().await > before + 8.0
        })
        .await;
    }
}

async fn publish_and_cache(site: &Site, gateway: &Node) {
    for slug in ["live", "gone"] {
        site.release_text(slug, "one").await;
    }
    crate::outbox::drained(site, 20).await;
    for path in ["/zh/articles/gone", "/en/articles/gone", "/en/"].repeat(2) {
        assert!(gateway.public.get(path).await.shows("one"));
    }
}

#[tokio::test]
async fn a_redis_that_is_flushed_evicting_or_restored_brings_nothing_back() {
    let mut site = Site::real(&[]).await;
    let gateway = site.another_gateway(&[]).await;
    let url = site.redis().url();
    for fault in ["flushed", "evicting", "full", "restored"] {
        publish_and_cache(&site, &gateway).await;
        site.redis().run::<()>("SAVE").await;
        let article = site.article("gone").await;
        site.unpublish(
            "gone",
            article["publishedRevision"].as_u64().unwrap(),
            article["stateRevision"].as_u64().unwrap(),
        )
        .await
        .ok();
        until("the withdrawal is relayed", 10, async || {
            site.mongo()
                .collection("articles")
                .await
                .count_documents(doc! { "outbox": [] })
                .await
                .unwrap()
                == 2
        })
        .await;
        crate::outbox::drained(&site, 20).await;
        // The running gateway has not looked since the withdrawal, so its memory still has the article.
        match fault {
            "flushed" => site.redis().run::<()>("FLUSHALL").await,
            "evicting" => {
                site.redis()
                    .run::<()>("CONFIG SET maxmemory-policy allkeys-random maxmemory 1")
                    .await
            }
            "full" => {
                site.redis()
                    .run::<()>("CONFIG SET maxmemory-policy noeviction maxmemory 1")
                    .await
            }
            _ => site.redis.as_mut().unwrap().process.restart().await,
        }
        if fault == "evicting" {
            for _ in 0..20 {
                assert_eq!(
                    (
                        gateway.public.page("en", "gone").await.status,
                        gateway.public.page("en", "live").await.status
                    ),
                    (410, 200)
                );
            }
            assert!(
                !site
                    .redis()
                    .run::<String>("INFO stats")
                    .await
                    .contains("evicted_keys:0")
            );
            site.redis().run::<()>("CONFIG SET maxmemory 0").await;
        } else if fault == "restored" {
            assert!(
                !site
                    .redis()
                    .run::<Vec<String>>("KEYS diptych:page:*")
                    .await
                    .is_empty(),
                "the old copy was not loaded"
            );
        }
        nothing_has_come_back(&site, &url, &gateway).await;
        site.redis().run::<()>("CONFIG SET maxmemory 0").await;
    }
}

#[tokio::test]
async fn a_failover_to_a_replica_that_missed_a_withdrawal_brings_nothing_back() {
    let mut primary = Redis::start(&["--repl-diskless-sync-delay", "0"]).await;
    let link = Proxy::to(primary.port).await;
    let replica = Redis::start(&["--replicaof", "127.0.0.1", &link.port.to_string()]).await;
    until("the replica is in step", 30, async || {
        replica
            .run::<String>("INFO replication")
            .await
            .contains("link_status:up")
    })
    .await;
    let watching = format!(
        "sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 1500\nrequirepass watch",
        primary.port
    );
    let sentinel = Redis::configured(&watching, &["--sentinel"]).await;
    let url = format!(
        "redis+sentinel://127.0.0.1:{},127.0.0.1:{}/main?sentinel_password=watch",
        free_port(),
        sentinel.port
    );
    let mongo = Mongo::start(&[]).await;
    let site = Site::embedded(&["--mongo-url", &mongo.url(), "--redis-url", &url]).await;
    mongo.prepared().await;
    let gateway = Node::start(&[
        "gateway",
        "--redis-url",
        &url,
        "--reader-url",
        &site.grpc_url(),
        "--base-url",
        &site.public.base,
    ])
    .await;
    publish_and_cache(&site, &gateway).await;
    until("the replica has the pages", 30, async || {
        replica.run::<u32>("DBSIZE").await == 4 && sentinel.process.log().contains("+slave")
    })
    .await;

    link.cut();
    site.unpublish("gone", 1, 1).await.ok();
    until("the withdrawal is relayed", 10, async || {
        mongo
            .collection("events")
            .await
            .count_documents(doc! {})
            .await
            .unwrap()
            == 3
    })
    .await;
    crate::outbox::drained(&site, 20).await;
    primary.process.kill();
    until("the replica is promoted", 60, async || {
        assert!(site.public.page("zh", "live").await.shows("one"));
        sentinel.process.log().contains("+switch-master")
    })
    .await;
    nothing_has_come_back(&site, &url, &gateway).await;
    site.release_text("live", "two").await;
    assert!(gateway.public.page("en", "live").await.shows("two"));
}

#[tokio::test]
async fn an_unrelated_publish_leaves_pages_cached_in_both_tiers() {
    let site = Site::real(&[]).await;
    for n in 0..60 {
        site.release_text(&format!("s{n}"), "one").await;
    }
    let read_all = async |gateway: &Node| {
        for (n, locale) in (0..60).flat_map(|n| [(n, "zh"), (n, "en")]) {
            assert!(
                gateway
                    .public
                    .page(locale, &format!("s{n}"))
                    .await
                    .shows("one")
            );
        }
    };
    crate::outbox::drained(&site, 20).await;
    read_all(&site).await;
    site.release_text("unrelated", "two").await;
    let new = site.another_gateway(&[]).await;
    site.mongo().process.freeze();
    let calls = site.reader_calls().await;
    read_all(&site).await;
    read_all(&new).await;
    assert_eq!(
        [
            site.reader_calls().await - calls,
            site.metric("diptych_pages_total{tier=\"memory\"").await
        ],
        [0.0, 120.0]
    );
    assert_eq!(
        new.metric("diptych_pages_total{tier=\"redis\"").await,
        120.0
    );
}

/// Sends every request before reading any answer. Gives each status.
fn burst(port: u16, paths: impl Iterator<Item = String>) -> Vec<u16> {
    let connect = |path: String| {
        (
            std::net::TcpStream::connect(("127.0.0.1", port)).unwrap(),
            path,
        )
    };
    let mut connections: Vec<_> = paths.map(connect).collect();
    for (connection, path) in &mut connections {
        connection
            .write_all(format!("GET {path} HTTP/1.1\r\nhost: x\r\n\r\n").as_bytes())
            .unwrap();
    }
    let status = |(mut connection, _): (std::net::TcpStream, _)| {
        let mut line = [0; 12];
        connection
            .set_read_timeout(Some(std::time::Duration::from_secs(10)))
            .and_then(|()| connection.read_exact(&mut line))
            .unwrap();
        String::from_utf8_lossy(&line[9..]).parse().unwrap()
    };
    connections.into_iter().map(status).collect()
}

#[tokio::test]
async fn a_thousand_requests_for_a_cold_page_share_a_few_reader_calls() {
    let site = Site::real(&[]).await;
    site.release_text("a", "one").await;
    assert_eq!(
        burst(
            site.public_port,
            (0..1000).map(|n| format!("/en/articles/a?{n}"))
        ),
        [200; 1000]
    );
    let calls = site.reader_calls().await;
    assert!((1.0..=3.0).contains(&calls), "{calls}");
}

#[tokio::test]
async fn a_flood_of_quick_misses_waits_at_the_gateway_for_a_slow_fence() {
    let mongo = Mongo::replica_set_of_one().await;
    let site = Site::on(mongo, &["--max-in-flight", "32"]).await;
    let gateway = site.another_gateway(&["--max-in-flight", "8"]).await;
    assert_eq!(gateway.public.get("/sitemap.xml").await.status, 200);
    let data = mongodb::bson::doc! {
        "failCommands": ["find"],
        "namespace": "diptych.meta",
        "blockConnection": true,
        "blockTimeMS": 300,
    };
    site.mongo().fail_commands(data).await;

    // The reader refuses these without asking the store.
    let parts = (1..=200).map(|part| format!("/sitemap-{part}-of-201.xml"));
    assert!(burst(gateway.public_port, parts).contains(&404));
    let fences = "diptych_requests_total{method=\"ReaderService/GetLastLaunch\",code=";
    assert!(site.metric(&format!("{fences}\"Ok\"")).await > 8.0);
    assert_eq!(site.metric(&format!("{fences}\"Unavailable\"")).await, 0.0);
}

#[tokio::test]
async fn floods_are_shed_and_push_nothing_out() {
    let site = Site::real(&[]).await;
    let gateway = site
        .another_gateway(&["--max-in-flight", "8", "--cache-mib", "1"])
        .await;
    site.release_text("a", "one").await;
    assert!(gateway.public.page("en", "a").await.shows("one"));
    assert_eq!(gateway.public.get("/en/").await.status, 200);
    let keys = site.redis().run::<u32>("DBSIZE").await;
    // Clients that never finish a request.
    let _silent: Vec<_> = (0..100)
        .map(|_| std::net::TcpStream::connect(("127.0.0.1", gateway.public_port)).unwrap())
        .collect();

    site.mongo().process.freeze();
    let statuses = burst(
        gateway.public_port,
        (0..300).map(|n| {
            if n % 100 == 99 {
                "/en/articles/a".into()
            } else {
                format!("/en/articles/x{n}")
            }
        }),
    );
    assert_eq!(
        statuses.iter().filter(|status| **status == 200).count(),
        3,
        "cached pages are served throughout"
    );
    assert_eq!(
        statuses.iter().filter(|status| **status == 503).count(),
        297
    );
    site.mongo().process.thaw();
    assert!(
        site.reader_calls().await < 50.0,
        "the rest were meant to be shed"
    );
    until("it recovers", 20, async || {
        gateway.public.page("en", "x").await.status == 404
    })
    .await;

    for n in 0..400 {
        let path = [
            format!("/en/articles/x{n}"),
            format!("/en/?after=x{n}"),
            format!("/en/topics/x{n}"),
            format!("/x{n}?{n}"),
        ][n % 4]
            .clone();
        assert_eq!(gateway.public.get(&path).await.status, 404);
    }
    assert!(
        Answer::attempt(
            gateway
                .public
                .request("GET", &format!("/{}", "x".repeat(40_000)))
        )
        .await
        .map_or(true, |answer| answer.status == 431)
    );
    let hits = gateway.metric("diptych_pages_total{tier=\"memory\"").await;
    assert!(gateway.public.page("en", "a").await.shows("one"));
    assert_eq!(
        (
            gateway.metric("diptych_pages_total{tier=\"memory\"").await,
            site.redis().run::<u32>("DBSIZE").await
        ),
        (hits + 1.0, keys)
    );
}

#[tokio::test]
async fn a_page_is_read_again_at_its_maximum_age() {
    let site = Site::real(&["--cache-max-age", "1s"]).await;
    site.release_text("a", "one").await;
    assert!(site.public.page("en", "a").await.shows("Title one"));
    site.mongo()
        .collection("articles")
        .await
        .update_one(
            doc! {},
            doc! { "$set": { "published.editions.en.title": "Unannounced" } },
        )
        .await
        .unwrap();
    until("the page expires", 10, async || {
        site.public.page("en", "a").await.shows("Unannounced")
    })
    .await;
}
