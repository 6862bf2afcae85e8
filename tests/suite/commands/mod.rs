//! The commands for launches and erasure, through the real binary.

mod erase;
mod launch;

use diptych_tests::*;
use serde_json::Value;

/// Runs a command whose arguments have no spaces. It must end with this code. Answers all that it printed.
async fn expect(site: &Site, code: i32, line: &str) -> String {
    let arguments: Vec<_> = line.split_whitespace().collect();
    let (exit, said) = site.cli(&arguments).await;
    assert_eq!(exit, code, "{line}: {said}");
    said
}

async fn expect_json(site: &Site, code: i32, line: &str) -> Value {
    serde_json::from_str(&expect(site, code, &format!("{line} --json")).await).unwrap()
}

/// The arguments of the command that this output ends with.
fn suggested(said: &str) -> &str {
    said.rsplit_once("diptych ").unwrap().1.trim()
}

/// The status of each English page.
async fn statuses<const N: usize>(site: &Site, slugs: [&str; N]) -> [u16; N] {
    let mut found = [0; N];
    for (status, slug) in found.iter_mut().zip(slugs) {
        *status = site.public.page("en", slug).await.status;
    }
    found
}

/// A site on a MongoDB replica set of one member.
pub async fn on_a_replica_set() -> Site {
    Site::on(Mongo::with_transactions().await, &[]).await
}
