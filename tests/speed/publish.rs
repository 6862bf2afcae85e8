//! A publish of a real pair against a save of it, refusals of input past a limit, and memory at rest.

use std::time::Duration;

use diptych_tests::{Site, draft, outside};

use crate::measure::{Samples, report};

pub async fn run() {
    let site = Site::real(&["--require-sources", "false"]).await;
    if let Some(corpus) = outside("corpus") {
        for folder in std::fs::read_dir(corpus)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir())
        {
            site.cli(&[
                "import",
                folder.to_str().unwrap(),
                "--publish",
                "--topic",
                "blog",
            ])
            .await;
        }
        pairs(&site).await;
    }

    let mut refusals = Samples::default();
    for markdown in [
        "x".repeat((1 << 20) + 1),
        "<div>".repeat(200_000),
        "> ".repeat(500_000),
        "*a **a ".repeat(70_000) + &"a** a*".repeat(70_000),
    ] {
        let slug = format!("past-{}", markdown.len());
        let mut draft = draft("past");
        draft["editions"]["en"]["markdown"] = markdown.into();
        let revision = site.get(&format!("articles/{slug}")).await.json()["draftRevision"]
            .as_u64()
            .unwrap_or(0);
        let refused = refusals.time(async {
            let saved = site.save(&slug, revision, draft).await;
            if saved.status == 200 {
                site.publish(&slug, revision + 1, 0).await
            } else {
                saved
            }
        });
        assert!(refused.await.text().contains("limit of"));
    }
    report(
        "Slowest refusal of input past a limit, ms",
        refusals.percentile(100),
        ..1000.0,
    );

    for (name, idle) in [
        ("embedded", Site::embedded(&[]).await),
        ("MongoDB and Redis", Site::real(&[]).await),
    ] {
        idle.release_text("tea", "code\n```rust\nfn main() {}\n```")
            .await;
        assert!(idle.public.page("zh", "tea").await.shows("main"));
        tokio::time::sleep(Duration::from_secs(2)).await;
        report(
            &format!("Resident when idle, {name}, MiB"),
            idle.process.resident_mib(),
            ..100.0,
        );
    }
}

/// Each live pair in turn gets a new last paragraph.
async fn pairs(site: &Site) {
    let mut saves = Samples::default();
    let mut publishes = Samples::default();
    let listed = site.get("articles?state=published&pageSize=200").await.ok();
    for round in 0..3 {
        for slug in listed["articles"]
            .as_array()
            .unwrap()
            .iter()
            .map(|article| article["slug"].as_str().unwrap())
        {
            let mut article = site.article(slug).await;
            for edition in article["draft"]["editions"]
                .as_object_mut()
                .unwrap()
                .values_mut()
            {
                edition["markdown"] = format!(
                    "{}\n\nRound {round}.",
                    edition["markdown"].as_str().unwrap()
                )
                .into();
            }
            let [revision, state] =
                ["draftRevision", "stateRevision"].map(|name| article[name].as_u64().unwrap());
            saves
                .time(site.save(slug, revision, article["draft"].take()))
                .await
                .ok();
            publishes
                .time(site.publish(slug, revision + 1, state))
                .await
                .ok();
            // The commit's effects are not the next save's work.
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
    }
    println!(
        "{} pairs. Save: {:.1} ms. Publish: {:.1} ms.",
        listed["articles"].as_array().unwrap().len(),
        saves.median(),
        publishes.median()
    );
    report(
        "Publish against save",
        publishes.median() / saves.median(),
        ..=2.0,
    );
    report("Publish p95, ms", publishes.percentile(95), ..1000.0);
}
