//! Search on 10,000 articles of real length, each made of sentences drawn at random from the outside corpus.
//! So every query's words are in a large share of the site, which is the hard case.

use std::time::Instant;

use diptych_tests::{Answer, Mongo, Site, outside, until};
use mongodb::bson::Document;
use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::measure::{Samples, prose, report};

const ARTICLES: usize = 10_000;
const EDITION_BYTES: usize = 13_000;
const LARGE_BYTES: usize = 1_000_000;
/// A page of results.
const GROUP: usize = 10;
const LOCALES: [&str; 2] = ["zh", "en"];
/// The word that the titles of a group of large articles have, and that of a group of usual ones.
const LARGE: &str = "gigantix";
const USUAL: &str = "ordinarix";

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
    let (english, chinese): (Vec<_>, Vec<_>) =
        all.map(str::to_owned).partition(|line| line.is_ascii());
    Some([chinese, english])
}

/// Gives a stored article this title, and bodies with a heading for about every ten paragraphs.
fn write(
    copy: &mut Document,
    title: &str,
    bytes: usize,
    sentences: &[Vec<String>; 2],
    random: &mut StdRng,
) {
    for (locale, sentences) in LOCALES.iter().zip(sentences) {
        let mut html = String::new();
        while html.len() < bytes {
            let heading: String = sentences.choose(random).unwrap().chars().take(20).collect();
            html += &format!("<h2 id=\"h{}\">{heading}</h2>", html.len());
            html.extend(
                sentences
                    .sample(random, 10)
                    .map(|line| format!("<p>{line}</p>")),
            );
        }
        let parts = ["published", "editions", locale].into_iter();
        let edition = parts.fold(&mut *copy, |part, name| {
            part.get_document_mut(name).unwrap()
        });
        edition.insert("title", title);
        edition
            .get_document_mut("body")
            .unwrap()
            .insert("html", html);
    }
}

fn queries() -> Vec<(&'static str, &'static str)> {
    let listed = include_str!("../suite/search/queries.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| (&line[..2], line.rsplit('\t').next().unwrap()));
    let common = [
        ("zh", "的"),
        ("zh", "应用"),
        ("zh", "我们可以使用"),
        ("en", "the"),
        ("en", "application"),
        ("en", "you can use the"),
    ];
    listed.chain(common).collect()
}

/// Starts it again after `kill -9`. Answers the seconds until a page is served, and until a search is.
async fn restart(site: &mut Site) -> [f64; 2] {
    site.process.kill();
    let started = Instant::now();
    site.restart().await;
    let mut seconds = [0.0; 2];
    for (path, seconds) in ["/en/articles/s7", "/en/search?q=application"]
        .iter()
        .zip(&mut seconds)
    {
        until(path, 900, async || {
            let answer = Answer::attempt(site.public.request("GET", path)).await;
            answer.is_ok_and(|answer| answer.status == 200)
        })
        .await;
        *seconds = started.elapsed().as_secs_f64();
    }
    seconds
}

async fn time(site: &Site, locale: &str, query: &str, times: &mut Samples) -> Answer {
    let path = format!("/{locale}/search?q={query}");
    let answer = times.time(site.public.get(&path)).await;
    assert_eq!(answer.status, 200);
    answer
}

pub async fn run() {
    let Some(sentences) = sentences() else {
        return;
    };
    let mut random = StdRng::seed_from_u64(1);
    let folder = tempfile::tempdir().unwrap();
    let mongo = Mongo::start(&["--wiredTigerCacheSizeGB", "3"]).await;
    let mut site = Site::on(mongo, &["--search-dir", folder.path().to_str().unwrap()]).await;
    site.release("original", prose("original", 10)).await;
    for (numbers, title, bytes) in [
        (0..GROUP, LARGE, LARGE_BYTES),
        (GROUP..2 * GROUP, USUAL, EDITION_BYTES),
        (2 * GROUP..ARTICLES, "Title", EDITION_BYTES),
    ] {
        let vary = |copy: &mut Document| write(copy, title, bytes, &sentences, &mut random);
        site.mongo().vary_article("original", numbers, vary).await;
    }
    // The copies are in no log, so the index must begin again.
    site.process.kill();
    std::fs::remove_dir_all(folder.path().join("search-index")).unwrap();
    let [pages, search] = restart(&mut site).await;
    let index = site.metric("diptych_search_index_bytes").await / f64::from(1 << 20);
    println!(
        "Without an index: pages after {pages:.2} s, search after {search:.1} s. It has {index:.0} MiB, and the process at most {:.0} MiB",
        site.process.peak_mib()
    );
    let [pages, search] = restart(&mut site).await;
    report("After a restart, pages, s", pages, ..2.0);
    report("After a restart, search, s", search, ..5.0);

    let queries = queries();
    let mut times = Samples::default();
    let mut peer = Samples::default();
    let mut by_query = Vec::from_iter(queries.iter().map(|_| Samples::default()));
    for round in 0..10 {
        for (number, ((locale, query), own)) in queries.iter().zip(&mut by_query).enumerate() {
            own.time(time(&site, locale, query, &mut times)).await;
            let uncached = 100 + round * queries.len() + number;
            peer.time(site.public.page(locale, &format!("s{uncached}")))
                .await;
        }
    }
    let slowest = queries.iter().zip(by_query.iter().map(Samples::median));
    let mut slowest = Vec::from_iter(slowest);
    slowest.sort_by(|a, b| b.1.total_cmp(&a.1));
    println!(
        "{} queries: p50 {:.1} ms, which is {:.2} times an uncached page. The slowest: {:.1?}",
        queries.len(),
        times.median(),
        times.median() / peer.median(),
        &slowest[..5]
    );
    report("Search p95, ms", times.percentile(95), ..=10.0);

    // The same queries, each with a word that keeps it to one group.
    let mut large = Samples::default();
    let mut shown = 0;
    let mut usual = Samples::default();
    for (locale, query) in queries.iter().cycle().take(10 * queries.len()) {
        let results = time(&site, locale, &format!("{LARGE} {query}"), &mut large).await;
        shown += results.text().matches("<h2><a").count();
        time(&site, locale, &format!("{USUAL} {query}"), &mut usual).await;
    }
    println!(
        "Kept to results of 13 KB, p95: {:.1} ms",
        usual.percentile(95)
    );
    println!(
        "Results of 1 MB on a page, on average: {:.1}",
        shown as f64 / (10 * queries.len()) as f64
    );
    report(
        "Kept to results of 1 MB, p95, ms",
        large.percentile(95),
        ..=20.0,
    );
    report(
        "That, against the p95 of all",
        large.percentile(95) / times.percentile(95),
        ..=2.0,
    );

    let mut delays = Samples::default();
    for turn in 0..10 {
        let word = format!("fresh{turn}x");
        site.release_text("original", &word).await;
        let path = format!("/en/search?q={word}");
        let found = until("it is found", 60, async || {
            site.public.get(&path).await.shows("<mark>")
        });
        delays.time(found).await;
    }
    report(
        "From a publish to its being found, worst, ms",
        delays.percentile(100),
        ..2000.0,
    );
}
