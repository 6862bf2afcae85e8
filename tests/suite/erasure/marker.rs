//! One word is planted wherever an article can put it, and erased while the publisher is killed. Every scan must find
//! it before, and none afterwards.

use std::path::PathBuf;

use diptych_tests::*;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{
    FAR_AHEAD, Upload, erasing, erasing_upload, erasures, preview_link,
    scan::{self, Places},
};
use crate::{backup::succeed, outbox::drained};

/// No stemmer changes it.
const MARKER: &str = "zqxjkvw";
const SLUG: &str = "secret";

struct Stack {
    site: Site,
    /// `None` if the site's process has that role too.
    publisher: Option<Node>,
    edge: Varnish,
    search_index: PathBuf,
}

#[tokio::test]
async fn on_sqlite() {
    let port = free_port();
    let edge = Varnish::before(port).await;
    let node = Node::on(port, &["--varnish-url", &edge.http.base], &[]).await;
    let mut stack = Stack {
        search_index: node.folder.path().join("diptych-data/search-index"),
        site: Site {
            node,
            mongo: None,
            redis: None,
        },
        publisher: None,
        edge,
    };
    let own_places = ["editions", "placements", "tagged", "title_terms"];
    the_marker_goes(&mut stack, &own_places).await;

    // The runbook's step for the database's own files.
    stack.site.process.kill();
    scan::database(&stack.site).execute_batch("VACUUM").unwrap();
    for entry in walkdir::WalkDir::new(stack.site.folder.path().join("diptych-data")) {
        let path = entry.unwrap().into_path();
        let has_marker = path.is_file() && scan::has(&std::fs::read(&path).unwrap(), MARKER);
        assert!(!has_marker, "{path:?}");
    }
}

/// The gateway and the reader outlive the publisher, with all that they have in memory.
#[tokio::test]
async fn on_mongodb() {
    let port = free_port();
    let (mongo, redis, edge) = tokio::join!(
        Mongo::start(&["--replSet", "rs"]),
        Redis::start(&[]),
        Varnish::before(port)
    );
    Mongo::initiate(std::slice::from_ref(&mongo), [mongo.port].into_iter()).await;
    let shared = [
        format!("--mongo-url={}", mongo.url()),
        format!("--redis-url={}", redis.url()),
        format!("--varnish-url={}", edge.http.base),
        format!("--base-url=http://127.0.0.1:{port}"),
    ];
    let shared = shared.each_ref().map(String::as_str);
    let publisher = Node::start(&[&["publish", "renderer"], &shared[..]].concat()).await;
    let publish_url = format!("--publish-url={}", publisher.grpc_url());
    let own = ["gateway", "draft", "reader", "--search-dir=.", &publish_url];
    let node = Node::on(port, &[&own[..], &shared].concat(), &[]).await;
    mongo.prepared().await;
    let mut stack = Stack {
        search_index: node.folder.path().join("search-index"),
        site: Site {
            node,
            mongo: Some(mongo),
            redis: Some(redis),
        },
        publisher: Some(publisher),
        edge,
    };
    the_marker_goes(&mut stack, &["redis string", "redis hash"]).await;
}

/// `own_places` are those that only this kind of store has.
async fn the_marker_goes(stack: &mut Stack, own_places: &[&str]) {
    let planted = plant(&stack.site).await;
    drained(&stack.site, 60).await;
    is_found_everywhere(stack, &planted, own_places).await;

    let requests = [
        erasing(&stack.site, SLUG, &[]).await,
        erasing_upload(&stack.site, &planted.image),
    ];
    kill_the_publisher_during(stack, &requests).await;
    // Nobody asks again.
    stack.publisher().restart().await;
    until("both erasures are finished", 90, async || {
        let records = erasures(&stack.site).await;
        records.iter().filter(|one| one["finished"] == true).count() == 2
    })
    .await;

    is_found_nowhere(stack, &planted).await;
    for request in requests {
        assert_eq!(Answer::to(request).await.ok()["replayed"], true);
    }
    the_rest_is_whole(&stack.site, &planted).await;
}

impl Stack {
    fn publisher(&mut self) -> &mut Node {
        self.publisher.as_mut().unwrap_or(&mut self.site.node)
    }
}

struct Planted {
    image: Upload,
    /// The paths of preview links.
    previews: Vec<String>,
    /// The IDs of one that went live, and of one that is scheduled.
    launches: [String; 2],
}

/// Each version has another text and other paths.
fn marked(image: &Upload, version: u32) -> Value {
    let term = |slug: String| json!({ "slug": slug, "names": { "zh": MARKER, "en": MARKER } });
    let edition = |locale: &str| {
        json!({
            "title": format!("{MARKER} {version}"),
            "description": MARKER,
            "markdown": format!("## {MARKER}\n\n{MARKER} {version}\n\n![{MARKER}]({})", image.path),
            "sources": [{ "title": MARKER, "url": format!("https://example.org/{MARKER}") }],
            "aliases": [format!("/old/{locale}/{MARKER}")],
            "details": { "path": format!("/{locale}/{MARKER}-{version}/"), "navTitle": MARKER },
        })
    };
    json!({
        "topic": term(format!("{MARKER}-topic")),
        "editions": { "zh": edition("zh"), "en": edition("en") },
        "details": {
            "tags": [term(format!("{MARKER}-tag"))],
            "authors": [{ "name": MARKER }],
            "fields": { "note": MARKER },
            "cover": image.path,
        },
    })
}

