//! Edge in sixty seconds. Varnish is real. Fastly and Cloudflare are stand-ins written from their documentation.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use diptych_tests::*;
use mongodb::bson::doc;
use serde_json::{Value, json};

use crate::outbox::{consumer, drained};

const LISTS: [&str; 3] = ["/zh/", "/en/", "/sitemap.xml"];

#[tokio::test]
async fn pages_carry_their_tags_and_a_long_life_only_with_a_purge_target() {
    let plain = Site::embedded(&[]).await;
    let purged = Site::embedded(&[
        "--varnish-url",
        &format!("http://127.0.0.1:{}", free_port()),
    ])
    .await;
    let told = Site::embedded(&["--edge-ttl", "1h"]).await;
    for (site, caching, at_cloudflare) in [
        (plain, "public, max-age=0, must-revalidate", "no-store"),
        (purged, "public, max-age=0, s-maxage=86400", "no-store"),
        (told, "public, max-age=0, s-maxage=3600", "max-age=3600"),
    ] {
        site.release_text("a", "one").await;
        for (path, tags) in [
            ("/en/articles/a", "article:a site"),
            ("/en/articles/b", "article:b lists site"),
            ("/zh/topics/tea", "topic:tea site"),
            ("/zh/", "lists site"),
            ("/sitemap.xml", "lists site"),
            ("/nothing", "lists site"),
        ] {
            let page = site.public.get(path).await;
            let is_html = !path.ends_with(".xml");
            let is_by_language = path == "/nothing";
            assert_eq!(
                [
                    page.header("surrogate-key"),
                    page.header("cache-tag"),
                    page.header("cache-control"),
                    page.header("cloudflare-cdn-cache-control"),
                ],
                [
                    tags,
                    &tags.replace(' ', ","),
                    &format!("{caching}{}", if is_html { ", no-transform" } else { "" }),
                    if is_by_language {
                        "no-store"
                    } else {
                        at_cloudflare
                    },
                ]
            );
        }
    }
}

/// A site's first look is a new one, so each edge is purged of it twice. Until the publish role has heard of the look,
/// nothing is pending, and a page that is kept then would not stay.
async fn purged_after_start(site: &Node, mongo: &Mongo, edges: u64) {
    mongo.prepared().await;
    let consumers = mongo.collection("consumers").await;
    until("every purge is queued", 30, async || {
        let knowing = consumers.count_documents(doc! { "bundle": { "$gt": "" } });
        knowing.await.unwrap() == 2 * edges
    })
    .await;
    drained(site, 30).await;
}

#[tokio::test]
async fn two_edges_follow_every_transition() {
    let port = free_port();
    let mongo = Mongo::start(&[]).await;
    let redis = Redis::start(&[]).await;
    let (near, far) = tokio::join!(Varnish::before(port), Varnish::before(port));
    let link = Proxy::to(far.port).await;
    let edges = [&near.http, &far.http];
    let targets = format!("{},http://127.0.0.1:{}", near.http.base, link.port);
    let site = Node::on(
        port,
        &[
            "--mongo-url",
            &mongo.url(),
            "--redis-url",
            &redis.url(),
            "--varnish-url",
            &targets,
        ],
        &[],
    )
    .await;
    purged_after_start(&site, &mongo, 2).await;
    let shows = async |edge: &Http, text: &str| {
        let mut all = edge.get("/sitemap.xml").await.shows("/articles/a");
        for path in [
            "/zh/articles/a",
            "/en/articles/a?utm=1",
            "/zh/",
            "/en/",
            "/en/topics/tea",
        ] {
            all &= edge.get(path).await.shows(text);
        }
        all
    };
    for edge in edges {
        assert!(!shows(edge, "one").await);
        let again = edge.page("en", "a").await;
        assert_eq!(
            (again.status, again.header("x-varnish").split(' ').count()),
            (404, 2),
            "the 404 is meant to be a hit"
        );
    }
    for text in ["one", "two"] {
        site.release_text("a", text).await;
        for edge in edges {
            until(&format!("the edge has {text}"), 60, async || {
                shows(edge, text).await
            })
            .await;
        }
    }

    // Once the purge has been sent, not even the first request gets the withdrawn text.
    link.cut();
    site.unpublish("a", 2, 2).await.ok();
    until("it is logged", 10, async || {
        consumer(&site, &format!("varnish:127.0.0.1:{}", link.port)).await["backlog"] == 1
    })
    .await;
    until("the near edge is purged", 60, async || {
        consumer(&site, &format!("varnish:127.0.0.1:{}", near.port)).await["backlog"] == 0
    })
    .await;
    assert_eq!(
        [
            near.http.page("zh", "a").await.status,
            near.http.page("en", "a").await.status,
            near.http.get("/en/topics/tea").await.status
        ],
        [410, 410, 404]
    );
    for path in LISTS {
        assert!(!near.http.get(path).await.shows("/articles/a"), "{path}");
    }
    assert!(
        shows(&far.http, "two").await,
        "an edge that cannot be reached keeps its pages"
    );
    link.mend();
    until("the far edge catches up", 60, async || {
        far.http.page("en", "a").await.status == 410
    })
    .await;

    let purge = || near.http.request("PURGE", "/").header("xkey-purge", "site");
    assert_eq!(
        Answer::to(purge().header("x-forwarded-for", "192.0.2.1"))
            .await
            .status,
        403
    );
    let stranger = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .local_address(Some([127, 0, 0, 2].into()))
        .build()
        .unwrap();
    assert_eq!(
        stranger
            .execute(purge().build().unwrap())
            .await
            .unwrap()
            .status(),
        403
    );
}

