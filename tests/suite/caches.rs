//! One conformance suite for the Lua script and the cache in the process, at their trait.

use diptych_article::{
    Article, CacheTag, PublicId,
    transition::{Command, Event, Stamp, plan},
};
use diptych_cache::{ArticleRead, Cache, Fence, MAX_RECORDS, Version};

use crate::stores::slug;

macro_rules! conformance {
    ($($test:ident),+) => {$(
        mod $test {
            #[tokio::test]
            async fn local() {
                super::$test(&diptych_cache::LocalCache::default()).await;
            }

            #[tokio::test]
            async fn redis() {
                let redis = diptych_tests::Redis::usual().await;
                let cache = diptych_cache::RedisCache::connect(&redis.url()).await.unwrap();
                diptych_cache::Cache::renew(&cache).await.unwrap();
                super::$test(&cache).await;
            }

            #[tokio::test]
            async fn redis_6_2_without_info() {
                let redis = diptych_tests::Redis::oldest(crate::managed_redis::USER).await;
                let url = crate::managed_redis::url(&redis);
                let cache = diptych_cache::RedisCache::connect(&url).await.unwrap();
                diptych_cache::Cache::renew(&cache).await.unwrap();
                super::$test(&cache).await;
            }
        }
    )+};
}

conformance!(
    a_bump_outdates_its_tags_once,
    too_many_bumps_or_a_new_epoch_outdate_everything,
    the_fence_never_goes_back,
    only_another_store_starts_the_fence_again,
    the_records_of_an_epoch_are_bounded,
    an_announced_bundle_is_listed
);

fn event(name: &str, state_revision: u32) -> Event {
    let mut article = Article::blank(slug(name), PublicId::from_number(1));
    article.head.state_revision = state_revision - 1;
    let command = Command::Unpublish {
        published_revision: 1,
        state_revision,
    };
    let stamp = Stamp {
        id: format!("{name}-{state_revision}"),
        at: jiff::Timestamp::now(),
        actor: Default::default(),
        key: None,
        trace: None,
    };
    plan(&article, command, None, stamp, &Default::default()).event
}

fn tag(name: &str) -> CacheTag {
    CacheTag::article(&slug(name))
}

async fn version(cache: &dyn Cache) -> Version {
    cache.mark(&CacheTag::site()).await.unwrap().version
}

async fn fence(cache: &dyn Cache, state_revision: u32, store_id: &str) -> Fence {
    let read = ArticleRead {
        slug: slug("a"),
        state_revision,
        store_id: store_id.into(),
    };
    cache
        .fence(&read, version(cache).await.epoch)
        .await
        .unwrap()
}

async fn a_bump_outdates_its_tags_once(cache: &dyn Cache) {
    let start = version(cache).await;
    for name in ["a", "a", "b"] {
        cache.bump(&event(name, 1)).await.unwrap();
    }
    let changes = cache.changes(start).await.unwrap();
    let of = |name, counter| {
        let of_sitemap =
            ["sitemap:0", "sitemap:00", "sitemap:000"].map(|text| CacheTag::new(text).unwrap());
        let tags = [tag(name), CacheTag::lists()].into_iter().chain(of_sitemap);
        tags.map(move |tag| (tag, counter))
    };
    let expected = Vec::from_iter(of("a", 1).chain(of("b", 2)));
    assert_eq!(changes.tags, Some(expected));
    assert_eq!(
        changes.version,
        Version {
            counter: 2,
            ..start
        }
    );
    assert_eq!(
        cache.changes(changes.version).await.unwrap().tags,
        Some(vec![])
    );
    for (name, changed_at) in [("a", 1), ("b", 2), ("c", 0)] {
        assert_eq!(cache.mark(&tag(name)).await.unwrap().changed_at, changed_at);
    }
}

async fn too_many_bumps_or_a_new_epoch_outdate_everything(cache: &dyn Cache) {
    let start = version(cache).await;
    for state_revision in 1..=1025 {
        cache.bump(&event("a", state_revision)).await.unwrap();
    }
    assert_eq!(cache.changes(start).await.unwrap().tags, None);
    let known = cache
        .changes(Version {
            counter: 1,
            ..start
        })
        .await
        .unwrap();
    assert_eq!(known.tags.unwrap().len(), 5 * 1024);

    cache.renew().await.unwrap();
    let renewed = cache.changes(known.version).await.unwrap();
    assert!(renewed.version.epoch > start.epoch && renewed.tags.is_none());
    let read = ArticleRead {
        slug: slug("a"),
        state_revision: 1,
        store_id: String::new(),
    };
    assert_eq!(
        cache.fence(&read, start.epoch).await.unwrap(),
        Fence::OtherEpoch
    );
}

async fn the_fence_never_goes_back(cache: &dyn Cache) {
    let counter = async |state_revision| match fence(cache, state_revision, "one").await {
        Fence::Passed(mark) => Some(mark.changed_at),
        Fence::Behind { .. } => None,
        Fence::OtherEpoch => panic!("nothing here starts an epoch"),
    };
    assert_eq!(counter(1).await, Some(0));
    assert_eq!(counter(2).await, Some(1), "news outdates the article");
    assert_eq!(counter(2).await, Some(1));
    for _ in 0..3 {
        assert_eq!(counter(1).await, None);
    }
    cache.bump(&event("a", 4)).await.unwrap();
    cache.bump(&event("a", 3)).await.unwrap();
    assert_eq!(counter(3).await, None, "a late bump lowers nothing");
    assert_eq!(counter(4).await, Some(3));
}

async fn only_another_store_starts_the_fence_again(cache: &dyn Cache) {
    assert!(matches!(fence(cache, 5, "one").await, Fence::Passed(_)));
    assert_eq!(fence(cache, 1, "").await, Fence::Behind { known: 5 });
    assert_eq!(fence(cache, 1, "restored").await, Fence::OtherEpoch);
    assert!(matches!(
        fence(cache, 1, "restored").await,
        Fence::Passed(_)
    ));
}

async fn the_records_of_an_epoch_are_bounded(cache: &dyn Cache) {
    const TAGS_A_BUMP: usize = 2000;
    let start = version(cache).await;
    let fitting = MAX_RECORDS / TAGS_A_BUMP - 1;
    for number in 0..=fitting {
        assert_eq!(version(cache).await.epoch, start.epoch, "after {number}");
        let mut wide = event("a", number as u32 + 1);
        wide.tags = Vec::from_iter((0..TAGS_A_BUMP).map(|n| tag(&format!("a{number}-{n}"))));
        cache.bump(&wide).await.unwrap();
    }
    let changes = cache.changes(start).await.unwrap();
    assert!(changes.version.epoch > start.epoch && changes.tags.is_none());
    assert_eq!(cache.mark(&tag("a0-0")).await.unwrap().changed_at, 0);
}

async fn an_announced_bundle_is_listed(cache: &dyn Cache) {
    assert!(cache.bundles().await.unwrap().is_empty());
    cache.announce("theme").await.unwrap();
    assert_eq!(cache.bundles().await.unwrap(), ["theme"]);
}
