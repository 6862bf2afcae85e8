//! Fresh on return, when a reader's MongoDB member is behind, and after a restore.

use diptych_tests::*;
use mongodb::bson::doc;

struct Setup {
    members: Vec<Mongo>,
    links: Vec<Proxy>,
    primary: usize,
    redis: Redis,
    healthy: Node,
    /// A gateway with a reader of its own.
    suspect: Node,
}

/// `suspect_url` is given the set's URL and a secondary.
async fn set_up(suspect_url: impl Fn(&str, &Mongo) -> String) -> Setup {
    let (members, links, url) = Mongo::linked_replica_set().await;
    let redis = Redis::start(&[]).await;
    let common = [
        "--redis-url",
        &redis.url(),
        "--base-url",
        "https://example.org",
        "--mongo-url",
    ];
    let healthy = Node::start(&[&common[..], &[&url]].concat()).await;
    let primary = Mongo::primary(&members).await;
    members[primary].prepared().await;
    let mut aliased = draft("secret");
    aliased["editions"]["en"]["aliases"] = serde_json::json!(["/old"]);
    healthy.release("a", aliased).await;
    let url = suspect_url(&url, &members[(primary + 1) % 3]);
    let suspect = Node::start(&[&["gateway,reader"], &common[..], &[&url]].concat()).await;
    until("the suspect serves the article", 30, async || {
        suspect.public.page("en", "a").await.shows("secret")
            && suspect
                .public
                .get("/en/search?q=title")
                .await
                .shows("secret")
    })
    .await;
    Setup {
        members,
        links,
        primary,
        redis,
        healthy,
        suspect,
    }
}

async fn assert_withdrawn(gateway: &Node) {
    let paths = [
        "/en/articles/a",
        "/zh/articles/a",
        "/en/",
        "/zh/feed.xml",
        "/sitemap.xml",
        "/en/search?q=title",
        "/old",
    ];
    let ask = async |path: &str| {
        let page = gateway.public.get(path).await;
        let has_it =
            page.text().contains("secret") || page.shows("/articles/a") || page.status == 301;
        assert!(!has_it, "{path} still has the article");
    };
    futures_util::future::join_all(paths.map(ask)).await;
}

impl Setup {
    async fn withdraw_and_check(&self) {
        let body =
            serde_json::json!({ "expectedPublishedRevision": 1, "expectedStateRevision": 1 });
        Answer::settled(
            self.healthy
                .request("POST", "articles/a/unpublish")
                .json(&body),
        )
        .await
        .ok();
        for gateway in [&self.suspect, &self.suspect, &self.healthy] {
            assert_withdrawn(gateway).await;
        }
        // With the cache gone, nothing remembers the withdrawal but the store.
        self.redis.run::<()>("FLUSHALL").await;
        for gateway in [&self.suspect, &self.healthy] {
            assert_withdrawn(gateway).await;
        }
        self.links.iter().for_each(Proxy::mend);
        until("the suspect recovers", 60, async || {
            self.suspect.public.page("en", "a").await.status == 410
        })
        .await;
    }
}

#[tokio::test]
async fn a_lagging_member_brings_nothing_back() {
    let setup = set_up(|_, secondary| format!("{}?directConnection=true", secondary.url())).await;
    Mongo::make_lag(&setup.members, &setup.links, (setup.primary + 1) % 3);
    setup.withdraw_and_check().await;
}

#[tokio::test]
async fn a_primary_that_has_been_replaced_brings_nothing_back() {
    let setup = set_up(|url, _| format!("{url}&appName=suspect")).await;
    // So that the old primary takes long to notice.
    let primary = &setup.members[setup.primary];
    let mut config = primary
        .admin(doc! { "replSetGetConfig": 1 })
        .await
        .get_document("config")
        .unwrap()
        .clone();
    config.insert("version", config.get_i32("version").unwrap() + 1);
    config
        .get_document_mut("settings")
        .unwrap()
        .extend(doc! { "electionTimeoutMillis": 20_000, "catchUpTimeoutMillis": 500 });
    primary.admin(doc! { "replSetReconfig": config }).await;

    Mongo::depose(&setup.members, &setup.links, setup.primary, "suspect").await;
    setup.withdraw_and_check().await;
}

