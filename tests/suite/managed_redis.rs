//! Redis as providers run it: version 6.2, and a user who may run nothing that is called dangerous.

use diptych_tests::*;

/// INFO is among the dangerous commands.
pub const USER: &str = "user site on >hunter2 ~* +@all -@dangerous";

pub fn url(redis: &Redis) -> String {
    format!("redis://site:hunter2@127.0.0.1:{}", redis.port)
}

/// The exit code, and what it says.
pub async fn doctor(redis_url: &str) -> (Option<i32>, String) {
    let mut command = binary();
    command.args(["doctor", "renderer", "--redis-url", redis_url]);
    let ran = tokio::task::spawn_blocking(move || finished(command));
    let (code, said) = ran.await.unwrap();
    assert!(!said.contains("hunter2"), "{said}");
    (code, said)
}

async fn pages_from_memory(site: &Node) -> f64 {
    site.metric("diptych_pages_total{tier=\"memory\"").await
}

#[tokio::test]
async fn without_info_pages_are_cached_and_an_old_copy_of_redis_brings_nothing_back() {
    for mut redis in [
        Redis::oldest(USER).await,
        Redis::configured(USER, &[]).await,
    ] {
        let mut site = Site::embedded(&["--redis-url", &url(&redis)]).await;
        site.release_text("a", "one").await;
        crate::outbox::drained(&site, 20).await;
        for _ in 0..3 {
            assert!(site.public.page("en", "a").await.shows("Title one"));
        }
        let epoch: u64 = redis.run("HGET diptych:version epoch").await;
        let (code, said) = doctor(&url(&redis)).await;
        assert!(
            code == Some(0) && said.contains("INFO is refused"),
            "{said}"
        );
        assert!(site.process.log().contains("INFO is refused"));
        assert!(pages_from_memory(&site).await > 0.0);
        assert_eq!(redis.run::<u64>("HGET diptych:version epoch").await, epoch);

        // The copy has the page, and a version under which it is current. No process outlives it to know better.
        redis.run::<()>("SAVE").await;
        redis.run::<()>("CONFIG SET maxmemory 1").await;
        site.withdraw("a").await;
        crate::outbox::drained(&site, 20).await;
        site.process.kill();
        redis.process.restart().await;
        assert!(redis.run::<u32>("DBSIZE").await > 1);
        site.restart().await;
        redis.connected(2).await;
        assert_eq!(site.public.page("en", "a").await.status, 410);
    }
}

#[tokio::test]
async fn a_replica_takes_no_bump() {
    let redis = Redis::oldest(USER).await;
    let site = Site::embedded(&["--redis-url", &url(&redis)]).await;
    site.release_text("a", "one").await;
    redis
        .run::<()>(&format!("REPLICAOF 127.0.0.1 {}", free_port()))
        .await;
    let refused = site.try_release("a", draft("two")).await;
    refused.problem(503, "CACHE_INVALIDATION_PENDING");
    let (code, said) = doctor(&url(&redis)).await;
    assert!(
        code == Some(1) && said.contains("read only replica"),
        "{said}"
    );
}

#[tokio::test]
async fn start_up_and_the_doctor_name_the_guarantee_that_a_missing_permission_costs() {
    for (denied, code, guarantee) in [
        ("-@scripting", 1, "Fresh on return"),
        ("-scan", 1, "Erased is gone"),
        ("-setex", 0, "cannot share pages"),
    ] {
        let redis = Redis::oldest(&format!("{USER} {denied}")).await;
        let (exit, said) = doctor(&url(&redis)).await;
        assert!(exit == Some(code) && said.contains(guarantee), "{said}");
        let site = Site::embedded(&["--redis-url", &url(&redis)]).await;
        until(guarantee, 10, async || {
            site.process.log().contains(guarantee)
        })
        .await;
    }
}
