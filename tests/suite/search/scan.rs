//! Search on real sites, against a plain substring scan of what their pages show.

use std::collections::{BTreeMap, BTreeSet};

use diptych_tests::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use regex::regex;
use serde_json::Value;

use super::{all_results, caught_up, marks, slug_of};

/// Of each length, from each site.
const DRAWS: usize = 12;
const LENGTHS: [usize; 7] = [1, 2, 3, 4, 5, 6, 9];

fn visible(article: &Value) -> String {
    let [title, description, html] =
        ["title", "description", "html"].map(|name| article[name].as_str().unwrap());
    let html = regex!(r"(?s)<(annotation|rt|rp)\b.*?</(annotation|rt|rp)>").replace_all(html, "");
    let html =
        regex!(r"</?(a|abbr|b|code|del|em|i|ins|kbd|mark|ruby|s|small|span|strong|sub|u)\b[^>]*>")
            .replace_all(&html, "");
    let body = regex!("<[^>]*>|&[a-z]+;").replace_all(&html, "|");
    format!("{title}|{description}|{body}")
}

/// The text of each listed edition, by slug.
async fn texts(site: &Site, locale: &str) -> BTreeMap<String, String> {
    let mut texts = BTreeMap::new();
    let mut token = String::new();
    loop {
        let page = site
            .get(&format!("articles?pageSize=200&pageToken={token}"))
            .await
            .ok();
        for listed in page["articles"].as_array().unwrap() {
            let slug = listed["slug"].as_str().unwrap();
            let answer = site
                .public
                .get(&format!("/api/v1/{locale}/articles/{slug}"))
                .await;
            if ![404, 410].contains(&answer.status) && answer.ok()["details"]["unlisted"] != true {
                texts.insert(slug.into(), visible(&answer.json()));
            }
        }
        token = page["nextPageToken"].as_str().unwrap().into();
        if token.is_empty() {
            return texts;
        }
    }
}

fn having(texts: &BTreeMap<String, String>, has: impl Fn(&str) -> bool) -> BTreeSet<&str> {
    texts
        .iter()
        .filter(|(_, text)| has(text))
        .map(|(slug, _)| slug.as_str())
        .collect()
}

async fn chinese_runs_are_found_as_typed(site: &Site, random: &mut StdRng) {
    let texts = texts(site, "zh").await;
    let runs = texts
        .values()
        .flat_map(|text| regex!("[一-鿿]+").find_iter(text));
    let runs: Vec<Vec<char>> = runs.map(|run| run.as_str().chars().collect()).collect();
    for length in LENGTHS {
        let long_enough = Vec::from_iter(runs.iter().filter(|run| run.len() >= length));
        let mut queries = BTreeSet::new();
        while queries.len() < DRAWS {
            let run = long_enough.choose(random).unwrap();
            let start = random.random_range(0..=run.len() - length);
            queries.insert(String::from_iter(&run[start..start + length]));
        }
        for query in queries {
            let truth = having(&texts, |text| text.contains(&query));
            let results = all_results(site, "zh", &query).await;
            let (first, rest) = results.split_at(truth.len().min(results.len()));
            assert_eq!(
                BTreeSet::from_iter(first.iter().map(slug_of)),
                truth,
                "{query}"
            );
            assert!(length > 3 || rest.is_empty(), "{query}: {rest:?}");
            assert!(
                rest.iter().all(|result| result["approximate"] == true),
                "{query}"
            );
            for result in first {
                let marks = marks(result);
                let is_asked_for = |mark: &&str| mark.chars().all(|c| query.contains(c));
                let is_in_title = result["article"]["title"]
                    .as_str()
                    .unwrap()
                    .contains(&query);
                let shows_why = is_in_title || marks.iter().any(|mark| mark.contains(&query));
                assert!(
                    result["approximate"] == false && shows_why && marks.iter().all(is_asked_for),
                    "{query}: {result}"
                );
            }
        }
    }
}

/// Other forms of a word match too, so only recall is certain.
async fn english_words_and_phrases_are_found(site: &Site, random: &mut StdRng) {
    let texts = texts(site, "en").await;
    for pattern in [regex!(" ([a-z]{4,}) "), regex!(" ([a-z]{3,} [a-z]{3,}) ")] {
        let all = texts.values().flat_map(|text| pattern.captures_iter(text));
        let all = Vec::from_iter(all.map(|found| found[1].to_owned()));
        for query in all.sample(random, DRAWS) {
            let truth = having(&texts, |text| text.contains(&format!(" {query} ")));
            let results = all_results(site, "en", query).await;
            assert!(
                BTreeSet::from_iter(results.iter().map(slug_of)).is_superset(&truth),
                "{query}"
            );
        }
    }
}

async fn agrees_with_a_scan(root: &str) {
    let Some(folder) = outside(&format!("sites/{root}")) else {
        return;
    };
    let site = Site::embedded(&["--allow-untranslated", "true"]).await;
    let import = [
        "import",
        folder.to_str().unwrap(),
        "--allow-untranslated",
        "--keep-urls",
        "--publish",
    ];
    site.cli(&import).await;
    caught_up(&site).await;
    assert!(texts(&site, "zh").await.len() > 20);
    let mut random = StdRng::seed_from_u64(1);
    chinese_runs_are_found_as_typed(&site, &mut random).await;
    english_words_and_phrases_are_found(&site, &mut random).await;
}

#[tokio::test]
async fn karmada() {
    agrees_with_a_scan("karmada").await;
}

#[tokio::test]
async fn pinia() {
    agrees_with_a_scan("pinia/packages/docs").await;
}

#[tokio::test]
async fn hexo() {
    agrees_with_a_scan("hexo").await;
}

#[tokio::test]
async fn fastapi() {
    agrees_with_a_scan("fastapi/docs").await;
}
