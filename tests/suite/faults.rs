//! Honest outcome, Fail closed and Disposable cache, with each dependency killed and frozen. The
//! client in `diptych_tests` fails any request that takes more than five seconds.

use diptych_tests::*;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Killed,
    Frozen,
}

impl Fault {
    fn strike(self, process: &mut Process) {
        match self {
            Self::Killed => process.kill(),
            Self::Frozen => process.freeze(),
        }
    }

    async fn lift(self, process: &mut Process) {
        match self {
            Self::Killed => process.restart().await,
            Self::Frozen => process.thaw(),
        }
    }
}

const FAULTS: [(Fault, &str); 2] = [(Fault::Killed, "killed"), (Fault::Frozen, "frozen")];

/// Leaves "one" live and cached, and "two" as draft revision 2.
async fn prepare(site: &Site, slug: &str) {
    site.release_text(slug, "one").await;
    assert!(site.public.page("en", slug).await.shows("Title one"));
    site.save(slug, 1, draft("two")).await.ok();
}

/// Repeats the same publish, as a caller should, and checks that it happened once.
async fn recovers(site: &Site, slug: &str) {
    let answered =
        async || Some(site.publish(slug, 2, 1).await).filter(|answer| answer.status != 503);
    eventually("the publish is answered", 30, answered)
        .await
        .ok();
    until("the draft service is back", 30, async || {
        site.get("articles").await.status == 200
    })
    .await;
    assert_eq!(site.article(slug).await["stateRevision"], 2);
    let page = eventually("pages are back", 30, async || {
        Some(site.public.page("en", slug).await).filter(|page| page.status != 503)
    })
    .await;
    assert!(page.shows("Title two"));
}

#[tokio::test]
async fn without_the_renderer_nothing_goes_live() {
    let (site, [_draft, _publish, mut renderer, _reader]) = Site::split(&[]).await;
    for (fault, slug) in FAULTS {
        prepare(&site, slug).await;
        site.release_text("other", slug).await;
        fault.strike(&mut renderer.process);
        site.publish(slug, 2, 1)
            .await
            .problem(503, "RENDERER_UNAVAILABLE");
        assert!(site.public.page("zh", slug).await.shows("标题 one"));
        assert_eq!(
            site.publish(slug, 1, 0).await.ok()["replayed"],
            true,
            "a retry needs no renderer"
        );
        let other = site.article("other").await;
        site.unpublish(
            "other",
            other["publishedRevision"].as_u64().unwrap(),
            other["stateRevision"].as_u64().unwrap(),
        )
        .await
        .ok();
        fault.lift(&mut renderer.process).await;
        recovers(&site, slug).await;
    }
}

#[tokio::test]
async fn without_redis_commits_stand_and_pages_come_from_the_reader() {
    let (mut site, _services) = Site::split(&[]).await;
    for (fault, slug) in FAULTS {
        prepare(&site, slug).await;
        fault.strike(&mut site.redis.as_mut().unwrap().process);
        let problem = site
            .publish(slug, 2, 1)
            .await
            .problem(503, "CACHE_INVALIDATION_PENDING");
        assert_eq!(
            [
                &problem["committedRevision"],
                &problem["committedStateRevision"]
            ],
            [2, 2]
        );
        assert_eq!(
            (&problem["cacheInvalidated"], &problem["articleState"]),
            (&false.into(), &"published".into())
        );
        // Were each to wait for Redis, these would together take longer than one request may.
        let reads = async {
            for _ in 0..20 {
                assert!(site.public.page("en", slug).await.shows("Title two"));
            }
        };
        tokio::time::timeout(std::time::Duration::from_secs(5), reads)
            .await
            .unwrap();
        assert_eq!(site.admin.get("/readyz").await.status, 200);
        fault.lift(&mut site.redis.as_mut().unwrap().process).await;
        recovers(&site, slug).await;
        until("pages are cached again", 20, async || {
            let before = site.metric("diptych_pages_total{tier=\"memory\"").await;
            site.public.page("en", slug).await.shows("Title two")
                && site.metric("diptych_pages_total{tier=\"memory\"").await > before
        })
        .await;
    }
}

