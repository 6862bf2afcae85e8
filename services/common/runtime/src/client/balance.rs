//! Spreads calls over every address of a service's name, and keeps away from one that fails.
//!
//! The library's balancer keeps choosing a replica that refuses connections, and never repeats a call.

use std::{
    error::Error,
    net::SocketAddr,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll},
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use tokio::sync::watch;
use tonic::{ConnectError, body::Body, transport::Channel};
use tower::{BoxError, Service, ServiceExt};

use crate::lane::{Lane, PerLane};

const LOOKUP_EVERY: Duration = Duration::from_secs(2);
const ATTEMPTS: usize = 3;
/// A call that is given up after this long counts against its replica, which may be frozen.
const SUSPECT_AFTER: Duration = Duration::from_millis(2500);
const AVOIDED_FOR: Duration = Duration::from_secs(5);

struct Replica {
    address: Option<SocketAddr>,
    /// A connection for each lane, made when it is first used. No lane then waits behind another's bytes.
    channels: PerLane<Channel>,
    avoided_until: Mutex<Instant>,
}

impl Replica {
    fn new(address: Option<SocketAddr>, channels: PerLane<Channel>) -> Arc<Self> {
        Arc::new(Self {
            address,
            channels,
            avoided_until: Mutex::new(Instant::now()),
        })
    }

    fn avoid(&self) {
        *self
            .avoided_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Instant::now() + AVOIDED_FOR;
    }

    fn is_avoided(&self) -> bool {
        *self
            .avoided_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            > Instant::now()
    }
}

/// A call in progress.
struct Waiting {
    replica: Arc<Replica>,
    since: Instant,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if self.since.elapsed() > SUSPECT_AFTER {
            self.replica.avoid();
        }
    }
}

#[derive(Clone)]
pub struct Balancer {
    /// `None` until the name has been looked up once.
    replicas: watch::Receiver<Option<Vec<Arc<Replica>>>>,
    turn: Arc<AtomicUsize>,
}

impl Balancer {
    pub fn one(channels: PerLane<Channel>) -> Self {
        Self {
            replicas: watch::channel(Some(vec![Replica::new(None, channels)])).1,
            turn: Arc::default(),
        }
    }

    /// Looks the addresses up for as long as any clone lives. While a lookup finds none, the last ones stay.
    pub fn over<F: Future<Output = Vec<SocketAddr>> + Send>(
        look_up: impl Fn() -> F + Send + 'static,
        connect: impl Fn(SocketAddr) -> Option<PerLane<Channel>> + Send + 'static,
    ) -> Self {
        let (known, replicas) = watch::channel(None::<Vec<Arc<Replica>>>);
        tokio::spawn(async move {
            while !known.is_closed() {
                let found = look_up().await;
                let old = known.borrow().clone().unwrap_or_default();
                let kept = |address| {
                    old.iter()
                        .find(|replica| replica.address == Some(address))
                        .cloned()
                };
                let new = found.iter().filter_map(|address| {
                    kept(*address)
                        .or_else(|| Some(Replica::new(Some(*address), connect(*address)?)))
                });
                known.send_replace(Some(if found.is_empty() {
                    old.clone()
                } else {
                    new.collect()
                }));
                tokio::time::sleep(LOOKUP_EVERY).await;
            }
        });
        Self {
            replicas,
            turn: Arc::default(),
        }
    }

    async fn pick(&mut self) -> Result<Arc<Replica>, BoxError> {
        let known = self.replicas.wait_for(Option::is_some).await?;
        let all = known.as_deref().unwrap_or_default();
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let healthy: Vec<_> = all
            .iter()
            .filter(|replica| !replica.is_avoided())
            .cloned()
            .collect();
        let choice = if healthy.is_empty() { all } else { &healthy };
        Ok(choice
            .get(turn % choice.len().max(1))
            .ok_or("the service's name has no address")?
            .clone())
    }

    /// A call that may have changed something is never repeated here: the second replica's "nothing changed"
    /// would hide what the first did.
    async fn send(
        mut self,
        request: http::Request<Body>,
    ) -> Result<http::Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let lane = Lane::of_rpc(head.uri.path());
        let only_reads = matches!(lane, Lane::Public | Lane::Searches | Lane::Renders);
        let body = body.collect().await?.to_bytes();
        let mut attempts = 1;
        loop {
            let waiting = Waiting {
                replica: self.pick().await?,
                since: Instant::now(),
            };
            let request =
                http::Request::from_parts(head.clone(), Body::new(Full::new(body.clone())));
            let error = match waiting
                .replica
                .channels
                .get(lane)
                .clone()
                .oneshot(request)
                .await
            {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            waiting.replica.avoid();
            let was_never_sent = std::iter::successors(error.source(), |cause| (*cause).source())
                .any(|cause| cause.is::<ConnectError>());
            if attempts == ATTEMPTS || !(only_reads || was_never_sent) {
                return Err(error.into());
            }
            attempts += 1;
        }
    }
}

impl Service<http::Request<Body>> for Balancer {
    type Response = http::Response<Body>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        Box::pin(self.clone().send(request))
    }
}
