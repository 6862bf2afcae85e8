//! The renderer service: it validates, renders and sanitizes, and keeps nothing.

mod grpc;
pub mod markdown;

use std::sync::Arc;

use diptych_article::{Site, limits};
use diptych_proto::renderer_service_server::RendererServiceServer;
use diptych_runtime::grpc::Services;

pub struct Renderer {
    pub site: Arc<Site>,
}

impl Renderer {
    pub fn register(self, services: &mut Services) {
        services.add(
            RendererServiceServer::new(self).max_decoding_message_size(limits::REQUEST.maximum),
        );
    }
}
