//! Three people race edits, reviews and every verb. What went live is then held against what each of them was told.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use diptych_tests::*;
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::{Holder, on_both_stores};

const SLUGS: [&str; 2] = ["a", "b"];
const STEPS: usize = 160;

on_both_stores!(["--require-approval", "true"] => nothing_unapproved_ever_goes_live);

/// Of one article.
#[derive(Clone, Default)]
struct History {
    /// Each revision's author and title. A save that changed nothing has no author.
    saves: BTreeMap<u64, (Option<&'static str>, String)>,
    /// The revision, the approver, and the published revision at some moment around it, at its highest.
    approvals: Vec<(u64, &'static str, u64)>,
    /// Each release's draft revision and title, and whether it is of text that was live before.
    releases: Vec<(u64, String, bool)>,
}

fn violations(history: &History) -> Vec<String> {
    let mut found = Vec::new();
    for &(revision, approver, live) in &history.approvals {
        let mut changes = history
            .saves
            .iter()
            .filter(|(number, _)| (live + 1..=revision).contains(number));
        if changes.any(|(_, (author, _))| *author == Some(approver)) {
            found.push(format!(
                "{approver} approved their own change in {revision}"
            ));
        }
    }
    let mut was_live = BTreeSet::new();
    for (revision, title, is_a_repeat) in &history.releases {
        let is_allowed = match is_a_repeat {
            true => was_live.contains(revision),
            false => history
                .approvals
                .iter()
                .any(|(approved, ..)| approved == revision),
        };
        if !is_allowed || history.saves[revision].1 != *title {
            found.push(format!("{revision} went live unapproved"));
        }
        was_live.insert(*revision);
    }
    found
}

#[test]
fn the_checker_finds_each_kind_of_violation() {
    let good = History {
        saves: [
            (1, (Some("ann"), "one".into())),
            (2, (Some("bo"), "two".into())),
        ]
        .into(),
        approvals: vec![(1, "bo", 0), (2, "ann", 1)],
        releases: vec![
            (1, "one".into(), false),
            (2, "two".into(), false),
            (1, "one".into(), true),
        ],
    };
    assert!(violations(&good).is_empty());
    let faults: [fn(&mut History); 4] = [
        |history| history.approvals.truncate(1),
        |history| history.approvals[1].2 = 0,
        |history| history.releases[0].1 = "two".into(),
        |history| history.releases[1].2 = true,
    ];
    for fault in faults {
        let mut bad = good.clone();
        fault(&mut bad);
        assert_eq!(violations(&bad).len(), 1);
    }
}

fn title_in(answer: &Value) -> String {
    answer["draft"]["editions"]["en"]["title"]
        .as_str()
        .unwrap()
        .into()
}

/// Mostly the step that the article is ready for, so that much goes live. Else any.
fn choose(article: &Value, random: &mut StdRng) -> &'static str {
    const ALL: [&str; 12] = [
        "save",
        "restore",
        "review",
        "review/approve",
        "review/reject",
        "publish",
        "schedule",
        "launch",
        "scheduled launch",
        "rollback",
        "rerender",
        "unpublish",
    ];
    let usual = match article["reviewStatus"].as_str().unwrap() {
        _ if article["hasUnpublishedChanges"] == false => "save",
        "waiting" => "review/approve",
        "approved" => ALL[random.random_range(5..9)],
        _ => "review",
    };
    if random.random_bool(0.55) {
        usual
    } else {
        ALL[random.random_range(..ALL.len())]
    }
}

async fn act(site: &Node, name: &'static str, seed: u64, histories: &Mutex<[History; 2]>) {
    let person = Holder::named(site, name);
    let mut random = StdRng::seed_from_u64(seed);
    for step in 0..STEPS {
        let place = random.random_range(..SLUGS.len());
        let slug = SLUGS[place];
        let article = site.article(slug).await;
        let revision = article["draftRevision"].as_u64().unwrap();
        let state = article["stateRevision"].as_u64().unwrap();
        let earlier = random.random_range(1..=state.max(1));
        let item = json!({ "slug": slug, "expectedDraftRevision": revision, "expectedStateRevision": state });
        let soon = (jiff::Timestamp::now() + std::time::Duration::from_millis(300)).to_string();
        let at_revision = json!({ "expectedDraftRevision": revision });
        let post = async |route: &str, body| {
            person
                .send("POST", &format!("articles/{slug}/{route}"), body)
                .await
        };
        // Once all three have written, nobody is left to approve.
        let verb = match choose(&article, &mut random) {
            "save" | "restore" if name == "cy" => "review/approve",
            verb => verb,
        };
        let answer = match verb {
            "save" => person.save(slug, revision, draft(&format!("{name} {step}"))).await,
            "restore" => post(&format!("releases/{earlier}/restore"), at_revision).await,
            "publish" => post(verb, item).await,
            "schedule" => post(verb, json!({ "expectedDraftRevision": revision, "expectedStateRevision": state, "at": soon })).await,
            "launch" => person.send("POST", "launches", json!({ "items": [item] })).await,
            "scheduled launch" => person.send("POST", "launches", json!({ "items": [item], "at": soon })).await,
            "rollback" => post(verb, json!({ "toStateRevision": earlier, "expectedStateRevision": state })).await,
            "rerender" => post(verb, json!({ "expectedStateRevision": state })).await,
            "unpublish" => post(verb, json!({ "expectedPublishedRevision": article["publishedRevision"], "expectedStateRevision": state })).await,
            _ => post(verb, at_revision).await,
        };
        if answer.status != 200 {
            assert_eq!(
                answer.json()["stateCommitted"],
                false,
                "{verb}: {}",
                answer.text()
            );
            continue;
        }
        let answer = answer.json();
        if verb == "review/approve" && answer["review"]["decidedBy"] == name {
            let live = highest_live_since(site, slug, state).await;
            histories.lock().unwrap()[place]
                .approvals
                .push((revision, name, live));
        }
        if ["save", "restore"].contains(&verb) {
            let saved = answer["draftRevision"].as_u64().unwrap();
            // Two may restore the same text at once, and the second is told of the first's revision.
            let drafts = site
                .get(&format!("articles/{slug}/drafts?pageSize=200"))
                .await
                .ok();
            let mut drafts = drafts["drafts"].as_array().unwrap().iter();
            if drafts.any(|one| one["draftRevision"] == saved && one["author"] == name) {
                let author = (title_in(&answer) != title_in(&article)).then_some(name);
                histories.lock().unwrap()[place]
                    .saves
                    .insert(saved, (author, title_in(&answer)));
            }
        }
    }
}

/// Newest first.
async fn releases(site: &Node, slug: &str) -> Vec<Value> {
    let page = site
        .get(&format!("articles/{slug}/releases?pageSize=200"))
        .await
        .ok();
    assert_eq!(page["nextPageToken"], "");
    page["releases"].as_array().unwrap().clone()
}

/// The highest revision that was the published one from this state revision on.
async fn highest_live_since(site: &Node, slug: &str, state: u64) -> u64 {
    let all = releases(site, slug).await;
    let since = all
        .iter()
        .filter(|one| one["stateRevision"].as_u64() >= Some(state));
    since
        .filter_map(|one| one["publishedRevision"].as_u64())
        .max()
        .unwrap_or(0)
}

async fn nothing_unapproved_ever_goes_live(site: Site) {
    let mut first = History::default();
    first.saves.insert(1, (Some("ann"), "Title first".into()));
    for slug in SLUGS {
        Holder::named(&site, "ann")
            .save(slug, 0, draft("first"))
            .await
            .ok();
    }
    let histories = Mutex::new([first.clone(), first]);
    let people = ["ann", "bo", "cy"].into_iter().zip(1..);
    join_all(people.map(|(name, seed)| act(&site, name, seed, &histories))).await;
    // Whatever has been scheduled is due by then.
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;

    let mut released = 0;
    for (slug, mut history) in SLUGS.into_iter().zip(histories.into_inner().unwrap()) {
        for release in releases(&site, slug)
            .await
            .iter()
            .rev()
            .filter(|one| one["state"] == "published")
        {
            let text = site
                .get(&format!(
                    "articles/{slug}/releases/{}",
                    release["stateRevision"]
                ))
                .await
                .ok();
            let is_a_repeat = !release["rolledBackTo"].is_null() || release["rerendered"] == true;
            history.releases.push((
                release["publishedRevision"].as_u64().unwrap(),
                title_in(&text),
                is_a_repeat,
            ));
            released += usize::from(!is_a_repeat);
        }
        assert_eq!(violations(&history), [""; 0], "{slug}");
    }
    assert!(released >= 4, "only {released} releases were checked");
}
