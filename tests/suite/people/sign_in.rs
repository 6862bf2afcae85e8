//! The console's sign-in, and the end of a session.

use std::time::Duration;

use diptych_proto as pb;
use diptych_tests::*;
use serde_json::{Value, json};

use super::{Holder, RULES, each, workloads::forgeries};

#[track_caller]
fn assert_refused(answer: &Answer, status: u16, why: &str) {
    assert_eq!(answer.status, status, "{why}: {}", answer.text());
    assert!(!answer.cookies().contains_key("diptych_session"), "{why}");
}

async fn in_console(node: &Node, method: &str, path: &str, session: &str) -> Answer {
    let request = node
        .admin
        .request(method, path)
        .header("diptych-console", "1");
    Answer::to(request.header("cookie", format!("diptych_session={session}"))).await
}

#[tokio::test]
async fn a_sign_in_is_refused_unless_every_part_of_it_holds() {
    let provider = Provider::start(3).await;
    let rules = file_with(RULES);
    let site = Site::embedded(
        &[
            &provider.flags()[..],
            &["--config", rules.to_str().unwrap()],
        ]
        .concat(),
    )
    .await;
    let begin = async |login| {
        let sign_in = SignIn::start(&site).await;
        let callback = provider.authorize(&sign_in, login).await;
        (sign_in, callback)
    };

    let (sign_in, callback) = begin("ann+editors").await;
    let answer = sign_in.finish(&site, &callback).await;
    assert_eq!(answer.header("location"), "/console/#/media");
    let caller = Holder(&site, answer.cookies()["diptych_session"].clone())
        .get("caller")
        .await
        .ok();
    let id = format!("{}#ann+editors", provider.http.base);
    assert_eq!(
        caller,
        json!({ "name": "ann", "id": id, "permissions": ["read", "write", "publish"], "locales": [] })
    );
    assert_refused(
        &sign_in.finish(&site, &callback).await,
        401,
        "a reused code",
    );

    let (sign_in, callback) = begin("ann+editors").await;
    let mine = SignIn::start(&site).await;
    assert_refused(&mine.finish(&site, &callback).await, 400, "another's state");
    let stranger = SignIn {
        cookie: String::new(),
        ..sign_in.clone()
    };
    assert_refused(
        &stranger.finish(&site, &callback).await,
        400,
        "another browser",
    );
    let injected = callback
        .as_str()
        .replace(&sign_in.parameter("state"), &mine.parameter("state"));
    assert_refused(
        &mine.finish(&site, &injected.parse().unwrap()).await,
        401,
        "another's code",
    );

    let mut sign_in = SignIn::start(&site).await;
    let other_nonce = sign_in
        .authorization
        .as_str()
        .replace(&sign_in.parameter("nonce"), "other");
    sign_in.authorization = other_nonce.parse().unwrap();
    let callback = provider.authorize(&sign_in, "ann+editors").await;
    assert_refused(
        &sign_in.finish(&site, &callback).await,
        401,
        "a wrong nonce",
    );

    let (sign_in, callback) = begin("ann+editors").await;
    let mixed_up = callback.as_str().replace("iss=http", "iss=https");
    assert_refused(
        &sign_in.finish(&site, &mixed_up.parse().unwrap()).await,
        401,
        "another issuer's answer",
    );
    tokio::time::sleep(Duration::from_secs(4)).await;
    assert_refused(
        &sign_in.finish(&site, &callback).await,
        401,
        "an expired code",
    );

    let (sign_in, callback) = begin("eve+guests").await;
    assert_refused(&sign_in.finish(&site, &callback).await, 403, "no rule");

    for elsewhere in [
        "https://example.org/console/",
        "//example.org",
        "/%5Cexample.org",
        "/console/../..//example.org",
        "/console/%23%0D%0Ax:y",
    ] {
        let answer = site
            .admin
            .get(&format!("/console/sign-in?return={elsewhere}"))
            .await;
        answer.problem(400, "INVALID_REQUEST");
    }
    let open = site.get("sessions").await.ok();
    assert_eq!(each(&open["sessions"], &["actor"]), ["ann"]);
    assert!(!site.process.log().contains("100%"));
}

#[tokio::test]
async fn an_id_token_must_be_the_providers_and_ours_and_works_once() {
    let key = SigningKey::new("one");
    let shared = SigningKey::shared("shared", b"a secret that anyone can read here");
    let issuer = MockIssuer::start(&[&key, &shared]).await;
    let rules = file_with(RULES);
    let flags = [
        "--oidc-issuer",
        &issuer.url,
        "--oidc-client-id",
        "diptych",
        "--config",
        rules.to_str().unwrap(),
    ];
    let site = Site::embedded(&flags).await;
    let sign_in = SignIn::start(&site).await;
    let callback = format!(
        "{}/console/callback?code=any&state={}",
        site.admin.base,
        sign_in.parameter("state")
    );
    let finish_with = async |id_token: &str| {
        issuer.answer_codes_with(id_token);
        sign_in.finish(&site, &callback.parse().unwrap()).await
    };
    let mut claims = issuer.claims("diptych", "ann");
    claims["groups"] = json!(["editors"]);
    claims["nonce"] = sign_in.parameter("nonce").into();

    let mut wrong = forgeries(&claims, &key, &shared);
    for (claim, value) in [
        ("nonce", json!("other")),
        ("nonce", Value::Null),
        ("azp", json!("other")),
    ] {
        let mut changed = claims.clone();
        changed[claim] = value;
        wrong.push((claim, key.sign(&changed)));
    }
    for (why, id_token) in wrong {
        assert_refused(&finish_with(&id_token).await, 401, why);
    }

    let id_token = key.sign(&claims);
    Holder(&site, id_token.clone())
        .get("caller")
        .await
        .problem(401, "UNAUTHENTICATED");
    let stolen = pb::SignInRequest {
        nonce_secret: sign_in.parameter("nonce"),
        ..Default::default()
    };
    let refusal = site
        .grpc()
        .with_token(&id_token)
        .unwrap()
        .access()
        .sign_in(stolen)
        .await;
    assert_eq!(refusal.unwrap_err().code(), tonic::Code::Unauthenticated);
    assert_eq!(finish_with(&id_token).await.status, 303);
    assert_refused(&finish_with(&id_token).await, 401, "a second use");
}

