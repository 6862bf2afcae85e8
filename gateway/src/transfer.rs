//! A slow reader cannot keep a large page in memory.
//!
//! An answer only points to its page's bytes, and copies a piece at a time as the client takes them. The bytes live
//! for as long as the page is cached, or is among the large pages that were sent from most recently. If they are
//! gone when the next piece is due, the connection is closed.

use std::{
    io,
    pin::Pin,
    sync::{Arc, LazyLock, Weak},
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::{Body, Frame, SizeHint};
use moka::{policy::EvictionPolicy, sync::Cache};

/// A body up to this size usually fits the socket's buffer, and is sent in one go.
pub const LARGE: usize = 128 << 10;
const PIECE: usize = 32 << 10;
/// Three of the largest uploads.
const RECENT_BYTES: u64 = 48 << 20;

/// By the address of the bytes.
static RECENTLY_SENT: LazyLock<Cache<usize, Arc<Bytes>>> = LazyLock::new(|| {
    let weigh = |_: &usize, bytes: &Arc<Bytes>| bytes.len().try_into().unwrap_or(u32::MAX);
    Cache::builder()
        .max_capacity(RECENT_BYTES)
        .weigher(weigh)
        .eviction_policy(EvictionPolicy::lru())
        .build()
});

pub type PageBody = Either<Full<Bytes>, Transfer>;

pub fn empty() -> PageBody {
    Either::Left(Full::default())
}

pub fn body(bytes: &Arc<Bytes>) -> PageBody {
    if bytes.len() <= LARGE {
        return Either::Left(Full::new(Bytes::clone(bytes)));
    }
    keep(bytes);
    Either::Right(Transfer {
        bytes: Arc::downgrade(bytes),
        sent: 0,
        length: bytes.len(),
    })
}

fn keep(bytes: &Arc<Bytes>) {
    let key = Arc::as_ptr(bytes).addr();
    if RECENTLY_SENT.get(&key).is_none() {
        RECENTLY_SENT.insert(key, bytes.clone());
        RECENTLY_SENT.run_pending_tasks();
    }
}

pub struct Transfer {
    bytes: Weak<Bytes>,
    sent: usize,
    length: usize,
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
        keep(&bytes);
        let end = self.length.min(self.sent + PIECE);
        // A slice would share the whole, and so keep it.
        let piece = Bytes::copy_from_slice(&bytes[self.sent..end]);
        self.sent = end;
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.sent == self.length
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact((self.length - self.sent) as u64)
    }
}
