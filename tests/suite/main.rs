//! Scenarios against the real binary and real servers. One test binary, because each takes long to link.

mod archive;
mod cli;
mod console;
mod discovery;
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
mod schedules;
mod search;
mod stores;
mod streams;
mod themes;
mod transitions;
mod workflow;
