//! The reader service. Drafts stay private: the only store that it holds cannot return one.

mod addresses;
mod edition;
mod grpc;
mod lists;
mod messages;
mod names;
mod search;
mod sitemap;
mod tree;

use std::sync::Arc;

use diptych_article::Site;
use diptych_proto::reader_service_server::ReaderServiceServer;
use diptych_runtime::grpc::Services;
use diptych_store::{MediaBytes, Published, Schema, SharedQueries};
pub use search::Search;

pub struct Reader {
    pub site: Arc<Site>,
    pub published: Arc<dyn Published>,
    pub media: MediaBytes,
    pub schema: Arc<dyn Schema>,
    pub search: Arc<Search>,
    pub shared: SharedQueries,
    pub sitemap: sitemap::PartCount,
}

impl Reader {
    pub fn register(self, services: &mut Services) {
        services.add(ReaderServiceServer::new(self));
    }
}
