//! An import and publish of 1,000 articles of real text, against another build's.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use diptych_tests::{Mongo, Node, Redis, TOKEN, built, draft, free_port, outside, until};
use serde_json::Value;

use crate::{
    corpus,
    measure::{Samples, report, revise},
};

const ARTICLES: usize = 1000;
const ROUNDS: usize = 3;

/// The corpus's pairs, as files of plain Markdown.
async fn pairs(corpus: &Path) -> Vec<[String; 2]> {
    let file = |edition: &Value| {
        let markdown = edition["markdown"].as_str().unwrap();
        format!("---\ntitle: {}\n---\n{markdown}", edition["title"])
    };
    let pairs = corpus::pairs(corpus).await.into_iter();
    pairs
        .map(|pair| [file(&pair["en"]), file(&pair["zh"])])
        .collect()
}

/// An empty site, with this binary as both the server and the client.
struct Site {
    node: Node,
    binary: PathBuf,
    _stores: (Mongo, Redis),
}

impl Site {
    async fn start(binary: &Path) -> Self {
        let mongo = Mongo::start(&[]).await;
        let redis = Redis::start(&[]).await;
        let flags = [
            "--mongo-url",
            &mongo.url(),
            "--redis-url",
            &redis.url(),
            "--require-sources",
            "false",
        ];
        Self {
            node: Node::launch(Command::new(binary), free_port(), &flags).await,
            binary: binary.into(),
            _stores: (mongo, redis),
        }
    }

    /// Answers the articles a second.
    async fn import(&self, folder: &Path) -> f64 {
        let mut import = tokio::process::Command::new(&self.binary);
        import
            .args(["import", "--publish", "--json", "--token", TOKEN])
            .args(["--draft-url", &self.node.grpc_url()])
            .arg(folder);
        let started = Instant::now();
        let output = import.output().await.unwrap();
        let elapsed = started.elapsed();
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        let counts = &answer["counts"];
        assert_eq!(counts["published"], ARTICLES, "{counts}");
        ARTICLES as f64 / elapsed.as_secs_f64()
    }
}

async fn rate(binary: &Path, folder: &Path) -> f64 {
    Site::start(binary).await.import(folder).await
}

/// What an editor meets who publishes a new word, and searches for it, again and again during an import.
async fn edit_meanwhile(folder: &Path) {
    let site = Site::start(&built("diptych")).await;
    let mut publishes = Samples::default();
    let mut delays = Samples::default();
    let editing = async {
        for turn in 0.. {
            let word = format!("fresh{turn}x");
            revise(&site.node, "edited", draft(&word), &mut publishes).await;
            let path = format!("/en/search?q={word}");
            let found = until("it is found", 60, async || {
                site.node.public.get(&path).await.shows("<mark>")
            });
            delays.time(found).await;
        }
    };
    tokio::select! {
        _ = site.import(folder) => {}
        () = editing => {}
    }
    report(
        "An editor's publish meanwhile, worst, ms",
        publishes.percentile(100),
        ..1000.0,
    );
    report(
        "From that publish to its being found, worst, ms",
        delays.percentile(100),
        ..2000.0,
    );
}

pub async fn run() {
    let Some(corpus) = outside("corpus") else {
        return;
    };
    let pairs = pairs(&corpus).await;
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = 0;
    for (number, pair) in pairs.iter().cycle().take(ARTICLES).enumerate() {
        for (locale, text) in ["en", "zh"].into_iter().zip(pair) {
            let topic = folder
                .path()
                .join(format!("content/{locale}/topic-{}", number % 10));
            fs::create_dir_all(&topic).unwrap();
            // No two snapshots are alike.
            fs::write(
                topic.join(format!("post-{number}.md")),
                format!("{text}\n\n{number}\n"),
            )
            .unwrap();
            bytes += text.len();
        }
    }
    let peer = std::env::var_os("DIPTYCH_PEER_BINARY");
    let mut ours = Samples::default();
    let mut theirs = Samples::default();
    for _ in 0..ROUNDS {
        ours.add(rate(&built("diptych"), folder.path()).await);
        if let Some(peer) = &peer {
            theirs.add(rate(peer.as_ref(), folder.path()).await);
        }
    }
    println!(
        "{ARTICLES} articles of {} bytes an edition: {:.0} a second",
        bytes / ARTICLES / 2,
        ours.median()
    );
    if peer.is_some() {
        println!("DIPTYCH_PEER_BINARY: {:.0} a second", theirs.median());
        report(
            "The rate against that binary's",
            ours.median() / theirs.median(),
            3.0..,
        );
    }
    for _ in 0..ROUNDS {
        edit_meanwhile(folder.path()).await;
    }
}
