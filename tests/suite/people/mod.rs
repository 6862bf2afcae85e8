//! Signing in, permissions, review and the audit trail.

mod audit;
mod links;
mod locales;
mod model;
mod permissions;
mod review;
mod sign_in;
mod workloads;

use diptych_tests::*;
use serde_json::{Value, json};
use tempfile::TempPath;

/// For the real provider, whose logins name their groups.
pub const RULES: &str = "
[[access]]
claims = { groups = 'editors' }
permissions = ['read', 'write', 'publish']

[[access]]
claims = { groups = 'reviewers' }
permissions = ['read', 'review']

[[access]]
claims = { groups = 'translators' }
permissions = ['read', 'write']
locales = ['en']

[[access]]
claims = { groups = 'admins' }
permissions = ['admin']
";

/// Runs each test with these flags on the embedded store, and on a replica set. It has the tokens of [`team`].
macro_rules! on_both_stores {
    ($flags:expr => $($test:ident),+ $(,)?) => {$(
        mod $test {
            use diptych_tests::{Mongo, Site};

            #[tokio::test]
            async fn sqlite() {
                let team = crate::people::team();
                let flags = [&["--tokens-file", team.to_str().unwrap()][..], &$flags].concat();
                super::$test(Site::embedded(&flags).await).await;
            }

            #[tokio::test]
            async fn mongodb() {
                let team = crate::people::team();
                let flags = [&["--tokens-file", team.to_str().unwrap()][..], &$flags].concat();
                super::$test(Site::on(Mongo::with_transactions().await, &flags).await).await;
            }
        }
    )+};
}
use on_both_stores;

fn token_of(name: &str) -> String {
    format!("the-token-that-is-for-{name}")
}

/// Three who may do all but administer, and a translator.
fn team() -> TempPath {
    let all = "permissions = ['read', 'write', 'publish', 'review']";
    let english = "permissions = ['read', 'write']\nlocales = ['en']";
    let members = [
        ("ann", all),
        ("bo", all),
        ("cy", all),
        ("translator", english),
    ];
    let entry = |(name, rights)| {
        format!(
            "[[tokens]]\nname = '{name}'\ntoken = '{}'\n{rights}\n",
            token_of(name)
        )
    };
    file_with(&members.map(entry).concat())
}

/// The JSON API, with one bearer token.
struct Holder<'a>(&'a Node, String);

impl<'a> Holder<'a> {
    fn named(node: &'a Node, name: &str) -> Self {
        Self(node, token_of(name))
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        let request = self
            .0
            .admin
            .request(method, &format!("/v1/{path}"))
            .bearer_auth(&self.1);
        Answer::to(if body.is_null() {
            request
        } else {
            request.json(&body)
        })
        .await
    }

    async fn get(&self, path: &str) -> Answer {
        self.send("GET", path, Value::Null).await
    }

    async fn save(&self, slug: &str, expected: u64, draft: Value) -> Answer {
        let body = json!({ "expectedDraftRevision": expected, "draft": draft });
        self.send("PUT", &format!("articles/{slug}/draft"), body)
            .await
    }

    /// `step` is what follows `/review` in the route.
    async fn review(&self, slug: &str, step: &str, revision: u64) -> Answer {
        let body = json!({ "expectedDraftRevision": revision });
        self.send("POST", &format!("articles/{slug}/review{step}"), body)
            .await
    }
}

/// These fields of each entry, with spaces between them.
fn each(entries: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
    let line =
        |entry: &Value| Vec::from_iter(fields.iter().map(|field| text(&entry[field]))).join(" ");
    entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| line(entry).trim().into())
        .collect()
}
