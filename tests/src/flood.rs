//! Anonymous clients that each ask again as soon as they are answered, and a site for them to ask.

use std::{process::Stdio, time::Duration};

use diptych_article::{
    Article, Body, Digest, Draft, PublicId, Slug, Snapshot,
    transition::{Candidate, Command, Stamp, plan},
};
use diptych_store::Store;
use diptych_wire::FromWire;
use tempfile::TempPath;

use crate::{Node, Site, captures, draft, file_with, until};

#[derive(Clone, Copy, Debug)]
pub enum FloodKind {
    MissingArticles,
    SitemapParts,
    Searches,
}

impl FloodKind {
    pub const ALL: [Self; 3] = [Self::MissingArticles, Self::SitemapParts, Self::Searches];

    /// A Lua expression for the path of request number `n`.
    fn path(self) -> &'static str {
        match self {
            Self::MissingArticles => r#""/en/articles/x" .. n"#,
            Self::SitemapParts => {
                r#""/sitemap-" .. (n % 30000 + 1) .. "-of-" .. (n % 2 == 0 and 32768 or n + 30001) .. ".xml""#
            }
            Self::Searches => r#""/en/search?q=title&page=" .. (n % 20 + 1)"#,
        }
    }
}

pub struct Flood {
    wrk: tokio::process::Child,
    _script: TempPath,
}

impl Flood {
    pub fn start(node: &Node, kind: FloodKind, connections: usize, lasts: Duration) -> Self {
        let script = file_with(&format!(
            r#"
            local n, threads = 0, {{}}
            real = 0
            function setup(thread) table.insert(threads, thread) end
            function request() n = n + 1; return wrk.format("GET", {}) end
            function response(status) if status < 500 then real = real + 1 end end
            function done(summary) print("real " .. threads[1]:get("real") / summary.duration * 1e6) end"#,
            kind.path()
        ));
        let wrk = tokio::process::Command::new("wrk")
            .args([
                "-t1",
                "--timeout",
                "10s",
                "-c",
                &connections.to_string(),
                "-d",
                &lasts.as_secs().to_string(),
            ])
            .arg("-s")
            .arg(&script)
            .arg(&node.public.base)
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn();
        Self {
            wrk: wrk.expect("tests/run installs wrk"),
            _script: script,
        }
    }

    pub fn is_running(&mut self) -> bool {
        self.wrk.try_wait().unwrap().is_none()
    }

    /// Waits for its end. How many answers a second were not a 5xx.
    pub async fn real_answers_a_second(self) -> f64 {
        let output = self.wrk.wait_with_output().await.unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        captures(r"real (\S+)", &printed)
            .first()
            .expect(&printed)
            .parse()
            .unwrap()
    }
}

/// A site of this many short live articles, on MongoDB or else on SQLite.
pub async fn large_site(articles: usize, on_mongodb: bool) -> Site {
    let mut site = if on_mongodb {
        Site::real(&[]).await
    } else {
        Site::embedded(&[]).await
    };
    site.release_text("original", "one").await;
    site.process.kill();
    match &site.mongo {
        Some(mongo) => mongo.copy_article("original", 0..articles).await,
        None => {
            fill(
                &Store::sqlite(&site.folder.path().join("diptych-data")).unwrap(),
                articles,
            )
            .await
        }
    }
    site.restart().await;
    until("the cache has had every event", 120, async || {
        site.get("consumers").await.json()["consumers"][0]["backlog"] == 0
    })
    .await;
    site
}

async fn fill(store: &Store, articles: usize) {
    // The binary under test may be of an earlier release.
    store.schema.migrate_compatibly().await.unwrap();
    let text: Draft = serde_json::from_value::<diptych_proto::Draft>(draft("one"))
        .unwrap()
        .to_model();
    let body = Body {
        html: "<p>Body</p>".into(),
        ..Body::default()
    };
    let bodies = text
        .editions
        .keys()
        .map(|locale| (locale.clone(), body.clone()));
    let snapshot = Snapshot::new(&text, bodies.collect(), Vec::new());
    for n in 0..articles {
        let slug = Slug::new(&format!("s{n}")).unwrap();
        let digest = Digest::of(slug.as_str().as_bytes());
        let mut article = Article::blank(slug, PublicId::new(&digest.as_str()[..12]).unwrap());
        article.draft = text.clone();
        article.head.draft_revision = 1;
        assert!(store.articles.create(&article).await.unwrap().is_applied());
        let command = Command::Publish {
            draft_revision: 1,
            state_revision: 0,
        };
        let stamp = Stamp {
            id: digest.to_string(),
            at: jiff::Timestamp::now(),
            actor: Default::default(),
            key: None,
            trace: None,
        };
        let candidate = Candidate {
            snapshot: snapshot.clone(),
            digest,
            renderer: 1,
            revision: 1,
        };
        let commit = plan(
            &article,
            command,
            Some(candidate),
            stamp,
            &Default::default(),
        );
        assert!(store.articles.commit(&commit).await.unwrap().is_applied());
    }
}
