//! An HTTP/1.1 listener on which a slow or silent client costs a bounded amount, for a bounded time.

use std::{
    convert::Infallible,
    error::Error,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures_util::TryFutureExt;
use http::{HeaderValue, header::CONNECTION};
use hyper::{
    Request, Response,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
pub use hyper_util::service::TowerToHyperService;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{net::TcpListener, sync::Semaphore};
use tokio_io_timeout::TimeoutWriter;

pub use crate::request_body::RequestBody;

/// More wait in the kernel's queue.
const MAX_CONNECTIONS: usize = 8192;
/// The request line and the headers together.
const MAX_HEAD_BYTES: usize = 16 << 10;
/// For a request's head to arrive, and for a client to take some more of an answer.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(20);

static IS_LEAVING: AtomicBool = AtomicBool::new(false);

/// From now on every answer of this process ends its connection. Clients then move on between two requests,
/// where closing an idle connection could meet one that is on its way.
pub fn send_clients_away() {
    IS_LEAVING.store(true, Ordering::Relaxed);
}

fn last_if_leaving<B>(mut response: Response<B>) -> Response<B> {
    if IS_LEAVING.load(Ordering::Relaxed) {
        response
            .headers_mut()
            .insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Serves until `stop`, and then until the requests in progress have been answered.
pub async fn serve<S, B>(listener: TcpListener, service: S, stop: impl Future<Output = ()>)
where
    S: Service<Request<RequestBody>, Response = Response<B>, Error = Infallible>
        + Clone
        + Send
        + 'static,
    S::Future: Send,
    B: http_body::Body<Data: Send, Error: Into<Box<dyn Error + Send + Sync>>> + Send + 'static,
{
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(CLIENT_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .writev(true);
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let open = GracefulShutdown::new();
    let service = service_fn(move |request: Request<Incoming>| {
        service
            .call(request.map(RequestBody::from))
            .map_ok(last_if_leaving)
    });
    let mut stop = pin!(stop);
    loop {
        let next = async { (slots.clone().acquire_owned().await, listener.accept().await) };
        let (slot, accepted) = tokio::select! {
            next = next => next,
            () = &mut stop => break,
        };
        let stream =
            match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
                Ok(stream) => stream,
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                }
            };
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(CLIENT_TIMEOUT));
        let connection =
            open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service.clone()));
        tokio::spawn(async move {
            let _slot = slot;
            // A connection ends in an error whenever its client goes away.
            drop(connection.await);
        });
    }
    drop(listener);
    open.shutdown().await;
}
