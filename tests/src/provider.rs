//! A real OpenID Connect provider, and a sign-in that can be stopped and tampered with halfway.

use std::{collections::BTreeMap, process::Command};

use url::Url;

use crate::{Answer, Browser, Http, Node, Process, captures, free_port, repository, web_tool};

pub struct Provider {
    pub process: Process,
    pub http: Http,
}

impl Provider {
    /// Its codes expire after `code_seconds`.
    pub async fn start(code_seconds: u32) -> Self {
        web_tool("oidc-provider");
        let port = free_port();
        let mut command = Command::new("node");
        command
            .arg(repository().join("tests/web/provider.js"))
            .args([port.to_string(), code_seconds.to_string()]);
        Self {
            process: Process::start(command, port).await,
            http: Http::new(port),
        }
    }

    pub fn flags(&self) -> [&str; 6] {
        let secret = "the console's secret: 100% + more";
        [
            "--oidc-issuer",
            &self.http.base,
            "--oidc-client-id",
            "diptych",
            "--oidc-client-secret",
            secret,
        ]
    }

    /// Fills in the provider's forms, and answers where it then sends the browser.
    pub async fn authorize(&self, sign_in: &SignIn, login: &str) -> Url {
        let mut jar = BTreeMap::new();
        let mut url = sign_in.authorization.clone();
        let mut form = None;
        for _ in 0..12 {
            let Some(path) = url.as_str().strip_prefix(&self.http.base) else {
                return url;
            };
            let request = match form.take() {
                None => self.http.request("GET", path),
                Some(form) => (self.http.request("POST", path).body(form))
                    .header("content-type", "application/x-www-form-urlencoded"),
            };
            let cookies = Vec::from_iter(jar.iter().map(|(name, value)| format!("{name}={value}")));
            let answer = Answer::to(request.header("cookie", cookies.join("; "))).await;
            jar.extend(answer.cookies());
            match &captures(r#"name="prompt" value="(\w+)""#, &answer.text())[..] {
                [prompt] => {
                    form = Some(format!(
                        "prompt={prompt}&password=x&login={}",
                        login.replace('+', "%2B")
                    ))
                }
                _ => url = url.join(answer.header("location")).unwrap(),
            }
        }
        panic!("the provider does not let go: {url}");
    }

    /// The session's token.
    pub async fn sign_in(&self, node: &Node, login: &str) -> String {
        let sign_in = SignIn::start(node).await;
        let answer = sign_in
            .finish(node, &self.authorize(&sign_in, login).await)
            .await;
        assert_eq!(
            answer.status,
            303,
            "{}\n{}",
            answer.text(),
            node.process.log()
        );
        answer.cookies()["diptych_session"].clone()
    }

    /// From the console's sign-in dialog.
    pub async fn sign_in_with(browser: &Browser, login: &str) {
        browser.press("signInWithProvider").await;
        browser.fill("login", login).await;
        browser.fill("password", "x\u{e007}").await;
        browser.click("input[value=consent] ~ button").await;
    }
}

/// One that the gateway has begun.
#[derive(Clone)]
pub struct SignIn {
    pub authorization: Url,
    pub cookie: String,
}

impl SignIn {
    pub async fn start(node: &Node) -> Self {
        let answer = node
            .admin
            .get("/console/sign-in?return=/console/%23/media")
            .await;
        assert_eq!(answer.status, 303, "{}", answer.text());
        Self {
            authorization: answer.header("location").parse().unwrap(),
            cookie: format!("diptych_sign_in={}", answer.cookies()["diptych_sign_in"]),
        }
    }

    /// What the provider was told.
    pub fn parameter(&self, name: &str) -> String {
        let mut all = self.authorization.query_pairs();
        all.find(|(found, _)| found == name).unwrap().1.into()
    }

    pub async fn finish(&self, node: &Node, callback: &Url) -> Answer {
        let path = format!("{}?{}", callback.path(), callback.query().unwrap());
        Answer::to(
            node.admin
                .request("GET", &path)
                .header("cookie", &self.cookie),
        )
        .await
    }
}
