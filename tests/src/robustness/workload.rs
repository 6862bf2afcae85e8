//! Editors and readers. They race each other, repeat requests, send twins, and let old commands arrive late.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::history::{Article, Command, Marks, Outcome, Read, Release, Seen, Write, now};
use crate::{Answer, Http, TOKEN, draft};

const LOCALES: [&str; 2] = ["zh", "en"];

pub struct Workload {
    /// Each gateway's admin and public listeners.
    pub gateways: Vec<[Http; 2]>,
    pub articles: Vec<Mutex<Article>>,
    pub marks: AtomicU64,
    pub transitions: AtomicU64,
}

fn mark_in(text: &str) -> u64 {
    text.split_once("~m")
        .and_then(|(_, rest)| rest.split_once('m')?.0.parse().ok())
        .unwrap_or(0)
}

fn marks(found: &Value) -> Marks {
    LOCALES.map(|locale| {
        mark_in(
            found["draft"]["editions"][locale]["title"]
                .as_str()
                .unwrap_or_default(),
        )
    })
}

fn outcome(answer: Option<Answer>) -> Outcome {
    let Some(answer) = answer else {
        return Outcome::Unknown;
    };
    let body = answer.json();
    let is_fresh = answer.status == 200;
    match (
        body["committedStateRevision"].as_u64(),
        body["stateCommitted"].as_bool(),
    ) {
        (Some(state), _) => Outcome::Committed {
            state,
            replayed: body["replayed"] == true,
            is_fresh,
        },
        _ if body["cancelled"] == true => Outcome::Cancelled,
        _ if body["cancelled"] == false => Outcome::Refused,
        _ if body["pending"].is_boolean() => Outcome::Scheduled {
            id: body["schedule"]["id"].as_u64().unwrap(),
        },
        _ if is_fresh => Outcome::Saved,
        (_, Some(false)) => Outcome::Refused,
        _ => Outcome::Unknown,
    }
}

impl Workload {
    pub fn new(gateways: Vec<[Http; 2]>) -> Self {
        Self {
            gateways,
            articles: (0..super::ARTICLES).map(|_| Default::default()).collect(),
            marks: 1.into(),
            transitions: 0.into(),
        }
    }

    fn request(&self, gateway: usize, method: &str, path: &str) -> reqwest::RequestBuilder {
        self.gateways[gateway][0]
            .request(method, &format!("/v1/{path}"))
            .bearer_auth(TOKEN)
    }

    /// Asks until it is answered.
    pub async fn get(&self, path: &str) -> Value {
        crate::eventually(path, 60, async || {
            Answer::attempt(self.request(0, "GET", path))
                .await
                .ok()
                .filter(|answer| answer.status == 200)
        })
        .await
        .json()
    }

    /// Whether to send it again.
    async fn send(&self, gateway: usize, article: usize, command: Command, key: &str) -> bool {
        let (method, path, body) = match command {
            Command::Save {
                expected,
                side,
                mark,
                ..
            } => {
                let mut draft = draft(&format!("~m{mark}m"));
                match side.map(|side| LOCALES[side]) {
                    Some(locale) => (
                        "PUT",
                        format!("draft/{locale}"),
                        json!({ "expectedDraftRevision": expected, "edition": draft["editions"][locale].take() }),
                    ),
                    None => (
                        "PUT",
                        "draft".into(),
                        json!({ "expectedDraftRevision": expected, "draft": draft }),
                    ),
                }
            }
            Command::Publish { draft, state, .. } => (
                "POST",
                "publish".into(),
                json!({ "expectedDraftRevision": draft, "expectedStateRevision": state }),
            ),
            Command::Unpublish { published, state } => (
                "POST",
                "unpublish".into(),
                json!({ "expectedPublishedRevision": published, "expectedStateRevision": state }),
            ),
            Command::Schedule {
                draft,
                state,
                version,
                at,
                ..
            } => {
                let at = jiff::Timestamp::from_microsecond(at).unwrap();
                let body = json!({ "expectedDraftRevision": draft, "expectedStateRevision": state, "expectedScheduleVersion": version, "at": at });
                ("POST", "schedule".into(), body)
            }
            Command::Cancel { id } => ("DELETE", "schedule".into(), json!({ "id": id })),
            Command::Rollback { to, state } => (
                "POST",
                "rollback".into(),
                json!({ "toStateRevision": to, "expectedStateRevision": state }),
            ),
        };
        let request = self
            .request(gateway, method, &format!("articles/a{article}/{path}"))
            .header("idempotency-key", key)
            .json(&body);
        let start = now();
        let answer = Answer::attempt(request).await.ok();
        let should_repeat = answer.as_ref().is_none_or(|answer| answer.status == 503);
        let outcome = outcome(answer);
        if matches!(outcome, Outcome::Committed { state, replayed: false, .. } if command.state() != Some(state))
        {
            self.transitions.fetch_add(1, Relaxed);
        }
        self.articles[article].lock().unwrap().writes.push(Write {
            command,
            outcome,
            start,
            end: now(),
        });
        should_repeat
    }

