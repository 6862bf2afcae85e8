//! The version and the shared pages in Redis. `version.lua` holds the rules, so each is atomic.

mod address;
mod connection;
mod examine;
mod link;
mod slots;
mod sweep;

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use diptych_article::{CacheTag, launch::LastLaunch, transition::Event};
use redis::{AsyncCommands, FromRedisValue, Script, ScriptInvocation};

pub use self::examine::examine;
use self::{
    address::Address,
    link::{Greeting, Link},
};
use crate::{
    ANNOUNCEMENT, ArticleRead, Cache, Changes, Fence, MAX_RECORDS, REMEMBERED_BUMPS, Result,
    TagVersion, Version,
};

const VERSION_KEY: &str = "diptych:version";

fn script(verb: &str) -> ScriptInvocation<'static> {
    static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("version.lua")));
    let mut invocation = SCRIPT.key(VERSION_KEY);
    invocation.arg(verb).arg(REMEMBERED_BUMPS).arg(MAX_RECORDS);
    invocation
}

fn joined(tags: &[CacheTag]) -> String {
    Vec::from_iter(tags.iter().map(CacheTag::as_str)).join(" ")
}

pub struct RedisCache {
    address: Address,
    versions: Link,
    /// A large page on a slow link must not hold up the version reads that every request waits for.
    pages: Link,
}

impl RedisCache {
    /// Succeeds while Redis is down, and goes on trying in the background.
    pub async fn connect(url: &str) -> Result<Self> {
        let greeting: Greeting = |last_server: &str| {
            let mut greeting = script("connect");
            greeting.arg(last_server);
            greeting
        };
        let address = Address::parse(url)?;
        let (versions, pages) = tokio::join!(
            Link::open(address.clone(), Some(greeting)),
            Link::open(address.clone(), None)
        );
        Ok(Self {
            address,
            versions,
            pages,
        })
    }

    async fn ask<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        self.versions
            .without_retry(|mut redis| async move { script.invoke_async(&mut redis).await })
            .await
    }

    async fn tell(&self, script: &ScriptInvocation<'_>) -> Result<()> {
        self.versions
            .with_retry(|mut redis| async move { script.invoke_async(&mut redis).await })
            .await
    }
}

#[async_trait]
impl Cache for RedisCache {
    #[tracing::instrument(skip_all, fields(otel.kind = "client", db.system.name = "redis"))]
    async fn bump(&self, event: &Event) -> Result<()> {
        self.tell(
            script("bump")
                .arg(event.slug.as_str())
                .arg(event.state_revision)
                .arg(&event.id)
                .arg(joined(&event.outdated())),
        )
        .await
    }

    #[tracing::instrument(skip_all, fields(otel.kind = "client", db.system.name = "redis"))]
    async fn bump_launch(&self, launch: &LastLaunch) -> Result<()> {
        let mut bump = script("launch");
        bump.arg(&launch.id)
            .arg(&launch.previous)
            .arg(joined(&launch.tags));
        self.tell(&bump).await
    }

    async fn renew(&self) -> Result<()> {
        self.tell(&script("renew")).await
    }

    async fn changes(&self, seen: Version) -> Result<Changes> {
        // Nearly always nothing has changed, and a plain read is much cheaper than a script.
        let read = self.versions.without_retry(|mut redis| async move {
            redis.hmget(VERSION_KEY, &["epoch", "counter"]).await
        });
        let now: (Option<u64>, Option<u64>) = read.await?;
        if now == (Some(seen.epoch), Some(seen.counter)) {
            return Ok(Changes {
                version: seen,
                tags: Some(Vec::new()),
            });
        }
        let (epoch, counter, missed): (u64, u64, Option<Vec<String>>) = self
            .ask(script("changes").arg(seen.epoch).arg(seen.counter))
            .await?;
        let tags = missed.map(|missed| {
            let bumps = missed.iter().zip(seen.counter + 1..);
            bumps
                .flat_map(|(tags, n)| {
                    tags.split(' ')
                        .filter_map(CacheTag::new)
                        .map(move |tag| (tag, n))
                })
                .collect()
        });
        Ok(Changes {
            version: Version { epoch, counter },
            tags,
        })
    }

    async fn mark(&self, tag: &CacheTag) -> Result<TagVersion> {
        let (epoch, counter, changed_at) = self.ask(script("mark").arg(tag.as_str())).await?;
        Ok(TagVersion {
            version: Version { epoch, counter },
            changed_at,
        })
    }

    async fn fence(&self, read: &ArticleRead, read_in: u64) -> Result<Fence> {
        let mut fence = script("fence");
        fence
            .arg(read.slug.as_str())
            .arg(CacheTag::article(&read.slug).as_str())
            .arg(read.state_revision)
            .arg(&read.store_id);
        let (epoch, counter, changed_at, known): (u64, u64, Option<u64>, u32) =
            self.ask(&fence).await?;
        Ok(match changed_at {
            None => Fence::Behind { known },
            Some(_) if epoch != read_in => Fence::OtherEpoch,
            Some(changed_at) => Fence::Passed(TagVersion {
                version: Version { epoch, counter },
                changed_at,
            }),
        })
    }

    async fn announce(&self, bundle: &str) -> Result<()> {
        self.ask(script("announce").arg(bundle).arg(ANNOUNCEMENT.as_secs()))
            .await
    }

    async fn bundles(&self) -> Result<Vec<String>> {
        self.ask(&script("bundles")).await
    }

    async fn get_page(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.pages
            .without_retry(|mut redis| async move { redis.get(key).await })
            .await
    }

    async fn drop_pages(&self) -> Result<()> {
        sweep::drop_pages(&self.address).await
    }

    async fn put_page(&self, key: &str, page: &[u8], lifetime: Duration) -> Result<()> {
        self.pages
            .without_retry(|mut redis| async move {
                redis.set_ex(key, page, lifetime.as_secs().max(1)).await
            })
            .await
    }
}
