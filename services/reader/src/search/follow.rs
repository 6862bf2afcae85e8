//! Builds the index from the store, and then keeps it up with the log.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Context;
use diptych_article::{PublicId, Slug};
use diptych_runtime::metrics::{self, Gauge};
use diptych_store::{Changed, StoreError};
use futures_util::future::try_join_all;
use tantivy::IndexWriter;
use tokio::task::spawn_blocking;

use super::Search;

const POLL: Duration = Duration::from_millis(250);
/// Articles whose text is in memory at once.
const BATCH: usize = 32;
const LOG_BATCH: usize = 1000;

static SIZE: LazyLock<Gauge> = LazyLock::new(|| {
    metrics::register(
        "search_index_bytes",
        "The memory that the search index takes",
        Gauge::default(),
    )
});

/// What the index holds, and how far the work on it has got. It survives an outage of the store.
struct Follower {
    search: Arc<Search>,
    writer: Option<IndexWriter>,
    /// The last entry of the log that the index reflects.
    last: Option<Changed>,
    /// The public ID from which the first reading goes on.
    unread: u64,
    started: Instant,
}

/// What is left to index after a step.
enum Backlog {
    More,
    Empty,
}

impl Search {
    /// Never ends. `starting` is set while the first reading is getting on, and not while the store is down.
    pub async fn follow(self: Arc<Self>, starting: Arc<AtomicBool>) {
        let mut follower = Follower {
            search: self.clone(),
            writer: None,
            last: None,
            unread: 0,
            started: Instant::now(),
        };
        loop {
            let step = follower.step().await;
            starting.store(step.is_ok() && !*self.is_built.borrow(), Ordering::Relaxed);
            if let Err(error) = &step
                && !error.is::<StoreError>()
            {
                tracing::warn!(%error, "the search index is made anew");
                follower.writer = None;
            }
            if !matches!(step, Ok(Backlog::More)) {
                tokio::time::sleep(POLL).await;
            }
        }
    }
}

impl Follower {
    async fn step(&mut self) -> anyhow::Result<Backlog> {
        let published = self.search.published.clone();
        if self.writer.is_none() {
            // The log's end is read before the articles, so that what changes meanwhile is read again.
            self.last = published.changes(None, 1).await?.pop();
            self.unread = 0;
            self.started = Instant::now();
            let writer = self.writer.insert(self.search.index.writer()?);
            writer.delete_all_documents()?;
        }
        if self.unread < PublicId::SPACE {
            let found = published
                .by_public_id(
                    PublicId::from_number(self.unread)..=PublicId::from_number(PublicId::SPACE - 1),
                    LOG_BATCH,
                )
                .await?;
            let unread = found
                .get(LOG_BATCH - 1)
                .map_or(PublicId::SPACE, |last| last.public_id.number() + 1);
            self.index(
                found.into_iter().map(|article| article.slug).collect(),
                unread == PublicId::SPACE,
            )
            .await?;
            self.unread = unread;
            if unread == PublicId::SPACE {
                tracing::info!(elapsed = ?self.started.elapsed(), "the search index is built");
                self.search.is_built.send_replace(true);
            }
            return Ok(Backlog::More);
        }
        let changes = published
            .changes(
                Some(self.last.as_ref().map_or(1, |last| last.position)),
                LOG_BATCH,
            )
            .await?;
        let new = changes
            .strip_prefix(self.last.as_slice())
            .context("the store has been restored")?;
        if let Some(last) = new.last() {
            self.index(new.iter().map(|change| change.slug.clone()).collect(), true)
                .await?;
            self.last = Some(last.clone());
        }
        Ok(if changes.len() == LOG_BATCH {
            Backlog::More
        } else {
            Backlog::Empty
        })
    }

    async fn index(&mut self, slugs: BTreeSet<Slug>, commit: bool) -> anyhow::Result<()> {
        for slugs in Vec::from_iter(slugs).chunks(BATCH) {
            let read = async |code: &String| {
                self.search
                    .published
                    .editions(slugs.into(), code)
                    .await
                    .map(|found| (code.clone(), found))
            };
            let editions = try_join_all(self.search.index.languages.keys().map(read)).await?;
            let slugs = slugs.to_vec();
            self.write(move |search, writer| search.index.replace(writer, &slugs, &editions))
                .await?;
        }
        if commit {
            SIZE.set(
                self.write(|search, writer| search.index.commit(writer))
                    .await?
                    .try_into()?,
            );
        }
        Ok(())
    }

    async fn write<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Search, &mut IndexWriter) -> tantivy::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let search = self.search.clone();
        let mut writer = self.writer.take().context("there is no writer")?;
        let (done, writer) = spawn_blocking(move || (work(&search, &mut writer), writer)).await?;
        self.writer = Some(writer);
        Ok(done?)
    }
}