    /// What an editor does next, having looked at the article.
    async fn choose(&self, article: usize, random: &mut StdRng) -> Option<Command> {
        let found = Answer::attempt(self.request(
            random.random_range(0..2),
            "GET",
            &format!("articles/a{article}"),
        ))
        .await
        .ok()
        .filter(|found| found.status < 500)?
        .json();
        let [draft, published, state] = ["draftRevision", "publishedRevision", "stateRevision"]
            .map(|name| found[name].as_u64().unwrap_or(0));
        let saw = marks(&found);
        let is_live = found["state"] == "published";
        let save = |side| Command::Save {
            expected: draft,
            side,
            mark: self.marks.fetch_add(1, Relaxed),
            saw,
        };
        let version = found["scheduleVersion"].as_u64().unwrap_or(0);
        // A pending schedule is mostly left to fire, and sometimes raced.
        if let Some(id) = found["schedule"]["id"].as_u64() {
            match random.random_range(0..12) {
                0 => return Some(Command::Cancel { id }),
                1 => {}
                2 => return Some(save(None)),
                _ => return None,
            }
        }
        Some(match random.random_range(0..10) {
            _ if draft == 0 => save(None),
            side @ (0 | 1) => save(Some(side)),
            2 | 3 if is_live => Command::Unpublish { published, state },
            4 if state > 0 => Command::Rollback {
                to: state - random.random_range(0..state.min(5)),
                state,
            },
            5 if random.random_ratio(1, 3) => Command::Schedule {
                draft,
                state,
                saw,
                version,
                at: now() + 200_000,
            },
            _ if is_live && draft == published => save(None),
            _ => Command::Publish { draft, state, saw },
        })
    }

