//! Erased is gone. An erasure is recorded, made unreachable, waited out, and then swept from the store, the cache and
//! every CDN. Each step can be repeated, and any publisher takes up one that another has left.

mod extent;
mod sweep;

use std::time::Duration;

use diptych_article::{
    Actor, CacheTag, Digest, Failure,
    audit::AuditEntry,
    erasure::{Erasure, OfArticle, Stage, Target},
};
use diptych_runtime::client::CALL_DEADLINE;
use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use crate::{
    Publisher,
    consumers::Cdn,
    fire::span,
    transition::{MAX_ATTEMPTS, stamp},
};

const POLL: Duration = Duration::from_secs(2);
/// Until then, the request that began an erasure is expected to finish it.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);
/// Longer than any request may take, so that none that had the text can still write it.
const CLOSED_AFTER: Duration = Duration::from_secs(60);
const LONGEST_PURGE: Duration = Duration::from_secs(10);
const BATCH: usize = 50;

pub struct Finished {
    pub erasure: Erasure,
    pub replayed: bool,
}

fn age(time: Timestamp) -> Duration {
    let passed = Timestamp::now().duration_since(time);
    passed.try_into().unwrap_or_default()
}

impl Publisher {
    pub(crate) async fn erase(&self, asked: Target, actor: Actor) -> Result<Finished, Failure> {
        self.schema.require_format_2().await?;
        self.refuse_during_restore().await?;
        let id = asked.id();
        // The record is read last. The other order would refuse as stale what a twin of this request has erased.
        let target = self.whole_target(asked).await;
        let earlier = self.erasures.erasure(&id).await?;
        let replayed = earlier.is_some();
        let erasure = match earlier {
            Some(earlier) => earlier,
            None => {
                let erasure = Erasure::new(id, target?, actor, Timestamp::now());
                self.erasures.put_erasure(&erasure).await?;
                erasure
            }
        };
        Ok(Finished {
            erasure: self.finish(erasure).await?,
            replayed,
        })
    }

    async fn finish(&self, mut erasure: Erasure) -> Result<Erasure, Failure> {
        if erasure.stage != Stage::Begun {
            return Ok(erasure);
        }
        if erasure.unreachable_since.is_none() {
            match self.take_down(&erasure).await {
                Ok(()) => {}
                Err(refusal) if refusal.is_a_refusal() => {
                    self.erasures.drop_erasure(&erasure.id).await?;
                    return Err(refusal);
                }
                // The record stays, so the erasure may yet happen.
                Err(_) => return Err(Failure::OutcomeUnknown),
            }
        }
        let mut unreached = Vec::new();
        let swept = self.destroy_copies(&mut erasure, &mut unreached).await;
        if swept.is_ok() && unreached.is_empty() {
            erasure.stage = Stage::Finished;
        }
        let recorded = self.erasures.put_erasure(&erasure).await;
        if let Err(failure) = swept.and(recorded.map_err(Failure::from)) {
            tracing::warn!(?failure, "the store could not be swept");
            unreached.push("the store".into());
        }
        if !unreached.is_empty() {
            return Err(Failure::ErasurePending(unreached.join(" and ")));
        }
        tracing::info!(target = ?erasure.target, actor = erasure.actor.name, "erased");
        Ok(erasure)
    }

    /// After this, the store gives the content to no request.
    async fn take_down(&self, erasure: &Erasure) -> Result<(), Failure> {
        match &erasure.target {
            Target::Media(digest) => Ok(self.erasures.drop_media(digest).await?),
            Target::Article(target) => {
                self.commit_erasure(&erasure.id, target, &erasure.actor)
                    .await
            }
        }
    }

    async fn commit_erasure(
        &self,
        id: &Digest,
        target: &OfArticle,
        actor: &Actor,
    ) -> Result<(), Failure> {
        for _ in 0..MAX_ATTEMPTS {
            let article = self.remains_of(&target.slug).await?;
            if article.editing.erased.was_by(id) {
                return Ok(());
            }
            target.check(&article)?;
            let live = article.last.as_ref().filter(|_| article.live.is_some());
            let staying = match live.filter(|_| !target.takes_live()) {
                Some(live) => Some(self.released(live).await?),
                None => None,
            };
            // Its event outdates the whole site, so it need not look at other articles.
            let surroundings = self.surroundings(Default::default(), &Default::default());
            let plan = target.plan(id, &article, staying, stamp(actor, None), &surroundings);
            if self
                .erasures
                .erase(&article.precondition(), &plan)
                .await?
                .is_applied()
            {
                self.outbox.wake();
                return Ok(());
            }
        }
        Err(Failure::Overloaded)
    }

