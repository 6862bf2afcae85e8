//! In a burst, publishes go from the renderer to the store in groups, and so share nearly all of their commands there.
//!
//! The renderer finishes them one by one. So each waits for those that it is still working on, as a commit waits for its
//! siblings in a database. A publish with little company does not wait.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::sync::Notify;

/// Fewer than this have too little to share.
const SMALLEST: usize = 6;
/// The store works on one group while the renderer works on the next.
const LARGEST: usize = 64;
/// A render that is slow holds the others up no longer than this.
const MAX_WAIT: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Groups {
    counts: Mutex<Counts>,
    departure: Notify,
}

#[derive(Default)]
struct Counts {
    rendering: usize,
    waiting: usize,
}

/// Counts a publish as being rendered, until it is dropped.
struct Rendering<'a>(&'a Groups);

impl Groups {
    /// What `render` gives, once its group is ready. A failure is answered at once.
    pub async fn after<T, E>(&self, render: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        self.counts().rendering += 1;
        let rendering = Rendering(self);
        let rendered = render.await?;
        let departure = self.departure.notified();
        self.counts().waiting += 1;
        drop(rendering);
        if tokio::time::timeout(MAX_WAIT, departure).await.is_err() {
            self.depart(&mut self.counts());
        }
        Ok(rendered)
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn depart(&self, counts: &mut Counts) {
        counts.waiting = 0;
        self.departure.notify_waiters();
    }
}

impl Drop for Rendering<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.counts();
        counts.rendering -= 1;
        let is_worth_waiting = counts.rendering > 0
            && counts.waiting < LARGEST
            && counts.waiting + counts.rendering >= SMALLEST;
        if !is_worth_waiting {
            self.0.depart(&mut counts);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures_util::{FutureExt, future::LocalBoxFuture};
    use tokio::{sync::oneshot, task::unconstrained};

    use super::*;

    /// Begins this many publishes, and ends the renders of some. Answers how many have gone on after each.
    fn gone_on(publishes: usize, renders: &[Result<(), ()>]) -> Vec<usize> {
        let groups = Groups::default();
        let mut senders = Vec::new();
        let mut running: Vec<LocalBoxFuture<'_, _>> = Vec::new();
        for _ in 0..publishes {
            let (sender, receiver) = oneshot::channel::<Result<(), ()>>();
            senders.push(sender);
            running.push(unconstrained(groups.after(receiver.map(Result::unwrap))).boxed_local());
        }
        let mut poll = || {
            // Twice, since the last one may let the first ones go.
            for _ in 0..2 {
                running.retain_mut(|publish| publish.now_or_never().is_none());
            }
            publishes - running.len()
        };
        assert_eq!(poll(), 0);
        let end = |rendered: &Result<(), ()>| {
            senders.remove(0).send(*rendered).unwrap();
            poll()
        };
        renders.iter().map(end).collect()
    }

    #[tokio::test]
    async fn a_few_publishes_never_wait_for_each_other() {
        assert_eq!(gone_on(5, &[Ok(()); 5]), [1, 2, 3, 4, 5]);
    }

    #[tokio::test]
    async fn many_go_on_together_and_a_failure_neither_waits_nor_is_waited_for() {
        assert_eq!(gone_on(6, &[Ok(()); 6]), [0, 0, 0, 0, 0, 6]);
        let mut renders = [Ok(()); 7];
        renders[1] = Err(());
        renders[6] = Err(());
        assert_eq!(gone_on(7, &renders), [0, 1, 1, 1, 1, 1, 7]);
    }

    #[tokio::test]
    async fn a_full_group_does_not_wait_for_the_rest() {
        let counts = gone_on(2 * LARGEST, &[Ok(()); LARGEST + 1]);
        assert_eq!(counts[LARGEST - 2..], [0, LARGEST, LARGEST]);
    }

    #[tokio::test]
    async fn renders_that_never_end_hold_nobody_up_for_good() {
        let groups = Groups::default();
        let stuck = || groups.after(pending::<Result<(), ()>>()).boxed();
        let mut others = Vec::from_iter((0..SMALLEST).map(|_| stuck()));
        others.retain_mut(|other| other.now_or_never().is_none());
        let mut own = groups.after(ready(Ok::<_, ()>(7))).boxed();
        assert_eq!((&mut own).now_or_never(), None);
        assert_eq!(own.await, Ok(7));
    }
}
