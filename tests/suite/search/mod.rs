//! Search.

mod index;
mod rules;
mod scan;

use diptych_tests::*;
use serde_json::{Value, json};

on_both_stores!(words_are_found_in_both_scripts_and_only_while_they_are_live);

async fn ask(node: &Node, locale: &str, query: &str, page: u32) -> Answer {
    let query = url::form_urlencoded::byte_serialize(query.as_bytes()).collect::<String>();
    node.public
        .get(&format!("/{locale}/search?q={query}&page={page}"))
        .await
}

fn slugs(results: &Answer) -> Vec<String> {
    assert_eq!(results.status, 200);
    captures(r#"<h2><a href="/../articles/([a-z0-9-]+)"#, &results.text())
}

async fn found(node: &Node, locale: &str, query: &str) -> String {
    slugs(&ask(node, locale, query, 1).await).join(" ")
}

/// Every result, from the JSON.
async fn all_results(node: &Node, locale: &str, query: &str) -> Vec<Value> {
    let query = url::form_urlencoded::byte_serialize(query.as_bytes()).collect::<String>();
    let mut results = Vec::new();
    let mut token = String::new();
    loop {
        let path = format!("/api/v1/{locale}/search?q={query}&pageSize=50&pageToken={token}");
        let page = Answer::settled(node.public.request("GET", &path))
            .await
            .ok();
        results.extend_from_slice(page["results"].as_array().unwrap());
        token = page["nextPageToken"].as_str().unwrap().into();
        if token.is_empty() {
            return results;
        }
    }
}

fn slug_of(result: &Value) -> &str {
    result["article"]["slug"].as_str().unwrap()
}

fn marks(result: &Value) -> Vec<&str> {
    let parts = result["excerpt"].as_array().unwrap().iter();
    let marked = parts.filter(|part| part["marked"] == true);
    marked.map(|part| part["text"].as_str().unwrap()).collect()
}

/// Waits until the index has all that has been published. It follows the log in order.
async fn caught_up(node: &Node) {
    let word = format!("w{}", rand::random::<u32>());
    node.release_text(&word, &word).await;
    until("the index has caught up", 120, async || {
        all_results(node, "en", &word).await.len() == 1
    })
    .await;
    node.withdraw(&word).await;
}

async fn words_are_found_in_both_scripts_and_only_while_they_are_live(mut site: Site) {
    let mut tea = draft("tea");
    tea["editions"]["zh"]["markdown"] = json!("用Kubernetes部署之前，先泡一壶绿茶。");
    tea["editions"]["en"]["markdown"] = json!(
        "She was brew**ing** [kettles](https://example.org/hiddenurl) &lt;b&gt; <!-- hiddencomment --> $\\alpha$"
    );
    site.release("body", tea).await;
    site.release_text("title", "kettle").await;
    site.save("private", 0, draft("kettle secret")).await.ok();
    until("both are indexed", 20, async || {
        found(&site, "en", "kettle").await == "title body"
    })
    .await;
    for (locale, query) in [
        ("zh", "绿茶"),
        ("zh", "壶"),
        ("zh", "ｋｕｂｅｒｎｅｔｅｓ部署"),
        ("zh", "绿茶部署"),
        ("en", "BREWS"),
        ("en", "\"brewed\" -(kettle*) <b>"),
    ] {
        assert_eq!(found(&site, locale, query).await, "body", "{query}");
    }
    for query in [
        "绿茶",
        "secret",
        "hiddenurl",
        "hiddencomment",
        "strong",
        "alpha",
        "",
        "(((",
        "title:tea OR *",
        "\0\"><script>",
    ] {
        let results = ask(&site, "en", query, 1).await;
        assert!(
            slugs(&results).is_empty() && !results.shows("<script>"),
            "{query}"
        );
    }
    let results = ask(&site, "en", "brew", 1).await;
    assert!(
        results.shows("She was <mark>brewing</mark> kettles &lt;b&gt;")
            && ask(&site, "zh", "一壶绿茶", 1)
                .await
                .shows("泡<mark>一壶绿茶</mark>。")
    );
    assert!(
        results.header("etag").starts_with("W/") && results.header("surrogate-key") == "lists site"
    );
    let longest = ask(&site, "zh", &"茶".repeat(200), 1).await;
    let past = ask(&site, "zh", &"茶".repeat(201), 1).await;
    assert!(longest.status == 200 && past.status == 400 && past.text().contains("200 个字符"));

    site.release_text("title", "teapot").await;
    assert_eq!(found(&site, "en", "kettle").await, "body", "replaced text");
    site.unpublish("body", 1, 1).await.ok();
    assert_eq!(found(&site, "en", "kettle").await, "", "withdrawn text");

    for n in 0..12 {
        site.release_text(&format!("s{n}"), "oolong").await;
    }
    until("all are indexed", 20, async || {
        slugs(&ask(&site, "en", "oolong", 2).await).len() == 2
    })
    .await;
    let past_the_end = ask(&site, "en", "oolong", 9).await;
    assert!(past_the_end.shows("no results on this page") && !past_the_end.shows("No article"));
    // The second page comes from another index, which has read them in another order.
    let first = ask(&site, "en", "oolong", 1).await;
    site.process.kill();
    std::fs::remove_dir_all(site.folder.path().join("diptych-data/search-index")).ok();
    site.restart().await;
    let pages = [first, ask(&site, "en", "oolong", 2).await];
    assert_eq!(
        (
            pages.each_ref().map(|page| page.shows("rel=\"next\"")),
            pages
                .iter()
                .flat_map(slugs)
                .collect::<std::collections::HashSet<_>>()
                .len()
        ),
        ([true, false], 12)
    );
}

#[tokio::test]
async fn another_replica_follows_and_a_flood_of_searches_pushes_no_page_out() {
    let site = Site::real(&["--cache-mib", "1"]).await;
    let other = Node::start(&[
        "reader,gateway",
        "--mongo-url",
        &site.mongo().url(),
        "--redis-url",
        &site.redis().url(),
    ])
    .await;
    site.release_text("a", "oolong").await;
    until("the other replica finds it", 20, async || {
        found(&other, "en", "oolong").await == "a"
    })
    .await;
    assert!(site.public.page("en", "a").await.shows("oolong"));
    for n in 0..300 {
        ask(&site, "en", &format!("word{n}"), 1).await;
    }
    assert!(site.public.page("en", "a").await.shows("oolong"));
    assert_eq!(site.metric("diptych_pages_total{tier=\"memory").await, 1.0);
    site.unpublish("a", 1, 1).await.ok();
    assert_eq!(found(&other, "en", "oolong").await, "");
}

/// A site with the three outside sites on it.
pub async fn imported() -> Option<Site> {
    let corpus = outside("corpus")?;
    let site = Site::embedded(&[]).await;
    for name in ["ant-design", "kubevela", "opentelemetry"] {
        site.move_in(&corpus.join(name)).await;
    }
    caught_up(&site).await;
    Some(site)
}

#[tokio::test]
async fn queries_from_real_articles_find_them_in_the_first_three() {
    let Some(site) = imported().await else { return };
    let queries = include_str!("queries.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut missed = Vec::new();
    for line in queries.clone() {
        let [locale, slug, query] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let results = slugs(&ask(&site, locale, query, 1).await);
        if !results.iter().take(3).any(|found| found.ends_with(slug)) {
            missed.push((line, results));
        }
    }
    println!(
        "{} of {} missed: {missed:?}",
        missed.len(),
        queries.clone().count()
    );
    assert!(missed.len() * 10 <= queries.count());

    // A dictionary splits each of these. The counts are those of the articles that have them.
    for (word, count) in [
        ("服务网格", 0),
        ("源码", 5),
        ("网关", 7),
        ("线程", 2),
        ("数据库", 12),
    ] {
        let results = all_results(&site, "zh", word).await;
        let exact = results.iter().filter(|it| it["approximate"] == false);
        assert_eq!(exact.count(), count, "{word}");
    }
}
