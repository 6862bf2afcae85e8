//! The benchmarks. Each figure is a median over interleaved rounds, or a ratio to a peer in the same run.

mod cached;
mod edge;
mod measure;
mod plot;
mod publish;
mod scale;

#[tokio::main]
async fn main() {
    let named: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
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
    if wanted("edge") {
        edge::run().await;
    }
    if wanted("scale") {
        scale::run().await;
    }
}
