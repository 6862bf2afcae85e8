//! The draft service: save, merge, load and list drafts, follow their drift, and take uploads. It knows nothing of snapshots or caches.

mod compare;
mod grpc;
mod library;
mod media;
mod messages;
mod save;

use std::sync::Arc;

use diptych_article::{Site, limits};
use diptych_proto::draft_service_server::DraftServiceServer;
use diptych_runtime::{auth::Tokens, grpc::Services};
use diptych_store::{Articles, Blobs, Erasures, History, Schema, SnapshotMedia};
pub use media::identify;
pub use save::{Manner, Saver};
use tonic::service::interceptor::InterceptedService;

pub struct Drafts {
    pub site: Arc<Site>,
    pub articles: Arc<dyn Articles>,
    pub history: History,
    pub blobs: Arc<dyn Blobs>,
    /// Tells which uploads may not come back.
    pub erasures: Arc<dyn Erasures>,
    pub schema: Arc<dyn Schema>,
    /// Tells which images a preview link may load.
    pub snapshot_media: SnapshotMedia,
}

impl Drafts {
    fn saver(&self) -> Saver {
        Saver {
            site: self.site.clone(),
            articles: self.articles.clone(),
            history: self.history.clone(),
        }
    }

    pub fn register(self, services: &mut Services, tokens: Tokens) {
        let server =
            DraftServiceServer::new(self).max_decoding_message_size(limits::REQUEST.maximum);
        services.add(InterceptedService::new(server, tokens));
    }
}
