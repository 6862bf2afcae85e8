//! What kind of MongoDB this is, as the driver's monitors last saw it. That can change after start-up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mongodb::{
    ServerType, TopologyType,
    event::{EventHandler, sdam::SdamEvent},
};

#[derive(Default)]
struct Seen {
    /// Of the server that last answered.
    server: Option<ServerType>,
    is_set_of_one: bool,
}

#[derive(Clone, Default)]
pub struct ServerKind(Arc<Mutex<Seen>>);

impl ServerKind {
    pub fn is(&self, kind: ServerType) -> bool {
        self.seen().server == Some(kind)
    }

    /// Whether no other server could be the primary. A direct connection to a member of a set cannot tell.
    pub fn is_the_only_copy(&self) -> bool {
        self.is(ServerType::Standalone) || self.seen().is_set_of_one
    }

    pub fn watcher(self) -> EventHandler<SdamEvent> {
        EventHandler::callback(move |event| match event {
            SdamEvent::ServerDescriptionChanged(change) => {
                let kind = change.new_description.server_type();
                if kind != ServerType::Unknown {
                    self.seen().server = Some(kind);
                }
            }
            // Once there is a primary, the driver has every member that it names, whether that answers or not.
            SdamEvent::TopologyDescriptionChanged(change) => {
                let set = change.new_description;
                let has_primary = set.topology_type() == TopologyType::ReplicaSetWithPrimary;
                self.seen().is_set_of_one = has_primary && set.servers().len() == 1;
            }
            _ => {}
        })
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
