//! What every role needs in order to run: settings, tokens, telemetry, and both ends of gRPC.

pub mod auth;
pub mod client;
mod compute;
mod counted;
pub mod descriptors;
pub mod grpc;
mod lane;
pub mod listener;
mod log;
pub mod metrics;
pub mod ops;
mod otlp;
mod outage;
mod request_body;
pub mod settings;
pub mod stack;
pub mod telemetry;
pub mod tls;
pub mod web;

pub use compute::{compute, cores};
pub use lane::Lane;
pub use outage::OutageLog;
