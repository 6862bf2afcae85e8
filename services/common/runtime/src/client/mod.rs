//! The calling end of gRPC: channels that connect on demand, and calls that always end.

mod balance;

use std::{net::SocketAddr, time::Duration};

use diptych_article::{Failure, limits};
use diptych_proto::{
    access_service_client::AccessServiceClient, draft_service_client::DraftServiceClient,
    publish_service_client::PublishServiceClient, reader_service_client::ReaderServiceClient,
    renderer_service_client::RendererServiceClient, review_service_client::ReviewServiceClient,
};
use diptych_wire::Problem;
use hyper_util::rt::TokioIo;
use tokio::{io::DuplexStream, sync::mpsc};
use tonic::{
    Request, Response, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{ClientTlsConfig, Endpoint},
};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use url::{Host, Url};

use self::balance::Balancer;
use crate::{lane::PerLane, telemetry};

/// A little more than a service allows itself, and less than the 5 s in which an answer is due.
pub const CALL_DEADLINE: Duration = Duration::from_millis(4500);
/// The same for a launch or an erasure.
pub const LONG_CALL_DEADLINE: Duration = Duration::from_millis(30_500);

type Transport = InterceptedService<Balancer, Outgoing>;
pub type DraftClient = DraftServiceClient<Transport>;
pub type PublishClient = PublishServiceClient<Transport>;
pub type ReaderClient = ReaderServiceClient<Transport>;
pub type RendererClient = RendererServiceClient<Transport>;

/// Adds the trace context, and the caller's token if there is one.
#[derive(Clone, Default)]
pub struct Outgoing(Option<AsciiMetadataValue>);

impl Interceptor for Outgoing {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let (metadata, extensions, ()) = request.into_parts();
        let mut headers = metadata.into_headers();
        telemetry::inject(&mut headers);
        let mut metadata = tonic::metadata::MetadataMap::from_headers(headers);
        if let Some(authorization) = &self.0 {
            metadata.insert("authorization", authorization.clone());
        }
        Ok(Request::from_parts(metadata, extensions, ()))
    }
}

/// Another process's gRPC listener, or this one's.
#[derive(Clone)]
pub struct Peer {
    channel: Balancer,
    outgoing: Outgoing,
}

impl Peer {
    pub fn new(url: &Url, tls: &ClientTlsConfig) -> anyhow::Result<Self> {
        let host = host(url);
        let port = url.port_or_known_default().unwrap_or_default();
        Self::at(url, tls, move || {
            let found = tokio::net::lookup_host((host.clone(), port));
            async { found.await.map(Iterator::collect).unwrap_or_default() }
        })
    }

    /// One peer for each address that the URL's name has now.
    pub async fn replicas(
        url: &Url,
        tls: &ClientTlsConfig,
    ) -> anyhow::Result<Vec<(SocketAddr, Self)>> {
        let port = url.port_or_known_default().unwrap_or_default();
        let addresses = tokio::net::lookup_host((host(url), port)).await?;
        let peer = |address| {
            Ok((
                address,
                Self::at(url, tls, move || async move { vec![address] })?,
            ))
        };
        addresses.map(peer).collect()
    }

    /// A peer at whichever addresses `look_up` gives.
    pub fn at<F>(
        url: &Url,
        tls: &ClientTlsConfig,
        look_up: impl Fn() -> F + Send + 'static,
    ) -> anyhow::Result<Self>
    where
        F: Future<Output = Vec<SocketAddr>> + Send,
    {
        let scheme = url.scheme().to_owned();
        let origin = url.as_str().parse::<http::Uri>()?;
        let tls = tls.clone().domain_name(host(url));
        let endpoint = move |address: SocketAddr| {
            let endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?
                .origin(origin.clone())
                .connect_timeout(Duration::from_secs(1))
                .http2_keep_alive_interval(Duration::from_secs(10))
                .keep_alive_timeout(Duration::from_secs(10));
            if scheme == "https" {
                endpoint.tls_config(tls.clone())
            } else {
                Ok(endpoint)
            }
        };
        // A fault in the TLS settings is the same for every address, and is to stop start-up.
        endpoint(([127, 0, 0, 1], 1).into())?;
        Ok(Self {
            channel: Balancer::over(look_up, move |address| {
                let endpoint = endpoint(address).ok()?;
                Some(PerLane::new(|_| endpoint.connect_lazy()))
            }),
            outgoing: Outgoing::default(),
        })
    }

    /// This process's own services, over connections in memory that need no certificate. They are to serve the receiver.
    pub fn own() -> (Self, mpsc::Receiver<DuplexStream>) {
        const BUFFER: usize = 256 << 10;
        let (offer, connections) = mpsc::channel(1);
        let connect = tower::service_fn(move |_| {
            let offer = offer.clone();
            let (near, far) = tokio::io::duplex(BUFFER);
            async move { offer.send(far).await.map(|()| TokioIo::new(near)) }
        });
        let endpoint = Endpoint::from_static("http://diptych");
        let channels = PerLane::new(|_| endpoint.connect_with_connector_lazy(connect.clone()));
        (
            Self {
                channel: Balancer::one(channels),
                outgoing: Outgoing::default(),
            },
            connections,
        )
    }

    /// Whether the listener has this service, and it is serving.
    pub async fn is_serving(&self, service: &str) -> Result<bool, Status> {
        let mut health = HealthClient::new(self.transport());
        let request = HealthCheckRequest {
            service: service.into(),
        };
        let answer = tokio::time::timeout(CALL_DEADLINE, health.check(request))
            .await
            .map_err(|_| Status::unavailable("it gave no answer"))??;
        Ok(answer.get_ref().status() == ServingStatus::Serving)
    }

    pub fn with_token(&self, token: &str) -> Result<Self, Failure> {
        let mut header: AsciiMetadataValue = format!("Bearer {token}")
            .parse()
            .map_err(|_| Failure::Unauthenticated)?;
        header.set_sensitive(true);
        Ok(Self {
            channel: self.channel.clone(),
            outgoing: Outgoing(Some(header)),
        })
    }

    fn transport(&self) -> Transport {
        InterceptedService::new(self.channel.clone(), self.outgoing.clone())
    }

    pub fn draft(&self) -> DraftClient {
        DraftServiceClient::new(self.transport()).max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn review(&self) -> ReviewServiceClient<Transport> {
        ReviewServiceClient::new(self.transport())
            .max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn access(&self) -> AccessServiceClient<Transport> {
        AccessServiceClient::new(self.transport())
    }

    pub fn publish(&self) -> PublishClient {
        PublishServiceClient::new(self.transport())
            .max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn reader(&self) -> ReaderClient {
        ReaderServiceClient::new(self.transport())
            .max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn renderer(&self) -> RendererClient {
        RendererServiceClient::new(self.transport())
            .max_decoding_message_size(limits::REQUEST.maximum)
    }
}

/// Waits for a call's answer. With none in time, the outcome is unknown.
pub async fn call<T>(
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Problem> {
    within(CALL_DEADLINE, call).await
}

/// The same for a launch or an erasure.
pub async fn call_long<T>(
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Problem> {
    within(LONG_CALL_DEADLINE, call).await
}

async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Problem> {
    match tokio::time::timeout(deadline, call).await {
        Ok(answer) => Ok(answer?.into_inner()),
        Err(_) => Err(Failure::OutcomeUnknown.into()),
    }
}

fn host(url: &Url) -> String {
    if let Some(Host::Ipv6(address)) = url.host() {
        address.to_string()
    } else {
        url.host_str().unwrap_or_default().into()
    }
}
