//! The flags by which a command says which revisions its user saw.

use clap::Args;
use diptych_client::new_key;

#[derive(Args)]
pub struct Seen {
    /// The draft revision that you saw; `show` prints it
    #[arg(long, value_name = "N", alias = "expected-draft-revision")]
    pub draft_revision: u32,
}

#[derive(Args)]
pub struct Attempt {
    /// The state revision that you saw; 0 before the first publish
    #[arg(long, value_name = "N", alias = "expected-state-revision")]
    pub state_revision: u32,
    /// Repeating the command with the same key gets its first answer [default: a new one]
    #[arg(long, value_name = "KEY", default_value_t = new_key(), hide_default_value = true)]
    pub idempotency_key: String,
}
