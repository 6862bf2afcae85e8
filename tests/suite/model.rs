//! Random saves, transitions, schedules, retries and delayed commands, against a model of one article.

use diptych_tests::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::workflow::edition;

const LOCALES: [&str; 2] = ["zh", "en"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Command {
    Save {
        expected: u64,
        text: u32,
    },
    SaveEdition {
        expected: u64,
        side: usize,
        text: u32,
    },
    Publish {
        draft: u64,
        state: u64,
    },
    Unpublish {
        published: u64,
        state: u64,
    },
    Rollback {
        to: u64,
        state: u64,
    },
    Schedule {
        draft: u64,
        state: u64,
    },
}

/// A draft revision, and the text of each edition.
type Pair = (u64, [u32; 2]);

#[derive(Default)]
struct Model {
    draft: Pair,
    edited: [u64; 2],
    published: u64,
    /// What each transition made live.
    releases: Vec<Option<Pair>>,
    last: Option<Command>,
    scheduled: Option<(Command, Pair)>,
}

impl Model {
    fn state(&self) -> u64 {
        self.releases.len() as u64
    }

    fn live(&self) -> Option<Pair> {
        *self.releases.last()?
    }

    fn write(&mut self, sides: &[usize], text: u32) {
        self.draft.0 += 1;
        for side in sides {
            self.draft.1[*side] = text;
            self.edited[*side] = self.draft.0;
        }
    }

    fn transition(&mut self, command: Option<Command>, next: Option<Pair>) {
        if next != self.live() || !matches!(command, Some(Command::Publish { .. })) {
            self.releases.push(next);
            self.published = next.map_or(self.published, |(revision, _)| revision);
            self.last = command;
            self.scheduled = None;
        }
    }

    /// The reason for refusing the command, or else whether it is answered as a replay.
    fn apply(&mut self, command: Command) -> Result<bool, &'static str> {
        use Command::*;
        match command {
            Save { expected, text } if expected == self.draft.0 => self.write(&[0, 1], text),
            Save { expected, text } if (expected + 1, [text; 2]) == self.draft => {}
            SaveEdition { side, text, .. } if self.draft.1[side] == text => {}
            SaveEdition {
                expected,
                side,
                text,
            } if self.edited[side] <= expected => self.write(&[side], text),
            Save { .. } | SaveEdition { .. } => return Err("DRAFT_REVISION_STALE"),
            _ if self.last == Some(command)
                || self.scheduled.is_some_and(|(made, _)| made == command) =>
            {
                return Ok(true);
            }
            Publish { draft, .. } | Schedule { draft, .. } if draft != self.draft.0 => {
                return Err("DRAFT_REVISION_STALE");
            }
            Unpublish { published, .. } if published != self.published => {
                return Err("PUBLISHED_REVISION_STALE");
            }
            Publish { state, .. }
            | Unpublish { state, .. }
            | Rollback { state, .. }
            | Schedule { state, .. }
                if state != self.state() =>
            {
                return Err("STATE_REVISION_STALE");
            }
            Publish { .. } => self.transition(Some(command), Some(self.draft)),
            Unpublish { .. } if self.live().is_none() => return Err("NOT_PUBLISHED"),
            Unpublish { .. } => self.transition(Some(command), None),
            Rollback { to, .. } => {
                let release = self
                    .releases
                    .get(to as usize - 1)
                    .ok_or("NOT_FOUND")?
                    .ok_or("INVALID_REQUEST")?;
                self.transition(Some(command), Some(release));
            }
            Schedule { .. } => self.scheduled = Some((command, self.draft)),
        }
        Ok(false)
    }
}

async fn send(site: &Site, slug: &str, command: Command) -> Answer {
    match command {
        Command::Save { expected, text } => {
            site.save(slug, expected, draft(&format!("v{text}v"))).await
        }
        Command::SaveEdition {
            expected,
            side,
            text,
        } => {
            site.save_edition(
                slug,
                LOCALES[side],
                expected,
                &edition(LOCALES[side], &format!("v{text}v")),
            )
            .await
        }
        Command::Publish { draft, state } => site.publish(slug, draft, state).await,
        Command::Unpublish { published, state } => site.unpublish(slug, published, state).await,
        Command::Rollback { to, state } => site.rollback(slug, to, state).await,
        Command::Schedule { draft, state } => {
            site.schedule(slug, draft, state, "2099-01-01T00:00:00Z")
                .await
        }
    }
}

