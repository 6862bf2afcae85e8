//! Sixteen writers, who each save and publish real text as fast as they can.

use std::time::Instant;

use diptych_tests::{Mongo, Site, outside};
use futures_util::future::join_all;

use crate::{
    corpus::Texts,
    measure::{Samples, builds, report},
};

const WRITERS: usize = 16;
const TURNS: usize = 12;
const ROUNDS: usize = 5;

/// Saves with their publishes, a second.
async fn rate(site: &Site, texts: &Texts, round: usize) -> f64 {
    let write = async |writer: usize| {
        for turn in 0..TURNS {
            let number = writer * TURNS + turn;
            let slug = format!("article-{number}");
            let revision = round as u64;
            let draft = texts.draft(number, &format!("round {round}"));
            site.save(&slug, revision, draft).await.ok();
            site.publish(&slug, revision + 1, revision).await.ok();
        }
    };
    let started = Instant::now();
    join_all((0..WRITERS).map(write)).await;
    (WRITERS * TURNS) as f64 / started.elapsed().as_secs_f64()
}

pub async fn run() {
    let Some(corpus) = outside("corpus") else {
        return;
    };
    let texts = Texts::of(&corpus).await;
    println!(
        "{} bytes an edition",
        texts.bytes_an_edition(WRITERS * TURNS)
    );
    let mut sites = Vec::new();
    for (name, binary) in builds() {
        let site = Site::of(&binary, Mongo::start(&[]).await).await;
        sites.push((name, site, Samples::default()));
    }
    for round in 0..ROUNDS {
        for (_, site, rates) in &mut sites {
            rates.add(rate(site, &texts, round).await);
            // Indexing what it wrote is not the next round's work.
            tokio::time::sleep(std::time::Duration::from_secs(3)).await;
        }
    }
    for (name, _, rates) in &sites {
        println!(
            "{name}: {:.0} saves with their publishes a second",
            rates.median()
        );
    }
    if let [(.., ours), (.., theirs)] = &sites[..] {
        report(
            "The rate against that binary's",
            ours.median() / theirs.median(),
            2.0..,
        );
    }
}
