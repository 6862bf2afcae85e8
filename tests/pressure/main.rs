//! Floods, limits and hostile input. These tests use up the machine, so they are apart from the suite, and run one
//! at a time.

use std::time::Duration;

use diptych_tests::*;
use futures_util::future::join_all;
use mongodb::bson::{Document, doc};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
    sync::Mutex,
};

const MIB: usize = 1 << 20;
const GIF: &[u8] = b"GIF89a\x03\0\x02\0\0\0\0;";

static MACHINE: Mutex<()> = Mutex::const_new(());

async fn connect(http: &Http) -> TcpStream {
    TcpStream::connect(http.base.trim_start_matches("http://"))
        .await
        .unwrap()
}

async fn status(socket: &mut TcpStream) -> u16 {
    let mut line = [0; 12];
    let read = tokio::time::timeout(Duration::from_secs(10), socket.read_exact(&mut line));
    read.await.expect("no answer").unwrap();
    String::from_utf8_lossy(&line[9..]).parse().unwrap()
}

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rand::fill(&mut bytes[..]);
    bytes
}

async fn every_edit_succeeds_during(kind: FloodKind) {
    let _alone = MACHINE.lock().await;
    for on_mongodb in [false, true] {
        let site = large_site(2100, on_mongodb).await;
        assert!(site.public.page("en", "original").await.shows("one"));
        until("the search index is built", 120, async || {
            site.public.get("/en/search?q=title").await.status == 200
        })
        .await;
        let logged = site.process.log().lines().count();
        let mut flood = Flood::start(&site, kind, 2000, Duration::from_secs(7));
        let mut edits = 0;
        while flood.is_running() {
            site.release_text(&format!("edit-{edits}"), "during the flood")
                .await;
            edits += 1;
            assert_eq!(site.admin.get("/healthz").await.status, 200);
            assert!(site.public.page("en", "original").await.shows("one"));
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        assert!(flood.real_answers_a_second().await > 0.0 && edits > 0);
        assert!(
            site.process.log().lines().count() < logged + edits + 200,
            "each refusal was logged"
        );
    }
}

#[tokio::test]
async fn every_edit_succeeds_during_a_flood_of_404s() {
    every_edit_succeeds_during(FloodKind::MissingArticles).await;
}

#[tokio::test]
async fn every_edit_succeeds_during_a_flood_of_sitemap_parts() {
    every_edit_succeeds_during(FloodKind::SitemapParts).await;
}

#[tokio::test]
async fn every_edit_succeeds_during_a_flood_of_searches() {
    every_edit_succeeds_during(FloodKind::Searches).await;
}

fn total(queries: &[Document], count: &str) -> i32 {
    assert!(!queries.is_empty());
    queries
        .iter()
        .map(|query| query.get_i32(count).unwrap_or(0))
        .sum()
}

#[tokio::test]
async fn a_sitemap_part_that_does_not_exist_is_a_cheap_404() {
    let _alone = MACHINE.lock().await;
    let site = large_site(2100, true).await;
    let ask = async {
        assert_eq!(site.public.get("/sitemap.xml").await.status, 200);
        let asked = (1..=25).flat_map(|n| {
            [
                format!("/sitemap-1-of-{}.xml", 100 + n),
                format!("/sitemap-{n}-of-64.xml"),
            ]
        });
        for answer in join_all(asked.map(async |path| site.public.get(&path).await)).await {
            assert_eq!(answer.status, 404);
        }
    };
    let counts = total(&site.mongo().profile(ask).await, "keysExamined") / 2000;
    assert!(counts < 6, "the site was counted {counts} times");
}

#[tokio::test]
async fn lists_read_no_document() {
    let _alone = MACHINE.lock().await;
    let site = Site::real(&[]).await;
    site.release_text("original", "one").await;
    site.mongo().copy_article("original", 0..33).await;
    site.save("s1", 1, draft("two")).await.ok();
    site.schedule("s2", 1, 1, &in_seconds(600)).await.ok();
    until("the log has the event", 20, async || {
        site.get("articles/original/releases/1/deliveries")
            .await
            .ok()["deliveries"][0]["status"]
            == "delivered"
    })
    .await;
    let articles = site.mongo().collection("articles").await;
    until("the audit trail has been gathered", 20, async || {
        let waiting = articles.find_one(doc! { "unaudited.id": { "$exists": true } });
        waiting.await.unwrap().is_none()
    })
    .await;
    let ask = async {
        for (query, expected) in [
            ("", 34),
            ("state=published&topic=t1", 3),
            ("only=changed", 1),
            ("only=scheduled", 1),
            ("only=drifted", 0),
            ("query=title+two", 1),
        ] {
            let listed = site.get(&format!("articles?{query}")).await.ok();
            assert_eq!(
                listed["articles"].as_array().unwrap().len(),
                expected,
                "{query}"
            );
        }
        for path in ["/en/", "/en/topics/t1", "/en/feed.xml", "/llms.txt"] {
            assert!(site.public.get(path).await.shows("Title one"), "{path}");
        }
    };
    let mut queries = site.mongo().profile(ask).await;
    // The search index may still be reading the first article.
    queries.retain(|query| {
        !query.to_string().contains("$published.editions.en.body\"")
            && !query.to_string().contains("$published.editions.zh.body\"")
    });
    assert_eq!(total(&queries, "docsExamined"), 0, "{queries:?}");
}

#[tokio::test]
async fn idle_connections_stop_nothing_under_a_low_limit_on_open_files() {
    let _alone = MACHINE.lock().await;
    for limit in ["ulimit -Sn 1024", "ulimit -n 1024"] {
        let site = Node::launch(binary_after(limit), free_port(), &[]).await;
        for flooded in [&site.public, &site.admin] {
            // The admin listener has fewer places, and gets through its queue more slowly.
            let connections = if flooded.base == site.public.base {
                2000
            } else {
                500
            };
            let _idle = join_all((0..connections).map(|_| connect(flooded))).await;
            // New connections, which queue behind the idle ones.
            let public = Http::new(site.public_port);
            let admin = Http::new(site.admin.base.rsplit(':').next().unwrap().parse().unwrap());
            assert_eq!(admin.get("/healthz").await.status, 200, "{limit}");
            assert_eq!(admin.get("/console/").await.status, 200, "{limit}");
            assert_eq!(public.get("/en/").await.status, 200, "{limit}");
        }
        let _silent =
            join_all((0..100).map(|_| TcpStream::connect(("127.0.0.1", site.grpc_port)))).await;
        assert!(site.grpc().is_serving("").await.unwrap(), "{limit}");
        assert!(!site.process.log().contains("Too many open files"));
    }
}

#[tokio::test]
async fn a_log_that_nobody_reads_loses_lines_and_stops_nothing() {
    let _alone = MACHINE.lock().await;
    let mut command = binary_after("mkfifo log; exec 2<>log");
    // A line for each request.
    command.env("RUST_LOG", "diptych=debug");
    let mut site = Node::launch(command, free_port(), &[]).await;
    for _ in 0..1500 {
        site.get("caller").await.ok();
    }
    site.release_text("a", "one").await;
    assert!(
        site.metric("diptych_log_lines_dropped_total{cause=\"blocked\"")
            .await
            > 0.0
    );
    assert!(site.process.terminate().await.success());
}

#[tokio::test]
async fn unfinished_bodies_with_a_made_up_token_are_refused_unread() {
    let _alone = MACHINE.lock().await;
    let site = Site::embedded(&[]).await;
    let targets = [
        "PUT /v1/articles/a/draft",
        "POST /v1/articles/a/publish",
        "POST /v1/media",
        "POST /preview/en/a",
        "POST /console/session",
    ];
    let mut unfinished = Vec::new();
    for n in 0..1024 {
        let target = targets[n % targets.len()];
        let length = if n % 2 == 0 || target.ends_with("session") {
            100
        } else {
            MIB
        };
        let head = format!(
            "{target} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer made-up\r\ndiptych-console: 1\r\ncontent-length: {length}\r\n\r\n{{"
        );
        let mut socket = connect(&site.admin).await;
        socket.write_all(head.as_bytes()).await.unwrap();
        unfinished.push(socket);
    }
    for socket in &mut unfinished {
        assert_eq!(status(socket).await, 401);
    }
    site.release_text("a", "one").await;
}

#[tokio::test]
async fn text_that_was_slow_to_render_is_published() {
    let _alone = MACHINE.lock().await;
    let site = Site::embedded(&[]).await;
    let formula = format!("${}x{}$\n\n", "{".repeat(2000), "}".repeat(2000));
    for (name, markdown) in [
        ("ampersands", "&".repeat(MIB)),
        ("fence", format!("```\n{}```", "a && b\n".repeat(MIB / 8))),
        ("spaces", format!("a{}", "\u{a0}".repeat(MIB / 2 - 1))),
        ("braces", formula.repeat(250)),
        ("attribute", format!("[a](/{})", "&".repeat(MIB - 10))),
    ] {
        let mut text = draft("one");
        text["editions"]["en"]["markdown"] = json!(markdown);
        site.save(name, 0, text).await.ok();
        Answer::settled(site.publishing(name, 1, 0)).await.ok();
        assert_eq!(
            Answer::settled(site.public.request("GET", &format!("/en/articles/{name}")))
                .await
                .status,
            200
        );
    }
}

#[tokio::test]
async fn slow_readers_of_large_images_keep_the_gateway_within_its_budget() {
    let _alone = MACHINE.lock().await;
    let site = Site::real(&[]).await;
    let mut paths = Vec::new();
    for _ in 0..24 {
        let image = [GIF, &noise(15 * MIB - GIF.len())].concat();
        let uploaded = Answer::settled(site.request("POST", "media").body(image))
            .await
            .ok();
        paths.push(uploaded["path"].as_str().unwrap().to_owned());
    }
    let mut gallery = draft("one");
    gallery["editions"]["en"]["markdown"] = paths
        .iter()
        .map(|path| format!("![]({path})\n"))
        .collect::<String>()
        .into();
    site.release("gallery", gallery).await;

    let gateway = site.another_gateway(&["--cache-mib", "64"]).await;
    let at_rest = gateway.process.peak_mib();
    let mut slow = Vec::new();
    for path in paths.iter().cycle().take(72) {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(4096).unwrap();
        let mut socket = socket
            .connect(([127, 0, 0, 1], gateway.public_port).into())
            .await
            .unwrap();
        socket
            .write_all(format!("GET {path} HTTP/1.1\r\nhost: x\r\n\r\n").as_bytes())
            .await
            .unwrap();
        // There may be no room while the others have only just begun.
        if status(&mut socket).await == 200 {
            slow.push(socket);
        } else {
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    }
    assert!(slow.len() > 24, "stalled readers must make way");
    let grown = gateway.process.peak_mib() - at_rest;
    assert!(grown < 64.0 + 200.0, "it grew by {grown} MiB");
    let whole = Answer::settled(gateway.public.request("GET", &paths[0])).await;
    assert!(paths[0].contains(diptych_article::Digest::of(&whole.bytes).as_str()));
}

#[tokio::test]
async fn a_large_page_on_a_slow_link_to_redis_leaves_other_pages_cached() {
    let _alone = MACHINE.lock().await;
    let site = Site::real(&[]).await;
    let link = Proxy::to(site.redis().port).await;
    let redis_url = format!("redis://127.0.0.1:{}", link.port);
    let gateway = Node::start(&[
        "gateway",
        "--redis-url",
        &redis_url,
        "--reader-url",
        &site.grpc_url(),
    ])
    .await;
    let mut large = draft("large");
    large["editions"]["en"]["markdown"] = noise(MIB / 2)
        .iter()
        .map(|byte| char::from(b'a' + byte % 26))
        .collect::<String>()
        .into();
    site.release("large", large).await;
    site.release_text("small", "one").await;
    until("both events are delivered", 20, async || {
        site.get("articles/small/releases/1/deliveries").await.ok()["deliveries"][0]["status"]
            == "delivered"
    })
    .await;
    assert!(gateway.public.page("en", "small").await.shows("one"));

    link.slow(100);
    let misses = async || gateway.metric("diptych_pages_total{tier=\"reader\"").await;
    let before = misses().await;
    let small = async {
        loop {
            assert!(gateway.public.page("en", "small").await.shows("one"));
        }
    };
    tokio::select! {
        page = gateway.public.page("en", "large") => assert_eq!(page.status, 200),
        () = small => {}
    }
    assert!(gateway.public.page("en", "small").await.shows("one"));
    assert_eq!(misses().await, before + 1.0);
}

#[tokio::test]
async fn a_full_disk_is_named_and_loses_nothing() {
    let _alone = MACHINE.lock().await;
    // A small disk that only this process sees.
    let small_disk = r#"mkdir diptych-data
        exec unshare --map-root-user --mount sh -ec 'mount -t tmpfs -o size=8m disk diptych-data; exec "$0" "$@"' "$0" "$@""#;
    let site = Node::launch(binary_after(small_disk), free_port(), &[]).await;
    site.release_text("a", "one").await;
    let mut text = draft("two");
    let mut revision = 0;
    let refusal = loop {
        text["editions"]["en"]["markdown"] = json!(revision.to_string().repeat(MIB / 8));
        let answer = site.save(&format!("s{revision}"), 0, text.clone()).await;
        revision += 1;
        assert!(revision < 100, "the disk never fills");
        if answer.status != 200 {
            break answer.problem(503, "STORE_UNAVAILABLE");
        }
    };
    assert!(
        refusal["detail"].as_str().unwrap().contains("disk is full"),
        "{refusal}"
    );
    assert!(site.public.page("zh", "a").await.shows("one"));

    let enter = format!(
        r#"exec nsenter --target {} --user --mount --preserve-credentials "$0" "$@""#,
        site.process.id()
    );
    let mut doctor = binary_after(&enter);
    doctor
        .args(["doctor", "--data-dir"])
        .arg(site.folder.path().join("diptych-data"));
    let (code, printed) = finished(doctor);
    assert!(
        code == Some(1) && printed.contains("FAIL  disk: it is full"),
        "{printed}"
    );
}

/// `tests/bench schedules` has the time that a thousand take.
#[tokio::test]
async fn schedules_that_are_due_together_do_not_wait_for_each_other() {
    let _alone = MACHINE.lock().await;
    let mut site = Site::real(&[]).await;
    for n in 0..20 {
        site.save(&format!("s{n}"), 0, draft("one")).await.ok();
    }
    let due = in_seconds(4);
    for answer in
        join_all((0..20).map(async |n| site.schedule(&format!("s{n}"), 1, 0, &due).await)).await
    {
        answer.ok();
    }
    site.process.kill();
    let data =
        doc! { "failCommands": ["findAndModify"], "blockConnection": true, "blockTimeMS": 1500 };
    site.mongo().fail_commands(data).await;
    site.restart().await;
    until("all have fired", 30, async || {
        site.get("schedules").await.ok()["schedules"] == json!([])
    })
    .await;
    let mut stamped = Vec::new();
    for n in 0..20 {
        let release = site.get(&format!("articles/s{n}/releases/1")).await.ok();
        stamped.push(
            release["release"]["time"]
                .as_str()
                .unwrap()
                .parse::<jiff::Timestamp>()
                .unwrap(),
        );
    }
    stamped.sort();
    assert!(
        stamped[19].duration_since(stamped[0]).as_millis() < 1500,
        "a commit waited for another to end"
    );
}

#[tokio::test]
async fn a_diff_that_passes_its_budget_says_so() {
    let _alone = MACHINE.lock().await;
    let site = Site::embedded(&[]).await;
    let random_text = || {
        let mut text = draft("one");
        let letters = noise(300_000)
            .into_iter()
            .map(|byte| char::from_u32(0x4e00 + u32::from(byte % 64)).unwrap());
        text["editions"]["zh"]["markdown"] = letters.collect::<String>().into();
        text
    };
    site.release("a", random_text()).await;
    site.save("a", 1, random_text()).await.ok();
    let diff = Answer::settled(site.request("GET", "articles/a/diff"))
        .await
        .ok();
    assert_eq!(diff["differences"][0]["coarse"], true);
    site.release_text("b", "one").await;
    site.save("b", 1, draft("two")).await.ok();
    assert_eq!(
        site.get("articles/b/diff").await.ok()["differences"][0]["coarse"],
        false
    );
}

/// Its servers leave no room for other tests: a read that fails for want of a core would count as broken.
#[tokio::test(flavor = "multi_thread")]
async fn a_short_fault_run_breaks_no_guarantee() {
    let _alone = MACHINE.lock().await;
    robustness::run(robustness::Stores::Replicated, 1, 150, 12).await;
}
