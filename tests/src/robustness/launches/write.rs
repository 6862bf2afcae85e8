//! Launchers. They race each other, repeat requests, send twins, roll back, and now and then publish a member alone.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IteratorRandom};
use serde_json::{Value, json};

use super::{
    Launchers,
    group::{Group, member_draft, member_named, slug},
    record::{Attempt, Command, Item, Outcome},
};
use crate::{Answer, robustness::history::now};

/// An article as a launcher finds it.
struct Found {
    draft: u64,
    published: u64,
    state: u64,
    is_live: bool,
}

fn item_json(item: &Item) -> Value {
    let mut body = json!({ "slug": slug(item.member), "expectedStateRevision": item.state });
    if item.withdraw {
        body["withdraw"] = true.into();
        body["expectedPublishedRevision"] = item.generation.into();
    } else {
        body["expectedDraftRevision"] = item.generation.into();
    }
    body
}

fn path_and_body(command: &Command) -> (String, Value) {
    match command {
        Command::Launch { key, items } => {
            let items: Vec<_> = items.iter().map(item_json).collect();
            let body = json!({ "items": items, "name": key, "idempotencyKey": key });
            ("launches".into(), body)
        }
        Command::Rollback { of } => (format!("launches/{of}/rollback"), json!({})),
        Command::Publish(item) => (
            format!("articles/{}/publish", slug(item.member)),
            json!({ "expectedDraftRevision": item.generation, "expectedStateRevision": item.state }),
        ),
    }
}

fn committed_states(command: &Command, body: &Value) -> Vec<(usize, u64)> {
    let state = |told: &Value| told["committedStateRevision"].as_u64().unwrap();
    if let Command::Publish(item) = command {
        return vec![(item.member, state(body))];
    }
    let items = body["items"].as_array().into_iter().flatten();
    items
        .map(|item| (member_named(item["slug"].as_str().unwrap()), state(item)))
        .collect()
}

fn outcome(command: &Command, answer: &Answer) -> Outcome {
    let body = answer.json();
    let is_fresh = answer.status == 200;
    if is_fresh || body["stateCommitted"] == true {
        let id = &body[if is_fresh { "id" } else { "launchId" }];
        let is_launch = !matches!(command, Command::Publish(_));
        return Outcome::Committed {
            launch: is_launch.then(|| id.as_str().expect("a launch has an ID").into()),
            states: committed_states(command, &body),
            is_first: body["replayed"] == false,
            is_fresh,
        };
    }
    match body["stateCommitted"].as_bool() {
        None => Outcome::Unknown,
        Some(_) if answer.status == 503 => Outcome::Unavailable,
        Some(_) => Outcome::Refused {
            reason: body["reason"].as_str().unwrap().into(),
        },
    }
}

impl Launchers {
    /// Ends after the step in which `is_over` comes to hold.
    pub async fn launch(&self, seed: u64, is_over: impl Fn() -> bool) {
        let mut random = StdRng::seed_from_u64(seed);
        let mut earlier = None;
        let mut pace = crate::robustness::pace::Pace::default();
        while !is_over() {
            pace.next_turn().await;
            // Readers fill the caches meanwhile.
            let pause = Duration::from_millis(random.random_range(50..500));
            tokio::time::sleep(pause).await;
            let group = self.busy_group(&mut random);
            let Some(command) = self.choose(group, &mut random).await else {
                continue;
            };
            self.steps.fetch_add(1, Relaxed);
            self.deliver(group, &command, &mut random).await;
            // Now and then an old command arrives late.
            if random.random_ratio(1, 6)
                && let Some((group, late)) = earlier.replace((group, command))
            {
                self.deliver(group, &late, &mut random).await;
            }
        }
    }

