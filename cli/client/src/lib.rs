//! What every client command shares: the connection, retries, printing and exit codes.

mod client;
mod exit;
mod output;
pub mod token;

pub use client::{Client, advice, new_key, with_long_retry, with_retry};
pub use exit::Exit;
pub use output::{describe, say};
