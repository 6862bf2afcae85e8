//! Reads a whole store, which may be in use.
//!
//! Each article is taken as it was at one moment, with exactly the history that led there: the consumers are
//! read first, then the articles, and then the log without whatever an article has done since.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::Write,
};

use anyhow::ensure;
use base64::{Engine, engine::general_purpose::STANDARD};
use diptych_article::{
    Article, Digest, Slug,
    erasure::{Erasure, Stage, Target},
    launch::Status,
    media,
    transition::Event,
};
use jiff::Timestamp;

use super::{Counts, PAGE, Record, TornLaunch, consumers, launches::as_backed_up};
use crate::{
    BlobKey, Entry, LaunchFilter, Migration, Store, StoreError, operation::with_long_deadline,
};

const MAX_OPEN_ERASURES: usize = 10_000;

pub async fn write(store: &Store, file: impl Write) -> anyhow::Result<(Counts, Vec<String>)> {
    let mut out = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    out.include_checksum(true)?;
    let line =
        |record: &Record| Ok(out.write_all(&[serde_json::to_vec(record)?, b"\n".into()].concat())?);
    let found = with_long_deadline(walk(store, line)).await?;
    if found.has_torn_launch {
        return Err(TornLaunch.into());
    }
    out.finish()?.flush()?;
    Ok((found.counts, found.damage))
}

/// Reads all that a backup would, and says what is missing or damaged.
pub async fn audit(store: &Store) -> anyhow::Result<(Counts, Vec<String>)> {
    let found = walk(store, |_| Ok(())).await?;
    Ok((found.counts, found.damage))
}

struct Found {
    counts: Counts,
    damage: Vec<String>,
    has_torn_launch: bool,
}

async fn walk(
    store: &Store,
    out: impl FnMut(&Record) -> anyhow::Result<()>,
) -> anyhow::Result<Found> {
    // The store's own, so that the release before can restore a backup of what it could open.
    let schema = store.schema.status().await?;
    let format = schema.format.max(1);
    let mut walk = Walk {
        store,
        format,
        out,
        counts: Counts::default(),
        damage: Vec::new(),
        snapshots: HashMap::new(),
        released: HashSet::new(),
    };
    walk.put(Record::Start {
        format,
        id: format!("{:032x}", rand::random::<u128>()),
    })?;
    ensure!(
        !store.restore_lock().is_held().await?,
        "a restore into this store was interrupted; run it again"
    );
    for name in consumers(store).await? {
        let progress = store.log.progress(&name).await?.unwrap_or_default();
        walk.put(Record::Consumer { name, progress })?;
    }
    let started = Timestamp::now();
    let mut open_erasures = Vec::new();
    if schema.has(Migration::Launches) {
        let open = store.erasures.open_erasures(MAX_OPEN_ERASURES).await?;
        let unfinished = open.into_iter().filter(|one| one.stage == Stage::Begun);
        open_erasures.extend(unfinished.map(|erasure| erasure.id));
    }
    let (revisions, unlogged) = walk.articles().await?;
    walk.log(&revisions, unlogged).await?;
    walk.media().await?;
    let mut has_torn_launch = false;
    if schema.has(Migration::Launches) {
        has_torn_launch = walk.launches(&revisions).await?.is_err();
        walk.erasures(&open_erasures, started).await?;
    }
    if format >= 2 && schema.has(Migration::People) {
        walk.audit_trail().await?;
    }
    walk.put(Record::End(walk.counts))?;
    Ok(Found {
        counts: walk.counts,
        damage: walk.damage,
        has_torn_launch,
    })
}

/// Events that were waiting in an outbox, in each article's order.
type Unlogged = BTreeMap<(Slug, u32), Event>;

struct Walk<'a, F> {
    store: &'a Store,
    format: u32,
    out: F,
    counts: Counts,
    damage: Vec<String>,
    /// Those that have been put, each with its media.
    snapshots: HashMap<Digest, Vec<Digest>>,
    released: HashSet<Digest>,
}