async fn plant(site: &Site) -> Planted {
    let svg = format!("<svg xmlns='http://www.w3.org/2000/svg'><text>{MARKER}</text></svg>");
    let image = Upload::new(site, &format!("{MARKER}.svg"), svg).await;
    let save = async |version: u32| {
        let saved = site.save(SLUG, (version - 1).into(), marked(&image, version));
        saved.await.ok();
    };
    let item = |slug: &str, draft: u32, state: u32| json!({ "slug": slug, "expectedDraftRevision": draft, "expectedStateRevision": state });
    let launch = async |body: Value| {
        let made = site.post("launches", body).await.ok();
        made["id"].as_str().unwrap().to_owned()
    };

    // Releases 1 to 4: a publish, a withdrawal, a rollback, and a launch that puts a bystander in the same segment of
    // the search index. The bystander is long, so that the index has no cause of its own to rewrite that.
    save(1).await;
    site.publish(SLUG, 1, 0).await.ok();
    site.unpublish(SLUG, 1, 1).await.ok();
    site.rollback(SLUG, 1, 2).await.ok();
    save(2).await;
    let mut bystander = draft("innocent");
    bystander["editions"]["en"]["markdown"] = json!("## Tea\n\nIt is innocent.\n\n".repeat(100));
    site.save("bystander", 0, bystander).await.ok();
    let released = launch(json!({ "items": [item(SLUG, 2, 3), item("bystander", 1, 0)] })).await;
    // This changes nothing, and so leaves a receipt.
    let again = site.publishing(SLUG, 2, 4).header("idempotency-key", "k");
    Answer::to(again).await.ok();

    // Snapshots that no release points to.
    save(3).await;
    let mut previews = vec![preview_link(site, SLUG).await];
    save(4).await;
    site.schedule(SLUG, 4, 4, FAR_AHEAD).await.ok();
    save(5).await;
    site.save("companion", 0, draft("waiting")).await.ok();
    let items = json!([item(SLUG, 5, 4), item("companion", 1, 0)]);
    let scheduled = launch(json!({ "items": items, "at": FAR_AHEAD })).await;
    let path = format!("launches/{scheduled}/preview-link");
    let link = site.post(&path, json!({}));
    previews.extend(link.await.ok()["paths"]["en"].as_str().map(Into::into));
    save(6).await;
    let items = json!({ "items": [item(SLUG, 6, 4), item("companion", 1, 0)] });
    let link = site.post("launches/preview-link", items);
    previews.extend(link.await.ok()["paths"]["en"].as_str().map(Into::into));

    // Only one edition moves on, which leaves a basis of drift.
    let ahead = &marked(&image, 7)["editions"]["zh"];
    site.save_edition(SLUG, "zh", 6, ahead).await.ok();
    Planted {
        image,
        previews,
        launches: [released, scheduled],
    }
}

impl Planted {
    fn public_paths(&self) -> Vec<String> {
        let mut paths = vec![self.image.path.clone()];
        paths.extend(["/sitemap.xml", "/llms.txt"].map(Into::into));
        for locale in ["zh", "en"] {
            paths.extend([
                format!("/{locale}/{MARKER}-2/"),
                format!("/{locale}/{MARKER}-1/"),
                format!("/old/{locale}/{MARKER}"),
                format!("/{locale}/articles/{SLUG}"),
                format!("/{locale}/"),
                format!("/{locale}/feed.xml"),
                format!("/{locale}/topics/"),
                format!("/{locale}/tags/"),
                format!("/{locale}/topics/{MARKER}-topic"),
                format!("/{locale}/tags/{MARKER}-tag"),
                format!("/api/v1/{locale}/articles"),
                format!("/api/v1/{locale}/articles/{SLUG}"),
                format!("/api/v1/{locale}/search?q={MARKER}"),
            ]);
        }
        paths
    }

    fn admin_paths(&self) -> Vec<String> {
        let of_article = [
            "",
            "/drafts/1",
            "/drafts/6",
            "/draft/en/drift",
            "/diff",
            "/releases/1",
            "/releases/3",
            "/releases/4",
        ];
        let mut paths = Vec::from_iter(of_article.map(|part| format!("articles/{SLUG}{part}")));
        paths.extend(["articles", "media", "tags?locale=en", "topics?locale=en"].map(Into::into));
        paths.push(format!("media/{}", self.image.sha256));
        paths.push(format!("launches/{}", self.launches[0]));
        paths
    }
}

