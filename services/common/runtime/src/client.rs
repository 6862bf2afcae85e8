//! The calling end of gRPC: channels that connect on demand, and calls that always end.

use std::time::Duration;

use diptych_article::{Failure, limits};
use diptych_proto::{
    draft_service_client::DraftServiceClient, publish_service_client::PublishServiceClient,
    reader_service_client::ReaderServiceClient, renderer_service_client::RendererServiceClient,
};
use diptych_wire::Problem;
use tonic::{
    Request, Response, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, ClientTlsConfig, Endpoint},
};

use crate::telemetry;

/// A little more than a service allows itself, and less than the 5 s in which an answer is due.
pub const CALL_DEADLINE: Duration = Duration::from_millis(4500);

type Transport = InterceptedService<Channel, Outgoing>;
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
    channel: Channel,
    outgoing: Outgoing,
}

impl Peer {
    pub fn new(url: &url::Url) -> anyhow::Result<Self> {
        let mut endpoint = Endpoint::from_shared(url.to_string())?
            .connect_timeout(Duration::from_secs(1))
            .http2_keep_alive_interval(Duration::from_secs(10))
            .keep_alive_timeout(Duration::from_secs(10));
        if url.scheme() == "https" {
            endpoint = endpoint.tls_config(ClientTlsConfig::new().with_native_roots())?;
        }
        Ok(Self { channel: endpoint.connect_lazy(), outgoing: Outgoing::default() })
    }

    pub fn with_token(&self, token: &str) -> Result<Self, Failure> {
        let mut header: AsciiMetadataValue =
            format!("Bearer {token}").parse().map_err(|_| Failure::Unauthenticated)?;
        header.set_sensitive(true);
        Ok(Self { channel: self.channel.clone(), outgoing: Outgoing(Some(header)) })
    }

    fn transport(&self) -> Transport {
        InterceptedService::new(self.channel.clone(), self.outgoing.clone())
    }

    pub fn draft(&self) -> DraftClient {
        DraftServiceClient::new(self.transport()).max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn publish(&self) -> PublishClient {
        PublishServiceClient::new(self.transport()).max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn reader(&self) -> ReaderClient {
        ReaderServiceClient::new(self.transport()).max_decoding_message_size(limits::REQUEST.maximum)
    }

    pub fn renderer(&self) -> RendererClient {
        RendererServiceClient::new(self.transport()).max_decoding_message_size(limits::REQUEST.maximum)
    }
}

/// Waits for a call's answer. With none in time, the outcome is unknown.
pub async fn call<T>(call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Problem> {
    match tokio::time::timeout(CALL_DEADLINE, call).await {
        Ok(answer) => Ok(answer?.into_inner()),
        Err(_) => Err(Failure::OutcomeUnknown.into()),
    }
}
