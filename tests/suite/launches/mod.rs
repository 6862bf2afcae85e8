//! Launches: all of the members go live, or none.

mod commits;
mod faults;
mod places;
mod readers;
mod scheduled;

use diptych_tests::*;
use serde_json::{Value, json};

/// Runs each test on the embedded store, and on a replica set.
macro_rules! on_stores_with_transactions {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use diptych_tests::{Mongo, Site};

            #[tokio::test]
            async fn sqlite() {
                super::$test(Site::embedded(&[]).await).await;
            }

            #[tokio::test]
            async fn mongodb() {
                super::$test(Site::on(Mongo::with_transactions().await, &[]).await).await;
            }
        }
    )+};
}
use on_stores_with_transactions;

/// Saves the draft, and answers the item that publishes it.
pub async fn staged(site: &Node, slug: &str, draft: Value) -> Value {
    let found = site.get(&format!("articles/{slug}")).await.json();
    let revision = found["draftRevision"].as_u64().unwrap_or(0);
    let saved = site.save(slug, revision, draft).await.ok();
    json!({
        "slug": slug,
        "expectedDraftRevision": saved["draftRevision"],
        "expectedStateRevision": saved["stateRevision"],
    })
}

async fn withdrawal(site: &Node, slug: &str) -> Value {
    let found = site.article(slug).await;
    json!({
        "slug": slug,
        "withdraw": true,
        "expectedPublishedRevision": found["publishedRevision"],
        "expectedStateRevision": found["stateRevision"],
    })
}

async fn launch(site: &Node, items: &[Value]) -> Answer {
    site.post("launches", json!({ "items": items })).await
}

fn path_of(launched: &Value) -> String {
    format!("launches/{}", launched["id"].as_str().unwrap())
}

async fn roll_back(site: &Node, launched: &Value) -> Answer {
    site.post(&format!("{}/rollback", path_of(launched)), json!({}))
        .await
}

/// What the English page of each article has in bold, or its status.
async fn live(site: &Node, slugs: &[&str]) -> Vec<String> {
    let mut shown = Vec::new();
    for slug in slugs {
        let page = site.public.page("en", slug).await;
        let text = captures("<strong>(.*?)</strong>", &page.text()).pop();
        shown.push(text.unwrap_or(page.status.to_string()));
    }
    shown
}

/// These fields of each entry, joined by spaces.
fn each(entries: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
    let line =
        |entry: &Value| Vec::from_iter(fields.iter().map(|field| text(&entry[field]))).join(" ");
    entries.as_array().unwrap().iter().map(line).collect()
}
