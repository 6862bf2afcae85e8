//! JWTs in place of static tokens.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use diptych_tests::*;
use serde_json::{Value, json};

use super::Holder;

/// Tokens with these claims, each wrong in one way. The issuer lists both keys.
pub fn forgeries(
    claims: &Value,
    key: &SigningKey,
    shared: &SigningKey,
) -> Vec<(&'static str, String)> {
    let now = jiff::Timestamp::now().as_second();
    let with = |claim: &str, value: Value| {
        let mut changed = claims.as_object().unwrap().clone();
        changed.insert(claim.into(), value);
        changed.retain(|_, value| !value.is_null());
        key.sign(&changed.into())
    };
    let part = |value: &Value| URL_SAFE_NO_PAD.encode(value.to_string());
    let public_key = key.listed().to_string();
    vec![
        ("another issuer", with("iss", json!("https://example.org"))),
        ("another audience", with("aud", json!(["other"]))),
        ("no audience", with("aud", Value::Null)),
        ("no subject", with("sub", Value::Null)),
        ("expired", with("exp", json!(now - 2))),
        ("no expiry", with("exp", Value::Null)),
        ("not yet valid", with("nbf", json!(now + 300))),
        (
            "another key of the same name",
            SigningKey::new("one").sign(claims),
        ),
        ("a listed shared secret", shared.sign(claims)),
        (
            "the public key as a secret",
            SigningKey::shared("one", public_key.as_bytes()).sign(claims),
        ),
        (
            "no algorithm",
            format!("{}.{}.", part(&json!({ "alg": "none" })), part(claims)),
        ),
    ]
}

fn settings(issuer: &str, more: &str) -> tempfile::TempPath {
    file_with(&format!(
        "[[issuers]]\nissuer = '{issuer}'\naudience = 'site'\n{more}\n\
         [[access]]\nissuer = '{issuer}'\nclaims = {{ 'kubernetes.io.namespace' = 'docs', sub = 'deploy' }}\n\
         permissions = ['read', 'write']"
    ))
}

fn of_deploy(issuer: &MockIssuer) -> Value {
    let mut claims = issuer.claims("site", "deploy");
    claims["kubernetes.io"] = json!({ "namespace": "docs" });
    claims
}

#[tokio::test]
async fn a_jwt_is_checked_and_its_keys_are_followed_and_kept() {
    let key = SigningKey::new("one");
    let shared = SigningKey::shared("shared", b"a secret that anyone can read here");
    let issuer = MockIssuer::start(&[&key, &shared]).await;
    let settings = settings(&issuer.url, "");
    let mut site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    let claims = of_deploy(&issuer);
    let status =
        async |site: &Node, token: String| Holder(site, token).get("articles").await.status;

    let saved = Holder(&site, key.sign(&claims))
        .save("a", 0, draft("one"))
        .await
        .ok();
    assert_eq!(saved["saved"]["author"], "deploy");
    assert_eq!(
        site.cli(&[
            "--token",
            &key.sign(&claims),
            "publish",
            "a",
            "--draft-revision=1",
            "--state-revision=0"
        ])
        .await
        .0,
        4
    );
    for (why, token) in forgeries(&claims, &key, &shared) {
        assert_eq!(status(&site, token).await, 401, "{why}");
    }
    assert_eq!(
        status(&site, key.sign(&issuer.claims("site", "deploy"))).await,
        403
    );

    let next = SigningKey::new("two");
    issuer.list(&[&next]);
    until("the new key is known", 10, async || {
        status(&site, next.sign(&claims)).await == 200
    })
    .await;
    assert_eq!(status(&site, key.sign(&claims)).await, 401);

    issuer.go_down();
    until("a fetch has failed", 10, async || {
        assert_eq!(status(&site, key.sign(&claims)).await, 401);
        site.process.log().contains("the keys stay as they were")
    })
    .await;
    assert_eq!(status(&site, next.sign(&claims)).await, 200);
    site.restart().await;
    Holder(&site, next.sign(&claims))
        .get("articles")
        .await
        .problem(503, "ISSUER_UNAVAILABLE");
    assert_eq!(status(&site, TOKEN.into()).await, 200);
}

#[tokio::test]
async fn keys_may_be_in_a_file() {
    let key = SigningKey::new("one");
    let issuer = MockIssuer::start(&[]).await;
    let keys = file_with(&format!(
        "\u{feff}{}\r\n",
        json!({ "keys": [key.listed()] })
    ));
    let settings = settings(&issuer.url, &format!("keys_file = '{}'", keys.display()));
    let site = Site::embedded(&["--config", settings.to_str().unwrap()]).await;
    Holder(&site, key.sign(&of_deploy(&issuer)))
        .get("articles")
        .await
        .ok();
}

#[test]
fn settings_that_would_let_strangers_in_are_refused() {
    let issuer = "[[issuers]]\nissuer = 'https://127.0.0.1:1'\naudience = 'site'\n";
    let rule = |rest: &str| format!("{issuer}[[access]]\npermissions = ['read']\n{rest}");
    let ours = "issuer = 'https://127.0.0.1:1'";
    for (settings, cause) in [
        (
            rule(&format!("{ours}\nclaims = {{}}")),
            "at least one claim",
        ),
        (
            rule(&format!("{ours}\nclaims = {{ groups = ['a', 'b'] }}")),
            "takes one value",
        ),
        (
            rule(&format!(
                "{ours}\nclaims = {{ sub = 'a' }}\nlocales = ['en']"
            )),
            "limit the write permission",
        ),
        (rule("claims = { sub = 'a' }"), "needs an issuer"),
        (
            rule("issuer = 'https://127.0.0.1:2'\nclaims = { sub = 'a' }"),
            "is neither",
        ),
        (
            issuer.replace("https://127.0.0.1:1", "http://example.invalid"),
            "must be an https URL",
        ),
        (issuer.replace("'site'", "''"), "needs an audience"),
        (
            format!("oidc_{ours}\noidc_client_id = 'site'\n{issuer}"),
            "--oidc-client-id too",
        ),
        (format!("oidc_{ours}"), "need each other"),
    ] {
        let file = file_with(&settings);
        let folder = tempfile::tempdir().unwrap();
        let mut command = binary();
        command
            .current_dir(folder.path())
            .args(["serve", "--config", file.to_str().unwrap()]);
        for flag in ["--listen", "--admin-listen", "--grpc-listen"] {
            command.args([flag, "127.0.0.1:0"]);
        }
        let (code, said) = finished(command);
        assert!(code == Some(2) && said.contains(cause), "{cause}: {said}");
    }
}