impl<F: FnMut(&Record) -> anyhow::Result<()>> Walk<'_, F> {
    fn put(&mut self, record: Record) -> anyhow::Result<()> {
        self.counts.add(&record);
        (self.out)(&record)
    }

    /// Damage is noted and passed over. An outage ends the walk.
    fn intact<T>(&mut self, owner: &str, found: crate::Result<T>) -> anyhow::Result<Option<T>> {
        if let Err(error @ StoreError::Corrupt(_)) = &found {
            self.damage.push(format!("{owner}: {error}"));
            return Ok(None);
        }
        Ok(Some(found?))
    }

    async fn snapshot(&mut self, slug: &Slug, digest: &Digest) -> anyhow::Result<()> {
        if !self.snapshots.contains_key(digest) {
            let found = self.store.archive().load(digest).await;
            let snapshot = self.intact(slug.as_str(), found)?;
            self.snapshots.insert(
                digest.clone(),
                snapshot
                    .iter()
                    .flat_map(|snapshot| snapshot.media.clone())
                    .collect(),
            );
            snapshot.map_or(Ok(()), |snapshot| {
                self.put(Record::Snapshot {
                    digest: digest.clone(),
                    snapshot: Box::new(snapshot),
                })
            })?;
        }
        Ok(())
    }

    /// A release of format 1 could not read these records.
    async fn history(&mut self, article: &Article) -> anyhow::Result<()> {
        if self.format < 2 || article.head.draft_revision < 2 && article.editing.drift.is_empty() {
            return Ok(());
        }
        let records = &self.store.history.0;
        for label in records.labels(&article.slug).await? {
            if let Some(content) = records.get(&article.slug, label.key.clone()).await? {
                self.put(Record::History {
                    slug: article.slug.clone(),
                    label,
                    content: STANDARD.encode(content),
                })?;
            }
        }
        Ok(())
    }

    async fn articles(&mut self) -> anyhow::Result<(BTreeMap<Slug, u32>, Unlogged)> {
        let mut revisions = BTreeMap::new();
        let mut unlogged = Unlogged::new();
        let mut after = String::new();
        loop {
            let page = self.store.transfer.slugs(&after, PAGE).await?;
            let Some((last, _)) = page.last() else {
                return Ok((revisions, unlogged));
            };
            after = last.to_string();
            for (slug, sort_key) in page {
                let Some(mut article) = self.store.articles.load(&slug).await? else {
                    continue;
                };
                for digest in article.live.iter().map(|live| &live.snapshot).chain(
                    article
                        .schedules
                        .pending
                        .iter()
                        .map(|pending| &pending.snapshot),
                ) {
                    self.snapshot(&slug, digest).await?;
                }
                unlogged.extend(
                    article
                        .outbox
                        .drain(..)
                        .map(|event| ((slug.clone(), event.state_revision), event)),
                );
                self.history(&article).await?;
                revisions.insert(slug, article.head.state_revision);
                self.put(Record::Article {
                    article: Box::new(article),
                    sort_key,
                })?;
            }
        }
    }

    async fn log(
        &mut self,
        revisions: &BTreeMap<Slug, u32>,
        mut unlogged: Unlogged,
    ) -> anyhow::Result<()> {
        let mut after = 0;
        let head = self.store.log.head().await?;
        while after < head {
            let page = self.store.log.entries(after, PAGE).await?;
            after = page.last().map_or(head, |last| last.position);
            for Entry {
                logged_at, event, ..
            } in page
            {
                if revisions
                    .get(&event.slug)
                    .is_some_and(|revision| event.state_revision <= *revision)
                {
                    unlogged.remove(&(event.slug.clone(), event.state_revision));
                    self.event(logged_at, event).await?;
                }
            }
        }
        for event in unlogged.into_values() {
            self.event(Timestamp::now(), event).await?;
        }
        let made: u64 = revisions.values().copied().map(u64::from).sum();
        if made != self.counts.releases {
            self.damage.push(format!(
                "the articles have had {made} transitions, and the log has {}",
                self.counts.releases
            ));
        }
        Ok(())
    }

    async fn event(&mut self, logged_at: Timestamp, event: Event) -> anyhow::Result<()> {
        if let Some(digest) = &event.snapshot {
            self.snapshot(&event.slug, digest).await?;
            self.released
                .extend(self.snapshots.get(digest).into_iter().flatten().cloned());
        }
        self.put(Record::Entry(Box::new(Entry {
            position: self.counts.releases + 1,
            logged_at,
            event,
        })))
    }

    async fn launches(
        &mut self,
        revisions: &BTreeMap<Slug, u32>,
    ) -> anyhow::Result<Result<(), TornLaunch>> {
        let mut filter = LaunchFilter {
            limit: PAGE,
            ..LaunchFilter::default()
        };
        loop {
            let page = self.store.launches.launches(filter.clone()).await?;
            let Some(last) = page.last() else {
                return Ok(Ok(()));
            };
            filter.below = Some(last.sort_key());
            for launch in page {
                let launch = match as_backed_up(launch, revisions) {
                    Ok(Some(launch)) => launch,
                    Ok(None) => continue,
                    Err(torn) => return Ok(Err(torn)),
                };
                let is_pinned = launch.status == Status::Scheduled;
                for member in launch.members.iter().filter(|_| is_pinned) {
                    if let Some(digest) = &member.snapshot {
                        self.snapshot(&member.slug, digest).await?;
                    }
                }
                self.put(Record::Launch(Box::new(launch)))?;
            }
        }
    }

    /// `open` are those that were not finished when the walk `started`. They, and any later one, are carried out again
    /// after a restore, since their content may have been read before it was swept. What they took from under
    /// the walk is not damage.
    async fn erasures(&mut self, open: &[Digest], started: Timestamp) -> anyhow::Result<()> {
        let mut below = None;
        loop {
            let page = self.store.erasures.erasures(below, PAGE).await?;
            let Some(last) = page.last() else {
                return Ok(());
            };
            below = Some(last.sort_key());
            for mut erasure in page {
                if open.contains(&erasure.id) || erasure.time >= started {
                    erasure = Erasure::new(erasure.id, erasure.target, erasure.actor, erasure.time);
                    let owner = match &erasure.target {
                        Target::Article(target) => format!("{}: ", target.slug),
                        Target::Media(digest) => format!("{}{digest}.", media::PREFIX),
                    };
                    self.damage.retain(|line| !line.starts_with(&owner));
                }
                self.put(Record::Erasure(Box::new(erasure)))?;
            }
        }
    }

    /// What waits in articles is read first. The other order would miss an entry that is being gathered.
    async fn audit_trail(&mut self) -> anyhow::Result<()> {
        const MAX_WAITING: usize = 10_000;
        let waiting = self.store.audit.unaudited(MAX_WAITING).await?;
        let head = self.store.audit.audit_head().await?;
        let mut after = 0;
        while after < head {
            let page = self.store.audit.audited_after(after, PAGE).await?;
            after = page.last().map_or(head, |last| last.position);
            for audited in page {
                self.put(Record::Audit(Box::new(audited.entry)))?;
            }
        }
        waiting
            .into_iter()
            .try_for_each(|entry| self.put(Record::Audit(Box::new(entry))))
    }

    async fn media(&mut self) -> anyhow::Result<()> {
        let mut after = String::new();
        loop {
            let page = self.store.transfer.all_media(&after, PAGE).await?;
            let Some(last) = page.last() else {
                return Ok(());
            };
            after = last.digest.to_string();
            for media in page {
                let found = self
                    .store
                    .blobs
                    .require(BlobKey::Media(&media.digest))
                    .await;
                let whole = |content: Vec<u8>| {
                    (Digest::of(&content) == media.digest)
                        .then_some(content)
                        .ok_or(StoreError::corrupt("it does not match its hash"))
                };
                if let Some(content) = self.intact(&media.path(), found.and_then(whole))? {
                    self.put(Record::Media {
                        released: self.released.contains(&media.digest),
                        content: STANDARD.encode(content),
                        media,
                    })?;
                }
            }
        }
    }
}