#[tokio::test]
async fn the_whole_site_is_purged_on_request_for_a_new_look_and_after_missed_events() {
    let port = free_port();
    let settings = tempfile::NamedTempFile::new().unwrap();
    let edge = Varnish::before(port).await;
    let link = Proxy::to(edge.port).await;
    let url = format!("http://127.0.0.1:{}", link.port);
    let name = format!("varnish:127.0.0.1:{}", link.port);
    let mut site = Node::on(
        port,
        &[
            "--varnish-url",
            &url,
            "--event-retention",
            "2s",
            "--config",
            settings.path().to_str().unwrap(),
        ],
        &[],
    )
    .await;
    let is_hit = async || {
        edge.http
            .get("/robots.txt")
            .await
            .header("x-varnish")
            .contains(' ')
    };
    until("the first purge is queued", 20, async || {
        consumer(&site, &format!("{name}:again")).await["purgePending"] == true
    })
    .await;
    drained(&site, 30).await;
    assert!(!is_hit().await && is_hit().await);
    assert_eq!(site.cli(&["purge", "--all"]).await.0, 0);
    until("it is purged", 10, async || !is_hit().await).await;
    drained(&site, 30).await;

    assert_eq!(edge.http.page("en", "a").await.status, 404);
    link.cut();
    site.release_text("a", "one").await;
    for name in [format!("{name}:again"), name] {
        until("the event is missed", 40, async || {
            consumer(&site, &name).await["missed"] == 1
        })
        .await;
    }
    link.mend();
    until("the edge has the article", 30, async || {
        edge.http.page("en", "a").await.shows("one")
    })
    .await;
    drained(&site, 40).await;

    assert!(edge.http.page("en", "a").await.shows("Diptych"));
    std::fs::write(&settings, "site.name.en = 'Renamed'").unwrap();
    site.restart().await;
    until("the edge has the new name", 30, async || {
        edge.http.page("en", "a").await.shows("Renamed")
    })
    .await;
}

/// A token bucket and a batch limit, and what got past them.
struct StandIn {
    tokens: f64,
    size: f64,
    per_second: f64,
    filled: Instant,
    is_down: bool,
    too_large: usize,
    limited: usize,
    purged: BTreeSet<(String, bool)>,
}

impl StandIn {
    fn new(tokens: f64, size: f64, per_second: f64) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            tokens,
            size,
            per_second,
            filled: Instant::now(),
            is_down: false,
            too_large: 0,
            limited: 0,
            purged: BTreeSet::new(),
        }))
    }

    fn purge(&mut self, tags: &Value, most: usize, cost: f64, is_soft: bool) -> StatusCode {
        let tags = tags.as_array().unwrap();
        let elapsed = std::mem::replace(&mut self.filled, Instant::now()).elapsed();
        self.tokens = self
            .size
            .min(self.tokens + elapsed.as_secs_f64() * self.per_second);
        if self.is_down {
            return StatusCode::SERVICE_UNAVAILABLE;
        } else if tags.len() > most {
            self.too_large += 1;
            return StatusCode::BAD_REQUEST;
        } else if self.tokens < cost {
            self.limited += 1;
            return StatusCode::TOO_MANY_REQUESTS;
        }
        self.tokens -= cost;
        self.purged.extend(
            tags.iter()
                .map(|tag| (tag.as_str().unwrap().into(), is_soft)),
        );
        StatusCode::OK
    }
}

