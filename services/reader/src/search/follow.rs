//! Builds the index from the store, and then keeps it up with the log.
//!
//! Each commit of the index has its cursor. Indexing an article twice does no harm, so a cursor may lag behind what
//! the index holds, and a process that is killed at any point resumes from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use diptych_article::{Locale, PublicId, Slug};
use diptych_runtime::metrics::{self, Gauge};
use diptych_store::{Changed, StoreError};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use tantivy::IndexWriter;
use tokio::task::spawn_blocking;

use super::{Search, home::Home, index::Index};

const POLL: Duration = Duration::from_millis(250);
/// Articles whose text is in memory at once.
const BATCH: usize = 16;
/// Each commit is a segment that has to be written and merged. So while many articles keep changing, they are this far apart.
const COMMIT_INTERVAL: Duration = Duration::from_secs(1);
const LOG_BATCH: usize = 1000;
/// Tantivy's own queue counts documents and not bytes, so this many are committed before more are read.
const MAX_QUEUED_BYTES: usize = 48 << 20;

static SIZE: LazyLock<Gauge> = LazyLock::new(|| {
    metrics::register(
        "search_index_bytes",
        "The size of the search index, in memory or on disk",
        Gauge::default(),
    )
});

#[derive(Debug, thiserror::Error)]
#[error("it is of another store, or the store has been restored")]
struct OtherStore;

/// How far the work on an index has got.
#[derive(Clone, Serialize, Deserialize)]
struct Cursor {
    /// Empty while the store has none.
    store_id: String,
    /// The last entry of the log that the index reflects.
    last: Option<Changed>,
    /// The public ID from which the first reading goes on.
    unread: u64,
    /// Whether the index's files may still hold text that has been erased.
    #[serde(default)]
    has_erased_text: bool,
}

struct Follower {
    search: Arc<Search>,
    index: Arc<Index>,
    /// `None` while a blocking thread has it.
    writer: Option<IndexWriter>,
    /// `None` for an empty index.
    cursor: Option<Cursor>,
    queued_bytes: usize,
    /// When the follower set out to find the oldest change that is not committed yet.
    uncommitted_since: Option<Instant>,
}

/// What is left to index after a step.
#[derive(PartialEq)]
enum Backlog {
    More,
    Empty,
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Kept,
    Empty,
}

impl Search {
    /// Never ends. The index is kept inside `folder`, or in memory if there is none or it cannot be written to.
    pub async fn follow(self: Arc<Self>, folder: Option<PathBuf>) {
        let in_memory = |error: anyhow::Error| {
            tracing::error!("the search index is kept in memory, and not in its folder: {error:#}");
            Home::Memory
        };
        let home = folder.map(|folder| Home::inside(&folder).unwrap_or_else(in_memory));
        let mut home = Arc::new(home.unwrap_or(Home::Memory));
        let mut start = Start::Kept;
        loop {
            let Err(error) = self.follow_in(home.clone(), start).await;
            if start == Start::Empty && !error.is::<OtherStore>() && !matches!(*home, Home::Memory)
            {
                home = Arc::new(in_memory(error));
            } else {
                tracing::warn!("the search index is made anew: {error:#}");
            }
            start = Start::Empty;
            tokio::time::sleep(POLL).await;
        }
    }

    /// It lasts through outages of the store, and ends when the index is of no more use.
    async fn follow_in(
        self: &Arc<Self>,
        home: Arc<Home>,
        start: Start,
    ) -> anyhow::Result<Infallible> {
        let started = Instant::now();
        let search = self.clone();
        let mut follower = spawn_blocking(move || Follower::open(search, &home, start)).await??;
        let how = if follower.cursor.is_some() {
            "resumed"
        } else {
            "built"
        };
        let error = loop {
            match follower.step().await {
                Ok(Backlog::More) => continue,
                Ok(Backlog::Empty) if self.index.borrow().is_none() => {
                    self.index.send_replace(Some(follower.index.clone()));
                    tracing::info!(elapsed = ?started.elapsed(), "the search index is {how}");
                }
                Err(error) if !error.is::<StoreError>() => break error,
                _ => {}
            }
            tokio::time::sleep(POLL).await;
        };
        self.index.send_replace(None);
        // A merge that went on would write into the next index's folder.
        if let Some(writer) = follower.writer {
            spawn_blocking(|| writer.wait_merging_threads()).await.ok();
        }
        Err(error)
    }
}

impl Follower {
    fn open(search: Arc<Search>, home: &Home, start: Start) -> anyhow::Result<Self> {
        let kept = match start {
            Start::Kept => home.kept(&search.site)?,
            Start::Empty => None,
        };
        let index = kept.map_or_else(|| home.empty(&search.site), Ok)?;
        let cursor = index.payload()?.map(|json| serde_json::from_str(&json));
        SIZE.set(index.refresh()?.try_into()?);
        Ok(Self {
            cursor: cursor.transpose().context("its cursor is damaged")?,
            writer: Some(index.writer()?),
            index: Arc::new(index),
            search,
            queued_bytes: 0,
            uncommitted_since: None,
        })
    }

