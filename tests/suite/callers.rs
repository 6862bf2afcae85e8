//! The manual's Python and TypeScript callers, behind a proxy that loses answers.

use std::{
    ffi::OsStr,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::{Body, Bytes},
    http::{HeaderMap, Method, Response, Uri},
};
use diptych_tests::*;
use serde_json::{Value, json};
use tokio::process::Command;

/// The method, path, idempotency key and body of each request.
type Seen = Arc<Mutex<Vec<(Method, Uri, Option<String>, Bytes)>>>;

/// Every request is carried out. Of a write's answers, the first breaks off and the second becomes a 503. Someone
/// else withdraws the article between the two, if it is a publish.
fn losing_answers(site: Arc<Site>, seen: Seen) -> Router {
    Router::new().fallback(
        async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            let key = headers
                .get("idempotency-key")
                .map(|key| key.to_str().unwrap().into());
            let request = (method.clone(), uri.clone(), key, body.clone());
            let copies = {
                let mut seen = seen.lock().unwrap();
                seen.push(request.clone());
                seen.iter().filter(|earlier| **earlier == request).count()
            };
            let forwarded = site.admin.request(method.as_str(), uri.path());
            let answer = Answer::to(forwarded.headers(headers).body(body)).await;
            let response = Response::builder().status(answer.status);
            match copies {
                1 if method != Method::GET && answer.status == 200 => {
                    if method == Method::POST {
                        site.withdraw("tea").await;
                    }
                    let broken = futures_util::stream::iter([Err::<Bytes, _>("lost")]);
                    response.body(Body::from_stream(broken))
                }
                2 if method != Method::GET => response
                    .status(503)
                    .header("retry-after", "1")
                    .body(Body::empty()),
                _ => response.body(answer.bytes.into()),
            }
            .unwrap()
        },
    )
}

async fn publishes_once(program: impl AsRef<OsStr>, script: impl AsRef<OsStr>) {
    let site = Arc::new(Site::embedded(&[]).await);
    let seen = Seen::default();
    let (proxy, _serving) = serve(losing_answers(site.clone(), seen.clone())).await;
    let call = async |url: &str, draft: Value| {
        let file = file_with(&format!("\u{feff}{draft}"));
        let mut command = Command::new(&program);
        command.arg(&script).args([url, "tea"]).arg(&file);
        run(command.env("DIPTYCH_TOKEN", TOKEN).env("no_proxy", "*")).await
    };

    let (is_done, said) = call(&proxy, draft("乌龙")).await;
    assert!(is_done && said.contains("/zh/articles/tea"), "{said}");
    let article = site.article("tea").await;
    assert_eq!(
        [
            &article["draftRevision"],
            &article["stateRevision"],
            &article["state"]
        ],
        [&json!(1), &json!(2), &json!("unpublished")],
        "a retry must not undo the withdrawal"
    );
    let mut requests = std::mem::take(&mut *seen.lock().unwrap());
    assert_eq!(requests.len(), 7);
    requests.dedup();
    assert_eq!(requests.len(), 3, "each retry is the same request");

    let (is_done, said) = call(&site.admin.base, draft("绿茶")).await;
    assert!(
        is_done && site.public.page("zh", "tea").await.shows("绿茶"),
        "{said}"
    );

    let (is_done, said) = call(&proxy, json!({ "colour": 1 })).await;
    assert!(!is_done && said.contains("INVALID_REQUEST"), "{said}");
    assert_eq!(seen.lock().unwrap().len(), 2, "a refusal is not repeated");
}

#[tokio::test]
async fn python() {
    publishes_once(
        python_tool("python"),
        repository().join("docs/callers/publish.py"),
    )
    .await;
}

#[tokio::test]
async fn typescript() {
    let built = tempfile::tempdir().unwrap();
    let mut compiler = Command::new(web_tool(".bin/tsc"));
    compiler
        .current_dir(repository())
        .args(["-p", "tests/web/tsconfig.callers.json"]);
    let (is_done, said) = run(compiler.arg("--outDir").arg(built.path())).await;
    assert!(is_done, "{said}");
    let module = built.path().join("publish.mjs");
    std::fs::rename(built.path().join("publish.js"), &module).unwrap();
    publishes_once("node", module).await;
}

#[test]
fn the_manual_quotes_them_as_they_are() {
    let read = |path: &str| std::fs::read_to_string(repository().join("docs").join(path)).unwrap();
    for (language, file) in [("python", "publish.py"), ("typescript", "publish.ts")] {
        let quoted = captures(&format!("(?s)```{language}\n(.*?)```"), &read("api.md"));
        assert!(read(&format!("callers/{file}")).contains(&quoted[0]));
    }
}
