//! An HTTP/1.1 listener on which a slow or silent client costs a bounded amount, for a bounded time.

use std::{
    convert::Infallible,
    error::Error,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

use futures_util::TryFutureExt;
use http::{HeaderValue, header::CONNECTION};
use http_body_util::BodyExt;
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
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, watch},
};
use tokio_io_timeout::TimeoutWriter;

pub use crate::request_body::RequestBody;

/// While a listener is full, a connection that makes no request for this long gives up its place.
const IDLE_WHEN_FULL: Duration = Duration::from_millis(250);
/// The request line and the headers together.
const MAX_HEAD_BYTES: usize = 16 << 10;
/// How long a client may take to accept some more of an answer.
const WRITE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// How long the head of a connection's next request may take to arrive.
    pub idle: Duration,
}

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

/// The requests of one connection.
#[derive(Default)]
struct Activity {
    begun: AtomicU64,
    answered: AtomicU64,
}

struct InProgress(Arc<Activity>);

impl InProgress {
    fn new(activity: Arc<Activity>) -> Self {
        activity.begun.fetch_add(1, Ordering::Relaxed);
        Self(activity)
    }
}

impl Drop for InProgress {
    fn drop(&mut self) {
        self.0.answered.fetch_add(1, Ordering::Relaxed);
    }
}

impl Activity {
    /// Ends once no request has been in progress from one signal that the listener is full to the next. So silent
    /// clients cannot keep out readers, editors or a health check.
    async fn idle_while(self: Arc<Self>, mut full: watch::Receiver<()>) {
        let mut answered_before = None;
        while full.changed().await.is_ok() {
            if answered_before == Some(self.begun.load(Ordering::Relaxed)) {
                return;
            }
            answered_before = Some(self.answered.load(Ordering::Relaxed));
        }
        std::future::pending().await
    }
}

pub(crate) async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        let accepted = listener.accept().await;
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return stream,
            Err(error) => tracing::warn!(%error, "could not accept a connection"),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// Serves until `stop`, and then until the requests in progress have been answered.
pub async fn serve<S, B>(
    listener: TcpListener,
    limits: Limits,
    service: S,
    stop: impl Future<Output = ()>,
) where
    S: Service<Request<RequestBody>, Response = Response<B>, Error = Infallible>
        + Clone
        + Send
        + 'static,
    S::Future: Send,
    B: http_body::Body<Data: Send, Error: Into<Box<dyn Error + Send + Sync>>> + Send + 'static,
{
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(limits.idle)
        .max_buf_size(MAX_HEAD_BYTES)
        .writev(true);
    let slots = Arc::new(Semaphore::new(limits.connections));
    let open = GracefulShutdown::new();
    let full = watch::Sender::new(());
    let mut stop = pin!(stop);
    loop {
        let next = async {
            let slot = loop {
                match tokio::time::timeout(IDLE_WHEN_FULL, slots.clone().acquire_owned()).await {
                    Ok(slot) => break slot,
                    Err(_) => full.send_replace(()),
                }
            };
            (slot, accept(&listener).await)
        };
        let (slot, stream) = tokio::select! {
            next = next => next,
            () = &mut stop => break,
        };
        let activity = Arc::<Activity>::default();
        let idle = activity.clone().idle_while(full.subscribe());
        let service = service.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let in_progress = InProgress::new(activity.clone());
            service
                .call(request.map(RequestBody::from))
                .map_ok(move |response| {
                    // The body owns the marker, so the request lasts until all of its answer has been sent.
                    last_if_leaving(response).map(|body| {
                        body.map_err(move |error| {
                            let _owned = &in_progress;
                            error
                        })
                    })
                })
        });
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(WRITE_TIMEOUT));
        let connection = open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
        tokio::spawn(async move {
            let _slot = slot;
            tokio::select! {
                biased;
                // A connection ends in an error whenever its client goes away.
                _ = connection => {}
                () = idle => {}
            }
        });
    }
    drop(listener);
    open.shutdown().await;
}