#[tokio::test]
async fn a_session_outlasts_the_provider_and_ends_on_every_replica() {
    let mut provider = Provider::start(60).await;
    let rules = file_with(RULES);
    let flags = [
        &provider.flags()[..],
        &["--config", rules.to_str().unwrap()],
    ]
    .concat();
    let site = Site::real(&flags).await;
    let stores = [
        "--mongo-url",
        &site.mongo().url(),
        "--redis-url",
        &site.redis().url(),
    ];
    let mut other = Node::start(&[&flags[..], &stores].concat()).await;
    let ann = provider.sign_in(&site, "ann+editors").await;
    let bo = [
        provider.sign_in(&site, "bo+editors").await,
        provider.sign_in(&other, "bo+editors").await,
    ];
    let cy = provider.sign_in(&site, "cy+reviewers").await;
    let status = async |node: &Node, session: &str| {
        in_console(node, "GET", "/v1/articles", session)
            .await
            .status
    };

    provider.process.kill();
    other.restart().await;
    assert_refused(
        &site.admin.get("/console/sign-in").await,
        503,
        "no provider",
    );
    Holder(&other, ann.clone())
        .save("a", 0, draft("one"))
        .await
        .ok();
    assert_eq!(site.article("a").await["saved"]["author"], "ann");
    other.publish("a", 1, 0).await.ok();

    let mut as_ann = site.grpc().with_token(&ann).unwrap().draft();
    let copy = as_ann
        .create_session(pb::CreateSessionRequest {})
        .await
        .unwrap()
        .into_inner()
        .token;
    let from_now = pb::WatchEventsRequest {
        from_now: true,
        ..Default::default()
    };
    let mut watching = other
        .grpc()
        .with_token(&ann)
        .unwrap()
        .publish()
        .watch_events(from_now)
        .await
        .unwrap()
        .into_inner();
    for _ in 0..2 {
        in_console(&site, "DELETE", "/console/session", &ann)
            .await
            .ok();
    }
    assert_eq!(
        [
            status(&site, &ann).await,
            status(&other, &ann).await,
            status(&other, &copy).await
        ],
        [401; 3]
    );
    let ended = async {
        loop {
            if let Err(end) = watching.message().await {
                break end;
            }
        }
    };
    let end = tokio::time::timeout(Duration::from_secs(20), ended)
        .await
        .unwrap();
    assert_eq!(end.code(), tonic::Code::Unauthenticated);

    let of_bo = json!({ "actorId": Holder(&site, bo[0].clone()).get("caller").await.ok()["id"] });
    assert_eq!(
        site.post("sessions/end", of_bo.clone()).await.ok()["ended"],
        2
    );
    assert_eq!(site.post("sessions/end", of_bo).await.ok()["ended"], 0);
    assert_eq!(
        [
            status(&other, &bo[0]).await,
            status(&other, &bo[1]).await,
            status(&other, &cy).await
        ],
        [401, 401, 200]
    );

    std::fs::write(&rules, RULES.replace("'reviewers'", "'others'")).unwrap();
    until("the changed rule reaches the session", 20, async || {
        status(&other, &cy).await == 401
    })
    .await;
}

#[tokio::test]
async fn a_cookie_of_a_static_token_publishes_nothing_after_signing_out() {
    let site = Site::embedded(&[]).await;
    site.save("a", 0, draft("one")).await.ok();
    let sign_in = async || {
        let request = site
            .admin
            .request("POST", "/console/session")
            .header("diptych-console", "1");
        Answer::to(request.json(&json!({ "token": TOKEN })))
            .await
            .cookies()["diptych_session"]
            .clone()
    };
    let copied = sign_in().await;
    let elsewhere = sign_in().await;
    in_console(&site, "DELETE", "/console/session", &copied)
        .await
        .ok();
    let publish = json!({ "expectedDraftRevision": 1, "expectedStateRevision": 0 });
    Holder(&site, copied)
        .send("POST", "articles/a/publish", publish.clone())
        .await
        .problem(401, "UNAUTHENTICATED");
    Holder(&site, elsewhere)
        .send("POST", "articles/a/publish", publish)
        .await
        .ok();
    assert_eq!(
        site.admin.get("/console/sign-in/ways").await.ok()["provider"],
        false
    );
}