    async fn step(&mut self) -> anyhow::Result<Backlog> {
        let published = self.search.published.clone();
        let store_id = published.store_id().await?;
        let cursor = match &self.cursor {
            Some(cursor) => cursor.clone(),
            // The log's end is read before the articles, so that what changes meanwhile is read again.
            None => self
                .cursor
                .insert(Cursor {
                    store_id: store_id.clone(),
                    last: published.changes(None, 1).await?.pop(),
                    unread: 0,
                    has_erased_text: false,
                })
                .clone(),
        };
        ensure!(
            cursor.store_id.is_empty() || cursor.store_id == store_id,
            OtherStore
        );
        let mut next = Cursor { store_id, ..cursor };

        if next.has_erased_text {
            self.expunge().await?;
            next.has_erased_text = false;
            self.cursor = Some(next);
            self.commit().await?;
            return Ok(Backlog::More);
        }

        if next.unread < PublicId::SPACE {
            let ids =
                PublicId::from_number(next.unread)..=PublicId::from_number(PublicId::SPACE - 1);
            let found = published.by_public_id(ids, LOG_BATCH).await?;
            let last = found.get(LOG_BATCH - 1);
            next.unread = last.map_or(PublicId::SPACE, |last| last.public_id.number() + 1);
            self.index(
                found.into_iter().map(|article| article.slug).collect(),
                next,
            )
            .await?;
            self.commit().await?;
            return Ok(Backlog::More);
        }

        let from = next.last.as_ref().map_or(1, |last| last.position);
        let started = Instant::now();
        let changes = published.changes(Some(from), LOG_BATCH).await?;
        let new = changes
            .strip_prefix(next.last.as_slice())
            .ok_or(OtherStore)?;
        if let Some(last) = new.last() {
            next.last = Some(last.clone());
            next.has_erased_text = new.iter().any(|change| change.is_an_erasure);
            let is_served = self.search.index.borrow().is_some();
            let may_wait = is_served && !next.has_erased_text && new.len() >= BATCH;
            let since = *self.uncommitted_since.get_or_insert(started);
            self.index(new.iter().map(|change| change.slug.clone()).collect(), next)
                .await?;
            // A change may have waited for one pause already, and would wait for another.
            if !may_wait || since.elapsed() + 2 * POLL > COMMIT_INTERVAL {
                self.commit().await?;
            }
        } else if self.uncommitted_since.is_some() {
            self.commit().await?;
        } else {
            self.write(|index, _| index.has_merged()?.then(|| index.refresh()).transpose())
                .await?;
        }
        Ok(if changes.len() == LOG_BATCH {
            Backlog::More
        } else {
            Backlog::Empty
        })
    }

    /// Indexes these articles as they are now, and moves the cursor to `next`. Both take effect with the next commit.
    async fn index(&mut self, slugs: BTreeSet<Slug>, next: Cursor) -> anyhow::Result<()> {
        let search = self.search.clone();
        for slugs in Vec::from_iter(slugs).chunks(BATCH) {
            search.forget_names();
            let read = |locale: &'_ Locale| {
                let code = locale.code.clone();
                let published = &search.published;
                async move {
                    published
                        .editions(slugs.into(), &code)
                        .await
                        .map(|found| (code, found))
                }
            };
            let mut by_slug: BTreeMap<Slug, Vec<_>> = slugs
                .iter()
                .map(|slug| (slug.clone(), Vec::new()))
                .collect();
            for (code, found) in try_join_all(search.site.locales.iter().map(read)).await? {
                for edition in found {
                    let editions = by_slug.entry(edition.slug.clone()).or_default();
                    editions.push((code.clone(), edition));
                }
            }
            let replace = |index: &Index, writer: &mut IndexWriter| {
                let each = by_slug.into_iter();
                each.map(|(slug, editions)| index.replace(writer, &slug, editions))
                    .sum::<anyhow::Result<usize>>()
            };
            self.queued_bytes += self.write(replace).await?;
            if self.queued_bytes > MAX_QUEUED_BYTES {
                self.commit().await?;
            }
        }
        self.cursor = Some(next);
        Ok(())
    }

    async fn expunge(&mut self) -> anyhow::Result<()> {
        let index = self.index.clone();
        let writer = self.writer.take().context("there is no writer")?;
        self.writer = Some(spawn_blocking(move || index.expunge(writer)).await??);
        Ok(())
    }

    async fn commit(&mut self) -> anyhow::Result<()> {
        let cursor = serde_json::to_string(&self.cursor)?;
        let size = self.write(move |index, writer| index.commit(writer, &cursor));
        SIZE.set(size.await?.try_into()?);
        self.queued_bytes = 0;
        self.uncommitted_since = None;
        Ok(())
    }

    async fn write<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Index, &mut IndexWriter) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let index = self.index.clone();
        let mut writer = self.writer.take().context("there is no writer")?;
        let (done, writer) = spawn_blocking(move || (work(&index, &mut writer), writer)).await?;
        self.writer = Some(writer);
        done
    }
}
