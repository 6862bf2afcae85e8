//! A receiver of OTLP traces.

use std::sync::{Arc, Mutex};

use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTraceServiceRequest, ExportTraceServiceResponse,
        trace_service_server::{TraceService, TraceServiceServer},
    },
    trace::v1,
};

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
        let address = format!("127.0.0.1:{}", free_port());
        let collector = Self {
            url: format!("http://{address}"),
            ..Self::default()
        };
        tokio::spawn(tonic::transport::Server::builder().serve(
            address.parse().unwrap(),
            TraceServiceServer::new(collector.clone()),
        ));
        collector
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
