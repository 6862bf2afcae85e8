//! Where an article stands on the site: its addresses, its place in a tree, and its terms. Each commit writes it
//! from the snapshot, and a withdrawal leaves it, so that addresses answer 410 and children keep their ancestors.

use serde::{Deserialize, Serialize};

use crate::{
    Digest, Paths, Slug, Snapshot, Term, TermKind,
    address::{self, Address, Role},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Placement {
    /// That of the commit that wrote it. A release of format 1 commits without writing one.
    pub state_revision: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Slug>,
    pub order: i32,
    /// Changes with anything that a tree shows of the article. `None` if that is not known.
    pub tree_entry: Option<Digest>,
    pub has_details: bool,
    pub terms: Vec<Term>,
    pub locales: Vec<String>,
    pub paths: Paths,
    pub addresses: Vec<Address>,
}

impl Placement {
    /// That of an article whose last commit was made by a release of format 1, from what that indexed.
    pub fn of_format_1(
        state_revision: u32,
        topic: &str,
        locales: Vec<String>,
        aliases: Vec<(String, String)>,
    ) -> Self {
        let address = |(path, locale): (String, String)| Address {
            key: address::key(&path),
            locale,
            role: Role::Alias,
            generation: 0,
        };
        Self {
            state_revision,
            terms: Vec::from_iter(Slug::new(topic).map(|slug| Term {
                kind: TermKind::Topic,
                slug,
            })),
            locales,
            addresses: aliases.into_iter().map(address).collect(),
            ..Self::default()
        }
    }

    /// The placement after the next transition, which makes `snapshot` live or else withdraws the article.
    pub fn after(&self, snapshot: Option<&Snapshot>, granted: &[Address]) -> Self {
        let state_revision = self.state_revision.saturating_add(1);
        let Some(snapshot) = snapshot else {
            let tree_entry = Some(Digest::of(b"withdrawn"));
            return Self {
                state_revision,
                tree_entry,
                terms: Vec::new(),
                ..self.clone()
            };
        };
        let details = snapshot.released_details();
        Self {
            state_revision,
            parent: details.article.parent(),
            order: details.article.order,
            tree_entry: Some(tree_entry(snapshot)),
            has_details: !details.is_empty(),
            terms: snapshot.terms().map(|(term, _)| term).collect(),
            locales: snapshot.editions.keys().cloned().collect(),
            paths: details.paths(),
            addresses: address::after_release(&self.addresses, &address::wishes(snapshot), granted),
        }
    }

    pub fn earlier_paths(&self) -> usize {
        self.addresses
            .iter()
            .filter(|address| address.role == Role::Earlier)
            .count()
    }
}

fn tree_entry(snapshot: &Snapshot) -> Digest {
    let details = &snapshot.details;
    let editions: Vec<_> = snapshot
        .editions
        .iter()
        .map(|(locale, edition)| {
            let source = &edition.source;
            (
                locale,
                &source.title,
                &source.description,
                &source.details.nav_title,
                &source.details.path,
            )
        })
        .collect();
    let shown = (&details.parent, details.order, details.unlisted, editions);
    Digest::of(&serde_json::to_vec(&shown).unwrap_or_default())
}
