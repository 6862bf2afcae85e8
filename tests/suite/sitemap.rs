//! A site that is large enough for a sitemap in parts.

use diptych_tests::*;
use mongodb::bson::{Document, doc};

async fn parts(site: &Site) -> Vec<String> {
    let index = site.public.get("/sitemap.xml").await.text();
    captures("<sitemap><loc>http://[^/]*(.*?)</loc>", &index)
}

/// Of the parts that have articles: how many were read again, and how many have this one.
async fn reread_and_having(site: &Site, slug: &str) -> [usize; 2] {
    let from_reader = async || site.metric("diptych_pages_total{tier=\"reader\"").await;
    let parts = parts(site).await;
    let before = from_reader().await;
    let mut having = 0;
    for part in &parts[1..] {
        let page = site.public.get(part).await;
        having += usize::from(page.shows(&format!("/en/articles/{slug}<")));
    }
    [(from_reader().await - before) as usize, having]
}

/// Unless a publisher of format 1 may be at work.
async fn a_transition_outdates_one_part(site: &Site) {
    site.withdraw("s9").await;
    assert_eq!(reread_and_having(site, "s9").await, [1, 0]);
    site.release_text("s9", "three").await;
    assert_eq!(reread_and_having(site, "s9").await, [1, 1]);

    let meta = site.mongo().collection("meta").await;
    let lower = doc! { "$set": { "version": 1 } };
    meta.update_one(doc! { "_id": "format" }, lower)
        .await
        .unwrap();
    let all = parts(site).await.len() - 1;
    until("every part is outdated by any transition", 30, async || {
        site.redis().run::<()>("FLUSHALL").await;
        let part = site.public.get(&format!("/sitemap-1-of-{all}.xml")).await;
        part.header("surrogate-key") == "lists site"
    })
    .await;
}

#[tokio::test]
async fn a_large_site_has_a_sitemap_index_and_no_query_grows_with_it() {
    const ARTICLES: usize = 6000;
    // A `mongos` has no profiler.
    let site = Site::on(Mongo::start(&[]).await, &[]).await;
    let mut aliased = draft("one");
    aliased["editions"]["en"]["aliases"] = serde_json::json!(["/old"]);
    site.release("first", aliased).await;
    crate::outbox::drained(&site, 20).await;
    site.mongo().copy_article("first", 1..ARTICLES).await;
    let database = site.mongo().client().await.database("diptych");
    database
        .run_command(doc! { "create": "system.profile", "capped": true, "size": 16 << 20 })
        .await
        .unwrap();
    database.run_command(doc! { "profile": 2 }).await.unwrap();

    let parts = parts(&site).await;
    let mut urls = Vec::new();
    for part in &parts {
        urls.extend(captures(
            "<loc>(.*?)</loc>",
            &site.public.get(part).await.text(),
        ));
    }
    assert!(parts.len() > 2);
    assert_eq!(
        [
            urls.len(),
            urls.iter().collect::<std::collections::HashSet<_>>().len()
        ],
        [2 * ARTICLES + 2; 2]
    );
    for path in [
        "/en/",
        "/en/?after=s100",
        "/zh/topics/t3",
        "/zh/topics/t3?after=s103",
        "/en/articles/s9",
    ] {
        assert_eq!(site.public.get(path).await.status, 200, "{path}");
    }
    assert_eq!(
        [
            site.public.get("/old").await.status,
            site.public
                .get(&format!("/media/{}.png", "0".repeat(64)))
                .await
                .status
        ],
        [301, 404]
    );
    site.release_text("s9", "two").await;
    assert_eq!(reread_and_having(&site, "s9").await, [1, 1]);
    for query in [
        "state=draft",
        "topic=t3",
        "pageToken=s5",
        "only=changed",
        "only=drifted",
        "only=scheduled",
        "query=two",
        "query=title",
    ] {
        site.get(&format!("articles?{query}")).await.ok();
    }
    let profile: Vec<Document> = futures_util::TryStreamExt::try_collect(
        database
            .collection("system.profile")
            .find(doc! { "ns": "diptych.articles" })
            .await
            .unwrap(),
    )
    .await
    .unwrap();
    assert!(profile.len() > 20);
    for query in profile {
        let count = |name| query.get_i32(name).unwrap_or(0);
        let plan = query.get_str("planSummary").unwrap_or_default();
        let is_bounded =
            count("docsExamined") <= 51 && count("keysExamined") <= 2 * count("nreturned") + 10;
        assert!(
            is_bounded && plan != "COLLSCAN" && !query.contains_key("hasSortStage"),
            "{plan}, {} documents: {:?}",
            count("docsExamined"),
            query.get("command")
        );
    }
    a_transition_outdates_one_part(&site).await;
}
