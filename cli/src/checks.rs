//! Whether what is live fits the settings, and fits together.

use std::collections::{BTreeMap, HashMap};

use anyhow::ensure;
use diptych_article::{Digest, Site, Slug, State, address::Role, limits};
use diptych_store::Store;

/// Refuses settings under which live editions would vanish. `live` are the locales that have any.
pub fn locales(
    live: impl IntoIterator<Item = String>,
    site: &Site,
    retired: &[String],
) -> anyhow::Result<()> {
    let is_meant = |code: &String| {
        site.locale(code).is_some()
            || retired
                .iter()
                .any(|other| other.trim().eq_ignore_ascii_case(code))
    };
    let lost: Vec<_> = live.into_iter().filter(|code| !is_meant(code)).collect();
    let lost = lost.join(",");
    ensure!(
        lost.is_empty(),
        "live editions in {lost} would vanish, because [[locales]] replaces the default list and lacks them; add them there, or set --retired-locales {lost}"
    );
    Ok(())
}

/// Fails for a path that two live articles have, and for a page in a cycle or too deep. A restore of a backup that
/// was made during a move can leave the first, and publishes that raced the others.
pub async fn structure(store: &Store) -> anyhow::Result<String> {
    const PAGE: usize = 200;
    const NAMED: usize = 20;
    let mut owners = HashMap::<Digest, Slug>::new();
    let mut parents = BTreeMap::new();
    let mut live = Vec::new();
    let mut faults = Vec::new();
    let mut after = String::new();
    loop {
        let page = store.transfer.slugs(&after, PAGE).await?;
        let Some((last, _)) = page.last() else { break };
        after = last.to_string();
        for (slug, _) in page {
            let Some(article) = store.articles.load(&slug).await? else {
                continue;
            };
            parents.extend(
                article
                    .placement
                    .parent
                    .map(|parent| (slug.clone(), parent)),
            );
            if article.head.state != State::Published {
                continue;
            }
            for address in article
                .placement
                .addresses
                .into_iter()
                .filter(|address| address.role == Role::Path)
            {
                let other = owners.insert(address.key, slug.clone());
                faults.extend(other.map(|other| {
                    format!("{slug} and {other} have the same path; give one another")
                }));
            }
            live.push(slug);
        }
    }
    for slug in &live {
        if std::iter::successors(Some(slug), |slug| parents.get(*slug))
            .nth(limits::DEPTH.maximum)
            .is_some()
        {
            faults.push(format!(
                "{slug} is in or below a cycle, or {}; change a parent",
                limits::DEPTH.describe()
            ));
        }
    }
    ensure!(
        faults.is_empty(),
        "{}",
        faults[..faults.len().min(NAMED)].join("\n      ")
    );
    let in_trees = live
        .iter()
        .filter(|slug| parents.contains_key(*slug))
        .count();
    Ok(format!(
        "{} chosen paths, and {in_trees} live pages with a parent",
        owners.len()
    ))
}
