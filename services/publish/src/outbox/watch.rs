//! Reading the log from a cursor. A gap is always an error, never a silence.

use std::{fmt, sync::Arc, task::Poll};

use diptych_article::{Failure, Violation};
use diptych_store::Entry;
use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::Outbox;

/// A position, with the start of the ID of the event there. A restored store reuses positions.
#[derive(PartialEq)]
pub struct Cursor(u64, String);

impl Cursor {
    pub fn of(entry: &Entry) -> Self {
        Self(entry.position, format!("{:.8}", entry.event.id))
    }

    pub fn parse(field: &str, text: &str) -> Result<Self, Violation> {
        let cursor = text
            .split_once('-')
            .and_then(|(position, id)| Some(Self(position.parse().ok()?, id.into())));
        cursor
            .filter(|cursor| cursor.0 > 0)
            .ok_or_else(|| Violation::new(field, "malformed", "is not one of ours"))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.0, self.1)
    }
}

pub enum Start {
    Oldest,
    Now,
    After(Cursor),
    Since(Timestamp),
}

impl Outbox {
    /// The position that reading goes on after.
    pub(super) async fn position(&self, start: Start) -> Result<u64, Failure> {
        let position = match start {
            Start::Oldest => return Ok(self.log.position_at(self.horizon()).await?),
            Start::Now => return Ok(self.log.head().await?),
            Start::Since(time) => self.log.position_at(time).await?,
            Start::After(cursor) => {
                let own = self.log.entries(cursor.0 - 1, 1).await?.pop();
                own.filter(|entry| Cursor::of(entry) == cursor)
                    .ok_or(Failure::CursorExpired)?
                    .position
            }
        };
        self.retained(position, 1).await.map(|_| position)
    }

    async fn retained(&self, after: u64, limit: usize) -> Result<Vec<Entry>, Failure> {
        let entries = self.log.entries(after, limit).await?;
        if entries
            .first()
            .is_some_and(|next| next.logged_at < self.horizon())
        {
            Err(Failure::CursorExpired)
        } else {
            Ok(entries)
        }
    }

    /// Reads only as fast as the stream is taken. It ends, without an error, when the process stops.
    pub(crate) async fn watch(
        self: &Arc<Self>,
        start: Start,
    ) -> Result<impl Stream<Item = Result<Entry, Failure>> + use<>, Failure> {
        const BATCH: usize = 200;
        let slot = self
            .watchers
            .clone()
            .try_acquire_owned()
            .map_err(|_| Failure::Overloaded)?;
        let batches = stream::try_unfold(
            (self.position(start).await?, self.clone(), slot),
            async |(position, this, slot)| {
                let mut head = this.head.subscribe();
                if this
                    .stop
                    .run_until_cancelled(async {
                        drop(head.wait_for(|head| *head > position).await)
                    })
                    .await
                    .is_none()
                {
                    return Ok::<_, Failure>(None);
                }
                let entries = this.retained(position, BATCH).await?;
                let position = entries.last().ok_or(Failure::CursorExpired)?.position;
                Ok(Some((
                    stream::iter(entries.into_iter().map(Ok)),
                    (position, this, slot),
                )))
            },
        );
        Ok(batches.try_flatten())
    }
}

/// The stream's items until `failure` comes, and then that. tonic ends a response at its first error.
pub fn ending_with<T>(
    failure: impl Future<Output = Failure> + Send + 'static,
    items: impl Stream<Item = Result<T, Failure>> + Send + 'static,
) -> impl Stream<Item = Result<T, Failure>> {
    let mut failure = failure.boxed().fuse();
    let mut items = items.boxed();
    stream::poll_fn(move |context| match failure.poll_unpin(context) {
        Poll::Ready(failure) => Poll::Ready(Some(Err(failure))),
        Poll::Pending => items.poll_next_unpin(context),
    })
}
