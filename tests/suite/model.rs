//! Random saves, publishes, withdrawals, retries and delayed commands, against a model of one article.

use diptych_tests::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Command {
    Save { expected: u64, text: u32 },
    Publish { draft: u64, state: u64 },
    Unpublish { published: u64, state: u64 },
}

#[derive(Default)]
struct Model {
    draft: u64,
    published: u64,
    state: u64,
    text: u32,
    live: Option<u32>,
    last: Option<Command>,
}

impl Model {
    /// The reason for refusing the command, or else whether it is answered as a replay.
    fn apply(&mut self, command: Command) -> Result<bool, &'static str> {
        match command {
            Command::Save { expected, text } if expected == self.draft => {
                (self.draft, self.text) = (expected + 1, text)
            }
            Command::Save { expected, text } if expected + 1 == self.draft && text == self.text => {}
            Command::Save { .. } => return Err("DRAFT_REVISION_STALE"),
            _ if self.draft == 0 => return Err("NOT_FOUND"),
            _ if self.last == Some(command) => return Ok(true),
            Command::Publish { draft, .. } if draft != self.draft => return Err("DRAFT_REVISION_STALE"),
            Command::Unpublish { published, .. } if published != self.published => {
                return Err("PUBLISHED_REVISION_STALE");
            }
            Command::Publish { state, .. } | Command::Unpublish { state, .. } if state != self.state => {
                return Err("STATE_REVISION_STALE");
            }
            Command::Publish { .. } if self.live.is_some() && self.published == self.draft => {}
            Command::Publish { .. } => {
                (self.published, self.live, self.state, self.last) =
                    (self.draft, Some(self.text), self.state + 1, Some(command))
            }
            Command::Unpublish { .. } if self.live.is_none() => return Err("NOT_PUBLISHED"),
            Command::Unpublish { .. } => {
                (self.live, self.state, self.last) = (None, self.state + 1, Some(command))
            }
        }
        Ok(false)
    }
}

on_both_stores!(the_service_agrees_with_the_model);

async fn the_service_agrees_with_the_model(site: Site) {
    let mut outcomes = std::collections::BTreeSet::new();
    for seed in 0..8 {
        let (mut random, slug, mut model, mut made) =
            (StdRng::seed_from_u64(seed), format!("s{seed}"), Model::default(), Vec::new());
        for step in 0..60 {
            let fresh = match random.random_range(0..5) {
                0 | 1 => Command::Save { expected: model.draft, text: step },
                2 | 3 => Command::Publish { draft: model.draft, state: model.state },
                _ => Command::Unpublish { published: model.published, state: model.state },
            };
            made.push(fresh);
            // Otherwise the new command is held back, and an earlier one is repeated or arrives late.
            let age = [0, 0, 0, 1, 2, random.random_range(0..12)][random.random_range(0..6)];
            let command = made[made.len().saturating_sub(1 + age)];
            let answer = match command {
                Command::Save { expected, text } => {
                    site.save(&slug, expected, draft(&format!("v{text}v"))).await
                }
                Command::Publish { draft, state } => site.publish(&slug, draft, state).await,
                Command::Unpublish { published, state } => site.unpublish(&slug, published, state).await,
            };
            let (answer, expected, at) =
                (answer.json(), model.apply(command), format!("seed {seed}, step {step}, {command:?}"));
            assert_eq!(
                answer["reason"].as_str().map_or(Ok(answer["replayed"] == true), Err),
                expected,
                "{at}"
            );
            outcomes.insert(expected);
            if model.draft > 0 {
                let found = site.article(&slug).await;
                let revisions =
                    json!([found["draftRevision"], found["publishedRevision"], found["stateRevision"]]);
                assert_eq!(revisions, json!([model.draft, model.published, model.state]), "{at}");
            }
            for locale in ["zh", "en"] {
                let (page, list) =
                    (site.public.page(locale, &slug).await, site.public.get(&format!("/{locale}/")).await);
                match model.live {
                    Some(text) => assert!(page.shows(&format!("v{text}v")), "{at}"),
                    None => assert_eq!(page.status, if model.state == 0 { 404 } else { 410 }, "{at}"),
                }
                assert_eq!(list.shows(&format!("/articles/{slug}\"")), model.live.is_some(), "{at}");
            }
        }
    }
    assert_eq!(outcomes.len(), 7, "the runs must reach every outcome: {outcomes:?}");
}
