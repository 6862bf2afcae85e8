//! The OpenAPI descriptions, and what is generated from them.

use std::{collections::BTreeSet, fs};

use diptych_tests::*;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::media::GIF;

const REVIEWER: &str = "the-token-of-a-reviewer";
/// Whether answers are as described. That a request fits its schema does not make it valid, so that is not checked.
const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,\
                      response_headers_conformance,response_schema_conformance,ignored_auth,unsupported_method";

/// Every optional part of an answer is there somewhere.
async fn furnished_site() -> (Site, String) {
    // A server keeps its tokens when their file goes.
    let tokens = file_with(&format!(
        "tokens = [{{ name = 'r', token = '{REVIEWER}', permissions = ['review'] }}]"
    ));
    let site =
        Site::embedded(&["--dates", "true", "--tokens-file", tokens.to_str().unwrap()]).await;
    let media = Answer::to(site.request("POST", "media").body(GIF))
        .await
        .ok();
    let details = json!({
        "tags": [{ "slug": "green", "names": { "zh": "绿", "en": "Green" } }],
        "authors": [{ "name": "Lu Yu" }], "cover": media["path"], "fields": { "a": "b" },
    });
    let mut tea = draft_with("tea", details);
    tea["editions"]["en"]["markdown"] = json!("## Water\n\nBoil it.");
    site.release("tea", tea).await;
    site.release("leaf", page_below("leaf", "tea", 0)).await;
    site.release_text("gone", "gone").await;
    site.withdraw("gone").await;
    site.schedule("gone", 1, 2, &in_seconds(9000)).await.ok();
    until("search has it", 20, async || {
        site.public.get("/en/search?q=boil").await.shows("<mark>")
    })
    .await;
    (site, media["sha256"].as_str().unwrap().into())
}

/// `parameters` is TOML that fixes some, so that requests reach what exists.
async fn schemathesis(
    description: &str,
    server: &Http,
    parameters: &str,
    phases: &str,
) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let settings = format!("[parameters]\n{parameters}");
    fs::write(folder.path().join("schemathesis.toml"), settings).unwrap();
    let mut command = Command::new(python_tool("schemathesis"));
    command.current_dir(&folder).env("no_proxy", "*");
    command.args([
        "run",
        description,
        "--url",
        &server.base,
        "--checks",
        CHECKS,
        "--phases",
        phases,
    ]);
    command.args([
        "--seed",
        "1",
        "--max-examples",
        "12",
        "--suppress-health-check",
        "all",
    ]);
    run(command.args(["--header", &format!("Authorization: Bearer {TOKEN}")])).await
}

#[tokio::test]
async fn no_answer_breaks_the_public_description() {
    let (site, _) = furnished_site().await;
    let description = format!("{}/api/v1/openapi.json", site.public.base);
    for (parameters, phases) in [
        ("", "coverage,fuzzing"),
        (
            "slug = 'leaf'\nq = 'boil'\npath = '/en/articles/tea/'\npageToken = ''\ntopic = ''\ntag = ''\nroot = ''",
            "fuzzing",
        ),
        ("slug = 'gone'\npath = '/en/articles/gone'", "fuzzing"),
    ] {
        let (has_passed, said) = schemathesis(&description, &site.public, parameters, phases).await;
        assert!(has_passed && said.contains("Tested: 8"), "{said}");
    }

    // The check can fail: this description has a field wrong.
    let mut wrong = site.public.get("/api/v1/openapi.json").await.ok();
    wrong["components"]["schemas"]["PublicTerm"]["properties"]["name"]["type"] = json!("integer");
    let file = file_with(&wrong.to_string());
    let (has_passed, said) = schemathesis(
        file.to_str().unwrap(),
        &site.public,
        "pageToken = ''",
        "fuzzing",
    )
    .await;
    assert!(!has_passed && said.contains("violates schema"), "{said}");
}

