//! Whole launch. Launchers publish and withdraw groups of articles together and roll them back, while readers ask
//! both gateways for the members' pages, lists and sidebars. The fault run has this beside its other work.

mod check;
mod conclude;
mod group;
mod read;
mod record;
mod write;

use std::{
    collections::HashMap,
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

pub use check::check;
use rand::{RngExt, rngs::StdRng};

use self::{
    group::Group,
    record::{Record, Tally},
};
use crate::{Http, TOKEN};

/// How many groups are worked on at a time.
const BUSY_GROUPS: usize = 2;
/// After this many commands the oldest group gives way to a new one, so that first publishes never run out.
const STEPS_TO_A_NEW_GROUP: usize = 25;

pub struct Launchers {
    /// Each gateway's admin and public listeners.
    gateways: Vec<[Http; 2]>,
    record: Mutex<Record>,
    steps: AtomicUsize,
    /// By group, the ID of the launch that may be rolled back next.
    last_launches: Mutex<HashMap<usize, String>>,
}

impl Launchers {
    pub fn new(gateways: Vec<[Http; 2]>) -> Self {
        Self {
            gateways,
            record: Mutex::default(),
            steps: AtomicUsize::new(0),
            last_launches: Mutex::default(),
        }
    }

    pub fn tally(&self) -> Tally {
        self.record.lock().unwrap().tally()
    }

    /// Whether enough of each kind has committed for a run of this many faults to mean anything.
    pub fn has_done_enough_for(&self, faults: usize) -> bool {
        let tally = self.tally();
        tally.launches >= faults
            && tally.rollbacks >= faults.div_ceil(4)
            && tally.with_withdrawals >= faults.div_ceil(10)
            && tally.with_first_publishes >= faults.div_ceil(10)
    }

    fn busy_groups(&self) -> Range<usize> {
        let oldest = self.steps.load(Relaxed) / STEPS_TO_A_NEW_GROUP;
        oldest..oldest + BUSY_GROUPS
    }

    fn busy_group(&self, random: &mut StdRng) -> Group {
        Group(random.random_range(self.busy_groups()))
    }

    fn request(&self, gateway: usize, method: &str, path: &str) -> reqwest::RequestBuilder {
        self.gateways[gateway][0]
            .request(method, &format!("/v1/{path}"))
            .bearer_auth(TOKEN)
    }
}
