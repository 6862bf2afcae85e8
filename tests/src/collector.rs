//! A receiver of OTLP traces.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use axum::{Router, body::Bytes, extract::State, routing::post};
use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTraceServiceRequest, ExportTraceServiceResponse,
        trace_service_server::{TraceService, TraceServiceServer},
    },
    trace::v1,
};
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use crate::{captures, free_port};

/// A span, with its service's name put before its own.
pub type Span = v1::Span;

#[derive(Clone, Default)]
pub struct Collector {
    pub url: String,
    spans: Arc<Mutex<Vec<Span>>>,
}

impl Collector {
    pub fn start() -> Self {
        Self::over_grpc("http", Server::builder())
    }

    /// With a folder of [`crate::certificates`]. It demands a client certificate.
    pub fn with_tls(certificates: &Path) -> Self {
        let read = |name| std::fs::read(certificates.join(name)).unwrap();
        let tls = ServerTlsConfig::new()
            .identity(Identity::from_pem(read("tls.crt"), read("tls.key")))
            .client_ca_root(Certificate::from_pem(read("ca.crt")));
        rustls::crypto::aws_lc_rs::default_provider()
            .install_default()
            .ok();
        Self::over_grpc("https", Server::builder().tls_config(tls).unwrap())
    }

    fn over_grpc(scheme: &str, server: Server) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let collector = Self {
            url: format!("{scheme}://{address}"),
            ..Self::default()
        };
        let service = TraceServiceServer::new(collector.clone());
        tokio::spawn(server.serve(address.parse().unwrap(), service));
        collector
    }

    /// It takes protobuf at `/v1/traces`, until the handle is dropped.
    pub async fn over_http() -> (Self, AbortOnDropHandle<()>) {
        let collector = Self::default();
        let receive = async |State(collector): State<Self>, body: Bytes| {
            let request = prost::Message::decode(body).unwrap();
            collector
                .export(tonic::Request::new(request))
                .await
                .unwrap();
        };
        let routes = Router::new().route("/v1/traces", post(receive));
        let (url, server) = crate::serve(routes.with_state(collector.clone())).await;
        (Self { url, ..collector }, server)
    }

    pub fn spans(&self) -> Vec<Span> {
        self.spans.lock().unwrap().clone()
    }
}

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: tonic::Request<ExportTraceServiceRequest>,
    ) -> diptych_wire::Reply<ExportTraceServiceResponse> {
        for sent in request.into_inner().resource_spans {
            let service = captures(r#""(diptych-\w+)""#, &format!("{:?}", sent.resource)).concat();
            let spans = sent.scope_spans.into_iter().flat_map(|scope| scope.spans);
            self.spans.lock().unwrap().extend(spans.map(|span| Span {
                name: format!("{service} {}", span.name),
                ..span
            }));
        }
        Ok(tonic::Response::new(Default::default()))
    }
}
