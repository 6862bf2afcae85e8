//! Scenarios against the real binary and real servers. One test binary, because each takes long to link.

mod archive;
mod cli;
mod edges;
mod errors;
mod faults;
mod history;
mod import;
mod markdown;
mod media;
mod model;
mod outbox;
mod pages;
mod processes;
mod read_path;
mod stores;
mod streams;
mod transitions;
