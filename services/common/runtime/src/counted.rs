//! The gRPC listener's connections, of which only so many are open at once.

use std::{
    convert::Infallible,
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{Stream, stream};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_io_timeout::TimeoutReader;
use tonic::transport::server::{Connected, TcpConnectInfo};

use crate::listener::accept;

/// The server's own timers start only with HTTP/2's preface, so until then nothing else ends a silent connection.
const PREFACE_BYTES: usize = 24;
const PREFACE_TIMEOUT: Duration = Duration::from_secs(2);
/// Longer than the time between the server's pings, which any client that is there answers.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

/// More wait in the kernel's queue.
pub fn incoming(
    listener: TcpListener,
    max_connections: usize,
) -> impl Stream<Item = Result<Counted, Infallible>> {
    let slots = Arc::new(Semaphore::new(max_connections));
    stream::unfold((listener, slots), async |(listener, slots)| {
        let _slot = slots.clone().acquire_owned().await.ok()?;
        let mut stream = TimeoutReader::new(accept(&listener).await);
        stream.set_timeout(Some(PREFACE_TIMEOUT));
        let stream = Box::pin(stream);
        Some((
            Ok(Counted {
                stream,
                unread_preface: PREFACE_BYTES,
                _slot,
            }),
            (listener, slots),
        ))
    })
}

pub struct Counted {
    stream: Pin<Box<TimeoutReader<TcpStream>>>,
    unread_preface: usize,
    _slot: OwnedSemaphorePermit,
}

impl Connected for Counted {
    type ConnectInfo = TcpConnectInfo;

    fn connect_info(&self) -> TcpConnectInfo {
        self.stream.get_ref().connect_info()
    }
}

impl AsyncRead for Counted {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = self.stream.as_mut().poll_read(context, buffer);
        if self.unread_preface > 0 {
            self.unread_preface = self
                .unread_preface
                .saturating_sub(buffer.filled().len() - before);
            if self.unread_preface == 0 {
                self.stream
                    .as_mut()
                    .set_timeout_pinned(Some(SILENCE_TIMEOUT));
            }
        }
        read
    }
}

impl AsyncWrite for Counted {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
