//! Erased is gone. An erasure takes five seconds, so each test runs its cases side by side, on articles of their own.

mod articles;
mod backups;
mod leftovers;
mod marker;
mod refusals;
mod releases;
mod scan;
mod uploads;

use std::time::Duration;

use diptych_tests::*;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

const FAR_AHEAD: &str = "2099-01-01T00:00:00Z";
/// An erasure may outlast the five seconds that other requests get.
const PATIENCE: Duration = Duration::from_secs(40);

/// The request that erases these releases, or with none the whole article, as it is now.
async fn erasing(node: &Node, slug: &str, releases: &[u32]) -> RequestBuilder {
    let found = check(node, slug, releases).await.ok();
    let body = json!({
        "expectedDraftRevision": found["draftRevision"],
        "expectedStateRevision": found["stateRevision"],
        "stateRevisions": releases,
    });
    let request = node.request("POST", &format!("articles/{slug}/erase"));
    request.json(&body).timeout(PATIENCE)
}

async fn erase(node: &Node, slug: &str, releases: &[u32]) -> Value {
    Answer::to(erasing(node, slug, releases).await).await.ok()
}

async fn check(node: &Node, slug: &str, releases: &[u32]) -> Answer {
    let body = json!({ "stateRevisions": releases });
    node.post(&format!("articles/{slug}/erase/check"), body)
        .await
}

fn erasing_upload(node: &Node, upload: &Upload) -> RequestBuilder {
    let request = node.request("DELETE", &format!("media/{}", upload.sha256));
    request.timeout(PATIENCE)
}

struct Upload {
    sha256: String,
    path: String,
}

impl Upload {
    async fn new(node: &Node, name: &str, content: impl Into<Vec<u8>>) -> Self {
        let request = node.request("POST", &format!("media?name={name}"));
        let made = Answer::to(request.body(content.into())).await.ok();
        Self {
            sha256: made["sha256"].as_str().unwrap().into(),
            path: made["path"].as_str().unwrap().into(),
        }
    }

    /// A draft that shows it.
    fn in_draft(&self, text: &str) -> Value {
        let mut made = draft(text);
        made["editions"]["en"]["markdown"] = json!(format!("{text}\n\n![A cup]({})", self.path));
        made
    }
}

async fn erasures(node: &Node) -> Vec<Value> {
    let listed = Answer::settled(node.request("GET", "erasures")).await.ok();
    listed["erasures"].as_array().unwrap().clone()
}

/// The path of a new link to the English edition of the draft, on the admin listener.
async fn preview_link(node: &Node, slug: &str) -> String {
    let path = format!("articles/{slug}/preview-link");
    let body = json!({ "expectedDraftRevision": node.article(slug).await["draftRevision"] });
    let made = node.post(&path, body).await.ok();
    made["paths"]["en"].as_str().unwrap().into()
}

/// The code of the first violation of a request that is refused as invalid.
#[track_caller]
fn violation(answer: &Answer) -> Value {
    answer.problem(400, "INVALID_REQUEST")["violations"][0]["code"].take()
}
