//! Completes the record with what the store has, once everything has healed.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::{
    Launchers,
    group::{Group, slug},
    read::Page,
    record::{Launch, Record, Release},
};
use crate::{Answer, Webhook, robustness::history::now, until};

/// `None` if it is empty.
fn text(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty());
    text.map(Into::into)
}

fn release(found: &Value, delivered: &HashSet<String>) -> Release {
    let generation = found["publishedRevision"].as_u64().unwrap();
    let time: jiff::Timestamp = found["time"].as_str().unwrap().parse().unwrap();
    Release {
        state: found["stateRevision"].as_u64().unwrap(),
        generation: (found["state"] == "published").then_some(generation),
        launch: text(&found["launchId"]),
        is_delivered: delivered.contains(found["eventId"].as_str().unwrap()),
        at: time.as_microsecond(),
    }
}

fn launch(found: &Value) -> Launch {
    Launch {
        id: text(&found["id"]).unwrap(),
        name: text(&found["name"]).unwrap_or_default(),
        rollback_of: text(&found["rollbackOf"]),
    }
}

impl Launchers {
    pub async fn conclude(self, webhook: &Webhook) -> Record {
        let groups = (0..self.busy_groups().end).map(Group);
        let mut histories = BTreeMap::new();
        for member in groups.clone().flat_map(Group::members) {
            histories.insert(member, self.delivered_history(member).await);
        }
        let settled = now();
        for page in groups.flat_map(Page::popular) {
            tokio::join!(self.look(0, &page), self.look(1, &page));
        }
        let launches = self.list("launches", "launches").await;
        let delivered = webhook.accepted().into_iter().map(|(id, _)| id).collect();
        let releases = histories.into_iter().map(|(member, history)| {
            let oldest_first = history.iter().rev();
            let releases = oldest_first.map(|found| release(found, &delivered));
            (member, releases.collect())
        });
        Record {
            releases: releases.collect(),
            launches: launches.iter().map(launch).collect(),
            settled,
            ..self.record.into_inner().unwrap()
        }
    }

    /// A member's releases, newest first, once every consumer has had them.
    async fn delivered_history(&self, member: usize) -> Vec<Value> {
        let article = format!("articles/{}", slug(member));
        let found = self.get(&article).await.json();
        let last = found["stateRevision"].as_u64().unwrap_or(0);
        if last == 0 {
            return Vec::new();
        }
        until("Effects follow commits", 120, async || {
            let path = format!("{article}/releases/{last}/deliveries");
            let found = self.get(&path).await.ok();
            let deliveries = found["deliveries"].as_array().unwrap();
            deliveries.iter().all(|one| one["status"] == "delivered")
        })
        .await;
        self.list(&format!("{article}/releases"), "releases").await
    }

    async fn get(&self, path: &str) -> Answer {
        Answer::settled(self.request(0, "GET", path)).await
    }

    /// The entries of every page.
    async fn list(&self, path: &str, field: &str) -> Vec<Value> {
        let mut entries = Vec::new();
        let mut next = Some(String::new());
        while let Some(token) = next {
            let path = format!("{path}?pageSize=200&pageToken={token}");
            let page = self.get(&path).await.ok();
            entries.extend_from_slice(page[field].as_array().unwrap());
            next = text(&page["nextPageToken"]);
        }
        entries
    }
}