#[tokio::test]
async fn without_mongodb_cached_pages_are_served_and_the_rest_say_so() {
    let (mut site, _services) = Site::split(&[]).await;
    for (fault, slug) in FAULTS {
        prepare(&site, slug).await;
        fault.strike(&mut site.mongo.as_mut().unwrap().process);
        let (publish, save, zh, en) = tokio::join!(
            site.publish(slug, 2, 1),
            site.save("new", 0, draft("x")),
            site.public.page("zh", slug),
            site.public.get("/en/")
        );
        publish.problem(503, "STORE_UNAVAILABLE");
        save.problem(503, "STORE_UNAVAILABLE");
        for (page, language, title) in [
            (zh, "zh-CN", "暂时无法访问"),
            (en, "en", "Temporarily unavailable"),
        ] {
            assert_eq!(
                (
                    page.status,
                    page.header("content-language"),
                    page.header("cache-control")
                ),
                (503, language, "private, no-store")
            );
            assert!(
                page.text().contains(title)
                    && page.text().contains("noindex")
                    && !page.header("retry-after").is_empty()
            );
        }
        assert!(site.public.page("en", slug).await.shows("Title one"));
        fault.lift(&mut site.mongo.as_mut().unwrap().process).await;
        recovers(&site, slug).await;
    }
}

#[tokio::test]
async fn a_standalone_server_acknowledges_nothing_before_it_is_on_disk() {
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    prepare(&site, "a").await;
    let flusher = |mode| mongodb::bson::doc! { "configureFailPoint": "pauseJournalFlusherBeforeFlush", "mode": mode };
    site.mongo().admin(flusher("alwaysOn")).await;
    site.save("b", 0, draft("one"))
        .await
        .problem(503, "OUTCOME_UNKNOWN");
    site.mongo().admin(flusher("off")).await;
    recovers(&site, "a").await;
}

#[tokio::test]
async fn an_unanswered_write_has_an_unknown_outcome() {
    let (site, [_draft, publish, _renderer, _reader]) = Site::split(&[]).await;
    prepare(&site, "store").await;
    let _arrives = site.mongo().stall("findAndModify", "articles", 2500).await;
    site.publish("store", 2, 1)
        .await
        .problem(503, "OUTCOME_UNKNOWN");
    until("the write goes through after all", 10, async || {
        site.article("store").await["stateRevision"] == 2
    })
    .await;
    recovers(&site, "store").await;

    prepare(&site, "service").await;
    publish.process.freeze();
    site.publish("service", 2, 1)
        .await
        .problem(503, "OUTCOME_UNKNOWN");
    publish.process.thaw();
    recovers(&site, "service").await;
}

#[tokio::test]
async fn it_starts_while_its_dependencies_are_down() {
    let (mut mongo, mut redis) = tokio::join!(Mongo::start(&[]), Redis::start(&[]));
    mongo.process.kill();
    redis.process.kill();
    let node = Node::start(&["--mongo-url", &mongo.url(), "--redis-url", &redis.url()]).await;
    assert_eq!(node.public.get("/zh/").await.status, 503);
    tokio::join!(mongo.process.restart(), redis.process.restart());
    until("a save succeeds", 30, async || {
        node.save("a", 0, draft("one")).await.status == 200
    })
    .await;
    node.publish("a", 1, 0).await.ok();
    assert!(node.public.get("/zh/").await.shows("标题 one"));
}

#[tokio::test]
async fn a_replica_set_keeps_what_it_acknowledged_through_a_failover() {
    let ((mut members, url), redis) = tokio::join!(Mongo::replica_set(), Redis::start(&[]));
    let site = Site::embedded(&["--mongo-url", &url, "--redis-url", &redis.url()]).await;
    until("the set takes writes", 60, async || {
        site.save("first", 0, draft("x")).await.status == 200
    })
    .await;
    prepare(&site, "a").await;
    let primary = Mongo::primary(&members).await;
    members[primary].process.kill();
    recovers(&site, "a").await;
}

/// An index has one element to an entry. So a plan made before the first publish would fail if it met that publish.
#[tokio::test]
async fn no_array_is_read_from_an_index_that_has_none_yet() {
    use mongodb::bson::Document;

    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    let publish = async { _ = site.release_text("a", "one").await };
    let queries = site.mongo().profile(publish).await;
    let asks_for_one = |query: &&Document| {
        let command = query.get_document("command").unwrap();
        let fields = command.get_document("projection");
        fields.is_ok_and(|fields| fields.contains_key("live.locales"))
    };
    let asking = Vec::from_iter(queries.iter().filter(asks_for_one));
    assert!(!asking.is_empty());
    for query in asking {
        let plan = query.get_document("execStats").unwrap().to_string();
        assert!(plan.contains("FETCH"), "{query}");
    }
}
