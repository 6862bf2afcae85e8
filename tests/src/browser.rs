//! Headless Chromium, driven as a person would: by clicks and keys.

use std::{
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use fantoccini::{Client, ClientBuilder, Locator, elements::Element};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Answer, Http, Node, Process, free_port, repository, until};

/// A file of the checkers that `tests/run` installs.
pub fn web_tool(path: &str) -> PathBuf {
    let path = repository().join("tests/web/node_modules").join(path);
    assert!(
        path.exists(),
        "{} is missing; tests/run installs it",
        path.display()
    );
    path
}

pub struct Browser {
    pub client: Client,
    driver: Http,
    _process: Process,
    _profile: TempDir,
}

impl Browser {
    pub fn flags() -> Vec<&'static str> {
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
        // Imported pages have images on other hosts.
        let closed = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1";
        flags
            .split(' ')
            .chain([closed])
            .chain(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
            .collect()
    }

    pub async fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let port = free_port();
        let mut command = Command::new("chromedriver");
        command
            .arg(format!("--port={port}"))
            .env("TMPDIR", profile.path())
            .env("TZ", "Asia/Shanghai");
        let process = Process::start(command, port).await;
        let driver = Http::new(port);
        let flags = [
            Self::flags(),
            vec!["--window-size=1400,1100", "--lang=en-US"],
        ]
        .concat();
        let wanted = json!({ "goog:chromeOptions": { "args": flags } })
            .as_object()
            .unwrap()
            .clone();
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(wanted)
            .connect(&driver.base)
            .await
            .unwrap();
        Self {
            client,
            driver,
            _process: process,
            _profile: profile,
        }
    }

    /// Signed in to the console, at `#/{screen}`.
    pub async fn console(node: &Node, token: &str, screen: &str) -> Self {
        let browser = Self::start().await;
        browser
            .go(&format!("{}/console/#/{screen}", node.admin.base))
            .await;
        browser.sign_in(token).await;
        browser.find("h1").await;
        browser
    }

    pub async fn sign_in(&self, token: &str) {
        self.fill("token", token).await;
        self.press("signIn").await;
    }

    pub async fn go(&self, url: &str) {
        self.client.goto(url).await.unwrap();
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
        self.find("h1").await;
    }

    /// The last that matches and is shown, so one in a dialog before one behind it.
    pub async fn find(&self, css: &str) -> Element {
        let deadline = Instant::now() + Duration::from_secs(30);
        while Instant::now() < deadline {
            if let Some(found) = self.last_shown(css).await {
                return found;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let outcome = self.text(".outcome").await;
        panic!("{css} is not shown; the outcome is {outcome:?}");
    }

    async fn last_shown(&self, css: &str) -> Option<Element> {
        let last = self.client.find_all(Locator::Css(css)).await.ok()?.pop()?;
        last.is_displayed().await.ok()?.then_some(last)
    }

    pub async fn click(&self, css: &str) {
        until(css, 30, async || {
            let element = self.find(&format!("{css}:not([aria-disabled])")).await;
            let is_clicked = element.click().await.is_ok();
            if !is_clicked {
                // WebDriver does not scroll to what is under a sticky bar.
                let scroll = "arguments[0].scrollIntoView({ block: 'center' })";
                self.client.execute(scroll, vec![json!(element)]).await.ok();
            }
            is_clicked
        })
        .await;
    }

    pub async fn press(&self, name: &str) {
        self.click(&format!("button[name={name}]")).await;
    }

    /// Types over what the field holds.
    pub async fn fill(&self, name: &str, text: &str) {
        self.find(&format!("[name='{name}']"))
            .await
            .send_keys(&format!("\u{e009}a\u{e000}{text}"))
            .await
            .unwrap();
    }

    pub async fn value(&self, name: &str) -> String {
        self.find(&format!("[name='{name}']"))
            .await
            .prop("value")
            .await
            .unwrap()
            .unwrap()
    }

    /// The body of an async function.
    pub async fn run(&self, script: &str) -> Value {
        self.client
            .execute(
                &format!("return (async () => {{ {script} }})()"),
                Vec::new(),
            )
            .await
            .unwrap()
    }

    /// The text of everything that matches, previews included.
    pub async fn text(&self, css: &str) -> String {
        let text = "found => found.contentDocument?.body?.innerText ?? found.textContent";
        self.run(&format!(
            "return [...document.querySelectorAll({})].map({text}).join('|')",
            json!(css)
        ))
        .await
        .as_str()
        .unwrap()
        .into()
    }

    pub async fn sees(&self, css: &str, text: &str) {
        for _ in 0..600 {
            if self.text(css).await.contains(text) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!(
            "{css} lacks {text:?}: {:?}; the outcome is {:?}",
            self.text(css).await,
            self.text(".outcome").await
        );
    }

    pub async fn devtools(&self, command: &str, parameters: Value) {
        let path = format!(
            "/session/{}/goog/cdp/execute",
            self.client.session_id().await.unwrap().unwrap()
        );
        Answer::to(
            self.driver
                .request("POST", &path)
                .json(&json!({ "cmd": command, "params": parameters })),
        )
        .await
        .ok();
    }

    pub async fn emulate(&self, width: u32, scheme: &str) {
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": false }),
        )
        .await;
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        )
        .await;
    }

    /// Fails if axe finds a serious violation or the page scrolls sideways. With `SCREENSHOTS` set to a folder,
    /// it also leaves a picture there.
    pub async fn audit(&self, name: &str) {
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            std::fs::write(
                PathBuf::from(folder).join(format!("{name}.png")),
                self.client.screenshot().await.unwrap(),
            )
            .unwrap();
        }
        self.client
            .execute(
                &std::fs::read_to_string(web_tool("axe-core/axe.min.js")).unwrap(),
                Vec::new(),
            )
            .await
            .unwrap();
        let found = self.run(
            "const { violations } = await axe.run({ iframes: false, preload: false });
            const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
            const { scrollWidth, clientWidth } = document.documentElement;
            return [serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), scrollWidth > clientWidth];",
        );
        assert_eq!(found.await, json!([[], false]), "{name}");
    }
}
