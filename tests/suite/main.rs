//! Scenarios against the real binary and real servers. One test binary, because each takes long to link.

mod cli;
mod errors;
mod faults;
mod import;
mod markdown;
mod media;
mod model;
mod pages;
mod processes;
mod stores;
mod transitions;
