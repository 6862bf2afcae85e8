//! What every role needs in order to run: settings, tokens, telemetry, and both ends of gRPC.

pub mod auth;
pub mod client;
pub mod grpc;
pub mod metrics;
pub mod ops;
pub mod settings;
pub mod stack;
pub mod telemetry;