async fn compare(site: &Site, slug: &str, model: &Model, at: &str) {
    let found = site.article(slug).await;
    assert_eq!(
        json!([
            found["draftRevision"],
            found["publishedRevision"],
            found["stateRevision"],
            found["schedule"]["draftRevision"]
        ]),
        json!([
            model.draft.0,
            model.published,
            model.state(),
            model.scheduled.map(|(_, (revision, _))| revision)
        ]),
        "{at}"
    );
    for (side, locale) in LOCALES.into_iter().enumerate() {
        assert!(
            found["draft"]["editions"][locale]
                .to_string()
                .contains(&format!("v{}v", model.draft.1[side])),
            "{at}"
        );
        let page = site.public.page(locale, slug).await;
        let list = site.public.get(&format!("/{locale}/")).await;
        match model.live() {
            Some((_, texts)) => assert!(page.shows(&format!("v{}v", texts[side])), "{at}"),
            None => assert_eq!(
                page.status,
                if model.state() == 0 { 404 } else { 410 },
                "{at}"
            ),
        }
        assert_eq!(
            list.shows(&format!("/articles/{slug}\"")),
            model.live().is_some(),
            "{at}"
        );
    }
}

on_both_stores!(the_service_agrees_with_the_model);

async fn the_service_agrees_with_the_model(site: Site) {
    let mut outcomes = std::collections::BTreeSet::new();
    for seed in 0..6 {
        let mut random = StdRng::seed_from_u64(seed);
        let slug = format!("s{seed}");
        let mut model = Model::default();
        let mut made = vec![Command::Save {
            expected: 0,
            text: 0,
        }];
        for step in 0..80 {
            // Otherwise the new command is held back, and an earlier one is repeated or arrives late.
            let age = [0, 0, 0, 1, 2, random.random_range(0..12)][random.random_range(0..6)];
            let command = made[made.len().saturating_sub(1 + age)];
            let answer = send(&site, &slug, command).await.json();
            let expected = model.apply(command);
            let at = format!("seed {seed}, step {step}, {command:?}");
            assert_eq!(
                answer["reason"]
                    .as_str()
                    .map_or(Ok(answer["replayed"] == true), Err),
                expected,
                "{at}"
            );
            outcomes.insert(expected);
            compare(&site, &slug, &model, &at).await;
            let draft = model.draft.0;
            let state = model.state();
            let text = step + 1;
            made.push(match random.random_range(0..8) {
                0 => Command::Save {
                    expected: draft,
                    text,
                },
                side @ (1 | 2) => Command::SaveEdition {
                    expected: draft,
                    side: side - 1,
                    text,
                },
                3 | 4 => Command::Publish { draft, state },
                5 => Command::Unpublish {
                    published: model.published,
                    state,
                },
                6 => Command::Rollback {
                    to: random.random_range(1..=state + 1),
                    state,
                },
                _ => Command::Schedule { draft, state },
            });
        }
        // At the end one schedule is let fire, after a save that it must not publish.
        let pinned = model.draft;
        site.schedule(&slug, pinned.0, model.state(), &in_seconds(1))
            .await
            .ok();
        send(
            &site,
            &slug,
            Command::Save {
                expected: pinned.0,
                text: 999,
            },
        )
        .await
        .ok();
        model.write(&[0, 1], 999);
        model.transition(None, Some(pinned));
        until("it fires", 15, async || {
            site.article(&slug).await["schedule"].is_null()
        })
        .await;
        site.post("purge", json!({})).await.ok();
        compare(
            &site,
            &slug,
            &model,
            &format!("seed {seed}, after its schedule"),
        )
        .await;
    }
    assert_eq!(
        outcomes.len(),
        8,
        "the runs must reach every outcome: {outcomes:?}"
    );
}
