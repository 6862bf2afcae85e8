//! The `diptych.v1` API: messages, gRPC clients and servers, and the protobuf JSON mapping.
#![allow(clippy::all, reason = "generated code")]

include!(concat!(env!("OUT_DIR"), "/diptych.v1.rs"));
include!(concat!(env!("OUT_DIR"), "/diptych.v1.serde.rs"));

/// The encoded file descriptors, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
