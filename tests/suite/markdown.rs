//! Known faults of other renderers, and three real sites, on the public page.

use std::collections::HashSet;

use diptych_tests::*;
use regex::Regex;
use serde_json::{Value, json};

fn ids(page: &str) -> HashSet<String> {
    let ids = captures(r#"<[^<>]* id="([^"]*)""#, page);
    let unique: HashSet<_> = ids.iter().cloned().collect();
    assert_eq!(unique.len(), ids.len(), "an id is repeated: {ids:?}");
    unique
}

#[tokio::test]
async fn the_known_cases_hold() {
    let Some(file) = outside("markdown-cases.json") else {
        return;
    };
    let site = Site::embedded(&[]).await;
    let cases = serde_json::from_slice::<Value>(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(cases["cases"].as_array().unwrap().len(), 20);
    for case in cases["cases"].as_array().unwrap() {
        let name = case["name"].as_str().unwrap();
        let mut draft = draft("x");
        draft["editions"]["zh"]["markdown"] = case["markdown"].clone();
        site.release(name, draft).await;
        let page = site.public.page("zh", name).await.text();
        let [article] = &captures("(?s)<article>(.*?)</article>", &page)[..] else {
            panic!("{page}")
        };
        for (list, is_wanted) in [("present", true), ("absent", false)] {
            for pattern in case[list].as_array().unwrap() {
                assert_eq!(
                    Regex::new(pattern.as_str().unwrap())
                        .unwrap()
                        .is_match(article),
                    is_wanted,
                    "{name}: {pattern} in {article}"
                );
            }
        }
        assert!(
            ids(&page).is_superset(
                &captures(r##"href="#([^"]*)""##, &page)
                    .into_iter()
                    .collect()
            ),
            "{page}"
        );
    }
}

#[tokio::test]
async fn three_real_sites_import_and_render() {
    let Some(corpus) = outside("corpus") else {
        return;
    };
    let site = Site::real(&[]).await;
    for (name, pairs) in [("ant-design", 18), ("kubevela", 20), ("opentelemetry", 21)] {
        let import = async || site.move_in(&corpus.join(name)).await;
        let first = import().await;
        assert_eq!(
            [&first["created"], &first["published"]],
            [pairs; 2],
            "{name}"
        );
        let writes = async || {
            [
                site.metric("diptych_requests_total{method=\"DraftService/Save")
                    .await,
                site.metric("diptych_requests_total{method=\"DraftService/Upload")
                    .await,
            ]
        };
        let before = writes().await;
        let second = import().await;
        assert_eq!(
            (&second["unchanged"], &second["published"], writes().await),
            (&json!(pairs), &json!(0), before),
            "{name}"
        );
    }

    let paths = captures(
        "<loc>http://[^/]*(/../articles/.*?)</loc>",
        &site.public.get("/sitemap.xml").await.text(),
    );
    let code = Regex::new("(?s)<code[ >].*?</code>").unwrap();
    let leftover = Regex::new(r"\{\{[<%&]|[%;]\}\}|:::|\[![A-Z]+\]|\{#").unwrap();
    let mut images = HashSet::new();
    let mut links = HashSet::new();
    let mut strays = Vec::new();
    assert_eq!(paths.len(), 2 * 59);
    for path in &paths {
        let page = site.public.get(path).await.text();
        let prose = code.replace_all(&page, "");
        assert_eq!(
            leftover
                .find(&prose)
                .map(|found| &prose[found.start()..])
                .map(|rest| format!("{rest:.80}")),
            None,
            "{path}"
        );
        strays.extend(
            prose
                .lines()
                .filter(|line| line.contains("**"))
                .map(|line| format!("{path}: {line}")),
        );
        ids(&page);
        images.extend(captures(
            r#"<img src="(/media/[^"]*)" width="\d+" height="\d+""#,
            &page,
        ));
        links.extend(captures(r##"href="(/../articles/[^"#]*)"##, &page));
    }
    // These are pairs whose author typed a space just inside one of the marks.
    let is_spaced = |line: &&String| {
        line.split("**")
            .skip(1)
            .step_by(2)
            .all(|inside| inside.starts_with(' ') || inside.ends_with(' '))
    };
    strays.retain(|line| !is_spaced(&line));
    // This file escapes its asterisks, which the import reports and respects.
    assert!(!strays.is_empty());
    for line in strays {
        assert!(
            line.starts_with("/zh/articles/docs-concepts-distributions: "),
            "{line}"
        );
    }
    assert!(links.iter().all(|link| paths.contains(link)));
    assert_eq!(images.len(), 3);
    for image in images {
        assert!(
            site.public
                .get(&image)
                .await
                .header("content-type")
                .starts_with("image/")
        );
    }
    for (locale, slug, text) in [
        ("zh", "docs-demo-docker-deployment", ">Docker</label>"),
        ("en", "docs-demo-docker-deployment", "start-minimal"),
        (
            "zh",
            "docs-languages-java-api",
            "在结构上与对应的链路和指标 API 相似",
        ),
        (
            "zh",
            "docs-concepts-glossary",
            "href=\"/zh/articles/docs-concepts-distributions\"",
        ),
        (
            "zh",
            "docs-concepts-instrumentation-scope",
            "<img src=\"/media/",
        ),
        (
            "en",
            "docs-what-is-opentelemetry",
            "https://www.youtube.com/watch?v=iEEIabOha8U",
        ),
    ] {
        assert!(
            site.public.page(locale, slug).await.shows(text),
            "{locale} {slug} lacks {text}"
        );
    }
    for (old, new) in [
        ("/about/", "/en/articles/docs-what-is-opentelemetry"),
        (
            "/zh/docs/demo/docker_deployment",
            "/zh/articles/docs-demo-docker-deployment",
        ),
    ] {
        let answer = site.public.get(old).await;
        assert_eq!((answer.status, answer.header("location")), (301, new));
    }
}

#[tokio::test]
async fn a_renderer_that_stalls_gives_the_same_snapshot() {
    let fence = |n: usize| {
        format!(
            "```tsx\n{}```\n",
            format!("const a{n} = <b c={{d(1)}}>e</b>;\n").repeat(60)
        )
    };
    let mut text = draft("one");
    text["editions"]["en"]["markdown"] = (0..11).map(fence).collect::<String>().into();
    let mut hashes = Vec::new();
    for stalls in [false, true] {
        let renderer = Node::start(&["renderer"]).await;
        let site = Site::embedded(&["--renderer-url", &renderer.grpc_url()]).await;
        site.save("a", 0, text.clone()).await.ok();
        let stall = async {
            if stalls {
                tokio::time::sleep(std::time::Duration::from_millis(40)).await;
                renderer.process.freeze();
                tokio::time::sleep(std::time::Duration::from_millis(1300)).await;
                renderer.process.thaw();
            }
        };
        tokio::join!(Answer::settled(site.publishing("a", 1, 0)), stall)
            .0
            .ok();
        hashes.push(site.get("articles/a/releases/1").await.ok()["release"]["snapshotHash"].take());
    }
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_missing_outside_file_fails_in_ci() {
    const CHILD: &str = "DIPTYCH_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        return assert_eq!(outside("no-such-file"), None);
    }
    let run = |is_ci: bool| {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.arg("a_missing_outside_file_fails_in_ci")
            .env(CHILD, "1")
            .env_remove("CI");
        test.envs(is_ci.then_some(("CI", "true")));
        finished(test).0
    };
    assert_eq!([run(false), run(true)], [Some(0), Some(101)]);
}
