//! The serving end of gRPC: this process's services, with health and reflection beside them.

use std::{collections::HashSet, convert::Infallible, sync::LazyLock, time::Duration};

use axum::{middleware, response::Response};
use diptych_article::{Failure, Violation, limits};
use diptych_wire::Problem;
use futures_util::{FutureExt, StreamExt, stream};
use prost::Message;
use tokio::{io::DuplexStream, net::TcpListener, sync::mpsc};
use tokio_util::sync::CancellationToken;
use tonic::{
    Code, Status,
    server::NamedService,
    service::Routes,
    transport::{Server, ServerTlsConfig},
};
use tonic_health::ServingStatus;

use crate::{
    Lane, counted,
    stack::{self, Protocol},
};

/// Callers then connect again, so that behind a balancer of connections new replicas get their share.
const CONNECTION_AGE: Duration = Duration::from_secs(30);

/// These work on up to 200 articles, or wait for other requests to end.
const LONG_METHODS: [&str; 7] = [
    "Launch",
    "CheckLaunch",
    "RollbackLaunch",
    "CreateLaunchPreviewLink",
    "EraseArticle",
    "CheckArticleErasure",
    "EraseMedia",
];

const GRPC: Protocol = Protocol {
    deadline: |request| match request.uri().path().rsplit_once('/') {
        Some((_, method)) if LONG_METHODS.contains(&method) => Duration::from_secs(30),
        _ => Duration::from_secs(4),
    },
    method: |request| match METHODS.get(request.uri().path().trim_start_matches("/diptych.v1.")) {
        Some(method) => method.clone(),
        None => "unknown".into(),
    },
    code: |response| {
        format!(
            "{:?}",
            Status::from_header_map(response.headers()).map_or(Code::Ok, |s| s.code())
        )
    },
    lane: |request| Lane::of_rpc(request.uri().path()),
    refuse,
};

static METHODS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let files = prost_types::FileDescriptorSet::decode(diptych_proto::DESCRIPTORS)
        .unwrap_or_default()
        .file;
    let services = files.iter().flat_map(|file| &file.service);
    services
        .flat_map(|s| {
            s.method
                .iter()
                .map(|method| format!("{}/{}", s.name(), method.name()))
        })
        .collect()
});

fn refuse(failure: Failure) -> Response {
    Status::from(Problem::from(failure)).into_http()
}

/// tonic refuses a message that it cannot read before any handler runs, and without our details.
async fn explain(response: Response) -> Response {
    let bare =
        Status::from_header_map(response.headers()).filter(|status| status.details().is_empty());
    match bare
        .as_ref()
        .map(|status| (status.code(), status.message()))
    {
        Some((Code::OutOfRange, _)) => refuse(limits::REQUEST.exceeded("request")),
        Some((Code::Internal, why)) => refuse(Violation::new("request", "malformed", why).into()),
        _ => response,
    }
}

pub struct Listeners {
    pub listener: TcpListener,
    pub max_connections: usize,
    pub tls: Option<ServerTlsConfig>,
    /// The process's connections to itself, from [`crate::client::Peer::own`].
    pub own: mpsc::Receiver<DuplexStream>,
}

#[derive(Default)]
pub struct Services {
    routes: Routes,
    names: Vec<&'static str>,
    /// Names that only the health service knows.
    capabilities: Vec<String>,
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

    /// Has the health service answer "serving" for this name, by which others learn what this release can do.
    pub fn advertise(&mut self, capability: String) {
        self.capabilities.push(capability);
    }

    /// Reports "not serving" from `leaving`. Serves until `stop`, and then until the calls in progress have been answered.
    pub async fn serve(
        self,
        Listeners {
            listener,
            max_connections,
            tls,
            mut own,
        }: Listeners,
        max_in_flight: usize,
        leaving: CancellationToken,
        stop: CancellationToken,
    ) -> anyhow::Result<()> {
        let (reporter, health) = tonic_health::server::health_reporter();
        for name in self
            .names
            .iter()
            .copied()
            .chain(self.capabilities.iter().map(String::as_str))
        {
            reporter
                .set_service_status(name, ServingStatus::Serving)
                .await;
        }
        let reflection = || {
            let builder = tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(diptych_proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
                .with_service_name("grpc.health.v1.Health");
            self.names
                .iter()
                .fold(builder, |builder, name| builder.with_service_name(*name))
        };
        let v1 = reflection().build_v1()?;
        let v1alpha = reflection().build_v1alpha()?;
        // Health and reflection are added outside the stack, so they answer under overload.
        let services = self
            .routes
            .into_axum_router()
            .layer(middleware::map_response(explain));
        let guarded = Routes::from(stack::guard(services, GRPC, max_in_flight));
        let routes = guarded
            .add_service(health)
            .add_service(v1)
            .add_service(v1alpha);
        let server = || {
            Server::builder()
                .http2_keepalive_interval(Some(Duration::from_secs(30)))
                .max_concurrent_streams(2048)
        };
        let mut outer = tls.into_iter().try_fold(
            server().max_connection_age(CONNECTION_AGE),
            Server::tls_config,
        )?;
        let own = stream::poll_fn(move |context| own.poll_recv(context)).map(Ok::<_, Infallible>);
        // Calls from outside may need this process's other services until they have been answered.
        let outer_ended = CancellationToken::new();
        let outer = outer
            .add_routes(routes.clone())
            .serve_with_incoming_shutdown(
                counted::incoming(listener, max_connections),
                stop.cancelled(),
            );
        let report = async {
            leaving.cancelled().await;
            for name in self.names.iter().chain(&[""]) {
                reporter
                    .set_service_status(name, ServingStatus::NotServing)
                    .await;
            }
            Ok(())
        };
        tokio::try_join!(
            outer.inspect(|_| outer_ended.cancel()),
            server()
                .add_routes(routes)
                .serve_with_incoming_shutdown(own, outer_ended.cancelled()),
            report
        )?;
        Ok(())
    }
}