#[tokio::test]
async fn no_answer_breaks_the_admin_description() {
    let (site, sha256) = furnished_site().await;
    let description = format!("{}/v1/openapi.json", site.admin.base);
    let existing = format!(
        "slug = 'tea'\nlocale = 'en'\nstateRevision = 1\ndraftRevision = 1\nconsumer = 'cache'\nsha256 = '{sha256}'\npageToken = ''"
    );
    for (parameters, phases) in [(existing.as_str(), "fuzzing"), ("", "coverage,fuzzing")] {
        let (has_passed, said) = schemathesis(&description, &site.admin, parameters, phases).await;
        assert!(has_passed && said.contains("Tested: 60"), "{said}");
    }
}

/// Random requests seldom have the right revisions, so the answers of successful writes are checked here.
#[tokio::test]
async fn every_admin_operation_can_succeed_as_described() {
    let (site, sha256) = furnished_site().await;
    let description = site.admin.get("/v1/openapi.json").await.ok();
    let id_of = |made: Answer| made.ok()["id"].as_str().unwrap().to_owned();
    let link = id_of(
        site.post(
            "articles/tea/preview-link",
            json!({ "expectedDraftRevision": 1 }),
        )
        .await,
    );
    let reviewed = |draft: u32, state: u32| json!({ "expectedDraftRevision": draft, "expectedStateRevision": state });
    let mut later = reviewed(3, 1);
    later["at"] = in_seconds(9000).into();
    let edition = &draft("newer")["editions"]["en"];
    site.save("new", 0, draft("new")).await.ok();
    let member = |draft: u32, state: u32| json!({ "items": [{ "slug": "tea", "expectedDraftRevision": draft, "expectedStateRevision": state }] });
    let launch = async |slug: &str, at: &str| {
        site.save(slug, 0, draft(slug)).await.ok();
        let item = json!({ "slug": slug, "expectedDraftRevision": 1, "expectedStateRevision": 0 });
        id_of(
            site.post("launches", json!({ "items": [item], "at": at }))
                .await,
        )
    };
    let launched = launch("launched", "").await;
    let scheduled = launch("scheduled", &in_seconds(9000)).await;
    let requests = [
        (
            "SaveDraft",
            "",
            json!({ "expectedDraftRevision": 1, "draft": draft("new") }),
        ),
        (
            "SaveEdition",
            "",
            json!({ "expectedDraftRevision": 2, "edition": edition }),
        ),
        ("MarkCurrent", "", json!({ "expectedDraftRevision": 3 })),
        (
            "CreatePreviewLink",
            "",
            json!({ "expectedDraftRevision": 3 }),
        ),
        (
            "MergeDraft",
            "",
            json!({ "base": draft("a"), "draft": draft("b") }),
        ),
        ("Compare", "", json!({})),
        ("Schedule", "", later),
        ("Publish", "", reviewed(3, 1)),
        (
            "Rollback",
            "",
            json!({ "toStateRevision": 1, "expectedStateRevision": 2 }),
        ),
        ("Rerender", "", json!({ "expectedStateRevision": 3 })),
        (
            "Unpublish",
            "",
            json!({ "expectedPublishedRevision": 1, "expectedStateRevision": 3 }),
        ),
        ("RestoreDraft", "", json!({ "expectedDraftRevision": 3 })),
        ("DeleteDraft", "?expectedDraftRevision=1", json!({})),
        ("SubmitReview", "", json!({ "expectedDraftRevision": 4 })),
        (
            "AddComment",
            "",
            json!({ "expectedDraftRevision": 4, "comment": "Good.", "locale": "en", "line": 1 }),
        ),
        ("ApproveReview", "", json!({ "expectedDraftRevision": 4 })),
        ("RejectReview", "", json!({ "expectedDraftRevision": 4 })),
        ("EndSessions", "", json!({ "actorId": "token:default" })),
        ("CheckLaunch", "", member(4, 4)),
        ("CreateLaunchPreviewLink", "", member(4, 4)),
        ("CreateLaunchPreviewLinkById", "", json!({})),
        ("Launch", "", member(4, 4)),
    ];
    // These take away what the others need.
    let erasures = [
        ("EraseArticle", "", reviewed(4, 5)),
        ("EraseMedia", "", json!({})),
    ];
    let paths = description["paths"].as_object().unwrap();
    let mut operations = Vec::new();
    for (path, methods) in paths {
        let each = methods.as_object().unwrap().iter();
        operations.extend(each.map(|(method, operation)| (path, method.to_uppercase(), operation)));
    }
    let names: BTreeSet<_> = operations
        .iter()
        .map(|(.., it)| it["operationId"].as_str().unwrap())
        .collect();
    assert_eq!(names.len(), operations.len());

    let mut answers = Vec::new();
    let plain = names.iter().filter(|name| {
        requests
            .iter()
            .chain(&erasures)
            .all(|(own, ..)| own != *name)
    });
    let plain = Vec::from_iter(plain.map(|name| (*name, "", json!({}))));
    for (name, query, body) in requests.into_iter().chain(plain).chain(erasures) {
        let (path, method, operation) = operations
            .iter()
            .find(|(.., it)| it["operationId"] == name)
            .unwrap();
        let slug = if name == "DeleteDraft" { "new" } else { "tea" };
        let values = [
            ("slug", slug),
            (
                "id",
                match name {
                    "RollbackLaunch" => &launched,
                    "RevokePreviewLink" => &link,
                    _ => &scheduled,
                },
            ),
            ("locale", "en"),
            ("stateRevision", "1"),
            ("draftRevision", "1"),
            ("consumer", "cache"),
            ("sha256", &sha256),
        ];
        let path = values.iter().fold(path.to_string(), |path, (name, value)| {
            path.replace(&format!("{{{name}}}"), value)
        });
        let request = site
            .admin
            .request(method, &format!("{path}{query}"))
            .bearer_auth(if name == "ApproveReview" {
                REVIEWER
            } else {
                TOKEN
            })
            .timeout(std::time::Duration::from_secs(30));
        let content = &operation["requestBody"]["content"];
        let answer = Answer::to(match &content["application/json"]["schema"] {
            Value::Null if content.is_null() => request,
            Value::Null => request.body(GIF),
            schema => {
                answers.push(json!([schema, body]));
                request.json(&body)
            }
        })
        .await;
        assert_eq!(answer.status, 200, "{name}: {}", answer.text());
        let described = &operation["responses"]["200"]["content"][answer.header("content-type")];
        assert!(described.is_object(), "{name}");
        if let Some(schema) = described.get("schema") {
            answers.push(json!([schema, answer.json()]));
        }
    }
    let (schemas, values): (Vec<_>, Vec<_>) =
        answers.iter().map(|pair| (&pair[0], &pair[1])).unzip();
    let schema = json!({ "prefixItems": schemas, "components": description["components"] });
    let files = [json!(schema), json!(values)].map(|json| file_with(&json.to_string()));
    let script = "import json, jsonschema_rs, sys; jsonschema_rs.validate(*(json.load(open(f)) for f in sys.argv[1:]))";
    let (is_valid, said) = run(Command::new(python_tool("python"))
        .args(["-c", script])
        .args(&files))
    .await;
    assert!(is_valid, "{said}");
}

#[tokio::test]
async fn the_types_of_the_console_are_those_of_the_description() {
    let site = Site::embedded(&[]).await;
    let mut description = site.admin.get("/v1/openapi.json").await.ok();
    description["paths"] = json!({});
    let description = file_with(&description.to_string());
    let generated = repository().join("target/messages.d.ts");
    let mut command = Command::new(web_tool(".bin/openapi-typescript"));
    let (is_done, said) = run(command.arg(&description).arg("--output").arg(&generated)).await;
    assert!(is_done, "{said}");
    let kept = repository().join("gateway/console/messages.d.ts");
    assert!(
        fs::read(kept).ok() == Some(fs::read(generated).unwrap()),
        "the protos have changed; run: cp target/messages.d.ts gateway/console"
    );
}
