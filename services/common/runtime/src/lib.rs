//! What every role needs in order to run: settings, tokens, telemetry, and both ends of gRPC.

pub mod auth;
pub mod client;
mod compute;
pub mod grpc;
pub mod listener;
pub mod metrics;
pub mod ops;
mod request_body;
pub mod settings;
pub mod stack;
pub mod telemetry;
pub mod tls;

pub use compute::compute;
