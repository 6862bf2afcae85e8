//! Lighthouse's scores for each kind of page of the sample site, in both languages.

use diptych_tests::{Browser, Site, repository, web_tool};
use serde_json::Value;

use crate::measure::report;

pub async fn run() {
    let site = Site::embedded(&[]).await;
    assert_eq!(
        site.cli(&[
            "import",
            repository().join("cli/samples").to_str().unwrap(),
            "--publish"
        ])
        .await
        .0,
        0
    );
    let flags: Vec<_> = Browser::flags()
        .into_iter()
        .filter(|flag| !flag.contains(' '))
        .collect();
    for path in [
        "/zh/articles/markdown-tour",
        "/en/articles/markdown-tour",
        "/zh/",
        "/en/",
        "/zh/articles/",
        "/en/articles/welcome",
        "/en/about/",
        "/en/tags/basics",
        "/en/docs/",
        "/en/docs/start/install/",
        "/zh/文档/入门/第一次发布/",
    ] {
        let mut lighthouse = tokio::process::Command::new(web_tool(".bin/lighthouse"));
        lighthouse.arg(format!("{}{path}", site.public.base)).args([
            "--quiet",
            "--output=json",
            "--no-enable-error-reporting",
        ]);
        let output = lighthouse
            .arg(format!("--chrome-flags={}", flags.join(" ")))
            .output()
            .await
            .unwrap();
        let found: Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        for (name, category) in found["categories"].as_object().unwrap() {
            report(
                &format!("{path} {name}"),
                category["score"].as_f64().unwrap() * 100.0,
                95.0..,
            );
            let weighty = category["auditRefs"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|audit| audit["weight"] != 0);
            for audit in weighty
                .map(|audit| &found["audits"][audit["id"].as_str().unwrap()])
                .filter(|audit| audit["score"].as_f64().is_some_and(|score| score < 0.9))
            {
                println!("  {}", audit["title"]);
            }
        }
    }
}
