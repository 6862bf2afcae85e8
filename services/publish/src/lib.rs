//! The publish service: transitions and the dry run. It knows nothing of Markdown or of pages.

mod grpc;
mod review;
mod transition;

use std::sync::Arc;

use diptych_article::Site;
use diptych_cache::Cache;
use diptych_proto::publish_service_server::PublishServiceServer;
use diptych_runtime::{auth::Tokens, client::RendererClient, grpc::Services};
use diptych_store::Articles;
use tokio_util::task::TaskTracker;
use tonic::service::interceptor::InterceptedService;

#[derive(Clone)]
pub struct Publisher {
    pub site: Arc<Site>,
    pub articles: Arc<dyn Articles>,
    pub cache: Arc<dyn Cache>,
    pub renderer: RendererClient,
    /// Commits in progress. A process waits for them before it exits.
    pub commits: TaskTracker,
}

impl Publisher {
    pub fn register(self, services: &mut Services, tokens: Tokens) {
        services.add(InterceptedService::new(PublishServiceServer::new(self), tokens));
    }
}