    /// Ends after the step in which `is_over` comes to hold.
    pub async fn edit(&self, seed: u64, is_over: impl Fn() -> bool) {
        let mut random = StdRng::seed_from_u64(seed);
        let mut held = Vec::new();
        let mut pace = crate::robustness::pace::Pace::default();
        while !is_over() {
            pace.next_turn().await;
            let article = random.random_range(0..self.articles.len());
            let Some(command) = self.choose(article, &mut random).await else {
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let key = if random.random() {
                format!("{:x}", random.random::<u64>())
            } else {
                String::new()
            };
            held.insert(0, (article, command, key));
            held.truncate(20);
            let age = if random.random_ratio(1, 8) {
                random.random_range(0..held.len())
            } else {
                0
            };
            let (article, command, key) = &held[age];
            if random.random_ratio(1, 5) {
                tokio::join!(
                    self.send(0, *article, *command, key),
                    self.send(1, *article, *command, key)
                );
                continue;
            }
            // Some callers give up, and leave the effects to the outbox.
            for _ in 0..random.random_range(1..4) {
                if !self
                    .send(random.random_range(0..2), *article, *command, key)
                    .await
                {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }

    pub async fn look(&self, gateway: usize, article: usize, side: usize, prefix: &str) {
        let request = self.gateways[gateway][1].request(
            "GET",
            &format!("{prefix}/{}/articles/a{article}", LOCALES[side]),
        );
        let start = now();
        let seen = match Answer::attempt(request).await {
            Ok(page) if page.status == 200 => Seen::Text {
                side,
                mark: mark_in(&page.text()),
            },
            Ok(page) if page.status == 404 => Seen::Missing,
            Ok(page) if page.status == 410 => Seen::Gone,
            _ => Seen::Failed,
        };
        self.articles[article].lock().unwrap().reads.push(Read {
            seen,
            is_list: false,
            start,
            end: now(),
        });
    }

    /// One answer is a read of every article.
    async fn look_at_list(&self, gateway: usize, side: usize) {
        let request = self.gateways[gateway][1]
            .request("GET", &format!("/api/v1/{}/articles", LOCALES[side]));
        let start = now();
        let answer = Answer::attempt(request)
            .await
            .ok()
            .filter(|answer| answer.status == 200);
        let end = now();
        let listed = answer.map(|answer| answer.json()["articles"].take());
        for (number, article) in self.articles.iter().enumerate() {
            let seen = listed.as_ref().map_or(Seen::Failed, |listed| {
                let own = listed
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|one| one["slug"] == format!("a{number}"));
                own.map_or(Seen::Unlisted, |own| Seen::Text {
                    side,
                    mark: mark_in(own["title"].as_str().unwrap()),
                })
            });
            article.lock().unwrap().reads.push(Read {
                seen,
                is_list: true,
                start,
                end,
            });
        }
    }

    /// Alternates languages and gateways on one article at a time.
    pub async fn read(&self, seed: u64, is_over: impl Fn() -> bool) {
        let mut random = StdRng::seed_from_u64(seed);
        while !is_over() {
            let article = random.random_range(0..self.articles.len());
            for turn in 0..4 {
                self.look(
                    random.random_range(0..2),
                    article,
                    turn % 2,
                    if random.random_ratio(1, 4) {
                        "/api/v1"
                    } else {
                        ""
                    },
                )
                .await;
            }
            self.look_at_list(random.random_range(0..2), random.random_range(0..2))
                .await;
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Fills in how the article ended up.
    pub async fn conclude(&self, article: usize, delivered: &[(String, Value)]) {
        let settled = now();
        let path = format!("articles/a{article}");
        let mut releases = Vec::new();
        let mut token = String::new();
        for (gateway, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            self.look(gateway, article, side, "").await;
        }
        loop {
            let page = self
                .get(&format!("{path}/releases?pageSize=200&pageToken={token}"))
                .await;
            for release in page["releases"].as_array().unwrap() {
                let content = self
                    .get(&format!("{path}/releases/{}", release["stateRevision"]))
                    .await;
                releases.push(Release {
                    event: release["eventId"].as_str().unwrap().into(),
                    state: release["stateRevision"].as_u64().unwrap(),
                    published: release["publishedRevision"].as_u64().unwrap(),
                    rolled_back_to: release["rolledBackTo"].as_u64(),
                    is_scheduled: release["scheduled"] == true,
                    marks: (release["state"] == "published").then(|| marks(&content)),
                    at: release["time"]
                        .as_str()
                        .unwrap()
                        .parse::<jiff::Timestamp>()
                        .unwrap()
                        .as_microsecond(),
                });
            }
            token = page["nextPageToken"].as_str().unwrap().into();
            if token.is_empty() {
                break;
            }
        }
        releases.reverse();
        let draft = marks(&self.get(&path).await);
        let slug = format!("a{article}");
        let delivered = delivered
            .iter()
            .filter(|(_, event)| event["data"]["slug"] == *slug)
            .map(|(id, _)| id.clone())
            .collect();
        let mut record = self.articles[article].lock().unwrap();
        *record = Article {
            releases,
            draft,
            delivered,
            settled,
            ..std::mem::take(&mut record)
        };
    }
}
