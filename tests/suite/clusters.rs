//! A MongoDB of two shards and a Redis Cluster of three primaries. They are slow to start, so the scenes share them.

use diptych_tests::*;
use mongodb::bson::doc;
use serde_json::json;

use crate::{managed_redis::doctor, outbox::drained};

const ARTICLES: usize = 12;

fn slugs() -> Vec<String> {
    Vec::from_iter((0..ARTICLES).map(|number| format!("a{number:02}")))
}

/// It has a tag and a path that are named after it.
fn article(slug: &str, text: &str) -> serde_json::Value {
    let mut made = draft_at(text, &format!("/en/notes/{slug}"));
    made["details"]["tags"] = json!([{ "slug": slug, "names": { "zh": slug, "en": slug } }]);
    made
}

async fn page(site: &Node, slug: &str) -> Answer {
    Answer::settled(site.public.request("GET", &format!("/en/notes/{slug}"))).await
}

async fn pages_by_node(redis: &RedisCluster) -> Vec<usize> {
    let mut counts = Vec::new();
    for node in &redis.nodes {
        counts.push(node.run::<Vec<String>>("KEYS diptych:page:*").await.len());
    }
    counts
}

/// Every page, list and index has every article once.
async fn shows_all(site: &Node, text: &str) {
    for slug in slugs() {
        assert!(page(site, &slug).await.shows(text), "{slug}");
    }
    let found = async |pattern, path| {
        let answer = Answer::settled(site.public.request("GET", path)).await;
        captures(pattern, &answer.text())
    };
    assert_eq!(
        found(r#"href="/en/tags/(a\d+)""#, "/en/tags/").await,
        slugs()
    );
    let mut listed = found(r#"href="/en/notes/(a\d+)""#, "/en/").await;
    listed.reverse();
    assert_eq!(listed, slugs());
    let mut mapped = found(r"<loc>[^<]*/en/notes/(a\d+)<", "/sitemap.xml").await;
    mapped.sort();
    assert_eq!(mapped, slugs());
}

async fn launch_all(site: &Node, text: &str) {
    let mut items = Vec::new();
    for slug in slugs() {
        items.push(crate::launches::staged(site, &slug, article(&slug, text)).await);
    }
    Answer::settled(
        site.request("POST", "launches")
            .json(&json!({ "items": items })),
    )
    .await
    .ok();
}

async fn a_failover_to_a_replica_that_missed_a_withdrawal_brings_nothing_back(
    site: &Node,
    redis: &mut RedisCluster,
) {
    let shard = redis.settled().await;
    let replica = shard.replica.unwrap();
    assert_eq!(page(site, "a00").await.status, 200);
    redis.nodes[shard.primary].run::<u8>("WAIT 1 5000").await;
    // A replica begins with PING, and Diptych with CLIENT.
    redis.links[shard.primary].cut_those(|first| first.contains("PING"));
    site.withdraw("a00").await;
    drained(site, 20).await;
    let mut known = Vec::<u32>::new();
    for place in [replica, shard.primary] {
        let mut read = redis::pipe();
        read.cmd("READONLY")
            .ignore()
            .hget("diptych:version", "r:a00");
        let client = redis::Client::open(redis.nodes[place].url()).unwrap();
        let (revision,) = read.query(&mut client.get_connection().unwrap()).unwrap();
        known.push(revision);
    }
    assert!(known[0] < known[1], "the replica has the withdrawal");

    redis.nodes[shard.primary].process.kill();
    assert!(site.public.get("/en/notes/a01").await.shows("Title two"));
    redis.nodes[replica].promoted().await;
    // It has never seen the later version, and so cannot tell that this one went back.
    let (url, reader) = (redis.url(""), site.grpc_url());
    let flags = [
        "--redis-url",
        &url,
        "--reader-url",
        &reader,
        "--base-url",
        &site.public.base,
    ];
    let gateway = Node::start(&[&["gateway"], &flags[..]].concat()).await;
    for node in [&gateway, site] {
        until("it has Redis", 30, async || {
            node.metric("diptych_cache_up").await == 1.0
        })
        .await;
        assert_eq!(page(node, "a00").await.status, 410);
    }
    site.release("a01", article("a01", "three")).await;
    assert!(page(&gateway, "a01").await.shows("Title three"));
    redis.links[shard.primary].mend();
    redis.nodes[shard.primary].process.restart().await;
    redis.settled().await;
}

#[tokio::test]
async fn a_site_on_clusters_outlasts_a_moved_chunk_and_a_failover() {
    let (mongo, mut redis) = tokio::join!(
        Mongo::sharded(),
        RedisCluster::start(true, crate::managed_redis::USER)
    );
    let site = Node::start(&["--mongo-url", &mongo.url(), "--redis-url", &redis.url("")]).await;
    mongo.prepared().await;
    for slug in slugs() {
        let draft = json!({ "expectedDraftRevision": 0, "draft": article(&slug, "one") });
        let save = site.request("PUT", &format!("articles/{slug}/draft"));
        Answer::settled(save.json(&draft)).await.ok();
        Answer::settled(site.publishing(&slug, 1, 0)).await.ok();
    }
    for shard in &mongo.shards {
        let articles = shard.collection("articles").await;
        assert!(articles.count_documents(doc! {}).await.unwrap() > 0);
    }
    shows_all(&site, "Title one").await;
    let holding = pages_by_node(&redis).await.into_iter().take(3);
    assert!(holding.filter(|pages| *pages > 0).count() > 1);
    assert_eq!(
        site.refusal("rival", article("a05", "mine")).await,
        ["editions.en.details.path path_taken"]
    );

    launch_all(&site, "between").await;
    shows_all(&site, "Title between").await;
    mongo.move_chunk(0).await;
    launch_all(&site, "two").await;
    shows_all(&site, "Title two").await;
    a_failover_to_a_replica_that_missed_a_withdrawal_brings_nothing_back(&site, &mut redis).await;

    let erased = json!({ "expectedDraftRevision": 3, "expectedStateRevision": 3 });
    Answer::settled(
        site.request("POST", "articles/a02/erase")
            .json(&erased)
            .timeout(std::time::Duration::from_secs(30)),
    )
    .await
    .ok();
    until("no node has a page", 10, async || {
        pages_by_node(&redis).await == [0; 6]
    })
    .await;

    let (code, said) = doctor(&redis.url("site:hunter2@")).await;
    assert!(code == Some(0) && said.contains("two primaries"), "{said}");
    let (code, said) = doctor(&redis.nodes[0].url()).await;
    assert!(
        code == Some(1) && said.contains("redis+cluster://"),
        "{said}"
    );
}

#[tokio::test]
async fn a_repeat_of_a_launch_that_one_shard_has_committed_is_not_refused() {
    let site = Site::on(Mongo::sharded().await, &[]).await;
    let mut items = Vec::new();
    for slug in slugs() {
        items.push(crate::launches::staged(&site, &slug, draft("one")).await);
    }
    let mut shards = Vec::from_iter(&site.mongo().shards);
    let meta = shards[0].collection("meta").await;
    if meta.find_one(doc! {}).await.unwrap().is_none() {
        shards.reverse();
    }
    let with_the_record = shards[0];
    let articles = shards[1].collection("articles").await;
    let elsewhere = articles.distinct("_id", doc! {}).await.unwrap();
    items.retain(|item| elsewhere.contains(&item["slug"].as_str().unwrap().into()));
    let hold_commits = async |mode: &str| {
        let fail_point = doc! { "configureFailPoint": "hangBeforeCommitingTxn", "mode": mode };
        with_the_record.admin(fail_point).await;
    };
    let launch = || {
        Answer::settled(
            site.request("POST", "launches")
                .json(&json!({ "items": items })),
        )
    };

    hold_commits("alwaysOn").await;
    let meanwhile = async {
        until("the members' shard has committed", 20, async || {
            let live = articles.find_one(doc! { "live": { "$type": "object" } });
            live.await.unwrap().is_some()
        })
        .await;
        let letting_go = async {
            tokio::time::sleep(std::time::Duration::from_millis(700)).await;
            hold_commits("off").await;
        };
        tokio::join!(launch(), letting_go).0
    };
    let (first, repeat) = tokio::join!(launch(), meanwhile);
    let repeat = repeat.ok();
    assert_eq!(repeat["id"], first.ok()["id"]);
    assert_eq!(repeat["replayed"], true);
}
