//! Drift for a pair of 1 MiB, made of the outside sites' pages one after another.

use diptych_tests::{
    Answer, Site, draft,
    pairs::{SITES, corresponding_pairs},
};
use serde_json::json;

use crate::measure::{ROUNDS, Samples, report};

const BYTES: usize = (1 << 20) - 4096;
const CHANGED_EVERY: usize = 100;

pub async fn run() {
    let mut bodies = [Vec::new(), Vec::new()];
    let mut sizes = [0, 0];
    let pairs = SITES.into_iter().filter_map(corresponding_pairs).flatten();
    for (en, zh) in pairs.flat_map(|[en, zh]| en.into_iter().zip(zh)) {
        sizes = [sizes[0] + en.text.len() + 2, sizes[1] + zh.text.len() + 2];
        if sizes.iter().all(|size| *size < BYTES) {
            bodies[0].push(en.text);
            bodies[1].push(zh.text);
        }
    }
    let site = Site::real(&[]).await;
    let mut made = draft("long");
    let [mut lead, mut drift, mut following, mut peer] = [(); 4].map(|()| Samples::default());
    let mut found = json!({});
    for round in 0..ROUNDS {
        let slug = format!("a{round}");
        let with_edits = |side: usize, edit: &str| {
            let edited = |(place, text): (usize, &String)| {
                format!(
                    "{text}{}",
                    if place % CHANGED_EVERY == 0 { edit } else { "" }
                )
            };
            Vec::from_iter(bodies[side].iter().enumerate().map(edited)).join("\n\n")
        };
        let mut edition = |locale: &str, markdown: String| {
            made["editions"][locale]["markdown"] = markdown.into();
            made.clone()
        };
        edition("en", with_edits(0, ""));
        site.save(&slug, 0, edition("zh", with_edits(1, "")))
            .await
            .ok();
        lead.time(site.save(&slug, 1, edition("en", with_edits(0, " Now."))))
            .await
            .ok();
        found = drift
            .time(site.get(&format!("articles/{slug}/draft/zh/drift")))
            .await
            .ok();
        peer.time(Answer::to(site.request("GET", &format!("articles/{slug}"))))
            .await
            .ok();
        following
            .time(site.save(&slug, 2, edition("zh", with_edits(1, "现在。"))))
            .await
            .ok();
    }
    let changes = found["changes"].as_array().unwrap();
    let placed = changes
        .iter()
        .filter(|change| change["counterpart"].is_object())
        .count();
    println!(
        "{} blocks; {} changes, {placed} with a counterpart",
        bodies[0].len(),
        changes.len()
    );
    println!(
        "Drift takes {:.1} times as long as loading the article",
        drift.median() / peer.median()
    );
    report(
        "Drift, with parity warnings, worst, ms",
        drift.percentile(100),
        ..1000.0,
    );
    report(
        "A save of the lead, worst, ms",
        lead.percentile(100),
        ..1000.0,
    );
    report(
        "A save that follows, worst, ms",
        following.percentile(100),
        ..1000.0,
    );
}
