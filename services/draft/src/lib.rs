//! The draft service: save, merge, load and list drafts, follow their drift, and take uploads. Beside it run
//! the review and access services. They know nothing of snapshots or caches.

mod access;
mod compare;
mod grpc;
mod library;
mod media;
mod messages;
mod passes;
mod reviews;
mod save;
mod trail;

use std::sync::Arc;

use diptych_article::{Site, limits};
use diptych_proto::{
    access_service_server::AccessServiceServer, draft_service_server::DraftServiceServer,
    review_service_server::ReviewServiceServer,
};
use diptych_runtime::{
    auth::{Authenticated, Authenticator},
    grpc::Services,
};
use diptych_store::{Articles, Blobs, Erasures, History, Schema, SnapshotMedia};
pub use media::identify;
pub use passes::{Issued, PassOffice};
pub use save::{Manner, Saver};
pub use trail::Trail;

use crate::{access::Access, reviews::Reviews};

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
    pub office: PassOffice,
    pub trail: Trail,
}

impl Drafts {
    fn saver(&self) -> Saver {
        Saver {
            site: self.site.clone(),
            articles: self.articles.clone(),
            history: self.history.clone(),
        }
    }

    pub fn register(self, services: &mut Services, authenticator: Authenticator) {
        let reviews = ReviewServiceServer::new(Reviews {
            articles: self.articles.clone(),
            schema: self.schema.clone(),
        });
        let access = AccessServiceServer::new(Access {
            authenticator: authenticator.clone(),
            office: self.office.clone(),
            trail: self.trail.clone(),
        });
        let drafts =
            DraftServiceServer::new(self).max_decoding_message_size(limits::REQUEST.maximum);
        services.add(Authenticated(drafts, authenticator.clone()));
        services.add(Authenticated(reviews, authenticator.clone()));
        services.add(Authenticated(access, authenticator));
    }
}
