//! What an operator can see of the consumers, and do to them.

use diptych_article::{Failure, Violation, transition::Event};
use diptych_store::{Progress, StoreError, Written};
use futures_util::future::try_join_all;

use super::{Outbox, Start, source::Waiting};
use crate::consumers::{CachedPages, Source};

pub struct ConsumerStatus {
    pub name: String,
    pub progress: Progress,
    pub backlog: u64,
    /// The oldest event of the backlog.
    pub next: Option<Waiting>,
}

impl Outbox {
    fn source_of(&self, name: &str) -> Option<Source> {
        let found = self.consumers.iter().find(|one| one.name() == name);
        found.map(|consumer| consumer.source())
    }

    /// Version 0 if it has never been written.
    pub(super) async fn progress(&self, name: &str) -> Result<Progress, StoreError> {
        match self.log.progress(name).await? {
            Some(progress) => Ok(progress),
            None => {
                let source = self.source_of(name).unwrap_or(Source::Transitions);
                let position = self.position_at(source, self.started).await?;
                Ok(Progress {
                    position,
                    skipped_to: position,
                    ..Progress::default()
                })
            }
        }
    }

    pub(super) async fn write(
        &self,
        name: &str,
        progress: &mut Progress,
    ) -> Result<Written, StoreError> {
        progress.version += 1;
        self.log.set_progress(name, progress).await
    }

    /// A delivery that is in progress then finds its claim gone, and is made again.
    async fn change(&self, name: &str, change: impl Fn(&mut Progress)) -> Result<(), Failure> {
        const MAX_ATTEMPTS: usize = 10;
        for _ in 0..MAX_ATTEMPTS {
            let mut progress = Progress {
                busy_until: Default::default(),
                ..self.progress(name).await?
            };
            change(&mut progress);
            if self.write(name, &mut progress).await?.is_applied() {
                self.head.send_modify(|_| ());
                return Ok(());
            }
        }
        Err(Failure::OutcomeUnknown)
    }

    async fn status(&self, name: &str) -> Result<ConsumerStatus, Failure> {
        let progress = self.progress(name).await?;
        let source = self.source_of(name).ok_or(Failure::NotFound("consumer"))?;
        let next = self
            .read(source, progress.position, 1)
            .await?
            .waiting()
            .pop();
        let head = self.head_of(source).await?;
        Ok(ConsumerStatus {
            name: name.into(),
            backlog: head.saturating_sub(progress.position),
            progress,
            next,
        })
    }

    pub(crate) async fn statuses(&self) -> Result<Vec<ConsumerStatus>, Failure> {
        try_join_all(
            self.consumers
                .iter()
                .map(|consumer| self.status(consumer.name())),
        )
        .await
    }

    /// Whether the cache is known to have had this event, and all before it.
    pub(crate) async fn has_bumped(&self, event: &Event) -> Result<bool, Failure> {
        let position = self
            .log
            .position_of(&event.slug, event.state_revision)
            .await?;
        let progress = self.progress(crate::consumers::bump::NAME).await?;
        Ok(position.is_some_and(|position| position <= progress.position))
    }

    /// Each consumer's name, and what has become of this event there.
    pub(crate) async fn deliveries(
        &self,
        event: &Event,
    ) -> Result<Vec<(String, &'static str, bool)>, Failure> {
        let position = self
            .log
            .position_of(&event.slug, event.state_revision)
            .await?
            .unwrap_or(u64::MAX);
        let delivery = async |name: &str| {
            let progress = self.progress(name).await?;
            let status = match () {
                () if position <= progress.skipped_to => "unknown",
                () if position <= progress.position => "delivered",
                () if progress.failures > 0 => "failing",
                _ => "waiting",
            };
            Ok((name.into(), status, progress.disabled))
        };
        try_join_all(
            self.consumers
                .iter()
                .filter(|consumer| consumer.source() == Source::Transitions)
                .map(|consumer| delivery(consumer.name())),
        )
        .await
    }

    pub(crate) async fn redeliver(
        &self,
        name: &str,
        start: Option<Start>,
    ) -> Result<ConsumerStatus, Failure> {
        let source = self.source_of(name).ok_or(Failure::NotFound("consumer"))?;
        let position = match (source, start) {
            (_, None) => None,
            (Source::Transitions, Some(start)) => Some(self.position(start).await?),
            (Source::Audit, Some(Start::Since(time))) => {
                Some(self.position_at(source, time.max(self.horizon())).await?)
            }
            (Source::Audit, Some(_)) => {
                return Err(Violation::new(
                    "cursor",
                    "mismatch",
                    "is of a transition; give a time",
                )
                .into());
            }
        };
        let change = |progress: &mut Progress| {
            let position = position.unwrap_or(progress.position);
            progress.skipped_to = if position > progress.position {
                position
            } else {
                progress.skipped_to.min(position)
            };
            progress.position = position;
            progress.disabled = false;
        };
        self.change(name, change).await?;
        self.status(name).await.map_err(|_| Failure::OutcomeUnknown)
    }

    /// Has every CDN drop all of its pages, and the origin's cache too if `with_cache`. Names them.
    pub(crate) async fn wipe(&self, with_cache: bool) -> Result<Vec<String>, Failure> {
        let mut names = Vec::new();
        for consumer in &self.consumers {
            if consumer.cached_pages() == CachedPages::Edge
                || with_cache && consumer.cached_pages() == CachedPages::Origin
            {
                self.change(consumer.name(), |progress| progress.wipe = true)
                    .await?;
                names.push(consumer.name().into());
            }
        }
        Ok(names)
    }
}
