//! What each release stored still opens, and what its clients sent is still answered the same.
//! docs/testing.md describes the files in `tests/releases`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use diptych_tests::*;
use mongodb::bson::{Document, doc};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

/// The settings that the files were recorded with.
pub const SETTINGS: [&str; 3] = ["--base-url", "https://example.org", "--dates"];

/// The folder of each released format.
pub fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join("tests/releases")).unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    assert!(!folders.is_empty());
    folders
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Api {
        method: String,
        path: String,
        body: Option<Value>,
        key: Option<String>,
    },
    Page(String),
    Cli(Vec<String>),
    Rpc {
        method: String,
        body: Value,
    },
}

#[derive(Deserialize)]
struct Exchange {
    request: Request,
    answer: Value,
}

/// The part of an HTTP answer that was recorded. Of a page, that is its body or else the articles that it links to.
fn recorded_part(answer: Answer) -> Value {
    let text = answer.text();
    let body = match answer.header("content-type") {
        _ if !answer.header("location").is_empty() => json!(answer.header("location")),
        media_type if media_type.contains("json") => answer.json(),
        media_type if media_type.contains("html") => {
            match captures(r#"(?s)(<div class="prose">.*</article>)"#, &text).pop() {
                Some(article) => json!(article),
                None => json!(captures(r##"href="(/\w+/articles/[^"#]*)"##, &text)),
            }
        }
        _ => json!(text),
    };
    json!({ "status": answer.status, "body": body })
}

async fn send(node: &Node, release: &Path, request: &Request) -> Value {
    match request {
        Request::Api {
            method,
            path,
            body,
            key,
        } => {
            let body = match body {
                Some(Value::String(bytes)) => bytes.clone(),
                Some(message) => message.to_string(),
                None => String::new(),
            };
            let key = key.as_deref().unwrap_or_default();
            let request = node.admin.request(method, path).bearer_auth(TOKEN);
            recorded_part(Answer::settled(request.header("idempotency-key", key).body(body)).await)
        }
        Request::Page(path) => {
            recorded_part(Answer::settled(node.public.request("GET", path)).await)
        }
        Request::Cli(words) => {
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            let (code, printed) = node.cli(&words).await;
            json!({ "status": code, "body": printed })
        }
        Request::Rpc { method, body } => {
            let output = std::process::Command::new("grpcurl")
                .args(["-plaintext", "-protoset"])
                .arg(release.join("protos.binpb"))
                .args([
                    "-H",
                    &format!("authorization: Bearer {TOKEN}"),
                    "-d",
                    &body.to_string(),
                ])
                .args([&format!("127.0.0.1:{}", node.grpc_port), method])
                .output()
                .unwrap();
            let body: Value = serde_json::from_slice(&output.stdout).unwrap();
            json!({ "status": output.status.code(), "body": body })
        }
    }
}

/// `found`, without the fields that have been added since `recorded`.
fn known_fields(found: &Value, recorded: &Value) -> Value {
    match (found, recorded) {
        (Value::Object(found), Value::Object(recorded)) => found
            .iter()
            .filter_map(|(name, value)| {
                Some((name.clone(), known_fields(value, recorded.get(name)?)))
            })
            .collect(),
        (Value::Array(found), Value::Array(recorded)) if found.len() == recorded.len() => found
            .iter()
            .zip(recorded)
            .map(|(found, recorded)| known_fields(found, recorded))
            .collect(),
        _ => found.clone(),
    }
}

/// Sends each recorded request. What `varying` matches may differ in the answers.
async fn replay_with(node: &Node, release: &Path, file: &str, varying: Option<Regex>) {
    let masked = |answer: &Value| {
        let mut answer = answer.clone();
        answer.sort_all_objects();
        match &varying {
            Some(varying) => varying.replace_all(&answer.to_string(), "").into_owned(),
            None => answer.to_string(),
        }
    };
    let lines = fs::read_to_string(release.join(file)).unwrap();
    assert!(lines.lines().count() > 40);
    for line in lines.lines() {
        let Exchange { request, answer } = serde_json::from_str(line).unwrap();
        let found = known_fields(&send(node, release, &request).await, &answer);
        assert_eq!(masked(&found), masked(&answer), "{request:?}");
    }
}

pub async fn replay(node: &Node, release: &Path, file: &str) {
    replay_with(node, release, file, None).await;
}

/// A copy of the release's data folder.
pub fn sqlite_folder(release: &Path) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let file = "diptych.sqlite";
    fs::copy(release.join("sqlite").join(file), folder.path().join(file)).unwrap();
    folder
}

/// A server with the documents and indexes of the release's dump.
pub async fn mongo_with_dump(release: &Path) -> Mongo {
    let mongo = Mongo::start(&[]).await;
    let database = mongo.client().await.database("diptych");
    let wrapped_number = Regex::new(r#"\{"\$numberInt":"(-?\d+)"\}"#).unwrap();
    for entry in fs::read_dir(release.join("mongodb")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().unwrap() != "bson" {
            continue;
        }
        let name = path.file_stem().unwrap().to_str().unwrap();
        let bytes = fs::read(&path).unwrap();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let document = Document::from_reader(&mut rest).unwrap();
            database
                .collection(name)
                .insert_one(document)
                .await
                .unwrap();
        }
        let metadata = fs::read_to_string(path.with_extension("metadata.json")).unwrap();
        let plain = wrapped_number.replace_all(&metadata, "$1");
        let metadata: Document = serde_json::from_str(&plain).unwrap();
        let indexes = metadata.get("indexes").unwrap();
        database
            .run_command(doc! { "createIndexes": name, "indexes": indexes })
            .await
            .unwrap();
    }
    mongo
}

#[tokio::test]
async fn a_released_data_folder_opens_whole() {
    for release in releases() {
        let folder = sqlite_folder(&release);
        let data_dir = ["--data-dir", folder.path().to_str().unwrap()];
        let site = Site::embedded(&[&SETTINGS[..], &data_dir].concat()).await;
        replay(&site, &release, "sqlite-answers.jsonl").await;
    }
}

#[tokio::test]
async fn a_released_mongodb_opens_whole() {
    for release in releases() {
        let site = Site::on(mongo_with_dump(&release).await, &SETTINGS).await;
        replay(&site, &release, "mongodb-answers.jsonl").await;
    }
}

#[tokio::test]
async fn a_released_backup_restores_into_both_stores() {
    for release in releases() {
        let backup = release.join("site.backup");
        let restore = ["restore", backup.to_str().unwrap()];
        let real = Site::real(&SETTINGS).await;
        let urls = [
            "--mongo-url",
            &real.mongo().url(),
            "--redis-url",
            &real.redis().url(),
        ];
        let folder = tempfile::tempdir().unwrap();
        let data_dir = ["--data-dir", folder.path().to_str().unwrap()];
        for store in [&urls[..], &data_dir] {
            let (code, printed) = real.cli(&[&restore, store].concat()).await;
            assert_eq!(code, 0, "{printed}");
        }
        let embedded = Site::embedded(&[&SETTINGS[..], &data_dir].concat()).await;
        for site in [&real, &embedded] {
            until("search has caught up", 30, async || {
                site.public
                    .get("/en/search?q=water")
                    .await
                    .shows("/articles/live")
            })
            .await;
            replay(site, &release, "sqlite-answers.jsonl").await;
        }
    }
}

async fn replay_client_run(site: Site, release: &Path) {
    // The clock, the random IDs, the order that those give the sitemap, and line ends between tags.
    let varying = r#"20[2-8]\d-\d\d-\d\dT[\d:.]+Z|"publicId":"\w+"|<url>.*</url>|\\n"#;
    replay_with(&site, release, "client-run.jsonl", Regex::new(varying).ok()).await;
}

#[tokio::test]
async fn a_released_clients_run_is_answered_the_same() {
    for release in releases() {
        replay_client_run(Site::embedded(&SETTINGS).await, &release).await;
        replay_client_run(Site::real(&SETTINGS).await, &release).await;
    }
}

#[test]
fn every_released_command_flag_and_variable_is_still_there() {
    for release in releases() {
        for line in fs::read_to_string(release.join("flags.txt"))
            .unwrap()
            .lines()
        {
            let (name, flags) = line.split_once(' ').unwrap();
            let mut command = binary();
            command.args([name, "--help"]);
            let (code, help) = finished(command);
            assert_eq!(code, Some(0), "{name}");
            let known = captures(r"(--[a-z-]+|DIPTYCH_\w+)", &help);
            for flag in flags.split(' ') {
                assert!(
                    known.iter().any(|known| known == flag),
                    "{name} has lost {flag}"
                );
            }
        }
    }
}
