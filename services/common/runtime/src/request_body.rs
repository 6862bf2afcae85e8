//! The body of an HTTP request, which is read to its end even if the request is answered without it.
//!
//! hyper closes a connection whose body was dropped unread, and may not say so in the answer. A client that is
//! still sending then loses the answer, and one that has finished loses its next request.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};

/// How long the unwanted rest of a body may take to arrive. Then its connection is closed.
const LINGER: Duration = Duration::from_secs(5);

/// Empty once nothing more will come.
pub struct RequestBody(Option<Incoming>);

impl From<Incoming> for RequestBody {
    fn from(body: Incoming) -> Self {
        Self((!body.is_end_stream()).then_some(body))
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let Some(body) = &mut self.0 else {
            return Poll::Ready(None);
        };
        let frame = ready!(Pin::new(body).poll_frame(context));
        if !matches!(frame, Some(Ok(_))) {
            self.0 = None;
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.0.as_ref().is_none_or(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.0
            .as_ref()
            .map_or(SizeHint::with_exact(0), Body::size_hint)
    }
}

impl Drop for RequestBody {
    fn drop(&mut self) {
        if let Some(mut rest) = self.0.take() {
            let discard = async move { while let Some(Ok(_)) = rest.frame().await {} };
            tokio::spawn(async move { tokio::time::timeout(LINGER, discard).await });
        }
    }
}