    async fn deliver(&self, group: Group, command: &Command, random: &mut StdRng) {
        if random.random_ratio(1, 5) {
            tokio::join!(self.send(0, group, command), self.send(1, group, command));
            return;
        }
        // Some callers give up, and leave the effects to the outbox.
        for _ in 0..random.random_range(1..6) {
            if !self.send(random.random_range(0..2), group, command).await {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Whether to send it again.
    async fn send(&self, gateway: usize, group: Group, command: &Command) -> bool {
        let (path, body) = path_and_body(command);
        let request = self.request(gateway, "POST", &path).json(&body);
        let start = now();
        let answer = Answer::attempt(request).await.ok();
        let end = now();
        let should_repeat = answer.as_ref().is_none_or(|answer| answer.status == 503);
        let outcome = answer.map_or(Outcome::Unknown, |answer| outcome(command, &answer));
        if let (Command::Launch { .. }, Outcome::Committed { launch, .. }) = (command, &outcome) {
            let mut last_launches = self.last_launches.lock().unwrap();
            last_launches.insert(group.0, launch.clone().unwrap());
        }
        self.record.lock().unwrap().attempts.push(Attempt {
            command: command.clone(),
            outcome,
            start,
            end,
        });
        should_repeat
    }

    /// What a launcher does next, with the drafts saved that it needs. `None` if a request has failed.
    async fn choose(&self, group: Group, random: &mut StdRng) -> Option<Command> {
        let root = group.root();
        let found = self.find(root, random).await?;
        if !found.is_live {
            return Some(Command::Publish(self.revise(root, &found, random).await?));
        }
        let last_launch = self.last_launches.lock().unwrap().remove(&group.0);
        match (random.random_range(0..10), last_launch) {
            (0, _) => {
                let member = group.members().choose(random).unwrap();
                let found = self.find(member, random).await?;
                Some(Command::Publish(self.revise(member, &found, random).await?))
            }
            (1..=4, Some(of)) => Some(Command::Rollback { of }),
            _ => self.choose_launch(group, random).await,
        }
    }

    async fn choose_launch(&self, group: Group, random: &mut StdRng) -> Option<Command> {
        let count = random.random_range(2..=group.members().len());
        let mut items = Vec::new();
        for member in group.members().sample(random, count) {
            let found = self.find(member, random).await?;
            let live_text = Item {
                member,
                state: found.state,
                generation: found.published,
                withdraw: false,
            };
            items.push(match random.random_range(0..8) {
                0 | 1 if found.is_live && member != group.root() => Item {
                    withdraw: true,
                    ..live_text
                },
                2 if found.is_live && found.draft == found.published => live_text,
                _ => self.revise(member, &found, random).await?,
            });
        }
        let key = format!("{:x}", random.random::<u64>());
        Some(Command::Launch { key, items })
    }

    async fn find(&self, member: usize, random: &mut StdRng) -> Option<Found> {
        let path = format!("articles/{}", slug(member));
        let request = self.request(random.random_range(0..2), "GET", &path);
        let answer = Answer::attempt(request).await.ok();
        let found = answer.filter(|answer| answer.status < 500)?.json();
        let revision = |name: &str| found[name].as_u64().unwrap_or(0);
        Some(Found {
            draft: revision("draftRevision"),
            published: revision("publishedRevision"),
            state: revision("stateRevision"),
            is_live: found["state"] == "published",
        })
    }

    /// Saves the next generation, and answers the item that publishes it.
    async fn revise(&self, member: usize, found: &Found, random: &mut StdRng) -> Option<Item> {
        let generation = found.draft + 1;
        let draft = member_draft(member, generation);
        let path = format!("articles/{}/draft", slug(member));
        let request = self
            .request(random.random_range(0..2), "PUT", &path)
            .json(&json!({ "expectedDraftRevision": found.draft, "draft": draft }));
        let saved = Answer::attempt(request).await.ok()?;
        (saved.status == 200).then_some(Item {
            member,
            state: found.state,
            generation,
            withdraw: false,
        })
    }
}