/// Every answer that could have the marker, under its URL.
async fn answers(stack: &Stack, planted: &Planted) -> Vec<(String, Answer)> {
    let site = &stack.site;
    let mut requests = Vec::new();
    for path in planted.public_paths() {
        requests.extend([&site.public, &stack.edge.http].map(|http| http.request("GET", &path)));
    }
    let admin = planted.admin_paths();
    requests.extend(admin.iter().map(|path| site.request("GET", path)));
    let previews = planted.previews.iter();
    requests.extend(previews.map(|path| site.admin.request("GET", path)));

    let mut answers = Vec::new();
    for request in requests {
        let sent = request.try_clone().unwrap().build().unwrap();
        answers.push((sent.url().to_string(), Answer::settled(request).await));
    }
    answers
}

/// A header may repeat the address that was asked for, except to lead somewhere.
fn has_marker(answer: &Answer) -> bool {
    answer.text().contains(MARKER) || answer.header("location").contains(MARKER)
}

async fn in_search_index(stack: &Stack) -> Places {
    eventually("the search index holds still", 30, async || {
        scan::search_index(&stack.search_index, MARKER).ok()
    })
    .await
}

async fn in_new_backup(site: &Site) -> Places {
    succeed(site, &["backup", "site.backup"]).await;
    scan::backup(&site.folder.path().join("site.backup"), MARKER)
}

async fn is_found_everywhere(stack: &Stack, planted: &Planted, own_places: &[&str]) {
    let site = &stack.site;
    until("search has the last release", 30, async || {
        let found = site.public.get("/api/v1/en/search?q=innocent").await;
        found.shows("bystander")
    })
    .await;
    for (url, answer) in answers(stack, planted).await {
        assert!(has_marker(&answer), "{url}: {}", answer.text());
    }
    for path in [&planted.image.path, "/en/"] {
        let kept = stack.edge.http.get(path).await;
        let is_a_hit = kept.header("x-varnish").contains(' ');
        assert!(is_a_hit && has_marker(&kept), "{path}");
    }

    let stored = scan::stores(site, MARKER).await;
    scan::assert_found(&stored, own_places);
    let in_both_stores = [
        "articles",
        "blobs: media/",
        "events",
        "history: secret/basis",
        "history: secret/revision",
        "launches",
        "media",
        "receipts",
    ];
    scan::assert_found(&stored, &in_both_stores);
    let snapshots = stored.iter().filter(|at| at.contains("snapshots/"));
    assert_eq!(snapshots.count(), 6, "{stored:#?}");
    let indexed = in_search_index(stack).await;
    scan::assert_found(&indexed, &["index text", "index terms"]);
    let records = ["article", "entry", "history", "launch", "media", "snapshot"];
    let records = Places::from(records.map(|kind| format!("backup {kind}")));
    assert_eq!(in_new_backup(site).await, records);
}

async fn kill_the_publisher_during(stack: &mut Stack, requests: &[RequestBuilder; 2]) {
    let send = |request: &RequestBuilder| Answer::attempt(request.try_clone().unwrap());
    let attempts = tokio::spawn(futures_util::future::join_all(requests.iter().map(send)));
    until("both erasures have begun", 30, async || {
        let article = stack.site.get(&format!("articles/{SLUG}")).await;
        article.status == 404 && erasures(&stack.site).await.len() == 2
    })
    .await;
    stack.publisher().process.kill();
    for attempt in attempts.await.unwrap() {
        assert!(!attempt.is_ok_and(|answer| answer.status == 200));
    }
    let left = scan::stores(&stack.site, MARKER).await;
    scan::assert_found(&left, &["blobs: snapshots/", "history"]);
}

async fn is_found_nowhere(stack: &Stack, planted: &Planted) {
    let site = &stack.site;
    // The stores come first: asking for an address that has the marker may put it into a cache's keys.
    scan::assert_gone(site, MARKER).await;
    assert_eq!(in_new_backup(site).await, Places::new());
    until("the search index has none of it", 30, async || {
        in_search_index(stack).await.is_empty()
    })
    .await;
    for (url, answer) in answers(stack, planted).await {
        assert!(answer.status < 500, "{url}: {}", answer.text());
        assert!(!has_marker(&answer), "{url}: {}", answer.text());
    }
}

async fn the_rest_is_whole(site: &Site, planted: &Planted) {
    let blocked = site.get(&format!("launches/{}", planted.launches[1])).await;
    assert_eq!(blocked.ok()["launch"]["status"], "blocked");
    let found = site.public.get("/api/v1/en/search?q=innocent").await;
    assert!(found.shows("bystander"));
    succeed(site, &["doctor"]).await;

    let restored = Site::real(&[]).await;
    let file = site.folder.path().join("site.backup");
    succeed(&restored, &["restore", file.to_str().unwrap()]).await;
    scan::assert_gone(&restored, MARKER).await;
    assert_eq!(erasures(&restored).await, erasures(site).await);
    for site in [site, &restored] {
        assert!(site.public.page("zh", "bystander").await.shows("innocent"));
        for path in [
            format!("/en/articles/{SLUG}"),
            format!("/en/{MARKER}-1/"),
            format!("/zh/{MARKER}-2/"),
            format!("/old/en/{MARKER}"),
        ] {
            assert_eq!(site.public.outcome(&path).await, "410", "{path}");
        }
    }
}
