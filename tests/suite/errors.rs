//! The rows of the error table that need no fault. `faults` has the rest.

use diptych_proto as pb;
use diptych_tests::*;
use mongodb::bson::doc;
use serde_json::{Value, json};

fn fields(problem: &Value) -> Vec<&str> {
    problem["violations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|violation| violation["field"].as_str().unwrap())
        .collect()
}

fn with(pointer: &str, value: Value) -> Value {
    let mut draft = draft("one");
    *draft.pointer_mut(pointer).unwrap() = value;
    draft
}

#[tokio::test]
async fn bad_input_names_its_field_and_changes_nothing() {
    let site = Site::embedded(&[]).await;
    let saving = |draft: Value| json!({ "expectedDraftRevision": 0, "draft": draft }).to_string();
    for (path, body, field) in [
        ("a/draft", "{\n\"draft\": {".into(), "draft"),
        ("a/draft", "{} {}".into(), "request"),
        (
            "a/draft",
            saving(json!({ "editions": { "en": { "titel": "x" } } })),
            "draft.editions.en",
        ),
        (
            "a/draft",
            saving(json!({ "editions": { "en": { "title": 1 } } })),
            "draft.editions.en.title",
        ),
        (
            "a/draft",
            json!({ "draft": {} }).to_string(),
            "expectedDraftRevision",
        ),
        (
            "a/draft",
            json!({ "expectedDraftRevision": -1, "draft": {} }).to_string(),
            "expectedDraftRevision",
        ),
        (
            "a/draft",
            json!({ "expectedDraftRevision": 0 }).to_string(),
            "draft",
        ),
        (
            "a/draft",
            json!({ "slug": "b", "expectedDraftRevision": 0, "draft": {} }).to_string(),
            "slug",
        ),
        ("A_b/draft", saving(json!({})), "slug"),
        (
            &format!("{}/draft", "a".repeat(121)),
            saving(json!({})),
            "slug",
        ),
        (
            "a/draft",
            saving(json!({ "editions": { "fr": {} } })),
            "draft.editions.fr",
        ),
        (
            "a/draft",
            saving(json!({ "topic": { "slug": "茶" } })),
            "draft.topic.slug",
        ),
        (
            "a/draft",
            saving(json!({ "date": "01/02/2024" })),
            "draft.date",
        ),
        (
            "a/publish",
            json!({ "expectedDraftRevision": 1 }).to_string(),
            "expectedStateRevision",
        ),
        (
            "a/unpublish",
            json!({ "expectedStateRevision": 1 }).to_string(),
            "expectedPublishedRevision",
        ),
    ] {
        let request = site.request(
            if path.ends_with("draft") {
                "PUT"
            } else {
                "POST"
            },
            &format!("articles/{path}"),
        );
        let problem = Answer::to(request.body(body.clone()))
            .await
            .problem(400, "INVALID_REQUEST");
        assert!(fields(&problem)[0].starts_with(field), "{body}: {problem}");
    }
    assert_eq!(
        fields(
            &site
                .get("articles?state=gone")
                .await
                .problem(400, "INVALID_REQUEST")
        ),
        ["state"]
    );
    assert_eq!(
        fields(
            &site
                .get("articles?pageSize=x")
                .await
                .problem(400, "INVALID_REQUEST")
        ),
        ["pageSize"]
    );

    for (pointer, value, limit) in [
        (
            "/editions/zh/markdown",
            json!("x".repeat((1 << 20) + 1)),
            "markdown",
        ),
        ("/editions/zh/title", json!("茶".repeat(301)), "title"),
        (
            "/editions/en/description",
            json!("x".repeat(1001)),
            "description",
        ),
        (
            "/editions/en/sources",
            json!(vec![json!({}); 201]),
            "sources",
        ),
    ] {
        let problem = site
            .save("a", 0, with(pointer, value))
            .await
            .problem(413, "TOO_LARGE");
        assert_eq!(
            (&problem["limit"], fields(&problem)[0]),
            (
                &json!(limit),
                &*format!("draft{}", pointer.replace('/', "."))
            )
        );
    }
    assert_eq!(site.get("articles").await.ok()["articles"], json!([]));
    site.save("a", 0, with("/editions/zh/title", json!("茶".repeat(300))))
        .await
        .ok();
}

#[tokio::test]
async fn refusals_that_depend_on_the_article() {
    let site = Site::embedded(&[]).await;
    site.get("articles/a").await.problem(404, "NOT_FOUND");
    site.publish("a", 1, 0).await.problem(404, "NOT_FOUND");
    site.get("nothing").await.problem(404, "NOT_FOUND");

    let mut incomplete = with("/editions/en/sources", json!([]));
    incomplete["editions"]["zh"]["title"] = json!("　");
    incomplete["editions"]["zh"]["sources"][0]["url"] = json!("javascript:run()");
    incomplete["editions"]["en"]["markdown"] = json!(format!("x\n\n{}", "<div>".repeat(20_000)));
    site.save("a", 0, incomplete).await.ok();
    let problem = site.publish("a", 1, 0).await.problem(422, "DRAFT_INVALID");
    assert_eq!(
        fields(&problem),
        [
            "editions.zh.title",
            "editions.zh.sources[0].url",
            "editions.en.sources",
            "editions.en.markdown"
        ]
    );
    assert_eq!(problem["violations"][3]["line"], 3);
    assert!(
        problem["violations"][3]["description"]
            .as_str()
            .unwrap()
            .contains("nesting limit of 100")
    );
    assert_eq!(
        site.post("articles/a/check", json!({})).await.ok()["violations"],
        problem["violations"]
    );
    assert_eq!(site.public.page("zh", "a").await.status, 404);
    site.unpublish("a", 0, 0)
        .await
        .problem(409, "NOT_PUBLISHED");

    site.release_text("a", "two").await;
    for (answer, reason) in [
        (site.publish("a", 1, 9).await, "DRAFT_REVISION_STALE"),
        (site.unpublish("a", 1, 9).await, "PUBLISHED_REVISION_STALE"),
        (site.publish("a", 2, 9).await, "STATE_REVISION_STALE"),
    ] {
        let problem = answer.problem(409, reason);
        assert_eq!(
            [
                &problem["draftRevision"],
                &problem["publishedRevision"],
                &problem["stateRevision"]
            ],
            [2, 2, 1]
        );
    }
    let status = site
        .grpc()
        .publish()
        .unpublish(pb::UnpublishRequest {
            slug: "a".into(),
            ..Default::default()
        })
        .await
        .unwrap_err();
    assert_eq!(status.code(), tonic::Code::InvalidArgument);
    assert!(
        status
            .message()
            .starts_with("INVALID_REQUEST: expectedPublishedRevision"),
        "{status}"
    );
}

#[tokio::test]
async fn tokens_and_permissions() {
    let settings = tempfile::NamedTempFile::new().unwrap();
    let token = |name: &str| {
        format!(
            "[[tokens]]\nname = '{name}'\ntoken = 'sixteen-characters-{name}'\npermissions = ['{name}']\n"
        )
    };
    std::fs::write(&settings, ["read", "write", "publish"].map(token).concat()).unwrap();
    let site = Site::embedded(&["--config", settings.path().to_str().unwrap()]).await;
    for (method, path, body, needed) in [
        (
            "PUT",
            "articles/a/draft",
            json!({ "expectedDraftRevision": 0, "draft": draft("one") }),
            "write",
        ),
        ("GET", "articles/a", json!({}), "read"),
        ("GET", "articles", json!({}), "read"),
        ("POST", "articles/a/check", json!({}), "read"),
        (
            "POST",
            "articles/a/publish",
            json!({ "expectedDraftRevision": 1, "expectedStateRevision": 0 }),
            "publish",
        ),
        (
            "POST",
            "articles/a/unpublish",
            json!({ "expectedPublishedRevision": 1, "expectedStateRevision": 1 }),
            "publish",
        ),
    ] {
        let request = || {
            site.admin
                .request(method, &format!("/v1/{path}"))
                .json(&body)
        };
        Answer::to(request()).await.problem(401, "UNAUTHENTICATED");
        Answer::to(request().bearer_auth("sixteen-characters-other"))
            .await
            .problem(401, "UNAUTHENTICATED");
        for held in ["read", "write", "publish"]
            .into_iter()
            .filter(|held| *held != needed)
        {
            Answer::to(request().bearer_auth(format!("sixteen-characters-{held}")))
                .await
                .problem(403, "FORBIDDEN");
        }
        Answer::to(request().bearer_auth(format!("sixteen-characters-{needed}")))
            .await
            .ok();
    }
    site.save("timed", 0, draft("one")).await.ok();
    site.schedule("timed", 1, 0, &in_seconds(600)).await.ok();
    let delete = || {
        let request = site
            .admin
            .request("DELETE", "/v1/articles/timed?expectedDraftRevision=1");
        Answer::to(request.bearer_auth("sixteen-characters-write"))
    };
    delete().await.problem(403, "FORBIDDEN");
    site.delete("articles/timed/schedule").await.ok();
    delete().await.ok();
    assert_eq!(
        Answer::to(
            site.public
                .request("GET", "/v1/articles")
                .bearer_auth(TOKEN)
        )
        .await
        .status,
        404
    );
    assert_eq!(site.public.get("/metrics").await.status, 404);
    assert!(!site.process.log().contains("sixteen-characters"));
}

#[tokio::test]
async fn overload_and_internal_errors() {
    let site = Site::real(&["--max-in-flight", "1"]).await;
    site.save("a", 0, draft("one")).await.ok();
    let saving = site.mongo().stall("findAndModify", "articles", 1000).await;
    let refused = async {
        saving.await;
        site.save("b", 0, draft("one")).await
    };
    let (slow, refused) = tokio::join!(site.save("a", 1, draft("two")), refused);
    slow.ok();
    refused.problem(503, "OVERLOADED");
    site.get("articles/b").await.problem(404, "NOT_FOUND");

    site.mongo()
        .collection("articles")
        .await
        .update_one(doc! {}, doc! { "$set": { "draft": "broken" } })
        .await
        .unwrap();
    let problem = site.get("articles/a").await.problem(500, "INTERNAL");
    assert!(!problem.to_string().contains("broken"), "{problem}");
    let trace = format!("trace_id={}", problem["traceId"].as_str().unwrap());
    until("the log has the cause", 5, async || {
        site.process.log().contains(&trace)
    })
    .await;
}

#[tokio::test]
async fn large_bodies_share_a_budget_and_stop_no_publish() {
    use tokio::io::AsyncWriteExt;
    const MIB: usize = 1 << 20;
    let site = Site::embedded(&[]).await;
    let mut unfinished = Vec::new();
    let upload = async || {
        Answer::to(
            site.request("POST", "media")
                .body([crate::media::GIF, &[0; MIB]].concat()),
        )
        .await
    };
    // An upload can take the room that the end of a body needs. That body is then refused, and another is sent.
    while upload().await.json()["reason"] != "OVERLOADED" {
        assert!(unfinished.len() < 16, "the budget is never spent");
        let mut socket =
            tokio::net::TcpStream::connect(site.admin.base.trim_start_matches("http://"))
                .await
                .unwrap();
        let head = format!(
            "PUT /v1/articles/a/draft HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {}\r\n\r\n",
            32 * MIB
        );
        socket
            .write_all(&[head.into_bytes(), vec![b' '; 32 * MIB - 1]].concat())
            .await
            .unwrap();
        unfinished.push(socket);
    }
    assert!(unfinished.len() >= 4, "the budget is spent too soon");
    site.release_text("a", "small").await;
    drop(unfinished);
    until("the budget is free", 10, async || {
        upload().await.status == 200
    })
    .await;
}

#[tokio::test]
async fn an_answer_before_the_body_has_arrived_is_received_and_costs_no_later_request() {
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let site = Site::embedded(&[]).await;
    let body = vec![b' '; 16 << 20];
    for (base, target, status) in [
        (&site.admin.base, "POST /v1/media", "401"),
        (&site.admin.base, "POST /v1/nothing", "404"),
        (&site.public.base, "POST /zh/", "405"),
    ] {
        let mut socket = tokio::net::TcpStream::connect(base.trim_start_matches("http://"))
            .await
            .unwrap();
        let mut answers = String::new();
        let exchange = async {
            let head = format!(
                "{target} HTTP/1.1\r\nhost: x\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            socket.write_all(head.as_bytes()).await?;
            socket.peek(&mut [0]).await?;
            socket.write_all(&body).await?;
            socket
                .write_all(b"GET /nothing/at/all HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n")
                .await?;
            socket.read_to_string(&mut answers).await
        };
        tokio::time::timeout(Duration::from_secs(10), exchange)
            .await
            .unwrap()
            .expect(target);
        let statuses: Vec<_> = answers
            .split("HTTP/1.1 ")
            .skip(1)
            .map(|answer| &answer[..3])
            .collect();
        assert_eq!(statuses, [status, "404"], "{target}");
    }
}

#[tokio::test]
async fn null_is_a_fields_default_and_nothing_else() {
    let site = Site::embedded(&[]).await;
    let mut text = with("/editions/en/description", Value::Null);
    text["editions"]["en"]["aliases"] = Value::Null;
    text["editions"]["en"]["sources"][0]["title"] = Value::Null;
    text["topic"]["names"] = Value::Null;
    let saved = site.save("a", 0, text).await.ok();
    assert_eq!(saved["draft"]["editions"]["en"]["description"], "");
    assert_eq!(saved["draft"]["editions"]["en"]["title"], "Title one");

    let mut misspelt = with("/editions/en/description", Value::Null);
    misspelt["editions"]["en"]["titel"] = Value::Null;
    for wrong in [
        with("/editions/zh", Value::Null),
        with("/editions/zh/sources/0", Value::Null),
        misspelt,
    ] {
        site.save("a", 1, wrong)
            .await
            .problem(400, "INVALID_REQUEST");
    }
}

#[tokio::test]
async fn an_image_that_is_cut_short_is_refused() {
    let site = Site::embedded(&[]).await;
    let upload = site
        .request("POST", "media")
        .body(&b"\x89PNG\r\n\x1a\n\0\0\0\x0d"[..]);
    let problem = Answer::to(upload).await.problem(400, "INVALID_REQUEST");
    assert!(problem["detail"].as_str().unwrap().contains("cut short"));
}