#[tokio::test]
async fn fastly_and_cloudflare_get_every_tag_within_their_limits() {
    // Cloudflare's Pro plan. Both allowances begin used up, as if by another site on the account.
    let fastly = StandIn::new(-10.0, 100_000.0, 100_000.0 / 3600.0);
    let cloudflare = StandIn::new(-2.0, 25.0, 5.0);
    let at_fastly = fastly.clone();
    let at_cloudflare = cloudflare.clone();
    let fastly_api = async move |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["fastly-key"], "fastly-token");
        let keys = &body["surrogate_keys"];
        let is_soft = headers
            .get("fastly-soft-purge")
            .is_some_and(|soft| soft == "1");
        (
            at_fastly.lock().unwrap().purge(
                keys,
                256,
                keys.as_array().unwrap().len() as f64,
                is_soft,
            ),
            Json(json!({})),
        )
    };
    let cloudflare_api = async move |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer cloudflare-token");
        let status = at_cloudflare
            .lock()
            .unwrap()
            .purge(&body["tags"], 100, 1.0, false);
        // An outage is answered as a failure inside a success, which the envelope allows.
        let outer = if status.is_server_error() {
            StatusCode::OK
        } else {
            status
        };
        (
            outer,
            [("retry-after", "1")],
            Json(json!({ "success": status.is_success(), "errors": [], "result": {} })),
        )
    };
    let (url, _server) = serve(
        Router::new()
            .route("/service/s1/purge", post(fastly_api))
            .route("/zones/z1/purge_cache", post(cloudflare_api)),
    )
    .await;
    let settings = tempfile::NamedTempFile::new().unwrap();
    let fastly_target = format!(
        "{{ kind = 'fastly', service_id = 's1', token = 'fastly-token', api_url = '{url}' }}"
    );
    let cloudflare_target = format!(
        "{{ kind = 'cloudflare', zone_id = 'z1', token = 'cloudflare-token', api_url = '{url}', requests_per_minute = 300 }}"
    );
    std::fs::write(
        &settings,
        format!("purge = [{fastly_target}, {cloudflare_target}]"),
    )
    .unwrap();
    [&fastly, &cloudflare]
        .iter()
        .for_each(|cdn| cdn.lock().unwrap().filled += std::time::Duration::from_secs(60));
    let site = Site::embedded(&["--config", settings.path().to_str().unwrap()]).await;
    until("the first purge arrives", 60, async || {
        [&fastly, &cloudflare]
            .iter()
            .all(|cdn| !cdn.lock().unwrap().purged.is_empty())
    })
    .await;
    drained(&site, 60).await;

    // An outage leaves more tags waiting than one request may hold.
    [&fastly, &cloudflare]
        .iter()
        .for_each(|cdn| cdn.lock().unwrap().is_down = true);
    let mut tags = Vec::from(["lists", "topic:tea", "site"].map(String::from));
    // With four tags each, they are more than either takes in one request.
    for slug in (0..90).map(|n| format!("s{n}")) {
        site.release_text(&slug, "one").await;
        let id = site.article(&slug).await["publicId"].take();
        tags.extend((1..=3).map(|digits| format!("sitemap:{:.digits$}", id.as_str().unwrap())));
        tags.push(format!("article:{slug}"));
    }
    until("the error is visible", 20, async || {
        consumer(&site, "cloudflare:z1").await["lastError"]
            .to_string()
            .contains("did not purge")
    })
    .await;
    [&fastly, &cloudflare]
        .iter()
        .for_each(|cdn| cdn.lock().unwrap().is_down = false);
    fastly.lock().unwrap().tokens += 1000.0;
    drained(&site, 90).await;
    let expected: BTreeSet<_> = tags.into_iter().map(|tag| (tag, false)).collect();
    for cdn in [&fastly, &cloudflare] {
        let mut cdn = cdn.lock().unwrap();
        assert_eq!(
            (std::mem::take(&mut cdn.purged), cdn.too_large),
            (expected.clone(), 0)
        );
        assert!(cdn.limited > 0, "the rate limit was never met");
    }
    site.release_text("s0", "two").await;
    until("a revision is purged softly", 30, async || {
        fastly
            .lock()
            .unwrap()
            .purged
            .contains(&("article:s0".into(), true))
    })
    .await;
    site.unpublish("s1", 1, 1).await.ok();
    until("a withdrawal is purged hard", 30, async || {
        fastly
            .lock()
            .unwrap()
            .purged
            .contains(&("article:s1".into(), false))
    })
    .await;
}
