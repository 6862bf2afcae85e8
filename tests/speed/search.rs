//! Search on 10,000 and 100,000 articles, each made of sentences drawn at random from the outside corpus.
//! So every query's words are in a large share of the site, which is the hard case.

use std::time::Instant;

use diptych_tests::{Mongo, Site, outside, until};
use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::{
    measure::{Samples, prose, report},
    scale::SIZES,
};

const EDITION_BYTES: usize = 2000;

/// In Chinese, and in English.
fn sentences() -> Option<[Vec<String>; 2]> {
    let files = walkdir::WalkDir::new(outside("corpus")?)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let texts: Vec<_> = files
        .filter(|file| {
            file.path()
                .extension()
                .is_some_and(|extension| extension == "md")
        })
        .map(|file| std::fs::read_to_string(file.path()).unwrap())
        .collect();
    let all = texts
        .iter()
        .flat_map(|text| text.split(['\n', '。']))
        .filter(|line| (40..400).contains(&line.len()) && !line.contains(['<', '|', '{', '&']));
    let (english, chinese): (Vec<_>, Vec<_>) = all
        .map(|line| format!("<p>{line}</p>"))
        .partition(|line| line.is_ascii());
    Some([chinese, english])
}

pub async fn run() {
    let (Some(sentences), mut random) = (sentences(), StdRng::seed_from_u64(1)) else {
        return;
    };
    let listed = include_str!("../suite/queries.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| (&line[..2], line.rsplit('\t').next().unwrap()));
    let queries: Vec<_> = listed
        .chain([
            ("zh", "的"),
            ("zh", "应用"),
            ("zh", "我们可以使用"),
            ("en", "the"),
            ("en", "application"),
            ("en", "you can use the"),
        ])
        .collect();
    let mut site = Site::on(Mongo::start(&["--wiredTigerCacheSizeGB", "3"]).await, &[]).await;
    site.release("original", prose("original", 10)).await;
    for (from, size) in [0, SIZES[0]].into_iter().zip(SIZES) {
        let write = |copy: &mut mongodb::bson::Document| {
            for (locale, sentences) in ["zh", "en"].iter().zip(&sentences) {
                let mut html = String::new();
                while html.len() < EDITION_BYTES {
                    html += sentences.choose(&mut random).unwrap();
                }
                ["published", "editions", locale, "body"]
                    .iter()
                    .fold(&mut *copy, |part, name| {
                        part.get_document_mut(name).unwrap()
                    })
                    .insert("html", html);
            }
        };
        site.mongo()
            .vary_article("original", from..size, write)
            .await;
        let builds = site.process.log().matches("index is built").count();
        let started = Instant::now();
        site.restart().await;
        until("the index is built", 900, async || {
            site.process.log().matches("index is built").count() > builds
        })
        .await;
        let index = site.metric("diptych_search_index_bytes").await / f64::from(1 << 20);
        let resident = site.process.resident_mib();
        println!(
            "{size} articles: built in {:.1} s; the index has {index:.0} MiB, and the process {resident:.0} MiB",
            started.elapsed().as_secs_f64()
        );

        let mut times = Samples::default();
        for (locale, query) in queries.iter().cycle().take(10 * queries.len()) {
            assert_eq!(
                times
                    .time(site.public.get(&format!("/{locale}/search?q={query}")))
                    .await
                    .status,
                200
            );
        }
        println!(
            "Search p50 {:.1} ms, slowest {:.1} ms",
            times.median(),
            times.percentile(100)
        );
        report("Search p95, ms", times.percentile(95), ..50.0);

        let mut delays = Samples::default();
        for turn in 0..10 {
            let word = format!("new{size}x{turn}");
            site.release_text("original", &word).await;
            delays
                .time(until("it is found", 60, async || {
                    site.public
                        .get(&format!("/en/search?q={word}"))
                        .await
                        .shows("<mark>")
                }))
                .await;
        }
        report(
            "From a publish to its being found, worst, ms",
            delays.percentile(100),
            ..2000.0,
        );
    }
}
