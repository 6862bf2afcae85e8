//! Two editors write in both editions from pages that they seldom reload. A model knows which version of each
//! paragraph was last followed.

use diptych_tests::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::{open, pair, write};

on_both_stores!(drift_is_honest_with_stale_pages);

const PARAGRAPHS: usize = 5;
const LOCALES: [&str; 2] = ["en", "zh"];

/// The version of each paragraph: of the lead, and of its translation.
type Versions = [[u32; PARAGRAPHS]; 2];

fn paragraph(edition: usize, place: usize, version: u32) -> String {
    let name = format!("`step{place}` {}", 100 + place);
    let mark = char::from_u32(0x4e00 + version).unwrap();
    match edition {
        0 => format!("Do {name} in the way of v{version}."),
        _ => format!("按{mark}的方式做 {name}。"),
    }
}

fn body(edition: usize, versions: &Versions) -> String {
    Vec::from_iter((0..PARAGRAPHS).map(|place| paragraph(edition, place, versions[edition][place])))
        .join("\n\n")
}

#[derive(Clone, Default)]
struct Page {
    revision: u64,
    versions: Versions,
    /// Each open change's ID, paragraph, and the versions that it went from and to.
    changes: Vec<(Value, usize, [u32; 2])>,
}

async fn run(site: &Site, slug: &str, random: &mut StdRng) -> [usize; 3] {
    let mut now = Page {
        revision: 1,
        ..Page::default()
    };
    let mut followed = [0; PARAGRAPHS];
    let mut first = pair(&body(1, &now.versions), &body(0, &now.versions));
    first["details"] = json!({ "lead": "en" });
    site.save(slug, 0, first).await.ok();
    let mut pages = [now.clone(), now.clone()];
    // Conflicts, edits that closed a change, and edits of a changed paragraph that did not.
    let mut counts = [0; 3];
    for version in 1..=80 {
        let page = &mut pages[random.random_range(0..2)];
        let place = random.random_range(0..PARAGRAPHS);
        match random.random_range(0..10) {
            0 => *page = now.clone(),
            1 if let Some((id, place, seen)) = page.changes.pop() => {
                let dismissal = json!({ "expectedDraftRevision": page.revision, "changes": [id] });
                site.post(&format!("articles/{slug}/draft/zh/current"), dismissal)
                    .await
                    .ok();
                if seen == [followed[place], now.versions[0][place]] {
                    followed[place] = seen[1];
                }
            }
            choice => {
                let edition = choice % 2;
                let mut mine = page.versions;
                mine[edition][place] = version;
                let text = body(edition, &mine);
                let answer = write(
                    site,
                    slug,
                    LOCALES[edition],
                    page.revision,
                    &text,
                    json!({ "merge": true }),
                )
                .await;
                if page.versions[edition][place] == now.versions[edition][place] {
                    now.revision = answer.ok()["draftRevision"].as_u64().unwrap();
                    now.versions[edition][place] = version;
                    let has_seen_it = page.versions[0][place] == now.versions[0][place];
                    if edition == 1 && followed[place] != now.versions[0][place] {
                        counts[if has_seen_it { 1 } else { 2 }] += 1;
                        followed[place] = if has_seen_it {
                            now.versions[0][place]
                        } else {
                            followed[place]
                        };
                    }
                } else {
                    answer.problem(409, "DRAFT_REVISION_STALE");
                    counts[0] += 1;
                }
                *page = now.clone();
            }
        }

        let behind = Vec::from_iter(
            (0..PARAGRAPHS).filter(|place| followed[*place] != now.versions[0][*place]),
        );
        let expected = behind.iter().map(|&place| {
            let [lead, own] =
                [0, 1].map(|edition| paragraph(edition, place, now.versions[edition][place]));
            json!([paragraph(0, place, followed[place]), lead, own])
        });
        let changes = open(site, slug, "zh").await;
        let found = changes
            .iter()
            .map(|it| json!([it["was"], it["now"], it["counterpart"]["text"]]));
        assert_eq!(
            Vec::from_iter(found),
            Vec::from_iter(expected),
            "{slug}, step {version}"
        );
        let article = site.article(slug).await;
        assert_eq!(
            article["staleLocales"],
            json!(&["zh"][..behind.len().min(1)])
        );
        for (edition, locale) in LOCALES.iter().enumerate() {
            assert_eq!(
                article["draft"]["editions"][locale]["markdown"],
                body(edition, &now.versions)
            );
        }
        let known = changes.iter().zip(behind);
        now.changes = known
            .map(|(it, place)| {
                (
                    it["id"].clone(),
                    place,
                    [followed[place], now.versions[0][place]],
                )
            })
            .collect();
    }
    counts
}

async fn drift_is_honest_with_stale_pages(site: Site) {
    let mut counts = [0; 3];
    for seed in 0..3 {
        let own = run(
            &site,
            &format!("seed-{seed}"),
            &mut StdRng::seed_from_u64(seed),
        )
        .await;
        counts = [0, 1, 2].map(|kind| counts[kind] + own[kind]);
    }
    assert!(counts.iter().all(|count| *count >= 3), "{counts:?}");
}
