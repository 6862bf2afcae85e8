//! The publish service: transitions, their history and their effects. It knows nothing of Markdown or of pages.

mod addresses;
mod consumers;
mod dry_run;
mod erasure;
mod fire;
mod groups;
mod grpc;
mod history;
mod launch;
mod lookups;
mod messages;
mod outbox;
mod preview;
mod prospect;
mod render;
mod schedule;
mod surroundings;
mod together;
mod transition;

use std::sync::Arc;

pub use consumers::{Source, Targets};
use diptych_article::{Site, limits};
use diptych_cache::Cache;
use diptych_draft::PassOffice;
use diptych_proto::publish_service_server::PublishServiceServer;
use diptych_runtime::{
    auth::{Authenticated, Authenticator},
    client::RendererClient,
    grpc::Services,
};
use diptych_store::{
    Archive, Articles, Claims, Erasures, History, Launches, Log, Published, Schema,
    backup::RestoreLock,
};
pub use groups::Groups;
pub use launch::LaunchSlots;
pub use lookups::Lookups;
pub use outbox::{Outbox, OutboxSettings};
use tokio_util::task::TaskTracker;

#[derive(Clone)]
pub struct Publisher {
    pub site: Arc<Site>,
    pub articles: Arc<dyn Articles>,
    /// What is live of the other articles.
    pub others: Arc<dyn Published>,
    pub claims: Arc<dyn Claims>,
    /// Of drafts.
    pub drafts: History,
    pub launches: Arc<dyn Launches>,
    pub launch_slots: LaunchSlots,
    pub erasures: Arc<dyn Erasures>,
    /// Makes preview links, and has the audit trail.
    pub office: PassOffice,
    pub lookups: Arc<Lookups>,
    pub groups: Arc<Groups>,
    pub archive: Archive,
    pub log: Arc<dyn Log>,
    pub schema: Arc<dyn Schema>,
    pub restore_lock: RestoreLock,
    pub cache: Arc<dyn Cache>,
    pub renderer: RendererClient,
    pub outbox: Arc<Outbox>,
    /// Commits in progress. A process waits for them before it exits.
    pub commits: TaskTracker,
}

impl Publisher {
    pub fn register(self, services: &mut Services, authenticator: Authenticator) {
        let server =
            PublishServiceServer::new(self).max_decoding_message_size(limits::REQUEST.maximum);
        services.add(Authenticated(server, authenticator));
    }
}
