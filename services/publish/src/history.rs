//! An article's releases: those in the log, and any that are still on their way there.

use diptych_article::{Failure, Slug, Snapshot, transition::Event};

use crate::Publisher;

impl Publisher {
    /// Below a state revision, newest first.
    pub(crate) async fn history(&self, slug: &Slug, below: u32, limit: usize) -> Result<Vec<Event>, Failure> {
        // The article first, so that an event being relayed is seen twice rather than not at all.
        let mut events = self.load(slug).await?.outbox;
        events.retain(|event| event.state_revision < below);
        events.extend(self.log.history(slug, below, limit).await?);
        events.sort_by_key(|event| std::cmp::Reverse(event.state_revision));
        events.dedup();
        events.truncate(limit);
        Ok(events)
    }

    pub(crate) async fn release(
        &self,
        slug: &Slug,
        state_revision: u32,
    ) -> Result<(Event, Option<Snapshot>), Failure> {
        let found = self.history(slug, state_revision.saturating_add(1), 1).await?.pop();
        let event = found
            .filter(|event| event.state_revision == state_revision)
            .ok_or(Failure::NotFound("release"))?;
        let snapshot = match &event.snapshot {
            Some(digest) => Some(self.archive.load(digest).await?),
            None => None,
        };
        Ok((event, snapshot))
    }
}