    /// Names in `unreached` each cache and CDN that may still have a copy. None of them holds up the others.
    async fn destroy_copies(
        &self,
        erasure: &mut Erasure,
        unreached: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let tag = erasure.target.cache_tag();
        let has_pages = tag.is_some();
        if erasure.unreachable_since.is_none() && (!has_pages || self.cache.renew().await.is_ok()) {
            erasure.unreachable_since = Some(Timestamp::now());
            self.erasures.put_erasure(erasure).await?;
        }
        // A request that began before then may still put a copy anywhere.
        let waited = erasure.unreachable_since.map_or(CALL_DEADLINE, age);
        sleep(CALL_DEADLINE.saturating_sub(waited)).await;
        if let Some(tag) = tag {
            let is_unreachable = erasure.unreachable_since.is_some();
            if !is_unreachable || self.cache.drop_pages().await.is_err() {
                unreached.push("the cache".into());
            }
            let waiting = self
                .outbox
                .cdns()
                .filter(|cdn| !erasure.purged.contains(&cdn.name));
            let purges = Vec::from_iter(waiting.map(|cdn| purge(cdn, &tag)));
            for (name, is_purged) in join_all(purges).await {
                if !is_purged {
                    unreached.push(name);
                } else if is_unreachable {
                    erasure.purged.insert(name);
                }
            }
        }
        self.sweep(&erasure.target).await?;
        if unreached.is_empty() && self.forget_tags(&erasure.target).await.is_err() {
            unreached.push("the cache".into());
        }
        Ok(self
            .office
            .audit
            .append(vec![AuditEntry::of_erasure(erasure)])
            .await?)
    }

    /// Never ends.
    pub async fn finish_erasures(self) {
        loop {
            sleep(POLL).await;
            // The relay reports a store that is down.
            let open = self.erasures.open_erasures(BATCH).await.unwrap_or_default();
            if open.is_empty() || !matches!(self.restore_lock.is_held().await, Ok(false)) {
                continue;
            }
            let work = Vec::from_iter(
                open.into_iter()
                    .map(|one| self.take_up(one).instrument(span())),
            );
            if let Some(failure) = join_all(work).await.into_iter().find_map(Result::err) {
                tracing::warn!(%failure, "an erasure is not finished");
                sleep(ABANDONED_AFTER).await;
            }
        }
    }

    async fn take_up(&self, erasure: Erasure) -> Result<(), Failure> {
        if erasure.stage == Stage::Begun && age(erasure.time) > ABANDONED_AFTER {
            self.finish(erasure).await?;
        } else if erasure.stage == Stage::Finished
            && erasure
                .unreachable_since
                .is_none_or(|since| age(since) > CLOSED_AFTER)
        {
            self.close(erasure).await?;
        }
        Ok(())
    }

    /// Removes what a slow request or a slow delivery has left since the erasure was answered.
    async fn close(&self, mut erasure: Erasure) -> Result<(), Failure> {
        self.sweep(&erasure.target).await?;
        if self.forget_tags(&erasure.target).await.is_err() {
            return Err(Failure::ErasurePending("the cache".into()));
        }
        erasure.stage = Stage::Closed;
        Ok(self.erasures.put_erasure(&erasure).await?)
    }

    /// The names of an erased release's cache tags are its words, and until the sweep the outbox can bump them again.
    async fn forget_tags(&self, target: &Target) -> diptych_cache::Result<()> {
        match target {
            Target::Article(_) if target.cache_tag().is_some() => self.cache.renew().await,
            _ => Ok(()),
        }
    }
}

/// The CDN's name, and whether it has dropped what has this tag.
async fn purge(cdn: &Cdn, tag: &CacheTag) -> (String, bool) {
    let purged = timeout(LONGEST_PURGE, cdn.purge(vec![tag.clone()], Vec::new())).await;
    (cdn.name.clone(), matches!(purged, Ok(Ok(()))))
}
