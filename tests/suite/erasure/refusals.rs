//! Erasures that are refused, or cannot be finished yet.

use diptych_article::Digest;
use diptych_tests::*;
use serde_json::{Value, json};

use super::{Upload, erasing, erasures, violation};
use crate::media::GIF;

const EDITOR: &str = "the-token-of-an-editor";

#[tokio::test]
async fn a_refused_erasure_leaves_everything_and_no_record() {
    let tokens = file_with(&format!(
        "[[tokens]]\nname = 'editor'\ntoken = '{EDITOR}'\npermissions = ['read', 'write', 'publish']\n"
    ));
    let site = Site::embedded(&["--tokens-file", tokens.to_str().unwrap()]).await;
    let upload = Upload::new(&site, "cup.gif", GIF).await;
    site.release("a", upload.in_draft("one")).await;
    let expecting = |draft: u32, state: u32| json!({ "expectedDraftRevision": draft, "expectedStateRevision": state });

    let media = format!("media/{}", upload.sha256);
    for (method, path, body) in [
        ("POST", "articles/a/erase", expecting(1, 1)),
        ("POST", "articles/a/erase/check", json!({})),
        ("DELETE", &media, json!({})),
        ("GET", &format!("{media}/erasure"), json!({})),
        ("GET", "erasures", json!({})),
    ] {
        let request = site.admin.request(method, &format!("/v1/{path}"));
        let answer = Answer::to(request.bearer_auth(EDITOR).json(&body)).await;
        answer.problem(403, "FORBIDDEN");
    }

    for path in ["articles/a/erase", "articles/a/erase/check"] {
        let stale = site.post(path, expecting(2, 1)).await;
        stale.problem(409, "DRAFT_REVISION_STALE");
        let stale = site.post(path, expecting(1, 0)).await;
        stale.problem(409, "STATE_REVISION_STALE");
    }
    let unsure = site.post("articles/a/erase", json!({})).await;
    assert_eq!(violation(&unsure), "required");
    let unknown = site.post("articles/b/erase", expecting(1, 1)).await;
    unknown.problem(404, "NOT_FOUND");
    let unknown = site.delete(&format!("media/{}", Digest::of(b"?"))).await;
    unknown.problem(404, "NOT_FOUND");

    assert_eq!(erasures(&site).await, Vec::<Value>::new());
    assert!(site.public.page("en", "a").await.shows("one"));
    assert_eq!(site.public.get(&upload.path).await.status, 200);
}

#[tokio::test]
async fn it_is_no_success_while_a_cdn_cannot_be_purged() {
    let port = free_port();
    let edge = Varnish::before(port).await;
    let link = Proxy::to(edge.port).await;
    let target = format!("--varnish-url=http://127.0.0.1:{}", link.port);
    let site = Node::on(port, &[&target], &[]).await;
    site.release_text("a", "lingering").await;
    link.cut();
    assert!(edge.http.page("en", "a").await.shows("lingering"));

    let request = erasing(&site, "a", &[]).await;
    let pending = Answer::to(request.try_clone().unwrap()).await;
    assert_eq!(pending.status, 503);
    assert_eq!(pending.json()["reason"], "ERASURE_PENDING");
    assert_eq!(pending.json()["stateCommitted"], true);
    assert_eq!(erasures(&site).await[0]["finished"], false);
    assert_eq!(site.public.page("en", "a").await.status, 410);
    assert!(edge.http.page("en", "a").await.shows("lingering"));

    link.mend();
    assert_eq!(Answer::settled(request).await.ok()["replayed"], true);
    assert_eq!(edge.http.page("en", "a").await.status, 410);
}