#[tokio::test]
async fn a_store_that_went_back_is_served_only_once_someone_says_so() {
    let site = Site::real(&[]).await;
    site.release_text("a", "one").await;
    crate::outbox::drained(&site, 20).await;
    let articles = site.mongo().collection("articles").await;
    let mut earlier = articles.find_one(doc! {}).await.unwrap().unwrap();
    earlier.remove("outbox");
    site.unpublish("a", 1, 1).await.ok();
    until("the withdrawal is delivered", 20, async || {
        site.get("articles/a/releases/2/deliveries").await.ok()["deliveries"][0]["status"]
            == "delivered"
    })
    .await;

    // As MongoDB's own tools would.
    articles.replace_one(doc! {}, earlier).await.unwrap();
    for _ in 0..3 {
        assert_eq!(site.public.page("en", "a").await.status, 503);
    }
    until("the log says what to do", 5, async || {
        site.process.log().contains("diptych purge --all")
    })
    .await;
    assert_eq!(site.cli(&["purge", "--all"]).await.0, 0);
    assert!(site.public.page("en", "a").await.shows("one"));
}

#[tokio::test]
async fn another_store_behind_the_same_redis_is_served_at_once() {
    let first = Site::real(&[]).await;
    let url = first.mongo().url().replace("/diptych", "/other");
    let second = Node::start(&["--mongo-url", &url, "--redis-url", &first.redis().url()]).await;
    let save = serde_json::json!({ "expectedDraftRevision": 0, "draft": draft("restored") });
    Answer::settled(second.request("PUT", "articles/a/draft").json(&save))
        .await
        .ok();
    second.publish("a", 1, 0).await.ok();
    for text in ["one", "two"] {
        first.release_text("a", text).await;
    }
    until("the last event is delivered", 20, async || {
        first.get("articles/a/releases/2/deliveries").await.ok()["deliveries"][0]["status"]
            != "waiting"
    })
    .await;
    assert!(first.public.page("en", "a").await.shows("two"));
    assert!(second.public.page("en", "a").await.shows("restored"));
}

#[tokio::test]
async fn an_article_that_changes_faster_than_it_is_read_is_still_served() {
    let site = Site::real(&[]).await;
    let link = Proxy::to(site.grpc_port).await;
    let reader_url = format!("http://127.0.0.1:{}", link.port);
    let redis_url = site.redis().url();
    let gateway = Node::start(&[
        "gateway",
        "--reader-url",
        &reader_url,
        "--redis-url",
        &redis_url,
    ])
    .await;
    site.release_text("a", "#0#").await;
    assert!(gateway.public.page("en", "a").await.shows("#0#"));
    link.slow(200);

    let acknowledged = std::cell::Cell::new(0);
    let editing = async {
        for number in 1.. {
            site.release_text("a", &format!("#{number}#")).await;
            acknowledged.set(number);
        }
    };
    let reading = async {
        for _ in 0..4 {
            let floor: u32 = acknowledged.get();
            let page = gateway.public.page("en", "a").await;
            assert_eq!(page.status, 200);
            let served: u32 = captures(r"#(\d+)#", &page.text())[0].parse().unwrap();
            assert!(served >= floor, "{served} is older than {floor}");
        }
    };
    tokio::select! {
        () = editing => unreachable!(),
        () = reading => {}
    }
}

async fn linearizable_reads(mongo: &Mongo) -> i64 {
    let status = mongo.admin(doc! { "serverStatus": 1 }).await;
    let counters = status.get_document("readConcernCounters").unwrap();
    let counters = counters.get_document("nonTransactionOps").unwrap();
    counters.get_i64("linearizable").unwrap()
}

#[tokio::test]
async fn a_primary_is_asked_whether_it_still_is_one_only_once_its_set_has_another_member() {
    let (first, second) = tokio::join!(
        Mongo::replica_set_of_one(),
        Mongo::start(&["--replSet", "rs"])
    );
    let site = Site::on(first, &[]).await;
    site.release_text("a", "oolong").await;
    let before = linearizable_reads(site.mongo()).await;
    assert!(site.public.page("en", "a").await.shows("oolong"));
    assert_eq!(linearizable_reads(site.mongo()).await, before);

    let found = site.mongo().admin(doc! { "replSetGetConfig": 1 }).await;
    let mut set = found.get_document("config").unwrap().clone();
    set.insert("version", set.get_i32("version").unwrap() + 1);
    let member = doc! { "_id": 1, "host": format!("127.0.0.1:{}", second.port) };
    set.get_array_mut("members").unwrap().push(member.into());
    site.mongo().admin(doc! { "replSetReconfig": set }).await;
    until("a miss follows a linearizable read", 30, async || {
        let uncached = format!("none-{}", rand::random::<u64>());
        site.public.page("en", &uncached).await;
        linearizable_reads(site.mongo()).await > before
    })
    .await;
}
