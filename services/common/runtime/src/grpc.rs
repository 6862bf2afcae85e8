//! The serving end of gRPC: this process's services, with health and reflection beside them.

use std::{collections::HashSet, convert::Infallible, sync::LazyLock, time::Duration};

use axum::{middleware, response::Response};
use diptych_article::{Failure, Violation, limits};
use diptych_wire::Problem;
use prost::Message;
use tokio::net::TcpListener;
use tonic::{
    Code, Status,
    server::NamedService,
    service::Routes,
    transport::{Server, server::TcpIncoming},
};
use tonic_health::ServingStatus;

use crate::stack::{self, Protocol};

const GRPC: Protocol = Protocol {
    deadline: Duration::from_secs(4),
    method: |request| match METHODS.get(request.uri().path().trim_start_matches("/diptych.v1.")) {
        Some(method) => method.clone(),
        None => "unknown".into(),
    },
    code: |response| {
        format!("{:?}", Status::from_header_map(response.headers()).map_or(Code::Ok, |s| s.code()))
    },
    refuse,
};

static METHODS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let files = prost_types::FileDescriptorSet::decode(diptych_proto::DESCRIPTORS).unwrap_or_default().file;
    let services = files.iter().flat_map(|file| &file.service);
    services.flat_map(|s| s.method.iter().map(|method| format!("{}/{}", s.name(), method.name()))).collect()
});

fn refuse(failure: Failure) -> Response {
    Status::from(Problem::from(failure)).into_http()
}

/// tonic refuses a message that it cannot read before any handler runs, and without our details.
async fn explain(response: Response) -> Response {
    let bare = Status::from_header_map(response.headers()).filter(|status| status.details().is_empty());
    match bare.as_ref().map(|status| (status.code(), status.message())) {
        Some((Code::OutOfRange, _)) => refuse(limits::REQUEST.exceeded("request")),
        Some((Code::Internal, why)) => refuse(Violation::new("request", "malformed", why).into()),
        _ => response,
    }
}

#[derive(Default)]
pub struct Services {
    routes: Routes,
    names: Vec<&'static str>,
}

impl Services {
    pub fn add<S>(&mut self, service: S)
    where
        S: tower::Service<http::Request<tonic::body::Body>, Error = Infallible>,
        S: NamedService + Clone + Send + Sync + 'static,
        S::Response: axum::response::IntoResponse,
        S::Future: Send + 'static,
    {
        self.routes = std::mem::take(&mut self.routes).add_service(service);
        self.names.push(S::NAME);
    }

    /// Serves until `stop`, and then until the calls in progress have been answered.
    pub async fn serve(
        self,
        listener: TcpListener,
        max_in_flight: usize,
        stop: impl Future<Output = ()>,
    ) -> anyhow::Result<()> {
        let (reporter, health) = tonic_health::server::health_reporter();
        for name in &self.names {
            reporter.set_service_status(name, ServingStatus::Serving).await;
        }
        let reflection = || {
            let builder = tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(diptych_proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
                .with_service_name("grpc.health.v1.Health");
            self.names.iter().fold(builder, |builder, name| builder.with_service_name(*name))
        };
        let (v1, v1alpha) = (reflection().build_v1()?, reflection().build_v1alpha()?);
        // Health and reflection are added outside the stack, so they answer under overload.
        let services = self.routes.into_axum_router().layer(middleware::map_response(explain));
        let guarded = Routes::from(stack::guard(services, GRPC, max_in_flight));
        Server::builder()
            .http2_keepalive_interval(Some(Duration::from_secs(30)))
            .max_concurrent_streams(2048)
            .add_routes(guarded.add_service(health).add_service(v1).add_service(v1alpha))
            .serve_with_incoming_shutdown(TcpIncoming::from(listener).with_nodelay(Some(true)), stop)
            .await?;
        Ok(())
    }
}
