//! Slow readers cannot keep more than a fixed amount of large bodies in memory.
//!
//! An answer only points to its body, and copies a piece at a time as the client takes them. The body lives for as
//! long as its page is cached or a [`Pool`] holds it. A pool that needs room lets go of bodies that no client has
//! taken a piece of lately. If the body is gone when the next piece is due, the connection is closed.

use std::{
    collections::HashMap,
    io,
    ops::Range,
    pin::Pin,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::{Body, Frame, SizeHint};

/// A body up to this size usually fits the socket's buffer, and is sent in one go.
pub const LARGE: usize = 128 << 10;
const PIECE: usize = 32 << 10;
/// Four of the largest uploads.
const POOL_BYTES: usize = 60 << 20;
const STALLED_AFTER: Duration = Duration::from_secs(1);

pub static PUBLIC: LazyLock<Pool> = LazyLock::new(Pool::default);
pub static EDITORS: LazyLock<Pool> = LazyLock::new(Pool::default);

pub type PageBody = Either<Full<Bytes>, Transfer>;

pub fn empty() -> PageBody {
    Either::Left(Full::default())
}

/// Whether something other than a pool keeps a body in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    Elsewhere,
    Nowhere,
}

struct Held {
    bytes: Arc<Bytes>,
    last_progress: Instant,
    transfers: usize,
}

/// The bodies that are being sent, by their address.
#[derive(Default)]
pub struct Pool(Mutex<HashMap<usize, Held>>);

impl Pool {
    /// `None` if the body would not last, because the pool is full of others that are making progress.
    pub fn send(
        &'static self,
        bytes: &Arc<Bytes>,
        range: Range<usize>,
        kept: Kept,
    ) -> Option<PageBody> {
        if bytes.len() <= LARGE {
            return Some(Either::Left(Full::new(bytes.slice(range))));
        }
        // A cached page is held too, in case it is replaced meanwhile, but leaves room for those that need it.
        let limit = if kept == Kept::Elsewhere {
            POOL_BYTES / 2
        } else {
            POOL_BYTES
        };
        let is_held = self.hold(bytes, limit);
        let transfer = Transfer {
            pool: is_held.then_some(self),
            bytes: Arc::downgrade(bytes),
            unsent: range,
        };
        (is_held || kept == Kept::Elsewhere).then_some(Either::Right(transfer))
    }

    fn held(&self) -> MutexGuard<'_, HashMap<usize, Held>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hold(&self, bytes: &Arc<Bytes>, limit: usize) -> bool {
        let mut held = self.held();
        let key = Arc::as_ptr(bytes).addr();
        while !held.contains_key(&key)
            && held.values().map(|one| one.bytes.len()).sum::<usize>() + bytes.len() > limit
        {
            let stalest = held.iter().min_by_key(|(_, one)| one.last_progress);
            let stalled = stalest.filter(|(_, one)| one.last_progress.elapsed() > STALLED_AFTER);
            let Some((&stalled, _)) = stalled.filter(|_| limit == POOL_BYTES) else {
                return false;
            };
            held.remove(&stalled);
        }
        let new = || Held {
            bytes: bytes.clone(),
            last_progress: Instant::now(),
            transfers: 0,
        };
        held.entry(key).or_insert_with(new).transfers += 1;
        true
    }
}

pub struct Transfer {
    /// The pool that held the body when the transfer began.
    pool: Option<&'static Pool>,
    bytes: Weak<Bytes>,
    unsent: Range<usize>,
}

impl Drop for Transfer {
    fn drop(&mut self) {
        let Some(mut held) = self.pool.map(Pool::held) else {
            return;
        };
        let key = self.bytes.as_ptr().addr();
        if let Some(one) = held.get_mut(&key) {
            one.transfers -= 1;
            if one.transfers == 0 {
                held.remove(&key);
            }
        }
    }
}

impl Body for Transfer {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.is_end_stream() {
            return Poll::Ready(None);
        }
        let Some(bytes) = self.bytes.upgrade() else {
            return Poll::Ready(Some(Err(io::Error::other("the page has left the memory"))));
        };
        if let Some(pool) = self.pool
            && let Some(one) = pool.held().get_mut(&Arc::as_ptr(&bytes).addr())
        {
            one.last_progress = Instant::now();
        }
        let end = self.unsent.end.min(self.unsent.start + PIECE);
        // A slice would share the whole, and so keep it.
        let piece = Bytes::copy_from_slice(&bytes[self.unsent.start..end]);
        self.unsent.start = end;
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.unsent.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.unsent.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_pool_refuses_a_new_body_rather_than_cut_off_one_that_is_moving() {
        let pool = Box::leak(Box::<Pool>::default());
        let body = || Arc::new(Bytes::from(vec![0; POOL_BYTES / 2]));
        let send = |kept| pool.send(&body(), 0..POOL_BYTES / 2, kept);
        let is_alive = |sent: &PageBody| matches!(sent, Either::Right(transfer) if transfer.bytes.strong_count() > 0);
        let mut moving = vec![send(Kept::Nowhere).unwrap(), send(Kept::Nowhere).unwrap()];
        assert!(send(Kept::Nowhere).is_none() && send(Kept::Elsewhere).is_some());
        assert!(moving.iter().all(is_alive));

        moving.pop();
        moving.push(send(Kept::Nowhere).expect("one has finished"));
        pool.held()
            .values_mut()
            .for_each(|one| one.last_progress -= 2 * STALLED_AFTER);
        let new = send(Kept::Nowhere).expect("two have stalled");
        assert!(is_alive(&new) && !is_alive(&moving[0]) && is_alive(&moving[1]));
    }
}
