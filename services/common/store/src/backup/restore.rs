//! Writes a backup into a store that has no articles. Every write can be repeated, so a restore that was
//! interrupted is finished by running it again.

use anyhow::{bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use diptych_article::{Article, launch::Launch, transition::LiveSnapshot};
use jiff::tz::TimeZone;

use super::{Backup, PAGE, Record, consumers, records};
use crate::{BlobKey, Packed, Progress, Store, StoreError, operation::with_long_deadline};

/// Answers what the backup lacked. Afterwards every cache and CDN that is a consumer has yet to drop its pages.
pub async fn restore(store: &Store, backup: &Backup<'_>) -> anyhow::Result<Vec<String>> {
    with_long_deadline(put_all(store, backup)).await
}

async fn put_all(store: &Store, backup: &Backup<'_>) -> anyhow::Result<Vec<String>> {
    store.schema.create().await?;
    let lock = store.restore_lock();
    let is_resumed = lock.holder().await?.as_ref() == Some(&backup.id);
    ensure!(
        is_resumed || store.transfer.slugs("", 1).await?.is_empty(),
        "the store has articles already; restore into a new database or data folder"
    );
    store.schema.migrate_compatibly().await?;
    let format = store.schema.status().await?.format;
    ensure!(
        backup.format <= format,
        "the backup has format {}, and the store {format}; run `diptych migrate` first",
        backup.format
    );
    // A consumer that only this store knows is not to be sent the whole history as news.
    let caught_up = Progress {
        position: backup.counts.releases,
        skipped_to: backup.counts.releases,
        ..Progress::default()
    };
    for name in &consumers(store).await? {
        set_progress(store, name, caught_up.clone()).await?;
    }
    lock.set_holder(Some(backup.id.clone())).await?;

    let logged = store.log.head().await?;
    let mut entries = Vec::new();
    let mut trail = Vec::new();
    let mut damage = Vec::new();
    for record in records(backup.path)? {
        let record = record?;
        if entries.len() == PAGE || !entries.is_empty() && matches!(record, Record::End(_)) {
            store
                .transfer
                .put_entries(std::mem::take(&mut entries))
                .await?;
        }
        if trail.len() == PAGE || !trail.is_empty() && matches!(record, Record::End(_)) {
            store.audit.append(std::mem::take(&mut trail)).await?;
        }
        match record {
            Record::Audit(entry) => trail.push(*entry),
            Record::Consumer { name, progress } => set_progress(store, &name, progress).await?,
            Record::Snapshot { digest, snapshot } => {
                let packed = Packed::new(&snapshot)?;
                ensure!(
                    packed.digest == digest,
                    "the snapshot {digest} does not match its hash"
                );
                store.archive().keep(packed, None).await?;
            }
            Record::Article { article, sort_key } => {
                create(store, &article).await?;
                match put_published(store, &article, sort_key).await {
                    Err(error @ StoreError::Corrupt(_)) => {
                        damage.push(format!("{}: {error}", article.slug))
                    }
                    done => done?,
                }
            }
            Record::History {
                slug,
                label,
                content,
            } => {
                store
                    .history
                    .0
                    .put(&slug, label, STANDARD.decode(content)?)
                    .await?
            }
            Record::Entry(entry) => entries.extend((entry.position > logged).then_some(*entry)),
            Record::Launch(launch) => {
                let first = Launch {
                    version: 1,
                    ..*launch
                };
                // An earlier run may have put it.
                let _ = store.launches.put_launch(&first).await?;
            }
            Record::Erasure(erasure) => store.erasures.put_erasure(&erasure).await?,
            Record::Media {
                media,
                released,
                content,
            } => {
                store
                    .blobs
                    .put(BlobKey::Media(&media.digest), STANDARD.decode(content)?)
                    .await?;
                store.articles.add_media(&media).await?;
                if released {
                    store.transfer.release_media(&media.digest).await?;
                }
            }
            Record::Start { .. } | Record::End(_) => {}
        }
    }
    for name in &consumers(store).await? {
        set_progress(
            store,
            name,
            Progress {
                wipe: true,
                ..store.log.progress(name).await?.unwrap_or_default()
            },
        )
        .await?;
    }
    lock.set_holder(None).await?;
    Ok(damage)
}

/// An earlier run may have created it. So may an editor, and then it is another article.
async fn create(store: &Store, article: &Article) -> anyhow::Result<()> {
    let Article {
        slug, public_id, ..
    } = article;
    ensure!(
        store.articles.create(article).await?.is_applied()
            || store
                .articles
                .load(slug)
                .await?
                .is_some_and(|found| found.public_id == *public_id),
        "someone has made another article {slug} in this store; restore into a new database or data folder"
    );
    Ok(())
}

/// Restores what an article's transitions left. Without its live snapshot, it has its draft and
/// history but no pages.
async fn put_published(
    store: &Store,
    article: &Article,
    sort_key: Option<String>,
) -> crate::Result<()> {
    let Some((live, first_published_at)) = article.live.as_ref().zip(article.first_published_at)
    else {
        return store.transfer.put_published(article, sort_key, None).await;
    };
    let live_snapshot = store.archive().load(&live.snapshot).await.map(|snapshot| {
        let made = LiveSnapshot::new(
            &article.slug,
            snapshot,
            live.snapshot.clone(),
            first_published_at,
            &TimeZone::UTC,
        );
        // The backup's own key was made in the site's time zone. It may be that of an earlier release, if the article was
        // published while the backup was being made.
        let is_zoned = made
            .snapshot
            .date
            .as_ref()
            .is_some_and(|date| date.contains(':'));
        match sort_key.clone().filter(|_| is_zoned) {
            Some(sort_key) => LiveSnapshot { sort_key, ..made },
            None => made,
        }
    });
    store
        .transfer
        .put_published(article, sort_key, live_snapshot.as_ref().ok().cloned())
        .await?;
    live_snapshot.map(drop)
}

async fn set_progress(store: &Store, name: &str, progress: Progress) -> anyhow::Result<()> {
    // A publish process may be running, and writing too.
    const MAX_ATTEMPTS: usize = 10;
    for _ in 0..MAX_ATTEMPTS {
        let version = store
            .log
            .progress(name)
            .await?
            .map_or(1, |stored| stored.version + 1);
        let next = Progress {
            version,
            busy_until: Default::default(),
            ..progress.clone()
        };
        if store.log.set_progress(name, &next).await?.is_applied() {
            return Ok(());
        }
    }
    bail!("another process keeps writing to this store; stop it")
}
