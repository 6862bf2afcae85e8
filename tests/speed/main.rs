//! The benchmarks. Each figure is a median over interleaved rounds, or a ratio to a peer in the same run.

mod cached;
mod corpus;
mod drift;
mod edge;
mod editors;
mod import;
mod launch;
mod lighthouse;
mod measure;
mod misses;
mod nginx;
mod overload;
mod plot;
mod publish;
mod scale;
mod search;
mod tree;
mod writers;

use diptych_tests::robustness::{self, Stores};

#[tokio::main]
async fn main() {
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"))
        .collect();
    let wanted = |part: &str| {
        let is_wanted = named.is_empty() || named.iter().any(|name| name == part);
        is_wanted.then(|| println!("\n## {part}")).is_some()
    };
    if wanted("cached") {
        cached::run().await;
    }
    if wanted("publish") {
        publish::run().await;
    }
    if wanted("misses") {
        misses::run().await;
    }
    if wanted("writers") {
        writers::run().await;
    }
    if wanted("launch") {
        launch::run().await;
    }
    if wanted("edge") {
        edge::run().await;
    }
    if wanted("preview") {
        editors::preview().await;
    }
    if wanted("drift") {
        drift::run().await;
    }
    if wanted("lighthouse") {
        lighthouse::run().await;
    }
    if wanted("scale") {
        scale::run().await;
    }
    if wanted("search") {
        search::run().await;
    }
    if wanted("import") {
        import::run().await;
    }
    if wanted("tree") {
        tree::run().await;
    }
    if wanted("flood") {
        overload::floods().await;
    }
    if wanted("schedules") {
        overload::schedules().await;
    }
    // The rest take long or need an earlier release, so they run only by name.
    let is_named = |part: &str| named.iter().any(|name| name == part);
    if is_named("million") {
        scale::million().await;
    }
    // The first number is the seed, and the second how many faults.
    let mut numbers = named.iter().filter_map(|name| name.parse::<u64>().ok());
    let seed = numbers.next().unwrap_or(1);
    if is_named("upgrade") {
        let earlier = std::env::var_os("DIPTYCH_PEER_BINARY").expect("set DIPTYCH_PEER_BINARY");
        robustness::upgrade::run(earlier.as_ref(), seed).await;
    }
    if is_named("faults") {
        let faults = numbers.next().unwrap_or(200);
        let stores = match is_named("sharded") {
            true => Stores::Sharded,
            false => Stores::Replicated,
        };
        robustness::run(stores, seed, 50 * faults, faults as usize).await;
    }
}
