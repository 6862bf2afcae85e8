//! No dead link. Editors move articles among a few paths that all of them want, withdraw them and roll them back,
//! while readers ask for every path. The fault run has this beside its other work, and a model test has it alone.

mod check;

use std::{sync::Mutex, time::Duration};

pub use check::{Record, check};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use self::check::{Acknowledgement, Read, Release, Seen};
use super::history::now;
use crate::{Answer, Http, TOKEN, captures, draft, eventually};

const ARTICLES: usize = 4;
const PATHS: usize = 6;

pub struct Movers {
    /// Each gateway's admin and public listeners.
    gateways: Vec<[Http; 2]>,
    record: Mutex<Record>,
}

fn path(number: usize) -> String {
    format!("/moving/{number}/")
}

fn number_in(path: &str) -> Option<usize> {
    path.strip_prefix("/moving/")?
        .strip_suffix('/')?
        .parse()
        .ok()
}

impl Movers {
    pub fn new(gateways: Vec<[Http; 2]>) -> Self {
        Self {
            gateways,
            record: Mutex::default(),
        }
    }

    async fn send(
        &self,
        random: &mut StdRng,
        method: &str,
        path: &str,
        body: Option<Value>,
    ) -> Option<Value> {
        let gateway = &self.gateways[random.random_range(0..self.gateways.len())][0];
        let mut request = gateway
            .request(method, &format!("/v1/articles/{path}"))
            .bearer_auth(TOKEN);
        if let Some(body) = body {
            request = request.json(&body);
        }
        let answer = Answer::attempt(request).await.ok()?;
        (answer.status == 200 || method == "GET" && answer.status == 404).then(|| answer.json())
    }

    async fn step(&self, random: &mut StdRng) -> Option<()> {
        let article = random.random_range(0..ARTICLES);
        let slug = format!("m{article}");
        let found = self.send(random, "GET", &slug, None).await?;
        let [revision, published, state] = ["draftRevision", "publishedRevision", "stateRevision"]
            .map(|name| found[name].as_u64().unwrap_or(0));
        let (verb, body) = match random.random_range(0..6) {
            0 if found["state"] == "published" => (
                "unpublish",
                json!({ "expectedPublishedRevision": published, "expectedStateRevision": state }),
            ),
            1 if state > 0 => (
                "rollback",
                json!({ "toStateRevision": state - random.random_range(0..state.min(4)), "expectedStateRevision": state }),
            ),
            _ => {
                let mut moved = draft(&format!("~mover{article}~"));
                moved["editions"]["en"]["details"] =
                    json!({ "path": path(random.random_range(0..PATHS)) });
                let replaces: Vec<_> = (0..ARTICLES)
                    .filter(|_| random.random_ratio(2, 3))
                    .map(|other| format!("m{other}"))
                    .collect();
                moved["details"] =
                    json!({ "kind": "page", "parent": "movers", "replaces": replaces });
                let save = json!({ "expectedDraftRevision": revision, "draft": moved });
                self.send(random, "PUT", &format!("{slug}/draft"), Some(save))
                    .await?;
                (
                    "publish",
                    json!({ "expectedDraftRevision": revision + 1, "expectedStateRevision": state }),
                )
            }
        };
        let done = self
            .send(random, "POST", &format!("{slug}/{verb}"), Some(body))
            .await?;
        let state = done["committedStateRevision"].as_u64().unwrap();
        self.record
            .lock()
            .unwrap()
            .acknowledgements
            .push(Acknowledgement {
                article,
                state,
                at: now(),
            });
        Some(())
    }

    pub async fn edit(&self, seed: u64, pause: Duration, is_over: impl Fn() -> bool) {
        let mut random = StdRng::seed_from_u64(seed);
        let mut pace = crate::robustness::pace::Pace::default();
        while !is_over() {
            pace.next_turn().await;
            self.step(&mut random).await;
            tokio::time::sleep(pause).await;
        }
    }

    async fn look(&self, gateway: usize, number: usize) {
        let start = now();
        let Ok(page) =
            Answer::attempt(self.gateways[gateway][1].request("GET", &path(number))).await
        else {
            return;
        };
        let seen = match page.status {
            200 => Seen::Page {
                article: captures(r"<h1>Title ~mover(\d)~", &page.text())[0]
                    .parse()
                    .unwrap(),
            },
            301 => Seen::Moved {
                to: number_in(page.header("location")),
            },
            404 => Seen::Missing,
            410 => Seen::Gone,
            _ => return,
        };
        self.record.lock().unwrap().reads.push(Read {
            path: number,
            seen,
            start,
            end: now(),
        });
    }

    pub async fn read(&self, seed: u64, pause: Duration, is_over: impl Fn() -> bool) {
        let mut random = StdRng::seed_from_u64(seed);
        while !is_over() {
            self.look(
                random.random_range(0..self.gateways.len()),
                random.random_range(0..PATHS),
            )
            .await;
            tokio::time::sleep(pause).await;
        }
    }

    pub fn acknowledged(&self) -> usize {
        self.record.lock().unwrap().acknowledgements.len()
    }

    /// Reads every path once more, and adds what each article's history says.
    pub async fn conclude(self) -> Record {
        for gateway in 0..self.gateways.len() {
            for number in 0..PATHS {
                self.look(gateway, number).await;
            }
        }
        let get = async |path: String| {
            eventually(&path, 60, async || {
                self.send(&mut StdRng::seed_from_u64(0), "GET", &path, None)
                    .await
            })
            .await
        };
        let mut releases = Vec::new();
        for article in 0..ARTICLES {
            for state in 1..=get(format!("m{article}")).await["stateRevision"]
                .as_u64()
                .unwrap_or(0)
            {
                let found = get(format!("m{article}/releases/{state}")).await;
                let replaced = found["draft"]["details"]["replaces"]
                    .as_array()
                    .into_iter()
                    .flatten();
                releases.push(Release {
                    article,
                    state,
                    path: found["draft"]["editions"]["en"]["details"]["path"]
                        .as_str()
                        .and_then(number_in),
                    replaces: replaced
                        .map(|slug| slug.as_str().unwrap()[1..].parse().unwrap())
                        .collect(),
                    at: found["release"]["time"]
                        .as_str()
                        .unwrap()
                        .parse::<jiff::Timestamp>()
                        .unwrap()
                        .as_microsecond(),
                });
            }
        }
        Record {
            releases,
            ..self.record.into_inner().unwrap()
        }
    }
}
